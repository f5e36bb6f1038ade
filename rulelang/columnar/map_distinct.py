"""Mapping a Python function over columns, once for each distinct set of arguments."""

from collections.abc import Callable, Sequence
from typing import Any

import polars as pl
from polars import Series

from rulelang.columnar.python_values import vector_from_python, vector_to_python
from rulelang.columnar.series import FALSE, INDEX, arange, gathered, scatter, true, where
from rulelang.columnar.vectors import NULL, Values, is_constant, take
from rulelang.values.errors import EvalError

# Below this, finding the distinct ones costs more than it saves.
_FEW = 64


def map_distinct(
    function: Callable[..., Any], arguments: Sequence[Values], wanted: Series, raw: bool = False
) -> tuple[Values, Series]:
    """The results where `wanted` is true, null elsewhere; and where the function failed."""
    positions = where(wanted)
    if not len(positions):
        return NULL, FALSE
    if len(positions) < len(wanted):
        arguments = [take(values, positions) for values in arguments]
    firsts, answers = _distinct(arguments, len(positions))
    count = len(positions) if firsts is None else len(firsts)
    columns = [
        vector_to_python(values if firsts is None else take(values, firsts), count) for values in arguments
    ]
    results, failed = [], []
    for row in zip(*columns, strict=True) if columns else [()] * count:
        try:
            results.append(function(*row))
            failed.append(False)
        except EvalError:
            results.append(None)
            failed.append(True)
    values, unfit = vector_from_python(results, raw=raw)
    failures = Series(failed) if unfit is None else Series(failed) | unfit
    answers = answers if len(positions) == len(wanted) else scatter(positions, answers, len(wanted))
    return take(values, answers), true(gathered(failures, answers)) if failures.any() else FALSE


def _distinct(arguments: Sequence[Values], size: int) -> tuple[Series | None, Series]:
    """The first position of each distinct set, and for each position the number of its set."""
    varying = [part for values in arguments if not is_constant(values) for part in values]
    if not varying:
        return arange(0, 1), pl.zeros(size, INDEX, eager=True)
    if size < _FEW:
        return None, arange(0, size)
    keys = [series for part in varying for series in (part.data, part.spelling) if series is not None]
    frame = pl.DataFrame({str(number): series for number, series in enumerate(keys)})
    first = frame.with_row_index("at").select(pl.col("at").first().over(frame.columns)).to_series()
    firsts = first.unique()
    return firsts, gathered(scatter(firsts, arange(0, len(firsts)), size), first)
