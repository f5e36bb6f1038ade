"""Dicts in, and lists of dicts out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from rulelang.formats.base import Batch, OutputChunk, OutputSchema, Reader, RecordBatch, Writer
from rulelang.io.memory.base import MemorySource
from rulelang.io.memory.results import Lists, Origins
from rulelang.values.convert import to_python
from rulelang.values.paths import Record, as_record

BATCH_RECORDS = 10_000


class RecordsReader(Reader):
    """A reader of an iterable of dicts."""

    def __init__(self, records: Iterable[Mapping[str, Any]]) -> None:
        if isinstance(records, str | bytes | Mapping):
            raise TypeError("`run` takes a table or an iterable of dicts; for one record there is `apply`")
        self._records = iter(records)

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        # Copies, as an iterator may give the same dict again and again.
        while batch := [dict(as_record(record)) for record in islice(self._records, BATCH_RECORDS)]:
            yield RecordBatch(batch)


class ListWriter(Writer):
    """A writer that gathers dicts in a list."""

    needs = "nothing"

    def __init__(self, schema: OutputSchema) -> None:
        super().__init__(schema)
        self.records: list[Record] = []

    def row(self, record: Record) -> Any:
        return to_python(record)

    def write(self, chunk: OutputChunk) -> None:
        self.records += chunk.rows


class RecordsSource(MemorySource):
    """A source of Python values, whose results are lists of dicts."""

    writer = ListWriter
    kind = Lists()
    not_columnar = "the records are Python values"

    def result(self, writer: ListWriter, origins: Origins | None) -> list[Record]:
        return writer.records
