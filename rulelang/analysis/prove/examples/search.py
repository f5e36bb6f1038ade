"""A backtracking search for concrete inputs that satisfy a formula.

The solver's model need not be a real record, since it knows nothing of regexes or of spelling. So the inputs
are assigned one at a time. Each takes the most natural value that keeps the formula satisfiable.
"""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from rulelang.analysis.prove.deadline import Deadline
from rulelang.analysis.prove.examples.candidates import CandidateValues
from rulelang.analysis.prove.examples.lineage import Lineage
from rulelang.analysis.prove.examples.soft_constraints import satisfiable_subset, soft_constraints_for
from rulelang.analysis.prove.model.terms import TermNode, Variable, all_of, eq, evaluate
from rulelang.analysis.prove.model.unknowns import SymbolicInput
from rulelang.analysis.prove.model.values import Valuation, Value
from rulelang.analysis.prove.problem import Problem
from rulelang.analysis.prove.solver import Model

Assignment = dict[SymbolicInput, Any]

_MOST_GUESSES = 80  # for one input
_SPARE_QUESTIONS = 12  # to the solver in one search, besides two for each input
_MOST_BRANCHES = 3  # the guesses for one input that are followed further
_SOLUTIONS = 2  # from one search


def solutions(
    problem: Problem, shown: Collection[SymbolicInput], today: datetime, deadline: Deadline, searches: int
) -> Iterator[Assignment]:
    """Values for the inputs. The `shown` ones are null only if they must be, and the others if they can.

    Each search starts from another model.
    """
    soft_constraints = soft_constraints_for(problem, shown, today)
    lineage = Lineage(problem.nodes)
    for _ in range(searches):
        if (kept := satisfiable_subset(problem, [], soft_constraints)) is None:
            return
        answers = [eq(each, a) for each, a in problem.model.items() if a is True or isinstance(a, str)]
        yield from islice(_Search(problem, lineage, today, deadline).solutions(kept), _SOLUTIONS)
        problem.avoid(all_of(*answers))


class _Step(NamedTuple):
    """One step of the search for an example."""

    assigned: Assignment
    answers: Model  # the variables that follow from that
    soft_constraints: Sequence[TermNode]
    decided: dict[TermNode, Any]  # the nodes' values, as far as the answers decide them
    model: Model
    likely: dict[TermNode, Any]  # and with the model's values for the rest


