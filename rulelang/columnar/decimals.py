"""Exact arithmetic on columns. A result that 38 digits cannot hold is null, and so is left unanswered.

It is done in whole numbers, as Polars' own decimals round products and fail a batch on overflow.
"""

from collections.abc import Callable
from functools import cache

import polars as pl
from polars import Series

from rulelang.columnar.series import fill_null, greatest, mask, true
from rulelang.columnar.vectors import LARGEST, Vector, rescaled, whole
from rulelang.values.numbers import DIVISION_PLACES, is_plain

MAX_PLACES = 30
_MOST_DIGITS = 37
_FLOAT_DIGITS = 14
_SAMPLE = 32

_ZERO, _ONE, _TWO = whole(0), whole(1), whole(2)


def number(data: Series, scale: int = 0, bound: int = LARGEST) -> Vector:
    return Vector("number", data, scale=scale, bound=min(bound, LARGEST))


def counts(data: Series) -> Vector:
    """Any series of whole numbers."""
    return number(data.cast(pl.Int128), bound=2**64)


def from_plain(text: Series) -> Vector:
    """Numbers from text that is null or digits with at most a minus and a point."""
    lengths = text.str.len_bytes().cast(pl.Int64)
    places = lengths - text.str.find(".", literal=True) - 1
    scale = greatest(places)
    if scale > MAX_PLACES:
        return from_plain(mask(text, ~true(places > MAX_PLACES)))
    return from_plain_at(text, scale)


def from_plain_at(text: Series, scale: int) -> Vector:
    """As `from_plain`, for text with at most that many places."""
    data = text.cast(pl.Decimal(38, scale), strict=False).to_physical()
    return number(data, scale, 10 ** min(greatest(text.str.len_bytes()) + scale, 39))


def _sample(series: Series) -> Series:
    """The first values that are not null."""
    return (series.drop_nulls() if series.head(_SAMPLE).null_count() else series).head(_SAMPLE)


def sampled_places(text: Series) -> int | None:
    """The most places among the first texts, if most of those are plain numbers with a point for a mark."""
    sample = _sample(text).to_list()
    places = [len(each.partition(".")[2]) for each in sample if is_plain(each)]
    return max(places) if 2 * len(places) > len(sample) else None


def short_numbers(text: Vector) -> Vector | None:
    """The texts that are numbers of few digits, with a point for a mark and no more places than the first.

    The others are null, as are those with spaces around them.
    """

    def read() -> Vector | None:
        if (places := sampled_places(text.data)) is None:
            return None
        if not places:
            return counts(text.data.cast(pl.Int64, strict=False))
        if not _sample(is_short := text.data.str.len_bytes() <= _FLOAT_DIGITS).any():
            return None
        # Two such numbers differ by far more than a float's error, so a near miss is that error.
        scaled = text.data.cast(pl.Float64, strict=False) * 10.0**places
        units, size = scaled.round(), scaled.abs()
        is_exact = is_short & (size < 10.0**_FLOAT_DIGITS) & ((scaled - units).abs() <= size * 1e-15)
        if text.data.filter(size == 0).str.contains("[eE]").any():  # it may be too small for a float
            is_exact &= size != 0
        return number(mask(units, true(is_exact)).cast(pl.Int128), places, 10**_FLOAT_DIGITS)

    return text.cached("short numbers", read) if len(text.data) > _SAMPLE else None


@cache
def _unit(scale: int) -> Series:
    return Series([f"0.{1:0{scale}}"]).cast(pl.Decimal(38, scale))


def as_decimals(numbers: Vector) -> Series:
    data = numbers.data.cast(pl.Decimal(38, 0))
    return data * _unit(numbers.scale) if numbers.scale else data


def fixed_text(numbers: Vector) -> Series:
    """With every place of the scale."""
    return as_decimals(numbers).cast(pl.String)


def plain_text(numbers: Vector) -> Series:
    """As numbers are written: as they came if they were only copied, else with no trailing zeros."""
    if numbers.spelling is not None and numbers.spelling.null_count() == numbers.data.null_count():
        return numbers.spelling
    text = fixed_text(numbers)
    text = (
        text.str.strip_chars_end("0").str.strip_suffix(".")
        if numbers.scale and not numbers.has_fixed_places
        else text
    )
    return text if numbers.spelling is None else fill_null(numbers.spelling, text)


def within(numbers: Vector, limit: int) -> Vector:
    if numbers.fits(limit):
        return numbers
    return number(mask(numbers.data, true(numbers.data.abs() <= whole(limit))), numbers.scale, limit)


