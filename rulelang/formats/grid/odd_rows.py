"""The stop for rows below the header that are no records: totals, and a header that stands again."""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import islice

from rulelang.formats.errors import Misread, Remedy
from rulelang.formats.grid.kinds import Row, as_name, is_figure, width
from rulelang.formats.grid.skip_patterns import fewest, skip_pattern, total_patterns, whole_row, written
from rulelang.formats.grid.total_row import (
    TOTAL_STEMS,
    TOTAL_WORD,
    Place,
    Shape,
    Total,
    TotalJudge,
    amount_in,
    is_statistic,
)
from rulelang.formats.options import ReadOptions
from rulelang.values.numbers import EXACT, ZERO
from rulelang.values.text import SPACES
from rulelang.wording import cut, listed

# A footer may follow a total.
LAST_ROWS = 3
# A sign that has led to so many records is no longer looked for, but in the last rows.
MOST_FALSE_SIGNS = 100
_MOST_PATTERNS = 20
_MOST_TEXTS = 10_000

# A row's number, its cells, and the text that `skip` sees.
TextRow = tuple[int, Row, str]


def row_named(number: int, row: Row) -> str:
    """A row as a message names it."""
    cells = cut(" | ".join(cell.strip(SPACES) for cell in row[: width(row)]), 60)
    return f"row {number:,} ({cells})"


def _names(row: Row) -> list[str]:
    return [as_name(cell.strip('\ufeff"')) for cell in row[: width(row)]]


