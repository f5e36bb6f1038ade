"""The writer of a sheet. Text is never written as a formula."""

import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import IO, TYPE_CHECKING, Any

from rulelang.formats.base import FileWriter, OutputChunk, OutputField, OutputSchema, Tally
from rulelang.formats.streams import Stream
from rulelang.values.errors import EvalError
from rulelang.values.float_cells import FLOAT_DIGITS, as_float_cell
from rulelang.values.json_text import to_text
from rulelang.values.numbers import NumberText
from rulelang.values.paths import Record, named

if TYPE_CHECKING:
    from rulelang.formats.xlsx.book import Cell, Number, Sheet

LONGEST_TEXT = 32_767  # in UTF-16 units

_START = datetime(1899, 12, 30)
_FIRST_DAY = date(1900, 3, 1).toordinal()
_DAY = timedelta(days=1)
_CUT_MARK = "… (cut short)"
_CUT = Tally(
    "cell", f"of the error records had to be cut to {LONGEST_TEXT:,} characters; --errors FILE.csv keeps all"
)
_is_fixed = re.compile(r"-?[0-9]+(?:[.,][0-9]+)?").fullmatch


class _NumberAsText(str):
    """The digits of a number that a cell would change."""


class _Cut(str):
    """The start of a text that is too long for a cell."""


def _units(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


def _is_too_long(text: str) -> bool:
    return 2 * len(text) > LONGEST_TEXT and len(_units(text)) > 2 * LONGEST_TEXT


def _text_cell(text: str) -> str:
    if not _is_too_long(text):
        return text
    return _Cut(_units(text)[: 2 * (LONGEST_TEXT - len(_CUT_MARK))].decode("utf-16-le", "ignore") + _CUT_MARK)


def _time_cell(value: date | time | timedelta) -> "Number | None":
    """None for one that a cell cannot hold: it has no zone, and nothing finer than a millisecond."""
    if isinstance(value, timedelta):
        code, passed = "[h]:mm:ss", value
    elif getattr(value, "tzinfo", None) or (isinstance(value, date) and value.toordinal() < _FIRST_DAY):
        return None
    elif isinstance(value, time):
        code, passed = "h:mm:ss", datetime.combine(_START, value) - _START
    elif isinstance(value, datetime):
        code, passed = "yyyy-mm-dd h:mm:ss", value - _START
    else:
        code, passed = "yyyy-mm-dd", value - _START.date()
    return None if passed.microseconds % 1000 else (passed / _DAY, code)


def _number(value: NumberText | Decimal | int | float, field: OutputField) -> Decimal | None:
    """The column tells where a number is from, as the engines give one number in different types."""
    if field.source is None and field.type.kind == "number":
        return as_float_cell(Decimal(value) if isinstance(value, Decimal) else value)
    text = to_text(value)
    is_float = field.type.scale is None and len(text) > FLOAT_DIGITS and repr(float(text)) == text
    return as_float_cell(float(text) if is_float else value, is_copied=True)


def _cell(value: Any, field: OutputField, code: str | None) -> "Cell":
    if type(value) is str:
        # In a report, the result of `fixed` is a number that shows its places.
        is_fixed = code and field.type.kind == "text" and _is_fixed(value)
        number = as_float_cell(NumberText(value.replace(",", "."))) if is_fixed else None
        return _text_cell(value) if number is None else (number, code)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, NumberText | Decimal | int | float):
        number = _number(value, field)
        return _NumberAsText(to_text(value)) if number is None else (number, code)
    is_time = isinstance(value, date | time | timedelta)
    return (is_time and _time_cell(value)) or _text_cell(to_text(value))


def _places_code(field: OutputField) -> str | None:
    places = field.type.scale
    return None if places is None or places > FLOAT_DIGITS else ("0." + "0" * places).rstrip(".")


class XlsxWriter(FileWriter):
    """Writes a workbook of one sheet; or, given a `sheet`, just that part of another's workbook."""

    needs = "types"

    def __init__(self, file: IO[bytes], schema: OutputSchema, sheet: "Sheet | None" = None) -> None:
        from rulelang.formats.xlsx.book import Book

        super().__init__(file, schema)
        self._sheet = sheet or Book(is_report=False).add_sheet("Sheet1")
        self._owns_book = sheet is None
        is_report = self._sheet.book.is_report
        self._columns = [(field, _places_code(field) if is_report else None) for field in schema.fields]
        self._sheet.add_header([_text_cell(field.shown) for field in schema.fields])

    @classmethod
    def validate(cls, record: Record) -> None:
        for name, value in record.items():
            if value is None or (isinstance(value, str) and len(value) <= LONGEST_TEXT and value.isascii()):
                continue
            super().validate({name: value})
            if isinstance(value, str | list | dict | Decimal | bytes) and _is_too_long(to_text(value)):
                problem = f"is longer than the {LONGEST_TEXT:,} characters that a spreadsheet cell holds"
                raise EvalError(problem, value, "write CSV or Parquet instead, with --to", named((name,)))

    def row(self, record: Record) -> "list[Cell]":
        if not self.schema.lenient:
            self.validate(record)
        return [_cell(record.get(field.heading), field, code) for field, code in self._columns]

    def write(self, chunk: OutputChunk) -> None:
        self._sheet.add_rows(chunk.rows)
        for field, cells in zip(self.schema.fields, zip(*chunk.rows, strict=True), strict=False):
            self.tally[_CUT] += sum(type(cell) is _Cut for cell in cells) if self.schema.lenient else 0
            if count := sum(type(cell) is _NumberAsText and cell != "" for cell in cells):
                why = f"had to be written as text, as a number cell holds {FLOAT_DIGITS} digits"
                self.tally[Tally("number", f"of {named((field.heading,))} {why}")] += count

    def finish(self) -> None:
        if self._owns_book:
            self._sheet.book.save(self.file)

    def abandon(self) -> None:
        if self._owns_book:
            self._sheet.book.close()

    @classmethod
    def read_back(cls, value: Any, schema: OutputSchema) -> Any:
        cell = _cell(value, schema.fields[0] if schema.fields else OutputField(""), None)
        if isinstance(cell, tuple):
            return value if cell[1] else cell[0]
        return str(cell) or None if isinstance(cell, str) else cell

    @classmethod
    def append(cls, earlier: Stream, added: Stream, file: IO[bytes], schema: OutputSchema) -> None:
        from rulelang.formats.xlsx.appending import append_sheet

        append_sheet(earlier, added, file, schema)
