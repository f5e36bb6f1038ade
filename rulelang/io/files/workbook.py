"""The workbook of `--sheets`: a sheet for each port and total, then `errors` and `summary`."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from functools import partial
from typing import IO, Any

from rulelang.formats.base import OutputChunk, OutputField, OutputSchema, Writer
from rulelang.formats.read_log import DataWarning
from rulelang.formats.xlsx.appending import append_report
from rulelang.formats.xlsx.book import Book, Sheet
from rulelang.formats.xlsx.package import Package
from rulelang.formats.xlsx.writer import XlsxWriter
from rulelang.io.base import Output
from rulelang.io.files.earlier import Addition, EarlierFile
from rulelang.io.files.targets import SUMMARY_SHEET

_LONGEST_TITLE = 31  # in UTF-16 units
_RESERVED_TITLE = "history"  # by Excel
_HEADINGS = ("what", "name", "value")


def _start(name: str, units: int) -> str:
    return name.encode("utf-16-le")[: 2 * units].decode("utf-16-le", "ignore")


class Workbook:
    """The sheets of one run. With `earlier`, they are added to those of that file."""

    def __init__(self, file: IO[bytes], earlier: EarlierFile | None) -> None:
        self.addition = Addition(earlier, file) if earlier else None
        self._earlier = earlier
        self._file = self.addition.added if self.addition else file
        self._book = Book(is_report=True)
        self._titles: dict[str, str] = {}  # by port
        self._schemas: dict[str, OutputSchema] = {}  # by title

    def sheet(self, name: str, style: OutputSchema) -> Output:
        title = f"{name}_" if name.casefold() == _RESERVED_TITLE else _start(name, _LONGEST_TITLE)
        if title.casefold() in map(str.casefold, self._titles.values()):
            title = f"{_start(name, _LONGEST_TITLE - 6)}~{len(self._titles) + 1}"
        self._titles[name] = title
        return Output([name], XlsxWriter, partial(self._writer, title, self._book.add_sheet(title)), style)

    def _writer(self, title: str, sheet: Sheet, schema: OutputSchema) -> Writer:
        self._schemas[title] = schema
        return XlsxWriter(self._file, schema, sheet)

    def stored(self, port: str) -> list[EarlierFile]:
        """The earlier sheet of a port, if there is one."""
        if not (earlier := self._earlier):
            return []
        with closing(earlier.stream()) as stream:
            titles = Package(stream.name, stream.seekable()).sheets
        own = [title for title in titles if title.casefold() == self._titles[port].casefold()]
        return [EarlierFile(earlier.target, earlier.style, title) for title in own]

    def finish(self, rules: str, summary: Mapping[str, Any]) -> None:
        schema = OutputSchema(tuple(map(OutputField, _HEADINGS)), lenient=True)
        writer = self.sheet(SUMMARY_SHEET, schema).writer(schema)
        rows = [("rules", rules, None), *_rows(summary)]
        writer.write(OutputChunk([writer.row(dict(zip(_HEADINGS, row, strict=True))) for row in rows]))
        self._book.save(self._file)
        if self.addition:
            with self.addition.streams() as streams:
                append_report(*streams, self._schemas, SUMMARY_SHEET)

    def close(self) -> None:
        self._book.close()


def _rows(summary: Mapping[str, Any]) -> Iterator[tuple[str, str, Any]]:
    for name in ("read", "skipped", "delivered", "discarded", "errors"):
        yield "records", name, summary[name]
    yield from (("port", name, count) for name, count in summary["ports"].items())
    yield from (("total", name, count) for name, count in summary.get("totals", {}).items())
    yield from (("error", cause["example"], cause["count"]) for cause in summary.get("causes", ()))
    for each in summary.get("reconciled", ()):
        what = f"reconcile {each['field']}"
        yield from ((what, name, each[name]) for name in ("in", "out", "discarded", "difference"))
        yield from ((what, cause["cause"], cause["difference"]) for cause in each.get("causes", ()))
        yield what, "records that differ", each["records"]
    yield from (("note", note, None) for note in summary.get("notes", ()))
    yield from (("warning", str(DataWarning(**each)), None) for each in summary.get("warnings", ()))
