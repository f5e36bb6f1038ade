"""An Arrow table as columns."""

from types import SimpleNamespace
from typing import Any

import polars as pl
from polars import Series

from rulelang.columnar import decimals, timestamps
from rulelang.columnar.python_values import spelled_numbers, vector_from_python
from rulelang.columnar.series import is_not_null, mask, scatter, true, where
from rulelang.columnar.sources.base import ColumnSource, Unsupported
from rulelang.columnar.vectors import LARGEST, NULL, Values, Vector
from rulelang.formats.arrow.tables import ArrowBatch
from rulelang.formats.base import BadRecord
from rulelang.formats.errors import FileError
from rulelang.values.paths import Record


class ArrowSource(ColumnSource):
    """A batch of Parquet or of a frame as columns."""

    def __init__(self, batch: ArrowBatch) -> None:
        super().__init__()
        self._batch = batch
        self.names, self.size = batch.table.column_names, len(batch.table)
        self._values: dict[tuple[str, bool], Values] = {}
        self._ascii: set[str] = set()
        for name, column in zip(self.names, batch.table.columns, strict=True):
            if _is_plainly_ascii(column):
                self._ascii.add(name)
            elif "string" in str(column.type) and not _is_utf8(column):
                raise Unsupported(f"the column `{name}` is not all valid UTF-8")

    def out(self, name: str) -> Values:
        return self._column(name, True)

    def seen(self, name: str) -> Values:
        return self._column(name, False)

    def _column(self, name: str, raw: bool) -> Values:
        if (name, raw) not in self._values:
            self._values[name, raw] = self._read(name, raw)
        return self._values[name, raw]

    def _read(self, name: str, raw: bool) -> Values:
        if name not in self.names:
            return NULL
        column = self._batch.table[name]
        vector = _vector(column, raw)
        if vector is None:
            values, unfit = vector_from_python(
                [record[name] for record in self._records(self._batch.table.select([name]))], raw=raw
            )
        else:
            values, unfit = (vector,), None
            vector.is_ascii |= name in self._ascii
            if vector.data.null_count() > column.null_count:
                if column.type == "double":  # NaN is null
                    unfit = true(_series(column).is_not_nan()) & ~is_not_null(vector.data)
                else:
                    unfit = _series(column.is_valid()) & ~is_not_null(vector.data)
        if unfit is not None:
            self.mark_fallback(where(unfit), f"a value of `{name}` that no column holds exactly")
        return values

    def _records(self, table: Any) -> list[Any]:
        try:
            return list(ArrowBatch(self._batch.name, table).records())
        except FileError as error:
            raise Unsupported(error.message) from None

    def records(self, positions: Series) -> list[Record | BadRecord]:
        return self._records(self._batch.table.take(positions.to_arrow()))


def _series(column: Any) -> Series:
    return Series(SimpleNamespace(__arrow_c_stream__=column.__arrow_c_stream__)).rechunk()


def _vector(column: Any, raw: bool) -> Vector | None:
    """None for a type that has to go through Python's values."""
    from pyarrow import BaseExtensionType, int64
    from pyarrow import types as is_

    type = column.type
    if is_.is_dictionary(type):
        is_plain = not (type.value_type.num_fields or isinstance(type.value_type, BaseExtensionType))
        return _vector(column.cast(type.value_type), raw) if is_plain else None
    if is_.is_string(type) or is_.is_large_string(type):
        return Vector("text", _series(column))
    if is_.is_boolean(type):
        return Vector("boolean", _series(column))
    if is_.is_integer(type):
        return decimals.counts(_series(column))
    if is_.is_decimal128(type) and 0 <= type.scale <= decimals.MAX_PLACES:
        units = _series(column).to_physical()
        return Vector("number", units, type.scale, min(10**type.precision, LARGEST), has_fixed_places=True)
    if is_.is_float64(type):
        return _floats(_series(column), raw)
    if is_.is_date32(type):
        return timestamps.dates(_series(column).to_physical().cast(pl.Int64))
    if is_.is_timestamp(type) and (not raw or type.tz == "UTC"):
        return _timestamps(_series(column.cast(int64())), type)
    return None


def _is_plainly_ascii(column: Any) -> bool:
    """Whether it is text whose buffers show that. A slice's buffers may be those of a far longer column."""
    if str(column.type) not in ("string", "large_string"):
        return False
    buffers = [data for chunk in column.chunks if (data := chunk.buffers()[2])]
    return sum(map(len, buffers)) <= 2 * column.nbytes and all(bytes(data).isascii() for data in buffers)


def _is_utf8(column: Any) -> bool:
    """Neither Parquet's reader nor Polars checks it."""
    try:
        column.validate(full=True)
    except ValueError:
        return False
    return True


def _floats(floats: Series, raw: bool) -> Vector | None:
    """Written, a float has Python's shortest text, which is Polars' too while there is no exponent."""
    size, text = floats.abs(), mask(floats, true(floats.is_finite())).cast(pl.String)
    if raw and (is_odd := true((size != 0) & ((size < 1e-4) | (size >= 1e15)) & is_not_null(text))).any():
        spelled = Series([repr(each) for each in floats.filter(is_odd)], dtype=pl.String)
        text = scatter(where(is_odd), spelled, len(text)).zip_with(is_odd, text)
    numbers = spelled_numbers(text, are_floats=True)
    numbers.spelling = numbers.spelling if raw else None
    return numbers


def _timestamps(counts: Series, type: Any) -> Vector:
    if type.unit == "ns":
        counts = mask(counts // 1_000, true(counts % 1_000 == 0))
    elif factor := {"s": 10**6, "ms": 1_000}.get(type.unit):
        counts = mask(counts, true(counts.abs() < 10**18 // factor)) * factor
    moments = timestamps.moments(counts)
    # With no zone it is text, which needs `timezone` as any other such timestamp does.
    return (
        moments
        if type.tz
        else Vector("text", timestamps.time_text(moments).str.strip_suffix("Z"), is_ascii=True)
    )
