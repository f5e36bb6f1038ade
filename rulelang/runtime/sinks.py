"""Sinks, which lay out the records of ports for their writers."""

import pickle
import tempfile
from array import array
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from rulelang import limits
from rulelang.formats.base import OutputChunk, OutputSchema, Tally
from rulelang.formats.errors import FileError
from rulelang.formats.spool import LiveSpool, Spool
from rulelang.io.base import Destination, Output
from rulelang.ir.statements import ERRORS_PORT, Program
from rulelang.runtime.record import ErrorRecord
from rulelang.runtime.schemas import PORT_FIELD, OutputSchemas
from rulelang.values.errors import EvalError
from rulelang.values.paths import Record
from rulelang.wording import counted

_PORT_CLASH = f"a record has its own field `{PORT_FIELD}`, which a stream of several ports needs"
_PORT_HINT = f"write `drop {PORT_FIELD}` or rename it, or write a file for each port with -o DIR"


class Sink:
    """One output, with the writer that takes its chunks."""

    is_partitioned = False

    def __init__(self, output: Output, current_schema: Callable[[], OutputSchema], settled: bool) -> None:
        self.ports = output.ports
        self.kind = kind = output.kind
        # A writer starts at once if its columns are known, or else when the last record has come.
        is_known = (settled or kind.needs == "nothing") and not output.style.flatten
        starts = is_known and kind.knows_types(schema := current_schema())
        self._current_schema = current_schema
        spool = LiveSpool if output.can_restart else Spool
        self.writer = output.writer(schema) if starts else spool(kind, output.writer, current_schema)
        self.tally: Counter[Tally] = Counter()  # once it has finished
        self.wants_passthrough = any(field.native_type for field in self.writer.schema.fields)

    def write(self, chunk: OutputChunk) -> None:
        self.writer.write(chunk)

    def finish(self) -> Sequence[str]:
        """Write what it still holds, and give the writer's notes."""
        self.writer.finish()
        self.tally = self.writer.tally
        return self.writer.notes

    def abandon(self) -> None:
        self.writer.abandon()


class PortSink(Sink):
    """The sink of one port, or of several that share a output."""

    def __init__(self, schemas: OutputSchemas, output: Output) -> None:
        ports, kind = output.ports, output.kind
        self.with_port = len(ports) > 1
        self.schemas = schemas
        self.names = {port: schemas.names(port) for port in ports} if schemas.inputs_known else None
        if self.with_port and any(PORT_FIELD in dict(names) for names in (self.names or {}).values()):
            raise FileError(_PORT_CLASH, _PORT_HINT)
        # Where these are also the headings, a record that has just them needs no laying out.
        self._plain_names = {
            port: tuple(dict(names))
            for port, names in (self.names or {}).items()
            if not self.with_port and all(name == heading for name, heading in names)
        }
        keeps_native_types = kind.keeps_native_types and not schemas.typed

        style = replace(output.style, is_open=output.style.flatten or not schemas.is_settled(ports))

        def current_schema() -> OutputSchema:
            if kind.needs == "types":
                typed = schemas.fields(ports, self.with_port, keeps_native_types)
                return replace(style, fields=typed, metadata=schemas.metadata if keeps_native_types else None)
            # A writer that needs no columns is told them if all its records have the same.
            has_names = kind.needs == "names" or not (style.is_open or self.with_port)
            fields = schemas.headings(ports, self.with_port) if has_names else ()
            return replace(style, fields=fields)

        waits = kind.needs == "types" and schemas.waits_for_sums(ports)
        super().__init__(output, current_schema, schemas.is_settled(ports) and not waits)
        self._last: tuple[tuple[str, ...], dict[str, Sequence[tuple[str, str]]]] = ((), {})

    def row(self, port: str, fields: Record, input: Record) -> Any:
        """A delivered record, ready for the writer. Raises EvalError."""
        if (plain := self._plain_names.get(port)) and tuple(fields) == plain:
            return self.writer.row(fields)
        names = self.names[port] if self.names else self._own_names(port, input)
        record = {heading: fields.get(name) for name, heading in names}
        if self.with_port:
            if PORT_FIELD in record:
                raise EvalError(_PORT_CLASH, hint=_PORT_HINT)
            record = {PORT_FIELD: port, **record}
        return self.writer.row(record)

    def _own_names(self, port: str, input: Record) -> Sequence[tuple[str, str]]:
        keys, by_port = self._last  # records nearly always have the keys of the one before
        if keys != tuple(input):
            keys, by_port = self._last = tuple(input), {}
        if port not in by_port:
            by_port[port] = self.schemas.names(port, input)
        return by_port[port]


