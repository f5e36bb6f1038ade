"""Encoders from columns to output chunks, with the same bytes that the writer's own `row` would make."""

import polars as pl
from msgspec.structs import replace
from polars import Series

from rulelang.columnar.encoders.arrow import arrow_table
from rulelang.columnar.encoders.copy import copy_rows
from rulelang.columnar.encoders.csv import EncodedRows, csv_rows, deferred_cells, spliced
from rulelang.columnar.encoders.delivered import Delivered
from rulelang.columnar.encoders.json import json_lines
from rulelang.columnar.encoders.python import python_rows
from rulelang.columnar.series import INDEX
from rulelang.formats.arrow.tables import ArrowWriter
from rulelang.formats.base import Batch, OutputChunk
from rulelang.formats.databases.postgres.batch import copy_lines
from rulelang.formats.databases.postgres.types import FAMILY as POSTGRES
from rulelang.formats.delimited.csv import CsvWriter
from rulelang.io.databases.writer import TableWriter

__all__ = ["Delivered", "encoded", "merged"]


def encoded(delivered: Delivered, batch: Batch) -> OutputChunk:
    """The chunk for one sink. If this marks more records to fall back, the chunk is of no use."""
    writer, whole = delivered.sink.writer, None
    if delivered.has_port_clash:
        pass
    elif writer.encoding == "json":
        whole = json_lines(delivered)
    elif isinstance(writer, CsvWriter) and writer.schema.fields:
        whole = csv_rows(delivered, writer)
    elif isinstance(writer, ArrowWriter) and writer.schema.fields:
        whole = arrow_table(delivered, writer, batch)
    elif isinstance(writer, TableWriter) and writer.target.database.family == POSTGRES and writer.columns:
        whole = copy_rows(delivered, writer)
    elif chunk := deferred_cells(delivered):
        return chunk
    if whole is None:
        return python_rows(delivered)
    if isinstance(whole, bytes):
        return EncodedRows(encoded=whole)
    return OutputChunk(encoded=whole, encoded_positions=delivered.rows.origins.to_arrow())


def merged(delivered: Delivered, vectorized: OutputChunk, fallback: OutputChunk, batch: Batch) -> OutputChunk:
    """The vectorized records and those from the interpreter, in the order of the input."""
    writer, origins = delivered.sink.writer, delivered.rows.origins.alias("origin")
    if vectorized.deferred is not None:
        return OutputChunk(deferred=replace(vectorized.deferred, others=fallback))
    if vectorized.encoded is not None and isinstance(writer, TableWriter):
        own = batch.passthrough_columns(fallback.positions)
        lines = copy_lines(writer.whole_rows(OutputChunk(fallback.rows, passthrough_columns=own)))
        return EncodedRows(encoded=spliced(vectorized.encoded, origins, lines, fallback.positions))
    if vectorized.encoded is not None and not isinstance(writer, ArrowWriter):
        return EncodedRows(encoded=spliced(vectorized.encoded, origins, fallback.rows, fallback.positions))
    both = pl.concat([origins, Series("origin", fallback.positions, dtype=INDEX)]).to_frame()
    order, positions = both.with_row_index().sort("origin", maintain_order=True)
    if vectorized.encoded is not None and isinstance(writer, ArrowWriter):
        import pyarrow as pa

        fallback.passthrough_columns = batch.passthrough_columns(fallback.positions)
        table = pa.concat_tables([vectorized.encoded, writer.encode(fallback)])
        return OutputChunk(encoded=table.take(order.to_arrow()), encoded_positions=positions.to_arrow())
    rows = vectorized.rows + fallback.rows
    return OutputChunk([rows[at] for at in order.to_list()], positions.to_list())
