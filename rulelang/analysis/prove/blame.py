"""Explains a dead arm with a minimal set of path constraints that stops every record."""

from collections.abc import Sequence

from rulelang.analysis.prove.model.executor import PathConstraint
from rulelang.analysis.prove.model.terms import Term
from rulelang.analysis.prove.problem import Problem
from rulelang.analysis.prove.solver import Solver, TooHard

# Past this many causes it is not worth a question for each to learn whether it is needed.
_MOST_MINIMIZED = 24


def blame(
    solver: Solver, holds: Term, near: Sequence[PathConstraint], far: Sequence[PathConstraint]
) -> tuple[list[PathConstraint], bool]:
    """The causes, and whether they stop even the records for which the arm does not match.

    The `near` constraints are those of the arm's own choice. With the `far` ones they are known to be enough.
    """
    takers = [constraint for constraint in near if constraint.role == "takes"]
    causes = [*far, *near]
    try:
        with solver.scope():
            problem = Problem(solver, [holds])
            # The plainest account first: its own condition, the arms beside it, then what comes before.
            for candidates in ([], takers, near, far, causes):
                problem.include(_terms(candidates))
                if not problem.is_sat(_terms(candidates)):
                    causes = _minimized(problem, candidates)
                    break
        with solver.scope():
            return causes, not Problem(solver, _terms(causes)).is_sat()
    except TooHard:
        return causes, False


def _terms(constraints: Sequence[PathConstraint]) -> list[Term]:
    return [constraint.passed for constraint in constraints]


def _minimized(problem: Problem, candidates: Sequence[PathConstraint]) -> list[PathConstraint]:
    # Of equal constraints, the first is the one that stops a record.
    first: dict[Term, PathConstraint] = {}
    for constraint in candidates:
        first.setdefault(constraint.passed, constraint)
    core = set(problem.unsat_core(list(first)))
    causes = [constraint for term, constraint in first.items() if term in core]
    if len(causes) <= _MOST_MINIMIZED:
        for cause in sorted(
            causes, key=lambda constraint: (constraint.role == "takes", -constraint.span.line)
        ):
            others = [other for other in causes if other is not cause]
            if not problem.is_sat(_terms(others)):
                causes = others
    return causes
