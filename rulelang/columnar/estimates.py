"""Estimates of long arithmetic in floats, each with a bound on its error.

Products of long fractions pass 38 digits. But where they are only rounded or compared, an estimate that is
far enough from the boundary gives the exact answer.
"""

from collections.abc import Callable
from typing import NamedTuple

import polars as pl
from polars import Series

from rulelang.columnar import decimals
from rulelang.columnar.series import mask, true
from rulelang.columnar.vectors import Vector
from rulelang.ir import expressions as ex
from rulelang.values.numbers import DIVISION_PLACES

# Several times the rounding error of one step, which also covers that of working out the bounds.
_EPSILON = 2.0**-49
_LARGEST = 2.0**48
# With no more places than this in all, exact arithmetic is as quick.
FEW_PLACES = 12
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


def _estimate(expr: ex.Expr, numbers: dict[int, Vector]) -> Estimate:
    if not (isinstance(expr, ex.Call) and _is_arithmetic(expr)):
        number = numbers[id(_leaves(expr)[0])]
        value = number.data.cast(pl.Float64) / 10.0**number.scale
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


def decided(call: ex.Call, numbers: dict[int, Vector]) -> Vector:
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
