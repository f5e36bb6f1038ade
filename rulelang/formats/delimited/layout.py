"""Finding the delimiter and the header of delimited text."""

import re
from collections.abc import Sequence

from msgspec import Struct

from rulelang import limits
from rulelang.formats.delimited.dialect import Dialect, UnclosedQuote, dialect_of
from rulelang.formats.delimited.quotes import never_closes
from rulelang.formats.errors import Misread, Remedy
from rulelang.formats.grid.first_rows import FIRST_ROWS
from rulelang.formats.grid.header_search import SEARCHED_ROWS, count_wanted, find_header, header_among_skipped
from rulelang.formats.grid.kinds import Row, is_figure, width
from rulelang.formats.options import ReadOptions
from rulelang.formats.text.chunks import Chunks, last_line_end

DELIMITERS = ",;\t|"
_WRITTEN = {",": '","', ";": '";"', "\t": '"tab"', "|": '"|"'}

# A comma that is neither a decimal mark, nor between thousands, nor in a sentence.
_find_bare_comma = re.compile(r"(?<![0-9]),(?! )|,(?![ 0-9])").search
_is_one_amount = re.compile(r"-?[0-9.]+,[0-9]{1,2}\s*").fullmatch


class Layout(Struct):
    """The first rows of a file under one dialect, with a score for how well that fits."""

    dialect: Dialect
    rows: list[list[str]]  # those that `skip` matches are blank
    texts: list[str]
    header: int | None
    unclosed: UnclosedQuote | None
    found: int = 0  # how many of the wanted names the header holds
    fitting: float = 0  # the share of the rows below it that have its width

    @property
    def names(self) -> Row:
        return () if self.header is None else self.rows[self.header]

    @property
    def body(self) -> list[str]:
        """The text of each row below the header."""
        pairs = list(zip(self.rows, self.texts, strict=True))[(self.header or 0) + 1 :]
        return [text for row, text in pairs if width(row)]

    @property
    def score(self) -> tuple[float, ...]:
        if self.header is None:
            return (0,)
        is_table = len(self.names) > 1
        fits = is_table and self.fitting >= 0.5
        return self.found, fits, -self.header, is_table, self.fitting, len(self.names)


def _layout(text: str, dialect: Dialect, options: ReadOptions, wanted: Sequence[str], most: int) -> Layout:
    whole, texts, skipped, unclosed = [], list[str](), {}, None
    try:
        for row, row_text in dialect.rows_by_cell(text):
            if options.skips(row_text.rstrip("\r\n")):
                skipped[len(texts)] = row_text.rstrip("\r\n")
            whole.append(row)
            texts.append(row_text)
            if len(texts) - len(skipped) == most + (options.header_row or 0):
                break
    except UnclosedQuote as error:
        unclosed = error
    at = header_among_skipped(whole, skipped, options, wanted) if skipped else None
    rows = [[] if position in skipped and position != at else row for position, row in enumerate(whole)]
    if (at := find_header(rows, options, wanted) if at is None else at) is None:
        return Layout(dialect, rows, texts, None, unclosed)
    names = rows[at]
    spaced = len(names) > 1 and all(cell.startswith(" ") for cell in names[1 : max(width(names), 2)])
    if spaced and not dialect.skips_spaces and dialect.delimiter != " ":
        return _layout(text, dialect_of(dialect.delimiter, True, options.quotes), options, wanted, most)
    below = [row for row in rows[at + 1 :] if width(row)]
    fitting = sum(width(row) <= len(names) <= len(row) for row in below) / len(below) if below else 1
    return Layout(dialect, rows, texts, at, unclosed, count_wanted(names, wanted, options), fitting)


