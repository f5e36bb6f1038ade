"""The reader of CSV and TSV: it finds the delimiter and the header, and gives batches of whole records."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import closing, suppress

from msgspec import Struct

from rulelang.formats.base import ERROR_FIELDS, BadRecord, TextBatch
from rulelang.formats.delimited.dialect import Dialect, UnclosedQuote, dialect_of
from rulelang.formats.delimited.formulas import unmarked, unmarked_rows
from rulelang.formats.delimited.misreads import MisreadCheck
from rulelang.formats.errors import FileError
from rulelang.formats.grid.cells import Block, Grid, blocks_of
from rulelang.formats.grid.header import Header
from rulelang.formats.grid.header_search import SEARCHED_ROWS, Row, count_wanted, find_header, width
from rulelang.formats.grid.total_row import TAIL_ROWS, check_total_row, skip_pattern
from rulelang.formats.options import ReadOptions
from rulelang.formats.read_log import ReadLog
from rulelang.formats.streams import Stream
from rulelang.formats.text.chunks import Chunks, last_line_end
from rulelang.values.errors import EvalError
from rulelang.values.paths import Record
from rulelang.values.text import SPACES
from rulelang.values.types import TEXT
from rulelang.wording import counted

DELIMITERS = ",;\t|"


class _Candidate(Struct):
    """The first rows of a file under one dialect, with a score for how well that fits."""

    dialect: Dialect
    rows: list[list[str]]  # those that `skip` matches are blank
    texts: list[str]
    header: int | None
    score: tuple[float, ...]  # the first is how many wanted names the header holds
    unclosed: UnclosedQuote | None


def _candidate(
    text: str, dialect: Dialect, options: ReadOptions, wanted: Sequence[str], most: int
) -> _Candidate:
    rows, texts, unclosed, left = [], [], None, most + (options.header_row or 0)
    try:
        for row, row_text in dialect.rows_by_cell(text):
            is_skipped = options.skips(row_text.rstrip("\r\n"))
            rows.append([] if is_skipped else row)
            texts.append(row_text)
            if not (left := left - (not is_skipped)):
                break
    except UnclosedQuote as error:
        unclosed = error
    at = find_header(rows, options, wanted)
    if at is None:
        return _Candidate(dialect, rows, texts, None, (0,), unclosed)
    names = rows[at]
    spaced = len(names) > 1 and all(cell.startswith(" ") for cell in names[1 : max(width(names), 2)])
    if spaced and not dialect.skips_spaces and dialect.delimiter != " ":
        return _candidate(text, dialect_of(dialect.delimiter, True, options.quotes), options, wanted, most)
    below = [row for row in rows[at + 1 :] if width(row)]
    fitting = sum(width(row) <= len(names) <= len(row) for row in below) / len(below) if below else 1
    is_table = len(names) > 1
    score = (
        count_wanted(names, wanted, options),
        is_table and fitting >= 0.5,
        -at,
        is_table,
        fitting,
        len(names),
    )
    return _Candidate(dialect, rows, texts, at, score, unclosed)


def _plain_start(data: bytes, options: ReadOptions, wanted: Sequence[str], default: str) -> _Candidate | None:
    """The usual file, where two rows show all: a full header with the wanted names, and a full record."""
    end = data.find(b"\n", data.find(b"\n") + 1) + 1
    if not (end and wanted) or options.header:
        return None
    dialect = dialect_of(options.delimiter or default, False, options.quotes)
    found = _candidate(data[:end].decode(), dialect, options, wanted, 2)
    widths = {count for row in found.rows for count in (len(row), width(row))}
    is_full = len(found.rows) == 2 and len(widths) == 1 and min(widths) > 1
    return found if is_full and found.header == 0 and found.score[0] == len(wanted) else None


class UnclosedQuoteError(FileError):
    """A quote that runs to the end of the input."""


def _never_closes(name: str, line: int) -> FileError:
    hint = (
        "close it; a quote inside a quoted cell is written twice, "
        'as in "5"" disk". If no cell is quoted, write '
        "`file { quotes: none }` or pass --quotes none; for quotes behind a backslash, `quotes: backslash`"
    )
    return UnclosedQuoteError(f"{name}: the quote that opens a cell on line {line} never closes", hint)


class DelimitedReader(Grid):
    """A reader of delimited text."""

    def __init__(self, stream: Stream, options: ReadOptions, wanted: Sequence[str], default: str) -> None:
        self.name = stream.name
        self.log = ReadLog(stream.name, options.skip)
        self.pads = options.short_rows == "pad"
        self._stream, self._options = stream, options
        self._chunks = Chunks(stream, options.encoding)
        # One column shows no delimiter, and where commas are decimal marks they are none.
        default = ";" if default == options.decimal else default
        candidate, sep_line = self._find_header(options, wanted if options.has_header else (), default)
        header = Header(self.log, candidate.rows, candidate.header, options)
        self.dialect = candidate.dialect
        self.delimiter = candidate.dialect.delimiter
        self.columns, self.labels, self.header_row = header.columns, header.labels, header.rows_above
        self._is_escaped = set(ERROR_FIELDS) <= set(self.columns)  # an errors file reads back as it came
        if self._is_escaped:
            self.columns = tuple(map(unmarked, self.columns))
        self.sep_lines = len(sep_line[:1])
        self.types = dict.fromkeys(self.columns, TEXT)
        above = candidate.texts[: header.rows_above]
        self.preamble = above[:-1]
        self.log.skipped += sum(
            not row and bool(text.strip()) for row, text in zip(candidate.rows, above, strict=False)
        )
        self._header_bytes = len(self._chunks.take(len((sep_line + "".join(above)).encode())))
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
            if plain := _plain_start(chunks.pending, options, wanted, default):
                return plain, ""
            text = chunks.pending[: None if chunks.ended else last_line_end(chunks.pending)].decode()
            stated = re.match(r'(?i)"?sep=([ -~\t])"?\1*(?:\r\n?|\n)', text)
            sep_line = stated[0] if stated and not options.header_row else ""
            delimiters = options.delimiter or (
                stated[1] if stated else default + DELIMITERS.replace(default, "")
            )
            dialects = [
                dialect_of(mark, False, options.quotes)
                for mark in delimiters
                if mark in text or mark == delimiters[0]
            ]
            candidates = [
                _candidate(text[len(sep_line) :], each, options, wanted, SEARCHED_ROWS) for each in dialects
            ]
            best = max(candidates, key=lambda candidate: candidate.score)
            found = best.header is not None and best.score[0] == len(wanted)
            if found or chunks.ended or (best.header is not None and len(best.rows) >= SEARCHED_ROWS):
                if best.unclosed and not found:
                    raise _never_closes(self.name, best.unclosed.lines_before + 1 + bool(sep_line))
                return best, sep_line
            chunks.refuse_huge_record(lambda _: 0)

    def batches(self, names: Sequence[str]) -> Iterator["DelimitedBatch"]:
        check, last, count = MisreadCheck(self.log, self.dialect, self.columns, self._options), b"", 0
        for data in self._chunks.cut(self.dialect.last_end):
            check.look_at(data, line := self._chunks.line_finder())
            if self.log.may_skip(data):
                data = "\n".join(self.log.without_skipped(self.dialect.row_texts(data.decode()))).encode()
            data = unmarked_rows(data, self.dialect.delimiter) if self._is_escaped else data
            last, count = data, count + 1
            yield DelimitedBatch(self, names, data, line)
        if self._options.skip is None and self.columns:
            with suppress(UnclosedQuote, FileError):
                self._check_last_row(last, is_whole=count == 1)

    def _full_rows(self, text: str) -> Iterator[tuple[Row, str]]:
        count = len(self.columns)
        for row, row_text in self.dialect.rows(text):
            if 0 < width(row) <= count and (len(row) >= count or self.pads):
                yield [*row[:count], *[""] * (count - len(row))], row_text

    def _check_last_row(self, last: bytes, is_whole: bool) -> None:
        start = len(last)
        for _ in range(TAIL_ROWS + 1):
            start = last.rfind(b"\n", 0, max(start, 0))
        tail = list(self._full_rows(last[start + 1 :].decode()))

        def every_row() -> Iterator[Row]:
            if is_whole:
                yield from (row for row, _ in self._full_rows(last.decode()))
            elif again := self._stream.opened_again():
                with closing(again):
                    chunks = Chunks(again, self._options.encoding)
                    while len(chunks.pending) < self._header_bytes and not chunks.ended:
                        chunks.read_more()
                    chunks.take(self._header_bytes)
                    for data in chunks.cut(self.dialect.last_end):
                        yield from (row for row, _ in self._full_rows(data.decode()))

        rows, text = [row for row, _ in tail], tail[-1][1].rstrip("\r\n") if tail else ""
        check_total_row(
            self.log, self.columns, rows, every_row, self._options.decimal, text, self.dialect.delimiter
        )

    def numbered_rows(self) -> Iterator[tuple[int, list[str | None] | BadRecord]]:
        rows = (row for batch in self.batches(self.columns) for row in batch.rows())
        return ((number, row) for number, row in enumerate(rows, self.header_row + 1) if row is not None)

    def blocks(self, positions: Sequence[int]) -> Iterator[Block | tuple[int, BadRecord]]:
        first, step = self.header_row + 1, len(self.columns) + 1
        for batch in self.batches(self.columns):
            if (cells := batch.plain_cells()) is None:
                rows = list(enumerate(batch.rows(), first))
                yield from blocks_of([(number, row) for number, row in rows if row is not None], positions)
                first += len(rows)
            else:
                yield range(first, first := first + len(cells) // step), [cells[at::step] for at in positions]


class DelimitedBatch(TextBatch):
    """Whole rows of delimited text, as UTF-8. `line` finds the number of the first in its file."""

    def __init__(
        self, input: DelimitedReader, names: Sequence[str], data: bytes, line: Callable[[], int]
    ) -> None:
        self.input = input
        self.names = names
        self.data = data
        self.line = line

    @property
    def layout(self) -> Hashable | None:
        """None where a quote may be left open, which would run on into the next file."""
        dialect = self.input.dialect
        ended = self.data.rstrip(b"\r\n") + b"\n" if dialect.has_quotes(self.data) else b""
        if ended and dialect.last_end(ended) < len(ended):
            return None
        return dialect, tuple(self.names), self.input.most_cells

    def count(self) -> int:
        data, mark = self.data, self.input.dialect.delimiter.encode()
        # Where each line starts with a letter or a digit, and no quote joins two, each is a record.
        if (
            b'"' in data
            or b"\r" in data
            or mark.isalnum()
            or not data[:1].isalnum()
            or re.search(rb"\n[^0-9A-Za-z]", data)
        ):
            return super().count()
        return data.count(b"\n") + (not data.endswith(b"\n"))

    def plain_cells(self) -> list[str] | None:
        """All the cells, with a line end after each row's; None unless all rows are full and unquoted."""
        mark, count = self.input.dialect.delimiter, len(self.names)
        text = self.data.decode()
        text = (text.replace("\r\n", "\n") if "\r" in text else text).removesuffix("\n")
        if not text or any(sign in text for sign in '"\r\\') or self.input.dialect.skips_spaces:
            return None
        cells, lines = [*text.replace("\n", f"{mark}\n{mark}").split(mark), "\n"], text.count("\n") + 1
        is_regular = len(cells) == lines * (count + 1) and cells[count :: count + 1].count("\n") == lines
        return cells if is_regular else None

    def records(self) -> Iterator[Record | BadRecord]:
        names = self.names
        for row in self.rows():
            if row is not None:
                yield row if isinstance(row, BadRecord) else dict(zip(names, row, strict=False))

    def rows(self) -> Iterator[list[str | None] | BadRecord | None]:
        """None stands for a blank row."""
        count, most, dialect = len(self.names), self.input.most_cells, self.input.dialect
        try:
            for row, text in dialect.rows(self.data.decode()):
                if not (row and row[0].strip(SPACES)) and not width(row):
                    # With one column, only its quotes tell a record with an empty cell from a blank line.
                    yield [row[0] or None] if count == len(row) == 1 and '"' in text else None
                elif len(row) == count:
                    yield [cell or None for cell in row] if "" in row else row  # type: ignore[misc]
                elif width(row) <= count < len(row) <= most or (len(row) < count and self.input.pads):
                    yield [cell or None for cell in row[:count]] + [None] * (count - len(row))
                else:
                    yield BadRecord.of_text(text.rstrip("\r\n"), _ragged(len(row), count, text, dialect))
        except UnclosedQuote as error:
            raise _never_closes(self.input.name, self.line() + error.lines_before) from None


def _ragged(found: int, wanted: int, text: str, dialect: Dialect) -> EvalError:
    skip = "/^#/" if text.startswith("#") else skip_pattern(text.rstrip("\r\n")[:200], dialect.delimiter)
    to_skip = f"if it is no record, write `file {{ skip: {skip} }}` or pass --skip"
    if '\\"' in text and dialect.quotes == "double":
        hint = "for quotes behind a backslash, write `file { quotes: backslash }` or pass --quotes backslash"
    elif text.startswith("#"):
        hint = to_skip
    elif found > wanted:
        hint = "put quotes around a cell that holds the delimiter"
    else:
        hint = (
            "to read the missing cells as null, "
            f"write `file {{ short rows: pad }}` or pass --short-rows pad; {to_skip}"
        )
    return EvalError(f"the row has {counted(found, 'cell')}, but the header has {wanted:,}", hint=hint)
