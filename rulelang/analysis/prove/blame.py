"""Why an arm is dead: a few hurdles that are enough to stop every record, and of which each is needed."""

from collections.abc import Sequence

from rulelang.analysis.prove.model.executor import PathConstraint
from rulelang.analysis.prove.model.terms import Term
from rulelang.analysis.prove.problem import Problem
from rulelang.analysis.prove.solver import Solver, TooHard

# Past this many causes it is not worth a question for each to learn whether it is needed.
_MOST_TRIMMED = 24


def blame(
    solver: Solver, holds: Term, near: Sequence[PathConstraint], far: Sequence[PathConstraint]
) -> tuple[list[PathConstraint], bool]:
    """The causes, and whether they stop even the records for which the arm does not hold.

    The `near` hurdles are those of the arm's own choice. With the `far` ones they are known to be enough.
    """
    takers = [hurdle for hurdle in near if hurdle.role == "takes"]
    causes = [*far, *near]
    try:
        with solver.scope():
            problem = Problem(solver, [holds])
            # The plainest account first: its own condition, the arms beside it, then what comes before.
            for suspects in ([], takers, near, far, causes):
                problem.include(_terms(suspects))
                if not problem.is_sat(_terms(suspects)):
                    causes = _trimmed(problem, suspects)
                    break
        with solver.scope():
            return causes, not Problem(solver, _terms(causes)).is_sat()
    except TooHard:
        return causes, False


def _terms(hurdles: Sequence[PathConstraint]) -> list[Term]:
    return [hurdle.passed for hurdle in hurdles]


def _trimmed(problem: Problem, suspects: Sequence[PathConstraint]) -> list[PathConstraint]:
    first: dict[
        Term, PathConstraint
    ] = {}  # of hurdles that are alike, the first is the one that stops a record
    for hurdle in suspects:
        first.setdefault(hurdle.passed, hurdle)
    culprits = set(problem.unsat_core(list(first)))
    causes = [hurdle for term, hurdle in first.items() if term in culprits]
    if len(causes) <= _MOST_TRIMMED:
        for cause in sorted(causes, key=lambda hurdle: (hurdle.role == "takes", -hurdle.span.line)):
            others = [other for other in causes if other is not cause]
            if not problem.is_sat(_terms(others)):
                causes = others
    return causes
