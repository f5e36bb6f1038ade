"""Polars, pandas and Arrow tables in, and the same kind out.

A column that no statement wrote travels through the run as row positions, and is then taken from
the caller's own table. So it keeps its type, even one that Arrow has no name for.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

import pyarrow as pa

from rulelang.formats.common.arrow import ArrowBatch, ArrowInput, ArrowWriter
from rulelang.formats.common.base import Batch, Input, RecordBatch, Shape
from rulelang.formats.common.header import refuse_repeats
from rulelang.values.numbers import DIVISION_PLACES, tidy
from rulelang.values.paths import Record
from rulelang.values.types import Type

NAME = "<data>"

_BATCH_ROWS = 65_536


class _Positions:
    """A batch whose own types are just the positions of its rows in the whole table."""

    names: Sequence[str]
    start: int

    def natives(self, positions: Sequence[int]) -> Any:
        import pyarrow.compute as pc

        moved = pc.add(pa.array(positions, pa.int64()), self.start)
        return pa.table(dict.fromkeys(self.names, moved))


class _TableBatch(_Positions, ArrowBatch):
    pass


class _ObjectBatch(_Positions, RecordBatch):
    pass


class FrameInput(Input):
    def __init__(self, frame: "Frame") -> None:
        refuse_repeats(NAME, frame.names)
        self.frame = frame
        self.columns = tuple(frame.names)
        self.native_types = dict.fromkeys(frame.names, pa.int64())
        self._arrow: ArrowInput | None = None
        try:
            table = frame.arrow()
        except (pa.ArrowException, OverflowError, UnicodeError):  # a column of mixed Python objects
            return
        self._arrow = ArrowInput(NAME, table.schema, table.to_batches(_BATCH_ROWS))
        self.types = self._arrow.types

    @property
    def is_arrow(self) -> bool:
        return self._arrow is not None

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        start = 0
        for batch, size in self._table_batches(names) if self._arrow else self._object_batches(names):
            batch.names, batch.start = names, start
            start += size
            yield batch

    def _table_batches(self, names: Sequence[str]) -> Iterator[tuple[Any, int]]:
        assert self._arrow is not None
        for batch in self._arrow.batches(names):
            assert isinstance(batch, ArrowBatch)
            yield _TableBatch(NAME, batch.table), len(batch.table)

    def _object_batches(self, names: Sequence[str]) -> Iterator[tuple[Any, int]]:
        for start in range(0, len(self.frame.data), _BATCH_ROWS):
            columns = [self.frame.values(name, start, _BATCH_ROWS) for name in self.frame.names]
            records: list[Record] = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
            yield _ObjectBatch(records), len(records)


class FrameWriter(ArrowWriter):
    """In memory a number's scale can wait until its values are known, so that none is refused."""

    @classmethod
    def knows_types(cls, shape: Shape) -> bool:
        written = [field.type for field in shape.fields if not field.native_type]
        return super().knows_types(shape) and all(map(_has_bounded_scale, written))


def _has_bounded_scale(type: Type) -> bool:
    if type.kind == "number":
        return type.scale is not None and type.scale <= DIVISION_PLACES
    return all(_has_bounded_scale(inner) for inner in (type.item, *dict(type.fields).values()) if inner)


class Frame(ABC):
    def __init__(self, data: Any) -> None:
        self.data = data
        self.names: list[str] = list(data.column_names if hasattr(data, "column_names") else data.columns)

    @abstractmethod
    def arrow(self) -> Any: ...

    @abstractmethod
    def values(self, name: str, start: int, count: int) -> list[Any]: ...

    @abstractmethod
    def made_of(self, columns: dict[str, tuple[str | None, Any]]) -> Any:
        """From Arrow columns. One with the name of a column of the input holds positions in that."""

    def result(self, writer: ArrowWriter, headings: dict[str, str]) -> Any:
        table = writer.table()
        sources = [field.source if field.native_type else None for field in writer.shape.fields]
        named = [None if source is None else headings.get(source, source) for source in sources]
        return self.made_of(
            dict(zip(table.column_names, zip(named, table.columns, strict=True), strict=True))
        )


class _Arrow(Frame):
    def arrow(self) -> Any:
        return pa.table(self.data)

    def values(self, name: str, start: int, count: int) -> list[Any]:
        return list(self.data[name].slice(start, count).to_pylist())

    def made_of(self, columns: dict[str, tuple[str | None, Any]]) -> Any:
        from rulelang.formats.common.arrow_types import without_views

        def taken(column: Any, positions: Any) -> Any:
            return column.cast(without_views(column.type)).take(positions).cast(column.type)

        whole = self.arrow()
        table = pa.table(
            {h: own if name is None else taken(whole[name], own) for h, (name, own) in columns.items()}
        )
        if isinstance(self.data, pa.Table):
            return table
        return pa.record_batch(
            [column.combine_chunks() for column in table.columns], names=table.column_names
        )


class _Polars(Frame):
    def arrow(self) -> Any:
        if any(str(dtype) in ("Object", "Int128", "UInt128") for dtype in self.data.dtypes):
            raise pa.ArrowTypeError
        return self.data.to_arrow()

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
        return frame(
            {
                h: made[h] if name is None else self.data[name].gather(made[h])
                for h, (name, _) in columns.items()
            }
        )


class _Pandas(Frame):
    def __init__(self, data: Any) -> None:
        # An index with a name is data. The results are numbered afresh.
        is_data = any(name is not None and name not in data.columns for name in data.index.names)
        data = data.reset_index(drop=not is_data)
        self._labels = {str(label): label for label in data.columns}
        super().__init__(data.set_axis([str(label) for label in data.columns], axis="columns"))

    def arrow(self) -> Any:
        # From Python's dicts, Arrow would give every record the keys of all, and floats for whole numbers.
        for name in self.names:
            if self.data[name].dtype == object:
                kinds = set(map(type, self.data[name].dropna()))
                if len(kinds) > 1 or kinds & {dict, list, Decimal}:
                    raise pa.ArrowTypeError
        return pa.table({name: pa.array(self.data[name], from_pandas=True) for name in self.names})

    def values(self, name: str, start: int, count: int) -> list[Any]:
        column = self.data[name].iloc[start : start + count]
        return [
            None if missing else value for value, missing in zip(column.tolist(), column.isna(), strict=True)
        ]

    def made_of(self, columns: dict[str, tuple[str | None, Any]]) -> Any:
        made = {}
        for heading, (name, own) in columns.items():
            if name is not None:
                column = self.data[name].take(own.to_numpy()).reset_index(drop=True)
            elif pa.types.is_decimal(own.type) or pa.types.is_nested(own.type):
                values = [tidy(value) if isinstance(value, Decimal) else value for value in own.to_pylist()]
                column = self.data._constructor_sliced(values, dtype=object)
            else:
                column = own.to_pandas(integer_object_nulls=True)
            made[self._labels.get(heading, heading)] = column
        return type(self.data)(made)


FRAMES: dict[str, type[Frame]] = {"polars": _Polars, "pandas": _Pandas, "pyarrow": _Arrow}
