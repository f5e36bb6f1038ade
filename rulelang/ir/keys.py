"""An index on the keys of a choice, so that the cost of finding arms does not grow with their number."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import Any

from rulelang.ir.statements import Choice
from rulelang.values.columns import types_in
from rulelang.values.lookup import ConstantIndex
from rulelang.values.settings import Settings


def _numbered(column: Sequence[Any], is_distinct: bool) -> tuple[Sequence[Any], Sequence[int | None]]:
    """The distinct values, and the number of each entry's. None stays None."""
    if is_distinct and len(types := types_in(column)) == 1 and type(None) not in types:
        return column, range(len(column))
    numbers: dict[tuple[type, Any], int] = {}
    own = [
        None if value is None else numbers.setdefault((type(value), value), len(numbers)) for value in column
    ]
    return [value for _, value in numbers], own


# A written arm's `null`, as opposed to a key that an arm does not name.
_NULL = object()


class KeyIndex:
    """Each distinct value of a key has a number. An arm has an entry for each combination of its values.

    A group is the arms that name the same keys, with the same values.
    """

    def __init__(self, choice: Choice, settings: Settings) -> None:
        self._settings = settings
        self.positions: Sequence[int] = range(len(choice.arms))  # of each entry's arm
        columns: Sequence[Sequence[Any]]
        if choice.table:
            columns = [column.values for column in choice.table.keys]
        else:
            entries = [
                (position, *combination)
                for position, arm in enumerate(choice.arms)
                for combination in product(
                    *[
                        [_NULL if c.value is None else c.value for c in own] if own else [None]
                        for own in arm.keys
                    ]
                )
            ]
            self.positions, *columns = (
                zip(*entries, strict=True) if entries else [(), *[()] * len(choice.keys)]
            )
        numbered = [
            _numbered(
                column, choice.table.keys[at].is_distinct if choice.table else len(set(column)) == len(column)
            )
            for at, column in enumerate(columns)
        ]
        self.values = [
            [None if v is _NULL else v for v in values] if not choice.table else values
            for values, _ in numbered
        ]
        self.numbers = [numbers for _, numbers in numbered]  # by key, then by entry

    @cached_property
    def lookups(self) -> list[ConstantIndex]:
        return [ConstantIndex(values, self._settings) for values in self.values]

    @cached_property
    def _filed(self) -> tuple[dict[tuple[int, ...], dict[tuple[int | None, ...], int]], list[list[int]]]:
        by_pattern: dict[tuple[int, ...], dict[tuple[int | None, ...], int]] = {}
        groups: list[list[int]] = []
        everything = tuple(range(len(self.numbers)))
        for position, *numbers in zip(self.positions, *self.numbers, strict=True):
            named = (
                tuple([key for key in everything if numbers[key] is not None])
                if None in numbers
                else everything
            )
            filed = by_pattern.setdefault(named, {})
            group = filed.setdefault(tuple([numbers[key] for key in named]), len(groups))
            if group == len(groups):
                groups.append([position])
            elif groups[group][-1] != position:
                groups[group].append(position)
        return by_pattern, groups

    @property
    def patterns(self) -> dict[tuple[int, ...], dict[tuple[int | None, ...], int]]:
        """By the keys that its arms name, then by the numbers of their values: the number of each group."""
        return self._filed[0]

    @property
    def groups(self) -> list[list[int]]:
        """The positions of each group's arms, in order."""
        return self._filed[1]

    def groups_for(self, numbers: Sequence[list[int]]) -> list[int]:
        """The groups whose keys match, given the values that each key equals."""
        return [
            filed[combination]
            for named, filed in self.patterns.items()
            for combination in product(*[numbers[key] for key in named])
            if combination in filed
        ]


def in_order(lists: Sequence[Sequence[int]]) -> Sequence[int]:
    """The positions in several sorted lists, as one."""
    return lists[0] if len(lists) == 1 else sorted({position for each in lists for position in each})
