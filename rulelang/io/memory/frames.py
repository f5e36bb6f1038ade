"""Polars, pandas and Arrow tables in, and the same kind out.

A column that no statement wrote travels through the run as row positions, and is then taken from
the caller's own table. So it keeps its type, even one that Arrow has no name for.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from rulelang.formats.arrow.dictionaries import compacted, has_dictionary
from rulelang.formats.arrow.tables import ROW_VOLUME, ArrowBatch, ArrowReader, ArrowWriter, rebatched
from rulelang.formats.arrow.types import PRECISION, rule_type, without_views
from rulelang.formats.arrow.values import python_values
from rulelang.formats.base import ERROR_FIELDS, Batch, OutputField, OutputSchema, Reader, RecordBatch
from rulelang.formats.grid.header import refuse_repeats
from rulelang.io.memory.base import NAME, MemorySource
from rulelang.io.memory.results import ArrowTables, Origins, PandasFrames, PolarsFrames, ResultKind, positions
from rulelang.values.numbers import DIVISION_PLACES, normalize
from rulelang.values.paths import Record
from rulelang.values.types import Type

_BATCH_ROWS = 65_536
_is_beyond_arrow = re.compile("Object|Int128").search  # among the names of Polars' types, at any depth


class _Positions:
    """A batch whose own types are just the positions of its rows in the whole table."""

    names: Sequence[str]
    start: int

    def passthrough_columns(self, positions: Sequence[int]) -> Any:
        import pyarrow.compute as pc

        moved = pc.add(pa.array(positions, pa.int64()), self.start)
        return pa.table(dict.fromkeys(self.names, moved))


class _TableBatch(_Positions, ArrowBatch):
    """A slice of a frame, as an Arrow table."""


class _ObjectBatch(_Positions, RecordBatch):
    """A slice of a frame, as Python values."""


class FrameReader(Reader):
    """A reader of a data frame.

    Each column is read through Arrow if Arrow can hold it, whatever the other columns are.
    """

    def __init__(self, frame: "DataFrameAdapter") -> None:
        refuse_repeats(NAME, frame.names)
        self.frame = frame
        self.headings: dict[str, str] = {}  # the frame's own, by the names that the rules have for them
        self.columns = tuple(frame.names)
        self.native_types = dict.fromkeys(frame.names, pa.int64())
        self.arrow_columns: dict[str, Any] = {}
        for name in frame.names:
            with suppress(pa.ArrowException, TypeError, OverflowError, UnicodeError):
                if (column := frame.arrow(name)) is not None:
                    self.arrow_columns[name] = _without_views(column)
        self.types = {name: rule_type(column.type) for name, column in self.arrow_columns.items()}

    @property
    def is_arrow(self) -> bool:
        return 0 < len(self.arrow_columns) == len(self.frame.names)

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        self.headings = dict(zip(names, self.frame.names, strict=True))
        for start in range(0, len(self.frame.data), _BATCH_ROWS):
            batch: _TableBatch | _ObjectBatch
            if self.is_arrow:
                columns = [column.slice(start, _BATCH_ROWS) for column in self.arrow_columns.values()]
                batch = _TableBatch(NAME, pa.table(columns, names=list(names)))
            else:
                batch = _ObjectBatch(self._records(names, start))
            batch.names, batch.start = names, start
            yield batch

    def _records(self, names: Sequence[str], start: int) -> list[Record]:
        count = min(_BATCH_ROWS, len(self.frame.data) - start)
        columns = [
            python_values(self.arrow_columns[name].slice(start, count))
            if name in self.arrow_columns
            else self.frame.values(name, start, count)
            for name in self.frame.names
        ]
        rows = zip(*columns, strict=True) if columns else [()] * count
        return [dict(zip(names, row, strict=True)) for row in rows]


def _without_views(column: Any) -> Any:
    plain = without_views(column.type)
    return column if plain == column.type else column.cast(plain)


class FrameWriter(ArrowWriter):
    """A writer that gathers the columns of a data frame.

    In memory a number's scale can wait until its values are known, so that none is refused.
    Whole numbers are likewise gathered as decimals, and become integers if all of them fit.
    """

    @staticmethod
    def type_of(field: OutputField) -> Any:
        return pa.decimal128(PRECISION, 0) if field.is_integer else ArrowWriter.type_of(field)

    def table(self) -> Any:
        table = super().table()
        for at, field in enumerate(self.schema.fields):
            if field.is_integer:
                with suppress(pa.ArrowInvalid):
                    table = table.set_column(at, table.column_names[at], table[at].cast(pa.int64()))
        return table

    @classmethod
    def knows_types(cls, schema: OutputSchema) -> bool:
        written = [field.type for field in schema.fields if not field.native_type]
        return super().knows_types(schema) and all(map(_has_bounded_scale, written))


def _has_bounded_scale(type: Type) -> bool:
    if type.kind == "number":
        return type.scale is not None and type.scale <= DIVISION_PLACES
    return all(_has_bounded_scale(inner) for inner in (type.item, *dict(type.fields).values()) if inner)


class DataFrameAdapter(ABC):
    """The interface to one library's data frames."""

    kind: ResultKind

    def __init__(self, data: Any) -> None:
        self.data = data
        self.names: list[str] = list(data.column_names if hasattr(data, "column_names") else data.columns)

    @abstractmethod
    def arrow(self, name: str) -> Any:
        """A column as Arrow's. None, or Arrow's error, if its values would change on the way."""

    @abstractmethod
    def values(self, name: str, start: int, count: int) -> list[Any]: ...

    @abstractmethod
    def made_of(self, columns: dict[str, tuple[str | None, Any]]) -> Any:
        """From Arrow columns. One with the name of a column of the input holds positions in that."""

    def indexed(self, frame: Any, origins: Origins) -> Any:
        """A result with the labels that its records had in the input, where the library has such."""
        return frame

    def result(self, writer: ArrowWriter, headings: dict[str, str]) -> Any:
        table = writer.table()
        sources = [field.source if field.native_type else None for field in writer.schema.fields]
        named = [None if source is None else headings.get(source, source) for source in sources]
        return self.made_of(
            dict(zip(table.column_names, zip(named, table.columns, strict=True), strict=True))
        )


