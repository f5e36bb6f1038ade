"""Holding rules against an input, with nothing written: what `check --data` finds."""

from contextlib import closing
from datetime import UTC, datetime

from rulelang.diagnostics import Diagnostic, Message, RulesError
from rulelang.formats.common.base import OutputChunk, Writer
from rulelang.interpreter import Interpreter
from rulelang.ir.statements import Program, Reject, spawn_patterns, statements_in
from rulelang.runtime.inputs import InputFile
from rulelang.runtime.row_engine import RowEngine
from rulelang.runtime.schemas import OutputSchemas
from rulelang.runtime.sinks import sinks_in_memory
from rulelang.runtime.summary import Summary
from rulelang.source import Source
from rulelang.values.json_text import describe
from rulelang.values.paths import Record
from rulelang.wording import counted

TRIED_RECORDS = 100_000

WOULD_FAIL = Message("record-error", "{count} would fail, as record {row} does: {cause}", severity="warning")
NO_MATCH = Message("missing-field", "no field of {input} matches {pattern!r}", severity="warning")
NEAR_MISS = Message(
    "near-miss", "in {input}, {miss}", "keys are compared exactly: mend the table or the data", "warning"
)


class _Nowhere(Writer):
    needs = "nothing"

    def row(self, record: Record) -> None:
        return None

    def write(self, chunk: OutputChunk) -> None:
        return None


def dry_run(program: Program, file: InputFile) -> list[Diagnostic]:
    """Raises FileError. A param with no default is null here."""
    try:
        stream, bound = file.bind(program)
    except RulesError as error:
        return error.diagnostics
    interpreter, summary = Interpreter(program), Summary(program)
    schemas = OutputSchemas(program, interpreter.layout, [bound])
    sinks = sinks_in_memory(schemas, program.ports, _Nowhere)
    params = {name: param.default for name, param in program.params.items()}
    engine = RowEngine(interpreter, bound, sinks, datetime.now(UTC), params, summary.unseen)
    names = set(bound.columns or ())
    with closing(stream):
        for result in engine.results(lambda: TRIED_RECORDS):
            for failed in result.failed:
                summary.add_failed(failed, bound.name, summary.read - result.start + failed.position + 1)
            summary.add(result)
            names.update(result.keys)
            if summary.read >= TRIED_RECORDS:
                break
    idle = [
        NO_MATCH.at(site.span, input=bound.name, pattern=pattern)
        for site, pattern in spawn_patterns(program).items()
        if summary.unmatched[site.rule] and not any(map(pattern.search, names))
    ]
    return [*summary.never_seen(), *idle, *_failures(summary, bound.name), *_near_misses(summary, bound.name)]


def _of(count: int, summary: Summary, name: str) -> str:
    first = "the first " if summary.read >= TRIED_RECORDS else ""
    return f"{count:,} of {first}{counted(summary.read, 'record')} of {name}"


def _failures(summary: Summary, name: str) -> list[Diagnostic]:
    """Failures that the rules ask for, with `reject` or `on error discard`, are no news."""
    rejects = {each.site.span for each in statements_in(summary.program.body) if isinstance(each, Reject)}
    return [
        WOULD_FAIL.at(
            cause.first.site.span if cause.first.site else Source(name, "").whole(),
            count=_of(cause.count, summary, name),
            row=cause.row,
            cause=describe(cause.first.fault),
            hint=cause.first.fault.hint,
        )
        for cause in summary.commonest_causes()
        if cause.first.policy != "discard" and not (cause.first.site and cause.first.site.span in rejects)
    ]


def _near_misses(summary: Summary, name: str) -> list[Diagnostic]:
    misses = [miss for choice in summary.program.tables for miss in summary.table_keys.near_misses(choice)]
    return [NEAR_MISS.at(miss.cell.span, input=name, miss=miss) for miss in misses]
