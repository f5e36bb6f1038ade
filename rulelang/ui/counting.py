"""The real interpreter, with a count at each statement and each node of a condition. It decides nothing."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from rulelang.interpreter import Interpreter
from rulelang.interpreter.choices import ArmSelector, CompiledArm, shown_subjects
from rulelang.interpreter.expressions import ExprCompiler
from rulelang.interpreter.frame import Evaluate, Frame, Step
from rulelang.interpreter.statements import StmtCompiler
from rulelang.ir import expressions as ex
from rulelang.ir import statements as st
from rulelang.ir.hierarchies import hierarchy_of
from rulelang.source import Span
from rulelang.values.errors import EvalError
from rulelang.values.json_text import describe, to_text
from rulelang.values.paths import found_at

_SHOWN_SPLITS = 4


class Count:
    """How often something was reached, and then was true or failed."""

    __slots__ = ("failed", "held", "reached")

    def __init__(self) -> None:
        self.reached = self.held = self.failed = 0


class Counts:
    """`watched` are the spans of the conditions' nodes."""

    def __init__(self, watched: Collection[Span]) -> None:
        self.conditions = {span: Count() for span in watched}
        self.arms = Counter[int]()  # by id: how often it was taken, also by records that failed later
        self.failures = Counter[Span]()  # by the statement, arm or declaration that is to blame
        self.statements: dict[Span, Count] = {}
        self.endings: list[st.Deliver | st.Discard] = []  # of the record that is being run
        self.splits: dict[Span, dict[str, list[Any] | str]] = {}  # by text: its pieces, or why it has none
        self.nodes: set[tuple[str, str]] = set()  # of the record that is being run, each with its hierarchy
        # By table: the values, each with its name, for which no row held.
        self.misses = defaultdict[int, Counter[tuple[tuple[str, str], ...]]](Counter)


def counting_interpreter(program: st.Program, counts: Counts) -> Interpreter:
    return Interpreter(program, _CountingStatements(_CountingExpressions(program, counts), counts))


class _CountingExpressions(ExprCompiler):
    """An expression compiler whose closures count the watched spans."""

    def __init__(self, program: st.Program, counts: Counts) -> None:
        super().__init__(program.settings)
        self._counts = counts.conditions
        self._nodes = counts.nodes
        self._open: set[Span] = set()  # several nodes can share a span, and only the outermost counts

    def compile(self, expr: ex.Expr) -> Evaluate:
        if hierarchy := hierarchy_of(expr):
            return self._noting_nodes(hierarchy.title, super().compile(expr))
        if (count := self._counts.get(expr.span)) is None or expr.span in self._open:
            return super().compile(expr)
        self._open.add(expr.span)
        evaluate = super().compile(expr)
        self._open.remove(expr.span)

        def counted(frame: Frame) -> Any:
            count.reached += 1
            try:
                value = evaluate(frame)
            except EvalError:
                count.failed += 1
                raise
            if value:
                count.held += 1
            return value

        return counted

    def _noting_nodes(self, title: str, evaluate: Evaluate) -> Evaluate:
        def noting(frame: Frame) -> Any:
            lineage = evaluate(frame)
            self._nodes.update((title, node) for node in lineage or ())
            return lineage

        return noting


class _CountingSelector(ArmSelector):
    """Notes what found no row in a rule table."""

    def __init__(self, choice: st.Choice, statements: StmtCompiler, counts: Counts) -> None:
        super().__init__(choice, statements.expressions, statements.block)
        assert choice.table is not None
        plain = ExprCompiler(statements.expressions.settings)
        self._subjects = {name: plain.compile(each) for name, each in shown_subjects(choice).items()}
        # A record with no row in a step only passes through it.
        self._misses = Counter() if choice.table.step else counts.misses[choice.table.id]

    def matching(self, frame: Frame) -> Iterator[CompiledArm]:
        arms = super().matching(frame)
        first = next(arms, None)
        if first is None or first.arm is self.choice.otherwise:
            with suppress(EvalError):
                values = ((name, to_text(value(frame))) for name, value in self._subjects.items())
                self._misses[tuple(values)] += 1
        if first:
            yield first
            yield from arms


class _CountingStatements(StmtCompiler):
    """A statement compiler whose closures count."""

    def __init__(self, expressions: ExprCompiler, counts: Counts) -> None:
        super().__init__(expressions)
        self._counts = counts

    def compile(self, statement: st.Statement) -> Step:
        run, counts = super().compile(statement), self._counts
        if isinstance(statement, st.Split):
            run = self._showing_pieces(statement, run)
        # One statement of the text can be several here, as `needs a, b` is.
        is_first = statement.site.span not in counts.statements
        count = counts.statements.setdefault(statement.site.span, Count())
        ending = statement if isinstance(statement, st.Deliver | st.Discard) else None

        def counted(frame: Frame) -> Iterator[Frame] | None:
            count.reached += is_first
            others = run(frame)
            if ending:
                counts.endings.append(ending)
            return others

        return counted

    def selector(self, choice: st.Choice) -> ArmSelector:
        return _CountingSelector(choice, self, self._counts) if choice.table else super().selector(choice)

    def _showing_pieces(self, split: st.Split, run: Step) -> Step:
        shown = self._counts.splits.setdefault(split.site.span, {})
        source, failures = ExprCompiler(self.expressions.settings).compile(split.source), list[EvalError]()

        def showing(frame: Frame) -> Iterator[Frame] | None:
            text = source(frame)
            try:
                run(frame)
            except EvalError as fault:
                if not failures:
                    failures.append(fault)
                    shown[text or ""] = describe(fault)
                raise
            if len(shown) - len(failures) < _SHOWN_SPLITS and text is not None:
                shown[text] = [
                    (".".join(path), found_at(frame.out, path)) for path in st.paths_written(split)
                ]
            return None

        return showing
