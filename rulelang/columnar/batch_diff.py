"""The columnar part of `diff`: counts the records that two programs treat alike, or simply differently.

All the others are left to the interpreter, as are the first few of each kind of change, for its examples.
"""

from collections.abc import Iterator, Sequence
from decimal import Decimal

import polars as pl
from msgspec import Struct
from polars import Series

from rulelang.columnar.batch_state import BatchState, FanOutExceeded, PlanCache
from rulelang.columnar.fallback import try_vectorized
from rulelang.columnar.input_columns import InputColumns
from rulelang.columnar.rows import Rows, in_order, port_counts, port_names
from rulelang.columnar.series import (
    INDEX,
    any_of,
    broadcast,
    concat,
    fill_null,
    gathered,
    is_not_null,
    mask,
    mask_of,
    scalar,
    scatter,
    true,
    where,
)
from rulelang.columnar.sources import ColumnSource, source_of
from rulelang.columnar.statements import run_rules
from rulelang.columnar.texts import cell_text, json_text
from rulelang.columnar.vectors import LARGEST, Values
from rulelang.columnar.workers import ordered_parallel_map
from rulelang.formats.base import BadRecord, Batch
from rulelang.interpreter.binder import Binder
from rulelang.values.numbers import EXACT, ZERO
from rulelang.values.paths import Record


class FieldSum(Struct):
    """The sum and count of one field's changed values, under one of the programs."""

    total: Decimal
    numbers: int
    others: int


class DiffGroup(Struct):
    """Input records with the same move, or none, and the same fields changed."""

    count: int
    move: tuple[str, str] | None
    ports: tuple[dict[str, int], dict[str, int]]  # what comes out of them, under each program
    fields: dict[str, tuple[FieldSum, FieldSum]]


class BatchDiff(Struct):
    """What was counted for one batch, and the records left to the interpreter."""

    names: Sequence[str]  # of the records' fields
    unchanged: int
    ports: dict[str, int]  # what comes out of the unchanged records
    discarded: int  # of the unchanged records
    alike: list[DiffGroup]
    others: list[tuple[int, Record | BadRecord]]  # each with its position


