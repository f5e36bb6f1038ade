"""The Parquet format. A column that no statement wrote keeps its own type."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, Any

from rulelang.formats.arrow.tables import ArrowReader, ArrowWriter
from rulelang.formats.base import FileWriter, Format, OutputSchema
from rulelang.formats.errors import FileError
from rulelang.formats.options import ReadOptions
from rulelang.formats.streams import Stream

_GROUP_ROWS = 65_536
_GROUP_BYTES = 32 << 20
_FULL_GROUPS = 4
_LEAST_GROUP_ROWS = 1_024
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
    from rulelang.formats.arrow.parquet_file import ParquetFile

    with _reading(stream.name):
        file = ParquetFile(stream.seekable())

    def batches() -> Iterator[Any]:
        with _reading(stream.name):
            yield from file.batches()
        stream.verify()

    return ArrowReader(stream.name, file.schema, batches())


class ParquetWriter(FileWriter, ArrowWriter):
    """Writes Arrow tables as row groups. An untouched column keeps its field id, and stays required."""

    def __init__(self, file: IO[bytes], schema: OutputSchema) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        from rulelang.formats.arrow.dictionaries import without_value_lists
        from rulelang.formats.arrow.parquet_file import carried_metadata

        super().__init__(file, schema)
        fields = [
            made if own.native_field is None else own.native_field.with_name(made.name).with_type(made.type)
            for own, made in zip(schema.fields, self.arrow_schema, strict=True)
        ]
        untouched = [
            own.heading for own in schema.fields if own.native_field and own.native_field.name == own.heading
        ]
        metadata = schema.metadata and carried_metadata(
            dict(schema.metadata), untouched, self.arrow_schema.names
        )
        self._file_schema = pa.schema(map(without_value_lists, fields), metadata or None)
        self._parquet = pq.ParquetWriter(
            file, self._file_schema, dictionary_pagesize_limit=_DICTIONARY_BYTES, write_page_checksum=True
        )
        self._writing: Future[None] | None = None  # of the latest group
        # Each output holds a group in memory, so the groups of many outputs are smaller.
        share = max(schema.siblings // _FULL_GROUPS, 1)
        self._group_rows, self._group_bytes = (
            max(_GROUP_ROWS // share, _LEAST_GROUP_ROWS),
            _GROUP_BYTES // share,
        )

    @classmethod
    def read_back(cls, value: Any, schema: OutputSchema) -> Any:
        """Without the null fields of records, as a struct gives each record the fields of all."""
        if isinstance(value, dict):
            return {name: cls.read_back(each, schema) for name, each in value.items() if each is not None}
        return [cls.read_back(each, schema) for each in value] if isinstance(value, list) else value

    def take(self, table: Any) -> None:
        super().take(table)
        self._write_groups(to_the_end=False)

    def finish(self) -> None:
        self._write_groups(to_the_end=True)
        self._wait()
        self._parquet.close()

    def abandon(self) -> None:
        wait([self._writing] if self._writing else [])
        with suppress(OSError, ValueError, FileError):
            self._parquet.close()
        self._parquet.is_open = False

    @classmethod
    def append(cls, earlier: Stream, added: Stream, file: IO[bytes], schema: OutputSchema) -> None:
        from rulelang.formats.arrow.appending import append
        from rulelang.formats.arrow.parquet_file import ParquetFile

        with _reading(earlier.name):
            old, new = ParquetFile(earlier.seekable()), ParquetFile(added.seekable())
            append(earlier.name, old, new, partial(cls, file), schema)

    def _write_groups(self, to_the_end: bool) -> None:
        """Where a group ends depends on the rows alone, not on the chunks that they came in."""
        rest = self.table()
        while len(rest) and (to_the_end or len(rest) >= self._group_rows or rest.nbytes > self._group_bytes):
            rows = self._group_rows
            while rows > 1 and rest.slice(0, rows).nbytes > self._group_bytes:
                rows //= 2
            self._start_writing(rest.slice(0, rows))
            rest = rest.slice(rows) if rows < len(rest) else rest.from_batches([], self.arrow_schema)
        self.tables = [rest]

    def _start_writing(self, group: Any) -> None:
        """On a thread, as encoding is half of a plain job. It ends with the group, so a fork loses none."""
        self._wait()
        thread = ThreadPoolExecutor(1)
        self._writing = thread.submit(self._write_group, group)
        thread.shutdown(wait=False)

    def _write_group(self, group: Any) -> None:
        from rulelang.formats.arrow.dictionaries import compacted

        columns = compacted(group.combine_chunks()).columns
        self._parquet.write_table(group.from_arrays(columns, schema=self._file_schema))

    def _wait(self) -> None:
        if self._writing:
            self._writing.result()


FORMAT = Format("parquet", ("parquet", "pq"), _open, ParquetWriter, family="arrow", is_text=False, density=5)
