"""The writers of sheets. Text is never written as a formula, and a number that a cell would round is text."""

import re
import shutil
import tempfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import IO, Any

from rulelang.formats.base import FileWriter, OutputChunk, OutputField, OutputSchema
from rulelang.formats.errors import FileError
from rulelang.formats.xlsx import archive
from rulelang.formats.xlsx.cells import LAST_COLUMN, LAST_ROW, column_letters
from rulelang.values.errors import EvalError
from rulelang.values.json_text import to_text
from rulelang.values.numbers import NumberText
from rulelang.values.paths import Record, named

LONGEST_TEXT = 32_767

_MOST_DIGITS = 15
_START = datetime(1899, 12, 30)
_FIRST_DAY = date(1900, 3, 1).toordinal()
_DAY = timedelta(days=1)
# Wide enough for a date with its time, which a narrower column shows as `####`.
_USUAL_WIDTH = 19
_WIDEST = 60
_INSTEAD = "write CSV or Parquet instead, with --to"
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}

# What XML cannot hold, and an underscore that would read as the start of such an escape.
_escape = re.compile(
    r"[&<>\x00-\x08\x0b-\x1f\ufffe\uffff\ud800-\udfff]|_(?=x[0-9A-Fa-f]{4}[_\x00-\x1f\ufffe\uffff])"
).sub
_is_number = re.compile(r"-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,3})?").fullmatch


def _fits_a_number_cell(text: str) -> bool:
    if not _is_number(text):
        return False
    if len(text) <= _MOST_DIGITS and "e" not in text.lower():
        return True
    number = Decimal(text)
    digits = "".join(map(str, number.as_tuple().digits)).rstrip("0")
    return len(digits) <= _MOST_DIGITS and -300 < number.adjusted() < _MOST_DIGITS


def _time_cell(value: date | time | timedelta) -> str | None:
    """None for one that a cell cannot hold: it has no zone, and nothing finer than a millisecond."""
    if isinstance(value, timedelta):
        style, passed = archive.DURATION, value
    elif getattr(value, "tzinfo", None) or (isinstance(value, date) and value.toordinal() < _FIRST_DAY):
        return None
    elif isinstance(value, time):
        style, passed = archive.TIME, datetime.combine(_START, value) - _START
    elif isinstance(value, datetime):
        style, passed = archive.TIMESTAMP, value - _START
    else:
        return f' s="{archive.DATE}"><v>{(value - _START.date()).days}</v>'
    return None if passed.microseconds % 1000 else f' s="{style}"><v>{passed / _DAY!r}</v>'


def _text_cell(text: str, style: str = "") -> str:
    escaped = _escape(lambda found: _ENTITIES.get(found[0]) or f"_x{ord(found[0]):04X}_", text)
    return text and f'{style} t="inlineStr"><is><t xml:space="preserve">{escaped}</t></is>'


def _cell(value: Any, number_style: str = "") -> str:
    """A cell's XML between its place and its closing tag; empty for no cell."""
    if type(value) is str or value is None:
        return _text_cell(value or "")
    if isinstance(value, bool):
        return f' t="b"><v>{int(value)}</v>'
    if isinstance(value, date | time | timedelta) and (cell := _time_cell(value)):
        return cell
    text = to_text(value)
    is_number = isinstance(value, NumberText | Decimal | int | float) and _fits_a_number_cell(text)
    return f"{number_style}><v>{text}</v>" if is_number else _text_cell(text)


