"""Helpers for Polars series. A mask is a boolean series with no nulls; one of length 1 is a constant."""

import io
from collections.abc import Callable, Iterable, Sequence
from functools import cache, reduce
from math import prod
from operator import or_
from typing import Any, cast

import polars as pl
from polars import Series

INDEX = pl.UInt32
TRUE = Series([True])
FALSE = Series([False])
_EMPTY = Series([""])
_NO_COLUMNS = pl.DataFrame()


def compute(expression: pl.Expr) -> Series:
    """On this thread: handing it to Polars' pool would cost two switches."""
    return _NO_COLUMNS.select_seq(expression.alias("")).to_series()


def lit(series: Series) -> pl.Expr:
    return pl.lit(series).first() if len(series) == 1 else pl.lit(series)


def scalar(value: Any, dtype: Any) -> Series:
    return Series([value], dtype=dtype)


@cache
def null_of(dtype: Any) -> Series:
    return scalar(None, dtype)


def broadcast(series: Series, size: int) -> Series:
    """A constant as that many values; any other series as it is."""
    return series if len(series) == size else series.new_from_index(0, size)


def is_not_null(series: Series) -> Series:
    """Where the series is not null."""
    return series.ne_missing(null_of(series.dtype)) if series.null_count() else broadcast(TRUE, len(series))


def true(series: Series) -> Series:
    """A boolean series as a mask: null is false."""
    return series.eq_missing(TRUE) if series.null_count() else series


def extremes(numbers: Series) -> tuple[int, int]:
    """The least and the greatest of whole numbers; zeros if there are none."""
    return cast(int, numbers.min() or 0), greatest(numbers)


def greatest(numbers: Series) -> int:
    return cast(int, numbers.max() or 0)


def any_of(masks: Iterable[Series]) -> Series:
    return reduce(or_, masks, FALSE)


def mask(series: Series, mask: Series) -> Series:
    """The series, null outside the mask."""
    return series if mask.all() else series.zip_with(true(mask), null_of(series.dtype))


def empty_as_null(text: Series) -> Series:
    return mask(text, ~true(is_empty)) if (is_empty := text == _EMPTY).any() else text


def fill_null(series: Series, other: Series) -> Series:
    """The series, with the other where it is null."""
    return series.zip_with(is_not_null(series), other) if series.null_count() else series


def arange(start: int, end: int) -> Series:
    return _counting_to(max(end, 1 << 16).bit_length()).slice(start, end - start)


@cache
def _counting_to(bits: int) -> Series:
    return pl.int_range(1 << bits, dtype=INDEX, eager=True).alias("")


def indexes(numbers: Sequence[int | None]) -> Series:
    if isinstance(numbers, range):
        return pl.int_range(numbers.start, numbers.stop, numbers.step, dtype=INDEX, eager=True)
    return Series(numbers, dtype=INDEX)


def where(mask: Series) -> Series:
    return arange(0, len(mask)).filter(mask)


def gathered(series: Series, positions: Series) -> Series:
    """A null position gives null."""
    # Indexing costs a third of `gather`, which goes through a query.
    return series[positions] if len(positions) else series.clear()


def compacted(series: Series) -> Series:
    """A copy to keep for long. Text that is gathered or filtered holds on to all that it was taken from."""
    return (
        series + scalar("", pl.String).cast(series.dtype)
        if series.dtype in (pl.String, pl.Binary)
        else series
    )


def _scattered(fresh: Series, positions: Series, values: Any) -> Series:
    return fresh.scatter(positions, values) if len(positions) else fresh


def scatter(positions: Series, values: Series, size: int) -> Series:
    """A series of that size with the values at the positions, and null elsewhere."""
    return _scattered(values.clear(size), positions, values)


def mask_of(positions: Series, size: int) -> Series:
    return _scattered(FALSE.new_from_index(0, size), positions, True)


def hash_slots(hashes: Series, size: int) -> Series:
    """The place of each hash in a table whose size is a power of two."""
    return hashes.cast(INDEX, wrap_numerical=True) & scalar(size - 1, INDEX)


def slot_holders(slots: Series, positions: Series, size: int) -> Series:
    """For each slot of a hash table, one position that asks for it; else zero, which is quicker than null."""
    return _scattered(scalar(0, INDEX).new_from_index(0, size), slots, positions)


def distinct_rows(columns: Sequence[Series]) -> tuple[Series, Series]:
    """The first position of each distinct row, in order; and for each position the number of its row."""
    first, size = _first_equal(columns), len(columns[0])
    firsts = where(first == arange(0, size))
    return firsts, gathered(slot_holders(firsts, arange(0, len(firsts)), size), first)


def _first_equal(columns: Sequence[Series], seed: int = 0) -> Series:
    """By a table of hashes, in under half the time of Polars' `unique`. Rows that collide go round again."""
    frame = pl.DataFrame({str(number): column for number, column in enumerate(columns)})
    size = 2 << len(frame).bit_length()
    slots = hash_slots(frame.hash_rows(seed), size)
    # Of the positions that ask for one slot, the last stays.
    first = gathered(slot_holders(slots.reverse(), arange(0, len(frame)).reverse(), size), slots)
    if len(rest := where(any_of(gathered(column, first).ne_missing(column) for column in columns))):
        again = _first_equal([gathered(column, rest) for column in columns], seed + 1)
        return first.scatter(rest, gathered(rest, again))
    return first


def for_distinct(series: Series, answer: Callable[[Series], Series]) -> Series:
    """What `answer` gives for each value. It is asked once, for the distinct ones."""
    firsts, numbers = distinct_rows([series])
    return gathered(answer(gathered(series, firsts)), numbers)


def sort_order(keys: Sequence[Series]) -> Series:
    """The positions that sort by these whole numbers, none null. One key sorts quicker than several."""
    ends = [extremes(key) for key in keys]
    if prod(most - least + 1 for least, most in ends) >= 2**63:
        frame = pl.DataFrame({str(number): key for number, key in enumerate(keys)})
        return frame.select(pl.arg_sort_by(frame.columns)).to_series()
    packed = pl.zeros(len(keys[0]), pl.Int64, eager=True)
    for key, (least, most) in zip(keys, ends, strict=True):
        if most > least:
            packed = packed * (most - least + 1) + (key - scalar(least, key.dtype)).cast(pl.Int64)
    return packed.arg_sort()


def concat(pieces: Iterable[Series]) -> Series:
    return pl.concat([piece.alias("") for piece in pieces], rechunk=True)


def as_bytes(columns: Iterable[Series], **style: Any) -> bytes:
    """The rows of these columns, as `write_csv` writes them."""
    frame, file = pl.DataFrame({str(n): column for n, column in enumerate(columns)}), io.BytesIO()
    frame.write_csv(file, include_header=False, batch_size=1 << 12, **style)
    return file.getvalue()


def as_lines(lines: Series) -> bytes:
    """Texts, none null, each with a line end."""
    return cast(bytes, pl.concat([lines.alias(""), _EMPTY]).str.join("\n").cast(pl.Binary)[0])
