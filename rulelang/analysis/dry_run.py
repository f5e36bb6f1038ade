"""A dry run, which checks rules against an input and writes nothing: what `check --data` finds."""

from collections.abc import Mapping
from contextlib import closing, suppress
from datetime import datetime
from itertools import chain
from typing import Any

from rulelang import source as text
from rulelang.analysis.rest import read_rest
from rulelang.diagnostics import Diagnostic, Message, RulesError
from rulelang.formats.errors import Misread
from rulelang.interpreter import Interpreter
from rulelang.io.base import NullDestination, Source
from rulelang.ir.statements import Program, Reject, spawn_patterns, statements_in
from rulelang.runtime.job import EnsureFailed, Job
from rulelang.runtime.pipeline import RunOptions
from rulelang.runtime.summary import Summary, fix_for
from rulelang.values.field_patterns import matches_field
from rulelang.values.json_text import describe
from rulelang.wording import counted

TRIED_RECORDS = 100_000

WOULD_FAIL = Message("record-error", "{count} would fail, as record {row} does: {cause}", severity="warning")
WOULD_BREAK = Message("failed-ensure", "a run on {input} would fail: {cause}", severity="warning")
NO_MATCH = Message("missing-field", "no field of {input} matches {pattern!r}", severity="warning")
NEAR_MISS = Message(
    "near-miss", "in {input}, {miss}", "keys are compared exactly: fix the table or the data", "warning"
)


def dry_run(program: Program, source: Source, now: datetime, params: Mapping[str, Any]) -> list[Diagnostic]:
    """What the first records of a source show about the rules, and whether a run would stop for the rest.

    Raises FileError.
    """
    job, names = Job(Interpreter(program), RunOptions(now, params, stops=False)), set[str]()
    summary = job.summary
    try:
        with suppress(EnsureFailed), closing(job.run([source], NullDestination())) as results:
            for result in results:
                names.update(result.keys)
                if summary.read >= TRIED_RECORDS:
                    (bound,) = job.inputs
                    read_rest(
                        bound.reader, summary.fields.watching(bound, chain([result.batch], bound.unread))
                    )
                    summary.fields.refuse()
                    break
    except RulesError as error:
        return error.diagnostics
    except Misread as error:
        return [
            Diagnostic("error", "misread", error.message, text.Source(error.file, "").whole(), error.hint)
        ]
    (bound,) = job.inputs
    names.update(bound.columns or ())
    nowhere = text.Source(bound.name, "").whole()
    warnings = [
        Diagnostic("warning", each.code, each.message, nowhere, each.hint) for each in summary.data_warnings
    ]
    idle = [
        NO_MATCH.at(site.span, input=bound.name, pattern=pattern)
        for site, pattern in spawn_patterns(program).items()
        if summary.unmatched[site.rule]
        and not any(matches_field(pattern, name, bound.spellings) for name in names)
    ]
    return [
        *warnings,
        *summary.never_seen(),
        *idle,
        *_failures(summary, bound.name),
        *_near_misses(summary, bound.name),
        *(
            WOULD_BREAK.at(each.ensure.condition, input=bound.name, cause=each.text)
            for each in summary.verdicts
            if each.failed
        ),
    ]


def _of(count: int, summary: Summary, name: str) -> str:
    first = "the first " if summary.read >= TRIED_RECORDS else ""
    return f"{count:,} of {first}{counted(summary.read, 'record')} of {name}"


def _failures(summary: Summary, name: str) -> list[Diagnostic]:
    """Failures that the rules ask for, with `reject` or `on error discard`, are no news."""
    rejects = {each.site.span for each in statements_in(summary.program.body) if isinstance(each, Reject)}
    return [
        WOULD_FAIL.at(
            cause.first.site.span if cause.first.site else text.Source(name, "").whole(),
            count=_of(cause.count, summary, name),
            row=cause.row,
            cause=describe(cause.first.fault),
            hint=fix_for(cause.first),
        )
        for cause in summary.commonest_causes()
        if cause.first.policy != "discard" and not (cause.first.site and cause.first.site.span in rejects)
    ]


def _near_misses(summary: Summary, name: str) -> list[Diagnostic]:
    misses = [miss for choice in summary.program.tables for miss in summary.table_keys.near_misses(choice)]
    return [NEAR_MISS.at(miss.cell.span, input=name, miss=miss) for miss in misses]
