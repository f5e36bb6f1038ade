"""The cells of one sheet, as values."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from functools import cache, cached_property
from itertools import zip_longest
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from msgspec import Struct

from rulelang.formats.errors import FileError
from rulelang.formats.grid.cells import ErrorCell, Formula
from rulelang.formats.xlsx.number_formats import plain_number
from rulelang.formats.xlsx.package import Package, unescaped

LAST_ROW = 1_048_576
LAST_COLUMN = 16_384

# A row's number, and its cells up to the last that has a value.
NumberedRow = tuple[int, list[Any]]

_BLOCK_BYTES = 1 << 20
_row_numbers = re.compile(rb"""row\s(?:[^>]*?\s)?r=["']([0-9]{1,9})""").findall
_merges = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3})([0-9]{1,9}):[A-Z]+([0-9]{1,9})""").findall
_filled_columns = re.compile(rb"""c r=["']([A-Z]{1,3})[^>]*+(?<!/)>""").findall
_find_result = re.compile(rb"""(?:f>|<(?:\w+:)?f\s[^>]*/>)\s*<(?:\w+:)?v>(?!0?<)""").search
_array_range = re.compile(r"[$A-Z]+[$0-9]+:\$?([A-Z]+)\$?([0-9]+)").fullmatch
_iso_duration = re.compile(r"P(?:([0-9]+)D)?T(?:([0-9]+)H)?(?:([0-9]+)M)?(?:([0-9.]+)S)?").fullmatch


@cache
def column_position(letters: str) -> int:
    number = 0
    for letter in letters.strip("$").upper():
        number = number * 26 + "ABCDEFGHIJKLMNOPQRSTUVWXYZ".index(letter) + 1
    if not 0 < number <= LAST_COLUMN:
        raise ValueError(f"there is no column {letters[:10]}")
    return number - 1


