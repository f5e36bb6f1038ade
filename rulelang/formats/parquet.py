"""The Parquet format. A column that no statement wrote keeps its own type."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any

from rulelang.formats.common.arrow import ArrowReader, ArrowWriter
from rulelang.formats.common.base import Format, OutputSchema, ReadOptions
from rulelang.formats.common.errors import FileError
from rulelang.formats.common.streams import Stream

_BATCH_ROWS = 65_536
_BATCH_BYTES = 16 << 20
_GROUP_ROWS = 65_536
_GROUP_BYTES = 32 << 20
# A column with more distinct values than fit in this gains little from a dictionary, at much cost.
_DICTIONARY_BYTES = 1 << 16


@contextmanager
def _reading(name: str) -> Iterator[None]:
    import pyarrow as pa

    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise FileError(f"cannot read {name} as Parquet: {str(error).splitlines()[0]}") from None


def _open(stream: Stream, options: ReadOptions, wanted: Sequence[str]) -> ArrowReader:
    import pyarrow.parquet as pq

    with _reading(stream.name):
        file = pq.ParquetFile(stream.seekable(), pre_buffer=False)
        schema = file.schema_arrow

    def tables() -> Iterator[Any]:
        groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
        row_bytes = sum(group.total_byte_size for group in groups) // max(file.metadata.num_rows, 1)
        rows = max(1, min(_BATCH_ROWS, _BATCH_BYTES // max(row_bytes, 1)))
        with _reading(stream.name):
            yield from file.iter_batches(rows, use_threads=False)

    return ArrowReader(stream.name, schema, tables())


class ParquetWriter(ArrowWriter):
    """Writes Arrow tables as row groups."""

    def __init__(self, file: IO[bytes], schema: OutputSchema, types: Sequence[Any] = ()) -> None:
        import pyarrow.parquet as pq

        super().__init__(file, schema, types)
        self._parquet = pq.ParquetWriter(file, self.arrow_schema, dictionary_pagesize_limit=_DICTIONARY_BYTES)

    def take(self, table: Any) -> None:
        super().take(table)
        self._write_groups(to_the_end=False)

    def finish(self) -> None:
        self._write_groups(to_the_end=True)
        self._parquet.close()

    def abandon(self) -> None:
        with suppress(OSError, ValueError):
            self._parquet.close()
        self._parquet.is_open = False

    def _write_groups(self, to_the_end: bool) -> None:
        """Where a group ends depends on the rows alone, not on the chunks that they came in."""
        rest = self.table()
        while len(rest) and (to_the_end or len(rest) >= _GROUP_ROWS or rest.nbytes > _GROUP_BYTES):
            rows = _GROUP_ROWS
            while rows > 1 and rest.slice(0, rows).nbytes > _GROUP_BYTES:
                rows //= 2
            self._parquet.write_table(rest.slice(0, rows).combine_chunks())
            rest = rest.slice(rows) if rows < len(rest) else rest.from_batches([], self.arrow_schema)
        self.tables = [rest]


FORMAT = Format("parquet", ("parquet", "pq"), _open, ParquetWriter, family="arrow", is_text=False)
