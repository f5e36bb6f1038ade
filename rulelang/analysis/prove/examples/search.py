"""From a formula that can hold to real inputs for which it does.

The solver's model need not be a real record, since it knows nothing of regexes or of spelling. So the inputs
are settled one at a time. Each takes the most natural value that, really read, lets the formula still hold.
"""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from rulelang.analysis.prove.deadline import Deadline
from rulelang.analysis.prove.examples.candidates import CandidateValues
from rulelang.analysis.prove.examples.lineage import Lineage
from rulelang.analysis.prove.examples.soft_constraints import soft_constraints_for, within_reach
from rulelang.analysis.prove.model.terms import TermNode, Variable, all_of, eq, evaluate
from rulelang.analysis.prove.model.unknowns import SymbolicInput
from rulelang.analysis.prove.model.values import Value, World
from rulelang.analysis.prove.problem import Problem
from rulelang.analysis.prove.solver import Model

Settled = dict[SymbolicInput, Any]

_MOST_GUESSES = 80  # for one input
_SPARE_QUESTIONS = 12  # to the solver in one search, besides two for each input
_MOST_BRANCHES = 3  # the guesses for one input that are followed further
_SOLUTIONS = 2  # from one search


def solutions(
    problem: Problem, shown: Collection[SymbolicInput], today: datetime, deadline: Deadline, searches: int
) -> Iterator[Settled]:
    """Values for the inputs. The `shown` ones are null only if they must be, and the others if they can.

    Each search starts from another model.
    """
    hopes = soft_constraints_for(problem, shown, today)
    lineage = Lineage(problem.nodes)
    for _ in range(searches):
        if (kept := within_reach(problem, [], hopes)) is None:
            return
        answers = [eq(each, a) for each, a in problem.model.items() if a is True or isinstance(a, str)]
        yield from islice(_Search(problem, lineage, today, deadline).solutions(kept), _SOLUTIONS)
        problem.avoid(all_of(*answers))


class _Step(NamedTuple):
    settled: Settled
    answers: Model  # the variables that follow from that
    hopes: Sequence[TermNode]
    sure: dict[TermNode, Any]  # the nodes' values, as far as the answers decide them
    model: Model
    likely: dict[TermNode, Any]  # and with the model's word for the rest


