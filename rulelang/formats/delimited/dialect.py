"""The syntax of delimited text: where records and cells end.

It is that of Python's `csv`, with two differences where that module would change data in silence:
`"Big" disk` keeps its quotes, and a quote that swallows lines and ends inside a cell never closed.
"""

import csv
import io
import re
from collections.abc import Iterator
from functools import cache

from rulelang.formats.read_log import lines_of
from rulelang.formats.text.chunks import last_line_end

# A quoted cell, by the option `quotes`.
_QUOTED = {"double": '"(?:[^"]++|"")*+"', "backslash": r'"(?:[^"\\]++|\\[\s\S]|"")*+"', "none": "(?!)"}
_NEAR_BYTES = 4_096
_unescaped = re.compile(r'\\([\\"])|"(")').sub


class UnclosedQuote(Exception):
    """A quoted cell that has no closing quote."""

    def __init__(self, lines_before: int) -> None:
        self.lines_before = lines_before


class Dialect:
    """A parser of delimited text with one delimiter."""

    def __init__(self, delimiter: str, skips_spaces: bool, quotes: str) -> None:
        self.delimiter = delimiter
        self.skips_spaces = skips_spaces  # a space follows each delimiter
        self.quotes = quotes
        mark, lead, quoted = re.escape(delimiter), " *+" if skips_spaces else "", _QUOTED[quotes]
        rest, unquoted = rf"[^{mark}\r\n]*+", "" if quotes == "none" else '(?!")'
        self._cell = re.compile(rf"{lead}(?:({quoted})|{unquoted})({rest})({mark}|\r\n?|\n|\Z)").match
        cell = rf"{lead}(?:{quoted}|{unquoted}){rest}"
        self._row = rf"{cell}(?:{mark}{cell})*+"
        self._closed = rf'(?:[^"]++|(?<=[^{mark}\r\n])"|{quoted})*+'.encode()
        # Whether it closes a cell or is a stray one, no quote is open behind this.
        self._settling_quote = rf'[^{mark}\r\n"\\]"(?!")'.encode()

    def has_quotes(self, data: bytes) -> bool:
        return self.quotes != "none" and b'"' in data

    def last_end(self, data: bytes) -> int:
        """Where the last whole record ends."""
        end = last_line_end(data)
        if not self.has_quotes(data) or (not self.skips_spaces and self._is_closed(data, end)):
            return end
        found = re.match(rf"(?:{self._row}(?:\r\n?|\n))*+".encode(), data)
        return found.end() if found else 0

    def _is_closed(self, data: bytes, end: int) -> bool:
        near_the_last = max(data.rfind(b'"', 0, end) - _NEAR_BYTES, 0)
        settled = re.compile(self._settling_quote).search(data, near_the_last, end)
        return bool(re.compile(self._closed).fullmatch(data, settled.end() if settled else 0, end))

    def row_texts(self, text: str) -> list[str]:
        """The text of each row, without its line end. A quote that never closes takes all the rest."""
        if self.quotes == "none" or '"' not in text:
            return lines_of(text)
        return re.findall(rf"({self._row}(?=[\r\n]|\Z)|[\s\S]++)(?:\r\n?|\n|\Z)", text)

    def rows(self, text: str) -> Iterator[tuple[list[str], str]]:
        """The cells and the text of each row, blank ones too. Raises UnclosedQuote."""
        if self.quotes == "backslash" and "\\" in text:
            yield from self.rows_by_cell(text)
            return
        lines = io.StringIO(text, newline="").readlines()
        reader = csv.reader(
            lines,
            delimiter=self.delimiter,
            skipinitialspace=self.skips_spaces,
            quoting=csv.QUOTE_NONE if self.quotes == "none" else csv.QUOTE_MINIMAL,
            strict=True,
        )
        done = 0
        try:
            for row in reader:
                start, done = done, reader.line_num
                yield row, lines[start] if done == start + 1 else "".join(lines[start:done])
        except csv.Error:  # a stray quote, or a cell past `csv.field_size_limit`, which is the host's to set
            yield from self.rows_by_cell(text, sum(map(len, lines[:done])))

    def rows_by_cell(self, text: str, start: int = 0) -> Iterator[tuple[list[str], str]]:
        """As `rows`, slower, and for any text."""
        row: list[str] = []
        offset = start
        while row or offset < len(text):
            found = self._cell(text, offset)
            quoted, rest, end = found.groups() if found else ('"\n', "?", "")
            if quoted is None:
                row.append(rest)
            elif not rest.strip(" \t"):
                inner = quoted[1:-1]
                row.append(
                    (inner.replace('""', '"') if self.quotes == "double" else _unescaped(r"\1\2", inner))
                    + rest
                )
            elif "\n" in quoted or "\r" in quoted:
                raise UnclosedQuote(text.count("\n", 0, offset) or text.count("\r", 0, offset))
            else:
                row.append(quoted + rest)
            assert found is not None
            offset = found.end()
            if end != self.delimiter:
                yield row, text[start:offset]
                row, start = [], offset


@cache
def dialect_of(delimiter: str, skips_spaces: bool = False, quotes: str | None = None) -> Dialect:
    return Dialect(delimiter, skips_spaces, quotes or "double")