class _Arrow(DataFrameAdapter):
    """The adapter for Arrow tables and record batches."""

    kind = ArrowTables()

    def arrow(self, name: str) -> Any:
        return self.data[name]

    def values(self, name: str, start: int, count: int) -> list[Any]:
        return list(self.data[name].slice(start, count).to_pylist())

    def made_of(self, columns: dict[str, tuple[str | None, Any]]) -> Any:
        def taken(column: Any, positions: Any) -> Any:
            own = _without_views(column).take(positions)
            return own if own.type == column.type else own.cast(column.type)

        whole = pa.table(self.data)
        table = pa.table(
            {h: own if name is None else taken(whole[name], own) for h, (name, own) in columns.items()}
        )
        table = compacted(table)
        if isinstance(self.data, pa.Table):
            return table
        return pa.record_batch(
            [column.combine_chunks() for column in table.columns], names=table.column_names
        )


class _Polars(DataFrameAdapter):
    """The adapter for Polars frames."""

    kind = PolarsFrames()

    def arrow(self, name: str) -> Any:
        column = self.data[name]
        return None if _is_beyond_arrow(str(column.dtype)) else column.to_frame().to_arrow().column(0)

    def values(self, name: str, start: int, count: int) -> list[Any]:
        return list(self.data[name].slice(start, count).to_list())

    def made_of(self, columns: dict[str, tuple[str | None, Any]]) -> Any:
        frame = type(self.data)
        # Polars has no decimals wider than 38 digits.
        arrays = {
            h: own.cast(pa.string()) if pa.types.is_decimal256(own.type) else own
            for h, (_, own) in columns.items()
        }
        made = frame(pa.table(arrays))
        # Without their names, since Polars would take one such as `*` for a pattern.
        return frame(
            {
                h: made[h] if name is None else self.data[name].alias("").gather(made[h].alias(""))
                for h, (name, _) in columns.items()
            }
        )