class _Search:
    """One depth-first search, which starts from the problem's present model."""

    def __init__(self, problem: Problem, lineage: Lineage, today: datetime, deadline: Deadline) -> None:
        self._problem = problem
        self._lineage = lineage
        self._required = set(problem.required)
        self._today = today
        self._deadline = deadline
        self._choices = {each: answer for each, answer in problem.model.items() if each.observe is None}
        self._questions = _SPARE_QUESTIONS + 2 * len(lineage.inputs)
        self._guesses = _MOST_GUESSES * (len(lineage.inputs) + 2) // 2

    def solutions(self, soft_constraints: Sequence[TermNode]) -> Iterator[Assignment]:
        model = self._problem.model
        return self._extend(
            _Step({}, {}, soft_constraints, self._under(self._choices), model, self._under(model))
        )

    def _under(self, model: Model) -> dict[TermNode, Any]:
        return evaluate(self._problem.nodes, model.get, {})

    def _extend(self, step: _Step) -> Iterator[Assignment]:
        if len(step.assigned) == len(self._lineage.inputs):
            yield step.assigned
            return
        for following in islice(self._next_steps(step), _MOST_BRANCHES):
            yield from self._extend(following)

    def _next_steps(self, step: _Step) -> Iterator[_Step]:
        """The steps that assign one more input. Those that keep every soft constraint come first."""
        value = self._lineage.inputs[len(step.assigned)]
        affected = self._lineage.affected_by(value)
        nodes = [node for node in self._problem.nodes if node in affected]
        deferred = []
        for guessed in self._guessed(step, value, nodes):
            soft_constraints = [soft for soft in step.soft_constraints if guessed.decided[soft] is not False]
            if len(soft_constraints) == len(step.soft_constraints) and (
                fitting := self._fitting(guessed, nodes, is_strict=True)
            ):
                yield fitting
            else:
                deferred.append(guessed._replace(soft_constraints=soft_constraints))
        for guessed in sorted(
            deferred, key=lambda each: [each.decided[soft] is False for soft in step.soft_constraints]
        ):
            if fitting := self._fitting(guessed, nodes, is_strict=False):
                yield fitting

    def _guessed(self, step: _Step, value: SymbolicInput, nodes: list[TermNode]) -> Iterator[_Step]:
        """A next step for each guess that does not at once make the formula false."""
        variables = [node for node in nodes if isinstance(node, Variable)]
        required = [node for node in nodes if node in self._required]
        others = [each for each in step.assigned.values() if each is not None][-3:]
        guesses = CandidateValues(step.model, self._lineage.uses, self._today).of(value, others)
        for guess in islice(guesses, _MOST_GUESSES if _has_room(value, step.assigned) else 1):
            self._deadline.remaining()
            self._guesses -= 1
            if self._guesses < 0:
                return
            assigned = step.assigned | {value: guess}
            answers = step.answers | self._answers(assigned, variables)
            decided = evaluate(nodes, answers.get, dict(step.decided))
            if all(decided[node] is not False for node in required):
                yield step._replace(assigned=assigned, answers=answers, decided=decided)

    def _fitting(self, step: _Step, nodes: list[TermNode], is_strict: bool) -> _Step | None:
        """The step with a model that agrees with it, if any. `is_strict` keeps all soft constraints."""
        preferred = set(step.soft_constraints)
        likely = evaluate(nodes, (step.model | step.answers).get, dict(step.likely))
        if all(likely[node] for node in nodes if node in self._required or node in preferred):
            return step._replace(likely=likely)
        self._questions -= 1
        choices = {each: answer for each, answer in self._choices.items() if isinstance(answer, str)}
        pinned = [eq(each, answer) for each, answer in (step.answers | choices).items()]
        required, optional = (
            ([*pinned, *step.soft_constraints], []) if is_strict else (pinned, step.soft_constraints)
        )
        if self._questions < 0 or (kept := satisfiable_subset(self._problem, required, optional)) is None:
            return None
        model = self._problem.model
        return step._replace(
            soft_constraints=step.soft_constraints if is_strict else kept,
            model=model,
            likely=self._under(model),
        )

    def _answers(self, assigned: Assignment, variables: Sequence[Variable]) -> Model:
        # What is computed from a whole list or record must wait for its parts.
        waiting = {
            holder
            for each in self._lineage.inputs[len(assigned) :]
            for holder in each.holders
            if isinstance(assigned.get(holder), list | dict) and assigned[holder]
        }
        given: dict[Value, Any] = {each: filled(each, assigned) for each in assigned}
        whole = Valuation(given, self._choices)
        ready = Valuation({each: given[each] for each in given.keys() - waiting}, self._choices)
        found = {each: (whole if each.owner in waiting else ready).answer(each) for each in variables}
        return {each: answer for each, answer in found.items() if answer is not None}


def _has_room(part: SymbolicInput, assigned: Assignment) -> bool:
    """Whether what holds this input, if anything does, has a place for it."""
    if not part.holders:
        return True
    holder, key = assigned[part.holders[-1]], part.place[-1]
    if isinstance(key, str):
        return isinstance(holder, dict) and bool(holder)
    return isinstance(holder, list) and key < len(holder)


def filled(value: SymbolicInput, assigned: Assignment) -> Any:
    """The input's value, with those of its fields or items in it."""
    whole = assigned[value]
    if not value.parts or not whole or not isinstance(whole, list | dict):
        return whole
    parts = {
        key: filled(part, assigned)
        for key, part in value.parts.items()
        if isinstance(part, SymbolicInput) and part in assigned and _has_room(part, assigned)
    }
    if isinstance(whole, list):
        return [parts.get(position, item) for position, item in enumerate(whole)]
    return {key: part for key, part in parts.items() if part is not None} or whole
