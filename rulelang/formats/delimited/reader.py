"""The reader of CSV and TSV, which gives batches of whole records."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial

from rulelang.formats.base import ERROR_FIELDS, BadRecord, TextBatch
from rulelang.formats.delimited.dialect import Dialect, UnclosedQuote
from rulelang.formats.delimited.formulas import unmarked, unmarked_rows
from rulelang.formats.delimited.layout import Layout, find_layout
from rulelang.formats.delimited.quotes import check_quotes, never_closes
from rulelang.formats.delimited.row_search import NeedleFilter, RowSearch, by_single_bytes
from rulelang.formats.delimited.thousands import ThousandsCheck
from rulelang.formats.errors import FileError, Misread, Remedy
from rulelang.formats.grid.cells import Block, Grid, blocks_of
from rulelang.formats.grid.first_rows import FIRST_ROWS, check_header
from rulelang.formats.grid.header import Header
from rulelang.formats.grid.kinds import Row, width
from rulelang.formats.grid.odd_rows import OddRows, TextRow
from rulelang.formats.grid.skip_patterns import skip_pattern
from rulelang.formats.options import ReadOptions
from rulelang.formats.read_log import ReadLog
from rulelang.formats.streams import Stream
from rulelang.formats.text.chunks import Chunks, line_count
from rulelang.values.errors import EvalError
from rulelang.values.paths import Record
from rulelang.values.text import SPACES
from rulelang.values.types import TEXT
from rulelang.wording import counted

_FIRST_BYTES = 1_024
# The cells of so much text stay in the processor's cache while each pass goes over them.
_PIECE_BYTES = 1 << 16


class DelimitedReader(Grid):
    """A reader of delimited text."""

    def __init__(self, stream: Stream, options: ReadOptions, wanted: Sequence[str], default: str) -> None:
        self.name = stream.name
        self.log = ReadLog(stream.name, options.skip)
        self.pads = options.short_rows == "pad"
        self.needle_filter: NeedleFilter = by_single_bytes  # an engine may have a quicker one
        self._stream, self._options = stream, options
        self._wanted = wanted if options.has_header else ()
        stream.keep_copy()
        self._chunks = Chunks(stream, options.encoding)
        # One column shows no delimiter, and where commas are decimal marks they are none.
        default = ";" if default == options.decimal else default
        layout, sep_line = find_layout(self._chunks, options, self._wanted, default)
        self.dialect, self.delimiter = layout.dialect, layout.dialect.delimiter
        self.sep_lines = len(sep_line[:1])
        self.header_row = len(layout.rows) if layout.header is None else layout.header + options.has_header
        self._head, above = layout.rows[: self.header_row], layout.texts[: self.header_row]
        self._header = (
            (layout.names, above[-1].rstrip("\r\n")) if layout.names and options.has_header else None
        )
        self._refuse_nulls(layout.names)
        self._header_bytes = len(self._chunks.take(len((sep_line + "".join(above)).encode())))
        header = Header(self.log, layout.rows, layout.header, options, least=self._filled_width(layout))
        self.columns, self.labels = header.columns, header.labels
        self._is_escaped = set(ERROR_FIELDS) <= set(self.columns)  # an errors file reads back as it came
        if self._is_escaped:
            self.columns = tuple(map(unmarked, self.columns))
        self.types = dict.fromkeys(self.columns, TEXT)
        self.log.skipped += sum(
            not row and bool(text.strip()) for row, text in zip(self._head, above, strict=True)
        )
        # A blank cell past the last column may be a shifted row, unless the whole file has it.
        self.most_cells = len(layout.names)
        below = [row for row in layout.rows[self.header_row :] if width(row)]
        if below and all(width(row) <= len(self.columns) < len(row) for row in below):
            self.most_cells = max(self.most_cells, *map(len, below))
        if layout.found < len(self._wanted):  # this explains a missing field better than its own message
            self._check_header()

    def _refuse_nulls(self, names: Row) -> None:
        if (text := "".join(names)).count("\0") > len(text) // 3 and not self._options.encoding:
            encoding = '"utf-16-be"' if text[0] == "\0" else '"utf-16-le"'
            remedy = Remedy("for UTF-16", "encoding", encoding)
            raise Misread(
                "encoding", self.name, "its header holds null characters", [remedy], self.header_row
            )

    def _filled_width(self, layout: Layout) -> int:
        """How many columns have a value in any row. Only blank headings at the end leave that open."""
        most, filled = len(layout.names), width(layout.names)
        mark = re.escape(self.dialect.delimiter)
        for data in self._every_chunk() if self._header and filled < most else ():
            if filled == most:
                break
            # A line that ends in so many delimiters has no value there.
            ending = (mark * (most - filled)).encode()
            other_end = rb"\n(?<!%b\n)(?<!%b\r\n)(?<!\n\n)" % (ending, ending)
            if b"\n" not in data or re.search(other_end, data if data.endswith(b"\n") else data + b"\n"):
                widths = (width(row) for _, row, _ in self._rows_of([data]))
                filled = max([filled, *(each for each in widths if each <= most)])
        return filled

    def _every_chunk(self) -> Iterator[bytes]:
        """The text below the header, read again. A fault in it is left to the main reading."""
        if self._chunks.ended and self._chunks.taken == self._header_bytes:
            yield self._chunks.pending
        elif again := self._stream.opened_again():
            with closing(again), suppress(FileError):
                chunks = Chunks(again, self._options.encoding)
                while len(chunks.pending) < self._header_bytes and not chunks.ended:
                    chunks.read_more()
                chunks.take(self._header_bytes)
                yield from chunks.cut(self.dialect.last_end)

    def _every_row(self) -> Iterator[TextRow]:
        return self._rows_of(self._every_chunk())

    def _rows_of(self, chunks: Iterable[bytes]) -> Iterator[TextRow]:
        """Those that are neither blank nor skipped."""
        rows = (
            row for data in chunks for part in self._parts(data) for row in self.dialect.rows(part.decode())
        )
        with suppress(UnclosedQuote):
            for number, (row, text) in enumerate(rows, self.header_row + self.sep_lines + 1):
                if width(row) and not self._options.skips(text := text.rstrip("\r\n")):
                    yield number, row, text

    def _parts(self, data: bytes) -> Iterator[bytes]:
        """A chunk with its first rows apart, as often no others are asked for."""
        end = self.dialect.last_end(data[:_FIRST_BYTES].removesuffix(b"\r"))
        yield data[:end]
        yield data[end:]

    def _check_header(self) -> None:
        if self._header:
            check_header(
                self.name, self._head, self._every_row(), self._options, self._wanted, self.sep_lines
            )

    def batches(self, names: Sequence[str], keeps_numbers: bool = False) -> Iterator["DelimitedBatch"]:
        """If it `keeps_numbers`, a row that is skipped leaves a blank one in its place."""
        for data, line in self._checked_chunks():
            if keeps_numbers and self.log.may_skip(data):
                rows = self.dialect.row_texts(data.decode())
                data = "\n".join(["" if self._options.skips(row) else row for row in rows]).encode()
            elif self.log.may_skip(data):
                data = "\n".join(self.log.without_skipped(self.dialect.row_texts(data.decode()))).encode()
            data = unmarked_rows(data, self.dialect.delimiter) if self._is_escaped else data
            yield DelimitedBatch(self, names, data, line)

    def _checked_chunks(self) -> Iterator[tuple[bytes, Callable[[], int]]]:
        """Each chunk, once it has shown no misread. All of a file is judged before its last chunk comes."""
        name, options, count = self.name, self._options, len(self.columns)
        judge = OddRows(
            name, self.columns, self._header, options, self.dialect.delimiter, self.pads, self._every_row
        )
        search = RowSearch(judge, self.dialect, self._header, options, self._every_chunk)
        thousands = ThousandsCheck(name, self.dialect, self.columns, options)
        lines, is_finished, has_odd_rows = 0, False, count > 0 and not options.has_only_records

        def finish() -> None:
            if lines <= FIRST_ROWS:
                self._check_header()
            if has_odd_rows:
                search.finish()
                judge.look_at_first(self._every_row())
            thousands.finish(self._every_chunk)

        for data in self._chunks.cut(self.dialect.last_end):
            line = self._chunks.line_finder()
            if options.quotes is None:
                check_quotes(name, data, self.dialect, count, line)
            if lines <= FIRST_ROWS and (lines := lines + line_count(data[: 1 << 16])) > FIRST_ROWS:
                self._check_header()
            if has_odd_rows:
                search.look_at(data, self.needle_filter)
            thousands.look_at(data)
            if is_finished := self._chunks.ended:
                finish()
            yield data, line
        if not is_finished:
            finish()

    def numbered_rows(self) -> Iterator[tuple[int, list[str | None] | BadRecord]]:
        rows = (row for batch in self.batches(self.columns) for row in batch.rows())
        return ((number, row) for number, row in enumerate(rows, self.header_row + 1) if row is not None)

    def blocks(self, positions: Sequence[int]) -> Iterator[Block | tuple[int, BadRecord]]:
        first, step = self.header_row + 1, len(self.columns) + 1
        batches = self.batches(self.columns, keeps_numbers=True)
        for batch in (piece for whole in batches for piece in whole.pieces()):
            if (cells := batch.plain_cells()) is None:
                rows = list(enumerate(batch.rows(), first))
                yield from blocks_of([(number, row) for number, row in rows if row is not None], positions)
                first += len(rows)
            else:
                numbers = range(first, first := first + len(cells) // step)
                yield numbers, [cells[at::step] for at in positions]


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

    def pieces(self) -> Iterator["DelimitedBatch"]:
        """The same rows, in small batches."""
        data, start = self.data, 0

        def line_at(offset: int) -> int:
            return self.line() + line_count(data[:offset])

        while start < len(data):
            piece = data[start : start + _PIECE_BYTES].removesuffix(b"\r")
            length = self.input.dialect.last_end(piece) if start + _PIECE_BYTES < len(data) else 0
            end = start + length if length else len(data)
            yield DelimitedBatch(self.input, self.names, data[start:end], partial(line_at, start))
            start = end

    def plain_cells(self) -> list[str] | None:
        """All the cells, with a line end after each row's; None unless all rows are full and unquoted."""
        mark, count = self.input.dialect.delimiter, len(self.names)
        text = self.data.decode()
        text = (text.replace("\r\n", "\n") if "\r" in text else text).removesuffix("\n")
        if not text or any(sign in text for sign in '"\r\\') or self.input.dialect.skips_spaces:
            return None
        cells, lines = f"{text}\n".replace("\n", f"{mark}\n{mark}").split(mark), text.count("\n") + 1
        cells.pop()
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
            raise never_closes(self.input.name, self.line() + error.lines_before) from None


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
