"""The CSV encoder."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import polars as pl
from msgspec import Struct
from polars import Series

from rulelang.columnar.encoders.delivered import Delivered
from rulelang.columnar.python_values import lines_of
from rulelang.columnar.regexes import escaped
from rulelang.columnar.series import (
    INDEX,
    as_bytes,
    broadcast,
    compute,
    concat,
    empty_as_null,
    gathered,
    scalar,
)
from rulelang.columnar.texts import cell_text
from rulelang.columnar.vectors import SIGNS, Values, Vector
from rulelang.formats.base import OutputChunk, OutputSchema, Writer
from rulelang.formats.delimited import formulas
from rulelang.formats.delimited.csv import CsvWriter
from rulelang.formats.spool import Spool
from rulelang.runtime.schemas import PORT_FIELD


def csv_rows(delivered: Delivered, writer: CsvWriter) -> bytes | None:
    columns = [delivered.column(field.heading) for field in writer.schema.fields]
    if any(part.kind == "other" for values in columns for part in values):
        return None
    size, escaping = len(delivered.rows), formulas.escaping_of(writer.schema)
    data = _rows(columns, writer, size)
    # A search of the bytes costs next to nothing, and spares most data a look at each cell.
    if escaping == "none" or (
        escaping == "live" and not any(sign in data for sign in formulas.SIGNS.encode())
    ):
        return data
    marked = [[escaped_formulas(part, writer.schema, size) for part in values] for values in columns]
    if not (marks := sum(count for parts in marked for _, count in parts)):
        return data
    return formulas.counting(
        _rows([tuple(part for part, _ in parts) for parts in marked], writer, size), marks
    )


def _rows(columns: Sequence[Values], writer: CsvWriter, size: int) -> bytes:
    schema = writer.schema
    if len(columns) > 1 and all(_needs_no_quotes(part, writer) for values in columns for part in values):
        cells = [broadcast(cell_text(values, schema.decimal), size) for values in columns]
        return as_bytes(cells, separator=writer.delimiter, quote_style="never")
    return csv_bytes([cell_texts(values, schema, size) for values in columns], writer)


def _needs_no_quotes(part: Vector, writer: CsvWriter) -> bool:
    """Where that is known, Polars need not look, which saves a third of its time."""
    if writer.delimiter not in SIGNS or part.objects:
        return False
    if part.kind == "text":
        return part.lacks.issuperset(f'"\r\n{writer.delimiter}')
    return part.kind != "number" or writer.delimiter != writer.schema.decimal


def cell_texts(values: Values, schema: OutputSchema, size: int) -> Series:
    text = cell_text(values, schema.decimal)
    return broadcast(empty_as_null(text), size)  # Polars writes "" in quotes


def csv_bytes(cells: list[Series], writer: CsvWriter) -> bytes:
    if len(cells) > 1:
        return as_bytes(cells, separator=writer.delimiter)
    cell = pl.lit(cells[0]).fill_null("")
    quoted = pl.concat_str(pl.lit('"'), cell.str.replace_all('"', '""', literal=True), pl.lit('"'))
    needs_quotes = cell.str.contains(rf'["\r\n{escaped(writer.delimiter)}]|\A\s*\z')
    return as_bytes([compute(pl.when(needs_quotes).then(quoted).otherwise(cell))], quote_style="never")


class DeferredRows(Struct):
    """The cells of some records, by heading, until the columns of their CSV file are known."""

    cells: Mapping[str, Series]
    origins: Series
    others: OutputChunk  # from the interpreter

    def encoded(self, writer: Writer) -> bytes:
        assert isinstance(writer, CsvWriter)
        blank, marks = broadcast(scalar(None, pl.String), len(self.origins)), 0
        cells = [self.cells.get(field.heading, blank) for field in writer.schema.fields]
        if formulas.escaping_of(writer.schema) != "none":
            marked = [escaped_formulas(Vector("text", each), writer.schema, len(blank)) for each in cells]
            cells, marks = [each.data for each, _ in marked], sum(count for _, count in marked)
        data = formulas.counting(csv_bytes(cells, writer), marks)
        return spliced(data, self.origins, [*map(writer.row, self.others.rows)], self.others.positions)


def deferred_cells(delivered: Delivered) -> OutputChunk | None:
    """For a CSV file whose header is known only at the end."""
    sink, origins = delivered.sink, delivered.rows.origins
    if (
        not (isinstance(sink.writer, Spool) and issubclass(sink.kind, CsvWriter))
        or sink.writer.schema.flatten
    ):
        return None
    headings = [PORT_FIELD] * sink.with_port + list(delivered.all_names)
    columns = {heading: delivered.column(heading) for heading in headings}
    if not columns or any(part.kind == "other" for values in columns.values() for part in values):
        return None
    cells = {name: cell_texts(values, sink.writer.schema, len(origins)) for name, values in columns.items()}
    if not sink.is_partitioned:
        return OutputChunk(deferred=DeferredRows(cells, origins, OutputChunk()))
    rows = zip(*(each.to_list() for each in cells.values()), strict=True)
    return OutputChunk([dict(zip(cells, row, strict=True)) for row in rows], origins.to_list())


def escaped_formulas(part: Vector, schema: OutputSchema, size: int) -> tuple[Vector, int]:
    """With the count of the cells that it changed."""
    if part.kind != "text" or (least := part.data.min()) is None:
        return part, 0
    # Words sort above every start of a formula, and digits between them. That is quicker than a regex.
    if str(least) >= "A" or (str(least) >= "." and str(part.data.max()) < "="):
        return part, 0
    found = part.data.str.contains(rf"\A{formulas.formula_start(schema)}")
    if not found.any():
        return part, 0
    found &= ~part.data.str.contains(rf"\A{formulas.SIGNED_NUMBER}\z")
    cell = pl.lit(part.data)
    data = compute(pl.when(pl.lit(found)).then(pl.concat_str(pl.lit(formulas.MARK), cell)).otherwise(cell))
    return Vector("text", data), int(broadcast(found, size).sum())


def row_starts(data: bytes, count: int) -> Series:
    """Where each of the `count` rows of CSV or of JSON Lines starts, and then where the last ends."""
    lengths = lines_of(data).str.len_bytes() + 1
    if len(lengths) != count or lengths.sum() != len(data):  # a quoted CSV cell holds a line break
        lengths = Series([data.decode()]).str.extract_all(r'(?:[^"\n]|"[^"]*")*\n').explode().str.len_bytes()
    return concat([scalar(0, pl.Int64), lengths.cast(pl.Int64).cum_sum()])


class EncodedRows(OutputChunk):
    """A chunk whose records are the bytes of CSV rows or of JSON lines."""

    def parts(self, groups: Iterable[list[int]]) -> Iterator[OutputChunk]:
        starts = row_starts(self.encoded, len(self.labels)).to_list()
        marks = formulas.marks_in([self.encoded])
        for numbers in groups:
            data = b"".join([self.encoded[starts[at] : starts[at + 1]] for at in numbers])
            yield OutputChunk(encoded=formulas.counting(data, marks))
            marks = 0  # only their sum is told


def spliced(data: bytes, origins: Series, rows: Sequence[bytes], positions: Sequence[int]) -> bytes:
    """Rows of CSV or of JSON Lines, with others between them, all in the order of the input."""
    if not rows:
        return data
    parts: list[bytes | memoryview] = []
    whole, start = memoryview(data), 0
    before = origins.search_sorted(Series(positions, dtype=INDEX))
    for end, row in zip(gathered(row_starts(data, len(origins)), before).to_list(), rows, strict=True):
        parts += whole[start:end], row
        start = end
    return formulas.counting(b"".join([*parts, whole[start:]]), formulas.marks_in([data, *rows]))
