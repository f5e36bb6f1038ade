"""One question in; a record that the interpreter confirms, a proof that there is none, or neither, out."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from rulelang.analysis.prove.deadline import Deadline
from rulelang.analysis.prove.examples.lineage import Lineage
from rulelang.analysis.prove.examples.search import solutions
from rulelang.analysis.prove.examples.witness import Witness, WitnessResult
from rulelang.analysis.prove.model.executor import PathConstraint
from rulelang.analysis.prove.model.terms import Term
from rulelang.analysis.prove.problem import Problem
from rulelang.analysis.prove.solver import Solver, TooHard
from rulelang.ir.statements import Arm, Choice

# A question starts with this many of its last hurdles, if it has more than _FEW_HURDLES.
_FIRST_HURDLES = 2
_FEW_HURDLES = 12
_MOST_ROUNDS = 6  # before all the hurdles are taken in
_SEARCHES = 3


class Query(NamedTuple):
    """A record is sought that meets the goal and passes the hurdles."""

    goal: Term
    hurdles: Sequence[PathConstraint]
    choice: Choice  # the one to watch in the interpreter,
    confirms: Callable[[WitnessResult], object]
    arm: Arm | None = None  # and the arm in it
    shown: Sequence[Term] = ()  # the example should have values for the inputs of these


class QueryResult(NamedTuple):
    verdict: Literal["shown", "impossible", "unconfirmed", "too hard"]
    hurdles: Sequence[PathConstraint] = ()  # enough of them to make it impossible
    outcome: WitnessResult | None = None


class WitnessFinder:
    def __init__(self, solver: Solver, witness: Witness, now: datetime, deadline: Deadline) -> None:
        self._solver = solver
        self._witness = witness
        self._today = now.replace(hour=0, minute=0, second=0, microsecond=0)
        self._deadline = deadline

    def answer(self, quest: Query, needs_example: bool = True) -> QueryResult:
        """Most hurdles have nothing to do with a question, so they join it only as they stop real records."""
        if quest.goal is False:
            return QueryResult("impossible")
        hurdles = quest.hurdles[-_FIRST_HURDLES:]
        try:
            for _ in range(_MOST_ROUNDS if len(quest.hurdles) > _FEW_HURDLES else 0):
                answer = self._ask(quest, hurdles, 1, is_partial=True)
                if answer.verdict != "unconfirmed":
                    return answer
                stops, known = answer.outcome.stops if answer.outcome else (), set(hurdles)
                # The arm around it, or a spawn, stops a record by not taking it.
                missed = [
                    each
                    for each in quest.hurdles
                    if (each.span in stops or each.role in ("encloses", "spawns")) and each not in known
                ]
                if not missed or not answer.outcome:
                    break
                hurdles = [*hurdles, *missed]
            return self._ask(quest, quest.hurdles, _SEARCHES if needs_example else 0, is_partial=False)
        except TooHard:
            return QueryResult("too hard")

    def rules_out(self, goal: Term) -> bool:
        try:
            with self._solver.scope():
                return not Problem(self._solver, [goal]).is_sat()
        except TooHard:
            return False

    def _ask(
        self, quest: Query, hurdles: Sequence[PathConstraint], searches: int, is_partial: bool
    ) -> QueryResult:
        outcome = None
        with self._solver.scope():
            problem = Problem(self._solver, [quest.goal, *[hurdle.passed for hurdle in hurdles]])
            if not problem.is_sat():
                return QueryResult("impossible", hurdles)
            # Of a list, one item is enough to show.
            inputs = Lineage(quest.shown).inputs
            shown = [
                each for each in inputs if not any(isinstance(step, int) and step for step in each.place)
            ]
            for settled in (
                solutions(problem, shown, self._today, self._deadline, searches) if searches else ()
            ):
                outcome = self._witness.run(self._witness.example(settled, shown), quest.choice, quest.arm)
                if quest.confirms(outcome):
                    return QueryResult("shown", outcome=outcome)
                if is_partial:
                    break
        return QueryResult("unconfirmed", outcome=outcome)
