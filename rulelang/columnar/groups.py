"""The groups of a `total` as columns, which they stay however many batches add to them."""

from collections.abc import Iterator, Sequence
from itertools import chain

import polars as pl
from polars import Series

from rulelang.columnar.batch_state import PlanCache
from rulelang.columnar.key_set import ColumnKeySet
from rulelang.columnar.series import (
    arange,
    compacted,
    compute,
    concat,
    distinct_rows,
    fill_null,
    gathered,
    mask_of,
    scatter,
    where,
)
from rulelang.columnar.total_records import GroupRecords
from rulelang.columnar.vectors import LARGEST, Values, Vector, rescaled, take
from rulelang.ir.ports import Total
from rulelang.runtime.ports.held import Partial, Partials

_GROUPS_AT_ONCE = 50_000
_MERGES = {
    "sum": pl.sum_horizontal,
    "count": pl.sum_horizontal,
    "min": pl.min_horizontal,
    "max": pl.max_horizontal,
}


class GroupColumns(Partials):
    """The groups of one batch's records, and of the later batches that it absorbs, as they first appeared.

    `aggregates` are the records' terms. Those of a sum are not null, and add up within 38 digits.
    """

    def __init__(
        self, plans: PlanCache, total: Total, keys: Series, by: Sequence[Values], aggregates: Sequence[Vector]
    ) -> None:
        self._plans, self._total = plans, total
        firsts, numbers = distinct_rows([keys])
        self._first_keys = gathered(keys, firsts).cast(pl.Binary)
        self._keys: ColumnKeySet | None = None  # once it has absorbed others
        self._by = [(len(firsts), [take(values, firsts) for values in by])]  # of each run of groups
        self._aggregates = self._grouped(aggregates, firsts, numbers)  # later with room to spare

    def _grouped(self, terms: Sequence[Vector], firsts: Series, numbers: Series) -> list[Vector]:
        # Among millions of groups most have one record, and grouping those would take most of the time.
        is_later = gathered(firsts, numbers) != arange(0, len(numbers))
        has_several = gathered(mask_of(numbers.filter(is_later), len(firsts)), numbers)
        frame = pl.DataFrame({"group": numbers, **{str(at): each.data for at, each in enumerate(terms)}})
        steps = [
            getattr(pl.col(str(at)), "sum" if each.name == "count" else each.name)()
            for at, each in enumerate(self._total.aggregates)
        ]
        several, *results = frame.filter(has_several).group_by("group").agg(steps)
        return [
            Vector(
                each.kind,
                fill_null(scatter(several, data, len(firsts)), gathered(each.data, firsts)),
                each.scale,
            )
            for each, data in zip(terms, results, strict=True)
        ]

    def absorb(self, later: Partials) -> bool:
        if not isinstance(later, GroupColumns) or later._keys is not None:
            return False
        _, by = later._by[0]
        # A list or a record would keep all those of its batch alive.
        has_objects = any(part.objects for values in by for part in values)
        if has_objects or not all(map(_can_merge, self._aggregates, later._aggregates)):
            return False
        if self._keys is None:
            self._keys = ColumnKeySet(())
            self._keys.numbered(self._first_keys)
        numbers, is_new = self._keys.numbered(later._first_keys)
        if len(new := where(is_new)):
            self._by.append((len(new), [_compacted(take(values, new)) for values in by]))
        for at, aggregate in enumerate(self._total.aggregates):
            own, added = self._aggregates[at], later._aggregates[at]
            scale = max(own.scale, added.scale)
            own, added = rescaled(own, scale), rescaled(added, scale)
            if (lacking := len(self._keys) - len(own.data)) > 0:
                own.data = concat([own.data, own.data.clear(lacking + len(own.data) // 2)])
            both = pl.lit(gathered(own.data, numbers)), pl.lit(added.data)
            own.data.scatter(numbers, compute(_MERGES[aggregate.name](*both)))
            own.bound = min(own.bound + added.bound, LARGEST)
            self._aggregates[at] = own
        return True

    def pieces(self) -> Iterator[GroupRecords]:
        before = 0
        for count, by in self._by:
            for start in range(0, count, _GROUPS_AT_ONCE):
                at = arange(start, min(start + _GROUPS_AT_ONCE, count))
                results = [take((each,), at + before)[0] for each in self._aggregates]
                yield GroupRecords(
                    self._plans, self._total, [take(each, at) for each in by], results, len(at)
                )
            before += count

    def __iter__(self) -> Iterator[Partial]:
        keys = map(bytes.decode, self._first_keys) if self._keys is None else self._keys
        count = len(self._total.aggregates)
        for key, group in zip(keys, chain.from_iterable(self.pieces()), strict=True):
            yield 0, key, group[count:], group[:count]


def _compacted(values: Values) -> Values:
    return tuple(part if part.constant else part.changed(compacted) for part in values)


def _can_merge(*parts: Vector) -> bool:
    """Whether they are of one kind, and a sum of two of their numbers fits."""
    scale = max(each.scale for each in parts)
    return parts[0].kind == parts[1].kind and all(
        each.kind != "number" or each.fits(LARGEST // 2 // 10 ** (scale - each.scale)) for each in parts
    )
