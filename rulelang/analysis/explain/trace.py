"""Watching the real interpreter take one record. Nothing here decides anything: it only takes notes."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, assert_never

from rulelang.analysis.phrases import name_text
from rulelang.interpreter import Interpreter
from rulelang.interpreter import frame as frames
from rulelang.interpreter.choices import ArmSelector, CompiledArm
from rulelang.interpreter.expressions import ExprCompiler
from rulelang.interpreter.frame import EvalContext, Evaluate, Frame, RecordFailure
from rulelang.interpreter.statements import StmtCompiler
from rulelang.ir import expressions as ex
from rulelang.ir import statements as st
from rulelang.values.errors import NO_VALUE, EvalError
from rulelang.values.json_text import unpacked
from rulelang.values.paths import Path, Record, found_at

# The notes stay small however much a record spawns. Past these, only counts are kept.
_FIRST_OF_A_SPAWN = 6
_FIRST_OF_ALL_SPAWNS = 18
_MOST_ENDINGS = 12
_FIRST_ITEMS = 3

Written = list[tuple[Path, Any]]


@dataclass(slots=True)
class Evaluation:
    """An expression's value, or NO_VALUE if it failed. A long loop keeps its first items and its last."""

    expr: ex.Expr
    value: Any = NO_VALUE
    parts: list["Evaluation"] = field(default_factory=list)
    position: int = 0  # among the parts of the expression around it


@dataclass(slots=True)
class ArmAttempt:
    """An arm that was tried. `steps` are a route's body, or the further way of a spawned record."""

    arm: st.Arm
    condition: Evaluation | None = None
    taken: bool = False
    values: list[Evaluation] = field(default_factory=list)
    written: Written = field(default_factory=list)
    steps: list["Step"] = field(default_factory=list)
    number: int = 0  # of the record that it spawned
    skipped: bool = False


@dataclass(slots=True)
class ArmScan:
    """One look through the arms. A spawn takes one for each source."""

    number: int
    source: tuple[str, Any] | None
    keys: list[Evaluation] = field(default_factory=list)
    candidates: list[int] | None = None
    attempts: list[ArmAttempt] = field(default_factory=list)


@dataclass(slots=True)
class Step:
    """A statement that ran."""

    statement: st.Statement
    evaluations: list[Evaluation] = field(default_factory=list)
    written: Written = field(default_factory=list)
    updated: list[tuple[str, Any, Any]] = field(default_factory=list)  # each place, with both its values
    scans: list[ArmScan] = field(default_factory=list)
    scan_count: int = 0
    spawned: Counter[st.Site] = field(default_factory=Counter)  # by arm
    parent: list["Step"] | None = None  # the further way of a parent that a spawn passed on


class Trace:
    """The notes on one record, and where the next ones go. Records run depth first, so that is one place."""

    def __init__(self) -> None:
        self.entered: Record | None = None  # the fields as the first statement saw them
        self.path: list[Step] = []
        self.failed: Step | None = None
        self.steps = self.path
        self.evaluations: list[Evaluation] = []
        self.choosing: dict[int, Step] = {}  # by the `id` of a choice
        self.to_spawn: dict[int, deque[ArmAttempt]] = {}  # likewise: arms whose records are yet to be made
        self.followed = 0
        self.endings: set[st.Site] = set()


class TracingInterpreter(Interpreter):
    """An interpreter for one record, which it notes in `trace`."""

    def __init__(self, program: st.Program) -> None:
        self.trace = Trace()
        super().__init__(program, _TracingStmtCompiler(_TracingExprCompiler(program, self.trace), self.trace))

    def enter(self, record: Mapping[str, Any], context: EvalContext) -> Frame:
        frame = super().enter(record, context)
        self.trace.entered = dict(frame.seen)
        return frame


class _TracingExprCompiler(ExprCompiler):
    """An expression compiler whose closures note each value."""

    def __init__(self, program: st.Program, trace: Trace) -> None:
        super().__init__(program.settings)
        self._trace = trace
        self._in_loop = False

    def compile(self, expr: ex.Expr) -> Evaluate:
        trace, repeats = self._trace, self._in_loop
        self._in_loop = isinstance(expr, ex.Loop)
        evaluate = super().compile(expr)
        self._in_loop = repeats

        def traced(frame: Frame) -> Any:
            around = trace.evaluations
            evaluation = Evaluation(expr, position=around[-1].position + 1 if around else 0)
            if repeats and len(around) > _FIRST_ITEMS + 1:
                around.pop()
            around.append(evaluation)
            trace.evaluations = evaluation.parts
            try:
                evaluation.value = evaluate(frame)
            finally:
                trace.evaluations = around
            return evaluation.value

        return traced