class XlsxWriter(FileWriter):
    """Writes a workbook of one sheet."""

    heading_style = ""

    def __init__(self, file: IO[bytes], schema: OutputSchema) -> None:
        super().__init__(file, schema)
        if len(schema.fields) > LAST_COLUMN:
            raise FileError(f"a sheet holds at most {LAST_COLUMN:,} columns", _INSTEAD)
        self._headings = [field.heading for field in schema.fields]
        self._starts = [f'<c r="{column_letters(at)}' for at in range(len(schema.fields))]
        self._body = tempfile.TemporaryFile()  # noqa: SIM115
        self.rows = 0
        self._write_rows([[_text_cell(field.shown, self.heading_style) for field in schema.fields]])

    @classmethod
    def validate(cls, record: Record) -> None:
        for name, value in record.items():
            if value is None or (isinstance(value, str) and len(value) <= LONGEST_TEXT and value.isascii()):
                continue
            super().validate({name: value})
            if isinstance(value, str | list | dict | Decimal) and len(to_text(value)) > LONGEST_TEXT:
                problem = f"is longer than the {LONGEST_TEXT:,} characters that a spreadsheet cell holds"
                raise EvalError(problem, value, _INSTEAD, named((name,)))

    def row(self, record: Record) -> Any:
        if not self.schema.lenient:
            self.validate(record)
        return [_cell(value) for value in map(record.get, self._headings)]

    def write(self, chunk: OutputChunk) -> None:
        self._write_rows(chunk.rows)

    def _write_rows(self, rows: list[list[str]]) -> None:
        if self.rows + len(rows) > LAST_ROW:
            raise FileError(f"a sheet holds at most {LAST_ROW:,} rows, and there are more records", _INSTEAD)
        parts = []
        for number, cells in enumerate(rows, self.rows + 1):
            placed = [
                f'{start}{number}"{cell}</c>' for start, cell in zip(self._starts, cells, strict=True) if cell
            ]
            parts.append(f'<row r="{number}">{"".join(placed)}</row>')
        self._body.write("".join(parts).encode())
        self.rows += len(rows)

    def _write_sheet(self, file: IO[bytes], views: str = "", columns: str = "", filter: str = "") -> None:
        last = f"{column_letters(max(len(self._headings), 1) - 1)}{self.rows}"
        head = (
            f'{archive.XML}<worksheet xmlns="{archive.MAIN}"><dimension ref="A1:{last}"/>{views}'
            f'<sheetFormatPr defaultRowHeight="15" defaultColWidth="{_USUAL_WIDTH}"/>{columns}<sheetData>'
        )
        file.write(head.encode())
        with self._body:
            self._body.seek(0)
            shutil.copyfileobj(self._body, file)
        file.write(f"</sheetData>{filter.format(last)}</worksheet>".encode())

    def finish(self) -> None:
        with tempfile.TemporaryFile() as sheet:
            self._write_sheet(sheet)
            archive.write_workbook(self.file, [("Sheet1", sheet)])

    def abandon(self) -> None:
        self._body.close()


def _number_style(field: OutputField) -> str:
    places = field.type.scale
    return "" if places is None or places > archive.MOST_PLACES else f' s="{archive.PLACES + places}"'


class SheetWriter(XlsxWriter):
    """Writes one sheet of a workbook to send, with a frozen header, a filter and fitting widths."""

    needs = "types"
    heading_style = f' s="{archive.HEADING}"'

    def __init__(self, file: IO[bytes], schema: OutputSchema) -> None:
        super().__init__(file, schema)
        self._styles = [_number_style(field) for field in schema.fields]
        self._widths = [len(field.shown) + 2 for field in schema.fields]  # with room for the filter's button

    def row(self, record: Record) -> Any:
        if not self.schema.lenient:
            self.validate(record)
        cells, widths = [], []
        for field, style in zip(self.schema.fields, self._styles, strict=True):
            value = record.get(field.heading)
            if field.type.kind == "text" and style and isinstance(value, str):  # the result of `fixed`
                value = NumberText(plain) if _fits_a_number_cell(plain := value.replace(",", ".")) else value
            cells.append(_cell(value, style))
            text = to_text(value)
            widths.append(len(text.partition(".")[0]) + 1 + (field.type.scale or 0) if style else len(text))
        return cells, widths

    def write(self, chunk: OutputChunk) -> None:
        self._write_rows([cells for cells, _ in chunk.rows])
        self._widths = [
            max(column) for column in zip(self._widths, *(widths for _, widths in chunk.rows), strict=True)
        ]

    def finish(self) -> None:
        pane = '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
        columns = "".join(
            f'<col min="{number}" max="{number}" width="{min(width + 2, _WIDEST)}" customWidth="1"/>'
            for number, width in enumerate(self._widths, 1)
        )
        views = f'<sheetViews><sheetView workbookViewId="0">{pane}</sheetView></sheetViews>'
        self._write_sheet(
            self.file, views, columns and f"<cols>{columns}</cols>", columns and '<autoFilter ref="A1:{}"/>'
        )
