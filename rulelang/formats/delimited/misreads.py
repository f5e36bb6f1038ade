"""Warnings for delimited text that is valid, and still looks misread."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice

from rulelang.formats.delimited.dialect import Dialect, UnclosedQuote
from rulelang.formats.options import ReadOptions
from rulelang.formats.read_log import DataWarning, ReadLog, lines_of
from rulelang.wording import loose

# A doubtful number is judged on this many rows from there on, and in so many chunks.
_ROWS_JUDGED = 500
_TRIES = 3

_find_three_places = re.compile(rb"\.[0-9]{3}(?![0-9.,])").search
_is_doubtful = re.compile(r"[-+(]?[1-9][0-9]{0,2}\.[0-9]{3}[-)]?").fullmatch
_has_decimal_point = re.compile(
    r"[-+(]?(?:0\.[0-9]+|[0-9,]*\.(?:[0-9]{1,2}|[0-9]{4,})|[0-9,]{4,}\.[0-9]+)\)?"
).fullmatch
_has_decimal_comma = re.compile(r"[-+(]?(?:[0-9.]+,[0-9]{1,2}|[0-9]+\.[0-9.]+,[0-9]+)[-)]?").fullmatch
_ALL_BUT_QUOTES_AND_LINE_ENDS = bytes(set(range(256)) - set(b'"\r\n'))


class MisreadCheck:
    """Looks at each chunk of one input, and warns through its log."""

    def __init__(self, log: ReadLog, dialect: Dialect, columns: Sequence[str], options: ReadOptions) -> None:
        self._log = log
        self._dialect = dialect
        self._columns = columns
        self._options = options
        names = {
            loose(each)
            for name in options.may_be_numbers
            for each in (name, *options.other_names.get(name, ()))
        }
        self._numbers = [at for at, column in enumerate(columns) if loose(column) in names]
        self._tries = _TRIES if self._numbers and not options.decimal else 0

    def look_at(self, data: bytes, line: Callable[[], int]) -> None:
        has_quotes = b'"' in data
        if has_quotes and self._options.quotes is None:
            self._backslashes(data, line)
            self._swallowed_rows(data, line)
        if (
            self._tries
            and (has_quotes or self._dialect.delimiter != ",")
            and (found := _find_three_places(data))
        ):
            self._tries -= 1
            self._thousands(data, data.rfind(b"\n", 0, found.start()) + 1)

    def _warn_of_quotes(self, problem: str, reason: str, value: str) -> None:
        hint = (
            f"if {reason}, write `file {{ quotes: {value} }}` or pass "
            f"--quotes {value}; if not, `quotes: double`"
        )
        self._log.warn(DataWarning("quotes", f"{self._log.name}: {problem}", hint, ("quotes", value)))

    def _backslashes(self, data: bytes, line: Callable[[], int]) -> None:
        if b"\\" not in data:
            return
        # A cell may end in a backslash, or hold JSON with its quotes doubled.
        mark = re.escape(self._dialect.delimiter.encode())
        if found := re.search(rb'\\"(?:"(?:%b|[\r\n]|\Z)|[^"\r\n%b])' % (mark, mark), data):
            number = line() + data.count(b"\n", 0, found.start())
            self._warn_of_quotes(
                f"line {number} has a quote behind a backslash", "that escapes it", "backslash"
            )

    def _swallowed_rows(self, data: bytes, line: Callable[[], int]) -> None:
        if self._log.has_warned("quotes") or len(self._columns) < 2:
            return
        if b'"' not in data.translate(None, _ALL_BUT_QUOTES_AND_LINE_ENDS).replace(b'""', b""):
            return
        text = data.decode()
        for row in self._dialect.row_texts(text):
            if "\n" in row or "\r" in row:
                lines = [each for each in lines_of(row) if each]
                if all(each.count(self._dialect.delimiter) == len(self._columns) - 1 for each in lines):
                    number = line() + text.count("\n", 0, text.index(row))
                    problem = (
                        f"a quote on line {number} joins {len(lines):,} lines into one record, "
                        "though each is a whole row"
                    )
                    self._warn_of_quotes(problem, "no cell is quoted", "none")
                    return

    def _thousands(self, data: bytes, start: int) -> None:
        rows: list[list[str]] = []
        for offset in {0, start}:
            with suppress(UnclosedQuote):
                text = data[offset : offset + (1 << 18)].decode(errors="ignore")
                for row, _ in islice(self._dialect.rows(text), _ROWS_JUDGED):
                    rows += [[cell.strip(" $€£") for cell in row]] if len(row) >= len(self._columns) else []
        has_commas = any(_has_decimal_comma(cell) for row in rows for cell in row)
        for at in self._numbers if has_commas or self._dialect.delimiter == ";" else ():
            doubtful = next((row[at] for row in rows if _is_doubtful(row[at])), None)
            if doubtful and not any(_has_decimal_point(row[at]) for row in rows):
                where = "beside decimal commas" if has_commas else "among semicolons"
                message = f"`{self._columns[at]}` has {doubtful}, whose point is read as a decimal point"
                hint = 'write `decimal ","` or `decimal "."` at the top of the rules, or pass --decimal'
                self._log.warn(
                    DataWarning(
                        "decimal", f"{self._log.name}: {message}; {where} it may mark thousands", hint
                    )
                )
                self._tries = 0
                return
