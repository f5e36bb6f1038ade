"""The xlsx format. Text is never written as a formula, and a number that a cell would round is text."""

import re
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import IO, Any

from rulelang.formats.common.base import Format, OutputChunk, OutputSchema, Reader, ReadOptions, Writer
from rulelang.formats.common.errors import FileError
from rulelang.formats.common.streams import Stream
from rulelang.values.errors import EvalError
from rulelang.values.json_text import to_text
from rulelang.values.numbers import NumberText
from rulelang.values.paths import Record, named

MOST_ROWS = 1_048_576
MOST_COLUMNS = 16_384
LONGEST_TEXT = 32_767

_MOST_DIGITS = 15
_FIRST_DAY = date(1900, 3, 1).toordinal()
# Wide enough for a date with its time, which a narrower column shows as `####`.
_COLUMN_WIDTH = 19
# In place of the time of writing, so that the same records always give the same bytes.
_NO_TIME = datetime(1980, 1, 1)
_INSTEAD = "write CSV or Parquet instead, with --to"
# What XML cannot hold, and an underscore that would read as the start of such an escape.
_needs_escape = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff\ud800-\udfff]|_(?=x[0-9A-Fa-f]{4}_)")


def _open(stream: Stream, options: ReadOptions, wanted: Sequence[str]) -> Reader:
    from rulelang.formats.common.workbook import WorkbookReader

    return WorkbookReader(stream, options, wanted)


def _fits_a_number_cell(text: str) -> bool:
    if not re.fullmatch(r"-?[0-9.]+(?:[eE][-+]?[0-9]{1,3})?", text):
        return False
    number = Decimal(text)
    digits = "".join(map(str, number.as_tuple().digits)).rstrip("0")
    return len(digits) <= _MOST_DIGITS and -300 < number.adjusted() < _MOST_DIGITS


def _fits_a_time_cell(value: Any) -> bool:
    if isinstance(value, datetime | time) and (value.tzinfo or value.microsecond % 1000):
        return False
    return value.toordinal() >= _FIRST_DAY if isinstance(value, date) else isinstance(value, time | timedelta)


class _TimelessZip(zipfile.ZipFile):
    """A zip archive whose entries have a fixed timestamp."""

    def open(self, name: Any, *arguments: Any, **options: Any) -> IO[bytes]:
        name.date_time = _NO_TIME.timetuple()[:6]
        return super().open(name, *arguments, **options)


class XlsxWriter(Writer):
    """Writes a workbook of one sheet."""

    def __init__(self, file: IO[bytes], schema: OutputSchema) -> None:
        import openpyxl
        from openpyxl.cell import WriteOnlyCell

        super().__init__(file, schema)
        if len(schema.fields) > MOST_COLUMNS:
            raise FileError(f"a sheet holds at most {MOST_COLUMNS:,} columns", _INSTEAD)
        self._new_cell: Any = WriteOnlyCell
        self._book = openpyxl.Workbook(write_only=True)
        self._sheet: Any = self._book.create_sheet("Sheet1")
        self._sheet.sheet_format.defaultColWidth = _COLUMN_WIDTH
        self._book.properties.created = self._book.properties.modified = _NO_TIME
        self._rows = 0
        self.write(OutputChunk([[field.heading for field in schema.fields]]))

    @classmethod
    def validate(cls, record: Record) -> None:
        super().validate(record)
        for name, value in record.items():
            if isinstance(value, str | list | dict | Decimal) and len(to_text(value)) > LONGEST_TEXT:
                problem = f"is longer than the {LONGEST_TEXT:,} characters that a spreadsheet cell holds"
                raise EvalError(problem, value, _INSTEAD, named((name,)))

    def row(self, record: Record) -> list[Any]:
        if not self.schema.lenient:
            self.validate(record)
        return [record.get(field.heading) for field in self.schema.fields]

    def write(self, chunk: OutputChunk) -> None:
        self._rows += len(chunk.rows)
        if self._rows > MOST_ROWS:
            raise FileError(f"a sheet holds at most {MOST_ROWS:,} rows, and there are more records", _INSTEAD)
        for row in chunk.rows:
            self._sheet.append([self._cell(value) for value in row])

    def finish(self) -> None:
        import shutil
        import tempfile

        from openpyxl.writer.excel import ExcelWriter

        # Saved straight into a file that fails, openpyxl leaves an open archive that complains at exit.
        with tempfile.SpooledTemporaryFile(1 << 28) as whole:
            ExcelWriter(self._book, _TimelessZip(whole, "w", zipfile.ZIP_DEFLATED)).save()
            whole.seek(0)
            shutil.copyfileobj(whole, self.file)

    def abandon(self) -> None:
        with suppress(Exception):  # whatever ended the run may also keep the sheet from closing
            self._sheet.close()

    def _cell(self, value: Any) -> Any:
        if value is None or isinstance(value, bool) or _fits_a_time_cell(value):
            return value
        text = to_text(value)
        is_number = isinstance(value, NumberText | Decimal | int | float) and _fits_a_number_cell(text)
        cell = self._new_cell(self._sheet)
        # Given as `value`, text could become a formula or be cut short, and a number be rounded.
        cell._value = _needs_escape.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
        cell.data_type = "n" if is_number else "s"
        return cell if text else None


FORMAT = Format("xlsx", ("xlsx", "xlsm"), _open, XlsxWriter, family="xlsx", is_text=False)