class _Search:
    """It starts from the problem's present model."""

    def __init__(self, problem: Problem, lineage: Lineage, today: datetime, deadline: Deadline) -> None:
        self._problem = problem
        self._lineage = lineage
        self._required = set(problem.required)
        self._today = today
        self._deadline = deadline
        self._choices = {each: answer for each, answer in problem.model.items() if each.observe is None}
        self._questions = _SPARE_QUESTIONS + 2 * len(lineage.inputs)
        self._guesses = _MOST_GUESSES * (len(lineage.inputs) + 2) // 2

    def solutions(self, hopes: Sequence[TermNode]) -> Iterator[Settled]:
        model = self._problem.model
        return self._extend(_Step({}, {}, hopes, self._under(self._choices), model, self._under(model)))

    def _under(self, model: Model) -> dict[TermNode, Any]:
        values: dict[TermNode, Any] = {}
        evaluate(list(self._problem.nodes), model.get, values)
        return values

    def _extend(self, step: _Step) -> Iterator[Settled]:
        if len(step.settled) == len(self._lineage.inputs):
            yield step.settled
            return
        for following in islice(self._next_steps(step), _MOST_BRANCHES):
            yield from self._extend(following)

    def _next_steps(self, step: _Step) -> Iterator[_Step]:
        """Ways to settle one more input. Those that keep every hope come first."""
        value = self._lineage.inputs[len(step.settled)]
        affected = self._lineage.affected_by(value)
        nodes = [node for node in self._problem.nodes if node in affected]
        lesser = []
        for guessed in self._guessed(step, value, nodes):
            hopes = [hope for hope in step.hopes if guessed.sure[hope] is not False]
            if len(hopes) == len(step.hopes) and (fitting := self._fitting(guessed, nodes, is_strict=True)):
                yield fitting
            else:
                lesser.append(guessed._replace(hopes=hopes))
        for guessed in sorted(lesser, key=lambda each: [each.sure[hope] is False for hope in step.hopes]):
            if fitting := self._fitting(guessed, nodes, is_strict=False):
                yield fitting

    def _guessed(self, step: _Step, value: SymbolicInput, nodes: list[TermNode]) -> Iterator[_Step]:
        """A next step for each guess that does not at once make the formula false."""
        variables = [node for node in nodes if isinstance(node, Variable)]
        required = [node for node in nodes if node in self._required]
        others = [each for each in step.settled.values() if each is not None][-3:]
        guesses = CandidateValues(step.model, self._lineage.uses, self._today).of(value, others)
        for guess in islice(guesses, _MOST_GUESSES if _has_room(value, step.settled) else 1):
            self._deadline.remaining()
            self._guesses -= 1
            if self._guesses < 0:
                return
            settled, sure = step.settled | {value: guess}, dict(step.sure)
            answers = step.answers | self._answers(settled, variables)
            evaluate(nodes, answers.get, sure)
            if all(sure[node] is not False for node in required):
                yield step._replace(settled=settled, answers=answers, sure=sure)

    def _fitting(self, step: _Step, nodes: list[TermNode], is_strict: bool) -> _Step | None:
        """The step with a model that agrees with it, if there is one. If it `is_strict`, no hope may go."""
        likely, hoped = dict(step.likely), set(step.hopes)
        evaluate(nodes, (step.model | step.answers).get, likely)
        if all(likely[node] for node in nodes if node in self._required or node in hoped):
            return step._replace(likely=likely)
        self._questions -= 1
        choices = {each: answer for each, answer in self._choices.items() if isinstance(answer, str)}
        pinned = [eq(each, answer) for each, answer in (step.answers | choices).items()]
        firm, loose = ([*pinned, *step.hopes], []) if is_strict else (pinned, step.hopes)
        if self._questions < 0 or (kept := within_reach(self._problem, firm, loose)) is None:
            return None
        model = self._problem.model
        return step._replace(hopes=step.hopes if is_strict else kept, model=model, likely=self._under(model))

    def _answers(self, settled: Settled, variables: Sequence[Variable]) -> Model:
        # What is computed from a whole list or record must wait for its parts.
        waiting = {
            holder
            for each in self._lineage.inputs[len(settled) :]
            for holder in each.holders
            if isinstance(settled.get(holder), list | dict) and settled[holder]
        }
        given: dict[Value, Any] = {each: filled(each, settled) for each in settled}
        whole = World(given, self._choices)
        ready = World({each: given[each] for each in given.keys() - waiting}, self._choices)
        found = {each: (whole if each.owner in waiting else ready).answer(each) for each in variables}
        return {each: answer for each, answer in found.items() if answer is not None}


def _has_room(part: SymbolicInput, settled: Settled) -> bool:
    """Whether what holds this input, if anything does, has a place for it."""
    if not part.holders:
        return True
    holder, key = settled[part.holders[-1]], part.place[-1]
    if isinstance(key, str):
        return isinstance(holder, dict) and bool(holder)
    return isinstance(holder, list) and key < len(holder)


def filled(value: SymbolicInput, settled: Settled) -> Any:
    """The input's value, with those of its fields or items in it."""
    whole = settled[value]
    if not value.parts or not whole or not isinstance(whole, list | dict):
        return whole
    parts = {
        key: filled(part, settled)
        for key, part in value.parts.items()
        if isinstance(part, SymbolicInput) and part in settled and _has_room(part, settled)
    }
    if isinstance(whole, list):
        return [parts.get(position, item) for position, item in enumerate(whole)]
    return {key: part for key, part in parts.items() if part is not None} or whole
