"""Appending to a workbook, which is written afresh with each cell's value and number format."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from decimal import Decimal
from functools import partial
from typing import IO

from rulelang.formats.appending import cannot_append, matched_columns
from rulelang.formats.base import OutputSchema
from rulelang.formats.grid.cells import with_sheet
from rulelang.formats.streams import Stream
from rulelang.formats.xlsx.book import Book, Cell, Number, Sheet
from rulelang.formats.xlsx.cells import SheetCells
from rulelang.formats.xlsx.package import Package

_BLOCK_BYTES = 1 << 20
_HINT = "keep your own work in another workbook that refers to this one, or choose another output"
_is_more_than_cells = re.compile(r"(?i)xl/(?:chart|comment|drawing|media|pivot|vba|threaded)").match
_has_formula = re.compile(rb"<(?:\w+:)?(?:f|hyperlink)[ >/]").search


def _number(code: str | int | None, text: str) -> Number:
    return Decimal(text), code


def _opened(stream: Stream) -> Package:
    package = Package(stream.name, stream.seekable())
    with package.reading():
        formats = {"0": (0, None), **package.number_formats}
    package.number_readers = {
        style: partial(_number, code or id or None) for style, (id, code) in formats.items()
    }
    return package


def _refuse_losses(package: Package) -> None:
    """What someone has added by hand, beyond cells and their looks, would not survive."""
    if any(map(_is_more_than_cells, package.parts)):
        raise cannot_append(
            package.name, "it has charts, pictures, comments or macros, which would be lost", _HINT
        )
    if package.counts_from_1904:
        raise cannot_append(package.name, "its dates count from 1904")
    for title, sheet in package.sheets.items():
        with package.reading(), package.open(sheet.path) as file:
            block = b""
            while more := file.read(_BLOCK_BYTES):
                if _has_formula(block := block[-100:] + more):
                    name = with_sheet(package.name, title)
                    raise cannot_append(name, "it has formulas or links, which would be lost", _HINT)


class _Table:
    """A written sheet, whose header has been read."""

    def __init__(self, package: Package, title: str) -> None:
        self.name = with_sheet(package.name, title)
        self._rows = SheetCells(package, title).rows()
        self._number, header = next(self._rows, (1, []))
        self.headings = [str(cell[0] if isinstance(cell, tuple) else cell or "") for cell in header]

    def rows(self, positions: Sequence[int | None]) -> Iterator[list[Cell]]:
        """The cells at these positions."""
        for number, row in self._rows:
            if len(row) > len(self.headings):
                raise cannot_append(self.name, f"row {number:,} has a cell under no heading", _HINT)
            for _ in range(number - self._number - 1):
                yield [None for _ in positions]
            yield [row[at] if at is not None and at < len(row) else None for at in positions]
            self._number = number


def _join(sheet: Sheet, old: _Table | None, new: _Table | None, schema: OutputSchema) -> None:
    tables = [each for each in (old, new) if each]
    headings, count = tables[0].headings, len(tables[0].headings)
    positions: list[int | None] = []
    if old and new:
        headings, positions = matched_columns(old.name, old.headings, new.headings, schema)
    sheet.add_header(headings)
    sheet.add_rows(tables[0].rows([*range(count), *[None] * (len(headings) - count)]))
    sheet.add_rows(new.rows(positions) if old and new else ())


def append_sheet(earlier: Stream, added: Stream, file: IO[bytes], schema: OutputSchema) -> None:
    """For a workbook of one sheet."""
    old, new = _opened(earlier), _opened(added)
    _refuse_losses(old)
    if len(old.sheets) != 1:
        raise cannot_append(
            old.name, "it has several sheets", "if a run wrote it with --sheets, pass that again"
        )
    with closing(Book(is_report=False)) as book:
        tables = [_Table(package, next(iter(package.sheets))) for package in (old, new)]
        _join(book.add_sheet(next(iter(old.sheets))), tables[0], tables[1], schema)
        book.save(file)


def append_report(
    earlier: Stream, added: Stream, file: IO[bytes], schemas: Mapping[str, OutputSchema], replaced: str
) -> None:
    """For a workbook of --sheets. The sheet `replaced` starts afresh, and stays last."""
    old, new = _opened(earlier), _opened(added)
    _refuse_losses(old)
    if replaced not in old.sheets:
        raise cannot_append(old.name, "it was not written with --sheets")
    spelled = {title.casefold(): title for title in old.sheets if title != replaced}
    with closing(Book(is_report=True)) as book:
        others = [title for key, title in spelled.items() if key not in map(str.casefold, new.sheets)]
        for title in [*[each for each in new.sheets if each != replaced], *others, replaced]:
            own = spelled.get(title.casefold())
            tables = _Table(old, own) if own else None, _Table(new, title) if title in new.sheets else None
            _join(book.add_sheet(title), *tables, schemas.get(title, OutputSchema()))
        book.save(file)
