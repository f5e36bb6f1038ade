"""Which of the records that one input record became under the old rules is which under the new."""

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from decimal import Decimal
from typing import Any

from rulelang.values.json_text import to_json, to_text
from rulelang.values.numbers import NumberText
from rulelang.values.paths import Path, Record

Delivery = tuple[str, Record]
# A field that differs, with its old and its new value.
Change = tuple[Path, Any, Any]
# An old record, its new one, and how they differ. A side is None where the other has no partner.
Pair = tuple[Delivery | None, Delivery | None, list[Change]]
# A value as the output would hold it.
Spelling = Callable[[Any], str]

# Up to this many pairs, each old record is held against each new one to find its likeliest partner.
_MOST_COMPARED = 400


def spelling(as_cells: bool, decimal: str | None) -> Spelling:
    """In a cell, `5` and `"5"` are the same, and so are null and `""`."""

    def with_comma(value: Any) -> str:
        text = to_text(value)
        return text.replace(".", ",") if isinstance(value, NumberText | Decimal | float) else text

    return (with_comma if decimal == "," else to_text) if as_cells else to_json


class Pairing:
    """Values differ if they would be written differently. A field that is not there is null."""

    def __init__(self, old: Spelling, new: Spelling) -> None:
        self._old = old
        self._new = new

    def changes(self, old: Record, new: Record, holder: Path = ()) -> list[Change]:
        names = [name for name, value in new.items() if old.get(name) is not value]
        if old.keys() != new.keys():
            names += [name for name in old if name not in new]
        found: list[Change] = []
        for name in names:
            before, after = old.get(name), new.get(name)
            kind = type(before)
            if kind is type(after) and (kind is str or kind is Decimal) and before != after:
                found.append(((*holder, name), before, after))
            elif self._old(before) != self._new(after):
                path, inner = (*holder, name), None
                if (kind is dict or before is None) and (type(after) is dict or after is None):
                    inner = self.changes(before or {}, after or {}, path)
                found += inner or [(path, before, after)]
        return found

    def pairs(self, old: Sequence[Delivery], new: Sequence[Delivery]) -> list[Pair]:
        """Empty if both are the same. Where only their order differs, there are pairs but no changes."""
        if len(old) == len(new):
            differing = [
                (before, after, changes)
                for before, after in zip(old, new, strict=True)
                if (changes := self.changes(before[1], after[1])) or before[0] != after[0]
            ]
            if len(differing) < 2 or not self._could_cross(differing):
                return list(differing)
            old, new = [pair[0] for pair in differing], [pair[1] for pair in differing]
        if len(old) * len(new) <= _MOST_COMPARED:
            return self._likeliest(old, new)
        return self._by_likeness(old, new)

    def _could_cross(self, pairs: Sequence[tuple[Delivery, Delivery, list[Change]]]) -> bool:
        """Another partner can be likelier only if it has the port or a value that this one lost."""
        if any(before[0] != after[0] for before, after, _ in pairs):
            return True
        changes = [change for pair in pairs for change in pair[2]]
        lost = {(path, self._old(before)) for path, before, _ in changes}
        return any((path, self._new(after)) in lost for path, _, after in changes)

    def _likeliest(self, old: Sequence[Delivery], new: Sequence[Delivery]) -> list[Pair]:
        options = []
        for i, before in enumerate(old):
            for j, after in enumerate(new):
                changes, moves = self.changes(before[1], after[1]), before[0] != after[0]
                options.append((moves, len(changes), i, j, changes))
        partners: dict[int, Pair] = {}
        taken: set[int] = set()
        for *_, i, j, changes in sorted(options, key=lambda option: option[:4]):
            if i not in partners and j not in taken:
                partners[i] = old[i], new[j], changes
                taken.add(j)
        pairs = [partners.get(i) or self._alone(before, None) for i, before in enumerate(old)]
        return pairs + [self._alone(None, after) for j, after in enumerate(new) if j not in taken]

    def _by_likeness(self, old: Sequence[Delivery], new: Sequence[Delivery]) -> list[Pair]:
        """In time that grows only with their number: equal records, then those of one port, then any."""

        def whole(delivery: Delivery, spell: Spelling) -> Hashable:
            values = ((name, spell(value)) for name, value in delivery[1].items() if value is not None)
            return delivery[0], frozenset(values)

        pairs: list[Pair] = []
        likenesses: list[Callable[[Delivery, Spelling], Hashable]] = [whole, lambda d, _: d[0], lambda *_: 0]
        for likeness in likenesses:
            waiting: dict[Hashable, deque[int]] = {}
            for j, after in enumerate(new):
                waiting.setdefault(likeness(after, self._new), deque()).append(j)
            left, taken = [], set()
            for before in old:
                if alike := waiting.get(likeness(before, self._old)):
                    taken.add(j := alike.popleft())
                    pairs.append((before, new[j], self.changes(before[1], new[j][1])))
                else:
                    left.append(before)
            old, new = left, [after for j, after in enumerate(new) if j not in taken]
        return pairs + [self._alone(each, None) for each in old] + [self._alone(None, each) for each in new]

    def _alone(self, old: Delivery | None, new: Delivery | None) -> Pair:
        return old, new, self.changes(old[1] if old else {}, new[1] if new else {})