class PartitionedSink(PortSink):
    """The sink of a port with a file for each value. It spools the chunks, and writes one file at a time."""

    is_partitioned = True

    def __init__(self, schemas: OutputSchemas, output: Output) -> None:
        super().__init__(schemas, output)
        self._output = output
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        self._offsets: dict[str | None, array[int]] = {}

    def write(self, chunk: OutputChunk) -> None:
        numbers: dict[str | None, list[int]] = {}
        for number, label in enumerate(chunk.labels):
            numbers.setdefault(label, []).append(number)
        if len(self._offsets.keys() | numbers.keys()) > limits.FILES_BY_VALUES:
            message = (
                f"the port `{self.ports[0]}` has more than the limit of "
                f"{limits.FILES_BY_VALUES:,} values for `files by`"
            )
            raise FileError(message, "choose a field with fewer values")
        for label, part in zip(numbers, chunk.parts(numbers.values()), strict=True):
            self._offsets.setdefault(label, array("q")).append(self._spool.tell())
            pickle.dump(part, self._spool)

    def finish(self) -> Sequence[str]:
        assert self._output.open_part is not None
        notes: dict[str, None] = {}
        for label, offsets in self._offsets.items():
            with self._output.open_part(label) as make:
                is_spooled = isinstance(self.writer, Spool)
                writer = (
                    Spool(self.kind, make, self._current_schema) if is_spooled else make(self.writer.schema)
                )
                for offset in offsets:
                    self._spool.seek(offset)
                    writer.write(pickle.load(self._spool))
                writer.finish()
            notes |= dict.fromkeys(writer.notes)
            self.tally += writer.tally
        self.abandon()
        return list(notes)

    def abandon(self) -> None:
        super().abandon()
        self._spool.close()


class ErrorsSink(Sink):
    """The sink of the error records."""

    def __init__(self, schemas: OutputSchemas, output: Output) -> None:
        def current_schema() -> OutputSchema:
            return replace(output.style, fields=schemas.error_fields(), lenient=True)

        # As a rule, whether `_raw` is needed is known only at the end.
        super().__init__(output, current_schema, schemas.is_fixed)
        self.heading = schemas.error_heading
        self._is_kept = output.is_live

    def finish(self) -> Sequence[str]:
        self._is_kept = False
        return super().finish()

    def abandon(self) -> None:
        """The errors of a stream are kept however it ends, as its other records are out."""
        if self._is_kept:
            with suppress(FileError, OSError):
                self.finish()
        super().abandon()

    def error_row(self, failed: ErrorRecord, file: str, row: int) -> Any:
        return self.writer.row(failed.written(file, row, self.heading))


class Sinks(dict[str, PortSink]):
    """The sink of each port, which opens when it is first asked for."""

    def __init__(self, schemas: OutputSchemas, destination: Destination) -> None:
        super().__init__()
        self.errors: ErrorsSink | None = None
        self._schemas = schemas
        self._destination = destination
        self._unfinished: list[Sink] = []

    def __missing__(self, port: str) -> PortSink:
        output = self._destination.output(port)
        sink = (PartitionedSink if output.open_part else PortSink)(self._schemas, output)
        self._unfinished.append(sink)
        self.update(dict.fromkeys(sink.ports, sink))
        return sink

    def open(self, program: Program) -> None:
        """An output that cannot be written is refused before any record is read."""
        for port in program.outputs:
            if port in program.ports or self._destination.takes(port):
                self[port]
        if self._destination.takes(ERRORS_PORT):
            self.errors = ErrorsSink(self._schemas, self._destination.output(ERRORS_PORT))
            self._unfinished.append(self.errors)

    def finish(self) -> list[str]:
        """Write what each sink still holds, and give the writers' notes."""
        notes: list[str] = []
        tally: Counter[Tally] = Counter()
        while self._unfinished:
            notes += self._unfinished[0].finish()
            tally += self._unfinished.pop(0).tally
        return [*notes, *(f"{counted(count, each.noun)} {each.text}" for each, count in tally.items())]

    def abandon(self) -> None:
        for sink in self._unfinished:
            sink.abandon()
