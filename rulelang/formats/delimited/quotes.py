"""The stop for quotes that can be read in two ways."""

import re
from collections.abc import Callable, Sequence

from rulelang.formats.delimited.dialect import Dialect, UnclosedQuote
from rulelang.formats.errors import Misread, Remedy
from rulelang.formats.grid.kinds import kind_of_cell
from rulelang.formats.read_log import lines_of

_ALL_BUT_QUOTES_AND_LINE_ENDS = bytes(set(range(256)) - set(b'"\r\n'))
_NO_QUOTES = Remedy("if no cell is quoted", "quotes", "none")
_BACKSLASH = Remedy("if a backslash escapes a quote", "quotes", "backslash")
_DOUBLE = Remedy("if not", "quotes", "double")


def never_closes(name: str, line: int) -> Misread:
    problem = (
        f"the quote that opens a cell on line {line} never closes; close it, "
        'and write a quote inside a quoted cell twice, as in "5"" disk"'
    )
    return Misread("quotes", name, problem, [_NO_QUOTES, _BACKSLASH], line)


def check_quotes(name: str, data: bytes, dialect: Dialect, count: int, line: Callable[[], int]) -> None:
    """Raise Misread for a chunk of rows that should have `count` cells. `line` finds its first line."""
    if b'"' not in data:
        return
    if b"\\" in data and (start := _escaped_quote(data, dialect)) is not None:
        number = line() + data.count(b"\n", 0, start)
        problem = f"line {number} has a quote behind a backslash"
        raise Misread("quotes", name, problem, [_BACKSLASH, _DOUBLE], number)
    if count < 2 or b'"' not in data.translate(None, _ALL_BUT_QUOTES_AND_LINE_ENDS).replace(b'""', b""):
        return
    text = data.decode()
    for row in dialect.row_texts(text):
        if ("\n" in row or "\r" in row) and _are_rows(
            lines := [*filter(None, lines_of(row))], dialect, count
        ):
            number = line() + text.count("\n", 0, text.index(row))
            try:
                next(dialect.rows_by_cell(row))
            except UnclosedQuote:
                raise never_closes(name, number) from None
            problem = f"a quote on line {number} joins {len(lines):,} whole rows into one record"
            raise Misread("quotes", name, problem, [_NO_QUOTES, _DOUBLE], number)


def _escaped_quote(data: bytes, dialect: Dialect) -> int | None:
    """Where the first row starts whose quotes are in order only if a backslash escapes them."""
    mark, lead = re.escape(dialect.delimiter), " *+" * dialect.skips_spaces
    # JSON in a cell has its quotes doubled, also those behind a backslash.
    if not re.search(rf'\\"(?!"[^"{mark}\r\n])'.encode(), data):
        return None

    def row(quoted: str) -> bytes:
        cell = rf'{lead}(?:"(?:{quoted})*+" *+|[^"{mark}\r\n]*+)'
        return rf"(?:{cell}(?:{mark}{cell})*+(?:\r\n?|\n|\Z))".encode()

    doubled, escaped = re.compile(row('[^"]++|""') + b"*+"), re.compile(row(r'[^"\\]++|\\[\s\S]|""'))
    start = 0
    while (sound := doubled.match(data, start)) and (start := sound.end()) < len(data):
        if (found := escaped.match(data, start)) and b'\\"' in found[0]:
            return start
        start = data.find(b"\n", start) + 1 or len(data)
    return None


def _are_rows(lines: Sequence[str], dialect: Dialect, count: int) -> bool:
    """Whether most lines of one record are rows like its first. An address may have a comma on each line."""
    mark = dialect.delimiter
    # Whoever doubles a quote means the ones around it.
    if len(lines) < 2 or lines[0].count(mark) != count - 1 or any('""' in line for line in lines[1:-1]):
        return False

    def figures(line: str) -> set[int]:
        cells = enumerate(line.replace('"', "").split(mark))
        return {at for at, cell in cells if kind_of_cell(cell) in ("number", "day", "code")}

    first = figures(lines[0])
    whole = [line for line in lines[1:] if line.count(mark) == count - 1]
    if first and count > 2:
        alike = [line for line in whole if first & figures(line)]
    else:
        is_prose = mark in ",;" and not dialect.skips_spaces
        alike = [line for line in whole if first <= figures(line) and not (is_prose and mark + " " in line)]
    return 3 * len(alike) >= 2 * (len(lines) - 1)
