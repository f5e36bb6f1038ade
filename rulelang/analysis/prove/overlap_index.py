"""An index on keys that finds the earlier arms which can match the same record as an arm."""

from bisect import bisect_left
from collections.abc import Hashable
from itertools import product

from rulelang.ir.statements import Arm, Choice
from rulelang.values.lookup import kind_of
from rulelang.values.text import nfc


class OverlapIndex:
    """The arms of a choice, indexed by their keys.

    Leaving an arm out never makes a finding wrong: it can only leave one undiscovered. That is so for the
    JSON number 51, which equals both of the keys "51" and "051".
    """

    def __init__(self, choice: Choice) -> None:
        self._arms = choice.arms
        # A key tells arms apart only if its values are of one kind, as `1` and "1" can both match.
        self._keys = [
            key
            for key in range(len(choice.keys))
            if len({kind_of(c.value) for arm in choice.arms for c in arm.keys[key] or ()} - {"null"}) == 1
        ]
        self._by_pattern: dict[tuple[int, ...], list[int]] = {}
        for position, arm in enumerate(choice.arms):
            self._by_pattern.setdefault(self._named(arm), []).append(position)
        self._indexes: dict[tuple[tuple[int, ...], ...], dict[Hashable, list[int]]] = {}

    def before(self, position: int) -> list[int]:
        arm, found = self._arms[position], set()
        named = self._named(arm)
        for pattern in self._by_pattern:
            shared = tuple([key for key in pattern if key in named])
            index = self._index(pattern, shared)
            for values in _combinations(arm, shared):
                positions = index.get(values, [])
                found.update(positions[: bisect_left(positions, position)])
        return sorted(found)

    def _named(self, arm: Arm) -> tuple[int, ...]:
        return tuple([key for key in self._keys if arm.keys[key] is not None])

    def _index(self, pattern: tuple[int, ...], shared: tuple[int, ...]) -> dict[Hashable, list[int]]:
        """The arms that name the keys of this pattern, by their values for some of those."""
        if (pattern, shared) not in self._indexes:
            index = self._indexes[pattern, shared] = {}
            for position in self._by_pattern[pattern]:
                for values in _combinations(self._arms[position], shared):
                    index.setdefault(values, []).append(position)
        return self._indexes[pattern, shared]


def _combinations(arm: Arm, keys: tuple[int, ...]) -> set[Hashable]:
    columns = [[constant.value for constant in arm.keys[key] or ()] for key in keys]
    return set(product(*[[nfc(v) if isinstance(v, str) else v for v in column] for column in columns]))
