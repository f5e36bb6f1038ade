"""The interface of readers with rows and cells, which can also read rule tables."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from rulelang.formats.base import BadRecord, Reader

NO_RESULT = "is a formula with no stored result"
NO_RESULT_HINT = "open the workbook in a spreadsheet program and save it again"


def with_sheet(name: str, sheet: str | None) -> str:
    """The name of a file, and of the sheet in it."""
    return name if sheet is None else f"{name}[{sheet}]"


class ErrorCell(str):
    """A spreadsheet's error value, such as `#DIV/0!`."""


class Formula(str):
    """The text of a formula whose result was not stored."""


# The numbers of some rows, and for each of some columns its cells in those.
Block = tuple[Sequence[int], Sequence[list[Any]]]


class Grid(Reader):
    """A reader of numbered rows of cells: CSV, TSV or a sheet."""

    cells = True
    columns: tuple[str, ...]
    header_row: int
    sheet: str | None = None  # its title, in a workbook
    sep_lines = 0  # 1 if a `sep=` line stands above the rows

    @abstractmethod
    def numbered_rows(self) -> Iterator[tuple[int, Sequence[Any] | BadRecord]]:
        """Each row that is not blank, with its number as a spreadsheet shows it. An empty cell is None."""

    def blocks(self, positions: Sequence[int]) -> Iterator[Block | tuple[int, BadRecord]]:
        """The cells of these columns, in runs of rows; and each bad row with its number."""
        return blocks_of(self.numbered_rows(), positions)

    def merged_cells(self) -> Sequence[tuple[int, int, int]]:
        """The position of each one's first column, and the numbers of its first and last row."""
        return ()

    def struck_cells(self) -> Mapping[tuple[int, int], bool]:
        """By row number and column position, whether all of the cell is struck through."""
        return {}

    def sheets_alike(self) -> Sequence[str]:
        """The titles of the visible sheets that have records under this one's headings, this one too."""
        return ()

    def sheets_holding(self, wanted: Sequence[str]) -> Sequence[str]:
        """The titles of the visible sheets whose header holds all of these names."""
        return ()


def blocks_of(
    rows: Iterable[tuple[int, Sequence[Any] | BadRecord]], positions: Sequence[int]
) -> Iterator[Block | tuple[int, BadRecord]]:
    numbers: list[int] = []
    columns: list[list[Any]] = [[] for _ in positions]
    for number, row in rows:
        if isinstance(row, BadRecord):
            yield number, row
            continue
        numbers.append(number)
        for column, position in zip(columns, positions, strict=True):
            column.append(row[position])
    yield numbers, columns
