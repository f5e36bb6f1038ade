"""The workbook of `--sheets`: a sheet for each port and total, then `errors` and `summary`."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from typing import IO, Any

from rulelang.formats.base import OutputChunk, OutputField, OutputSchema
from rulelang.formats.read_log import DataWarning
from rulelang.io.base import Output

SUMMARY_SHEET = "summary"
_LONGEST_TITLE = 31
_HEADINGS = ("what", "name", "value")


class Workbook:
    """The sheets, each in a temporary file until the run has ended."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._sheets: dict[str, IO[bytes]] = {}
        self._files = ExitStack()

    def sheet(self, name: str, style: OutputSchema) -> Output:
        from rulelang.formats.xlsx.writer import SheetWriter

        title = name[:_LONGEST_TITLE]
        if title.casefold() in map(str.casefold, self._sheets):
            title = f"{name[: _LONGEST_TITLE - 6]}~{len(self._sheets) + 1}"
        self._sheets[title] = self._files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        return Output([name], SheetWriter, partial(SheetWriter, self._sheets[title]), style)

    def finish(self, rules: str, summary: Mapping[str, Any]) -> None:
        from rulelang.formats.xlsx.archive import write_workbook

        schema = OutputSchema(tuple(map(OutputField, _HEADINGS)), lenient=True)
        writer = self.sheet(SUMMARY_SHEET, schema).writer(schema)
        rows = [("rules", rules, None), *_rows(summary)]
        writer.write(OutputChunk([writer.row(dict(zip(_HEADINGS, row, strict=True))) for row in rows]))
        writer.finish()
        write_workbook(self._file, list(self._sheets.items()))
        self.close()

    def close(self) -> None:
        self._files.close()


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
