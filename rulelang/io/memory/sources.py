"""The source for whatever data a caller passes."""

import io
import os
from contextlib import suppress
from itertools import chain
from typing import Any

from rulelang.formats.databases.address import is_url
from rulelang.formats.errors import FileError
from rulelang.io.memory.base import NAME, MemorySource
from rulelang.io.memory.cursors import CursorReader, is_cursor
from rulelang.io.memory.forks import polars_hangs
from rulelang.io.memory.records import RecordsReader, RecordsSource
from rulelang.values.json_text import to_text

_FORKED = (
    "Polars cannot work in a process that was forked after it was imported: "
    'start the workers with `multiprocessing.get_context("spawn")`, or pass pandas or Arrow tables'
)


def source_of(data: Any) -> MemorySource:
    """A table, an Arrow stream, a cursor or an iterable of dicts, as a source."""
    for library, kind in [(each.__module__.partition(".")[0], each.__name__) for each in type(data).__mro__]:
        if (library, kind) == ("polars", "LazyFrame"):
            raise TypeError("rules run on a DataFrame: call `.collect()` on the LazyFrame first")
        if library == "polars" and polars_hangs():
            raise RuntimeError(_FORKED)
        if library == "pyspark":
            raise TypeError("for a Spark DataFrame there is `rulelang.spark.run`")
        if library in ("polars", "pandas", "pyarrow") and kind in ("DataFrame", "Table", "RecordBatch"):
            return _table_source(library, data)
    if hasattr(data, "__arrow_c_stream__"):
        return _table_source(None, data)
    return RecordsSource(NAME, CursorReader(data) if is_cursor(data) else RecordsReader(data))


def _table_source(library: str | None, data: Any) -> MemorySource:
    from rulelang.io.memory.frames import FRAMES, FrameSource, StreamSource

    try:
        source = FrameSource(FRAMES[library](data)) if library else StreamSource(data)
    except FileError as error:
        raise ValueError(error.message) from None
    if polars_hangs():
        source.not_columnar = "this process was forked"
    return source


def rule_table(table: Any) -> str | bytes:
    """A path as an absolute one, and data in memory as the bytes of a Parquet file."""
    if isinstance(table, str | os.PathLike):
        return str(table) if is_url(str(table)) else os.path.abspath(table)
    import pyarrow as pa
    import pyarrow.parquet as pq

    from rulelang.io.memory.frames import FrameReader

    if hasattr(table, "__arrow_c_stream__") and not hasattr(table, "columns"):
        table = pa.table(table)
    reader, file = source_of(table).reader, io.BytesIO()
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
