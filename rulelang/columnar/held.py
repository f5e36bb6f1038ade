"""The delivered records of a batch, as the work across records needs them."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from functools import partial
from heapq import merge
from operator import itemgetter
from typing import Any

import polars as pl
from polars import Series

from rulelang.columnar import calls, decimals
from rulelang.columnar.batch_state import BatchState
from rulelang.columnar.groups import GroupColumns
from rulelang.columnar.input_columns import InputColumns
from rulelang.columnar.key_set import ColumnKeySet, key_column
from rulelang.columnar.python_values import member, vector_from_python, vector_to_python
from rulelang.columnar.rows import IS_EXTRA, Rows, in_order
from rulelang.columnar.series import (
    INDEX,
    TRUE,
    any_of,
    arange,
    broadcast,
    concat,
    fill_null,
    gathered,
    mask_of,
    scatter,
    sort_order,
    true,
    where,
)
from rulelang.columnar.sources.base import Unsupported
from rulelang.columnar.vectors import LARGEST, NULL, Values, Vector, concatenated, not_null, take, whole
from rulelang.ir.ports import Aggregate, Reconcile, Total, Unique
from rulelang.runtime.ports.held import HeldRecord, Partial
from rulelang.runtime.ports.key_set import KeySet
from rulelang.runtime.ports.totals import partial_of, partials_of
from rulelang.values.numbers import EXACT

# The sum of 16 million such terms stays within 38 digits.
_LARGEST_TERM = LARGEST >> 24


class Accounts:
    """Each input record's amounts under one `reconcile`. One that does not balance is marked to fall back."""

    def __init__(
        self,
        reconcile: Reconcile,
        state: BatchState,
        input: InputColumns,
        endings: Mapping[str | None, list[Rows]],
    ) -> None:
        self._state, self._cause = state, reconcile.span.place
        came = self._came(reconcile, input)
        counted = [
            (port, rows.within(~true(broadcast(rows[IS_EXTRA][0].data, len(rows)))))
            for port, own in endings.items()
            for rows in own
        ]
        amounts = [
            (port, rows, rows[reconcile.slot] if reconcile.slot in rows.changes else NULL)
            for port, rows in counted
        ]
        self._scale = max(
            [part.scale for values in (came, *[each[2] for each in amounts]) for part in values]
        )
        everyone = arange(0, state.size)
        self._came_in = self._by_origin([(everyone, came)])
        self._out = self._by_origin(
            [(rows.origins, each) for port, rows, each in amounts if port is not None]
        )
        dropped = [(rows.origins, each) for port, rows, each in amounts if port is None]
        takes_all = any_of(
            mask_of(at.filter(broadcast(~not_null(each), len(at))), state.size) for at, each in dropped
        )
        self._discarded = self._by_origin(dropped) + self._came_in.zip_with(
            broadcast(takes_all, state.size), whole(0)
        )
        state.mark_fallback(
            where((self._came_in != self._out + self._discarded) & ~state.failed), self._cause
        )

    def _came(self, reconcile: Reconcile, input: InputColumns) -> Values:
        values, settings, odd = input(("input", reconcile.field[0])), self._state.plans.settings, []
        everyone = broadcast(TRUE, self._state.size)
        for name in reconcile.field[1:]:
            values, unfit = member(values, name)
            odd += [] if unfit is None else [unfit]
        values, failed = calls.as_numbers(values, settings, everyone)
        self._state.mark_fallback(where(any_of([failed, *odd]) & everyone & ~self._state.failed), self._cause)
        return values

    def _by_origin(self, amounts: Sequence[tuple[Series, Values]]) -> Series:
        origins, units = [arange(0, 0)], [whole(0).clear()]
        for at, part in [(at, part) for at, values in amounts for part in values if part.kind == "number"]:
            data = decimals.at_scale(part, self._scale, _LARGEST_TERM).data
            if data.null_count() > part.data.null_count():
                raise Unsupported(f"{self._cause}: the amounts have too many digits")
            origins.append(at)
            units.append(broadcast(data, len(at)))
        sums = pl.DataFrame({"at": concat(origins), "units": concat(units)})
        sums = sums if len(origins) == 2 and (sums["at"].diff() == 1).all() else sums.group_by("at").sum()
        return fill_null(scatter(sums["at"], sums["units"], self._state.size), whole(0))

    def sums(self) -> tuple[Decimal, ...]:
        own = ~self._state.left_out.slice(start := self._state.start, count := self._state.end - start)
        columns = (
            each.slice(start, count).filter(own) for each in (self._came_in, self._out, self._discarded)
        )
        return tuple([EXACT.scaleb(Decimal(each.sum()), -self._scale) for each in columns])