def at_scale(numbers: Vector, scale: int, limit: int = LARGEST) -> Vector:
    """With more places, and null where `data` would then be past the limit."""
    return rescaled(within(numbers, limit // 10 ** (scale - numbers.scale)), scale)


def aligned(left: Vector, right: Vector, limit: int = LARGEST) -> tuple[Vector, Vector]:
    scale = max(left.scale, right.scale)
    return at_scale(left, scale, limit), at_scale(right, scale, limit)


def add(left: Vector, right: Vector) -> Vector:
    left, right = aligned(left, right, LARGEST // 2)
    return number(left.data + right.data, left.scale, left.bound + right.bound)


def subtract(left: Vector, right: Vector) -> Vector:
    left, right = aligned(left, right, LARGEST // 2)
    return number(left.data - right.data, left.scale, left.bound + right.bound)


def _whole_digits(numbers: Vector) -> int:
    return len(str(numbers.largest() // 10**numbers.scale).lstrip("0"))


def multiply(left: Vector, right: Vector) -> Vector | None:
    if left.scale + right.scale > MAX_PLACES:
        # A column has the places of its longest fraction, and few of its numbers need them all.
        room = max(_MOST_DIGITS - _whole_digits(left) - _whole_digits(right), MAX_PLACES)
        right = exactly_at(right, min(right.scale, max(room // 2, room - left.scale)))
        left = exactly_at(left, min(left.scale, room - right.scale))
    factor = left.data
    if left.bound * right.bound > LARGEST and left.largest() * right.largest() > LARGEST:
        size = right.data.abs()
        factor = mask(factor, true(factor.abs() <= whole(LARGEST) // size.zip_with(true(size > _ZERO), _ONE)))
    return number(factor * right.data, left.scale + right.scale, left.bound * right.bound)


def _signed(size: Series, negative: Series) -> Series:
    return (_ZERO - size).zip_with(true(negative), size)


def _not_zero(data: Series) -> Series:
    return mask(data, true(data != _ZERO))


def half_even(top: Series, bottom: Series) -> Series:
    """The rounded quotient of two sizes."""
    quotient = top // bottom
    rest = top - quotient * bottom
    up = (rest > bottom - rest) | ((rest == bottom - rest) & (quotient % _TWO == _ONE))
    return quotient + up.cast(pl.Int128)


def half_up(top: Series, bottom: Series) -> Series:
    return (top + bottom // _TWO) // bottom


def divide(left: Vector, right: Vector) -> Vector | None:
    if right.scale + DIVISION_PLACES > MAX_PLACES:
        room = _MOST_DIGITS - DIVISION_PLACES - _whole_digits(left)
        right = exactly_at(right, min(right.scale, max(room, MAX_PLACES - DIVISION_PLACES)))
    scale = max(left.scale, right.scale + DIVISION_PLACES)
    top, bottom = at_scale(left, scale, LARGEST - 1), at_scale(right, scale - DIVISION_PLACES)
    size = half_even(top.data.abs(), _not_zero(bottom.data).abs())
    return number(_signed(size, (top.data < _ZERO) != (bottom.data < _ZERO)), DIVISION_PLACES, top.bound + 1)


def remainder(left: Vector, right: Vector) -> Vector:
    left, right = aligned(left, right)
    size = left.data.abs() % _not_zero(right.data).abs()
    return number(_signed(size, left.data < _ZERO), left.scale, right.bound)


def rounded(numbers: Vector, places: int, quotient: Callable[[Series, Series], Series]) -> Vector | None:
    """With at most that many places. `quotient` rounds sizes, so the result mirrors at zero."""
    if places >= numbers.scale:
        return number(numbers.data, numbers.scale, numbers.bound)
    if numbers.scale - places > _MOST_DIGITS:
        return None
    numbers, unit = within(numbers, LARGEST // 2), 10 ** (numbers.scale - places)
    data = _signed(quotient(numbers.data.abs(), whole(unit)), numbers.data < _ZERO)
    return rescaled(number(data, places, numbers.bound // unit + 1), max(places, 0))


def floored(numbers: Vector) -> Vector:
    return number(numbers.data // whole(10**numbers.scale), 0, numbers.bound)


def negated(numbers: Vector) -> Vector:
    return number(_ZERO - numbers.data, numbers.scale, numbers.bound)


def exactly_at(numbers: Vector, scale: int) -> Vector:
    """With just that many places, and null where that would round."""
    if scale >= numbers.scale:
        return at_scale(numbers, scale)
    unit = whole(10 ** (numbers.scale - scale))
    return number(mask(numbers.data // unit, true(numbers.data % unit == _ZERO)), scale, numbers.bound)
