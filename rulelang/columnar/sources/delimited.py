"""CSV as columns.

Polars' reader pads short rows and misreads stray quotes, so it sees only rows that have been shown
to be regular. The others are read by the format's own reader, and fall back.
"""

import re
from collections.abc import Sequence
from typing import cast

import polars as pl
from polars import Series

from rulelang.columnar.python_values import MAGIC_PREFIXES
from rulelang.columnar.regexes import escaped
from rulelang.columnar.series import INDEX, arange, scatter, true, where
from rulelang.columnar.sources.base import ODD_RECORD, ColumnSource, Unsupported
from rulelang.columnar.vectors import NULL, Values, Vector
from rulelang.formats.base import BadRecord
from rulelang.formats.delimited.reader import DelimitedBatch
from rulelang.formats.delimited.row_search import by_single_bytes
from rulelang.formats.errors import FileError
from rulelang.values.paths import Record

_QUOTED = '"(?:[^"]|"")*"'
# Past this a batch has so few rows that the interpreter is quicker.
_MAX_COLUMNS = 6_000
# Polars refuses a regex that counts some thousands of cells.
_MAX_MATCHED_COLUMNS = 1_000
# With more quotes than this, one regex over all the text is quicker than a look at each quote.
_SAMPLE_BYTES, _MOST_QUOTES_IN_SAMPLE = 64_000, 1_600
_LEAST_SEARCHED = 1 << 16

_find_lone_cr = re.compile(rb"\r(?!\n)").search


def _as_text(data: bytes) -> Series:
    """The text, and a null: Polars would copy a lone value at each step."""
    return Series([data, None], dtype=pl.Binary).cast(pl.String)


def needles_in(data: bytes, needles: Sequence[bytes]) -> set[bytes]:
    """The reader's NeedleFilter. Polars searches ten times as quickly as Python, and frees other threads."""
    if len(data) < _LEAST_SEARCHED:
        return by_single_bytes(data, needles)
    text, words = _as_text(data), [needle for needle in needles if len(needle) > 2]
    # One pass can rule out many needles, unless one of them is short.
    has_a_word = text.str.contains("|".join(escaped(word.decode()) for word in words))[0]
    possible = by_single_bytes(data, [each for each in needles if has_a_word or each not in words])
    return {needle for needle in possible if text.str.contains(needle.decode(), literal=True)[0]}


def _quoted_text(data: bytes, mark: str) -> str | None:
    """All that is inside quotes. None unless each quote starts a cell, ends one, or is doubled in one."""
    pieces = _as_text(data).str.split('"').head(1).explode()
    outside = pieces.gather_every(2)
    if (
        len(pieces) % 2
        and outside[1:].str.head(1).is_in(["", mark, "\r", "\n"]).all()
        and outside[:-1].str.tail(1).is_in(["", mark, "\n"]).all()
    ):
        return cast(str, pieces.gather_every(2, 1).str.join("")[0])
    return None


