"""Indexes on the tests of rows or arms. Each narrows a group of them down to those that can hold."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from rulelang.ir.row_tests import Comparison, Guard, RowTests, needle
from rulelang.ir.statements import Choice
from rulelang.values.text import casefold, nfc

# With fewer rows than this to rule out, trying them is as quick.
_LEAST_ROWS = 4
# Ranges that overlap are listed many times. Past this many entries there is no index.
_SPARE_ENTRIES = 2_000_000
_GRAM = 3
# Written arms are tried in turn, unless so many search one text that one pass for all is quicker.
_SEARCHES, _LEAST_SEARCHES = ("contains", "matches", "like"), 8


class RangeIndex:
    """The bounds cut the line into segments: each bound, each gap between two, and a last one for null.

    In each group, a run of segments that has the same rows is a cell. With `is_exact`, those rows hold.
    """

    def __init__(self, guards: list[Guard], bounds: list[Any], is_exact: bool) -> None:
        self.guards = guards  # the first is for the subject
        self.bounds = bounds
        self.is_exact = is_exact
        self.width = 2 * len(bounds) + 2
        self.starts: list[int] = []  # of each cell: its group times `width`, plus its first segment
        self.cells: list[list[int]] = []

    def segment(self, value: Any) -> int:
        if value is None:
            return self.width - 1
        at = bisect_left(self.bounds, value)
        return 2 * at + (at < len(self.bounds) and self.bounds[at] == value)

    def rows(self, groups: Sequence[int], value: Any) -> list[list[int]]:
        segment = self.segment(value)
        return [self.cells[bisect_right(self.starts, group * self.width + segment) - 1] for group in groups]

    def add_group(self, group: int, rows: Sequence[tuple[int, int, int, bool]], room: int) -> int:
        """Each row has its position, its range of segments, and whether it hides later rows.

        Gives the room for entries that is left, which is below zero if they did not fit.
        """
        cuts = sorted({0, self.width, *[cut for _, start, end, _ in rows for cut in (start, end)]})
        number = {cut: at for at, cut in enumerate(cuts)}
        cells: list[list[int]] = [[] for _ in cuts[1:]]
        next_open = list(range(len(cuts)))
        for position, start, end, hides in rows:
            at, last = number[start], number[end]
            while (at := _find(next_open, at)) < last:
                cells[at].append(position)
                next_open[at] += hides
                at, room = at + 1, room - 1
            if room < 0:
                break
        self.starts += [group * self.width + cut for cut in cuts[:-1]]
        self.cells += cells
        return room


def _find(next_open: list[int], at: int) -> int:
    while next_open[at] != at:
        next_open[at] = next_open[next_open[at]]
        at = next_open[at]
    return at


class NeedleIndex:
    """An index of rows by texts that their subject must contain. Other rows are under one more number."""

    is_exact = False

    def __init__(
        self, guards: list[Guard], folds: bool, groups: Sequence[Sequence[int]], own: Sequence[Sequence[str]]
    ) -> None:
        self.guards = guards
        self.folds = folds
        numbers = {text: at for at, text in enumerate(dict.fromkeys(text for texts in own for text in texts))}
        self.needles = list(numbers)
        # A short needle is in most texts, so it rules out little.
        self.is_selective = 5 * sum(min(map(len, texts), default=0) < _GRAM for texts in own) <= len(own)
        self.filed: dict[tuple[int, int], list[int]] = {}  # by group and needle
        for group, positions in enumerate(groups):
            for position in positions:
                for number in {numbers[text] for text in own[position]} or [len(numbers)]:
                    self.filed.setdefault((group, number), []).append(position)
        # Each needle stands under the rarest of its runs of three characters.
        grams = {text: _grams(text, min(len(text), _GRAM)) for text in numbers}
        counts = Counter(gram for found in grams.values() for gram in found)
        self._by_gram: dict[str, list[int]] = {}
        for text, number in numbers.items():
            self._by_gram.setdefault(min(sorted(grams[text]), key=counts.__getitem__), []).append(number)
        self._lengths = set(map(len, self._by_gram))

    def rows(self, groups: Sequence[int], value: str | None) -> list[list[int]]:
        text, found = (casefold if self.folds else nfc)(value or ""), [len(self.needles)]
        for length in self._lengths:
            for gram in self._by_gram.keys() & _grams(text, length):
                found += [number for number in self._by_gram[gram] if self.needles[number] in text]
        return [rows for group in groups for number in found if (rows := self.filed.get((group, number)))]


def _grams(text: str, length: int) -> set[str]:
    return {text[at : at + length] for at in range(len(text) - length + 1)}


RowIndex = RangeIndex | NeedleIndex


def row_index(choice: Choice, groups: Callable[[], Sequence[Sequence[int]]]) -> RowIndex | None:
    """The index on the subject that tells most rows apart, if one is worth it."""
    if (choice.table and not choice.table.tests) or len(choice.arms) < _LEAST_ROWS:
        return None
    tests = RowTests(choice)
    rows = [tests.of_row(position) for position in range(len(choice.arms))]
    telling = {
        (each.guard, each.operator, tests.value(each.operands[0], position))
        for position, (comparisons, _) in enumerate(rows)
        for each in comparisons
    }
    if len(telling) < _LEAST_ROWS:
        return None
    counts = Counter(key for key, *_ in telling)
    key = max(tests.guards, key=counts.__getitem__)
    guards = [tests.guards[key], *[guard for other, guard in tests.guards.items() if other != key]]
    if not isinstance(guards[0].sample, str):
        return _range_index(tests, rows, key, guards, groups(), choice.tries_all) if choice.table else None
    index = _needle_index(tests, [comparisons for comparisons, _ in rows], key, guards, groups())
    searches = sum(each.guard == key and each.operator in _SEARCHES for own, _ in rows for each in own)
    return index if choice.table or (searches >= _LEAST_SEARCHES and index.is_selective) else None


def _needle_index(
    tests: RowTests,
    rows: Sequence[list[Comparison]],
    key: Hashable,
    guards: list[Guard],
    groups: Sequence[Sequence[int]],
) -> NeedleIndex:
    options = [
        [
            [
                needle(each.operator, tests.value(operand, position), each.ignoring_case)
                for operand in each.operands
            ]
            for each in comparisons
            if each.guard == key
        ]
        for position, comparisons in enumerate(rows)
    ]
    votes = Counter(needles[0][1] for own in options for needles in own)
    folds = votes[True] > votes[False]
    usable = [
        [needles for needles in own if all(text and mode == folds for text, mode in needles)]
        for own in options
    ]
    return NeedleIndex(guards, folds, groups, [[text for text, _ in own[0]] if own else [] for own in usable])


def _range_index(
    tests: RowTests,
    rows: Sequence[tuple[list[Comparison], bool]],
    key: Hashable,
    guards: list[Guard],
    groups: Sequence[Sequence[int]],
    takes_every: bool,
) -> RangeIndex | None:
    limits = [
        [
            (each.operator, [tests.value(operand, position) for operand in each.operands])
            for each in own
            if each.guard == key
        ]
        for position, (own, _) in enumerate(rows)
    ]
    exact = [
        is_all and len(own) == len(limit) and all(len(values) == 1 for _, values in limit)
        for (own, is_all), limit in zip(rows, limits, strict=True)
    ]
    bounds = sorted({value for limit in limits for _, values in limit for value in values})
    index = RangeIndex(guards, bounds, all(exact))
    segments = {bound: 2 * at + 1 for at, bound in enumerate(bounds)}

    def extent(position: int) -> tuple[int, int, int, bool]:
        start, end = 0, index.width - bool(limits[position])
        for operator, values in limits[position]:
            if operator[0] != "<":
                start = max(start, segments[min(values)] + (operator == ">"))
            if operator[0] != ">":
                end = min(end, segments[max(values)] + (operator != "<"))
        return position, start, end, exact[position] and not takes_every

    room = _SPARE_ENTRIES + len(rows)
    for group, positions in enumerate(groups):
        if (room := index.add_group(group, [extent(position) for position in positions], room)) < 0:
            return None
    return index
