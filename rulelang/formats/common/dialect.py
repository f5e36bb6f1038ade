"""The syntax of delimited text: where records and cells end.

It is that of Python's `csv`, with two differences where that module would change data in silence:
`"Big" disk` keeps its quotes, and a quote that swallows lines and ends inside a cell never closed.
"""

import csv
import io
import re
from collections.abc import Iterator

from rulelang.formats.common.chunks import last_line_end

_QUOTED = '"(?:[^"]++|"")*+"'


class UnclosedQuote(Exception):
    """A quoted cell that has no closing quote."""

    def __init__(self, lines_before: int) -> None:
        self.lines_before = lines_before


class Dialect:
    """A parser of delimited text with one delimiter."""

    def __init__(self, delimiter: str, skips_spaces: bool = False) -> None:
        self.delimiter = delimiter
        self.skips_spaces = skips_spaces  # a space follows each delimiter
        mark, lead = re.escape(delimiter), " *+" if skips_spaces else ""
        rest = rf"[^{mark}\r\n]*+"
        self._cell = re.compile(rf'{lead}(?:({_QUOTED})|(?!"))({rest})({mark}|\r\n?|\n|\Z)').match
        cell = rf'{lead}(?:{_QUOTED}|(?!")){rest}'
        self._records = re.compile(rf"(?:{cell}(?:{mark}{cell})*+(?:\r\n?|\n))*+".encode()).match
        inside = rf"[^{mark}\r\n]"
        self._closed = re.compile(rf'(?:[^"]++|(?<={inside})"|{_QUOTED})*+'.encode()).fullmatch

    def last_end(self, data: bytes) -> int:
        """Where the last whole record ends."""
        end = last_line_end(data)
        if b'"' not in data or (not self.skips_spaces and self._closed(data, 0, end)):
            return end
        found = self._records(data)
        return found.end() if found else 0

    def rows(self, text: str) -> Iterator[tuple[list[str], str]]:
        """The cells and the text of each row, blank ones too. Raises UnclosedQuote."""
        lines = io.StringIO(text, newline="").readlines()
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=self.skips_spaces, strict=True)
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
                row.append(quoted[1:-1].replace('""', '"') + rest)
            elif "\n" in quoted or "\r" in quoted:
                raise UnclosedQuote(text.count("\n", 0, offset) or text.count("\r", 0, offset))
            else:
                row.append(quoted + rest)
            assert found is not None
            offset = found.end()
            if end != self.delimiter:
                yield row, text[start:offset]
                row, start = [], offset
