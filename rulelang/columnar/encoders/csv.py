"""The CSV encoder."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Self

import polars as pl
from msgspec import Struct
from polars import Series

from rulelang.columnar.encoders.delivered import Delivered
from rulelang.columnar.python_values import lines_of
from rulelang.columnar.regexes import escaped
from rulelang.columnar.series import (
    INDEX,
    as_bytes,
    as_lines,
    broadcast,
    compute,
    concat,
    empty_as_null,
    gathered,
    scalar,
)
from rulelang.columnar.texts import cell_text
from rulelang.columnar.vectors import NULL, SIGNS, Values, Vector
from rulelang.formats.base import OutputChunk, OutputSchema, Writer
from rulelang.formats.delimited import formulas
from rulelang.formats.delimited.csv import CsvWriter
from rulelang.formats.spool import Spool
from rulelang.runtime.schemas import PORT_FIELD
from rulelang.runtime.sinks import Sink


def csv_rows(delivered: Delivered, writer: CsvWriter) -> bytes | None:
    columns = [delivered.column(field.heading) for field in writer.schema.fields]
    if any(part.kind == "other" for values in columns for part in values):
        return None
    return _escaped_rows(columns, writer.schema, writer.delimiter, len(delivered.rows))


def _escaped_rows(columns: Sequence[Values], schema: OutputSchema, delimiter: str, size: int) -> bytes:
    data, escaping = _rows(columns, schema, delimiter, size), formulas.escaping_of(schema)
    # A search of the bytes costs next to nothing, and spares most data a look at each cell.
    if escaping == "none" or (
        escaping == "live" and not any(sign in data for sign in formulas.SIGNS.encode())
    ):
        return data
    marked = [[_escaped_formulas(part, schema, size) for part in values] for values in columns]
    if not (marks := sum(count for parts in marked for _, count in parts)):
        return data
    columns = [tuple(part for part, _ in parts) for parts in marked]
    return formulas.counting(_rows(columns, schema, delimiter, size), marks)


def _rows(columns: Sequence[Values], schema: OutputSchema, delimiter: str, size: int) -> bytes:
    if len(columns) == 1:
        return _lone_cells(cell_texts(columns[0], schema, size), delimiter)
    is_plain = all(_needs_no_quotes(part, schema, delimiter) for values in columns for part in values)
    cells = [broadcast(_cells(values, schema, is_plain), size) for values in columns]
    return as_bytes(cells, separator=delimiter, quote_style="never" if is_plain else "necessary")


def _needs_no_quotes(part: Vector, schema: OutputSchema, delimiter: str) -> bool:
    """Where that is known, Polars need not look, which saves a third of its time."""
    if delimiter not in SIGNS or part.objects:
        return False
    if part.kind == "text":
        return part.lacks.issuperset(f'"\r\n{delimiter}')
    return part.kind != "number" or delimiter != schema.decimal


def _cells(values: Values, schema: OutputSchema, is_plain: bool) -> Series:
    """Text, or values that Polars writes as we do."""
    first = values[0]
    is_whole = first.kind == "number" and not first.scale and first.spelling is None
    if is_plain and len(values) == 1 and (is_whole or first.kind == "boolean"):
        return first.data
    text = cell_text(values, schema.decimal)
    return text if is_plain else empty_as_null(text)  # Polars writes "" in quotes


def cell_texts(values: Values, schema: OutputSchema, size: int) -> Series:
    return broadcast(_cells(values, schema, is_plain=False), size)


def _lone_cells(cells: Series, delimiter: str) -> bytes:
    """Rows of one cell, which must not read back as blank lines."""
    cell = pl.lit(cells).fill_null("")
    quoted = pl.concat_str(pl.lit('"'), cell.str.replace_all('"', '""', literal=True), pl.lit('"'))
    needs_quotes = cell.str.contains(rf'["\r\n{escaped(delimiter)}]|\A\s*\z')
    return as_lines(compute(pl.when(needs_quotes).then(quoted).otherwise(cell)))


class DeferredRows(Struct):
    """Rows of a CSV file whose columns are not yet known. Most often they are just the `headings`."""

    headings: Sequence[str]
    data: bytes
    origins: Series
    others: OutputChunk  # from the interpreter

    @classmethod
    def of(cls, columns: Mapping[str, Values], sink: Sink, origins: Series, others: OutputChunk) -> Self:
        assert issubclass(sink.kind, CsvWriter)
        schema = sink.writer.schema
        headings = [*dict.fromkeys([*(field.heading for field in schema.fields), *columns])]
        own = [columns.get(heading, NULL) for heading in headings]
        data = _escaped_rows(own, schema, schema.delimiter or sink.kind.default_delimiter, len(origins))
        return cls(headings, data, origins, others)

    def encoded(self, writer: Writer) -> bytes:
        assert isinstance(writer, CsvWriter)
        data, headings = self.data, [field.heading for field in writer.schema.fields]
        if headings != self.headings:
            cells = dict(zip(self.headings, self._cells(writer.delimiter), strict=True))
            columns = [(Vector("text", cells[each]),) if each in cells else NULL for each in headings]
            rows = _rows(columns, writer.schema, writer.delimiter, len(self.origins))
            data = formulas.counting(rows, formulas.marks_in([data]))
        return spliced(data, self.origins, [*map(writer.row, self.others.rows)], self.others.positions)

    def _cells(self, delimiter: str) -> pl.DataFrame:
        # Polars takes some first bytes for a sign of compression or of an encoding.
        lead = f"é{delimiter * (len(self.headings) - 1)}\n".encode()
        schema = {str(number): pl.String for number in range(len(self.headings))}
        return pl.read_csv(lead + self.data, has_header=False, separator=delimiter, schema=schema)[1:]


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
    if not sink.is_partitioned:
        return OutputChunk(deferred=DeferredRows.of(columns, sink, origins, OutputChunk()))
    cells = {name: cell_texts(values, sink.writer.schema, len(origins)) for name, values in columns.items()}
    rows = zip(*(each.to_list() for each in cells.values()), strict=True)
    return OutputChunk([dict(zip(cells, row, strict=True)) for row in rows], origins.to_list())


def _escaped_formulas(part: Vector, schema: OutputSchema, size: int) -> tuple[Vector, int]:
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
