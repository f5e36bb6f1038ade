"""Puts the questions for each choice, and turns the answers into findings."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property, partial
from itertools import takewhile
from typing import Any

from rulelang.analysis.prove import messages
from rulelang.analysis.prove.blame import blame
from rulelang.analysis.prove.deadline import Deadline
from rulelang.analysis.prove.examples.seed_inputs import SeedInputs
from rulelang.analysis.prove.examples.witness import Example, Witness, WitnessResult
from rulelang.analysis.prove.finder import Query, QueryResult, WitnessFinder
from rulelang.analysis.prove.findings import ProofFinding
from rulelang.analysis.prove.model.executor import SymbolicExecutor
from rulelang.analysis.prove.model.terms import Term, any_of
from rulelang.analysis.prove.questions import Questions
from rulelang.analysis.prove.solver import Solver
from rulelang.diagnostics import Diagnostic
from rulelang.interpreter.frame import EvalContext
from rulelang.ir import statements as st
from rulelang.source import Span
from rulelang.values.convert import to_python

MOST_OVERLAPS = 50  # in one choice
_BATCH = 24
_SHOWN_ARMS = 20  # the example of a gap has values for the fields that this many of the arms read


class Prover:
    """`params` and `now` are what the caller fixed."""

    def __init__(
        self, program: st.Program, params: Mapping[str, Any], now: datetime | None, deadline: Deadline
    ) -> None:
        self._program = program
        self._fixed = params, now
        self._deadline = deadline
        self._usual = {name: p.default for name, p in program.params.items() if not p.required} | dict(params)
        self._now = now or datetime.now(UTC).replace(microsecond=0)
        every_param = dict.fromkeys(program.params) | self._usual
        self._solver = Solver(deadline)
        self._witness = Witness(program, every_param, self._now)
        self._finder = WitnessFinder(self._solver, self._witness, self._now, deadline)
        self._hunches = SeedInputs(program, EvalContext(self._now, every_param))
        self._dead: dict[Span, int | None] = {}  # the arms' ids, by their places
        self._unsure: set[int | None] = set()

    @property
    def open_arms(self) -> int:
        """How many arms have no verdict yet."""
        return len(self._program.arms) - len(
            self._witness.ever_taken.union(self._dead.values(), self._unsure)
        )

    @cached_property
    def _as_usual(self) -> SymbolicExecutor:
        """The rules as they would run now, with the params' defaults."""
        return SymbolicExecutor(self._program, self._usual, self._now, self._deadline)

    @cached_property
    def _in_any_run(self) -> SymbolicExecutor:
        params, now = self._fixed
        if len(params) == len(self._usual) and (now or not self._as_usual.reads_now):
            return self._as_usual
        return SymbolicExecutor(self._program, params, now, self._deadline)

    def dead_arms(self, proofs_only: bool) -> Iterator[ProofFinding]:
        """With `proofs_only`, little time goes into showing that the other arms can be taken."""
        for number, visit in enumerate(self._as_usual.visits):
            # The outer arm's finding says it all.
            if any(arm.site.span in self._dead for arm in visit.within):
                self._dead |= {arm.site.span: arm.id for arm in visit.statement.choice.all_arms}
                continue
            usual, general = Questions(visit), None
            arrivals = [Example({}, {}, self._now)]
            for position, arm in enumerate(usual.choice.all_arms):
                if arm.id is None or self._is_plainly_taken(usual.choice, arm, arrivals):
                    continue
                answer = self._taking(usual, position, proofs_only)
                if answer.verdict != "shown" and self._in_any_run is not self._as_usual:
                    general = general or Questions(self._in_any_run.visits[number])
                    answer = self._taking(general, position, proofs_only)
                if answer.verdict == "impossible":
                    self._dead[arm.site.span] = arm.id
                    yield self._dead_arm(general or usual, position, answer)
                elif answer.verdict != "shown":
                    self._unsure.add(arm.id)
                    if not proofs_only:
                        yield ProofFinding(messages.undecided_arm(arm, answer.verdict == "too hard"))
                elif answer.outcome:
                    arrivals = [answer.outcome.example, *arrivals[-1:]]

    def _is_plainly_taken(self, choice: st.Choice, arm: st.Arm, arrivals: Sequence[Example]) -> bool:
        """Whether an earlier example took the arm, or one of these does once it is fitted to it."""
        self._deadline.remaining()
        for example in arrivals:
            if arm.id not in self._witness.ever_taken:
                record = self._hunches.fitted(example.record, choice.whole_condition(arm))
                self._witness.run(example._replace(record=self._witness.spelled(record)), choice)
        return arm.id in self._witness.ever_taken

    def _taking(self, questions: Questions, position: int, proofs_only: bool) -> QueryResult:
        arm = questions.choice.all_arms[position]
        # A dead arm takes nothing, so it is never the one to blame.
        hurdles = [
            each
            for each in questions.hurdles(position)
            if each.role != "takes" or each.span not in self._dead
        ]
        quest = Query(questions.holds(position), hurdles, questions.choice, lambda run: arm.id in run.hits)
        return self._finder.answer(quest, needs_example=not proofs_only)

    def _dead_arm(self, questions: Questions, position: int, answer: QueryResult) -> ProofFinding:
        on_the_way = set(questions.visit.hurdles)
        near = sorted(
            (each for each in answer.hurdles if each not in on_the_way), key=lambda each: each.span.line
        )
        far = [each for each in answer.hurdles if each in on_the_way]
        causes, is_cut_off = blame(self._solver, questions.holds(position), near, far)
        arm = questions.choice.all_arms[position]
        return ProofFinding(messages.dead_arm(arm, position == questions.last, causes, is_cut_off))

    def gaps_and_overlaps(self) -> Iterator[ProofFinding]:
        for visit in self._as_usual.visits:
            questions, statement = Questions(visit), visit.statement
            if any(arm.site.span in self._dead for arm in visit.within):
                continue
            if not isinstance(statement, st.Spawn) and not questions.choice.otherwise:
                yield from self._gap(questions, statement)
            if questions.choice.table or (isinstance(statement, st.Route) and questions.choice.every):
                yield from self._overlaps(questions)

    def _gap(self, questions: Questions, statement: st.Route | st.Case) -> Iterator[ProofFinding]:
        hurdles = questions.hurdles(questions.last)
        conditions = [test.holds for test in questions.visit.tests[:_SHOWN_ARMS]]
        # A hole between the rows of one key says more than a key that the table lacks.
        for goal in (questions.visit.has_keys, True):
            answer = self._to_show(
                questions, Query(goal, hurdles, questions.choice, _falls_through), conditions
            )
            if answer.verdict == "shown":
                break
        if answer.verdict == "shown" and answer.outcome:
            yield _with_example(messages.gap(statement), questions, answer.outcome)
        elif answer.verdict != "impossible":
            yield ProofFinding(messages.undecided_gap(statement, answer.verdict == "too hard"))

    def _overlaps(self, questions: Questions) -> Iterator[ProofFinding]:
        choice, count = questions.choice, 0
        for position, shared in self._suspects(questions):
            arm = choice.arms[position]
            hurdles = questions.hurdles(position, may_share=True)
            sharers = partial(_sharers, arm, choice.every)
            quest = Query(shared, hurdles, choice, sharers, arm)
            answer = self._to_show(questions, quest, [questions.holds(position)])
            if answer.verdict == "impossible":
                continue
            count += 1
            if answer.verdict == "shown" and answer.outcome:
                others, is_last = sharers(answer.outcome), count == MOST_OVERLAPS
                message = messages.overlap(questions.visit.statement, arm, others, is_last)
                yield _with_example(message, questions, answer.outcome)
            else:
                yield ProofFinding(messages.undecided_overlap(arm, answer.verdict == "too hard"))
            if count == MOST_OVERLAPS:
                return

    def _suspects(self, questions: Questions) -> Iterator[tuple[int, Term]]:
        """The arms that may hold along with an earlier one, and when. One question clears a whole batch."""
        live = [at for at, arm in enumerate(questions.choice.arms) if arm.site.span not in self._dead]
        for start in range(0, len(live), _BATCH):
            batch = [(at, questions.shared(at)) for at in live[start : start + _BATCH]]
            if not self._finder.rules_out(any_of(*[shared for _, shared in batch])):
                yield from [(at, shared) for at, shared in batch if shared is not False]

    def _to_show(self, questions: Questions, quest: Query, conditions: list[Term]) -> QueryResult:
        """An example with values for the fields of these conditions and, if it can be, no error later on."""
        source = questions.visit.source
        quest = quest._replace(shown=[*conditions, source.null] if source else conditions)
        answer = self._finder.answer(quest)
        if answer.verdict == "shown" and answer.outcome and answer.outcome.is_error:
            better = self._finder.answer(
                quest._replace(
                    hurdles=[*self._as_usual.errors, *quest.hurdles],
                    confirms=lambda run: not run.is_error and quest.confirms(run),
                )
            )
            return better if better.verdict == "shown" else answer
        return answer


def _falls_through(outcome: WitnessResult) -> bool:
    return any(not passage.taken for passage in outcome.passages)


def _sharers(arm: st.Arm, takes_every: bool, outcome: WitnessResult) -> list[st.Arm]:
    """The earlier arms that took a record which this one also took, or would have."""
    for taken, also_holds in outcome.passages:
        earlier = list(takewhile(lambda other: other is not arm, taken))
        fits = len(earlier) < len(taken) if takes_every else also_holds
        if fits and earlier and earlier[-1].rank == arm.rank:
            return earlier
    return []


def _with_example(diagnostic: Diagnostic, questions: Questions, outcome: WitnessResult) -> ProofFinding:
    record, params, now = outcome.example
    return ProofFinding(
        diagnostic, to_python(record), to_python(dict(params)), now if questions.visit.reads_now else None
    )