def _plain_start(data: bytes, options: ReadOptions, wanted: Sequence[str], default: str) -> Layout | None:
    """The usual file, where two rows show all: a full header with the wanted names, and a full record."""
    first_end = data.find(b"\n") + 1
    end, mark = data.find(b"\n", first_end) + 1, options.delimiter or default
    if not (end and wanted) or options.header or data.startswith((b"#", b"//")):
        return None
    if not options.delimiter and any(
        other in data[:first_end] for other in DELIMITERS.replace(mark, "").encode()
    ):
        return None
    found = _layout(data[:end].decode(), dialect_of(mark, False, options.quotes), options, wanted, 2)
    widths = {count for row in found.rows for count in (len(row), width(row))}
    is_full = len(found.rows) == 2 and len(widths) == 1 and min(widths) > 1 and not found.dialect.skips_spaces
    return found if is_full and found.header == 0 and found.found == len(wanted) else None


def find_layout(
    chunks: Chunks, options: ReadOptions, wanted: Sequence[str], default: str
) -> tuple[Layout, str]:
    """Also the `sep=` line, if any. It reads no more than it must, as a pipe may be slow."""
    while True:
        chunks.read_more()
        chunks.refuse_huge_record(last_line_end)
        if plain := _plain_start(chunks.pending, options, wanted, default):
            return plain, ""
        text = chunks.pending[: None if chunks.ended else last_line_end(chunks.pending)].decode()
        stated = re.match(r'(?i)"?sep=([ -~\t])"?\1*(?:\r\n?|\n)', text)
        sep_line = stated[0] if stated and not options.header_row else ""
        delimiters = options.delimiter or (stated[1] if stated else default + DELIMITERS.replace(default, ""))
        layouts = [
            _layout(
                text[len(sep_line) :], dialect_of(mark, False, options.quotes), options, wanted, SEARCHED_ROWS
            )
            for mark in delimiters
            if mark in text or mark == delimiters[0]
        ]
        best = max(layouts, key=lambda layout: layout.score)
        found = best.header is not None and best.found == len(wanted)
        is_little = len(best.rows) < FIRST_ROWS and len(chunks.pending) < limits.RECORD_BYTES >> 10
        if found and is_little and not (wanted and best.body) and chunks.has_more_soon():
            continue
        if found or chunks.ended or (best.header is not None and len(best.rows) >= SEARCHED_ROWS):
            if best.unclosed and not found:
                raise never_closes(chunks.name, best.unclosed.lines_before + 1 + bool(sep_line))
            return _among_commas(chunks.name, best, layouts) if len(delimiters) > 1 else best, sep_line
        chunks.refuse_huge_record(lambda _: 0)


def _is_table(layout: Layout) -> bool:
    return len(layout.names) > 1 and layout.fitting >= 0.8 and not is_figure(layout.names[0])


def _among_commas(name: str, best: Layout, layouts: Sequence[Layout]) -> Layout:
    """Commas stand in text and in numbers too, so they can fit by chance. Raises Misread if it is unclear."""
    if best.dialect.delimiter != "," or best.header is None:
        return best
    rivals = [each for each in layouts if each is not best and _is_table(each) and each.found >= best.found]
    for rival in rivals:
        assert rival.header is not None
        is_same_row = rival.header == best.header
        if not any(map(_find_bare_comma, [rival.texts[rival.header], *rival.body])):
            if is_same_row or (rival.body and rival.header <= len(rival.body) + 2):
                return rival
        elif (
            is_same_row
            and rival.body
            and rival.fitting >= best.fitting
            and len(rival.names) >= len(best.names)
        ):
            raise _which_delimiter(name, rival.dialect.delimiter, "both fit every row as the delimiter")
    if best.dialect.skips_spaces and best.body and all(map(_is_one_amount, best.body)):
        raise _which_delimiter(name, ";", "")
    return best


def _which_delimiter(name: str, other: str, reason: str) -> Misread:
    problem = (
        f'"," and {_WRITTEN[other]} {reason}'
        if reason
        else "its commas may be decimal marks, or the delimiter"
    )
    remedies = [
        Remedy("to keep the commas in their cells", "delimiter", _WRITTEN[other]),
        Remedy("to cut at the commas", "delimiter", _WRITTEN[","]),
    ]
    return Misread("delimiter", name, problem, remedies)
