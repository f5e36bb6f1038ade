"""The keys of `unique` as an output holds them, by which a run that appends knows an earlier run's records.

A stored value and a new one go through the same steps, so a record that comes again has the same key.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from rulelang.formats.appending import cannot_append
from rulelang.formats.base import BadRecord, Reader
from rulelang.io.base import Source
from rulelang.ir.statements import Program
from rulelang.library.intrinsics import joined_keys, value_key
from rulelang.runtime.schemas import PORT_FIELD
from rulelang.runtime.sinks import PortSink
from rulelang.values.convert import SCALAR_READERS, from_python, reader
from rulelang.values.errors import EvalError
from rulelang.values.json_text import describe, to_text
from rulelang.values.numbers import NumberText
from rulelang.values.paths import Path, Record, alike, found_at, named
from rulelang.values.text import SPACES
from rulelang.values.types import ANY, NUMBER, Type


class WrittenKeys:
    """The keys of one port. With `cells`, the rules see their input's text without padding."""

    def __init__(
        self,
        program: Program,
        port: str,
        sink: PortSink,
        sources: Sequence[Source],
        now: datetime,
        cells: bool,
    ) -> None:
        assert program.plan is not None
        self._program, self._port, self._sink, self._sources = program, port, sink, sources
        self._now, self._cells = now, cells
        self._fields = program.plan.unique[port].fields
        self.names = list(dict.fromkeys(path[0] for path, _ in self._fields))
        self._headings = dict(sink.names[port]) if sink.names else {}
        if program.trace and not sink.names:  # a key may have had to give way to a field of the trace
            self._headings = dict(sink.schemas.names(port, dict.fromkeys(self.names)))
        self._key_makers: list[Callable[[Any], str]] = []

    def stored(self) -> Iterator[list[str]]:
        """The keys of the records that the port holds, a batch at a time. Raises FileError."""
        for source in self._sources:
            with source.open() as input:
                self._key_makers = self._key_makers or [
                    self._key_maker(path, type, input.reader) for path, type in self._fields
                ]
                yield from self._keys_in(input.name, input.reader)

    def of(self, columns: Mapping[str, Sequence[Any]]) -> list[str]:
        """The keys of new records, from their values for each of `names`."""
        return self._joined(_inside(columns[path[0]], path) for path, _ in self._fields)

    def _keys_in(self, name: str, stored: Reader) -> Iterator[list[str]]:
        seen, count = dict.fromkeys(stored.columns or ()), 0
        for batch in stored.batches(stored.columns or ()):
            records = [_valid(name, record) for record in batch.records()]
            if self._sink.with_port:
                if any(PORT_FIELD not in record for record in records):
                    raise cannot_append(name, f"it has records with no `{PORT_FIELD}`")
                records = [record for record in records if record.get(PORT_FIELD) == self._port]
            for record in records if stored.columns is None else ():
                if not record.keys() <= seen.keys():
                    seen |= dict.fromkeys(record)
            if records:
                count += len(records)
                yield self._joined(self._values(records, path, seen) for path, _ in self._fields)
        for path, _ in self._fields if count else ():
            if not (self._columns(path[0], seen) or self._columns(".".join(path), seen)):
                raise cannot_append(
                    name,
                    f"it has no field {named(path)}, by which the port `{self._port}` finds its repeats",
                    "append to an output that these rules wrote, or start a new one",
                )

    def _columns(self, name: str, present: Mapping[str, Any]) -> list[str]:
        """The stored fields that a name of the rules stands for. Records of JSON may differ in spelling."""
        heading = self._headings.get(name, name)
        return sorted(alike(heading, present), key=lambda each: each != heading)

    def _values(self, records: list[Record], path: Path, present: Mapping[str, Any]) -> Sequence[Any]:
        if not (columns := self._columns(path[0], present)):  # under --flatten, the path is a column
            columns, path = self._columns(".".join(path), present), path[:1]
        if len(columns) == 1:
            return _inside([record.get(columns[0]) for record in records], path)
        return _inside([next((each[key] for key in columns if key in each), None) for each in records], path)

    def _joined(self, columns: Iterator[Sequence[Any]]) -> list[str]:
        parts = []
        for make, values in zip(self._key_makers, columns, strict=True):
            texts = {text: make(text) for text in {value for value in values if type(value) is str}}
            parts.append([texts[value] if type(value) is str else make(value) for value in values])
        return parts[0] if len(parts) == 1 else [joined_keys(keys) for keys in zip(*parts, strict=True)]

    def _key_maker(self, path: Path, type: Type, stored: Reader) -> Callable[[Any], str]:
        settings, declared = self._program.settings, self._program.declared or ()
        schema, read_back = self._sink.writer.schema, self._sink.kind.read_back
        heading = self._headings.get(path[0], path[0])
        schema = replace(schema, fields=tuple(each for each in schema.fields if each.heading == heading))
        columns = self._columns(".".join(path), stored.types)
        stored_type = stored.types[columns[0]] if columns else ANY
        if type.kind not in SCALAR_READERS or type.kind == "text":
            # The result of `fixed` is text, which a workbook holds as a number.
            is_fixed = type.kind == "text" and any(each.type.scale is not None for each in schema.fields)
            type = NUMBER if is_fixed else stored_type
        # A declared field that no rule wrote is stored as it came, perhaps under another name.
        own = [each for each in declared if each.path == path]
        formats = [format for each in own or declared if each.type == type for format in each.formats]
        readers = [reader(type, settings, formats, self._now)] * bool(formats) + [reader(type, settings)]
        unpads = self._cells and not any(each.exact for each in own)
        nulls = {*(settings.nulls or ()), *([""] if unpads else [])}

        def make(value: Any) -> str:
            value = read_back(value, schema)
            if isinstance(value, str) and not isinstance(value, NumberText):
                value = value.strip(SPACES) if unpads else value
                value = None if value in nulls else value
            for read in readers:
                try:
                    return value_key(read(from_python(value)), settings)
                except EvalError:
                    continue
            return value_key(to_text(value), settings)

        return make


def _inside(values: Sequence[Any], path: Path) -> Sequence[Any]:
    """What a path finds in each value of its first field."""
    return values if len(path) == 1 else [found_at({path[0]: value}, path) for value in values]


def _valid(name: str, record: Record | BadRecord) -> Record:
    if isinstance(record, BadRecord):
        raise cannot_append(
            name,
            f"a record in it cannot be read: {describe(record.fault.concealed())}",
            "correct it, or start a new output",
        )
    return record
