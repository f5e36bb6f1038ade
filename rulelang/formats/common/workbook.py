"""The reader of xlsx workbooks, which keeps the type of each cell."""

import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, time
from decimal import Decimal
from itertools import chain, islice
from typing import Any

import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.utils import column_index_from_string

from rulelang import limits
from rulelang.formats.common.base import BadRecord, Batch, ReadOptions, RecordBatch
from rulelang.formats.common.errors import FileError
from rulelang.formats.common.grid import NO_RESULT, NO_RESULT_HINT, ErrorCell, Formula, Grid
from rulelang.formats.common.header import SEARCHED_ROWS, Header, count_wanted, find_header, width
from rulelang.formats.common.streams import Stream
from rulelang.values.errors import EvalError
from rulelang.values.json_text import to_text
from rulelang.values.numbers import NumberText
from rulelang.values.paths import Record, named
from rulelang.wording import did_you_mean, listed

_BATCH_ROWS = 10_000
_PAST_THE_HEADER = "the row has a cell past the header's last column"
_LAST_ROW = 1_048_576
# Real sheets pack to a tenth or a twentieth of their size.
_MOST_PACKING = 200


class WorkbookReader(Grid):
    """A reader of one sheet of a workbook."""

    def __init__(self, stream: Stream, options: ReadOptions, wanted: Sequence[str]) -> None:
        self._name = stream.name
        self._file = stream.seekable()
        with self._reading():
            self._refuse_huge()
            self._sheets = self._load(results=True)
        self._title, head, position = self._choose(options, wanted)
        header = Header(self._name, head, position, options)
        self.columns, self.notes, self.header_row = header.columns, header.notes, header.rows_above
        if not options.has_header:
            self.columns = tuple(f"c{n + 1}" for n in range(max(map(width, head), default=0)))
        if not options.sheet and (others := [other for other in self._visible() if other != self._title]):
            note = f"read the sheet `{self._title}`, not {listed(others)} (see --sheet)"
            self.notes.append(f"{self._name}: {note}")

    def _visible(self) -> list[str]:
        return [title for title, sheet in self._sheets.items() if sheet.sheet_state == "visible"]

    def _choose(self, options: ReadOptions, wanted: Sequence[str]) -> tuple[str, list[list[str]], int | None]:
        """The sheet that was named, or else the first whose header holds the wanted fields."""
        sheets = self._sheets
        if not sheets or (options.sheet is not None and options.sheet not in sheets):
            hint = did_you_mean(options.sheet or "", sheets) or f"it has {listed(sheets, 'and') or 'none'}"
            raise FileError(f"{self._name} has no sheet `{options.sheet or ''}`", hint)
        best = None
        for title in [options.sheet] if options.sheet else self._visible() or list(sheets):
            rows = self._values(sheets[title])
            head = list(islice(rows, SEARCHED_ROWS + (options.header_row or 0)))
            texts = [[to_text(cell) for cell in row] for row in head]
            position = find_header(texts, options, wanted)
            score = -1 if position is None else count_wanted(texts[position], wanted)
            if position is not None and not wanted:  # a sheet with records goes before a cover sheet
                score = any(map(width, texts[position + options.has_header :]))
            if best is None or score > best[0]:
                best, self._rows = (score, title, texts, position), chain(head, rows)
            if score == max(len(wanted), 1):
                break
        assert best is not None
        return best[1:]

    def sheets_holding(self, wanted: Sequence[str]) -> Sequence[str]:
        def holds(title: str) -> bool:
            head = islice(self._values(self._sheets[title]), SEARCHED_ROWS)
            return any(count_wanted([to_text(cell) for cell in row], wanted) == len(wanted) for row in head)

        return [title for title in self._visible() if holds(title)]

    def merged_cells(self) -> Sequence[tuple[int, int, int]]:
        # openpyxl tells of them only for a workbook that is loaded whole, which takes far longer.
        with self._reading(), self._sheets[self._title]._get_source() as source:
            ranges = re.findall(rb'mergeCell\s+ref="([A-Z]+)([0-9]+):[A-Z]+([0-9]+)"', source.read())
            return [(column_index_from_string(c.decode()) - 1, int(top), int(end)) for c, top, end in ranges]

    def numbered_rows(self) -> Iterator[tuple[int, Sequence[Any] | BadRecord]]:
        count = len(self.columns)
        for number, row in islice(enumerate(self._rows, 1), self.header_row, None):
            filled = width([cell if isinstance(cell, str) else "" if cell is None else "x" for cell in row])
            if filled > count:
                text = ",".join([to_text(cell) for cell in row[:filled]])
                yield number, BadRecord.of_text(text, EvalError(_PAST_THE_HEADER))
            elif filled:
                yield number, row[:count] + [None] * (count - len(row))

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        records = (_record(names, row) for _, row in self.numbered_rows())
        while batch := list(islice(records, _BATCH_ROWS)):
            yield RecordBatch(batch)

    def _load(self, results: bool) -> dict[str, Any]:
        book = openpyxl.load_workbook(self._file, read_only=True, data_only=results, keep_links=False)
        sheets: list[Any] = book.worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # many programs store a wrong size, which would cut rows off
        return {sheet.title: sheet for sheet in sheets}

    def _values(self, sheet: Any) -> Iterator[list[Any]]:
        rows, formula_rows, read = iter(sheet.iter_rows()), None, 0
        formulas: Sequence[Any] = ()
        for number in range(1, _LAST_ROW + 2):
            with self._reading():
                if (cells := next(rows, None)) is None:
                    return
                values = [_value(cell) for cell in cells]
                # A formula with no result looks like an empty cell, and only a second reading tells.
                blanks = [
                    i
                    for i, c in enumerate(cells)
                    if c.value is None and c.data_type == "n" and c is not EMPTY_CELL
                ]
                if blanks:
                    formula_rows = formula_rows or iter(self._load(results=False)[sheet.title].iter_rows())
                    formulas, read = next(islice(formula_rows, number - read - 1, None)), number
                for position in blanks:
                    if formulas[position].data_type == "f":
                        formula = formulas[position].value
                        values[position] = Formula(getattr(formula, "text", formula))
            yield values
        raise FileError(f"{self._name}: the sheet has more than the limit of {_LAST_ROW:,} rows")

    def _refuse_huge(self) -> None:
        parts = zipfile.ZipFile(self._file).infolist()
        packed, size = sum(part.compress_size for part in parts), sum(part.file_size for part in parts)
        if size > limits.WORKBOOK_BYTES or size > max(limits.RECORD_BYTES, packed * _MOST_PACKING):
            raise FileError(
                f"{self._name} unpacks to {size >> 20:,} MiB, past the limit of "
                f"{limits.WORKBOOK_BYTES >> 20:,} MiB or of {_MOST_PACKING} times its size",
                "save the sheet as CSV",
            )

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with warnings.catch_warnings(action="ignore"):
                yield
        except FileError:
            raise
        except Exception as error:  # a damaged workbook makes openpyxl raise nearly anything
            hint = "an .xls, .ods or password-protected workbook must be saved as a plain .xlsx first"
            raise FileError(f"cannot read {self._name} as xlsx: {error}", hint) from None


