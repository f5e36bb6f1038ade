"""Mapping a Python function over columns, once for each distinct set of arguments."""

from collections.abc import Callable, Sequence
from typing import Any

from polars import Series

from rulelang.columnar.python_values import vector_from_python, vector_to_python
from rulelang.columnar.series import FALSE, arange, gathered, scatter, true, where
from rulelang.columnar.sources.base import Unsupported
from rulelang.columnar.vectors import NULL, Values, distinct, is_constant, take
from rulelang.values.errors import EvalError, RegexTimeout

# Below this, finding the distinct ones costs more than it saves.
_FEW = 64


class PythonWork:
    """What Python did for one call: how many values it answered, and where it raised an error."""

    def __init__(self) -> None:
        self.count = 0
        self.errors = FALSE


def map_distinct(
    function: Callable[..., Any],
    arguments: Sequence[Values],
    wanted: Series,
    raw: bool = False,
    work: PythonWork | None = None,
) -> tuple[Values, Series]:
    """The results where `wanted` is true, null elsewhere; and where there is none.

    With `work`, the function's errors are told to it, and the mask has only the results that no vector holds.
    """
    positions = where(wanted)
    if not len(positions):
        return NULL, FALSE
    if len(positions) < len(wanted):
        arguments = [take(values, positions) for values in arguments]
    is_few = len(positions) < _FEW and not all(map(is_constant, arguments))
    firsts, answers = (None, arange(0, len(positions))) if is_few else distinct(arguments, len(positions))
    count = len(positions) if firsts is None else len(firsts)
    columns = [
        vector_to_python(values if firsts is None else take(values, firsts), count) for values in arguments
    ]
    results, failed = [], []
    for row in zip(*columns, strict=True) if columns else [()] * count:
        try:
            results.append(function(*row))
            failed.append(False)
        except RegexTimeout:  # the row engine stops the run after a few
            raise Unsupported("a regex passed the time limit") from None
        except EvalError:
            results.append(None)
            failed.append(True)
    values, unfit = vector_from_python(results, raw=raw)
    answers = answers if len(positions) == len(wanted) else scatter(positions, answers, len(wanted))
    errors = true(gathered(Series(failed), answers)) if any(failed) else FALSE
    if work:
        work.count, work.errors, errors = work.count + count, errors, FALSE
    return take(values, answers), errors if unfit is None else errors | true(gathered(unfit, answers))
