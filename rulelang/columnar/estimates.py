"""Estimates of long arithmetic in floats, each with a bound on its error.

Products of long fractions pass 38 digits. But where they are only rounded or compared, an estimate that is
far enough from the boundary gives the exact answer.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import polars as pl
from polars import Series

from rulelang.columnar import decimals
from rulelang.columnar.reading import read_as
from rulelang.columnar.series import mask, true
from rulelang.columnar.vectors import Values, Vector
from rulelang.ir import expressions as ex
from rulelang.values.numbers import DIVISION_PLACES
from rulelang.values.settings import Settings

# Several times the rounding error of one step, which also covers that of working out the bounds.
_EPSILON = 2.0**-49
_LARGEST = 2.0**48
# With no more places than this in all, exact arithmetic is as quick.
_FEW_PLACES = 12
_LONGEST_TEXT = 40
_ARITHMETIC = ("+", "-", "*", "/")
_SIGNS: dict[str, Callable[[Series], Series]] = dict.fromkeys((">", ">="), lambda gap: gap > 0.0)
_SIGNS |= dict.fromkeys(("<", "<="), lambda gap: gap < 0.0)
_ROUNDINGS = ("round", "round_even")


class Estimate(NamedTuple):
    """Numbers that are at most `error` away from `value`."""

    value: Series
    error: Series


def _is_arithmetic(expr: ex.Expr) -> bool:
    return isinstance(expr, ex.Call) and expr.function.name in _ARITHMETIC


def _leaves(expr: ex.Expr) -> list[ex.Expr]:
    if _is_arithmetic(expr):
        return [leaf for operand in ex.children(expr) for leaf in _leaves(operand)]
    return [expr.operand if isinstance(expr, ex.Convert) and expr.type.kind == "number" else expr]


def leaves_of(call: ex.Call) -> list[ex.Expr]:
    """The fields and constants of a call that can be estimated; otherwise, none."""
    name, last = call.function.name, call.arguments[-1] if call.arguments else None
    has_places = len(call.arguments) == 1 or (isinstance(last, ex.Const) and last.value in range(16))
    if not (name in _SIGNS or (name in _ROUNDINGS and has_places)):
        return []
    leaves = [leaf for argument in call.arguments for leaf in _leaves(argument)]
    has_product = any(isinstance(part, ex.Call) and part.function.name in "*/" for part in ex.walk(call))
    are_plain = all(isinstance(leaf, ex.Const | ex.Field | ex.Local | ex.Param) for leaf in leaves)
    return leaves if has_product and are_plain else []


def floats_of(leaves: Sequence[Values], settings: Settings) -> list[Series] | None:
    """The numbers as floats, if they have so many places that an estimate is worth making."""
    vectors, places = [], 0
    for vector, *others in leaves:
        has_point = vector.kind == "text" and (vector.own or settings).decimal != ","
        if others:
            return None
        if has_point and (own := decimals.sampled_places(vector.data)):
            vectors.append(vector)
        elif number := read_as(vector, "number", settings):
            vectors.append(number)
            own = number.scale
        else:
            return None
        places += own
    return list(map(_floats, vectors)) if places > _FEW_PLACES else None


def _floats(vector: Vector) -> Series:
    """Of text, null for what is no number to us, such as `inf`, and for what may be past our limits."""
    if vector.kind == "number":
        return vector.data.cast(pl.Float64) / 10.0**vector.scale
    floats, lengths = vector.data.cast(pl.Float64, strict=False), vector.data.str.len_bytes()
    sizes = floats.abs()
    is_not_tiny = (sizes > 1e-30) | (lengths <= len("0.00"))
    return mask(floats, true(is_not_tiny & (sizes < 1e38) & (lengths <= _LONGEST_TEXT)))


def _estimate(expr: ex.Expr, numbers: dict[int, Series]) -> Estimate:
    if not (isinstance(expr, ex.Call) and _is_arithmetic(expr)):
        value = numbers[id(_leaves(expr)[0])]
        return Estimate(value, value.abs() * _EPSILON)
    left, right = (_estimate(operand, numbers) for operand in expr.arguments)
    if expr.function.name == "*":
        value = left.value * right.value
        error = left.value.abs() * right.error + (right.value.abs() + right.error) * left.error
    elif expr.function.name == "/":
        divisor = mask(right.value, true(right.value.abs() > right.error * 2.0))
        value = left.value / divisor
        error = (left.error + value.abs() * right.error) * 2.0 / divisor.abs() + 10.0**-DIVISION_PLACES
    else:
        value = left.value + right.value if expr.function.name == "+" else left.value - right.value
        error = left.error + right.error
    return Estimate(value, error + value.abs() * _EPSILON + 1e-300)


def decided(call: ex.Call, numbers: dict[int, Series]) -> Vector:
    """The call's result where the estimate proves it, and null elsewhere. `numbers` has each leaf by id."""
    value, error = _estimate(call.arguments[0], numbers)
    if sign := _SIGNS.get(call.function.name):
        other = _estimate(call.arguments[1], numbers)
        gap = value - other.value
        return Vector(
            "boolean", mask(sign(gap), true(gap.is_finite() & (gap.abs() > (error + other.error) * 2.0)))
        )
    last = call.arguments[-1]
    places = int(last.value) if isinstance(last, ex.Const) else 0
    value, error = value * 10.0**places, error * 10.0**places
    nearest = (value + 0.5).floor()
    is_sure = (value.abs() < _LARGEST) & ((value - nearest).abs() + error + value.abs() * _EPSILON < 0.4999)
    return decimals.number(
        mask(nearest, true(is_sure)).cast(pl.Int64).cast(pl.Int128), places, int(_LARGEST) + 1
    )