class BatchDiffer:
    """Compares two programs batch by batch, as columns.

    Both must have the same settings. `as_cells` says that a value is only its text.
    """

    def __init__(self, old: PlanCache, new: PlanCache, as_cells: bool, examples: int) -> None:
        self._plans = old, new
        self._binders = Binder.of_program(old.program), Binder.of_program(new.program)
        self._as_cells = as_cells
        self._examples = examples

    def compared(self, batches: Iterator[Batch]) -> Iterator[tuple[Batch, BatchDiff | str | None]]:
        """Each batch with its counts. None or a reason means that it must be compared record by record."""
        return ordered_parallel_map(self._try, batches, lambda batch: batch.volume)

    def _try(self, batch: Batch) -> BatchDiff | str | None:
        used = [path[0] for plans in self._plans for path in plans.program.reads]
        return try_vectorized(lambda: self._compare(source_of(batch, used)))

    def _compare(self, source: ColumnSource) -> BatchDiff | None:
        if not (size := source.size):
            return None
        if source.is_json and any(binder.respelled(source.names) for binder in self._binders):
            return None
        states = [BatchState(plans, source, 0, size) for plans in self._plans]
        try:
            endings = [run_rules(state, InputColumns(state.plans, source, False)) for state in states]
        except FanOutExceeded:
            return None
        deliveries = [{port: rows for port, rows in each.items() if port} for each in endings]
        if not all(deliveries):
            return None
        sides = [in_order(each, state.fallback) for each, state in zip(deliveries, states, strict=True)]
        counts = [_counts(rows, size) for rows in sides]
        left_over = (counts[0] != counts[1]) | states[0].fallback | states[1].fallback
        # Of the other records, the outputs now line up row by row.
        before, after = (rows.within(~gathered(left_over, rows.origins)) for rows in sides)
        if not len(before):
            return None
        moved, fields = port_names(before) != port_names(after), self._differing(source, before, after)
        states[0].collect_source_fallbacks()
        left_over = left_over | states[0].fallback
        changed = mask_of(before.origins.filter(any_of([moved, *fields.values()])), size)
        unclear = self._unclear(before, after, gathered(counts[0] > 1, before.origins), moved, fields)
        is_plain_change = gathered(changed & ~left_over & ~mask_of(unclear, size), before.origins)
        alike, counted = self._alike(before, after, is_plain_change, fields, size)

        same = before.within(~gathered(left_over | changed, before.origins))
        unchanged = size - int((left_over | changed).sum())
        others = where((left_over | changed) & ~counted)
        records = list(zip(others.to_list(), source.records(others), strict=True)) if len(others) else []
        discarded = unchanged - same.origins.n_unique()
        return BatchDiff(source.names, unchanged, port_counts(same), discarded, alike, records)

    def _unclear(
        self, before: Rows, after: Rows, has_siblings: Series, moved: Series, fields: dict[str, Series]
    ) -> Series:
        """Input records with a value that needs reading, or whose outputs may only have changed places."""
        found = [before.origins.filter(moved & has_siblings)]
        for name, differs in fields.items():
            values = [rows["out", name] for rows in (before, after)]
            found.append(before.origins.filter(differs & ~(_is_plain(values[0]) & _is_plain(values[1]))))
            if (differs & has_siblings).any():
                old, new = (
                    pl.DataFrame(
                        {"origin": before.origins, "text": broadcast(self._written(each), len(before))}
                    ).filter(differs)
                    for each in values
                )
                found.append(old.join(new, on=old.columns, how="semi")["origin"])
        return concat(found)

    def _alike(
        self, before: Rows, after: Rows, is_plain_change: Series, fields: dict[str, Series], size: int
    ) -> tuple[list[DiffGroup], Series]:
        """The plain changes by kind, and a mask of the input records that these count."""
        ports = {"old": port_names(before), "new": port_names(after)}
        moves = {side: mask(names, ports["old"] != ports["new"]) for side, names in ports.items()}
        differ = {str(number): changed for number, changed in enumerate(fields.values())}
        outputs = pl.DataFrame({"origin": before.origins, **moves, **differ}).filter(is_plain_change)
        records = outputs.group_by("origin").agg(pl.col(*moves).first(), *(pl.col(n).any() for n in differ))
        alike, counted = [], mask_of(before.origins.clear(), size)
        for (old_port, new_port, *differs), own in records.sort("origin").group_by(*moves, *differ):
            if len(own) <= self._examples:
                continue
            theirs = mask_of(own["origin"].slice(self._examples), size)
            in_group, counted = gathered(theirs, before.origins), counted | theirs
            names = [name for name, has_changed in zip(fields, differs, strict=True) if has_changed]
            sums = {
                name: (
                    _sum(before, name, in_group & fields[name]),
                    _sum(after, name, in_group & fields[name]),
                )
                for name in names
            }
            counts = port_counts(before.within(in_group)), port_counts(after.within(in_group))
            alike.append(
                DiffGroup(len(own) - self._examples, (old_port, new_port) if old_port else None, counts, sums)
            )
        return alike, counted

    def _differing(self, source: ColumnSource, before: Rows, after: Rows) -> dict[str, Series]:
        """For each field that differs anywhere, where it would be written differently."""
        names = {str(key[1]) for rows in (before, after) for key in rows.changes if isinstance(key, tuple)}
        names |= {
            name for name in source.names if not (before.is_untouched(name) and after.is_untouched(name))
        }
        masks = {
            name: self._written(before["out", name]) != self._written(after["out", name]) for name in names
        }
        return {name: broadcast(differs, len(before)) for name, differs in masks.items() if differs.any()}

    def _written(self, values: Values) -> Series:
        if not self._as_cells:
            return json_text(values)
        return fill_null(cell_text(values, self._plans[0].settings.decimal), scalar("", pl.String))


def _counts(rows: Rows, size: int) -> Series:
    origins, counts = rows.origins.value_counts()
    return fill_null(scatter(origins, counts.cast(INDEX), size), scalar(0, INDEX))


def _is_plain(values: Values) -> Series:
    """Where a value is a number whose sum cannot overflow, or surely no number at all."""
    odd = []
    for part in values:
        if part.kind == "text":
            odd.append(true(part.data.str.contains("[0-9]")))
        elif part.objects or (part.kind == "number" and not part.fits(LARGEST >> 24)):
            odd.append(is_not_null(part.data))
    return ~any_of(odd)


def _sum(rows: Rows, name: str, counted: Series) -> FieldSum:
    found = FieldSum(ZERO, 0, 0)
    for part in rows["out", name]:
        data = broadcast(part.data, len(rows)).filter(counted).drop_nulls()
        if part.kind == "number":
            found.total = EXACT.add(found.total, EXACT.scaleb(Decimal(data.sum()), -part.scale))
            found.numbers += len(data)
        else:
            found.others += len(data)
    return found
