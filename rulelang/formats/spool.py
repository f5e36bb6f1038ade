"""A spool, which keeps records on disk until the columns of their output are known."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from rulelang.formats.base import OutputChunk, OutputSchema, Writer
from rulelang.formats.flatten import flat_schema, flattened
from rulelang.values.paths import Record


class Spool(Writer):
    """A writer that pickles its chunks to a temporary file, and replays them into the real writer."""

    def __init__(
        self,
        kind: type[Writer],
        make: Callable[[OutputSchema], Writer],
        final_schema: Callable[[], OutputSchema],
    ) -> None:
        super().__init__(final_schema())
        self._make = make
        self._kind = kind
        self._final_schema = final_schema
        self._temporary = tempfile.TemporaryFile()  # noqa: SIM115
        self._chunk_count = 0
        self.writer: Writer | None = None  # the real one, once there is one

    def row(self, record: Record) -> Record:
        if not self.schema.lenient:
            self._kind.validate(record)
        return record

    def write(self, chunk: OutputChunk) -> None:
        pickle.dump(chunk, self._temporary)
        self._chunk_count += 1

    def finish(self) -> None:
        schema = self._final_schema()
        if schema.flatten:
            schema = flat_schema(schema, self._records())
        schema, notes = self._kind.fitted(schema, self._records())
        self.writer = writer = self._make(schema)
        for chunk in self._replay():
            writer.write(_for_writer(chunk, writer))
        writer.finish()
        self.notes, self.tally = [*notes, *writer.notes], writer.tally
        self._temporary.close()

    def _records(self) -> Iterator[Record]:
        return (record for chunk in self._replay() for record in chunk.rows)

    def abandon(self) -> None:
        if self.writer:
            self.writer.abandon()
        self._temporary.close()

    def _replay(self) -> Iterator[OutputChunk]:
        self._temporary.seek(0)
        return (pickle.load(self._temporary) for _ in range(self._chunk_count))


class LiveSpool(Spool):
    """A spool that also writes its records as they come, and starts again whenever a column is added."""

    def write(self, chunk: OutputChunk) -> None:
        super().write(chunk)
        schema, writer = self._final_schema(), self.writer
        chunks: Iterable[OutputChunk] = [chunk]
        if writer is None or len(writer.schema.fields) != len(schema.fields):
            self.writer = writer = self._make(schema)
            chunks = self._replay()
        for each in chunks:
            writer.write(_for_writer(each, writer))


def _for_writer(chunk: OutputChunk, writer: Writer) -> OutputChunk:
    if chunk.deferred is not None:
        return OutputChunk(encoded=chunk.deferred.encoded(writer))
    rows = [writer.row(flattened(record) if writer.schema.flatten else record) for record in chunk.rows]
    return replace(chunk, rows=rows)