def _value(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        if cell.data_type == "e":
            return ErrorCell(value)
        return re.sub("_x(00[01][0-9A-F]|005F|FFF[EF])_", lambda found: chr(int(found[1], 16)), value) or None
    if isinstance(value, datetime):
        shows_clock = re.search("[hs]", re.sub(r'\[.*?\]|".*?"', "", cell.number_format).lower())
        return value if shows_clock or value.time() != time() else value.date()
    if value is None or isinstance(value, bool) or not isinstance(value, int | float):
        return value
    # A spreadsheet keeps 15 digits; those after them are noise from binary arithmetic.
    digits = str(value) if isinstance(value, int) else format(Decimal(f"{value + 0.0:.15g}"), "f")
    if digits.isdigit() and re.fullmatch("00+", cell.number_format) and len(digits) < len(cell.number_format):
        return digits.zfill(len(cell.number_format))  # a code that is shown with its leading zeros
    return NumberText(digits) if digits[-1].isdigit() else ErrorCell("#NUM!")


def _record(names: Sequence[str], row: Sequence[Any] | BadRecord) -> Record | BadRecord:
    if isinstance(row, BadRecord):
        return row
    record = {n: str(c) if isinstance(c, ErrorCell | Formula) else c for n, c in zip(names, row, strict=True)}
    for name, cell in zip(names, row, strict=True):
        if isinstance(cell, Formula):
            return BadRecord(record, EvalError(NO_RESULT, str(cell), NO_RESULT_HINT, named((name,))))
    return record
