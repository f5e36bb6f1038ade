"""Finding the rows of delimited text that may be no records, without parsing the others.

Parsing each row here would take several times as long as a whole job on the columnar engine.
"""

import re
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from heapq import merge
from itertools import chain, islice

from rulelang.formats.delimited.dialect import Dialect, UnclosedQuote
from rulelang.formats.grid.kinds import Row, width
from rulelang.formats.grid.odd_rows import LAST_ROWS, MOST_FALSE_SIGNS, OddRows
from rulelang.formats.grid.total_row import OTHER_WORDS
from rulelang.formats.options import ReadOptions

# Each is a regex, with the needles of which every match has one. A chunk that has none needs no search.
_Sign = tuple[tuple[bytes, ...], bytes]
_LABELS: list[_Sign] = [
    ((b"otal", b"otaal"), rb"ota(?<=[Tt]ota)a?l(?![a-z]{3})"),
    ((b"OTAL", b"OTAAL"), rb"OTA(?<=TOTA)A?L(?![A-Z]{3})"),
    ((b"Sum", b"Somme"), rb"S(?:umm?[ae]?|omme)(?![A-Za-z])"),
    ((b"Gesamt",), rb"Gesamt"),
]
# Subtotals stand near the start of a report or at its end too, so these are looked for only there.
_RARE_LABELS: list[_Sign] = [
    ((b"sum",), rb"m(?<=sum)(?:me|ma)?(?![a-z])"),
    ((b"SUMME", b"SOMME", b"GESAMT"), rb"S(?:UMME|OMME|AMT(?<=GESAMT))"),
    (("计".encode(), "計".encode()), "计|計".encode()),
    *(((word,), word) for word in map(str.encode, ["ИТОГО", *map(str.capitalize, OTHER_WORDS.split("|"))])),
]
_START_BYTES = 1 << 16
_SAMPLE_BYTES = 2_048
_MOST_BLANK_SIGNS = 10
_MOST_LINES = 100  # of one record that is read backwards
_CHUNKS_AT_ONCE = 16
_find_line_end = re.compile(rb"[\r\n]|\Z").search


@lru_cache(maxsize=16)
def _heading_signs(header: tuple[str, ...], letter_counts: frozenset[tuple[str, int]]) -> list[_Sign]:
    """One word of the header in any usual letter case: a long one, with a letter that is rare below."""
    words, counts = re.findall(r"[^\W\d_]+", " ".join(header)[:1_000]), dict(letter_counts)
    places = [(word, at) for word in words for at in range(len(word) > 1, len(word))]
    if not places:
        return []
    word, at = min(places, key=lambda each: (-min(len(each[0]), 4), counts.get(each[0][each[1]], 0)))
    signs = []
    # Its first letter is left out, which may be a capital or not.
    for each in dict.fromkeys([word, word[0] + word[1:].lower(), word.upper()] if word.isascii() else [word]):
        start, end = each[len(word) > 1 : at + 1].encode(), each[at + 1 :].encode()
        signs.append(((start + end,), each[at].encode() + b"(?<=%b)%b(?![A-Za-z])" % (start, end)))
    return list(dict.fromkeys(signs))


# Of some needles, at least those that a chunk holds.
NeedleFilter = Callable[[bytes, Sequence[bytes]], set[bytes]]


def by_single_bytes(data: bytes, needles: Sequence[bytes]) -> set[bytes]:
    """A NeedleFilter. Python finds one byte many times as quickly as several in a row."""
    return {needle for needle in needles if all(map(data.__contains__, needle))}


def _line_start(data: bytes, at: int) -> int:
    start = data.rfind(b"\n", 0, at) + 1
    return data.rfind(b"\r", start, at) + 1 or start


