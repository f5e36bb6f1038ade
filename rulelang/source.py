"""Rules text and places in it. Offsets count code points from 0; lines and columns count from 1."""

import re
from bisect import bisect_right

from msgspec import Struct


class Cell(Struct, frozen=True):
    """The position of a cell in a rule table."""

    row: int
    column: int
    heading: str
    sheet: str | None = None
    named_at: "Span | None" = None  # where the rules name the table


class Source:
    """A rules file, an expression or one table cell."""

    __slots__ = ("_line_starts", "cell", "name", "text")

    def __init__(self, name: str, text: str, cell: Cell | None = None) -> None:
        self.name = name
        self.text = text
        self.cell = cell
        self._line_starts: list[int] | None = None

    @classmethod
    def of_file(cls, name: str, text: str) -> "Source":
        """The text without a byte-order mark and with LF line ends, however it was saved."""
        return cls(name, text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))

    @property
    def shown(self) -> str:
        """The name, with the sheet of a workbook."""
        return f"{self.name}[{self.cell.sheet}]" if self.cell and self.cell.sheet else self.name

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset."""
        if self._line_starts is None:
            self._line_starts = [0, *(found.end() for found in re.finditer("\n", self.text))]
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def whole(self) -> "Span":
        return Span(self, 0, len(self.text))


class Span(Struct, frozen=True, gc=False):
    """A range of a source's text, from `start` up to `end`."""

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        """The line in a rules file, or the row in a table."""
        cell = self.source.cell
        return cell.row if cell else self.source.position(self.start)[0]

    @property
    def column(self) -> int:
        cell = self.source.cell
        return cell.column if cell else self.source.position(self.start)[1]

    @property
    def place(self) -> str:
        return f"{self.source.shown}:{self.line}"

    def to(self, last: "Span") -> "Span":
        return Span(self.source, self.start, last.end)

    def excerpt(self, width: int = 60) -> str:
        """The text on one line and cut short, for a message."""
        text = " ".join(self.source.text[self.start : min(self.end, self.start + 4 * width)].split())
        return text if len(text) <= width else text[: width - 1] + "…"

    def quoted(self) -> str:
        """The excerpt in backticks, as messages name a piece of the rules, unless it has its own."""
        text = self.excerpt()
        return text if "`" in text else f"`{text}`"
