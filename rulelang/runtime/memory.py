"""A run over records or a data frame in memory."""

import io
import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import chain, islice
from typing import Any

from rulelang.formats.base import Batch, OutputChunk, Reader, RecordBatch, Writer
from rulelang.formats.errors import FileError
from rulelang.runtime.binding import BoundInput
from rulelang.runtime.compiled import CompiledRules
from rulelang.runtime.engines import LEAST_ROWS, EngineChoice, EngineUse
from rulelang.runtime.forks import polars_hangs
from rulelang.runtime.pipeline import Pipeline
from rulelang.runtime.sinks import MemoryDestination
from rulelang.runtime.summary import Summary
from rulelang.values.convert import to_python
from rulelang.values.json_text import to_text
from rulelang.values.paths import Record, as_record

NAME = "<data>"

_BATCH_RECORDS = 10_000
_FORKED = (
    "Polars cannot work in a process that was forked after it was imported: "
    'start the workers with `multiprocessing.get_context("spawn")`, or pass pandas or Arrow tables'
)


class RecordsReader(Reader):
    """A reader of an iterable of dicts."""

    def __init__(self, records: Iterable[Mapping[str, Any]]) -> None:
        if isinstance(records, str | bytes | Mapping):
            raise TypeError("`run` takes a table or an iterable of dicts; for one record there is `apply`")
        self._records = iter(records)

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        # Copies, as an iterator may give the same dict again and again.
        while batch := [dict(as_record(record)) for record in islice(self._records, _BATCH_RECORDS)]:
            yield RecordBatch(batch)


class ListWriter(Writer):
    """A writer that gathers dicts in a list."""

    needs = "nothing"

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.records: list[Record] = []

    def row(self, record: Record) -> Any:
        return to_python(record)

    def write(self, chunk: OutputChunk) -> None:
        self.records += chunk.rows


def reader_of(data: Any) -> Reader:
    """A table or an iterable of dicts, as an input."""
    for library, kind in [(each.__module__.partition(".")[0], each.__name__) for each in type(data).__mro__]:
        if (library, kind) == ("polars", "LazyFrame"):
            raise TypeError("rules run on a DataFrame: call `.collect()` on the LazyFrame first")
        if library == "polars" and polars_hangs():
            raise RuntimeError(_FORKED)
        if library == "pyspark":
            raise TypeError("for a Spark DataFrame there is `rulelang.spark.run`")
        if library in ("polars", "pandas", "pyarrow") and kind in ("DataFrame", "Table", "RecordBatch"):
            return _frame_reader(library, data)
    if hasattr(data, "__arrow_c_stream__"):
        import pyarrow as pa

        try:
            stream = pa.RecordBatchReader.from_stream(data)
        except pa.ArrowInvalid:
            raise TypeError(f"rules run on a table, and {type(data).__name__} is one column") from None
        return _frame_reader("pyarrow", stream.read_all())
    return RecordsReader(data)


def _frame_reader(library: str, data: Any) -> Reader:
    from rulelang.io.memory.frames import FRAMES, FrameReader

    try:
        return FrameReader(FRAMES[library](data))
    except FileError as error:
        raise ValueError(error.message) from None


def table_source(table: Any) -> str | bytes:
    """A path as an absolute one, and data in memory as the bytes of a Parquet file."""
    if isinstance(table, str | os.PathLike):
        return os.path.abspath(table)
    import pyarrow as pa
    import pyarrow.parquet as pq

    from rulelang.io.memory.frames import FrameReader

    reader, file = reader_of(table), io.BytesIO()
    if isinstance(reader, FrameReader) and reader.is_arrow:
        columns = reader.arrow_columns
    else:
        records = [
            each
            for batch in reader.batches(reader.columns or ())
            for each in batch.records()
            if isinstance(each, dict)
        ]
        names = reader.columns or dict.fromkeys(chain.from_iterable(records))
        columns = {str(name): _cells([record.get(name) for record in records]) for name in names}
    pq.write_table(pa.table(columns), file, compression="none")
    return file.getvalue()


def _cells(values: list[Any]) -> Any:
    """A column of one type as that, and a mixed one as text."""
    import pyarrow as pa

    if len(set(map(type, values)) - {type(None)}) == 1:
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(values)
    return pa.array([to_text(value) or None for value in values], pa.string())


def is_columnar(reader: Reader, engine: EngineChoice) -> bool:
    """Whether data in memory runs as columns."""
    if isinstance(reader, RecordsReader):
        return False
    from rulelang.io.memory.frames import FrameReader

    assert isinstance(reader, FrameReader)
    wanted = engine == "columnar" or (engine == "auto" and len(reader.frame.data) >= LEAST_ROWS)
    return wanted and reader.is_arrow and not polars_hangs()


def run_data(
    compiled: CompiledRules,
    data: Any,
    now: datetime,
    params: Mapping[str, Any],
    engine: EngineChoice,
) -> tuple[dict[str, Any], Summary]:
    """The records of each port and of `errors`, of the kind that `data` is, and the summary."""
    bound = BoundInput(compiled.program, NAME, reader := reader_of(data))

    def run(kind: type[Writer]) -> tuple[dict[str, Any], Summary]:
        pipeline = Pipeline(compiled.interpreter, now, params, [bound], MemoryDestination(kind))
        with pipeline:
            deque(pipeline.run_input(bound, EngineUse(NAME, is_columnar(reader, engine))), 0)
            pipeline.finish()
        return pipeline.sinks.writers(), pipeline.summary

    if isinstance(reader, RecordsReader):
        writers, summary = run(ListWriter)
        return {port: writer.records for port, writer in writers.items()}, summary
    from rulelang.io.memory.frames import FrameReader, FrameWriter

    assert isinstance(reader, FrameReader)
    writers, summary = run(FrameWriter)
    return {port: reader.frame.result(writer, bound.sources) for port, writer in writers.items()}, summary
