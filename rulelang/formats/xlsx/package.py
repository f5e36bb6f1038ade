"""The parts of an xlsx file: its sheets, its shared texts and its styles."""

import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import IO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from msgspec import Struct

from rulelang import limits
from rulelang.formats.errors import FileError
from rulelang.formats.xlsx.number_formats import ReadNumber, number_reader

# Real sheets pack to a tenth or a twentieth of their size.
_MOST_PACKING = 200
_OLD_OR_LOCKED = b"\xd0\xcf\x11\xe0"
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    SyntaxError,
    LookupError,
    ValueError,
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,
)

_escapes = re.compile("(?:_x[0-9A-Fa-f]{4}_)+").sub


class SheetPart(Struct, frozen=True):
    """Where a sheet is stored, and whether it is shown."""

    path: str
    is_visible: bool


def _characters(escapes: re.Match[str]) -> str:
    return bytes.fromhex(re.sub("_x|_", "", escapes[0])).decode("utf-16-be", "surrogatepass")


def unescaped(text: str) -> str:
    return _escapes(_characters, text) if "_x" in text else text


def _is_true(element: Element | None, attribute: str) -> bool:
    return element is not None and element.get(attribute) in ("1", "true")


class Package:
    """An open workbook, in the transitional or the strict form of OOXML. Raises FileError."""

    def __init__(self, name: str, file: IO[bytes]) -> None:
        self.name = name
        if file.read(len(_OLD_OR_LOCKED)) == _OLD_OR_LOCKED:
            hint = "save it as a plain .xlsx, with no password"
            raise FileError(f"{name} is an old .xls workbook, or is protected by a password", hint)
        with self.reading():
            self._zip = zipfile.ZipFile(file)
            self._refuse_huge()
            self._names = {part.replace("\\", "/").lower(): part for part in self._zip.namelist()}
            main = next(path for kind, path in self._relations("").values() if kind == "officeDocument")
            self._related = self._relations(main)
            book = self._parsed(main)
            self.namespace = book.tag[: book.tag.find("}") + 1]
            self.sheets = dict(self._sheets(book))
        self.counts_from_1904 = _is_true(book.find("{*}workbookPr"), "date1904")
        # XlsxWriter stores 0 for each formula, and asks with this to have them worked out.
        self.is_uncalculated = _is_true(book.find("{*}calcPr"), "fullCalcOnLoad")

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except (*_DAMAGE, StopIteration) as error:
            hint = (
                "if it opens in a spreadsheet program, save it again as .xlsx; "
                "for another format, pass --from"
            )
            raise FileError(
                f"cannot read {self.name} as xlsx: {error or 'it holds no workbook'}", hint
            ) from None

    def open(self, path: str) -> IO[bytes]:
        if path.lower() not in self._names:
            raise ValueError(f"it has no part {path}")
        return self._zip.open(self._names[path.lower()])

    def _parsed(self, path: str) -> Element:
        with self.open(path) as file:
            return ElementTree.parse(file).getroot()

    def _relations(self, part: str) -> dict[str, tuple[str, str]]:
        """By id, the kind and the path of each part that this one refers to."""
        folder, name = posixpath.split(part)
        return {
            each.attrib["Id"]: (
                each.attrib["Type"].rpartition("/")[2],
                posixpath.normpath(posixpath.join("/", folder, each.attrib["Target"])).lstrip("/"),
            )
            for each in self._parsed(posixpath.join(folder, "_rels", f"{name}.rels"))
        }

    def _sheets(self, book: Element) -> Iterator[tuple[str, SheetPart]]:
        for sheet in book.iterfind("{*}sheets/{*}sheet"):
            id = next((value for key, value in sheet.items() if key.endswith("}id")), "")
            kind, path = self._related.get(id, ("", ""))
            if kind == "worksheet":
                yield (
                    unescaped(sheet.attrib["name"]),
                    SheetPart(path, sheet.get("state", "visible") == "visible"),
                )

    def part_of_kind(self, kind: str) -> str | None:
        return next(
            (path for own, path in self._related.values() if own == kind and path.lower() in self._names),
            None,
        )

    def text_of(self, holder: Element) -> str:
        """The text of a string, with all its runs and without its phonetic reading."""
        text, run = f"{self.namespace}t", f"{self.namespace}r"
        if len(holder) == 1 and holder[0].tag == text:
            return unescaped(holder[0].text or "")
        parts = [
            each.text if each.tag == text else each.findtext(text)
            for each in holder
            if each.tag in (text, run)
        ]
        return "".join([unescaped(part or "") for part in parts])

    @cached_property
    def shared_texts(self) -> list[str]:
        texts, item = [], f"{self.namespace}si"
        if path := self.part_of_kind("sharedStrings"):
            with self.open(path) as file:
                for _, element in ElementTree.iterparse(file):
                    if element.tag == item:
                        texts.append(self.text_of(element))
                        element.clear()
        return texts

    @cached_property
    def number_formats(self) -> dict[str, tuple[int, str | None]]:
        """By the number of a cell's style: the id of its format, and the code unless that is built in."""
        if not (path := self.part_of_kind("styles")):
            return {}
        styles = self._parsed(path)
        codes = {
            int(each.attrib["numFmtId"]): each.get("formatCode")
            for each in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        ids = [int(style.get("numFmtId", 0)) for style in styles.iterfind("{*}cellXfs/{*}xf")]
        return {str(number): (id, codes.get(id)) for number, id in enumerate(ids)}

    @cached_property
    def number_readers(self) -> dict[str, ReadNumber]:
        """By the number of a cell's style."""
        readers = {
            each: number_reader(*each, self.counts_from_1904) for each in set(self.number_formats.values())
        }
        return {style: readers[each] for style, each in self.number_formats.items()}

    @property
    def parts(self) -> list[str]:
        return list(self._names)

    def _refuse_huge(self) -> None:
        parts = self._zip.infolist()
        packed, size = sum(part.compress_size for part in parts), sum(part.file_size for part in parts)
        if size > limits.WORKBOOK_BYTES or size > max(limits.RECORD_BYTES, packed * _MOST_PACKING):
            raise FileError(
                f"{self.name} unpacks to {size >> 20:,} MiB, past the limit of "
                f"{limits.WORKBOOK_BYTES >> 20:,} MiB or of {_MOST_PACKING} times its size",
                "save the sheet as CSV",
            )