class DelimitedSource(ColumnSource):
    """A batch of CSV rows as columns of text."""

    has_cells = True

    def __init__(self, batch: DelimitedBatch) -> None:
        super().__init__()
        self.names = batch.names
        self._places = {name: at for at, name in enumerate(self.names)}
        self._batch = batch
        self._dialect = batch.input.dialect
        self._is_ascii = batch.data.isascii()
        self._lacks = frozenset("" if b'"' in batch.data else f'"\r\n{self._dialect.delimiter}')
        self._odd: dict[int, Record | BadRecord] = {}
        self._unpadded: dict[str, Values] = {}
        if not self.names or (self._dialect.delimiter.isspace() and self._dialect.skips_spaces):
            raise Unsupported(ODD_RECORD)
        if max(len(self.names), batch.input.most_cells) > _MAX_COLUMNS:
            raise Unsupported(f"the input has more than {_MAX_COLUMNS:,} columns")
        self._has_quotes = self._dialect.has_quotes(data := batch.data)
        if self._has_quotes and self._dialect.quotes == "backslash" and b"\\" in data:
            data = self._with_doubled_quotes(data)
        elif b'"' in data and self._dialect.skips_spaces and not self._has_quotes:
            raise Unsupported(ODD_RECORD)
        frame = self._all_regular(data)
        frame, odd = (frame, {}) if frame is not None else self._row_by_row(data.decode())
        self._frame = self._without_blank_rows(frame, odd)
        self.size = len(self._frame)
        self.mark_fallback(Series(list(self._odd), dtype=INDEX), ODD_RECORD)

    def _matched_count(self) -> int:
        """The count of columns, for a regex."""
        if max(len(self.names), self._batch.input.most_cells) > _MAX_MATCHED_COLUMNS:
            raise Unsupported(f"quotes or odd rows, in more than {_MAX_MATCHED_COLUMNS:,} columns")
        return len(self.names)

    def _with_doubled_quotes(self, data: bytes) -> bytes:
        """Regular rows with quotes behind a backslash, as Polars reads them."""
        mark, count = escaped(self._dialect.delimiter), self._matched_count()
        cell = rf'(?:"(?:[^"\\]|\\(?s:.)|"")*"|[^"\\{mark}\r\n]*)'
        whole = _as_text(data if data.endswith(b"\n") else data + b"\n")
        if count < 2 or not whole.str.contains(rf"\A(?:{cell}(?:{mark}{cell}){{{count - 1}}}\r?\n)*\z")[0]:
            raise Unsupported(ODD_RECORD)
        return cast(bytes, whole.str.replace_many(["\\\\", '\\"'], ["\\", '""']).cast(pl.Binary)[0])

    def _read(self, data: bytes, has_more_cells: bool = False) -> pl.DataFrame:
        names = [str(number) for number in range(len(self.names))]
        has_quotes, mark = self._has_quotes and b'"' in data, self._dialect.delimiter
        # Polars counts the columns in the first row, and takes some first bytes for a sign of compression.
        needs_lead = self._batch.input.pads or data.startswith(MAGIC_PREFIXES)
        lead = f"é{mark * (len(names) - 1)}\n".encode() if needs_lead else b""
        frame = pl.read_csv(
            lead + data,
            has_header=False,
            separator=mark,
            quote_char='"' if has_quotes else None,
            schema=dict.fromkeys(names, pl.String),
            truncate_ragged_lines=has_more_cells,
            extra_columns="ignore" if has_more_cells else "raise",
            raise_if_empty=False,
            null_values="" if has_quotes else None,  # a quoted empty cell too
        )
        return pl.DataFrame([cells.rechunk() for cells in frame.slice(bool(lead))])

    def _regular_row(self) -> str:
        mark, count = escaped(self._dialect.delimiter), self._matched_count()
        quote = '"' * self._has_quotes
        plain = rf"[^{quote}{mark}\r\n]*"
        if count == 1 and not quote:
            return rf'[^\S\r\n{mark}]*[^"\s{mark}]{plain}'
        if count == 1:  # an empty cell could not be told from a blank line
            return rf'(?:"\s*(?:[^"\s]|"")(?:[^"]|"")*"|[^\S\r\n{mark}]*[^"\s{mark}]{plain})'
        cell = f"(?:{' *' * self._dialect.skips_spaces}{_QUOTED}|{plain})" if quote else plain
        spare = max(self._batch.input.most_cells - count, 0)
        least = 1 if self._batch.input.pads else count - 1
        return f"{cell}(?:{mark}{cell}){{{least},{count - 1}}}(?:{mark}){{0,{spare}}}"

    def _all_regular(self, data: bytes) -> pl.DataFrame | None:
        count = len(self.names)
        if self._dialect.skips_spaces or self._batch.input.most_cells > count:
            return None
        data = data if data.endswith(b"\n") else data + b"\n"
        is_dense = self._has_quotes and data.count(b'"', 0, _SAMPLE_BYTES) > _MOST_QUOTES_IN_SAMPLE
        has_lone_cr = b"\r" in data and _find_lone_cr(data)
        if count == 1 or is_dense or (self._has_quotes and has_lone_cr):
            is_regular = _as_text(data).str.contains(rf"\A(?:{self._regular_row()}\r?\n)*\z")[0]
            return self._read(data) if is_regular else None
        mark = self._dialect.delimiter
        if has_lone_cr or (quoted := _quoted_text(data, mark) if self._has_quotes else "") is None:
            return None
        try:
            frame = self._read(data)
        except pl.exceptions.PolarsError:
            return None
        # A long row has raised, so only a short one can still hide, and it shows in the last column.
        if self._batch.input.pads or not frame[:, -1].null_count():
            return frame
        return frame if data.count(mark.encode()) - quoted.count(mark) == len(frame) * (count - 1) else None

    def _rows(self, text: str) -> Series:
        """The text of each row that is not empty."""
        mark, lead = escaped(self._dialect.delimiter), " *" * self._dialect.skips_spaces
        # As the format reads it: a cell that starts with a quote runs on to the closing one.
        cell = (
            rf'{lead}(?:{_QUOTED}(?:[^"{mark}\r\n][^{mark}\r\n]*)?|[^"{lead[:1]}{mark}\r\n][^{mark}\r\n]*)?'
        )
        text += "\n"
        if self._has_quotes:
            rows = Series([text]).str.extract_all(rf"{cell}(?:{mark}{cell})*[\r\n]").explode()
            if rows.str.len_chars().cast(pl.Int64).sum() != len(text):
                raise Unsupported("a quote does not close")
            rows = rows.str.head(-1)
        else:
            rows = Series([text.replace("\r", "\n")]).str.split("\n").explode()
        return rows.filter(rows != "")

    def _row_by_row(self, text: str) -> tuple[pl.DataFrame, dict[int, Record | BadRecord | None]]:
        rows, mark = self._rows(text), escaped(self._dialect.delimiter)
        is_regular = rows.str.contains(rf"\A{self._regular_row()}\z")
        regular = rows.filter(is_regular)
        if self._dialect.skips_spaces:
            regular = regular.str.strip_chars_start(" ").str.replace_all(
                f"({_QUOTED})|({mark}) +", "${1}${2}"
            )
        data = (regular.str.join("\n")[0] + "\n").encode() if len(regular) else b""
        frame = self._read(data, has_more_cells=True)
        if len(frame) != len(regular):
            raise Unsupported(ODD_RECORD)
        others = where(~is_regular)
        odd = {
            at: self._record_of(row)
            for at, row in zip(others.to_list(), rows.gather(others).to_list(), strict=True)
        }
        return frame[scatter(where(is_regular), arange(0, len(frame)), len(rows))] if odd else frame, odd

    def _record_of(self, row: str) -> Record | BadRecord | None:
        try:
            return next(
                DelimitedBatch(self._batch.input, self.names, row.encode(), lambda: 0).records(), None
            )
        except FileError:
            raise Unsupported("a quote does not close") from None

    def _without_blank_rows(
        self, frame: pl.DataFrame, odd: dict[int, Record | BadRecord | None]
    ) -> pl.DataFrame:
        first = frame.to_series()
        # As a rule each row starts with a visible character, which is much quicker to see.
        if not (odd or first.null_count()) and ((first >= "!") & (first < "\x7f")).all():
            return frame
        blank = None
        for cells in frame:
            empty = ~true(cells.str.contains(r"\S"))
            if not (blank := empty if blank is None else blank & empty).any():
                break
        assert blank is not None
        if records := {at: record for at, record in odd.items() if record is not None}:
            positions = Series(list(records), dtype=INDEX)
            blank = blank.scatter(positions, False)
            moved = (~blank).cum_sum().gather(positions) - 1
            self._odd = dict(zip(moved.to_list(), records.values(), strict=True))
        return frame.filter(~blank) if blank.any() else frame

    def out(self, name: str) -> Values:
        if name not in self._places:
            return NULL
        cells = self._frame.to_series(self._places[name])
        return (Vector("text", cells, is_ascii=self._is_ascii, lacks=self._lacks),)

    def seen(self, name: str) -> Values:
        if name not in self._unpadded and (values := self.out(name)) is not NULL:
            self._unpadded[name] = self.unpadded(values)
        return self._unpadded.get(name, NULL)

    def records(self, positions: Series) -> list[Record | BadRecord]:
        rows = zip(positions.to_list(), self._frame[positions].rows(), strict=True)
        return [self._odd.get(at) or dict(zip(self.names, row, strict=True)) for at, row in rows]
