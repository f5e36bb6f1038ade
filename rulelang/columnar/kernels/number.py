"""Arithmetic and the number functions."""

from collections.abc import Callable
from functools import partial, reduce
from operator import add

import polars as pl
from polars import Series

from rulelang.columnar import decimals
from rulelang.columnar.kernels.declaration import KERNELS, KernelCall, PartialResult, kernel, small_constant
from rulelang.columnar.series import any_of, broadcast, fill_null, is_not_null, null_of, scatter, true
from rulelang.columnar.vectors import LARGEST, NULL, Values, Vector, whole

_MAX_PLACES = 18


def _operator(spelling: str, work: Callable[[Vector, Vector], Vector | None]) -> None:
    kernel(spelling)(lambda call, left, right: work(left, right))


_operator("+", decimals.add)
_operator("-", decimals.subtract)
_operator("*", decimals.multiply)
_operator("/", decimals.divide)
_operator("%", decimals.remainder)


def _rounding(name: str, quotient: Callable[[Series, Series], Series]) -> None:
    @kernel(name)
    def rounded(call: KernelCall, number: Vector, places: Vector | None = None) -> Vector | None:
        count = small_constant(places, -_MAX_PLACES, _MAX_PLACES, absent=0)
        return None if count is None else decimals.rounded(number, count, quotient)


_rounding("round", decimals.half_up)
_rounding("round_even", decimals.half_even)
_rounding("trunc", lambda top, bottom: top // bottom)


@kernel("floor")
def floor(call: KernelCall, number: Vector) -> Vector:
    return decimals.floored(number)


@kernel("ceil")
def ceil(call: KernelCall, number: Vector) -> Vector:
    return decimals.negated(decimals.floored(decimals.negated(number)))


@kernel("abs")
def abs_(call: KernelCall, number: Vector) -> Vector:
    return decimals.number(number.data.abs(), number.scale, number.bound)


@kernel("fixed")
def fixed(call: KernelCall, number: Vector, places: Vector) -> Vector | None:
    count = small_constant(places, 0, _MAX_PLACES)
    if count is None or (rounded := decimals.rounded(number, count, decimals.half_up)) is None:
        return None
    text = decimals.fixed_text(decimals.at_scale(rounded, count))
    return Vector(
        "text",
        text.str.replace(".", ",", literal=True) if call.settings.decimal == "," else text,
        is_ascii=True,
    )


def _aggregate(name: str, pair: Callable[[Series, Series], Series], start: int | None) -> None:
    """A function of several numbers that skips nulls. It gets them one by one, not as a list."""

    @kernel(name)
    def gather(call: KernelCall, *numbers: Vector) -> PartialResult | None:
        given = [number for number in numbers if number.kind != "null"]
        if not given or any(number.kind != "number" for number in given):
            return None
        scale = max(number.scale for number in given)
        fitted = [decimals.at_scale(number, scale, 10**38 // (len(given) + 1)) for number in given]
        lost = any_of(
            is_not_null(old.data) & ~is_not_null(new.data) for old, new in zip(given, fitted, strict=True)
        )
        columns = [new.data if start is None else fill_null(new.data, whole(start)) for new in fitted]
        return PartialResult(decimals.number(reduce(pair, columns), scale), lost)


_aggregate("min", lambda a, b: a.zip_with(true(a < b) | ~is_not_null(b), b), None)
_aggregate("max", lambda a, b: a.zip_with(true(a > b) | ~is_not_null(b), b), None)
_aggregate("sum", lambda a, b: a + b, 0)


@kernel("average")
def average(call: KernelCall, *numbers: Vector) -> Vector | None:
    if not isinstance(total := KERNELS["sum"](call, *numbers), PartialResult) or total.unanswered.any():
        return None
    counts = reduce(add, [is_not_null(each.data).cast(pl.Int64) for each in numbers])
    return decimals.divide(total.vector, decimals.counts(counts))


def _over_lists(name: str, owners: Series, numbers: Values, size: int) -> Values | None:
    """For each of `size` records, the function of the numbers that it owns."""
    number = numbers[0] if numbers is not NULL else decimals.number(null_of(pl.Int128))
    if len(numbers) > 1 or not number.fits(LARGEST >> 24):
        return None
    frame = pl.DataFrame({"owner": owners, "number": broadcast(number.data, len(owners))})
    found, results = frame.group_by("owner").agg(getattr(pl.col("number"), name)())
    data = scatter(found, results, size)
    return (decimals.number(fill_null(data, whole(0)) if name == "sum" else data, number.scale),)


LIST_KERNELS = {name: partial(_over_lists, name) for name in ("sum", "min", "max")}


@kernel("power")
def power(call: KernelCall, base: Vector, exponent: Vector) -> Vector | None:
    found = None if (count := small_constant(exponent, 2, 8)) is None else base
    for _ in range((count or 0) - 1):
        found = found and decimals.multiply(found, base)
    return found
