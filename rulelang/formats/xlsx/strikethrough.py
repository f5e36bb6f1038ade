"""The cells of a sheet whose text is struck through, by their font or by that of a run in them."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from rulelang.formats.xlsx.cells import column_position
from rulelang.formats.xlsx.package import Package

_BLOCK_BYTES = 1 << 20
_find_strike = re.compile(rb"""strike\s*/?>|strike\s+val=["'][1t]""").search

# For each run of a text, whether it is struck through; None where it has the cell's font.
Runs = set[bool | None]


def struck_cells(package: Package, title: str) -> dict[tuple[int, int], bool]:
    """By row number and column position, whether all of the cell is struck through. Raises FileError."""
    sheet = package.sheets[title].path
    styles, strings = package.part_of_kind("styles"), package.part_of_kind("sharedStrings")
    found = {}
    with package.reading():
        if not any(_may_strike(package, path) for path in (styles, strings, sheet) if path):
            return {}
        fonts = [
            _is_struck(font)
            for each in _elements(package, styles, "fonts")
            for font in each.iterfind("{*}font")
        ]
        struck_styles = {
            str(number)
            for each in _elements(package, styles, "cellXfs")
            for number, style in enumerate(each.iterfind("{*}xf"))
            if any(fonts[int(style.get("fontId", 0)) :][:1])
        }
        shared = [_runs(item) for item in _elements(package, strings, "si")]
        number = 0
        for row in _elements(package, sheet, "row"):
            number, at = int(float(row.get("r") or number + 1)), -1
            for cell in row:
                at = column_position(place.rstrip("0123456789")) if (place := cell.get("r")) else at + 1
                runs: Runs = {None}
                if cell.get("t") == "s" and (index := cell.findtext("{*}v")):
                    runs = shared[int(index)]
                elif (inline := cell.find("{*}is")) is not None:
                    runs = _runs(inline)
                struck = {cell.get("s", "0") in struck_styles if run is None else run for run in runs}
                if True in struck:
                    found[number, at] = False not in struck
    return found


def _may_strike(package: Package, path: str) -> bool:
    """It costs a fraction of a parse."""
    with package.open(path) as file:
        block = b""
        while more := file.read(_BLOCK_BYTES):
            if _find_strike(block := block[-40:] + more):
                return True
    return False


def _elements(package: Package, path: str | None, tag: str) -> Iterator[Element]:
    if path:
        with package.open(path) as file:
            for _, element in ElementTree.iterparse(file):
                if element.tag == package.namespace + tag:
                    yield element
                    element.clear()


def _is_struck(font: Element) -> bool:
    strike = font.find("{*}strike")
    return strike is not None and strike.get("val", "true") in ("1", "true")


def _runs(text: Element) -> Runs:
    fonts = [run.find("{*}rPr") for run in text.iterfind("{*}r") if (run.findtext("{*}t") or "").strip()]
    return {None if font is None else _is_struck(font) for font in fonts} or {None}
