"""Calling a function on columns: by its kernel as far as that goes, and value by value for the rest."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import product
from math import prod
from operator import and_
from typing import Any

from polars import Series

from rulelang.columnar.kernels import KernelCall, PartialResult
from rulelang.columnar.kernels.conversion import converted
from rulelang.columnar.map_distinct import PythonWork, map_distinct
from rulelang.columnar.python_values import constant
from rulelang.columnar.series import FALSE, TRUE, any_of, broadcast, is_not_null, true
from rulelang.columnar.vectors import NULL, Values, Vector, choose, is_constant, not_null
from rulelang.values.convert import as_number
from rulelang.values.errors import EvalError
from rulelang.values.settings import Settings

_MAX_COMBINATIONS = 16

Native = Callable[..., Vector | PartialResult | None]


def call(
    native: Native | None,
    exact: Callable[..., Any],
    arguments: Sequence[Values],
    wanted: Series,
    takes_null: bool = False,
    is_condition: bool = False,
    work: PythonWork | None = None,
) -> tuple[Values, Series]:
    """The results, which are right where `wanted` is true; and where `exact` failed.

    Unless the function `takes_null`, a null argument gives null, or false if it is a condition.
    """
    if all(map(is_constant, arguments)):
        try:
            result = constant(exact(*(values[0].value for values in arguments)))
        except EvalError:
            result = None
        return result or NULL, FALSE if result else wanted
    result, unanswered = NULL, TRUE
    if native and prod(map(len, arguments)) <= _MAX_COMBINATIONS:
        result, unanswered = _by_kind(native, arguments, len(wanted), takes_null)
    unanswered = unanswered & wanted
    if not takes_null and unanswered.any():
        unanswered = reduce(and_, map(not_null, arguments), unanswered)
    failed = FALSE
    if unanswered.any():
        rest, failed = map_distinct(exact, arguments, unanswered, work=work)
        result = choose(unanswered, rest, result)
    return (Vector("boolean", broadcast(mask(result), len(wanted))),) if is_condition else result, failed


def as_numbers(values: Values, settings: Settings, wanted: Series) -> tuple[Values, Series]:
    native = partial(converted, KernelCall(settings), kind="number")
    return call(native, partial(as_number, settings=settings), [values], wanted)


def mask(condition: Values) -> Series:
    """Where a condition is true."""
    return any_of(true(part.data) for part in condition) if len(condition) > 1 else true(condition[0].data)


def _by_kind(
    native: Native, arguments: Sequence[Values], size: int, takes_null: bool
) -> tuple[Values, Series]:
    result, unanswered = NULL, FALSE
    for combination in product(*map(_with_masks, arguments)):
        vectors = [vector for vector, _ in combination]
        chosen = reduce(and_, [own for _, own in combination])
        if not takes_null and any(vector.kind == "null" for vector in vectors):
            continue
        answer = native(*vectors)
        if answer is None:
            unanswered = unanswered | chosen
            continue
        if isinstance(answer, Vector):
            answer = PartialResult(answer, ~is_not_null(answer.data))
        vector = answer.vector
        if vector.constant or len(vector.data) != size:
            vector = vector.changed(lambda series: broadcast(series, size))
        result = choose(chosen, (vector,), result)
        unanswered = unanswered | (chosen & answer.unanswered)
    return result, unanswered


def _with_masks(values: Values) -> list[tuple[Vector, Series]]:
    """Each kind with the records that it answers for. The first also has those that are null."""
    others = [(part, is_not_null(part.data)) for part in values[1:]]
    return [(values[0], ~any_of(own for _, own in others)), *others]
