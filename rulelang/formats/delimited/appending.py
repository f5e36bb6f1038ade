"""Appending to CSV and TSV. New rows take the earlier file's order of columns, delimiter and line ends."""

import re
from collections.abc import Iterator, Sequence
from typing import IO

from rulelang.formats.appending import cannot_append, matched_columns
from rulelang.formats.base import OutputSchema
from rulelang.formats.delimited.dialect import UnclosedQuote, dialect_of
from rulelang.formats.delimited.formulas import unmarked
from rulelang.formats.delimited.layout import DELIMITERS
from rulelang.formats.delimited.rows import csv_line
from rulelang.formats.streams import Stream
from rulelang.formats.text.chunks import Chunks

_BOM = b"\xef\xbb\xbf"


def delimiter_of(stream: Stream, own: str) -> str:
    """That of a written file. `own` is the one that this run writes."""
    header = re.match(rb"[^\r\n]*", re.sub(rb'"[^"]*"', b"", stream.peek()[: 1 << 16]))
    text = header[0].decode(errors="replace") if header else ""
    return own if own in text else max(own + DELIMITERS, key=text.count)


class _Table:
    """A written file, whose header has been read."""

    def __init__(self, stream: Stream, delimiter: str) -> None:
        self.name, self.delimiter = stream.name, delimiter
        self.bom = _BOM * stream.peek().startswith(_BOM)
        self._dialect = dialect_of(delimiter)
        self._chunks = Chunks(stream, None).cut(self._dialect.last_end)
        first = next(self._chunks, b"").decode()
        self.headings, self.header = next(self._rows(first), ([], ""))
        self._first = first[len(self.header) :].encode()

    def _rows(self, text: str) -> Iterator[tuple[list[str], str]]:
        try:
            yield from self._dialect.rows(text)
        except UnclosedQuote:
            raise cannot_append(self.name, "a quote in it never closes", "close it") from None

    def chunks(self) -> Iterator[bytes]:
        yield self._first
        yield from self._chunks

    def copy(self, file: IO[bytes], end: bytes) -> None:
        """Write the rows as they are, with a line end after the last."""
        last = b""
        for last in filter(None, self.chunks()):
            file.write(last)
        if last and self._dialect.last_end(last + end) < len(last + end):
            raise cannot_append(self.name, "a quote in it never closes", "close it")
        file.write(b"" if last[-1:] in b"\r\n" else end)

    def rewrite(self, file: IO[bytes], positions: Sequence[int | None], delimiter: str, end: str) -> None:
        """Write the cells at these positions."""
        for chunk in self.chunks():
            rows = [row for row, text in self._rows(chunk.decode()) if text.strip("\r\n")]
            if any(len(row) != len(self.headings) for row in rows):
                raise cannot_append(
                    self.name, "a row in it has more or fewer cells than the header", "correct it"
                )
            cells = (["" if at is None else row[at] for at in positions] for row in rows)
            file.write("".join([csv_line(row, delimiter) + end for row in cells]).encode())


def append(earlier: Stream, added: Stream, file: IO[bytes], schema: OutputSchema, default: str) -> None:
    own = schema.delimiter or default
    old, new = _Table(earlier, delimiter_of(earlier, own)), _Table(added, own)
    _, positions = matched_columns(
        old.name, [*map(unmarked, old.headings)], [*map(unmarked, new.headings)], schema
    )
    count, header = len(old.headings), old.header.rstrip("\r\n")
    end = old.header[len(header) :] or "\n"
    if extra := [new.headings[at] for at in positions[count:] if at is not None]:
        file.write(old.bom + (csv_line([*old.headings, *extra], old.delimiter) + end).encode())
        old.rewrite(file, [*range(count), *[None] * len(extra)], old.delimiter, end)
    elif count:
        file.write(old.bom + (header + end).encode())
        old.copy(file, end.encode())
    if positions == list(range(len(new.headings))) and (old.delimiter, end) == (own, "\n"):
        new.copy(file, b"\n")
    else:
        new.rewrite(file, positions, old.delimiter, end)
