"""The reader of CSV and TSV: it finds the delimiter and the header, and gives batches of whole records."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import Struct

from rulelang.formats.common.base import BadRecord, Batch, ReadOptions
from rulelang.formats.common.chunks import Chunks, last_line_end
from rulelang.formats.common.dialect import Dialect, UnclosedQuote
from rulelang.formats.common.errors import FileError
from rulelang.formats.common.grid import Grid
from rulelang.formats.common.header import SEARCHED_ROWS, Header, count_wanted, find_header, width
from rulelang.formats.common.streams import Stream
from rulelang.values.errors import EvalError
from rulelang.values.paths import Record
from rulelang.values.text import SPACES
from rulelang.values.types import TEXT
from rulelang.wording import counted

DELIMITERS = ",;\t|"


class _Candidate(Struct):
    """The first rows of a file under one dialect, with a score for how well that fits."""

    dialect: Dialect
    rows: list[list[str]]
    texts: list[str]
    header: int | None
    score: tuple[float, ...]  # the first is how many wanted names the header holds
    unclosed: UnclosedQuote | None


def _candidate(text: str, dialect: Dialect, options: ReadOptions, wanted: Sequence[str]) -> _Candidate:
    rows, texts, unclosed = [], [], None
    try:
        for row, row_text in islice(dialect.rows_by_cell(text), SEARCHED_ROWS + (options.header_row or 0)):
            rows.append(row)
            texts.append(row_text)
    except UnclosedQuote as error:
        unclosed = error
    at = find_header(rows, options, wanted)
    if at is None:
        return _Candidate(dialect, rows, texts, None, (0,), unclosed)
    names = rows[at]
    spaced = len(names) > 1 and all(cell.startswith(" ") for cell in names[1 : max(width(names), 2)])
    if spaced and not dialect.skips_spaces and dialect.delimiter != " ":
        return _candidate(text, Dialect(dialect.delimiter, True), options, wanted)
    below = [row for row in rows[at + 1 :] if width(row)]
    fitting = sum(width(row) <= len(names) <= len(row) for row in below) / len(below) if below else 1
    is_table = len(names) > 1
    score = (count_wanted(names, wanted), is_table and fitting >= 0.5, -at, is_table, fitting, len(names))
    return _Candidate(dialect, rows, texts, at, score, unclosed)


def _never_closes(name: str, line: int) -> FileError:
    hint = 'close it; a quote inside a quoted cell is written twice, as in "5"" disk"'
    return FileError(f"{name}: the quote that opens a cell on line {line} never closes", hint)


class DelimitedReader(Grid):
    """A reader of delimited text."""

    def __init__(self, stream: Stream, options: ReadOptions, wanted: Sequence[str], default: str) -> None:
        self.name = stream.name
        self._chunks = Chunks(stream, options.encoding)
        # One column shows no delimiter, and where commas are decimal marks they are none.
        default = ";" if default == options.decimal else default
        candidate, sep_line = self._find_header(options, wanted if options.has_header else (), default)
        header = Header(self.name, candidate.rows, candidate.header, options)
        self.dialect = candidate.dialect
        self.delimiter = candidate.dialect.delimiter
        self.columns, self.notes, self.header_row = header.columns, header.notes, header.rows_above
        self.types = dict.fromkeys(self.columns, TEXT)
        self._chunks.take(len((sep_line + "".join(candidate.texts[: header.rows_above])).encode()))
        # A blank cell past the last column may be a shifted row, unless the whole file has it.
        self.most_cells = 0 if candidate.header is None else len(candidate.rows[candidate.header])
        below = [row for row in candidate.rows[header.rows_above :] if width(row)]
        if below and all(width(row) <= len(self.columns) < len(row) for row in below):
            self.most_cells = max(self.most_cells, *map(len, below))

    def _find_header(
        self, options: ReadOptions, wanted: Sequence[str], default: str
    ) -> tuple[_Candidate, str]:
        """Reads no further than it must, as the rest of a pipe may be long in coming."""
        chunks = self._chunks
        while True:
            chunks.read_more()
            chunks.refuse_huge_record(last_line_end)
            text = chunks.pending[: None if chunks.ended else last_line_end(chunks.pending)].decode()
            stated = re.match(r'(?i)"?sep=([ -~\t])"?\1*(?:\r\n?|\n)', text)
            sep_line = stated[0] if stated and not options.header_row else ""
            delimiters = options.delimiter or (
                stated[1] if stated else default + DELIMITERS.replace(default, "")
            )
            present = [mark for mark in delimiters if mark in text or mark == delimiters[0]]
            candidates = [
                _candidate(text[len(sep_line) :], Dialect(mark), options, wanted) for mark in present
            ]
            best = max(candidates, key=lambda candidate: candidate.score)
            found = best.header is not None and best.score[0] == len(wanted)
            if found or chunks.ended or (best.header is not None and len(best.rows) >= SEARCHED_ROWS):
                if best.unclosed and not found:
                    raise _never_closes(self.name, best.unclosed.lines_before + 1 + bool(sep_line))
                return best, sep_line

            chunks.refuse_huge_record(lambda _: 0)

    def batches(self, names: Sequence[str]) -> Iterator["DelimitedBatch"]:
        for line, data in self._chunks.cut(self.dialect.last_end):
            yield DelimitedBatch(self, names, data, line)

    def numbered_rows(self) -> Iterator[tuple[int, list[str | None] | BadRecord]]:
        rows = (row for batch in self.batches(self.columns) for row in batch.rows())
        return ((number, row) for number, row in enumerate(rows, self.header_row + 1) if row is not None)


class DelimitedBatch(Batch):
    """Whole rows of delimited text, as UTF-8. `line` is the number of the first in its file."""

    def __init__(self, input: DelimitedReader, names: Sequence[str], data: bytes, line: int) -> None:
        self.input = input
        self.names = names
        self.data = data
        self.line = line

    def records(self) -> Iterator[Record | BadRecord]:
        names = self.names
        for row in self.rows():
            if row is not None:
                yield row if isinstance(row, BadRecord) else dict(zip(names, row, strict=False))

    def rows(self) -> Iterator[list[str | None] | BadRecord | None]:
        """None stands for a blank row."""
        count, most = len(self.names), self.input.most_cells
        try:
            for row, text in self.input.dialect.rows(self.data.decode()):
                if not (row and row[0].strip(SPACES)) and not width(row):
                    # With one column, only its quotes tell a record with an empty cell from a blank line.
                    yield [row[0] or None] if count == len(row) == 1 and '"' in text else None
                elif len(row) == count or width(row) <= count < len(row) <= most:
                    yield [cell or None for cell in row[:count]]
                else:
                    yield BadRecord.of_text(text.rstrip("\r\n"), _ragged(len(row), count))
        except UnclosedQuote as error:
            raise _never_closes(self.input.name, self.line + error.lines_before) from None


def _ragged(found: int, wanted: int) -> EvalError:
    hint = "put quotes around a cell that holds the delimiter" if found > wanted else None
    return EvalError(f"the row has {counted(found, 'cell')}, but the header has {wanted:,}", hint=hint)
