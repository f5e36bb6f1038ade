"""Reading a rule table, with the same readers as data."""

import io
import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from itertools import chain, compress
from typing import Any, cast

from rulelang.formats import format_named, format_of, is_data, is_other_workbook, split_compression
from rulelang.formats.arrow.tables import ArrowBatch
from rulelang.formats.base import BadRecord, Batch, Format, Reader
from rulelang.formats.databases.address import address_of
from rulelang.formats.errors import FileError
from rulelang.formats.grid.cells import Block, ErrorCell, Grid, with_sheet
from rulelang.formats.options import ReadOptions
from rulelang.formats.streams import Stream
from rulelang.formats.text.chunks import EncodingError
from rulelang.source import Cell, Source, Span
from rulelang.values.columns import Texts, shared, types_in
from rulelang.values.json_text import to_text
from rulelang.values.paths import Record
from rulelang.values.text import SPACES

# Saved as CSV, an error cell is only its text, in the language of the spreadsheet: `#REF!`, `#WERT!`.
_is_error = re.compile(r"#N/A|#[¡¿]?[A-ZÄÖÜ]{3,}(?:/0)?[!?]").fullmatch
_has_surrogate = re.compile("[\ud800-\udfff]").search
_ASCII_SPACES = [each for each in SPACES if each.isascii() and each != "\n"]


def cell_text(cell: Any) -> str:
    return cell if type(cell) is str else str(to_text(cell))


def _as_texts(cells: list[Any], are_cells: bool) -> Texts | None:
    """If all are plain text that is filled and has no padding. `are_cells` says that each is text or None."""
    if not (cells and all(cells) and (are_cells or types_in(cells) == {str})):
        return None
    lines = "\n".join(cells)
    if "#" in lines or lines.count("\n") >= len(cells) or (not lines.isascii() and _has_surrogate(lines)):
        return None
    has_spaces = not lines.isascii() or any(map(lines.__contains__, _ASCII_SPACES))
    is_padded = has_spaces and sum(map(len, map(str.strip, cells))) + len(cells) <= len(lines)
    return None if is_padded else Texts(lines, len(cells))


def _unpadded(cells: list[Any]) -> list[Any]:
    """Without their padding. An empty cell is None."""
    cells = shared([(cell.strip(SPACES) or None) if type(cell) is str else cell for cell in cells])
    return [ErrorCell(c) if type(c) is str and c[0] == "#" and _is_error(c) else c for c in cells]


def _joined_cells(runs: Sequence[Sequence[Any]]) -> Sequence[Any]:
    runs = [run for run in runs if run]
    if runs and len(texts := [run for run in runs if isinstance(run, Texts)]) == len(runs):
        return Texts("\n".join([run.lines for run in texts]), sum(map(len, texts)))
    return list(chain.from_iterable(runs))


def _joined_numbers(runs: Sequence[Sequence[int]]) -> Sequence[int]:
    """The numbers of rows, which rise. As a rule none is left out."""
    runs = [run for run in runs if run]
    if runs and runs[-1][-1] - runs[0][0] + 1 == sum(map(len, runs)):
        return range(runs[0][0], runs[-1][-1] + 1)
    return array("q", chain.from_iterable(runs))


def _format(name: str) -> Format:
    """A table is CSV unless its name says otherwise."""
    if is_other_workbook(name):
        raise FileError(f"{name} is neither CSV nor xlsx", "save the table in one of these formats")
    return (is_data(name) and format_of(name)) or format_named("csv")


class _RecordGrid(Grid):
    """Parquet, JSON or a database as a grid, whose rows are numbered from 1."""

    header_row = 0

    def __init__(self, reader: Reader) -> None:
        self._batches = list(reader.batches(reader.columns or ()))
        keys = (key for record in self._records() if isinstance(record, dict) for key in record)
        self.columns = reader.columns or tuple(dict.fromkeys(keys))

    def _records(self) -> Iterator[Record | BadRecord]:
        return (record for batch in self._batches for record in batch.records())

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        return iter(self._batches)

    def numbered_rows(self) -> Iterator[tuple[int, Sequence[Any] | BadRecord]]:
        for number, record in enumerate(self._records(), 1):
            yield (
                number,
                record if isinstance(record, BadRecord) else [record.get(name) for name in self.columns],
            )

    def blocks(self, positions: Sequence[int]) -> Iterator[Block | tuple[int, BadRecord]]:
        tables = [batch.table for batch in self._batches if isinstance(batch, ArrowBatch)]
        if tables:
            from rulelang.formats.arrow.values import InvalidText, python_values

            with suppress(InvalidText, ValueError, OverflowError, LookupError):
                columns = [
                    [value for table in tables for value in python_values(table.column(at))]
                    for at in positions
                ]
                return iter([(range(1, sum(map(len, tables)) + 1), columns)])
        return super().blocks(positions)


