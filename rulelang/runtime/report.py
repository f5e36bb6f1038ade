"""The summary of a run, in words."""

from collections.abc import Iterator, Mapping

from rulelang.diagnostics import Styled, styled, styled_hint, styled_note, styled_warning
from rulelang.ir.statements import ERRORS_PORT, Choice, spawn_patterns
from rulelang.runtime.summary import Cause, Summary
from rulelang.values.json_text import describe, shown
from rulelang.wording import counted

_SHOWN_CAUSES = 10
_BUSIEST_ROWS = 5
_IDLE_ROWS = 10


def report(summary: Summary, files: Mapping[str, str]) -> Iterator[Styled]:
    """`files` names the file of each port that has its own."""
    yield "message", f"{counted(summary.read, 'record')} read"
    yield "", f": {summary.delivered:,} delivered, {summary.discarded:,} discarded, "
    yield "error" if summary.errors else "", counted(summary.errors, "error")
    counts = summary.ports | ({ERRORS_PORT: summary.errors} if ERRORS_PORT in files else {})
    name_width, count_width = max(map(len, counts)), len(f"{max(counts.values()):,}")
    for port, count in counts.items():
        yield "", f"\n  {port:<{name_width}}  {count:>{count_width},}"
        yield "frame", f"  {files[port]}" if port in files else ""
    causes = summary.commonest_causes()
    for cause in causes[:_SHOWN_CAUSES]:
        yield from _cause(cause)
    if len(causes) > _SHOWN_CAUSES:
        yield "", f"\nand {counted(len(causes) - _SHOWN_CAUSES, 'more cause')}, which --summary lists"
    patterns = {site.rule: pattern for site, pattern in spawn_patterns(summary.program).items()}
    for rule, count in sorted(summary.unmatched.items()):
        yield "", f"\n{counted(count, 'source')} spawned nothing at {rule}"
        if rule in patterns and not summary.delivered:
            yield from styled_hint(f"a record in which no field matches {patterns[rule]!r} counts as one")
    for choice in summary.program.tables:
        yield from _table(summary, choice)
    for note in summary.notes:
        yield "", "\n"
        yield from styled_note(note)
    if summary.engine_fault:
        yield from [("", "\n"), *styled_warning(summary.engine_fault)]
    for warning in summary.never_seen():
        yield "", "\n"
        yield from styled(warning)


def _cause(cause: Cause) -> Iterator[Styled]:
    if cause.first.policy == "discard":
        yield "warning", f"\n{cause.count:,} discarded on error"
    else:
        yield "error", f"\n{counted(cause.count, 'error')}"
    at = f" at {cause.first.rule}" if cause.first.rule else ""
    yield "", f"{at}, {'first ' * (cause.count > 1)}in record {cause.row:,} of {cause.file}:"
    yield "", f"\n  {describe(cause.first.fault)}"
    if cause.first.policy != "discard":
        yield from styled_hint(cause.first.fault.hint)


def _table(summary: Summary, choice: Choice) -> Iterator[Styled]:
    assert choice.table is not None
    hits = [(summary.hits[arm.id], arm.site.span.line) for arm in choice.arms if arm.id is not None]
    used = sorted((hit for hit in hits if hit[0]), key=lambda hit: (-hit[0], hit[1]))
    yield "message", f"\n{choice.table.name}"
    yield "", f": {len(used):,} of {counted(len(hits), 'row')} held"
    if busiest := [f"row {row} ({count:,})" for count, row in used[:_BUSIEST_ROWS]]:
        yield "", f"\n  most hits: {', '.join(busiest)}"
    if used and (idle := sorted(row for count, row in hits if not count)):
        more = f" and {len(idle) - _IDLE_ROWS:,} more, which --summary lists" * (len(idle) > _IDLE_ROWS)
        yield "", f"\n  no hits: row{'s' * (len(idle) > 1)} {', '.join(map(str, idle[:_IDLE_ROWS]))}{more}"
    for keys, count in summary.table_keys.missed(choice):
        values = ", ".join(f"`{column}` {shown(value or None)}" for column, value in keys.items())
        yield "", f"\n  no row held for {values} ({counted(count, 'time')})"
    for miss in summary.table_keys.near_misses(choice):
        yield "warning", "\n  near miss"
        yield "", f": {miss} (row {miss.cell.span.line}; {counted(miss.count, 'time')})"
