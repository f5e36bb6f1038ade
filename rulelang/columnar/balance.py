"""`balance` on columns: shares rounded by largest remainder, as `values.balance` defines it."""

import polars as pl
from polars import Series

from rulelang.columnar import calls, decimals
from rulelang.columnar.expressions import ColumnEvaluator
from rulelang.columnar.series import TRUE, broadcast, is_not_null, mask, mask_of, true
from rulelang.columnar.vectors import NULL, Values, Vector, not_null, take, whole
from rulelang.values.numbers import DIVISION_PLACES

# Sums and products of these stay within 38 digits.
_LARGEST = 10**31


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
        sums = pairs.with_columns(weight=weight.data).select(pl.col("weight").sum().over("row")).to_series()
        sums = mask(sums, true(sums > whole(0)))
        if places is None:
            product = decimals.multiply(totals[0], weight)
            shares = product and decimals.divide(product, decimals.number(sums, weight.scale))
        elif places <= DIVISION_PLACES:
            shares = _by_largest_remainder(pairs, decimals.exactly_at(totals[0], places), weight, sums)
    is_odd = TRUE if shares is None else ~is_not_null(sums) | (not_null(totals) & ~is_not_null(shares.data))
    evaluator.mark_fallback(mask_of(pairs["row"].filter(broadcast(is_odd, size)), len(evaluator.rows)))
    return (shares,) if shares else NULL


def _ranked(pairs: pl.DataFrame, **aggregates: pl.Expr) -> pl.DataFrame:
    """For each pair, its `place` by `rest` among those of its source, and these aggregates of them."""
    ordered = pairs.with_row_index().sort(["row", "rest", "arm"], descending=[False, True, False])
    place = pl.int_range(pl.len()).over("row").cast(pl.Int128)
    by_source = {name: each.over("row") for name, each in aggregates.items()}
    return ordered.select("index", place=place, **by_source).sort("index")


def _by_largest_remainder(pairs: pl.DataFrame, total: Vector, weight: Vector, sums: Series) -> Vector | None:
    units = broadcast(decimals.within(total, _LARGEST).data, len(pairs))
    if (product := decimals.multiply(decimals.number(units.abs(), 0, total.bound), weight)) is None:
        return None
    floors = product.data // sums
    frame = pairs.with_columns(floor=floors, rest=product.data - floors * sums)
    ranked = _ranked(frame, floor=pl.col("floor").sum())
    shares = floors + (ranked["place"] < units.abs() - ranked["floor"]).cast(pl.Int128)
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

    frame = pairs.with_columns(exact=exact_shares, floor=exact_shares // unit, rest=exact_shares % unit)
    known, count = pl.col("exact").is_not_null().all(), pl.len().cast(pl.Int128)
    sums = _ranked(frame, exact=pl.col("exact").sum(), floor=pl.col("floor").sum(), count=count, known=known)
    left_over = units - sums["floor"]
    larger = units.zip_with(true(units > whole(10**places)), whole(10**places))
    finer = DIVISION_PLACES - (scale - places)
    slack = sums["count"] * larger // whole(10**finer) if finer >= 0 else whole(0)
    adds_up = (
        ((sums["exact"] - units * unit).abs() <= slack)
        & (left_over >= whole(0))
        & (left_over <= sums["count"])
    )
    evaluator.mark_fallback(mask_of(pairs["row"].filter(~true(adds_up & sums["known"])), len(evaluator.rows)))
    rounded = exact_shares // unit + (sums["place"] < left_over).cast(pl.Int128)
    return (decimals.number(rounded * sign, places, _LARGEST + 1),)
