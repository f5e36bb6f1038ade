"""Puts the questions for each choice. A proof comes from the solver, and an example from the interpreter."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property
from itertools import takewhile
from typing import Any, Literal

from rulelang.analysis.prove import messages
from rulelang.analysis.prove.blame import blame
from rulelang.analysis.prove.deadline import Deadline
from rulelang.analysis.prove.findings import Finding
from rulelang.analysis.prove.hunches import with_hunch
from rulelang.analysis.prove.lineage import Lineage
from rulelang.analysis.prove.problem import Problem
from rulelang.analysis.prove.questions import Questions
from rulelang.analysis.prove.search import solutions
from rulelang.analysis.prove.solver import Solver, TooHard
from rulelang.analysis.prove.terms import Term
from rulelang.analysis.prove.unknowns import Input
from rulelang.analysis.prove.ways import Ways
from rulelang.analysis.prove.witness import Example, Outcome, Witness
from rulelang.diagnostics import Diagnostic
from rulelang.program import expressions as ex
from rulelang.program import statements as st
from rulelang.values.convert import exported
from rulelang.values.paths import Path

# Why there is no example: there can be none, none was found, or the solver gave up.
NoExample = Literal["impossible", "unconfirmed", "too hard"]
Found = tuple[Example, Outcome] | NoExample

MOST_OVERLAPS = 50  # in one choice
_NEIGHBOURS = 2


class Prover:
    """`params` and `now` are what the caller fixed."""

    def __init__(
        self, program: st.Program, params: Mapping[str, Any], now: datetime | None, deadline: Deadline
    ) -> None:
        self._program = program
        self._fixed = params, now
        self._deadline = deadline
        self._solver = Solver(deadline)
        self._usual = {name: p.default for name, p in program.params.items() if not p.required} | dict(params)
        self._now = now or datetime.now(UTC).replace(microsecond=0)
        self._today = self._now.replace(hour=0, minute=0, second=0, microsecond=0)
        self._witness = Witness(program, dict.fromkeys(program.params) | self._usual, self._now)
        self._latest = Example({}, {}, self._now)
        self._aliases = _aliases(program)
        self._live: set[int] = set()
        self._dead: set[int | None] = set()
        self._unsure: set[int | None] = set()

    @property
    def open_arms(self) -> int:
        """How many arms have no verdict yet."""
        return len(self._program.arms) - len(self._live | self._dead | self._unsure)

    @cached_property
    def _as_usual(self) -> Ways:
        """The rules as they would run now, with the params' defaults."""
        return Ways(self._program, self._usual, self._now, self._deadline)

    @cached_property
    def _in_any_run(self) -> Ways:
        params, now = self._fixed
        if len(params) == len(self._usual) and (now or not self._as_usual.reads_now):
            return self._as_usual
        return Ways(self._program, params, now, self._deadline)

    def dead_arms(self, proofs_only: bool) -> Iterator[Finding]:
        """With `proofs_only`, no time goes into showing that the other arms can be taken."""
        for number, visit in enumerate(self._as_usual.visits):
            questions = Questions(visit)
            if any(arm.id in self._dead for arm in visit.within):
                self._dead.update(arm.id for arm in questions.choice.all_arms)
                continue
            in_any_run = None
            for position, arm in enumerate(questions.choice.all_arms):
                self._deadline.remaining()
                if arm.id is None or arm.id in self._live or self._follows_hunch(questions, arm):
                    continue
                found = self._taken(questions, position, proofs_only)
                if not isinstance(found, tuple) and self._in_any_run is not self._as_usual:
                    in_any_run = in_any_run or Questions(self._in_any_run.visits[number])
                    found = self._taken(in_any_run, position, proofs_only)
                if found == "impossible":
                    self._dead.add(arm.id)
                    causes, is_cut_off = blame(self._solver, in_any_run or questions, position)
                    yield Finding(messages.dead_arm(arm, position == questions.last, causes, is_cut_off))
                elif not isinstance(found, tuple):
                    self._unsure.add(arm.id)
                    if not proofs_only:
                        yield Finding(messages.undecided_arm(arm, found == "too hard"))

    def gaps_and_overlaps(self) -> Iterator[Finding]:
        for visit in self._as_usual.visits:
            questions, statement = Questions(visit), visit.statement
            if (
                all(arm.id in self._dead for arm in questions.choice.all_arms)
                and questions.last
                and visit.within
            ):
                continue
            if not isinstance(statement, st.Spawn) and not questions.choice.otherwise:
                yield from self._gap(questions, statement)
            if questions.choice.table or (isinstance(statement, st.Route) and questions.choice.every):
                yield from self._overlaps(questions)

    def _run(self, example: Example, choice: st.Choice, arm: st.Arm | None = None) -> Outcome:
        outcome = self._witness.run(example, choice, arm)
        self._live |= outcome.hits
        if outcome.passages:
            self._latest = example
        return outcome

    def _follows_hunch(self, questions: Questions, arm: st.Arm) -> bool:
        record = with_hunch(self._latest.record, questions.choice.whole_condition(arm), self._aliases)
        return (
            arm.id
            in self._run(self._latest._replace(record=self._witness.spelled(record)), questions.choice).hits
        )

    def _taken(self, questions: Questions, position: int, proofs_only: bool) -> Found:
        arm = questions.choice.all_arms[position]
        near = questions.nearly_taken(position, _NEIGHBOURS)
        if proofs_only:
            return self._find(questions, questions.taken(position), None)
        found = self._find(questions, near, lambda outcome: arm.id in outcome.hits, is_first_try=True)
        if found == "impossible" or isinstance(found, tuple):
            return found
        return self._find(questions, questions.taken(position), lambda outcome: arm.id in outcome.hits)

    def _find(
        self,
        questions: Questions,
        goal: Sequence[Term],
        confirms: Callable[[Outcome], bool] | None,
        shown: frozenset[Input] = frozenset(),
        arm: st.Arm | None = None,
        is_first_try: bool = False,
    ) -> Found:
        """An example for which the goal holds, and that the interpreter `confirms`."""
        try:
            with self._solver.scope():
                problem = Problem(self._solver, goal)
                if not problem.allows():
                    return "impossible"
                for settled in solutions(problem, shown, self._today, self._deadline) if confirms else ():
                    example = self._witness.example(settled, shown)
                    if confirms and confirms(outcome := self._run(example, questions.choice, arm)):
                        return example, outcome
                    if is_first_try:
                        break
        except TooHard:
            return "too hard"
        return "unconfirmed"

    def _to_show(
        self,
        questions: Questions,
        goal: list[Term],
        conditions: Sequence[Term],
        confirms: Callable[[Outcome], bool],
        arm: st.Arm | None = None,
    ) -> Found:
        """As `_find`, with the fields of these conditions filled in and, if it can be, no record error later."""
        shown = frozenset(each for each in Lineage(conditions).inputs if isinstance(each.place[-1], str))
        found = self._find(questions, goal, confirms, shown, arm)
        if isinstance(found, tuple) and found[1].is_error:
            better = self._find(questions, goal + self._as_usual.without_error, confirms, shown, arm)
            return better if isinstance(better, tuple) else found
        return found

    def _with_example(self, diagnostic: Diagnostic, example: Example) -> Finding:
        now = example.now if self._as_usual.reads_now else None
        return Finding(diagnostic, exported(example.record), exported(dict(example.params)), now)

    def _gap(self, questions: Questions, statement: st.Route | st.Case) -> Iterator[Finding]:
        found = self._to_show(
            questions,
            questions.taken(questions.last),
            [test.holds for test in questions.visit.tests],
            lambda outcome: any(not passage.taken for passage in outcome.passages),
        )
        if isinstance(found, tuple):
            yield self._with_example(messages.gap(statement), found[0])
        elif found != "impossible":
            yield Finding(messages.undecided_gap(statement, found == "too hard"))

    def _overlaps(self, questions: Questions) -> Iterator[Finding]:
        choice, count = questions.choice, 0
        apart: set[tuple[str, ...]] = (
            set()
        )  # conditions of which the last excludes the others, whatever the keys
        for position, arm in enumerate(choice.arms):
            self._deadline.remaining()
            if arm.id in self._dead or not (peers := questions.peers(position)):
                continue

            def others(outcome: Outcome, arm: st.Arm = arm) -> list[st.Arm]:
                """The earlier arms that took a record which this one also took, or would have."""
                for taken, also_holds in outcome.passages:
                    if arm in taken if choice.every else also_holds and taken[:1] != [arm]:
                        earlier = list(takewhile(lambda other: other is not arm, taken))
                        if earlier and earlier[-1].rank == arm.rank:
                            return earlier
                return []

            goal, conditions = questions.overlapping(position, peers), [questions.test(position).holds]
            found = self._to_show(questions, goal, conditions, lambda outcome: bool(others(outcome)), arm)
            if found == "impossible":
                continue
            count += 1
            if isinstance(found, tuple):
                message = messages.overlap(
                    questions.visit.statement, arm, others(found[1]), count == MOST_OVERLAPS
                )
                yield self._with_example(message, found[0])
            else:
                yield Finding(messages.undecided_overlap(arm, found == "too hard"))
            if count == MOST_OVERLAPS:
                return


def _aliases(program: st.Program) -> dict[int, Path]:
    """The locals that stand for a field, as the subject of `case ... on` does."""
    found: dict[int, Path | None] = {}
    for statement in st.statements_in(program.body):
        if isinstance(statement, st.Bind):
            found[statement.slot] = ex.field_path(statement.value)
        elif isinstance(statement, st.Spawn) and statement.sources and not statement.each:
            found[statement.value_slot] = statement.sources[0].path
    return {slot: path for slot, path in found.items() if path}
