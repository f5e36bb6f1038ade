"""The summary of a run, in words."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from operator import itemgetter

from rulelang.diagnostics import Styled, styled, styled_hint, styled_note, styled_warning
from rulelang.ir.statements import ERRORS_PORT, Choice, spawn_patterns
from rulelang.ir.tables import LARGE
from rulelang.runtime.ports.ensures import Verdict
from rulelang.runtime.ports.reconciliation import Reconciliation
from rulelang.runtime.summary import Cause, Summary, fix_for
from rulelang.values.json_text import describe, shown, unpacked
from rulelang.values.numbers import places_of, tidy
from rulelang.wording import counted

_SHOWN_CAUSES = 10
_BUSIEST_ROWS = 5
_IDLE_ROWS = 10


def report(summary: Summary, files: Mapping[str, str]) -> Iterator[Styled]:
    """`files` names the file of each port that has its own."""
    yield "message", f"{counted(summary.read, 'record')} read"
    yield "", f": {summary.delivered:,} delivered, {summary.discarded:,} discarded, "
    yield "error" if summary.errors else "", counted(summary.errors, "error")
    yield "", f"; {counted(summary.skipped, 'row')} skipped" * bool(summary.skipped)
    counts = summary.ports | summary.totals | ({ERRORS_PORT: summary.errors} if ERRORS_PORT in files else {})
    name_width, count_width = max(map(len, counts)), len(f"{max(counts.values()):,}")
    for port, count in counts.items():
        yield "", f"\n  {port:<{name_width}}  {count:>{count_width},}"
        yield "frame", f"  {files[port]}" if port in files else ""
    for row in summary.skipped_rows:
        yield "frame", f"\nskipped: {row}"
    yield from causes(summary)
    if summary.errors and summary.program.conceals:
        yield (
            "frame",
            "\nthese rules let a run show no value; `rulelang explain` with `--record` shows a record",
        )
    patterns = {site.rule: pattern for site, pattern in spawn_patterns(summary.program).items()}
    for rule, count in sorted(summary.unmatched.items()):
        yield "", f"\n{counted(count, 'source')} spawned nothing at {rule}"
        if rule in patterns and not summary.delivered:
            yield from styled_hint(f"a record in which no field matches {patterns[rule]!r} counts as one")
    for choice in summary.program.tables:
        yield from _table(summary, choice)
    for reconciliation in summary.reconciliations:
        yield from [("", "\n"), *reconciled(reconciliation)]
    if held := [each for each in summary.verdicts if not each.failed]:
        yield "good", f"\n{len(held):,} of {counted(len(summary.verdicts), '`ensure` check')} held"
    for note in summary.all_notes():
        yield "", "\n"
        yield from styled_note(note)
    if summary.engine_fault:
        yield from [("", "\n"), *styled_warning(summary.engine_fault)]
    for found in summary.data_warnings:
        yield from [("", "\n"), *styled_warning(found.message, found.hint)]
    for warning in summary.never_seen():
        yield "", "\n"
        yield from styled(warning)


def causes(summary: Summary) -> Iterator[Styled]:
    """The commonest causes of errors. Each starts with a line end."""
    found = summary.commonest_causes()
    for cause in found[:_SHOWN_CAUSES]:
        yield from _cause(cause)
    if len(found) > _SHOWN_CAUSES:
        yield "", f"\nand {counted(len(found) - _SHOWN_CAUSES, 'more cause')}, which --summary lists"


def _cause(cause: Cause) -> Iterator[Styled]:
    if cause.first.policy == "discard":
        yield "warning", f"\n{cause.count:,} discarded on error"
    else:
        yield "error", f"\n{counted(cause.count, 'error')}"
    at = f" at {cause.first.rule}" if cause.first.rule else ""
    yield "", f"{at}, {'first ' * (cause.count > 1)}in {cause.place}:"
    yield "", f"\n  {describe(cause.first.fault)}"
    if cause.first.policy != "discard":
        yield from styled_hint(fix_for(cause.first))


def judged(verdict: Verdict) -> Iterator[Styled]:
    """An `ensure` that fails."""
    first, *details = verdict.lines
    yield "error", "error"
    yield "message", f": {first} ({verdict.ensure.span.place})"
    yield "", "".join(f"\n  {line}" for line in details)


def reconciled(found: Reconciliation) -> Iterator[Styled]:
    field, against = (".".join(path) for path in (found.reconcile.field, found.reconcile.against))
    sums = [tidy(each) for each in (found.came, found.out, found.discarded, found.difference)]
    digits = f",.{max(map(places_of, [*sums, *(tidy(each.amount) for each in found.differences.values())]))}f"
    came, out, discarded, difference = (format(each, digits) for each in sums)
    yield "message", f"{field} with {against}"
    yield "", f": {came} in, {out} out, {discarded} discarded, "
    if not found.records:
        yield "good", "no difference"
        return
    yield "error", f"a difference of {difference} in {counted(found.records, 'record')}"
    for cause, each in found.differences.items():
        by_file = groupby(each.first, itemgetter(0))
        first = "; ".join(f"{', '.join(f'{row:,}' for _, row in rows)} of {file}" for file, rows in by_file)
        rest = ", first" * (each.records > len(each.first))
        yield (
            "",
            f"\n  {each.amount:{digits}} from {cause}: {counted(each.records, 'record')}{rest} ({first})",
        )


def _table(summary: Summary, choice: Choice) -> Iterator[Styled]:
    assert choice.table is not None
    lines, hits = choice.table.lines, summary.table_hits(choice.table)
    yield "message", f"\n{choice.table.name}" + (f", step {choice.table.step}" if choice.table.step else "")
    yield "", f": {hits.taken:,} of {counted(len(lines), 'row')} held"
    if busiest := [f"row {line} ({count:,})" for line, count in hits.busiest[:_BUSIEST_ROWS]]:
        yield "", f"\n  most hits: {', '.join(busiest)}"
    if hits.taken and (idle := len(lines) - hits.taken):
        first = hits.idle[:_IDLE_ROWS]
        more = f" and {idle - _IDLE_ROWS:,} more{', which --summary lists' * (len(lines) <= LARGE)}" * (
            idle > _IDLE_ROWS
        )
        yield "", f"\n  no hits: row{'s' * (idle > 1)} {', '.join(map(str, first))}{more}"
    for keys, count in summary.table_keys.missed(choice):
        values = ", ".join(
            f"`{column}` {shown((unpacked(value) if at in choice.table.listed else value) or None)}"
            for at, (column, value) in enumerate(keys.items())
        )
        yield "", f"\n  no row held for {values} ({counted(count, 'time')})"
    for miss in summary.table_keys.near_misses(choice):
        yield "warning", "\n  near miss"
        yield "", f": {miss} (row {miss.cell.span.line}; {counted(miss.count, 'time')})"
