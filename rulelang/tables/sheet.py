"""Reading a rule table, with the same readers as data."""

import io
import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Any

from rulelang.formats import format_of, formats, is_data, is_other_workbook, split_compression
from rulelang.formats.common.base import BadRecord, Format, ReadOptions
from rulelang.formats.common.chunks import EncodingError
from rulelang.formats.common.errors import FileError
from rulelang.formats.common.grid import ErrorCell, Grid
from rulelang.formats.common.streams import Stream
from rulelang.source import Cell, Source, Span
from rulelang.values.json_text import to_text
from rulelang.values.text import SPACES

# Saved as CSV, an error cell is only its text, in the language of the spreadsheet: `#REF!`, `#WERT!`.
_is_error = re.compile(r"#N/A|#[¡¿]?[A-ZÄÖÜ]{3,}(?:/0)?[!?]").fullmatch

# A row's number as a spreadsheet shows it, and its cells without their padding. An empty cell is None.
Row = tuple[int, list[Any]]


def cell_text(cell: Any) -> str:
    return cell if type(cell) is str else str(to_text(cell))


def _unpadded(cells: Sequence[Any]) -> list[Any]:
    row = [(cell.strip(SPACES) or None) if type(cell) is str else cell for cell in cells]
    return [ErrorCell(c) if type(c) is str and c[0] == "#" and _is_error(c) else c for c in row]


def _format(name: str) -> Format:
    """A table is CSV unless its name says otherwise."""
    format = format_of(name)
    if format is None or not is_data(name):
        format = formats()["csv"]
    if format.family not in ("delimited", "xlsx") or split_compression(name)[1] or is_other_workbook(name):
        raise FileError(f"{name} is neither CSV nor xlsx", "save the table in one of these formats")
    return format


class Sheet:
    """The header and rows of a rule table. `wanted` are the columns that the header should have.

    Raises FileError.
    """

    def __init__(self, name: str, data: bytes, options: ReadOptions, wanted: Sequence[str]) -> None:
        self.name = name
        self.rows: list[Row] = []
        self.bad_rows: list[tuple[int, BadRecord]] = []
        try:
            grid = _format(name).open(Stream(name, io.BytesIO(data), len(data)), options, wanted)
            assert isinstance(grid, Grid)
            for number, row in grid.numbered_rows():
                if isinstance(row, BadRecord):
                    self.bad_rows.append((number, row))
                else:
                    self.rows.append((number, _unpadded(row)))
        except EncodingError as error:
            hint = 'name its encoding in the block, as in `encoding: "cp1252"`'
            raise FileError(error.message, hint) from None
        self.columns = grid.columns
        self.header_row = grid.header_row
        self.fitting_sheets = () if options.sheet else grid.sheets_holding(wanted)
        self._fill_merged(grid)

    def _fill_merged(self, grid: Grid) -> None:
        """A key merged over several rows is stored in the first alone, yet is no wildcard in the rest."""
        numbers = [number for number, _ in self.rows]
        for column, top, bottom in grid.merged_cells():
            rows = self.rows[bisect_left(numbers, top) : bisect_right(numbers, bottom)]
            if rows and rows[0][0] == top and column < len(self.columns):
                for _, cells in rows:
                    cells[column] = rows[0][1][column]

    def cell_span(self, row: int, column: int, cell: Any) -> Span:
        text = cell_text(cell)
        return Span(Source(self.name, text, Cell(row, column + 1, self.columns[column])), 0, len(text))

    def row_span(self, row: int, text: str) -> Span:
        return Span(Source(self.name, text, Cell(row, 1, "")), 0, len(text))
