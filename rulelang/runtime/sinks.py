"""Where each port's records go, and how they are laid out on the way."""

import io
from collections.abc import Callable, Sequence
from typing import IO, Any

from msgspec.structs import replace

from rulelang.formats.common.base import OutputSchema, Writer
from rulelang.formats.common.errors import FileError
from rulelang.formats.common.spool import Spool
from rulelang.runtime.schemas import PORT_FIELD, OutputSchemas
from rulelang.values.errors import EvalError
from rulelang.values.paths import Record

_PORT_CLASH = f"a record has its own field `{PORT_FIELD}`, which a stream of several ports needs"
_PORT_HINT = f"write `drop {PORT_FIELD}` or rename it, or write a file for each port with -o DIR"


def open_writer(
    kind: type[Writer], file: IO[bytes], current_schema: Callable[[], OutputSchema], settled: bool
) -> Writer:
    """A writer that starts at once if its columns are known, or else when the last record has come."""
    if (settled or kind.needs == "nothing") and kind.knows_types(schema := current_schema()):
        return kind(file, schema)
    return Spool(file, kind, current_schema)


class Sink:
    """One output, which takes the records of one port or of all. `style` is its shape without the fields."""

    def __init__(
        self,
        schemas: OutputSchemas,
        ports: Sequence[str],
        kind: type[Writer],
        file: IO[bytes],
        style: OutputSchema,
        typed: bool,
    ) -> None:
        self.ports = ports
        self.kind = kind
        self.with_port = len(ports) > 1
        self.schemas = schemas
        self.names = {port: schemas.names(port) for port in ports} if schemas.inputs_known else None
        if self.with_port and any(PORT_FIELD in dict(names) for names in (self.names or {}).values()):
            raise FileError(_PORT_CLASH, _PORT_HINT)
        keeps_native_types = kind.encoding == "arrow" and not typed

        def current_schema() -> OutputSchema:
            if kind.needs == "types":
                return replace(style, fields=schemas.fields(ports, self.with_port, keeps_native_types))
            return replace(
                style, fields=schemas.headings(ports, self.with_port) if kind.needs == "names" else ()
            )

        self.writer = open_writer(kind, file, current_schema, schemas.is_settled(ports))
        self.wants_passthrough = any(field.native_type for field in self.writer.shape.fields)
        self._last: tuple[tuple[str, ...], dict[str, Sequence[tuple[str, str]]]] = ((), {})

    def row(self, port: str, fields: Record, input: Record) -> Any:
        """A delivered record, ready for the writer. Raises EvalError."""
        names = self.names[port] if self.names else self.own_names(port, input)
        record = {heading: fields.get(name) for name, heading in names}
        if self.with_port:
            if PORT_FIELD in record:
                raise EvalError(_PORT_CLASH, hint=_PORT_HINT)
            record = {PORT_FIELD: port, **record}
        return self.writer.row(record)

    def own_names(self, port: str, input: Record) -> Sequence[tuple[str, str]]:
        keys, by_port = self._last  # records nearly always have the keys of the one before
        if keys != tuple(input):
            keys, by_port = self._last = tuple(input), {}
        if port not in by_port:
            by_port[port] = self.schemas.names(port, input)
        return by_port[port]


def sinks_in_memory(schemas: OutputSchemas, ports: Sequence[str], kind: type[Writer]) -> dict[str, Sink]:
    """One for each port, for a writer that uses no file."""
    return {port: Sink(schemas, [port], kind, io.BytesIO(), OutputSchema(), typed=False) for port in ports}
