"""Which part of an earlier text each card and each node of a condition was.

An id is a position, which an edit can give to another part. A front end that holds on to a part, as for a
draft, follows it through these origins. A part that is in doubt has none, and so counts as new.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Generic, TypeVar

from rulelang.ide.forms.cards import Card, CardList
from rulelang.ide.forms.conditions import Condition
from rulelang.ide.forms.document import CardTree
from rulelang.ide.forms.edits import Edit

Part = TypeVar("Part", Card, Condition)

_MOST_COMPARED = 40_000  # pairs of changed parts in one list
_TOKEN = re.compile(r'#.*|("(?:[^"\\\n]|\\.)*"|`[^`]*`|[\w.]+|[^\s\w{}(),])')
_FILLERS = {"when", "then", "to", "set", "let", "=", ":"}  # these say nothing about which part it is


def origins(old: CardTree, new: CardTree) -> dict[str, str]:
    """The old id by the new, for two texts of which nothing else is known."""
    return _Matching(is_in_order=False).of(old, new)


def origins_after(edit: Edit, old: CardTree, new: CardTree, selected: str | None) -> dict[str, str]:
    """The old id by the new. `selected` is what the edit wrote or moved."""
    matching, part = _Matching(is_in_order=True), old.find(edit.node)
    written = new.find(selected) if selected else None
    if edit.action in ("delete", "ungroup"):
        matching.taken |= {part.id} if edit.action == "ungroup" else _ids_in(part)
    elif edit.action in ("add", "duplicate") and written:
        matching.fresh |= _ids_in(written)
    elif edit.action == "move" and isinstance(part, Card) and isinstance(written, Card):
        matching.join_cards(part, written)
    elif edit.action == "move" and isinstance(part, Condition) and isinstance(written, Condition):
        matching.join_conditions(part, written)
    return matching.of(old, new)


def _ids_in(part: Card | CardList | Condition) -> set[str]:
    """What a card holds is reached only through it."""
    return {each.id for each in part.walk()} if isinstance(part, Condition) else {part.id}


class _Matching:
    """With `is_in_order`, the parts that are not yet joined, taken or fresh have kept their order."""

    def __init__(self, is_in_order: bool) -> None:
        self._is_in_order = is_in_order
        self._found: dict[str, str] = {}
        self.taken: set[str] = set()  # old parts that are joined or gone
        self.fresh: set[str] = set()  # new parts that are joined or known to have no origin

    def of(self, old: CardTree, new: CardTree) -> dict[str, str]:
        if old.root and new.root:
            self._join_lists(old.root, new.root)
        if not self._is_in_order:  # a card that went to another list
            for pair in _Pairing(*self._open(old.cards, new.cards)).unique():
                if pair[0].id not in self.taken and pair[1].id not in self.fresh:
                    self.join_cards(*pair)
        return self._found

    def _open(self, old: Sequence[Part], new: Sequence[Part]) -> tuple[list[Part], list[Part]]:
        return [each for each in old if each.id not in self.taken], [
            each for each in new if each.id not in self.fresh
        ]

    def _pairs(self, old: Sequence[Part], new: Sequence[Part]) -> list[tuple[Part, Part]]:
        old, new = self._open(old, new)
        if len(old) == len(new) and self._is_in_order:
            return list(zip(old, new, strict=True))
        return _Pairing(old, new).all()

    def _join(self, old: Card | Condition, new: Card | Condition) -> None:
        self._found[new.id] = old.id
        self.taken.add(old.id)
        self.fresh.add(new.id)

    def _join_lists(self, old: CardList, new: CardList) -> None:
        for pair in self._pairs(old.cards, new.cards):
            self.join_cards(*pair)

    def join_cards(self, old: Card, new: Card) -> None:
        self._join(old, new)
        if old.condition and new.condition:
            self.join_conditions(old.condition, new.condition)
        if old.inner and new.inner:
            self._join_lists(old.inner, new.inner)

    def join_conditions(self, old: Condition, new: Condition) -> None:
        """Groups come and go around comparisons, so each kind is matched whatever its depth."""
        for is_group in (False, True):
            sides = ([node for node in root.walk() if bool(node.kind) == is_group] for root in (old, new))
            for pair in self._pairs(*sides):
                self._join(*pair)


class _Pairing(Generic[Part]):
    """Pairs the parts of two lists by their text: first the equal ones, and then the most alike."""

    def __init__(self, old: Sequence[Part], new: Sequence[Part]) -> None:
        self._old: list[Part] = list(old)
        self._new: list[Part] = list(new)
        self._tokens = {id(each): _tokens(each) for each in (*old, *new)}

    def _by_text(self, parts: Sequence[Part]) -> dict[tuple[str, ...], list[Part]]:
        found: dict[tuple[str, ...], list[Part]] = defaultdict(list)
        for each in parts:
            found[self._tokens[id(each)]].append(each)
        return found

    def unique(self) -> list[tuple[Part, Part]]:
        old, new = self._by_text(self._old), self._by_text(self._new)
        return [(own[0], new[text][0]) for text, own in old.items() if len(own) == len(new[text]) == 1]

    def all(self) -> list[tuple[Part, Part]]:
        if len(self._old) == len(self._new) == 1 and _kind(self._old[0]) == _kind(self._new[0]) != "arm":
            return [(self._old[0], self._new[0])]
        old, new = self._by_text(self._old), self._by_text(self._new)
        pairs = [pair for text, own in old.items() for pair in zip(own, new[text], strict=False)]
        used = {id(each) for pair in pairs for each in pair}
        for pair in self._alike(*([e for e in side if id(e) not in used] for side in (self._old, self._new))):
            if used.isdisjoint(map(id, pair)):
                used.update(map(id, pair))
                pairs.append(pair)
        return pairs

    def _alike(self, old: list[Part], new: list[Part]) -> list[tuple[Part, Part]]:
        """The pairs in which most of the shorter part is in the other, the closest first."""
        if len(old) * len(new) > _MOST_COMPARED:
            return []
        bags = {
            id(each): Counter(token for token in self._tokens[id(each)] if token not in _FILLERS)
            for each in (*old, *new)
        }
        scored = []
        for before, after in ((a, b) for a in old for b in new if _kind(a) == _kind(b)):
            sizes = bags[id(before)].total(), bags[id(after)].total()
            shared = (bags[id(before)] & bags[id(after)]).total()
            if 2 * shared > min(sizes):
                scored.append((shared / sum(sizes), (before, after)))
        return [pair for _, pair in sorted(scored, key=lambda each: -each[0])]


def _kind(part: Card | Condition) -> str:
    if isinstance(part, Condition):
        return "group" if part.kind else "comparison"
    return "arm" if part.condition else part.form


def _tokens(part: Card | Condition) -> tuple[str, ...]:
    assert part.node is not None
    return tuple(filter(None, _TOKEN.findall(part.node.span.text)))
