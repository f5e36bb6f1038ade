"""Finding the rows of a sheet that may be no records."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice, takewhile
from typing import Any

from rulelang.formats.grid.first_rows import FIRST_ROWS
from rulelang.formats.grid.kinds import Row
from rulelang.formats.grid.odd_rows import LAST_ROWS, MOST_FALSE_SIGNS, OddRows, TextRow
from rulelang.formats.grid.total_row import TOTAL_WORD
from rulelang.values.json_text import to_text

_RECENT_ROWS = 1_000
_MOST_TEXTS = 100_000


def _texts(row: Sequence[Any]) -> Row:
    return [str(to_text(cell)) for cell in row]


class SheetSearch:
    """Looks at each row of one sheet, and has `judge` look at those that show a sign."""

    def __init__(self, judge: OddRows, header: Row, every_row: Callable[[], Iterator[TextRow]]) -> None:
        self._judge, self._every_row = judge, every_row
        self._headings = {cell.strip().lower() for cell in header} - {""}
        self._first: list[TextRow] = []
        self._recent = deque[tuple[int, Sequence[Any]]](maxlen=_RECENT_ROWS)
        self._plain = set[str]()  # texts that are no sign
        self._false = Counter[object]()

    def look_at(self, number: int, row: Sequence[Any]) -> None:
        self._recent.append((number, row))
        if len(self._first) < FIRST_ROWS:
            self._first.append((number, _texts(row), "\t".join(_texts(row))))
        sign: object = row.index(None) if None in row else None
        for cell in row:
            if type(cell) is str and cell not in self._plain:
                if cell.strip().lower() in self._headings or TOTAL_WORD.search(cell):
                    sign = cell if self._false[cell] < MOST_FALSE_SIGNS else sign
                elif len(self._plain) < _MOST_TEXTS:
                    self._plain.add(cell)
        if sign is not None and self._false[sign] < MOST_FALSE_SIGNS:
            self._false[sign] += 1
            self._ask(0)

    def finish(self) -> None:
        for back in reversed(range(min(LAST_ROWS, len(self._recent)))):
            if not back or None in self._recent[-1][1] or None in self._recent[-1 - back][1]:
                self._ask(back, is_last=True)
        self._judge.look_at_first(chain(self._first, islice(self._every_row(), len(self._first), None)))

    def _ask(self, back: int, is_last: bool = False) -> None:
        row = _texts(self._recent[-1 - back][1])
        self._judge.look_at(row, "\t".join(row), self._above(back), is_last)

    def _above(self, back: int) -> Iterator[Row]:
        yield from (_texts(row) for _, row in islice(reversed(self._recent), back + 1, None))
        if len(self._recent) == _RECENT_ROWS:
            earlier = takewhile(lambda each: each[0] < self._recent[0][0], self._every_row())
            yield from reversed([row for _, row, _ in earlier])
