"""The one table that holds a task's whole result.

Each row has a tag: its port, `errors`, or a sign that it is one of the counts. Ports share the
columns that have one name and one type.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa
from msgspec import Struct

from rulelang.diagnostics import Message, RulesError
from rulelang.formats.common.arrow import ArrowReader, ArrowWriter
from rulelang.formats.common.arrow_types import arrow_type
from rulelang.formats.common.base import RAW, OutputField
from rulelang.formats.common.errors import FileError
from rulelang.ir import statements as st
from rulelang.runtime.binding import BoundInput
from rulelang.runtime.compiled import CompiledRules
from rulelang.runtime.schemas import OutputSchemas
from rulelang.source import Span

TAG, KEY, COUNT = "tag", "key", "count"
# No port can have these names.
COUNTS, STOP = "<counts>", "<stop>"
# The column that holds a partition's part of a group, and with the number of its total, the tag of such rows.
PARTIAL = "<partial>"

NO_TYPE = Message(
    "no-column-type",
    "a Spark column needs one type, but `{name}` in the port `{port}` can have several",
    "convert what is written to it with `text(...)` or `number(...)`, or declare the type of what it copies",
)


class TaggedColumn(Struct, frozen=True):
    """A column of the tagged table."""

    name: str
    type: Any
    source: str | None = None  # the input column whose own type it has


class TaggedSchema:
    """The columns of the stream, from the rules and the input's schema alone. Raises RulesError."""

    def __init__(
        self,
        compiled: CompiledRules,
        schema: Any,
        integers: bool,
        name: str = "the DataFrame",
        batches: Iterable[Any] = (),
    ) -> None:
        self.program = program = compiled.program
        self._integers = integers
        try:
            self.bound = BoundInput(program, name, ArrowReader(name, schema, batches))
        except FileError as error:
            raise ValueError(error.message) from None
        self.schemas = OutputSchemas(program, compiled.interpreter.layout, [self.bound])
        self._has_raw = self.bound.is_errors_file and RAW in schema.names
        self.settle(self.schemas)
        fields = {port: self.schemas.fields([port], False, True) for port in program.outputs}
        faults = [
            NO_TYPE.at(_first_write(program, field.heading), name=field.heading, port=port)
            for port, own in fields.items()
            for field in own
            if not (field.native_type or arrow_type(field.type))
        ]
        if faults:
            raise RulesError({fault.span: fault for fault in reversed(faults)}.values())
        self.columns = [
            TaggedColumn(TAG, pa.string()),
            TaggedColumn(KEY, pa.string()),
            TaggedColumn(COUNT, pa.int64()),
            *([TaggedColumn(PARTIAL, pa.string())] if program.plan and program.plan.totals else []),
        ]
        self._shared: dict[tuple[str, Any], str] = {}
        # By port: each of its fields, with the name of its column in the stream.
        self.ports = {
            port: {field.heading: self._column(field) for field in own}
            for port, own in (fields | {st.ERRORS_PORT: self.schemas.error_fields()}).items()
        }
        self.schema = pa.schema([(column.name, column.type) for column in self.columns])

    def settle(self, schemas: OutputSchemas) -> None:
        """Fix every column before any record is read, as all tasks must agree on them."""
        schemas.has_raw, schemas.integers = self._has_raw, self._integers
        schemas.errors_settled = schemas.types_settled = True

    def _column(self, field: OutputField) -> str:
        type = ArrowWriter.type_of(field)
        if (field.heading, type) not in self._shared:
            source = self.bound.headings.get(field.source or "", field.source) if field.native_type else None
            self.columns.append(TaggedColumn(f"c{len(self.columns)}", type, source))
            self._shared[field.heading, type] = self.columns[-1].name
        return self._shared[field.heading, type]

    def tagged(self, tag: str, columns: Mapping[str, Any], size: int) -> list[Any]:
        given = {TAG: pa.repeat(tag, size), **columns}
        arrays = [given[c.name] if c.name in given else pa.nulls(size, c.type) for c in self.columns]
        return list(pa.Table.from_arrays(arrays, schema=self.schema).combine_chunks().to_batches())


def _first_write(program: st.Program, name: str) -> Span:
    writers = (
        each for each in st.statements_in(program.body) if name in [p[0] for p in st.paths_written(each)]
    )
    return next((statement.site.span for statement in writers), program.span)
