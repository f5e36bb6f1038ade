"""A reader's batch as columns. Each source gives just the records that the batch's own `records` does."""

from collections.abc import Iterable
from contextlib import suppress

from rulelang.columnar.sources.any_json import AnyJson
from rulelang.columnar.sources.arrow import ArrowSource
from rulelang.columnar.sources.base import ColumnSource, Unsupported
from rulelang.columnar.sources.databases import CopySource, RowSource
from rulelang.columnar.sources.delimited import DelimitedSource
from rulelang.columnar.sources.lines import LineSource
from rulelang.columnar.sources.shaped_json import NotRegular, ShapedJson
from rulelang.formats.arrow.tables import ArrowBatch
from rulelang.formats.base import Batch, TextBatch
from rulelang.formats.databases.postgres.batch import CopyBatch
from rulelang.formats.databases.sqlite import SqliteBatch
from rulelang.formats.delimited.reader import DelimitedBatch
from rulelang.formats.json.jsonl import JsonBatch
from rulelang.formats.streams import HUGE_BYTES
from rulelang.formats.text.lines import LineBatch, MultilineBatch

__all__ = ["ColumnSource", "source_of"]


def source_of(batch: Batch, used: Iterable[str]) -> ColumnSource:
    if isinstance(batch, TextBatch) and batch.volume > HUGE_BYTES:  # each step on columns would copy it
        raise Unsupported("a record is very long")
    match batch:
        case DelimitedBatch():
            return DelimitedSource(batch)
        case JsonBatch():
            with suppress(NotRegular):
                return ShapedJson(batch.data)
            return AnyJson(batch.data, used)
        case LineBatch() | MultilineBatch():
            return LineSource(batch)
        case ArrowBatch():
            return ArrowSource(batch)
        case CopyBatch():
            return CopySource(batch, set(used))
        case SqliteBatch():
            return RowSource(batch)
    raise Unsupported("this format is read one record at a time")
