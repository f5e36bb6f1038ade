"""Answers one query with a witness that the interpreter confirms, a proof that there is none, or neither."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from rulelang.analysis.prove.deadline import Deadline, OutOfTime
from rulelang.analysis.prove.examples.lineage import Lineage
from rulelang.analysis.prove.examples.search import solutions
from rulelang.analysis.prove.examples.witness import Witness, WitnessResult
from rulelang.analysis.prove.model.executor import PathConstraint
from rulelang.analysis.prove.model.terms import Term
from rulelang.analysis.prove.problem import Problem
from rulelang.analysis.prove.solver import Solver, TooHard
from rulelang.ir.statements import Arm, Choice

# A question starts with this many of its last constraints, if it has more than _FEW_CONSTRAINTS.
_FIRST_CONSTRAINTS = 2
_FEW_CONSTRAINTS = 12
_MOST_ROUNDS = 6  # before all the constraints are added
_SEARCHES = 3
# A bug in the model leaves a query undecided. The tests empty this, so that they see it.
CAUGHT: tuple[type[Exception], ...] = (Exception,)

Verdict = Literal["shown", "impossible", "unconfirmed", "too hard", "model error"]


class Query(NamedTuple):
    """A request for a record that satisfies the goal and the path constraints."""

    goal: Term
    constraints: Sequence[PathConstraint]
    choice: Choice  # the one to trace in the interpreter,
    confirms: Callable[[WitnessResult], object]
    arm: Arm | None = None  # and the arm in it
    shown: Sequence[Term] = ()  # the example should have values for the inputs of these


class QueryResult(NamedTuple):
    """The verdict on a query, with its witness or the constraints that refute it."""

    verdict: Verdict
    constraints: Sequence[PathConstraint] = ()  # enough of them to make it impossible
    outcome: WitnessResult | None = None


class WitnessFinder:
    """Puts queries to the solver, and checks its models by running them in the interpreter."""

    def __init__(self, solver: Solver, witness: Witness, now: datetime, deadline: Deadline) -> None:
        self._solver = solver
        self._witness = witness
        self._today = now.replace(hour=0, minute=0, second=0, microsecond=0)
        self._deadline = deadline

    def answer(self, query: Query, needs_example: bool = True) -> QueryResult:
        """Most constraints are irrelevant to a query, so each is added only once it stops a real record."""
        if query.goal is False:
            return QueryResult("impossible")
        constraints = query.constraints[-_FIRST_CONSTRAINTS:]
        try:
            for _ in range(_MOST_ROUNDS if len(query.constraints) > _FEW_CONSTRAINTS else 0):
                answer = self._ask(query, constraints, 1, is_partial=True)
                if answer.verdict != "unconfirmed":
                    return answer
                stops, known = answer.outcome.stops if answer.outcome else (), set(constraints)
                # The arm around it, or a spawn, stops a record by not taking it.
                missed = [
                    each
                    for each in query.constraints
                    if (each.span in stops or each.role in ("encloses", "spawns")) and each not in known
                ]
                if not missed or not answer.outcome:
                    break
                constraints = [*constraints, *missed]
            return self._ask(query, query.constraints, _SEARCHES if needs_example else 0, is_partial=False)
        except TooHard:
            return QueryResult("too hard")
        except (OutOfTime, RecursionError):
            raise
        except CAUGHT:
            return QueryResult("model error")

    def is_unsat(self, goal: Term) -> bool:
        try:
            with self._solver.scope():
                return not Problem(self._solver, [goal]).is_sat()
        except TooHard:
            return False

    def _ask(
        self, query: Query, constraints: Sequence[PathConstraint], searches: int, is_partial: bool
    ) -> QueryResult:
        outcome = None
        with self._solver.scope():
            problem = Problem(self._solver, [query.goal, *[constraint.passed for constraint in constraints]])
            if not problem.is_sat():
                return QueryResult("impossible", constraints)
            # Of a list, one item is enough to show.
            inputs = Lineage(query.shown).inputs
            shown = [
                each for each in inputs if not any(isinstance(step, int) and step for step in each.place)
            ]
            for assigned in (
                solutions(problem, shown, self._today, self._deadline, searches) if searches else ()
            ):
                outcome = self._witness.run(self._witness.example(assigned, shown), query.choice, query.arm)
                if query.confirms(outcome):
                    return QueryResult("shown", outcome=outcome)
                if is_partial:
                    break
        return QueryResult("unconfirmed", outcome=outcome)
