"""The interface of readers with rows and cells, which can also read rule tables."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

from rulelang.formats.common.base import BadRecord, Reader

NO_RESULT = "is a formula with no stored result"
NO_RESULT_HINT = "open the workbook in a spreadsheet program and save it again"


class ErrorCell(str):
    """A spreadsheet's error value, such as `#DIV/0!`."""


class Formula(str):
    """The text of a formula whose result was not stored."""


class Grid(Reader):
    """A reader of numbered rows of cells: CSV, TSV or a sheet."""

    cells = True
    columns: tuple[str, ...]
    header_row: int

    @abstractmethod
    def numbered_rows(self) -> Iterator[tuple[int, Sequence[Any] | BadRecord]]:
        """Each row that is not blank, with its number as a spreadsheet shows it. An empty cell is None."""

    def merged_cells(self) -> Sequence[tuple[int, int, int]]:
        """The position of each one's first column, and the numbers of its first and last row."""
        return ()

    def sheets_holding(self, wanted: Sequence[str]) -> Sequence[str]:
        """The titles of the visible sheets whose header holds all of these names."""
        return ()
