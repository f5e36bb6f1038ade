"""`balance` on columns: shares rounded by largest remainder, as `values.balance` defines it."""

from functools import partial

import polars as pl

from rulelang.columnar import calls, decimals
from rulelang.columnar.expressions import ColumnEvaluator
from rulelang.columnar.kernels import KernelCall
from rulelang.columnar.kernels.conversion import converted
from rulelang.columnar.series import broadcast, mask_of, true
from rulelang.columnar.vectors import NULL, Values, take, whole
from rulelang.values.convert import as_number
from rulelang.values.numbers import DIVISION_PLACES

# Sums and products of these stay within 38 digits.
_LARGEST = 10**31


def balanced(
    evaluator: ColumnEvaluator, pairs: pl.DataFrame, shares: Values, sources: Values, places: int
) -> Values:
    """A share for each pair. `evaluator` and `sources` have a record for each source of a parent."""
    settings, size = evaluator.state.plans.settings, len(pairs)
    native, exact = (
        partial(converted, KernelCall(settings), kind="number"),
        partial(as_number, settings=settings),
    )
    totals = take(
        evaluator.checked(calls.call(native, exact, [sources], mask_of(pairs["row"], len(evaluator.rows)))),
        pairs["row"],
    )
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

    frame = pairs.with_columns(
        exact=exact_shares, floor=exact_shares // unit, rest=exact_shares % unit
    ).with_row_index()
    frame = frame.sort(["row", "rest", "arm"], descending=[False, True, False])
    sums = frame.select(
        "index",
        pl.col("exact", "floor").sum().over("row"),
        place=pl.int_range(pl.len()).over("row").cast(pl.Int128),
        count=pl.len().over("row").cast(pl.Int128),
        known=pl.col("exact").is_not_null().all().over("row"),
    ).sort("index")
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
