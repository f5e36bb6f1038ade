"""The one table that holds a task's whole result.

Each row has a tag: its port, `errors`, or a sign that it is one of the counts. A port's row holds many
records as Arrow bytes, because Spark takes longer to cache records value by value than the rules take to run.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pyarrow as pa
from msgspec import Struct

from rulelang.diagnostics import Message, RulesError
from rulelang.formats.arrow.tables import ArrowReader, ArrowWriter
from rulelang.formats.arrow.types import arrow_type
from rulelang.formats.base import OutputField
from rulelang.formats.errors import FileError
from rulelang.ir import statements as st
from rulelang.runtime.binding import BoundInput
from rulelang.runtime.compiled import CompiledRules
from rulelang.runtime.schemas import OutputSchemas
from rulelang.source import Span

TAG, KEY, COUNT, RECORDS = "tag", "key", "count", "records"
# No port can have these names.
COUNTS, STOP = "<counts>", "<stop>"
# The column that holds a partition's part of a group, and with the number of its total, the tag of such rows.
PARTIAL = "<partial>"
TAGGED = pa.schema(
    {TAG: pa.string(), KEY: pa.string(), COUNT: pa.int64(), PARTIAL: pa.string(), RECORDS: pa.binary()}
)
# Spark passes up to 10,000 rows to Python at once, and they must fit in 2 GiB.
_ROW_BYTES = 48 << 10
_NAME = "the DataFrame"

NO_TYPE = Message(
    "no-column-type",
    "a Spark column needs one type, but `{name}` in the port `{port}` can have several",
    "convert what is written to it with `text(...)` or `number(...)`, or declare the type of what it copies",
)


class PortColumn(Struct, frozen=True):
    """A column of a port's DataFrame."""

    heading: str
    type: Any
    source: str | None  # the input column whose own type it has


class PortSchemas:
    """The columns of each port, from the rules and the input's schema alone. Raises RulesError."""

    def __init__(self, compiled: CompiledRules, schema: Any) -> None:
        self.program = program = compiled.program
        try:
            self.bound = BoundInput(program, _NAME, ArrowReader(_NAME, schema, ()))
        except FileError as error:
            raise ValueError(error.message) from None
        self.schemas = OutputSchemas(program, compiled.interpreter.layout, [self.bound], is_fixed=True)
        fields = {port: self.schemas.fields([port], False, True) for port in program.outputs}
        faults = [
            NO_TYPE.at(_first_write(program, field.heading), name=field.heading, port=port)
            for port, own in fields.items()
            for field in own
            if not (field.native_type or arrow_type(field.type))
        ]
        if faults:
            raise RulesError({fault.span: fault for fault in reversed(faults)}.values())
        self.ports = {
            port: [self._column(field) for field in own]
            for port, own in (fields | {st.ERRORS_PORT: self.schemas.error_fields()}).items()
        }

    def _column(self, field: OutputField) -> PortColumn:
        source = self.bound.headings.get(field.source or "", field.source) if field.native_type else None
        return PortColumn(field.heading, ArrowWriter.type_of(field), source)

    def packed(self, port: str, records: Any, order: Any = None) -> list[Any]:
        """Tagged batches that hold a table of a port's records. `order` is that of a total's records."""
        size = len(records)
        own = {f"c{number}": column.type for number, column in enumerate(self.ports[port])}
        arrays = [pa.nulls(size, pa.int64()) if order is None else order, *records.columns]
        table = pa.Table.from_arrays(arrays, schema=pa.schema({COUNT: pa.int64()} | own))
        rows = [_serialized(batch) for batch in table.to_batches(max(size * _ROW_BYTES // table.nbytes, 1))]
        return tagged(port, {RECORDS: pa.array(rows, pa.binary())}, len(rows))


def tagged(tag: str, columns: Mapping[str, Any], size: int) -> list[Any]:
    given = {TAG: pa.repeat(tag, size), **columns}
    arrays = [given[each.name] if each.name in given else pa.nulls(size, each.type) for each in TAGGED]
    return list(pa.Table.from_arrays(arrays, schema=TAGGED).to_batches())


def _serialized(batch: Any) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.CompressedOutputStream(sink, "lz4") as packed, pa.ipc.new_stream(packed, batch.schema) as writer:
        writer.write_batch(batch)
    return bytes(sink.getvalue())


def unpacked(batches: Iterable[Any]) -> Iterator[Any]:
    """The records in a port's rows, with the columns `count`, `c0`, `c1` and so on."""
    for batch in batches:
        for row in batch[RECORDS]:
            yield from pa.ipc.open_stream(pa.input_stream(row.as_buffer(), compression="lz4"))


def _first_write(program: st.Program, name: str) -> Span:
    writers = (
        each for each in st.statements_in(program.body) if name in [p[0] for p in st.paths_written(each)]
    )
    return next((statement.site.span for statement in writers), program.span)
