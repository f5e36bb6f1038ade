"""What the REPL says of many records: where a condition holds, what a statement does, where all end."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rulelang.analysis.sample_run import SampleResult, SampleRun
from rulelang.diagnostics import Styled, printable, styled_hint
from rulelang.interpreter.binder import spellings_of
from rulelang.ir import statements as st
from rulelang.repl.tables import ROWS, grid, record_table
from rulelang.repl.working_program import ONWARD, VALUE, TentativeProgram
from rulelang.runtime.record import ErrorRecord
from rulelang.runtime.report import reconciled
from rulelang.values.json_text import describe
from rulelang.values.paths import Path, Record, found_at
from rulelang.wording import counted

Lines = Iterator[list[Styled]]

_Example = tuple[int, int, str, Record]  # its place among all, its number, its port and its fields

_DISCARDED = "(discarded)"
_MOST_ARMS = 12
_MOST_CAUSES = 3
_FAILING = {
    "send": ("fails", "fail"),
    "discard": ("fails and is discarded", "fail and are discarded"),
    "stop": ("would stop the run", "would stop the run"),
}


class Failures:
    """Record errors, counted by their cause."""

    def __init__(self) -> None:
        self._counts: Counter[object] = Counter()
        self._first: dict[object, ErrorRecord] = {}

    def add(self, failed: ErrorRecord) -> None:
        cause = failed.rule, failed.fault.subject, failed.fault.problem
        self._counts[cause] += 1
        self._first.setdefault(cause, failed)

    @property
    def total(self) -> int:
        return self._counts.total()

    def lines(self) -> Lines:
        for cause, count in self._counts.most_common(_MOST_CAUSES):
            first = self._first[cause]
            verb = _FAILING[first.policy][count > 1]
            lead = f"{count:,} records {verb}" if count > 1 else f"record {first.position:,} {verb}"
            like = f", like record {first.position:,}" if count > 1 else ""
            cause_text = printable(describe(first.fault))
            yield [("warning", lead), ("", f"{like}: {cause_text}"), *styled_hint(first.fault.hint)]
        if (others := len(self._counts) - _MOST_CAUSES) > 0:
            yield [("warning", f"and {counted(others, 'more cause')}")]


def onward(result: SampleResult) -> list[Record]:
    return [record for port, record in result.delivered if port == ONWARD]


def fails_in(tentative: TentativeProgram, result: SampleResult) -> bool:
    """Whether the trial's expression is what the record failed in."""
    return bool(result.failed and result.failed.site is tentative.program.body[-2].site)


def _among(run: SampleRun, arrived: int, all_arrive: bool) -> str:
    if all_arrive:
        return run.extent
    return f"the {counted(arrived, 'record')} at this point, from {run.extent}"


def matching(tentative: TentativeProgram, run: SampleRun, width: int) -> Lines:
    """For how many records a condition holds, with the first of them."""
    rows: list[tuple[int, Record]] = []
    failures, holds, arrived, all_arrive = Failures(), 0, 0, True
    for result in run:
        records = onward(result)
        if result.failed and fails_in(tentative, result):
            failures.add(result.failed)
            arrived += 1
            continue
        arrived += len(records)
        all_arrive &= len(records) == 1
        for record in records:
            if record.pop(VALUE):
                holds += 1
                rows += [(result.number, record)] if len(rows) < ROWS else []
    yield [("", "holds for "), ("message", f"{holds:,}"), ("", f" of {_among(run, arrived, all_arrive)}")]
    if rows:
        yield from record_table(rows, tentative.fields, width)
    yield from failures.lines()


def effect(tentative: TentativeProgram, before: SampleRun, after: SampleRun, width: int) -> Lines:
    """What new statements do to the records that get to them."""
    first_arm = len(before.interpreter.program.arms)
    failures, ports, hits = Failures(), Counter[str](), Counter[int]()
    examples = _Examples(tentative.fields)
    arrived, all_arrive = 0, True
    for result, earlier in zip(after, before.without_deadline(), strict=False):
        coming = len(onward(earlier))
        arrived, all_arrive = arrived + coming, all_arrive and coming == 1
        if coming and result.failed:
            failures.add(result.failed)
        elif coming:
            outputs = _without(result.delivered, [port for port, _ in earlier.delivered if port != ONWARD])
            # Of the records that a spawn has made, it is not known which ones were discarded.
            discarded = onward(earlier)[0] if coming == 1 else {}
            outputs += [(_DISCARDED, discarded)] * (coming - len(outputs))
            for port, record in outputs:
                ports[port] += 1
                examples.offer(result.number, port, record)
            hits.update(result.counters.hits)
    yield from examples.lines(width, with_ports=set(ports) != {ONWARD})
    yield from _arms(tentative.program.arms, first_arm, hits, width)
    yield _tally(_among(after, arrived, all_arrive), ports, failures)
    yield from failures.lines()