@cache
def column_letters(position: int) -> str:
    return (column_letters(position // 26 - 1) if position > 25 else "") + chr(ord("A") + position % 26)


def _iso_cell(text: str, shown: Any) -> Any:
    """`shown` is what the cell's format makes of a whole number of days."""
    if found := _iso_duration(text):
        days, hours, minutes, seconds = (float(part or 0) for part in found.groups())
        return timedelta(days, seconds, minutes=minutes, hours=hours)
    try:
        if "-" not in text[:5]:
            return time.fromisoformat(text)
        value = datetime.fromisoformat(text)
    except ValueError:
        return text
    is_day = value.time() == time() and not value.tzinfo and ("T" not in text or type(shown) is date)
    return value.date() if is_day else value


class _Array(Struct, frozen=True):
    """An array formula with no result. Only its first cell holds it, and the others hold 0 or nothing."""

    columns: range
    last_row: int
    formula: Formula


def _array_of(cell: Element, at: int, formula: Formula) -> _Array | None:
    tag = cell.find("{*}f")
    if tag is None or tag.get("t") != "array" or not (end := _array_range(tag.get("ref", ""))):
        return None
    return _Array(range(at, column_position(end[1]) + 1), int(end[2]), formula)


def _spread(arrays: list[_Array], cells: list[Any]) -> None:
    for array in arrays:
        cells += [None] * (array.columns.stop - len(cells))
        cells[array.columns.start : array.columns.stop] = [array.formula] * len(array.columns)


class _Survey(Struct, frozen=True):
    """What a search of a sheet's XML shows."""

    is_ordered: bool  # its rows are stored in order
    merges: list[tuple[int, int, int]]
    width: int
    has_results: bool  # some formula has a stored result other than 0


class SheetCells:
    """Reads the rows of a sheet in order, however they are stored. Raises FileError."""

    def __init__(self, package: Package, title: str) -> None:
        self._package = package
        self._path = package.sheets[title].path

    @cached_property
    def _survey(self) -> _Survey:
        """It costs a fraction of a parse."""
        is_ordered, last, merges, rest = True, 0, [], b""
        letters, has_results = set[bytes](), False
        with self._package.reading(), self._package.open(self._path) as file:
            while block := file.read(_BLOCK_BYTES):
                whole, _, rest = (rest[-_BLOCK_BYTES:] + block).rpartition(b"<")
                letters.update(_filled_columns(whole))
                if self._package.is_uncalculated and not has_results:
                    has_results = bool(_find_result(whole))
                numbers = [last, *map(int, _row_numbers(whole))]
                is_ordered &= numbers == sorted(set(numbers))
                last = numbers[-1]
                merges += [
                    (column_position(at.decode()), int(top), int(end)) for at, top, end in _merges(whole)
                ]
            width = max((column_position(each.decode()) + 1 for each in letters), default=0)
        return _Survey(is_ordered, merges, width, has_results)

    def stored_width(self) -> int:
        """At least that of the widest row."""
        return self._survey.width

    def merged_cells(self) -> list[tuple[int, int, int]]:
        return self._survey.merges

    def rows(self) -> Iterator[NumberedRow]:
        """Those that have a value."""
        if self._survey.is_ordered:
            return self._stored_rows()
        by_number: dict[int, list[Any]] = {}
        for number, cells in self._stored_rows():
            pairs = zip_longest(by_number.get(number, ()), cells)
            by_number[number] = [old if new is None else new for old, new in pairs]
        return iter(sorted(by_number.items()))

    def _stored_rows(self) -> Iterator[NumberedRow]:
        package, number = self._package, 0
        row_tag, arrays = f"{package.namespace}row", list[_Array]()
        with package.reading(), package.open(self._path) as file:
            for _, element in ElementTree.iterparse(file):
                if element.tag == row_tag:
                    number = int(float(element.get("r") or number + 1))
                    if number > LAST_ROW:
                        raise FileError(
                            f"{package.name}: the sheet has more than the limit of {LAST_ROW:,} rows"
                        )
                    cells = self._cells(element, arrays)
                    if arrays:
                        arrays[:] = [each for each in arrays if each.last_row >= number]
                        _spread(arrays, cells)
                    if cells:
                        yield number, cells
                    element.clear()

    def _cells(self, row: Element, arrays: list[_Array]) -> list[Any]:
        """`arrays` gains each array formula that has no result."""
        package, cells, at = self._package, list[Any](), -1
        value_tag, texts, readers = f"{package.namespace}v", package.shared_texts, package.number_readers
        for cell in row:
            place = cell.get("r")
            at = column_position(place.rstrip("0123456789")) if place else at + 1
            if not len(cell):
                continue
            kind, first = cell.get("t", "n"), cell[0]
            text = first.text if first.tag == value_tag and len(cell) == 1 else None
            if text and kind == "n":
                value = readers.get(cell.get("s", "0"), plain_number)(text)
            elif text and kind == "s":
                value = texts[int(text)] or None
            else:
                value = self._other(cell, kind)
                if type(value) is Formula and (array := _array_of(cell, at, value)):
                    arrays.append(array)
            if at == len(cells) and value is not None:
                cells.append(value)
            elif value is not None:
                cells += [None] * (at + 1 - len(cells))
                cells[at] = value
        return cells

    def _other(self, cell: Element, kind: str) -> Any:
        package = self._package
        if (inline := cell.find(f"{package.namespace}is")) is not None:
            return package.text_of(inline) or None
        text, formula = cell.findtext(f"{package.namespace}v"), cell.findtext(f"{package.namespace}f")
        is_placeholder = text == "0" and package.is_uncalculated and not self._survey.has_results
        has_no_result = text is None or (not text and kind != "str") or is_placeholder
        if formula is not None and has_no_result:
            return Formula(f"={formula}")
        if not text:
            return None
        read_number = package.number_readers.get(cell.get("s", "0"), plain_number)
        match kind:
            case "n":
                return read_number(text)
            case "s":
                return package.shared_texts[int(text)] or None
            case "b":
                return text in ("1", "true")
            case "e":
                return ErrorCell(text)
            case "d":
                return _iso_cell(text, read_number("40000"))
        return unescaped(text)
