"""`balance` on columns: shares rounded by largest remainder, as `values.balance` defines it."""

import polars as pl
from polars import Series

from rulelang.columnar import calls, decimals
from rulelang.columnar.expressions import ColumnEvaluator
from rulelang.columnar.series import (
    TRUE,
    arange,
    broadcast,
    concat,
    fill_null,
    gathered,
    is_not_null,
    mask,
    mask_of,
    scatter,
    sort_order,
    true,
)
from rulelang.columnar.vectors import NULL, Values, Vector, not_null, take, whole
from rulelang.values.numbers import DIVISION_PLACES

# Sums and products of these stay within 38 digits.
_LARGEST = 10**31


class _BySource:
    """Aggregates over the pairs of each source. They go by runs, as Polars is slow over many small groups."""

    def __init__(self, pairs: pl.DataFrame) -> None:
        self._rows, self._arms = pairs["row"], pairs["arm"]
        self._order = arange(0, len(pairs)) if self._rows.is_sorted() else self._rows.arg_sort()
        in_order = gathered(self._rows, self._order)
        self._runs = scatter(self._order, in_order.rle_id(), len(pairs))
        self._lengths = in_order.rle().struct.field("len")
        self._ends = self._lengths.cum_sum()

    def counts(self) -> Series:
        return gathered(self._lengths, self._runs).cast(pl.Int128)

    def sums(self, numbers: Series) -> Series:
        """Nulls are passed over."""
        so_far = gathered(gathered(fill_null(numbers, whole(0)), self._order).cum_sum(), self._ends - 1)
        return gathered(so_far - concat([whole(0), so_far.head(-1)]), self._runs)

    def places(self, rests: Series) -> Series:
        """The place of each pair in its source, from 0: the largest rest first, and then the earlier arm."""
        order = sort_order([self._rows, whole(0) - fill_null(rests, whole(0)), self._arms])
        starts = gathered(self._ends - self._lengths, self._runs)
        return (scatter(order, arange(0, len(order)), len(order)) - starts).cast(pl.Int128)


def _totals(evaluator: ColumnEvaluator, pairs: pl.DataFrame, sources: Values) -> Values:
    wanted = mask_of(pairs["row"], len(evaluator.rows))
    totals = calls.as_numbers(sources, evaluator.state.plans.settings, wanted)
    return take(evaluator.checked(totals), pairs["row"])


def in_proportion(
    evaluator: ColumnEvaluator, pairs: pl.DataFrame, weights: Values, sources: Values, places: int | None
) -> Values:
    """As `balanced`, where each pair has a weight."""
    totals, size, shares = _totals(evaluator, pairs, sources), len(pairs), None
    if [part.kind for part in (*weights, *totals)] == ["number", "number"] and weights[0].fits(_LARGEST):
        weight = decimals.number(broadcast(weights[0].data, size), weights[0].scale, weights[0].bound)
        sums = (by_source := _BySource(pairs)).sums(weight.data)
        sums = mask(sums, true(sums > whole(0)))
        if places is None:
            product = decimals.multiply(totals[0], weight)
            shares = product and decimals.divide(product, decimals.number(sums, weight.scale))
        elif places <= DIVISION_PLACES:
            shares = _by_largest_remainder(by_source, decimals.exactly_at(totals[0], places), weight, sums)
    is_odd = TRUE if shares is None else ~is_not_null(sums) | (not_null(totals) & ~is_not_null(shares.data))
    evaluator.mark_fallback(mask_of(pairs["row"].filter(broadcast(is_odd, size)), len(evaluator.rows)))
    return (shares,) if shares else NULL


def _by_largest_remainder(by_source: _BySource, total: Vector, weight: Vector, sums: Series) -> Vector | None:
    units = broadcast(decimals.within(total, _LARGEST).data, len(sums))
    if (product := decimals.multiply(decimals.number(units.abs(), 0, total.bound), weight)) is None:
        return None
    floors = product.data // sums
    left_over = units.abs() - by_source.sums(floors)
    shares = floors + (by_source.places(product.data - floors * sums) < left_over).cast(pl.Int128)
    return decimals.number((whole(0) - shares).zip_with(true(units < whole(0)), shares), total.scale)


def balanced(
    evaluator: ColumnEvaluator, pairs: pl.DataFrame, shares: Values, sources: Values, places: int
) -> Values:
    """A share for each pair. `evaluator` and `sources` have a record for each source of a parent."""
    totals, size = _totals(evaluator, pairs, sources), len(pairs)
    if [part.kind for part in (*shares, *totals)] != ["number", "number"] or places > DIVISION_PLACES:
        evaluator.mark_fallback(mask_of(pairs["row"], len(evaluator.rows)))
        return NULL
    scale = max(shares[0].scale, places)
    units = broadcast(
        decimals.within(decimals.exactly_at(totals[0], places), _LARGEST // 10 ** (scale - places)).data, size
    )
    sign = whole(-1).zip_with(true(units < whole(0)), whole(1))
    exact_shares = broadcast(decimals.at_scale(shares[0], scale, _LARGEST).data, size) * sign
    units, unit = units * sign, whole(10 ** (scale - places))

    by_source, floors = _BySource(pairs), exact_shares // unit
    counts, left_over = by_source.counts(), units - by_source.sums(floors)
    larger = units.zip_with(true(units > whole(10**places)), whole(10**places))
    finer = DIVISION_PLACES - (scale - places)
    slack = counts * larger // whole(10**finer) if finer >= 0 else whole(0)
    adds_up = (
        ((by_source.sums(exact_shares) - units * unit).abs() <= slack)
        & (left_over >= whole(0))
        & (left_over <= counts)
    )
    is_odd = ~true(adds_up) | ~is_not_null(exact_shares)
    evaluator.mark_fallback(mask_of(pairs["row"].filter(is_odd), len(evaluator.rows)))
    rounded = floors + (by_source.places(exact_shares % unit) < left_over).cast(pl.Int128)
    return (decimals.number(rounded * sign, places, _LARGEST + 1),)
