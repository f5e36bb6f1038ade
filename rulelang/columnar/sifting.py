"""For `diff`: counting on columns the records to which two programs do the same, or plainly differ on.

All the others are left to the interpreter, as are the first few of each kind of change, for its examples.
"""

from collections.abc import Iterator, Sequence
from decimal import Decimal

import polars as pl
from msgspec import Struct
from polars import Series

from rulelang.columnar.entry import Entry
from rulelang.columnar.rows import PORT, Rows, in_order
from rulelang.columnar.series import (
    INDEX,
    any_of,
    filled,
    gathered,
    mask_of,
    one,
    placed,
    present,
    spread,
    true,
    where,
)
from rulelang.columnar.sources import Source, source_of
from rulelang.columnar.sources.base import Unsupported
from rulelang.columnar.statements import run_rules
from rulelang.columnar.texts import cell_text, json_text
from rulelang.columnar.vectors import LARGEST, Values
from rulelang.columnar.work import Plans, TooMany, Work
from rulelang.columnar.workers import side_by_side
from rulelang.formats.common.base import BadRecord, Batch
from rulelang.values.numbers import EXACT, ZERO
from rulelang.values.paths import Record


class Sum(Struct):
    """Of the changed values of one field, under one of the programs."""

    total: Decimal
    numbers: int
    others: int


class Alike(Struct):
    """Records that give one record under each program, with the same move and the same fields changed."""

    count: int
    ports: tuple[str, str]
    fields: dict[str, tuple[Sum, Sum]]


class Sifted(Struct):
    names: Sequence[str]  # of the records' fields
    unchanged: int
    ports: dict[str, int]  # what comes out of the unchanged records
    discarded: int  # of the unchanged records
    alike: list[Alike]
    others: list[tuple[int, Record | BadRecord]]  # each with its position


class Sifter:
    """Both programs must have the same settings. `as_cells` says that a value is only its text."""

    def __init__(self, old: Plans, new: Plans, as_cells: bool, examples: int) -> None:
        self._plans = old, new
        self._as_cells = as_cells
        self._examples = examples

    def sifted(self, batches: Iterator[Batch]) -> Iterator[tuple[Batch, Sifted | None]]:
        """None stands for a batch that must be compared record by record."""
        return side_by_side(self._try, batches, is_live=False)

    def _try(self, batch: Batch) -> Sifted | None:
        try:
            source = source_of(batch, [path[0] for plans in self._plans for path in plans.program.reads])
            return self._sift(source) if source.size else None
        except (Unsupported, TooMany, RecursionError):
            return None

    def _sift(self, source: Source) -> Sifted | None:
        size = source.size
        works = [Work(plans, source, 0, size) for plans in self._plans]
        deliveries = [run_rules(work, Entry(work.plans, source, typed=False)) for work in works]
        if not all(deliveries):
            return None
        sides = [in_order(each, work.hard) for each, work in zip(deliveries, works, strict=True)]
        counts = [_counts(rows, size) for rows in sides]
        left_over = (counts[0] != counts[1]) | works[0].hard | works[1].hard
        # Of the other records, the outputs now stand side by side.
        before, after = (rows.within(~gathered(left_over, rows.origins)) for rows in sides)
        if not len(before):
            return None
        ports = [spread(rows[PORT][0].data, len(rows)) for rows in (before, after)]
        fields = self._differing(source, before, after)
        works[0].note_hard_in_source()
        changed = mask_of(before.origins.filter(any_of([ports[0] != ports[1], *fields.values()])), size)
        left_over = left_over | works[0].hard

        odd = [
            differs & ~_is_plain(rows["out", name])
            for name, differs in fields.items()
            for rows in (before, after)
        ]
        is_plain = gathered(changed & ~left_over & (counts[0] == 1), before.origins) & ~any_of(odd)
        kinds = pl.DataFrame([each.alias(str(n)) for n, each in enumerate([*ports, *fields.values()])])
        alike, counted = [], [before.origins.clear()]
        for (old_port, new_port, *differ), own in (
            kinds.with_row_index().filter(is_plain).group_by(kinds.columns)
        ):
            if len(at := own["index"].slice(self._examples)):
                pair, names = (
                    (before.taken(at), after.taken(at)),
                    [n for n, d in zip(fields, differ, strict=True) if d],
                )
                sums = {name: (_sum(pair[0], name), _sum(pair[1], name)) for name in names}
                alike.append(Alike(len(at), (old_port, new_port), sums))
                counted.append(pair[0].origins)

        is_same = ~gathered(left_over | changed, before.origins)
        unchanged = size - int((left_over | changed).sum())
        others = where((left_over | changed) & ~mask_of(pl.concat([c.alias("") for c in counted]), size))
        return Sifted(
            source.names,
            unchanged,
            dict(ports[0].filter(is_same).value_counts().iter_rows()),
            unchanged - before.origins.filter(is_same).n_unique(),
            alike,
            list(zip(others.to_list(), source.records(others), strict=True)) if len(others) else [],
        )

    def _differing(self, source: Source, before: Rows, after: Rows) -> dict[str, Series]:
        """For each field that differs anywhere, where it would be written differently."""
        names = {str(key[1]) for rows in (before, after) for key in rows.changes if isinstance(key, tuple)}
        names |= {
            name for name in source.names if not (before.is_untouched(name) and after.is_untouched(name))
        }
        masks = {
            name: self._written(before["out", name]) != self._written(after["out", name]) for name in names
        }
        return {name: spread(differs, len(before)) for name, differs in masks.items() if differs.any()}

    def _written(self, values: Values) -> Series:
        if not self._as_cells:
            return json_text(values)
        return filled(cell_text(values, self._plans[0].settings.decimal), one("", pl.String))


def _counts(rows: Rows, size: int) -> Series:
    origins, counts = rows.origins.value_counts()
    return filled(placed(origins, counts.cast(INDEX), size), one(0, INDEX))


def _is_plain(values: Values) -> Series:
    """Where a value is a number whose sum cannot overflow, or surely no number at all."""
    odd = []
    for part in values:
        if part.kind == "text":
            odd.append(true(part.data.str.contains("[0-9]")))
        elif part.objects or (part.kind == "number" and not part.fits(LARGEST >> 24)):
            odd.append(present(part.data))
    return ~any_of(odd)


def _sum(rows: Rows, name: str) -> Sum:
    found = Sum(ZERO, 0, 0)
    for part in rows["out", name]:
        data = spread(part.data, len(rows)).drop_nulls()
        if part.kind == "number":
            found.total = EXACT.add(found.total, EXACT.scaleb(Decimal(data.sum()), -part.scale))
            found.numbers += len(data)
        else:
            found.others += len(data)
    return found
