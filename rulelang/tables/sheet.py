"""Reading a rule table, with the same readers as data."""

import io
from collections.abc import Sequence
from typing import Any

from rulelang.formats import format_of, formats, split_compression
from rulelang.formats.common.base import BadRecord, Saved
from rulelang.formats.common.chunks import EncodingError
from rulelang.formats.common.errors import FileError
from rulelang.formats.common.grid import ErrorCell, Grid
from rulelang.formats.common.streams import Stream
from rulelang.source import Cell, Source, Span
from rulelang.values.json_text import to_text
from rulelang.values.text import SPACES

# Saved as CSV, an error cell is only its text.
_ERRORS = {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#SPILL!", "#CALC!", "#ERROR!"}


def _unpadded(cell: Any) -> Any:
    if type(cell) is not str:
        return cell
    text = cell.strip(SPACES)
    return ErrorCell(text) if text in _ERRORS else text or None


class Sheet:
    """Raises FileError. `wanted` are the columns that the header should hold."""

    def __init__(self, name: str, data: bytes, saved: Saved, wanted: Sequence[str]) -> None:
        format = format_of(name)
        format = formats()["csv"] if format is None or format.name == "lines" else format
        if (
            format.name not in ("csv", "tsv", "xlsx")
            or split_compression(name)[1]
            or name.endswith((".xls", ".ods"))
        ):
            raise FileError(f"{name} is neither CSV nor xlsx", "save the table in one of these formats")
        try:
            grid = format.open(Stream(name, io.BytesIO(data), len(data)), saved, wanted)
            assert isinstance(grid, Grid)
            self.rows = [
                (number, row if isinstance(row, BadRecord) else [_unpadded(cell) for cell in row])
                for number, row in grid.numbered_rows()
            ]
        except EncodingError as error:
            raise FileError(
                error.message, 'name its encoding in the block, as in `encoding: "cp1252"`'
            ) from None
        self.name = name
        self.columns = grid.columns
        self.header_row = grid.header_row

    def cell_span(self, row: int, column: int, cell: Any) -> Span:
        text = cell if type(cell) is str else str(to_text(cell))
        return Span(Source(self.name, text, Cell(row, column + 1, self.columns[column])), 0, len(text))

    def row_span(self, row: int, text: str) -> Span:
        return Span(Source(self.name, text, Cell(row, 1, "")), 0, len(text))
