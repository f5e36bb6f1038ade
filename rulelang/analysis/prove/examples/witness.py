"""Runs example records through the interpreter, to confirm what the solver suggests."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime
from typing import Any, NamedTuple

from msgspec.structs import replace

from rulelang.analysis.prove.examples.search import Assignment, filled
from rulelang.analysis.prove.model.unknowns import NOW, SymbolicInput
from rulelang.interpreter import Interpreter
from rulelang.interpreter.choices import ArmSelector, CompiledArm
from rulelang.interpreter.expressions import ExprCompiler
from rulelang.interpreter.frame import EvalContext, Frame
from rulelang.interpreter.statements import StmtCompiler
from rulelang.ir import statements as st
from rulelang.runtime.record import ErrorRecord, run_record
from rulelang.source import Span
from rulelang.values.errors import EvalError
from rulelang.values.json_text import parse_json, to_json
from rulelang.values.moments import start_of
from rulelang.values.paths import Record, put, value_at
from rulelang.values.time_formats import EPOCH_FORMATS, write_time
from rulelang.values.time_reading import SPREADSHEET_START


class Example(NamedTuple):
    """The inputs of one run: a record, params and the time."""

    record: Record
    params: Mapping[str, Any]  # those beyond the defaults and the ones that are fixed
    now: datetime


class ChoiceVisit(NamedTuple):
    """The arms that one record took at a choice. `also_holds` is whether the queried arm matched."""

    taken: list[st.Arm]
    also_holds: bool


class WitnessResult(NamedTuple):
    """What the interpreter did with an example."""

    example: Example
    hits: frozenset[int]
    stops: set[Span]  # the arms that it took, and where it failed
    visits: list[ChoiceVisit]
    is_error: bool


class _TracingCompiler(StmtCompiler):
    """A statement compiler that records the visits to one choice."""

    choice: st.Choice | None = None
    arm: st.Arm | None = None
    visits: list[ChoiceVisit]

    def selector(self, choice: st.Choice) -> ArmSelector:
        return _TracingSelector(choice, self)


class _TracingSelector(ArmSelector):
    """An arm selector that notes what a record met at one choice."""

    skips_rows = False

    def __init__(self, choice: st.Choice, tracer: _TracingCompiler) -> None:
        super().__init__(choice, tracer.expressions, tracer.block)
        self._tracer = tracer
        # Where several rows are an error, a question about them is put to the table without that rule.
        self._asked = super().matching
        if choice.is_unique and choice.table:
            lenient = replace(choice, table=replace(choice.table, match="all"))
            self._asked = ArmSelector(lenient, tracer.expressions, tracer.block).matching

    def matching(self, frame: Frame) -> Iterator[CompiledArm]:
        tracer = self._tracer
        if tracer.choice is not self.choice:
            yield from super().matching(frame)
            return
        visit = ChoiceVisit([], tracer.arm is not None and self._holds(tracer.arm, frame))
        for taken in self._asked(frame):
            if not visit.taken:
                tracer.visits.append(visit)
            visit.taken.append(taken.arm)
            yield taken
        if not visit.taken:  # only now, as a record error on the way is no gap
            tracer.visits.append(visit)

    def _holds(self, arm: st.Arm, frame: Frame) -> bool:
        try:
            return bool(self._tracer.expressions.compile(self.choice.whole_condition(arm))(frame))
        except EvalError:
            return False


class Witness:
    """Builds examples and runs them. `params` has a value for every param."""

    def __init__(self, program: st.Program, params: Mapping[str, Any], now: datetime) -> None:
        self._program = program
        self._params = params
        self.now = now
        self.ever_taken: set[int | None] = set()  # arms, by any record so far
        self._tracer = _TracingCompiler(ExprCompiler(program.settings))
        self._interpreter = Interpreter(program, self._tracer)

    def example(self, assigned: Assignment, shown: Sequence[SymbolicInput]) -> Example:
        """The record has no null but for the `shown` fields, which a reader would miss."""
        values = {each.place: filled(each, assigned) for each in assigned if not each.holders}
        nulls = {each.place for each in shown}
        order = [("record", name) for name in self._program.visible_fields]
        record = {
            place[1]: values[place] for place in order if values.get(place) is not None or place in nulls
        }
        for place, name in values.items():
            if place[0] == "matched" and place[-1] == "name" and name is not None:
                record[name] = values.get((*place[:-1], "value"), 1)
        params = {str(place[1]): value for place, value in values.items() if place[0] == "params"}
        return Example(self.spelled(record), params, values.get(NOW) or self.now)

    def spelled(self, record: Record) -> Record:
        """The record as a JSON file would give it, with moments and dates in their declared formats."""
        record = dict(record)
        for field in self._program.declared or ():
            if field.formats and (value := value_at(record, field.path)) is not None:
                put(record, field.path, self._formatted(value, field.formats[0]))
        spelled: Record = parse_json(to_json(record))
        return spelled

    def _formatted(self, value: Any, format: str) -> Any:
        if isinstance(value, list):
            return [self._formatted(item, format) for item in value]
        if isinstance(value, datetime) and 1 < value.year < 9999:
            value = value.astimezone(self._program.settings.zone)
        if not isinstance(value, date):
            return value
        if format == "spreadsheet":
            return value.toordinal() - SPREADSHEET_START.toordinal()
        if format in EPOCH_FORMATS:
            return int(start_of(value, self._program.settings).timestamp()) * 10 ** EPOCH_FORMATS[format]
        return write_time(
            value, "%b %e %T" if format == "syslog" else format, self._program.settings.language
        )

    def run(self, example: Example, choice: st.Choice, arm: st.Arm | None = None) -> WitnessResult:
        tracer, run = self._tracer, EvalContext(example.now, {**self._params, **example.params})
        tracer.choice, tracer.arm, tracer.visits = choice, arm, []
        result = run_record(self._interpreter, example.record, run)
        failed_at = [result.site] if isinstance(result, ErrorRecord) and result.site else []
        hits = frozenset(run.counters.hits)
        self.ever_taken.update(hits)
        stops = {site.span for site in (*failed_at, *[self._program.arms[hit] for hit in hits])}
        return WitnessResult(example, hits, stops, tracer.visits, bool(failed_at))