class _Pandas(DataFrameAdapter):
    """The adapter for pandas frames."""

    kind = PandasFrames()

    def __init__(self, data: Any) -> None:
        self._index = data.index
        # The rules read a level with a name as a field.
        self._added = [name for name in data.index.names if name is not None and name not in data.columns]
        data = (data.reset_index(self._added) if self._added else data).reset_index(drop=True)
        self._labels = {str(label): label for label in data.columns}
        super().__init__(data.set_axis([str(label) for label in data.columns], axis="columns"))

    def arrow(self, name: str) -> Any:
        column = self.data[name]
        if column.dtype == object:
            # Arrow would give every dict the keys of all, and floats for whole numbers.
            # It would also give all timestamps the zone of the first.
            kinds = set(map(type, column.dropna()))
            if len(kinds) > 1 or any(
                issubclass(kind, dict | list | tuple | Decimal | datetime) for kind in kinds
            ):
                return None
        return pa.array(column, from_pandas=True)

    def values(self, name: str, start: int, count: int) -> list[Any]:
        column = self.data[name].iloc[start : start + count]
        return [
            None if missing else value for value, missing in zip(column.tolist(), column.isna(), strict=True)
        ]

    def made_of(self, columns: dict[str, tuple[str | None, Any]]) -> Any:
        made = {}
        for heading, (name, own) in columns.items():
            if name is not None:
                column = _without_unused(self.data[name].take(own.to_numpy()).reset_index(drop=True))
            elif pa.types.is_decimal(own.type) or pa.types.is_nested(own.type):
                values = [
                    normalize(value) if isinstance(value, Decimal) else value for value in own.to_pylist()
                ]
                column = self.data._constructor_sliced(values, dtype=object)
            else:
                column = own.to_pandas(integer_object_nulls=True)
            made[self._labels.get(heading, heading)] = column
        return type(self.data)(made)

    def indexed(self, frame: Any, origins: Origins) -> Any:
        """A level with a name follows its field, so that the index shows nothing that the rules masked."""
        at = positions(origins).to_numpy()
        own, levels = self._index.take(at), []
        for number, name in enumerate(own.names):
            if name is None:
                levels.append(own.get_level_values(number))
            elif name in frame.columns:
                levels.append(frame.pop(name) if name in self._added else frame[name])
        return frame.reindex(range(len(at))).set_index(levels or [at])


def _without_unused(column: Any) -> Any:
    """A pandas column without the values of other records. Categories are its type, and so they stay."""
    if (type := getattr(column.dtype, "pyarrow_dtype", None)) and has_dictionary(type):
        own = compacted(pa.table({"": pa.array(column)}))[0]
        return column._constructor(own, index=column.index, dtype=column.dtype)
    return column


FRAMES: dict[str, type[DataFrameAdapter]] = {"polars": _Polars, "pandas": _Pandas, "pyarrow": _Arrow}


class FrameSource(MemorySource):
    """A data frame, whose results are frames of the same library."""

    writer = FrameWriter
    reader: FrameReader

    def __init__(self, frame: DataFrameAdapter) -> None:
        super().__init__(NAME, FrameReader(frame))
        self.kind = frame.kind
        self.volume = len(frame.data) * ROW_VOLUME
        self.not_columnar = None if self.reader.is_arrow else "Arrow cannot hold all its columns"

    def result(self, writer: FrameWriter, origins: Origins | None) -> Any:
        made = self.reader.frame.result(writer, self.reader.headings)
        return made if origins is None else self.reader.frame.indexed(made, origins)

    def errors(self, writer: FrameWriter) -> Any:
        return self.result(writer, [(-1, writer.table()[ERROR_FIELDS[-1]].to_pylist())])


class StreamSource(MemorySource):
    """An Arrow stream, which is read batch by batch. Its results are Arrow tables."""

    writer = FrameWriter
    kind = ArrowTables()

    def __init__(self, data: Any) -> None:
        try:
            stream = pa.RecordBatchReader.from_stream(data)
        except pa.ArrowInvalid:
            raise TypeError(f"rules run on a table, and {type(data).__name__} is one column") from None
        refuse_repeats(NAME, stream.schema.names)
        batches = rebatched(stream)
        first = list(islice(batches, 1))
        super().__init__(NAME, ArrowReader(NAME, stream.schema, chain(first, batches)))
        self.volume = sum(map(len, first)) * ROW_VOLUME  # enough to tell a small stream from a large one

    def result(self, writer: FrameWriter, origins: Origins | None) -> Any:
        """A column that was a view is one again."""
        table = writer.table()
        types = [
            own.native_field.type if own.native_field else made
            for own, made in zip(writer.schema.fields, table.schema.types, strict=True)
        ]
        return compacted(table.cast(pa.schema(zip(table.column_names, types, strict=True))))
