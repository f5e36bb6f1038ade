"""The workbook of `--sheets`: a sheet for each port and total, then `errors` and `summary`."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO, Any

from rulelang.formats.base import OutputChunk, OutputField, OutputSchema
from rulelang.runtime.sinks import OutputStream
from rulelang.runtime.summary import Summary
from rulelang.values.json_text import describe
from rulelang.values.numbers import tidy

SUMMARY_SHEET = "summary"
_LONGEST_TITLE = 31
_HEADINGS = ("what", "name", "value")


class Workbook:
    """The sheets, each in a temporary file until the run has ended."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._sheets: dict[str, IO[bytes]] = {}
        self.files = ExitStack()

    def sheet(self, name: str, style: OutputSchema) -> OutputStream:
        from rulelang.formats.xlsx.writer import SheetWriter

        title = name[:_LONGEST_TITLE]
        if title.casefold() in map(str.casefold, self._sheets):
            title = f"{name[: _LONGEST_TITLE - 6]}~{len(self._sheets) + 1}"
        self._sheets[title] = self.files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        return OutputStream([name], SheetWriter, self._sheets[title], style)

    def finish(self, summary: Summary) -> None:
        from rulelang.formats.xlsx.archive import write_workbook

        stream = self.sheet(SUMMARY_SHEET, OutputSchema())
        writer = stream.kind(stream.file, OutputSchema(tuple(map(OutputField, _HEADINGS)), lenient=True))
        writer.write(
            OutputChunk([writer.row(dict(zip(_HEADINGS, row, strict=True))) for row in _rows(summary)])
        )
        writer.finish()
        write_workbook(self._file, list(self._sheets.items()))


def _rows(summary: Summary) -> Iterator[tuple[str, str, Any]]:
    yield "rules", summary.program.span.source.name, None
    for name in ("read", "skipped", "delivered", "discarded", "errors"):
        yield "records", name, getattr(summary, name)
    yield from (("port", name, count) for name, count in summary.ports.items())
    yield from (("total", name, count) for name, count in summary.totals.items())
    yield from (("error", describe(cause.first.fault), cause.count) for cause in summary.commonest_causes())
    for each in summary.reconciliations:
        what = f"reconcile {'.'.join(each.reconcile.field)}"
        sums = {"in": each.came, "out": each.out, "discarded": each.discarded, "difference": each.difference}
        sums |= {cause: found.amount for cause, found in each.differences.items()}
        yield from ((what, name, tidy(amount)) for name, amount in sums.items())
        yield what, "records that differ", each.records
    yield from (("note", note, None) for note in summary.all_notes())
    yield from (("warning", str(warning), None) for warning in summary.all_warnings())