class RowSearch:
    """Looks at each chunk of one input, and has `judge` look at the rows that show a sign.

    `every_chunk` reads the input again, from below its header.
    """

    def __init__(
        self,
        judge: OddRows,
        dialect: Dialect,
        header: tuple[Row, str] | None,
        options: ReadOptions,
        every_chunk: Callable[[], Iterator[bytes]],
    ) -> None:
        self._judge, self._dialect, self._options, self._every_chunk = judge, dialect, options, every_chunk
        self._header = header
        mark = dialect.delimiter.encode()
        blank = re.escape(mark) + (b" *" if dialect.skips_spaces else b"")
        is_quoted = header is None or header[1].startswith('"')
        self._blanks: list[_Sign] = [
            ((b"\n" + mark,), rb"\n" + blank),
            *[((b'\n""' + mark,), rb'""(?<=\n"")' + blank)] * is_quoted,
        ]
        self._inner_blank = ((mark,), blank + rb'(?:"")?' * is_quoted + blank)
        self._headings: list[_Sign] = []
        self._false = Counter[_Sign]()
        self._data, self._offset = b"", 0  # the last chunk, and how many bytes stand before it
        self._before = b""  # the end of the text before it
        self._judged = -1  # where the last row starts that has been judged

    def look_at(self, data: bytes, needle_filter: NeedleFilter) -> None:
        self._before = (
            self._data if len(self._data) > _START_BYTES else self._before[-_START_BYTES:] + self._data
        )
        self._data, self._offset = data, self._offset + len(self._data)
        if self._header and not self._offset:
            sample = data[:_SAMPLE_BYTES].decode(errors="ignore")
            counts = frozenset(
                (each, sample.count(each) // 8) for each in set(self._header[1][:1_000]) if each.isalpha()
            )
            self._headings = _heading_signs(tuple(self._header[0]), counts)
        signs = (*_LABELS, *self._blanks, *self._headings)
        held = needle_filter(data, [needle for needles, _ in signs for needle in needles])
        found = [self._places(sign, len(data)) for sign in signs if held.intersection(sign[0])]
        if self._offset < _START_BYTES:
            start_of_file = data[: _START_BYTES - self._offset]
            found += [
                self._places(sign, len(start_of_file))
                for sign in (*_RARE_LABELS, self._inner_blank)
                if by_single_bytes(start_of_file, sign[0])
            ]
        if (
            data.startswith(self._dialect.delimiter.encode())
            and self._false[self._blanks[0]] < _MOST_BLANK_SIGNS
        ):
            found.append(iter([0]))
        for at in merge(*found):
            start = _line_start(data, at)
            if self._offset + start > self._judged and (row := self._row_from(start)):
                self._judged = self._offset + start
                self._judge.look_at(*row, (each for each, _, _ in self._rows_before(start)))
        self._look_for_whole_header(data)

    def _look_for_whole_header(self, data: bytes) -> None:
        """Where records hold the word that is looked for too, or a heading has a line break."""
        if self._header and ("\n" in self._header[1] or any(map(self._is_spent, self._headings))):
            text = self._header[1].encode()
            at = data.find(text)
            while at >= 0 and not self._options.skips(self._header[1]):
                if _line_start(data, at) >= at - 3 and data[at + len(text) :][:1] in b"\r\n":
                    self._judge.look_at(*self._header, (each for each, _, _ in self._rows_before(at)))
                    return
                at = data.find(text, at + 1)

    def finish(self) -> None:
        """The last rows are judged whatever they show."""
        last = list(islice(self._rows_before(len(self._data)), LAST_ROWS))
        for at, (row, text, _) in reversed(list(enumerate(last))):
            if not at or width(last[0][0]) < width(row) or not all(row):
                above = chain(last[at + 1 :], self._rows_before(last[-1][2] - self._offset))
                self._judge.look_at(row, text, (each for each, _, _ in above), is_last=True)

    def _is_spent(self, sign: _Sign) -> bool:
        is_blank = sign in self._blanks or sign == self._inner_blank
        return self._false[sign] >= (_MOST_BLANK_SIGNS if is_blank else MOST_FALSE_SIGNS)

    def _places(self, sign: _Sign, end: int) -> Iterator[int]:
        if not self._is_spent(sign):
            for found in re.compile(sign[1]).finditer(self._data, 0, end):
                yield found.end() - 1
                self._false[sign] += 1
                if self._is_spent(sign):
                    return

    def _parsed(self, data: bytes) -> tuple[Row, str] | None:
        """The cells and the text of one row. None if it is blank or skipped. Raises UnclosedQuote."""
        end = len(data) - (2 if data.endswith(b"\r\n") else data.endswith((b"\r", b"\n")))
        text = str(memoryview(data)[:end], errors="replace")  # with no copy of a row that may be huge
        row = (
            next(self._dialect.rows_by_cell(text))[0]
            if '"' in text or (self._dialect.skips_spaces and text)
            else text.split(self._dialect.delimiter)
        )
        return (row, text) if width(row) and not self._options.skips(text) else None

    def _row_from(self, start: int) -> tuple[Row, str] | None:
        end = _find_line_end(self._data, start)
        with suppress(UnclosedQuote):
            return self._parsed(self._data[start : end.start() if end else None])
        return None

    def _lines_before(self, end: int) -> Iterator[tuple[bytes, int]]:
        """Each line with its offset, backwards from a place in the last chunk, or before it."""
        stop = self._offset + end
        held = [(self._offset - len(self._before), self._before), (self._offset, self._data)]
        while held:
            for offset, data in reversed(held):
                at = min(stop - offset, len(data))
                while at > 0 and (
                    (start := _line_start(data, at - 1)) or not offset or data is not self._before
                ):
                    yield data[start:at], offset + start
                    at, stop = start, offset + start
            held = self._chunks_before(stop)

    def _chunks_before(self, stop: int) -> list[tuple[int, bytes]]:
        held, offset = deque[tuple[int, bytes]](maxlen=_CHUNKS_AT_ONCE), 0
        for data in self._every_chunk() if stop else ():
            held.append((offset, data))
            if (offset := offset + len(data)) >= stop:
                return list(held)
        return []

    def _rows_before(self, end: int) -> Iterator[tuple[Row, str, int]]:
        """Each row with its text and its offset, backwards."""
        lines = self._lines_before(end)
        waiting = deque[tuple[bytes, int]]()
        while found := (waiting.popleft() if waiting else next(lines, None)):
            line, start = found
            if self._dialect.has_quotes(line) and line.count(b'"') % 2:
                waiting.extend(islice(lines, _MOST_LINES - len(waiting)))
                opening = next((at for at, (each, _) in enumerate(waiting) if each.count(b'"') % 2), -1)
                whole = b"".join([each for each, _ in islice(waiting, opening + 1)][::-1]) + line
                if len([*filter(None, self._dialect.row_texts(whole.decode(errors="replace")))]) == 1:
                    line, start = whole, [found, *(waiting.popleft() for _ in range(opening + 1))][-1][1]
            with suppress(UnclosedQuote):
                if row := self._parsed(line):
                    yield *row, start
