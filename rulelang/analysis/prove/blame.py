"""Why an arm is dead: a few hurdles that are enough to stop every record, of which none could be left out."""

from collections.abc import Sequence

from rulelang.analysis.prove.problem import Problem
from rulelang.analysis.prove.questions import Questions
from rulelang.analysis.prove.solver import Solver, TooHard
from rulelang.analysis.prove.terms import Term
from rulelang.analysis.prove.ways import Hurdle

# Past this many causes it is not worth a question for each to learn whether it is needed.
_MOST_TRIMMED = 24


def blame(solver: Solver, questions: Questions, position: int) -> tuple[list[Hurdle], bool]:
    """The causes, and whether they stop even the records for which the arm does not hold."""
    near, far = questions.hurdles(position, questions.rivals(position)), list(questions.visit.hurdles)
    takers = [hurdle for hurdle in near if hurdle.role == "takes"]
    holds = questions.holds(position)
    try:
        with solver.scope():
            problem = Problem(solver, [holds])
            # The plainest account first: its own condition, the arms beside it, then all that comes before.
            for suspects in ([], takers, near, far, [*far, *near]):
                problem.include(_terms(suspects))
                if not problem.allows(_terms(suspects)):
                    causes = _trimmed(problem, suspects)
                    break
        with solver.scope():
            return causes, bool(causes) and suspects is far and not Problem(solver, _terms(causes)).allows()
    except TooHard:
        return [*far, *near], False


def _terms(hurdles: Sequence[Hurdle]) -> list[Term]:
    return [hurdle.passed for hurdle in hurdles]


def _trimmed(problem: Problem, suspects: Sequence[Hurdle]) -> list[Hurdle]:
    culprits = set(problem.culprits(_terms(suspects)))
    causes = [hurdle for hurdle in suspects if hurdle.passed in culprits]
    if len(causes) <= _MOST_TRIMMED:
        for cause in sorted(reversed(causes), key=lambda hurdle: hurdle.role == "takes"):
            others = [other for other in causes if other is not cause]
            if not problem.allows(_terms(others)):
                causes = others
    return causes