class Sheet:
    """A rule table whose header has been read. `wanted` are the columns that it should have.

    It raises FileError. `read` then fills `lines`, `cells` and `bad_rows`.
    """

    def __init__(
        self,
        name: str,
        data: bytes,
        options: ReadOptions,
        wanted: Sequence[str],
        format: str | None = None,
        named_at: Span | None = None,
    ) -> None:
        def opened() -> Grid:
            if not format and address_of(name):
                from rulelang.formats.databases.snapshot import SnapshotReader

                return _RecordGrid(SnapshotReader(data))
            stream = Stream(name, io.BytesIO(data), len(data), None if format else split_compression(name)[1])
            reader = (format_named(format) if format else _format(name)).open(stream, options, wanted)
            return reader if isinstance(reader, Grid) else _RecordGrid(reader)

        self.name, self.data = name, data
        self.lines: Sequence[int] = ()  # each row's number, as a spreadsheet shows it
        self.cells: dict[int, Sequence[Any]] = {}  # by the position of their column
        self.bad_rows: list[tuple[int, BadRecord]] = []
        self._opened = opened
        self._named_at = named_at
        with _naming_encoding():
            self._grid: Grid | None = (grid := opened())
        self.columns, self.header_row, self.title = grid.columns, grid.header_row, grid.sheet
        self.is_text = grid.sheet is None and not isinstance(grid, _RecordGrid)  # its cells have no types
        self.options = options
        # What stands between the cells in the text that `skip` sees. Records have no such text.
        self.delimiter = None if isinstance(grid, _RecordGrid) else grid.delimiter or "\t"
        self._struck: Mapping[tuple[int, int], bool] = grid.struck_cells()
        self.fitting_sheets = () if options.sheet else grid.sheets_holding(wanted)

    @property
    def shown(self) -> str:
        return with_sheet(self.name, self.title)

    def read(self, positions: Sequence[int]) -> None:
        """Keep these columns. A row with nothing in them would match every record, so it is left out."""
        self.lines, columns, self.bad_rows = self._columns_at(positions)
        if not any(type(cells) is Texts or all(cells) for cells in columns):
            filled = [any(cell is not None for cell in row) for row in zip(*columns, strict=True)]
            self.lines = list(compress(self.lines, filled))
            columns = [list(compress(cells, filled)) for cells in columns]
        self.cells = dict(zip(positions, columns, strict=True))

    def only(self, positions: Sequence[int]) -> "Sheet":
        """The same table with just the rows at these positions."""
        other = copy(self)
        other.lines = [self.lines[at] for at in positions]
        other.cells = {column: [cells[at] for at in positions] for column, cells in self.cells.items()}
        return other

    def struck_cells(self) -> list[tuple[int, int, bool]]:
        """Of those that were read: the position of each one's row, its column, and whether all of it is."""
        positions = {line: at for at, line in enumerate(self.lines)} if self._struck else {}
        return [
            (positions[line], column, is_whole)
            for (line, column), is_whole in self._struck.items()
            if line in positions and column in self.cells and self.cells[column][positions[line]] is not None
        ]

    def whole_rows(self) -> dict[int, tuple[str, ...]]:
        """The text of all the cells, by the number of their row. It reads the table again."""
        lines, columns, _ = self._columns_at(range(len(self.columns)))
        return {line: tuple(map(cell_text, row)) for line, *row in zip(lines, *columns, strict=True)}

    def _columns_at(
        self, positions: Sequence[int]
    ) -> tuple[Sequence[int], list[Sequence[Any]], list[tuple[int, BadRecord]]]:
        grid, self._grid = self._grid or self._opened(), None
        runs, bad_rows = [], []
        parts: list[list[Sequence[Any]]] = [[] for _ in positions]
        with _naming_encoding():
            for numbers, block in grid.blocks(positions):
                if isinstance(block, BadRecord):
                    bad_rows.append((cast(int, numbers), block))
                    continue
                runs.append(cast(Sequence[int], numbers))
                for own, cells in zip(parts, block, strict=True):
                    own.append(_as_texts(cells, self.is_text) or _unpadded(cells))
        lines, columns = _joined_numbers(runs), list(map(_joined_cells, parts))
        # A key merged over several rows is stored in the first alone, yet is no wildcard in the rest.
        for at, top, bottom in grid.merged_cells():
            start, end = bisect_left(lines, top), bisect_right(lines, bottom)
            if at in positions and start < end and lines[start] == top:
                column = columns[positions.index(at)]
                columns[positions.index(at)] = column = column if isinstance(column, list) else list(column)
                column[start:end] = [column[start]] * (end - start)
        return lines, columns, bad_rows

    def cell_span(self, column: int, position: int) -> Span:
        """Of the row at this position among those that were read."""
        cell = Cell(self.lines[position], column + 1, self.columns[column], self.title, self._named_at)
        return Source(self.name, cell_text(self.cells[column][position]), cell).whole()

    def row_span(self, position: int) -> Span:
        return self.line_span(
            self.lines[position], " | ".join([cell_text(cells[position]) for cells in self.cells.values()])
        )

    def line_span(self, line: int, text: str) -> Span:
        return Source(self.name, text, Cell(line, 1, "", self.title, self._named_at)).whole()


@contextmanager
def _naming_encoding() -> Iterator[None]:
    try:
        yield
    except EncodingError as error:
        raise FileError(error.message, 'name its encoding in the block, as in `encoding: "cp1252"`') from None
