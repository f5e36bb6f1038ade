"""A workbook that is being written, through XlsxWriter. The same cells always give the same bytes."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from typing import IO, Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.worksheet import Worksheet

from rulelang.formats.errors import FileError
from rulelang.formats.xlsx.cells import LAST_COLUMN, LAST_ROW

# A number comes with its format: a code, the id of a built-in one, or None.
Number = tuple[Decimal | float, str | int | None]
Cell = str | bool | Number | None

INSTEAD = "write CSV or Parquet instead, with --to"

# Wide enough for a date with its time, which a narrower column shows as `####`.
_USUAL_WIDTH = 19
_WIDEST = 60

# What XML cannot hold, and an underscore that would read as the start of such an escape.
_escape = re.compile(
    r"[\x00-\x08\x0b-\x1f\ufffe\uffff\ud800-\udfff]|_(?=x[0-9A-Fa-f]{4}[_\x00-\x1f\ufffe\uffff])"
).sub


class _Worksheet(Worksheet):  # type: ignore[misc]
    """XlsxWriter's own escaping would change a text such as `_x0041_x0042_`."""

    @staticmethod
    def _escape_control_characters(data: object) -> str:
        return _escape(lambda found: f"_x{ord(found[0]):04X}_", str(data))


class Book:
    """The sheets wait in a temporary folder until `save`. Those of a report have a header that stands out."""

    def __init__(self, is_report: bool) -> None:
        self.is_report = is_report
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._path = os.path.join(self._folder.name, "book.xlsx")
        options = {"constant_memory": True, "tmpdir": self._folder.name, "use_zip64": True}
        self._book = xlsxwriter.Workbook(self._path, options)
        self._book.set_properties({"created": datetime(2000, 1, 1)})
        self._formats: dict[str | int | None, Any] = {None: None}
        self._sheets: list[Sheet] = []
        self.heading_format = self._book.add_format({"bold": True}) if is_report else None

    def add_sheet(self, title: str) -> "Sheet":
        self._sheets.append(Sheet(self, self._book.add_worksheet(title, _Worksheet)))
        return self._sheets[-1]

    def number_format(self, code: str | int | None) -> Any:
        if code not in self._formats:
            self._formats[code] = self._book.add_format({"num_format": code})
        return self._formats[code]

    def save(self, file: IO[bytes]) -> None:
        for sheet in self._sheets:
            sheet.finish()
        try:
            self._book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        # By way of a file that can seek, so that a pipe gets the same bytes.
        with open(self._path, "rb") as whole:
            shutil.copyfileobj(whole, file)
        self.close()

    def close(self) -> None:
        for sheet in self._book.worksheets():
            with suppress(OSError):
                sheet.row_data_fh.close()
        self._folder.cleanup()


class Sheet:
    """A header, and rows of cells in order."""

    def __init__(self, book: Book, worksheet: Any) -> None:
        self.book = book
        self._sheet = worksheet
        self._rows = 0
        self._widths: list[int] = []

    def add_header(self, headings: Sequence[str]) -> None:
        if len(headings) > LAST_COLUMN:
            raise FileError(f"a sheet holds at most {LAST_COLUMN:,} columns", INSTEAD)
        for at, heading in enumerate(headings):
            if heading:
                self._sheet.write_string(0, at, heading, self.book.heading_format)
        self._rows = 1
        self._widths = [len(heading) + 2 for heading in headings]  # with room for the filter's button

    def add_rows(self, rows: Iterable[Sequence[Cell]]) -> None:
        sheet, number_format = self._sheet, self.book.number_format
        for row in rows:
            if (number := self._rows) >= LAST_ROW:
                raise FileError(
                    f"a sheet holds at most {LAST_ROW:,} rows, and there are more records", INSTEAD
                )
            for at, cell in enumerate(row):
                if isinstance(cell, tuple):
                    sheet.write_number(number, at, cell[0], number_format(cell[1]))
                elif isinstance(cell, bool):
                    sheet.write_boolean(number, at, cell)
                elif cell:
                    sheet.write_string(number, at, cell)
            self._rows += 1
            if self.book.is_report:
                self._widths = list(map(max, self._widths, map(_width, row)))

    def finish(self) -> None:
        if not self._widths:
            return
        last = len(self._widths) - 1
        if not self.book.is_report:
            self._sheet.set_column(0, last, _USUAL_WIDTH)
            return
        for at, width in enumerate(self._widths):
            self._sheet.set_column(at, at, min(width + 2, _WIDEST))
        self._sheet.freeze_panes(1, 0)
        self._sheet.autofilter(0, 0, self._rows - 1, last)


def _width(cell: Cell) -> int:
    if not isinstance(cell, tuple):
        return 0 if cell is None else len(str(cell))
    number, code = cell
    if not isinstance(code, str):
        return len(str(number))
    return len(f"{number:.0f}") + len(code) - 1 if code.startswith("0") else len(code) + 1
