"""Parquet. A column that no statement wrote keeps its own type."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any

from rulelang.formats.common.arrow import ArrowInput, ArrowWriter
from rulelang.formats.common.base import Format, Saved, Shape
from rulelang.formats.common.errors import FileError
from rulelang.formats.common.streams import Stream

_BATCH_ROWS = 65_536
_BATCH_BYTES = 16 << 20
_GROUP_ROWS = 131_072
_GROUP_BYTES = 32 << 20


@contextmanager
def _reading(name: str) -> Iterator[None]:
    import pyarrow as pa

    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise FileError(f"cannot read {name} as Parquet: {str(error).splitlines()[0]}") from None


def _open(stream: Stream, saved: Saved, wanted: Sequence[str]) -> ArrowInput:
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

    return ArrowInput(stream.name, schema, tables())


class ParquetWriter(ArrowWriter):
    def __init__(self, file: IO[bytes], shape: Shape, types: Sequence[Any] = ()) -> None:
        import pyarrow.parquet as pq

        super().__init__(file, shape, types)
        self._parquet = pq.ParquetWriter(file, self.schema)

    def take(self, table: Any) -> None:
        super().take(table)
        rows, size = sum(map(len, self.tables)), sum(table.nbytes for table in self.tables)
        if rows >= _GROUP_ROWS or size >= _GROUP_BYTES:
            self._write_group()

    def finish(self) -> None:
        self._write_group()
        self._parquet.close()

    def abandon(self) -> None:
        with suppress(OSError, ValueError):
            self._parquet.close()
        self._parquet.is_open = False

    def _write_group(self) -> None:
        if self.tables:
            self._parquet.write_table(self.table())
            self.tables.clear()


FORMAT = Format("parquet", ("parquet", "pq"), _open, ParquetWriter, family="arrow", is_text=False)
