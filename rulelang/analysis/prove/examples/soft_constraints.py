"""What is true of a natural example. A hope steers the search, and is given up if it stands in the way."""

from collections.abc import Collection, Sequence
from datetime import datetime

from rulelang.analysis.prove.model.readings import DAY, instant_of
from rulelang.analysis.prove.model.terms import Term, TermNode, any_of, implies, le, not_, within
from rulelang.analysis.prove.model.unknowns import FOLLOWED_ITEMS, SymbolicInput, Unknown
from rulelang.analysis.prove.problem import Problem

_NEAR_DAYS = 400


def soft_constraints_for(
    problem: Problem, shown: Collection[SymbolicInput], today: datetime
) -> list[TermNode]:
    """The most important first. The problem takes in their variables."""
    present = [not_(each.null) for each in shown]
    problem.include(present)
    ordinary: list[Term] = []
    done = 0
    while done < len(problem.variables):
        fresh, done = problem.variables[done:], len(problem.variables)
        owners = dict.fromkeys(each.owner for each in fresh if isinstance(each.owner, Unknown))
        ordinary += [hope for each in owners for hope in each.hopes] + [
            hope for each in fresh for hope in each.hopes
        ]
        problem.include(ordinary)
    inputs = dict.fromkeys(each.owner for each in problem.variables if isinstance(each.owner, SymbolicInput))
    small = [hope for each in inputs for hope in _small(each, problem.nodes)]
    modest = [hope for each in inputs for hope in _modest(each, problem.nodes, today)]
    problem.include([*small, *modest])
    return [
        hope for hope in dict.fromkeys([*ordinary, *present, *small, *modest]) if isinstance(hope, TermNode)
    ]


def _small(value: SymbolicInput, used: Collection[TermNode]) -> list[Term]:
    """Short lists with no nulls in them, and text or a number where anything would do."""
    hopes = [le(value.size(), most) for most in range(FOLLOWED_ITEMS, 0, -1) if value.size() in used]
    if not value.parts:
        hopes += [not_(value.is_a("list", "record")), not_(value.kinds["boolean"])]
    if isinstance(position := value.place[-1], int):
        there, _ = value.holders[-1].entries().first[position]
        hopes.append(implies(there, not_(value.null)))
    return hopes


def _modest(value: SymbolicInput, used: Collection[TermNode], today: datetime) -> list[Term]:
    """Numbers that are not negative, and times that are near."""
    (outcome, number, _), time = value.reading("number"), value.reading("time")
    hopes = [le(0, number)] if number in used else []
    for variable, day in ((time.value, DAY), (time.day, 1)):
        if variable in used:
            midnight = instant_of(today) // DAY * day
            is_near = within(variable, midnight - _NEAR_DAYS * day, midnight + _NEAR_DAYS * day)
            hopes.append(any_of(not_(outcome["unreadable"]), is_near))  # a number need not be a recent epoch
    return hopes


def within_reach(problem: Problem, firm: Sequence[Term], hopes: Sequence[TermNode]) -> list[TermNode] | None:
    """The hopes that can hold along with the firm terms, or None if not even those can."""
    kept = list(hopes)
    while not problem.is_sat(assumed := [*firm, *kept]):
        culprits = set(problem.unsat_core(assumed))
        if (least := next((hope for hope in reversed(kept) if hope in culprits), None)) is None:
            return None
        kept.remove(least)
    return kept
