"""Builds the queries for each choice, and turns the answers into findings."""

from collections import Counter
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
    """Finds the dead arms, gaps and overlaps of one program. `params` and `now` are what the caller fixed."""

    def __init__(
        self, program: st.Program, params: Mapping[str, Any], now: datetime | None, deadline: Deadline
    ) -> None:
        self._program = program
        self._fixed = params, now
        self._deadline = deadline
        self._defaults = {name: p.default for name, p in program.params.items() if not p.required} | dict(
            params
        )
        self._now = now or datetime.now(UTC).replace(microsecond=0)
        every_param = dict.fromkeys(program.params) | self._defaults
        self._solver = Solver(deadline)
        self._witness = Witness(program, every_param, self._now)
        self._finder = WitnessFinder(self._solver, self._witness, self._now, deadline)
        self._seeds = SeedInputs(program, EvalContext(self._now, every_param))
        self._dead: dict[Span, int | None] = {}  # the arms' ids, by their places
        self._undecided: set[int | None] = set()

    @property
    def open_arms(self) -> int:
        """How many arms have no verdict yet."""
        return len(self._program.arms) - len(
            self._witness.ever_taken.union(self._dead.values(), self._undecided)
        )

    @cached_property
    def _with_defaults(self) -> SymbolicExecutor:
        """The rules as they would run now, with the params' defaults."""
        return SymbolicExecutor(self._program, self._defaults, self._now, self._deadline)

    @cached_property
    def _in_any_run(self) -> SymbolicExecutor:
        params, now = self._fixed
        if len(params) == len(self._defaults) and (now or not self._with_defaults.reads_now):
            return self._with_defaults
        return SymbolicExecutor(self._program, params, now, self._deadline)

    def dead_arms(self, proofs_only: bool) -> Iterator[ProofFinding]:
        """With `proofs_only`, little time goes into showing that the other arms can be taken."""
        # The steps of a spawn are one use.
        used = {each.results[0].site: each.arms[0].site.span for each in self._program.tables if each.arms}
        uses = Counter(span.source.shown for span in used.values())
        dead_uses: Counter[tuple[str, int] | None] = Counter()
        for number, visit in enumerate(self._with_defaults.visits):
            # The outer arm's finding says it all.
            if any(arm.site.span in self._dead for arm in visit.within):
                self._dead |= {arm.site.span: arm.id for arm in visit.statement.choice.all_arms}
                continue
            default, general = Questions(visit), None
            examples = [Example({}, {}, self._now)]
            for position, arm in enumerate(default.choice.all_arms):
                if arm.id is None or self._is_taken_by_seed(default.choice, arm, examples):
                    continue
                answer = self._reachability(default, position, proofs_only)
                if answer.verdict != "shown" and self._in_any_run is not self._with_defaults:
                    general = general or Questions(self._in_any_run.visits[number])
                    answer = self._reachability(general, position, proofs_only)
                if answer.verdict == "impossible":
                    self._dead[arm.site.span] = arm.id
                    # A row that another look-up takes is not dead.
                    dead_uses[row := _row(arm, default.choice)] += 1
                    if row is None or dead_uses[row] == uses[row[0]]:
                        yield self._dead_arm(general or default, position, answer)
                elif answer.verdict != "shown":
                    self._undecided.add(arm.id)
                    if not proofs_only:
                        yield ProofFinding(messages.undecided_arm(arm, answer.verdict))
                elif answer.outcome:
                    examples = [answer.outcome.example, *examples[-1:]]

    def _is_taken_by_seed(self, choice: st.Choice, arm: st.Arm, examples: Sequence[Example]) -> bool:
        """Whether an earlier example took the arm, or one of these does once it is fitted to it."""
        self._deadline.remaining()
        for example in examples:
            if arm.id not in self._witness.ever_taken:
                record = self._seeds.fitted(example.record, choice.whole_condition(arm))
                self._witness.run(example._replace(record=self._witness.spelled(record)), choice)
        return arm.id in self._witness.ever_taken

    def _reachability(self, questions: Questions, position: int, proofs_only: bool) -> QueryResult:
        arm = questions.choice.all_arms[position]
        # A dead arm takes nothing, so it is never the one to blame.
        constraints = [
            each
            for each in questions.constraints(position)
            if each.role != "takes" or each.span not in self._dead
        ]
        query = Query(
            questions.holds(position), constraints, questions.choice, lambda run: arm.id in run.hits
        )
        return self._finder.answer(query, needs_example=not proofs_only)

    def _dead_arm(self, questions: Questions, position: int, answer: QueryResult) -> ProofFinding:
        on_path = set(questions.visit.constraints)
        near = sorted(
            (each for each in answer.constraints if each not in on_path), key=lambda each: each.span.line
        )
        far = [each for each in answer.constraints if each in on_path]
        causes, is_cut_off = blame(self._solver, questions.holds(position), near, far)
        arm = questions.choice.all_arms[position]
        return ProofFinding(messages.dead_arm(arm, position == questions.last, causes, is_cut_off))

    def gaps_and_overlaps(self) -> Iterator[ProofFinding]:
        for visit in self._with_defaults.visits:
            questions, statement = Questions(visit), visit.statement
            if any(arm.site.span in self._dead for arm in visit.within):
                continue
            if not isinstance(statement, st.Spawn) and not questions.choice.otherwise:
                yield from self._gap(questions, statement)
            if isinstance(statement, st.Spawn) and (statement.weighted or statement.balance is not None):
                continue  # its rows are meant to hold together
            if questions.choice.table or (isinstance(statement, st.Route) and questions.choice.every):
                yield from self._overlaps(questions)

    def _gap(self, questions: Questions, statement: st.Route | st.Case) -> Iterator[ProofFinding]:
        constraints = questions.constraints(questions.last)
        conditions = [test.holds for test in questions.visit.tests[:_SHOWN_ARMS]]
        # A hole between the rows of one key says more than a key that the table lacks.
        for goal in (questions.visit.has_keys, True):
            answer = self._find_example(
                questions, Query(goal, constraints, questions.choice, _falls_through), conditions
            )
            if answer.verdict == "shown":
                break
        if answer.verdict == "shown" and answer.outcome:
            yield _with_example(messages.gap(statement), questions, answer.outcome)
        elif answer.verdict != "impossible":
            yield ProofFinding(messages.undecided_gap(statement, answer.verdict))

    def _overlaps(self, questions: Questions) -> Iterator[ProofFinding]:
        choice, count = questions.choice, 0
        for position, shared in self._overlap_candidates(questions):
            arm = choice.arms[position]
            constraints = questions.constraints(position, may_overlap=True)
            overlapping = partial(_overlapping, arm, choice.every)
            query = Query(shared, constraints, choice, overlapping, arm)
            answer = self._find_example(questions, query, [questions.holds(position)])
            if answer.verdict == "impossible":
                continue
            count += 1
            if answer.verdict == "shown" and answer.outcome:
                others, is_last = overlapping(answer.outcome), count == MOST_OVERLAPS
                message = messages.overlap(questions.visit.statement, arm, others, is_last)
                yield _with_example(message, questions, answer.outcome)
            else:
                yield ProofFinding(messages.undecided_overlap(arm, answer.verdict))
            if count == MOST_OVERLAPS:
                return

    def _overlap_candidates(self, questions: Questions) -> Iterator[tuple[int, Term]]:
        """The arms that may match along with an earlier one, and when. One question clears a whole batch."""
        live = [at for at, arm in enumerate(questions.choice.arms) if arm.site.span not in self._dead]
        for start in range(0, len(live), _BATCH):
            batch = [(at, questions.shared(at)) for at in live[start : start + _BATCH]]
            if not self._finder.is_unsat(any_of(*[shared for _, shared in batch])):
                yield from [(at, shared) for at, shared in batch if shared is not False]

    def _find_example(self, questions: Questions, query: Query, conditions: list[Term]) -> QueryResult:
        """An example with values for the fields of these conditions and, if it can be, no error later on."""
        source = questions.visit.source
        query = query._replace(shown=[*conditions, source.null] if source else conditions)
        answer = self._finder.answer(query)
        if answer.verdict == "shown" and answer.outcome and answer.outcome.is_error:
            better = self._finder.answer(
                query._replace(
                    constraints=[*self._with_defaults.errors, *query.constraints],
                    confirms=lambda run: not run.is_error and query.confirms(run),
                )
            )
            return better if better.verdict == "shown" else answer
        return answer


def _row(arm: st.Arm, choice: st.Choice) -> tuple[str, int] | None:
    span = arm.site.span
    return (span.source.shown, span.line) if choice.table and span.source.cell else None


def _falls_through(outcome: WitnessResult) -> bool:
    return any(not visit.taken for visit in outcome.visits)


def _overlapping(arm: st.Arm, takes_every: bool, outcome: WitnessResult) -> list[st.Arm]:
    """The earlier arms that took a record which this one also took, or would have."""
    for taken, also_holds in outcome.visits:
        earlier = list(takewhile(lambda other: other.id != arm.id, taken))
        fits = len(earlier) < len(taken) if takes_every else also_holds
        if fits and earlier and earlier[-1].rank == arm.rank:
            return earlier
    return []


def _with_example(diagnostic: Diagnostic, questions: Questions, outcome: WitnessResult) -> ProofFinding:
    record, params, now = outcome.example
    return ProofFinding(
        diagnostic, to_python(record), to_python(dict(params)), now if questions.visit.reads_now else None
    )