class OddRows:
    """Judges the rows that a reader points out, and raises Misread for one that is no record.

    `every_row` reads the rows below the header again, without those that are blank or skipped.
    `pads` says that a short row is a record.
    """

    def __init__(
        self,
        name: str,
        columns: Sequence[str],
        header: tuple[Row, str] | None,
        options: ReadOptions,
        delimiter: str,
        pads: bool,
        every_row: Callable[[], Iterator[TextRow]],
    ) -> None:
        self._name, self._columns, self._options = name, columns, options
        self._delimiter, self._pads, self._every_row = delimiter, pads, every_row
        self._header, self._header_text = (_names(header[0]), header[1]) if header else ([], "")
        self._words = {name for name in self._header if any(map(str.isalpha, name))}
        self._judge = TotalJudge(columns, options.decimal, options.has_wildcards)

    def look_at(self, row: Row, text: str, above: Iterator[Row], is_last: bool = False) -> None:
        """`above` gives the rows above it, the nearest first."""
        if self._is_header(row):
            if len(self._columns) > 1 or {bool(is_figure(each[0])) for each in islice(above, 5)} == {True}:
                self._refuse_header()
        else:
            self._look_for_total(row, text, above, "last" if is_last else "inner")

    def look_at_first(self, rows: Iterator[TextRow]) -> None:
        """A total may also stand above its records. `rows` are all of them."""
        if first := next(rows, None):
            self._look_for_total(first[1], first[2], (row for _, row, _ in rows), "first")

    def _full(self, row: Row) -> Row | None:
        """A cell for each column; None for a row that is an error."""
        count = len(self._columns)
        if len(row) == count:
            return row
        fits = width(row) <= count and (len(row) > count or self._pads)
        return [*row[:count], *[""] * (count - len(row))] if fits else None

    def _is_header(self, row: Row) -> bool:
        """Whether a row has the header's names, or most of them and no figure."""
        names = _names(row)
        if names == self._header:
            return bool(self._words)
        shared = len(self._words.intersection(names))
        is_most = shared > 1 and 3 * shared >= 2 * len(self._words)
        return is_most and not any(is_figure(name) and name not in self._header for name in names)

    def _look_for_total(self, row: Row, text: str, others: Iterator[Row], place: Place) -> None:
        full = self._full(row)
        if full and (total := self._judge.judge(full, filter(None, map(self._full, others)), place)):
            self._refuse_total(total, full, text, place)

    def _remedies(self, purpose: str, patterns: Sequence[str], otherwise: str) -> list[Remedy]:
        stated = [written(each) for each in self._options.skip or ()]
        skip = ", ".join([*stated, *(f"/{each}/" for each in patterns[:_MOST_PATTERNS])])
        keep = Remedy(otherwise, "skip", ", ".join([*stated, "none"]))
        return [Remedy(purpose, "skip", skip), keep] if patterns else [keep]

    def _refuse_header(self) -> None:
        """Nothing is raised if the row proves to be a line inside a quoted cell."""
        first, texts = None, dict[str, None]()
        figures = set("0123456789") - {name[:1] for name in self._header}
        for number, row, own in self._every_row():
            # One figure that no heading starts with rules a row out, and is quick to see.
            if not figures.isdisjoint([cell[:1] for cell in row]) or not self._is_header(row):
                continue
            if _names(row) != self._header:
                raise self._other_header(number, row)
            first, texts[own] = first or number, None
        if first:
            patterns = [whole_row(each) for each in texts]
            remedies = self._remedies("to leave it out", patterns, "if it is a record")
            raise Misread("repeated-header", self._name, f"row {first:,} repeats the header", remedies, first)

    def _other_header(self, number: int, row: Row) -> Misread:
        new = [
            cell.strip(SPACES) for cell in row if cell.strip(SPACES) and _names([cell])[0] not in self._header
        ]
        change = f"adds {listed(new, 'and')}" if new else "has the columns in other places"
        problem = f"row {number:,} is a second header, which {change}; save each table as a file of its own"
        remedies = [
            Remedy("to read only the rows below it", "header", str(number)),
            *self._remedies("", (), "if it is a record"),
        ]
        return Misread("second-header", self._name, problem, remedies, number)

    def _refuse_total(self, total: Total, row: Row, text: str, place: Place) -> None:
        number, others, kept = self._sorted_out(total, row, text, place)
        if number is None:
            return
        choices = [(text, list(total_patterns(row, text, total.shape, self._delimiter))), *others]
        if total.column is None:
            reason = "no record would have its label there"
        else:
            side = "below" if place == "first" else "above"
            reason = f"its `{self._columns[total.column]}` is the sum of rows {side} it"
        problem = f"{row_named(number, row)} looks like a total, as {reason}"
        problem += f" (and so do {len(others):,} more)" * bool(others)
        purpose = "to leave them out" if others else "to leave it out"
        remedies = self._remedies(purpose, fewest(choices, kept), "if every row is a record")
        raise Misread("total-row", self._name, problem, remedies, number)

    def _sorted_out(
        self, total: Total, found: Row, found_text: str, place: Place
    ) -> tuple[int | None, list[tuple[str, list[str]]], list[str]]:
        """A total's number; the other totals, with their regexes; and the records that are like them."""
        column = min(total.shape.amounts, default=0) if total.column is None else total.column
        number, others, kept = None, list[tuple[str, list[str]]](), {self._header_text: None}
        blanks = total.shape.blanks
        running, starts, previous = ZERO, {ZERO}, found
        follows_total = False
        for at, cells, text in self._every_row():
            if (row := self._full(cells)) is None:
                continue
            if follows_total and is_statistic(next(filter(str.strip, row), "").strip(SPACES)):
                others.append((text, [skip_pattern(text, self._delimiter)[1:-1], whole_row(text)]))
                continue
            amount = amount_in(row[column], self._options.decimal) or ZERO
            is_odd = (
                row[0] == found[0]
                or not row[0].strip(SPACES)
                or (blanks and not row[blanks[0]].strip(SPACES))
                or (TOTAL_STEMS.search(text.lower()) and TOTAL_WORD.search(text))
            )
            if text == found_text and (number is None or place == "last"):
                number = at
            elif text == self._header_text:
                others.append((text, [whole_row(text)]))
            elif is_odd and self._is_like(
                total,
                shape := self._judge.shape_of(row, previous),
                place,
                EXACT.subtract(running, amount),
                starts,
            ):
                others.append((text, list(total_patterns(row, text, shape, self._delimiter))))
            else:
                if is_odd and len(kept) < _MOST_TEXTS:
                    kept[text] = None
                running, previous, follows_total = EXACT.add(running, amount), row, False
                continue
            follows_total = text != self._header_text and place != "first"
            starts.add(running)
        return number, others, list(kept)

    def _is_like(
        self, total: Total, shape: Shape, place: Place, start: Decimal, starts: set[Decimal]
    ) -> bool:
        """Whether a row is one more total. It adds up if the sum had reached `start` where a group began."""
        if total.is_alone or shape.own > total.shape.own or not shape.amounts:
            return False
        if shape.label_points < 2:
            return start in starts and (shape.label is not None or bool(shape.blanks))
        return start in starts or shape.label_points > 2 or bool(shape.blanks) or place == "first"
