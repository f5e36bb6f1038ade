"""The reader of one sheet of a workbook, which keeps the type of each cell."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from msgspec import Struct

from rulelang.formats.base import BadRecord, Batch, RecordBatch
from rulelang.formats.errors import FileError
from rulelang.formats.grid.cells import NO_RESULT, NO_RESULT_HINT, ErrorCell, Formula, Grid, with_sheet
from rulelang.formats.grid.first_rows import check_header
from rulelang.formats.grid.header import Header
from rulelang.formats.grid.header_search import SEARCHED_ROWS, count_wanted, find_header, header_among_skipped
from rulelang.formats.grid.kinds import width
from rulelang.formats.grid.odd_rows import OddRows, TextRow
from rulelang.formats.options import ReadOptions
from rulelang.formats.read_log import ReadLog
from rulelang.formats.streams import Stream
from rulelang.formats.xlsx.cells import NumberedRow, SheetCells
from rulelang.formats.xlsx.package import Package
from rulelang.formats.xlsx.row_search import SheetSearch
from rulelang.formats.xlsx.strikethrough import struck_cells
from rulelang.values.errors import EvalError
from rulelang.values.json_text import to_text
from rulelang.values.paths import Record, named
from rulelang.values.text import SPACES
from rulelang.wording import did_you_mean, joined, listed, loose

_BATCH_ROWS = 10_000
_MOST_NAMED = 12
_PAST_THE_HEADER = "the row has a cell past the header's last column"
_PAST_THE_HEADER_HINT = "give that column a heading; if the row is no record, see `skip:` or --skip"


def _texts(cells: Sequence[Any], count: int = 0) -> list[str]:
    return [str(to_text(cell)) for cell in cells] + [""] * (count - len(cells))


def _is_blank(cell: Any) -> bool:
    return cell is None or (type(cell) is str and not cell.strip(SPACES))


class _Head(Struct):
    """The first rows of a sheet as text, and where its header is."""

    title: str
    cells: SheetCells
    rows: Iterator[NumberedRow]  # all of them
    texts: list[list[str]]  # by number, from 1; those that `skip` matches are blank
    skipped: list[int]
    header: int | None


def visible_sheets(package: Package) -> list[str]:
    return [title for title, sheet in package.sheets.items() if sheet.is_visible]


class WorkbookReader(Grid):
    """A reader of one sheet of a workbook."""

    def __init__(self, stream: Stream, options: ReadOptions, wanted: Sequence[str]) -> None:
        self._package = Package(stream.name, stream.seekable())
        self._options = options
        self._head = head = self._choose(wanted)
        self.sheet = head.title
        self.log = ReadLog(with_sheet(stream.name, options.sheet), options.skip)
        self._wanted = wanted
        header = Header(self.log, head.texts, head.header, options, True, self._filled_width())
        self.columns, self.labels, self.header_row = header.columns, header.labels, header.rows_above
        self.log.skipped += sum(number <= self.header_row for number in head.skipped)
        if not options.sheet and (others := [other for other in self._package.sheets if other != head.title]):
            hidden = [other for other in others if not self._package.sheets[other].is_visible]
            named = [f"`{other}`" + " (hidden)" * (other in hidden) for other in others[:_MOST_NAMED]]
            more = [f"{len(others) - _MOST_NAMED} more"] * (len(others) > _MOST_NAMED)
            self.log.notes.append(
                f"{stream.name}: read the sheet `{head.title}`, not {joined(named + more)} (see --sheet)"
            )
        first = ((n, row, "") for n, row in enumerate(head.texts, 1) if n > self.header_row and width(row))
        if head.header is not None:
            check_header(self.log.name, head.texts[: self.header_row], first, options, wanted)

    def _filled_width(self) -> int:
        """How many columns have a value in a row below the first ones."""
        head = self._head
        if len(head.texts) < SEARCHED_ROWS or head.cells.stored_width() <= max(map(width, head.texts)):
            return 0
        rows = (_texts(row) for number, row in head.cells.rows() if number > len(head.texts))
        return max((width(row) for row in rows if not self._options.skips("\t".join(row))), default=0)

    def _head_of(self, title: str, wanted: Sequence[str]) -> _Head:
        options, cells = self._options, SheetCells(self._package, title)
        rows, first, texts, skipped = cells.rows(), [], list[list[str]](), {}
        for number, row in rows:
            first.append((number, row))
            texts += [[]] * (number - len(texts))
            texts[-1] = _texts(row)
            if options.skips(text := "\t".join(texts[-1])):
                skipped[number - 1] = text
            if len(first) - len(skipped) >= SEARCHED_ROWS and number > (options.header_row or 0):
                break
        longest = max(map(len, texts), default=0)
        padded = [row and [*row, *[""] * (longest - len(row))] for row in texts]
        for position, row in enumerate(padded) if options.skip else ():
            if row and options.skips(text := "\t".join(row)):
                skipped[position] = text
        at = header_among_skipped(padded, skipped, options, wanted) if skipped else None
        left_out = [position + 1 for position in skipped if position != at]
        for number in left_out:
            padded[number - 1] = []
        at = find_header(padded, options, wanted) if at is None else at
        return _Head(title, cells, chain(first, rows), padded, left_out, at)

    def _choose(self, wanted: Sequence[str]) -> _Head:
        """The sheet that was named, or else the first whose header holds the wanted fields."""
        sheets, options = self._package.sheets, self._options
        if not sheets or (options.sheet is not None and options.sheet not in sheets):
            hint = did_you_mean(options.sheet or "", sheets) or f"it has {listed(sheets, 'and') or 'none'}"
            raise FileError(f"{self._package.name} has no sheet `{options.sheet or ''}`", hint)
        best = None
        for title in [options.sheet] if options.sheet else visible_sheets(self._package) or list(sheets):
            head = self._head_of(title, wanted)
            score = -1 if head.header is None else count_wanted(head.texts[head.header], wanted, options)
            if head.header is not None and not wanted:  # a sheet with records goes before a cover sheet
                score = any(map(width, head.texts[head.header + options.has_header :]))
            if best is None or score > best[0]:
                best = score, head
            if score == max(len(wanted), 1):
                break
        assert best is not None
        return best[1]

    def sheets_holding(self, wanted: Sequence[str]) -> Sequence[str]:
        def holds(title: str) -> bool:
            rows = self._head_of(title, wanted).texts
            return any(count_wanted(row, wanted, self._options) == len(wanted) for row in rows)

        return [title for title in visible_sheets(self._package) if holds(title)]

    def sheets_alike(self) -> Sequence[str]:
        def headings(head: _Head) -> set[str] | None:
            has_records = head.header is not None and any(map(width, head.texts[head.header + 1 :]))
            return set(map(loose, head.texts[head.header or 0])) - {""} if has_records else None

        own = headings(self._head)
        return [
            title
            for title in visible_sheets(self._package)
            if title == self.sheet or (own and headings(self._head_of(title, self._wanted)) == own)
        ]

    def merged_cells(self) -> Sequence[tuple[int, int, int]]:
        return self._head.cells.merged_cells()

    def struck_cells(self) -> Mapping[tuple[int, int], bool]:
        return struck_cells(self._package, self._head.title)

    def numbered_rows(self) -> Iterator[tuple[int, Sequence[Any] | BadRecord]]:
        count = len(self.columns)
        search = None if self._options.has_only_records or not count else self._search()
        for number, row in self._head.rows:
            while len(row) > count and _is_blank(row[-1]):
                row.pop()
            if number <= self.header_row or all(map(_is_blank, row)):
                continue
            if self._options.skip and not self.log.without_skipped(["\t".join(_texts(row, count))]):
                continue
            if len(row) > count:
                error = EvalError(_PAST_THE_HEADER, hint=_PAST_THE_HEADER_HINT)
                yield number, BadRecord.of_text(",".join(_texts(row)), error)
            else:
                row += [None] * (count - len(row))
                if search:
                    search.look_at(number, row)
                yield number, row
        if search:
            search.finish()

    def _search(self) -> SheetSearch:
        def every_row() -> Iterator[TextRow]:
            for number, row in self._head.cells.rows():
                cells = _texts(row, len(self.columns))
                if (
                    number > self.header_row
                    and width(cells)
                    and not self._options.skips(text := "\t".join(cells))
                ):
                    yield number, cells, text

        names = self._head.texts[self.header_row - 1] if self._options.has_header else None
        header = (names, "\t".join(_texts(names[: width(names)], len(self.columns)))) if names else None
        judge = OddRows(self.log.name, self.columns, header, self._options, "\t", True, every_row)
        return SheetSearch(judge, names or (), every_row)

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        rows = self.numbered_rows()
        while numbered := list(islice(rows, _BATCH_ROWS)):
            batch = RecordBatch([_record(names, row) for _, row in numbered])
            batch.sheet_rows = [number for number, _ in numbered]
            yield batch


def _record(names: Sequence[str], row: Sequence[Any] | BadRecord) -> Record | BadRecord:
    if isinstance(row, BadRecord):
        return row
    if {ErrorCell, Formula}.isdisjoint(map(type, row)):
        return dict(zip(names, row, strict=True))
    record = {n: str(c) if isinstance(c, ErrorCell | Formula) else c for n, c in zip(names, row, strict=True)}
    for name, cell in zip(names, row, strict=True):
        if isinstance(cell, Formula):
            return BadRecord(record, EvalError(NO_RESULT, str(cell), NO_RESULT_HINT, named((name,))))
    return record