class _TracingSelector(ArmSelector):
    """An arm selector that notes each arm that it tries."""

    skips_rows = False

    def __init__(self, choice: st.Choice, statements: StmtCompiler, trace: Trace) -> None:
        super().__init__(choice, statements.expressions, statements.block)
        self._trace = trace

    @property
    def _step(self) -> Step:
        return self._trace.choosing[id(self.choice)]

    def matching(self, frame: Frame) -> Iterator[CompiledArm]:
        step, source = self._step, None
        if isinstance(spawn := step.statement, st.Spawn):
            source = frame.locals[spawn.source_slot], frame.locals[spawn.value_slot]
        _end_scan(step)
        step.scan_count += 1
        step.scans.append(ArmScan(step.scan_count, source))
        return super().matching(frame)

    def candidates(self, frame: Frame) -> Iterable[int] | None:
        scan = self._step.scans[-1]
        self._trace.evaluations = scan.keys
        found = super().candidates(frame)
        self._trace.evaluations = []
        scan.candidates = None if found is None else list(found)
        return scan.candidates

    def compile_condition(self, arm: st.Arm, condition: ex.Expr) -> Evaluate:
        holds = super().compile_condition(arm, condition)

        def traced(frame: Frame) -> Any:
            evaluations = self._trace.evaluations = []
            try:
                return holds(frame)
            finally:
                self._step.scans[-1].attempts.append(ArmAttempt(arm, evaluations[0]))

        return traced

    def take(self, position: int, frame: Frame) -> CompiledArm:
        taken, trace, attempts = super().take(position, frame), self._trace, self._step.scans[-1].attempts
        attempt = next((each for each in reversed(attempts) if each.arm.id == taken.arm.id), None)
        if attempt is None:  # `else` has no condition to try
            attempts.append(attempt := ArmAttempt(taken.arm))
        attempt.taken = True
        trace.evaluations, trace.steps = attempt.values, attempt.steps
        if isinstance(self._step.statement, st.Spawn):
            trace.to_spawn[id(self.choice)].append(attempt)
        return taken


class _TracingStmtCompiler(StmtCompiler):
    """A statement compiler whose closures note each step."""

    def __init__(self, expressions: ExprCompiler, trace: Trace) -> None:
        super().__init__(expressions)
        self._trace = trace

    def selector(self, choice: st.Choice) -> ArmSelector:
        return _TracingSelector(choice, self, self._trace)

    def compile(self, statement: st.Statement) -> frames.Step:
        run, trace = super().compile(statement), self._trace

        def traced(frame: Frame) -> Iterator[Frame] | None:
            step, around = Step(statement), trace.steps
            around.append(step)
            trace.evaluations = step.evaluations
            if isinstance(statement, st.Route | st.Case | st.Spawn):
                trace.choosing[id(statement.choice)] = step
            elif isinstance(statement, st.Deliver | st.Discard) and len(trace.endings) < _MOST_ENDINGS:
                trace.endings.add(statement.site)
            before = dict(frame.out)
            try:
                others = run(frame)
            except (EvalError, RecordFailure):
                trace.failed = trace.failed or step
                raise
            trace.steps = around
            step.written = _written(frame, _targets(step))
            if isinstance(statement, st.Update):
                step.updated = list(_updated(before, frame.out, ""))
            if isinstance(statement, st.Spawn) and others is not None:
                return self._follow(step, statement, others)
            return others

        return traced

    def _follow(self, step: Step, spawn: st.Spawn, records: Iterator[Frame]) -> Iterator[Frame]:
        """Each record has gone its whole way by the time that the next is asked for."""
        trace, number = self._trace, 0
        waiting = trace.to_spawn[id(spawn.choice)] = deque()
        try:
            for record in records:
                if not waiting:
                    trace.steps = step.parent = []
                    yield record
                else:
                    attempt = waiting.popleft()
                    attempt.number = number = number + 1
                    step.spawned[attempt.arm.site] += 1
                    yield from self._follow_one(attempt, record)
                trace.evaluations = []
        except (EvalError, RecordFailure):
            trace.failed = trace.failed or step
            raise
        _end_scan(step)

    def _follow_one(self, attempt: ArmAttempt, record: Frame) -> Iterator[Frame]:
        """Notes are kept of the first few records, of one that ends in a new way, and of one that fails."""
        trace = self._trace
        is_early = attempt.number <= _FIRST_OF_A_SPAWN and trace.followed < _FIRST_OF_ALL_SPAWNS
        trace.followed += is_early
        attempt.written = _written(record, [write.path for write in attempt.arm.writes])
        trace.steps, endings = attempt.steps, len(trace.endings)
        yield record
        if not is_early and len(trace.endings) == endings:
            attempt.skipped, attempt.steps, attempt.values = True, [], []


def _end_scan(step: Step) -> None:
    """Forget a late source, unless one of its records was followed."""
    if step.scan_count > _FIRST_OF_A_SPAWN and all(
        attempt.skipped or not attempt.taken for attempt in step.scans[-1].attempts
    ):
        step.scans.pop()


def _written(frame: Frame, paths: Iterable[Path]) -> Written:
    return [(path, found_at(frame.out, path)) for path in dict.fromkeys(paths)]


def _updated(old: Any, new: Any, place: str) -> Iterator[tuple[str, Any, Any]]:
    """Where two values differ. What an `update` leaves alone is the very same object."""
    old = unpacked(old) if isinstance(new, list | dict) else old
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in old.items():
            if value is not new.get(name, NO_VALUE):
                yield from _updated(
                    value, new.get(name, NO_VALUE), f"{place}.{name_text(name)}".removeprefix(".")
                )
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for at, (before, after) in enumerate(zip(old, new, strict=True)):
            if before is not after:
                yield from _updated(before, after, f"{place}[{at}]")
    else:
        yield place, old, new


def _targets(step: Step) -> list[Path]:
    """The fields whose new values are shown under a statement."""
    match statement := step.statement:
        case st.Assign() | st.Split():
            return st.paths_written(statement)
        case st.Case(target=target):
            taken = [attempt.arm for scan in step.scans for attempt in scan.attempts if attempt.taken]
            return [target, *(write.path for arm in taken for write in arm.writes)]
        case st.Bind() | st.Drop() | st.Keep() | st.Rename() | st.Require() | st.Route() | st.Spawn():
            return []
        case st.Deliver() | st.Discard() | st.Reject() | st.Update():
            return []
        case _:
            assert_never(statement)
