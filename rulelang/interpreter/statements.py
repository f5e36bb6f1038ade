"""Typed statements as closures over a frame."""

from collections.abc import Iterator
from operator import attrgetter
from typing import assert_never

from rulelang.interpreter.choices import ArmSelector
from rulelang.interpreter.expressions import ExprCompiler
from rulelang.interpreter.frame import ENDED, Frame, Probed, RecordFailure, Step
from rulelang.interpreter.spawn import Spawner
from rulelang.interpreter.split import compile_split
from rulelang.interpreter.update import compile_update
from rulelang.ir import statements as st
from rulelang.ir.expressions import Expr, Field, Member, children, field_path
from rulelang.values.errors import EvalError
from rulelang.values.paths import (
    Path,
    Record,
    drop,
    found_at,
    move,
    named,
    own_path,
    put,
    remove,
    renamed_path,
    value_at,
)

_MOST_SHOWN_FIELDS = 4


class StmtCompiler:
    """Compiles statements. A subclass can watch statements through `compile`, arms through `selector`."""

    def __init__(self, expressions: ExprCompiler) -> None:
        self.expressions = expressions
        self.notes_endings = False  # for the work across records

    def block(self, block: st.Block) -> Step:
        steps = [self.compile(statement) for statement in block]

        def run_from(start: int, frame: Frame) -> tuple[int, Iterator[Frame] | None]:
            """Run until the record ends or forks, and say which statement would be next."""
            for position in range(start, len(steps)):
                try:
                    others = steps[position](frame)
                except EvalError as fault:
                    raise RecordFailure(fault, block[position].site) from None
                if others is not None:
                    return position + 1, others
            return len(steps), None

        def go_on(start: int, frames: Iterator[Frame]) -> Iterator[Frame]:
            # Depth first, with a stack of its own: a block may hold any number of spawns.
            pending = [(start, frames)]
            while pending:
                start, frames = pending[-1]
                if (frame := next(frames, None)) is None:
                    pending.pop()
                    continue
                start, others = run_from(start, frame)
                if others is None:
                    yield frame
                else:
                    pending.append((start, others))

        def run(frame: Frame) -> Iterator[Frame] | None:
            start, others = run_from(0, frame)
            return others if others is None or others is ENDED else go_on(start, others)

        # These raise nothing but a RecordFailure, and have no statement to go on with.
        match block:
            case [st.Route()] | [st.Deliver(probes=()) | st.Discard(probes=())]:
                return steps[0]
        return run

    def selector(self, choice: st.Choice) -> ArmSelector:
        return ArmSelector(choice, self.expressions, self.block)

    def compile(self, statement: st.Statement) -> Step:
        match statement:
            case st.Assign(write=write):
                path, value = write.path, self.expressions.compile(write.value)
                return lambda frame: frame.write(path, value(frame))
            case st.Bind(slot=slot):
                bound = self.expressions.compile(statement.value)
                return lambda frame: frame.locals.__setitem__(slot, bound(frame))
            case st.Drop(paths=paths):
                return lambda frame: _drop(frame, paths)
            case st.Update():
                new = self.expressions.compile(statement.value) if statement.value else None
                return compile_update(statement, new, self.expressions.settings)
            case st.Keep(moves=moves):
                return lambda frame: _keep(frame, moves)
            case st.Rename(old=old, new=new):
                return lambda frame: _rename(frame, old, new)
            case st.Require():
                return self._require(statement)
            case st.Deliver() | st.Discard():
                return self._ending(statement)
            case st.Reject(message=message):
                return lambda frame: _reject(message)
            case st.Route():
                return self._route(statement)
            case st.Case():
                return self._case(statement)
            case st.Split():
                return compile_split(statement, self.expressions.compile(statement.source))
            case st.Spawn():
                return Spawner(statement, self.selector(statement.choice), self.expressions)
            case _:
                assert_never(statement)

    def _ending(self, ending: st.Deliver | st.Discard) -> Step:
        port = ending.port if isinstance(ending, st.Deliver) else None
        probes = [(slot, self.expressions.compile(probe)) for slot, probe in ending.probes]

        def end(frame: Frame) -> Iterator[Frame]:
            if self.notes_endings:
                frame.context.probed.append(
                    Probed(port, {slot: probe(frame) for slot, probe in probes}, frame.is_extra)
                )
            if port is not None:
                frame.delivered.append((port, frame.out))
            return ENDED

        return end

    def _require(self, require: st.Require) -> Step:
        holds = self.expressions.compile(require.condition)
        paths = shown_paths(require)
        written = require.condition.span.quoted()

        def run(frame: Frame) -> None:
            if holds(frame):
                return
            if not paths:
                raise EvalError(require.message or f"{written} does not hold")
            if len(paths) == 1:
                raise EvalError(
                    f"does not meet {written}", found_at(frame.seen, paths[0]), subject=named(paths[0])
                )
            raise EvalError(
                f"does not meet {written}", {".".join(path): found_at(frame.seen, path) for path in paths}
            )

        return run

    def _route(self, route: st.Route) -> Step:
        selector = self.selector(route.choice)

        def every(frame: Frame) -> Iterator[Frame] | None:
            result = None
            for taken in selector.matching(frame):
                run_out(taken.body, frame.copy(is_extra=result is ENDED))
                result = ENDED
            return result

        return every if route.choice.every else selector.first(attrgetter("body"), lambda frame: None)

    def _case(self, case: st.Case) -> Step:
        selector, target = self.selector(case.choice), case.target

        def every(frame: Frame) -> None:
            written = [taken.values(frame) for taken in selector.matching(frame)]
            if case.must_match and not written:
                raise selector.unmatched(frame)
            frame.write(target, [values[0][1] for values in written])
            for values in written:
                for path, value in values[1:]:
                    frame.write(path, value)

        def unmatched(frame: Frame) -> None:
            if case.must_match:
                raise selector.unmatched(frame)
            frame.write(target, None)

        return every if case.choice.every else selector.first(attrgetter("write"), unmatched)


def run_out(step: Step, frame: Frame) -> None:
    """Run a block in which every way ends."""
    next(step(frame) or ENDED, None)


def shown_paths(require: st.Require) -> list[Path]:
    """The fields whose values its error shows."""
    paths = dict.fromkeys(_paths_in(require.condition) if require.message is None else ())
    return list(paths)[:_MOST_SHOWN_FIELDS]


def _paths_in(expr: Expr) -> Iterator[Path]:
    pending = [expr]
    while pending:
        current = pending.pop()
        if isinstance(current, Field | Member) and (path := field_path(current)):
            yield path
        else:
            pending += reversed(children(current))


def _reject(message: str) -> None:
    raise EvalError(message)


def _drop(frame: Frame, paths: tuple[Path, ...]) -> None:
    for path in paths:
        path = frame.own(path)
        drop(frame.out, path)
        remove(frame.seen, path)


def _keep(frame: Frame, moves: tuple[tuple[Path, Path], ...]) -> None:
    seen: Record = {}
    out: Record = {}
    for old, new in moves:
        old = own_path(frame.out, old)
        put(out, new, value_at(frame.out, old))
        put(seen, new, value_at(frame.seen, old))
    frame.seen, frame.out = seen, out


def _rename(frame: Frame, old: Path, new: Path) -> None:
    old, new = frame.own(old), renamed_path(frame.out, new, frame.spelled)
    move(frame.out, old, new)
    move(frame.seen, old, new)
