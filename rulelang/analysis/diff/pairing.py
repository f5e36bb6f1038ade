"""Which of the records that one input record became under the old rules is which under the new."""

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from rulelang.values.json_text import to_json, to_text
from rulelang.values.numbers import NumberText
from rulelang.values.paths import Path, Record

Delivery = tuple[str, Record]
# A field that differs, with its old and its new value.
Change = tuple[Path, Any, Any]
# A value as the output would hold it.
Spelling = Callable[[Any], str]

# Up to this many pairs, each old record is held against each new one to find its likeliest partner.
_MOST_COMPARED = 400


class Pair(NamedTuple):
    """A side is None where the record has no partner."""

    old: Delivery | None
    new: Delivery | None
    changes: list[Change]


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
            if self._old(before) != self._new(after):
                path, inner = (*holder, name), None
                if all(side is None or type(side) is dict for side in (before, after)):
                    inner = self.changes(before or {}, after or {}, path)
                found += inner or [(path, before, after)]
        return found

    def pairs(self, old: Sequence[Delivery], new: Sequence[Delivery]) -> list[Pair]:
        """Empty if both are the same. Where only their order differs, there are pairs but no changes."""
        if len(old) == len(new):
            in_turn = [Pair(a, b, self.changes(a[1], b[1])) for a, b in zip(old, new, strict=True)]
            differing = [at for at, pair in enumerate(in_turn) if pair.changes or old[at][0] != new[at][0]]
            is_plain = all(len(in_turn[at].changes) == 1 and old[at][0] == new[at][0] for at in differing)
            if is_plain or len(differing) == 1:
                return [in_turn[at] for at in differing]
            old, new = [old[at] for at in differing], [new[at] for at in differing]
        if len(old) * len(new) <= _MOST_COMPARED:
            return self._likeliest(old, new)
        return self._by_likeness(old, new)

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
                partners[i] = Pair(old[i], new[j], changes)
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
                    pairs.append(Pair(before, new[j], self.changes(before[1], new[j][1])))
                else:
                    left.append(before)
            old, new = left, [after for j, after in enumerate(new) if j not in taken]
        return pairs + [self._alone(each, None) for each in old] + [self._alone(None, each) for each in new]

    def _alone(self, old: Delivery | None, new: Delivery | None) -> Pair:
        return Pair(old, new, self.changes(old[1] if old else {}, new[1] if new else {}))
