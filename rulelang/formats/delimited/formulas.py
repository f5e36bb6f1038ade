"""The cells of CSV that a spreadsheet would run, and the `'` before them that keeps them text."""

import re
from collections.abc import Iterable
from functools import cache

from rulelang.formats.base import Escaping, OutputSchema, Tally

MARK = "'"
ESCAPED = Tally("cell", f"that a spreadsheet would run got a {MARK} in front (see --no-escape-formulas)")
# Unless all are escaped, no formula is without one of these, and most data has none.
SIGNS = "=(!"

# These patterns mean the same to Python and to Polars.
STARTS = r"[-=+@\t\r]"
SIGNED_NUMBER = r"[-+][0-9.,]*[0-9](?:[eE][-+]?[0-9]+)?"  # which a mark would only spoil
_CALL = r"[A-Za-z_À-˿Ͱ-ӿ][0-9.]*\(|(?i:HYPERLINK|WEBSERVICE|IMPORT[A-Z]{3,5}|DDE)[ \t\r\n]+\("
_LINK = r"[^ !]![$'A-Za-z0-9]|\|[^|!]*![ ]*[$'A-Za-z0-9]"  # to a sheet, a file or a program
_FORMULA = rf"(?s:[\t\r]*=.|[-+@\t\r].*(?:{_CALL}|{_LINK}))"

_is_marked = re.compile(f"{MARK}+{_FORMULA}").match
_has_mark = re.compile(f"{MARK}{STARTS}".encode()).search


class Marked(bytes):
    """Rows of CSV in which `marks` cells were escaped."""

    marks = 0


def counting(data: bytes, marks: int) -> bytes:
    """The rows, with their count of escaped cells."""
    if marks:
        data = Marked(data)
        data.marks = marks
    return data


def marks_in(rows: Iterable[bytes]) -> int:
    return sum([row.marks for row in rows if type(row) is Marked])


def escaping_of(schema: OutputSchema) -> Escaping:
    """An errors file must read back as it was, so it has only the marks that its reader takes off."""
    return "live" if schema.lenient and schema.escape_formulas == "all" else schema.escape_formulas


def formula_start(schema: OutputSchema) -> str:
    """The pattern for the start of a cell that is escaped, unless it is a signed number."""
    if escaping_of(schema) == "all":
        return STARTS
    # In an errors file, a mark that the data came with gets another before it.
    return f"{MARK}*{_FORMULA}" if schema.lenient else _FORMULA


def unmarked(text: str) -> str:
    return text[1:] if text[:1] == MARK and _is_marked(text) else text


def unmarked_rows(data: bytes, delimiter: str) -> bytes:
    """Whole rows of an errors file, as they were before they were escaped."""
    if not _has_mark(data):
        return data
    return _cells(delimiter).sub(lambda cell: _unmarked_cell(cell[0]), data.decode()).encode()


def _unmarked_cell(cell: str) -> str:
    return f'"{unmarked(cell[1:-1])}"' if len(cell) > 1 and cell[0] == cell[-1] == '"' else unmarked(cell)


@cache
def _cells(delimiter: str) -> re.Pattern[str]:
    return re.compile(rf'"(?:[^"]++|"")*+"|[^{re.escape(delimiter)}\r\n]++')
