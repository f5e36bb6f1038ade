"""The reader and writer of Arrow tables, for Parquet, frames and Spark. PyArrow is imported on use."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from rulelang.formats.base import (
    BadRecord,
    Batch,
    OutputChunk,
    OutputField,
    OutputSchema,
    Reader,
    Writer,
)
from rulelang.formats.errors import FileError
from rulelang.formats.grid.header import without_repeats
from rulelang.values.errors import EvalError
from rulelang.values.paths import Record, named

ROW_VOLUME = 50  # a row takes the interpreter about as long as this many bytes of CSV

BATCH_ROWS = 65_536
BATCH_BYTES = 16 << 20


class ArrowBatch(Batch):
    """A batch that is an Arrow table."""

    def __init__(self, name: str, table: Any) -> None:
        self.name = name
        self.table = table

    def records(self) -> Iterator[Record | BadRecord]:
        from rulelang.formats.arrow.values import InvalidText, python_values

        names, columns, damaged = self.table.column_names, [], dict[int, str]()
        for name, column in zip(names, self.table.columns, strict=True):
            try:
                columns.append(python_values(column))
            except InvalidText as error:
                columns.append(error.values)
                damaged |= dict.fromkeys(error.positions, name)
            except (ValueError, OverflowError, LookupError) as error:
                raise FileError(f"{self.name}: cannot read the column `{name}`: {error}") from None
        for position, row in enumerate(zip(*columns, strict=True) if columns else [()] * len(self.table)):
            record = dict(zip(names, row, strict=True))
            if position in damaged:
                hint = "have the program that wrote it store UTF-8, or store the column as bytes"
                yield BadRecord(
                    record, EvalError("is not valid UTF-8", hint=hint, subject=named((damaged[position],)))
                )
            else:
                yield record

    @property
    def volume(self) -> int:
        return len(self.table) * ROW_VOLUME

    def count(self) -> int:
        return len(self.table)

    def passthrough_columns(self, positions: Sequence[int]) -> Any:
        import pyarrow as pa

        return self.table.take(
            positions if isinstance(positions, pa.Array) else pa.array(positions, pa.int64())
        )


def by_name(table: Any) -> dict[str | None, Any]:
    """The columns of a table, which itself lists all its names whenever it is asked for one."""
    return dict(zip(table.column_names, table.columns, strict=True))


def rebatched(batches: Iterable[Any], fullness: float = 1) -> Iterator[Any]:
    """Record batches of a size that suits the engine: it would spend its time starting on small ones."""
    import pyarrow as pa

    held: list[Any] = []
    rows = size = 0
    for batch in batches:
        for start in range(0, len(batch), BATCH_ROWS):
            held.append(part := batch.slice(start, BATCH_ROWS))
            rows, size = rows + len(part), size + part.nbytes
            if max(rows / BATCH_ROWS, size / BATCH_BYTES) >= fullness:
                yield held[0] if len(held) == 1 else pa.concat_batches(held)
                held, rows, size = [], 0, 0
    yield from [pa.concat_batches(held)] if held else []


class ArrowReader(Reader):
    """A reader over Arrow record batches of one schema."""

    def __init__(self, name: str, schema: Any, batches: Iterable[Any]) -> None:
        from rulelang.formats.arrow.types import rule_type, without_views

        self.columns, self.labels = without_repeats(schema.names)
        self.native_schema = schema
        self.native_types = {
            name: without_views(type) for name, type in zip(self.columns, schema.types, strict=True)
        }
        self.types = {name: rule_type(type) for name, type in zip(self.columns, schema.types, strict=True)}
        self._name = name
        self._batches = batches

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        import pyarrow as pa

        types = list(self.native_types.values())
        for batch in self._batches:
            columns = [
                c if c.type == type else c.cast(type) for c, type in zip(batch.columns, types, strict=True)
            ]
            yield ArrowBatch(self._name, pa.table(columns, names=list(names)) if columns else pa.table(batch))


class ArrowWriter(Writer):
    """A writer that gathers Arrow tables in memory."""

    needs = "types"
    encoding = "arrow"
    keeps_native_types = True

    def __init__(self, schema: OutputSchema) -> None:
        import pyarrow as pa

        from rulelang.formats.arrow.types import fitter

        super().__init__(schema)
        typed = [(field, field.stored_type or self.type_of(field)) for field in schema.fields]
        self.arrow_schema = pa.schema(
            [(f.heading.encode(errors="backslashreplace"), type) for f, type in typed]
        )
        self.tables: list[Any] = []
        self._fitters = [(f.heading, fitter(type, schema.lenient)) for f, type in typed if not f.native_type]

    @staticmethod
    def type_of(field: OutputField) -> Any:
        """The Arrow type of a column, or None if only its values can tell."""
        import pyarrow as pa

        from rulelang.formats.arrow.types import arrow_type, with_numbers_of

        own = field.native_type if isinstance(field.native_type, pa.DataType) else None
        made = own or (pa.int64() if field.is_integer else arrow_type(field.type))
        is_edited = made and isinstance(field.edited_type, pa.DataType)
        return with_numbers_of(field.edited_type, made) if is_edited else made

    @classmethod
    def knows_types(cls, schema: OutputSchema) -> bool:
        return all(map(cls.type_of, schema.fields))

    @classmethod
    def fitted(cls, schema: OutputSchema, records: Iterator[Record]) -> tuple[OutputSchema, list[str]]:
        from rulelang.formats.arrow.inference import ArrowTypeInference

        # Error records offer the types of their input, which may be a database's.
        own = [f if cls.type_of(f) is f.native_type else replace(f, native_type=None) for f in schema.fields]
        evidence = {field.heading: ArrowTypeInference() for field in own if not field.native_type}
        for record in records:
            for heading, found in evidence.items():
                found.add(record.get(heading))
        fields = [
            f
            if f.native_type
            else replace(f, stored_type=evidence[f.heading].arrow_type(f.type, f.is_integer))
            for f in own
        ]
        return replace(schema, fields=tuple(fields)), [
            f"{named((heading, *path))} is written as text, as no other one type holds all its values"
            for heading, found in evidence.items()
            for path in found.text_paths()
            if not schema.lenient
        ]

    def row(self, record: Record) -> list[Any]:
        values = []
        for heading, fit in self._fitters:
            try:
                values.append(fit(record.get(heading)))
            except EvalError as error:
                error.subject = named((heading,))
                raise
        return values

    def write(self, chunk: OutputChunk) -> None:
        self.take(self.encode(chunk) if chunk.encoded is None else chunk.encoded)

    def encode(self, chunk: OutputChunk) -> Any:
        import pyarrow as pa

        made = iter(zip(*chunk.rows, strict=True))
        has_own = any(field.native_type for field in self.schema.fields)
        own, columns = by_name(chunk.passthrough_columns) if has_own else {}, []
        for field, type in zip(self.schema.fields, self.arrow_schema.types, strict=True):
            if not field.native_type:
                columns.append(pa.array(next(made, ()), type))
            elif field.source in own:
                columns.append(own[field.source])
            else:
                columns.append(pa.nulls(len(chunk.rows), type))
        return pa.table(columns, schema=self.arrow_schema)

    def take(self, table: Any) -> None:
        self.tables.append(table)

    def table(self) -> Any:
        import pyarrow as pa

        # Not `empty_table`, which imports pandas where that is installed.
        return pa.concat_tables(self.tables) if self.tables else pa.Table.from_batches([], self.arrow_schema)
