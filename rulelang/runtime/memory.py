"""A run over records or a data frame in memory."""

import io
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import Any

from rulelang.formats.common.base import Batch, OutputChunk, OutputSchema, Reader, RecordBatch, Writer
from rulelang.formats.common.errors import FileError
from rulelang.formats.common.spool import Spool
from rulelang.ir.statements import ERRORS_PORT
from rulelang.runtime.binding import BoundInput
from rulelang.runtime.compiled import CompiledRules
from rulelang.runtime.engines import LEAST_ROWS, Engine, EngineUse
from rulelang.runtime.errors import ErrorsSink
from rulelang.runtime.pipeline import Pipeline
from rulelang.runtime.schemas import OutputSchemas
from rulelang.runtime.sinks import sinks_in_memory
from rulelang.runtime.summary import Summary
from rulelang.values.convert import to_python
from rulelang.values.paths import Record, as_record

NAME = "<data>"

_BATCH_RECORDS = 10_000


class Records(Reader):
    def __init__(self, records: Iterable[Mapping[str, Any]]) -> None:
        if isinstance(records, str | bytes | Mapping):
            raise TypeError("`run` takes a table or an iterable of dicts; for one record there is `apply`")
        self._records = iter(records)

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        # Copies, as an iterator may give the same dict again and again.
        while batch := [dict(as_record(record)) for record in islice(self._records, _BATCH_RECORDS)]:
            yield RecordBatch(batch)


class ListWriter(Writer):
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
        if library == "pyspark":
            raise TypeError("for a Spark DataFrame there is `rulelang.spark.run`")
        if library in ("polars", "pandas", "pyarrow") and kind in ("DataFrame", "Table", "RecordBatch"):
            from rulelang.runtime.frames import FRAMES, FrameReader

            try:
                return FrameReader(FRAMES[library](data))
            except FileError as error:
                raise ValueError(error.message) from None
    return Records(data)


def run_data(
    compiled: CompiledRules, data: Any, now: datetime, params: Mapping[str, Any], engine: Engine
) -> tuple[dict[str, Any], Summary]:
    """The records of each port and of `errors`, of the kind that `data` is, and the summary."""
    bound = BoundInput(compiled.program, NAME, reader := reader_of(data))
    if isinstance(reader, Records):
        writers, summary = _run(compiled, bound, ListWriter, now, params, False)
        return {port: writer.records for port, writer in writers.items()}, summary
    from rulelang.runtime.frames import FrameReader, FrameWriter

    assert isinstance(reader, FrameReader)
    wants_columnar = engine == "columnar" or (engine == "auto" and len(data) >= LEAST_ROWS)
    writers, summary = _run(compiled, bound, FrameWriter, now, params, wants_columnar and reader.is_arrow)
    return {port: reader.frame.result(writer, bound.headings) for port, writer in writers.items()}, summary


def _run(
    compiled: CompiledRules,
    bound: BoundInput,
    kind: type[Writer],
    now: datetime,
    params: Mapping[str, Any],
    columnar: bool,
) -> tuple[dict[str, Any], Summary]:
    """The finished writer of each port and of `errors`, and the summary."""
    schemas = OutputSchemas(compiled.program, compiled.interpreter.layout, [bound])
    sinks = sinks_in_memory(schemas, compiled.program.ports, kind)
    errors = ErrorsSink.open(schemas, kind, io.BytesIO(), OutputSchema())
    writers = {port: sink.writer for port, sink in sinks.items()} | {ERRORS_PORT: errors.writer}
    running = Pipeline(compiled.interpreter, now, params, schemas, sinks, errors)
    try:
        deque(running.run_input(bound, EngineUse(NAME, columnar)), 0)
        for writer in writers.values():
            writer.finish()
    except BaseException:
        for writer in writers.values():
            writer.abandon()
        raise
    return {port: w.writer if isinstance(w, Spool) else w for port, w in writers.items()}, running.summary