def new_failures(before: SampleRun, after: SampleRun) -> Lines:
    failures = Failures()
    for result, earlier in zip(after, before.without_deadline(), strict=False):
        if result.failed and not earlier.failed:
            failures.add(result.failed)
    return failures.lines()


def _without(delivered: list[tuple[str, Record]], ports: list[str]) -> list[tuple[str, Record]]:
    """All but those that the earlier statements delivered."""
    left = Counter(ports)
    kept = []
    for port, record in delivered:
        left[port] -= 1
        kept += [(port, record)] if left[port] < 0 else []
    return kept


class _Examples:
    """A few records that differ: first in their port, then in the field that was named last."""

    def __init__(self, fields: list[Path]) -> None:
        self._fields = fields
        self._offered = 0
        self._by_port: dict[object, _Example] = {}
        self._by_value: dict[object, _Example] = {}
        self._first: dict[object, _Example] = {}

    def offer(self, number: int, port: str, record: Record) -> None:
        self._offered += 1
        if not record:
            return
        value = repr(found_at(record, self._fields[-1])) if self._fields else None
        for kept, key in ((self._by_port, port), (self._by_value, value), (self._first, self._offered)):
            if len(kept) < ROWS:
                kept.setdefault(key, (self._offered, number, port, record))

    def lines(self, width: int, with_ports: bool) -> Lines:
        ranked = {
            each[0]: each for kept in (self._by_port, self._by_value, self._first) for each in kept.values()
        }
        if chosen := sorted(list(ranked.values())[:ROWS]):
            rows = [(number, record) for _, number, _, record in chosen]
            ports = [_port(port) for _, _, port, _ in chosen] if with_ports else []
            yield from record_table(rows, self._fields, width, ports, only_named=True)


def _port(port: str) -> Styled:
    return "frame" if port in (ONWARD, _DISCARDED) else "good", port


def _arms(arms: Sequence[st.Site], first: int, hits: Counter[int], width: int) -> Lines:
    ids = range(first, len(arms))
    shown = sorted(sorted(ids, key=lambda arm: -hits[arm])[:_MOST_ARMS])
    rows = [[("", f"{hits[arm]:,}"), ("", _arm_text(arms[arm], width))] for arm in shown]
    if rows:
        yield []
        yield from grid(["taken", "arm"], rows, width)
    if len(shown) < len(ids):
        yield [("frame", f"  and {counted(len(ids) - len(shown), 'more arm')}")]


def _arm_text(site: st.Site, width: int) -> str:
    span = site.span
    return printable((f"{span.place}  " if span.source.cell else "") + span.excerpt(width))


def _tally(among: str, ports: Counter[str], failures: Failures) -> list[Styled]:
    going_on = "goes on" if ports[ONWARD] == 1 else "go on"
    phrases = {ONWARD: going_on, _DISCARDED: "discarded"}
    counts = sorted(ports.most_common(), key=lambda entry: entry[0] == _DISCARDED)
    parts = [f"{count:,} {phrases.get(port, f'to {port}')}" for port, count in counts]
    parts += [f"{failures.total:,} fail{'s' * (failures.total == 1)}"] if failures.total else []
    return [("", f"of {among}: "), ("message", ", ".join(parts) or "nothing")]


def destinations(run: SampleRun, width: int) -> Lines:
    """Each port with its first records."""
    program = run.interpreter.program
    rows: dict[str, list[tuple[int, Record]]] = {port: [] for port in program.ports}
    failures, ports = Failures(), Counter[str]()
    for result in run:
        if result.failed:
            failures.add(result.failed)
            continue
        ports.update([port for port, _ in result.delivered] or [_DISCARDED])
        for port, record in result.delivered:
            if len(rows[port]) < ROWS:
                names = run.interpreter.layout.names(tuple(result.record), spellings_of(result.record))[port]
                rows[port].append((result.number, {name: record.get(name) for name in names}))
    own = {*dict(run.samples[0].type.fields), *run.inputs[0].names}
    for port, first in rows.items():
        yield [("good", port), ("", f": {counted(ports[port], 'record')}")]
        if first:
            new = [(name,) for _, record in first for name in record if name not in own]
            yield from record_table(first, [*new, *program.reads], width)
    for name, groups in run.ports.totals(run.new_context()).items():
        yield [("good", name), ("", f": a total of {counted(len(groups), 'group')}")]
        if groups:
            yield from record_table(list(enumerate(groups[:_MOST_ARMS], 1)), [], width)
    for each in run.ports.reconciliations:
        yield list(reconciled(each))
    for verdict in run.verdicts():
        among = "" if run.is_whole else f" on {run.extent}"
        outcome = ("error", f"fails{among}") if verdict.failed else ("good", f"holds{among}")
        yield [("", f"{printable(verdict.ensure.span.excerpt(width * 3 // 4))}: "), outcome]
        yield from ([("", f"  {line}")] for line in (verdict.lines if verdict.failed else ()))
    yield _tally(run.extent, ports, failures)
    yield from failures.lines()
