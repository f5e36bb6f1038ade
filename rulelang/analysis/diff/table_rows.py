"""The rows of rule tables that were added, removed, changed or moved."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import product
from operator import eq
from typing import Any

from rulelang.checker.files import UsedTable

Row = tuple[str, ...]
Rows = dict[int, Row]  # by their number

# Past this many pairs of rows, they are paired in order and not by likeness.
_MOST_COMPARED = 100_000


def table_changes(old: Sequence[UsedTable], new: Sequence[UsedTable]) -> list[dict[str, Any]]:
    """For each table that differs, as `diff --format json` has it."""
    found = (
        _compared(before, after) for before, after in _paired_tables(old, new) if not _same(before, after)
    )
    return [each for each in found if each["rows"] or each["columns"]["added"] or each["columns"]["removed"]]


def _paired_tables(
    old: Sequence[UsedTable], new: Sequence[UsedTable]
) -> Iterator[tuple[UsedTable | None, UsedTable | None]]:
    """By the name that the rules give them, or else by their keys, as `rates-2026` and `rates-2027`."""
    before, after = (
        dict(enumerate({each.sheet.shown: each for each in side}.values())) for side in (old, new)
    )
    signs: list[Callable[[UsedTable], Hashable]] = [
        lambda each: each.sheet.shown,
        lambda each: (each.written, each.sheet.title),
        lambda each: each.sheet.columns,
        lambda each: each.written,
        lambda each: each.keys,
    ]
    for sign in signs:
        for first, second in _alike(before, after, sign):
            yield before.pop(first), after.pop(second)
    yield from ((each, None) for each in before.values())
    yield from ((None, each) for each in after.values())


def _alike(
    old: dict[int, Any], new: dict[int, Any], sign: Callable[[Any], Hashable]
) -> list[tuple[int, int]]:
    """The keys of pairs that have the same sign, each taken in order."""
    waiting: dict[Hashable, deque[int]] = defaultdict(deque)
    for key, each in old.items():
        waiting[sign(each)].append(key)
    return [(same.popleft(), key) for key, each in new.items() if (same := waiting.get(sign(each)))]


def _same(old: UsedTable | None, new: UsedTable | None) -> bool:
    """Without reading them again."""
    sides = [each and (each.sheet.data, each.sheet.title, each.sheet.lines) for each in (old, new)]
    return sides[0] == sides[1]


def _compared(old: UsedTable | None, new: UsedTable | None) -> dict[str, Any]:
    was, now = (each.sheet.columns if each else () for each in (old, new))
    columns, table = list(dict.fromkeys((*now, *was))), new or old
    assert table is not None
    before, after = _rows(old, columns), _rows(new, columns)
    left, right = dict(before), dict(after)
    same = _alike(left, right, lambda row: row)
    for first, second in same:
        del left[first], right[second]
    changed = _changed(left, right, [columns.index(key) for key in table.keys])
    kinds: dict[str, Sequence[tuple[int | None, int | None]]] = {
        "changed": changed,
        "added": [(None, line) for line in right],
        "removed": [(line, None) for line in left],
        "moved": _out_of_order(same),
    }

    def side(line: int | None, rows: Rows, own: Sequence[str]) -> dict[str, Any] | None:
        cells = {} if line is None else dict(zip(columns, rows[line], strict=True))
        return {"row": line, "cells": {name: cells[name] for name in own}} if cells else None

    pairs = sorted(
        ((kind, *pair) for kind in kinds for pair in kinds[kind]), key=lambda each: each[2] or each[1] or 0
    )
    return {
        "old": old and old.sheet.shown,
        "new": new and new.sheet.shown,
        "keys": list(table.keys),
        "columns": {
            "added": [name for name in now if old and name not in was],
            "removed": [name for name in was if new and name not in now],
        },
        "rows": [
            {"change": kind, "old": side(first, before, was), "new": side(second, after, now)}
            for kind, first, second in pairs
        ],
    }


def _rows(table: UsedTable | None, columns: Sequence[str]) -> Rows:
    """Those that count as rules, with these columns. A column that the table lacks is empty."""
    if table is None:
        return {}
    sheet, rows = table.sheet, table.sheet.whole_rows()
    if sheet.columns == tuple(columns):
        return {line: rows[line] for line in sheet.lines}
    places = [sheet.columns.index(name) if name in sheet.columns else None for name in columns]
    return {line: tuple(["" if at is None else rows[line][at] for at in places]) for line in sheet.lines}


def _changed(old: Rows, new: Rows, keys: Sequence[int]) -> list[tuple[int, int]]:
    """Take out the pairs that are one row: they have the same keys or, with none, half of their cells."""
    groups: dict[Row, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, rows in enumerate((old, new)):
        for line, row in rows.items():
            groups[tuple([row[at] for at in keys])][side].append(line)

    def likeness(pair: tuple[int, int]) -> float:
        return float(sum(map(eq, old[pair[0]], new[pair[1]])) / len(old[pair[0]]))

    found = []
    for before, after in groups.values():
        is_few = len(before) * len(after) <= _MOST_COMPARED
        pairs = (
            sorted(product(before, after), key=likeness, reverse=True)
            if is_few
            else zip(before, after, strict=False)
        )
        for pair in pairs:
            if pair[0] in old and pair[1] in new and (keys or likeness(pair) >= 0.5):
                found.append(pair)
                del old[pair[0]], new[pair[1]]
    return found


def _out_of_order(pairs: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """The fewest that must have moved: all but a longest run whose old numbers rise as their new ones do."""
    ends: list[int] = []  # by the length of a run, the least old number that ends one
    lengths = []
    for old, _ in pairs:
        lengths.append(at := bisect_left(ends, old))
        ends[at : at + 1] = [old]
    moved, wanted = [], len(ends) - 1
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == wanted:
            wanted -= 1
        else:
            moved.append(pair)
    return moved
