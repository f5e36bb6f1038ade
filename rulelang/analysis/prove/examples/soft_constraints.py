"""Soft constraints that make an example natural. They steer the search, and are dropped if they conflict."""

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
        ordinary += [soft for each in owners for soft in each.soft_constraints]
        ordinary += [soft for each in fresh for soft in each.soft_constraints]
        problem.include(ordinary)
    inputs = dict.fromkeys(each.owner for each in problem.variables if isinstance(each.owner, SymbolicInput))
    small = [soft for each in inputs for soft in _small(each, problem.nodes)]
    typical = [soft for each in inputs for soft in _typical(each, problem.nodes, today)]
    problem.include([*small, *typical])
    return [
        soft for soft in dict.fromkeys([*ordinary, *present, *small, *typical]) if isinstance(soft, TermNode)
    ]


def _small(value: SymbolicInput, used: Collection[TermNode]) -> list[Term]:
    """Short lists with no nulls in them, and text or a number where anything would do."""
    soft_constraints = [
        le(value.size(), most) for most in range(FOLLOWED_ITEMS, 0, -1) if value.size() in used
    ]
    if not value.parts:
        soft_constraints += [not_(value.is_a("list", "record")), not_(value.kinds["boolean"])]
    if isinstance(position := value.place[-1], int):
        there, _ = value.holders[-1].entries().first[position]
        soft_constraints.append(implies(there, not_(value.null)))
    return soft_constraints


def _typical(value: SymbolicInput, used: Collection[TermNode], today: datetime) -> list[Term]:
    """Numbers that are not negative, and times that are near."""
    (outcome, number, _), time = value.reading("number"), value.reading("time")
    soft_constraints = [le(0, number)] if number in used else []
    for variable, day in ((time.value, DAY), (time.day, 1)):
        if variable in used:
            midnight = instant_of(today) // DAY * day
            is_near = within(variable, midnight - _NEAR_DAYS * day, midnight + _NEAR_DAYS * day)
            # A number need not be a recent epoch.
            soft_constraints.append(any_of(not_(outcome["unreadable"]), is_near))
    return soft_constraints


def satisfiable_subset(
    problem: Problem, required: Sequence[Term], soft_constraints: Sequence[TermNode]
) -> list[TermNode] | None:
    """The soft constraints that are satisfiable with the required terms, or None if those alone are not."""
    kept = list(soft_constraints)
    while not problem.is_sat(assumed := [*required, *kept]):
        core = set(problem.unsat_core(assumed))
        if (weakest := next((soft for soft in reversed(kept) if soft in core), None)) is None:
            return None
        kept.remove(weakest)
    return kept
