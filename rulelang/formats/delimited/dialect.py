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
from rulelang.formats.streams import HUGE_BYTES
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
        # Whether they close a cell or are stray, no quote is open behind an odd number of these.
        self._settling_quote = rf'[^{mark}\r\n"\\]"(?:"")*+(?!")'.encode()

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
        # StringIO and `csv` would each hold a huge record at four bytes for a character.
        if len(text) > HUGE_BYTES or (self.quotes == "backslash" and "\\" in text):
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
            if not found:
                raise UnclosedQuote(_lines_before(text, offset))
            # By its span, as a group would be one more copy of a cell that may be huge.
            (opening, closed), rest, end = found.span(1), found[2], found[3]
            if opening < 0:
                row.append(rest)
            elif not rest.strip(" \t"):
                row.append(self._unquoted(text[opening + 1 : closed - 1]) + rest)
            elif "\n" in found[1] or "\r" in found[1]:
                raise UnclosedQuote(_lines_before(text, offset))
            else:
                row.append(found[1] + rest)
            offset = found.end()
            if end != self.delimiter:
                yield row, text[start:offset]
                row, start = [], offset

    def _unquoted(self, inner: str) -> str:
        return inner.replace('""', '"') if self.quotes == "double" else _unescaped(r"\1\2", inner)


def _lines_before(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) or text.count("\r", 0, offset)


@cache
def dialect_of(delimiter: str, skips_spaces: bool = False, quotes: str | None = None) -> Dialect:
    return Dialect(delimiter, skips_spaces, quotes or "double")