class PortColumns:
    """The records of each port, which implements `HeldColumns`."""

    def __init__(
        self, state: BatchState, deliveries: dict[str, list[Rows]], accounts: Mapping[int, Accounts]
    ) -> None:
        self.deliveries = deliveries
        self.has_diverted = False
        self._state = state
        self._accounts = accounts
        self._partials: dict[int, Iterable[Partial]] | None = None  # by the slot of their total's key

    def group(self, totals: Iterable[Total], others: Sequence[HeldRecord]) -> None:
        """Find the groups ahead of the port stage, which has only one thread, and let the records go."""
        self._partials = {total.key_slot: self._grouped(total, others) for total in totals}
        self.deliveries = {}

    def rows(self, *ports: str) -> Rows | None:
        own = {port: self.deliveries[port] for port in ports if port in self.deliveries}
        return in_order(own, self._state.left_out) if own else None

    def probe(self, port: str, slot: int) -> tuple[list[int], list[Any]]:
        rows = self.rows(port)
        return (rows.origins.to_list(), vector_to_python(rows[slot], len(rows))) if rows else ([], [])

    def field(self, port: str, name: str) -> list[Any]:
        rows = self.rows(port)
        return vector_to_python(rows["out", name], len(rows)) if rows else []

    def divert_repeats(
        self, port: str, unique: Unique, keys: KeySet, others: Sequence[HeldRecord]
    ) -> tuple[KeySet, list[HeldRecord]]:
        keys = keys if isinstance(keys, ColumnKeySet) else ColumnKeySet(keys)
        rows = self.rows(port)
        size = len(rows) if rows else 0
        own = [broadcast(rows[unique.slot][0].data, size).cast(pl.Binary)] if rows else []
        column = concat([*own, key_column(each.probes[unique.slot] for each in others)])
        positions = Series([each.position for each in others], dtype=INDEX)
        positions = concat([rows.origins, positions]) if rows else positions
        if others:
            order = sort_order([positions])
            repeats = gathered(order, keys.repeated(gathered(column, order), gathered(positions, order)))
        else:
            repeats = keys.repeated(column, positions)
        if rows and len(numbers := repeats.filter(repeats < size)):
            self._move(rows, numbers, port, unique.repeats)
        return keys, [others[number - size] for number in repeats.filter(repeats >= size)]

    def divert(self, port: str, numbers: Sequence[int], other: str) -> None:
        rows = self.rows(port)
        assert rows is not None
        self._move(rows, Series(numbers, dtype=INDEX), port, other)

    def _move(self, rows: Rows, numbers: Series, port: str, other: str) -> None:
        self.has_diverted, moves = True, mask_of(numbers, len(rows))
        self.deliveries[port] = [rows.within(~moves)]
        self.deliveries.setdefault(other, []).append(rows.within(moves))

    def sums(self, reconcile: Reconcile) -> tuple[Decimal, Decimal, Decimal]:
        came, out, discarded = self._accounts[reconcile.slot].sums()
        return came, out, discarded

    def partials(self, total: Total, others: Sequence[HeldRecord]) -> Iterable[Partial]:
        return self._grouped(total, others) if self._partials is None else self._partials.pop(total.key_slot)

    def _grouped(self, total: Total, others: Sequence[HeldRecord]) -> Iterable[Partial]:
        others = [each for each in others if each.port in total.ports]
        if not (rows := self.rows(*total.ports)):
            return partials_of(total, others)
        slots = [total.key_slot, *(slot for _, slot in total.by), *(each.slot for each in total.aggregates)]
        if probes := _with_others(rows, slots, others):
            parts = [_aggregated(each, probes[each.slot]) for each in total.aggregates]
            if None not in parts:
                size = len(rows) + len(others)
                keys = broadcast(probes[total.key_slot][0].data, size)
                by = [probes[slot] for _, slot in total.by]
                vectors = [part.changed(partial(broadcast, size=size)) for part in filter(None, parts)]
                return GroupColumns(self._state.plans, total, keys, by, vectors)
        values = zip(*[vector_to_python(rows[slot], len(rows)) for slot in slots], strict=True)
        own = (
            partial_of(total, at, dict(zip(slots, each, strict=True)))
            for at, each in zip(rows.origins, values, strict=True)
        )
        return merge(own, partials_of(total, others), key=itemgetter(0))


def _with_others(rows: Rows, slots: Sequence[int], others: Sequence[HeldRecord]) -> dict[int, Values] | None:
    """The probes of all these records, in order. None if no column holds some value."""
    if not others:
        return {slot: rows[slot] for slot in slots}
    added = {slot: vector_from_python([each.probes[slot] for each in others]) for slot in slots}
    if any(unfit is not None for _, unfit in added.values()):
        return None
    positions = concat([rows.origins, Series([each.position for each in others], dtype=INDEX)])
    order, sizes = sort_order([positions, arange(0, len(positions))]), [len(rows), len(others)]
    return {slot: take(concatenated([rows[slot], added[slot][0]], sizes), order) for slot in slots}


def _aggregated(aggregate: Aggregate, values: Values) -> Vector | None:
    """The one vector that Polars can aggregate, if there is one."""
    if aggregate.name == "count":
        return decimals.counts(calls.mask(values))
    part = decimals.number(values[0].data.cast(pl.Int128)) if values[0].kind == "null" else values[0]
    if len(values) > 1 or (aggregate.name == "sum" and not part.fits(_LARGEST_TERM)):
        return None
    return Vector(
        part.kind, fill_null(part.data, whole(0)) if aggregate.name == "sum" else part.data, part.scale
    )
