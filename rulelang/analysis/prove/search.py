"""From a formula that can hold to real inputs for which it does.

The solver's model need not be a real record, since it knows nothing of regexes or of spelling. So the inputs are
settled one at a time: each takes the most natural value that, once really read, leaves the formula able to hold.
"""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Any

from rulelang.analysis.prove.deadline import Deadline
from rulelang.analysis.prove.guesses import Guesses
from rulelang.analysis.prove.lineage import Lineage
from rulelang.analysis.prove.problem import Problem
from rulelang.analysis.prove.readings import DAY, instant_of
from rulelang.analysis.prove.solver import Model
from rulelang.analysis.prove.terms import Node, Term, Variable, all_of, at_most, evaluate, no, same, within
from rulelang.analysis.prove.unknowns import Input, Unknown
from rulelang.analysis.prove.values import Value, World

Settled = dict[Input, Any]

_MOST_GUESSES = 80  # for one input
_SPARE_QUESTIONS = 12  # to the solver in one round, besides two for each input
_OTHER_MODELS = 3
_NEAR_DAYS = 400


def solutions(
    problem: Problem, shown: Collection[Input], today: datetime, deadline: Deadline
) -> Iterator[Settled]:
    """Values for the inputs. Those that are `shown` are null only if they must be, and the others if they can."""
    hopes = _hopes(problem, shown, today)
    while not problem.allows(hopes):
        if not (culprits := problem.culprits(hopes)):
            return
        hopes.remove(culprits[-1])
    lineage = Lineage([*problem.nodes])
    yield from islice(_Round(problem, lineage, hopes, today, deadline).solutions(), 2)
    tried: list[Term] = []
    for _ in range(_OTHER_MODELS):
        if not problem.allows(tried):
            return
        answers = [same(each, a) for each, a in problem.model.items() if a is True or isinstance(a, str)]
        yield from islice(_Round(problem, lineage, tried, today, deadline).solutions(), 2)
        tried.append(no(all_of(*answers)))
        problem.include(tried)


def _hopes(problem: Problem, shown: Collection[Input], today: datetime) -> list[Term]:
    """What is true of a natural example, the most important first."""
    present = [no(each.null) for each in shown]
    hopes: dict[Term, None] = {}
    done = 0
    problem.include(present)
    while done < len(problem.variables):
        fresh, done = problem.variables[done:], len(problem.variables)
        owners = [each.owner for each in fresh if isinstance(each.owner, Unknown)]
        found = [hope for holder in (*owners, *fresh) for hope in holder.hopes]
        hopes |= dict.fromkeys(found)
        problem.include(found)
    modest: list[Term] = []
    for each in [each for each in problem.variables if isinstance(each.owner, Input)]:
        if each.sort == "number":
            modest.append(at_most(0, each))
        elif each.sort == "whole" and each in (time := each.owner.reading("time")):
            day = DAY if each is time.value else 1
            middle = instant_of(today) // DAY * day
            modest.append(within(each, middle - _NEAR_DAYS * day, middle + _NEAR_DAYS * day))
    problem.include(modest)
    return [hope for hope in dict.fromkeys([*hopes, *present, *modest]) if isinstance(hope, Node)]


class _Round:
    """A search that starts from the problem's present model."""

    def __init__(
        self, problem: Problem, lineage: Lineage, assumed: Sequence[Term], today: datetime, deadline: Deadline
    ) -> None:
        self._problem = problem
        self._lineage = lineage
        self._assumed = list(assumed)
        self._goals = {term for term in (*problem.required, *assumed) if isinstance(term, Node)}
        self._today = today
        self._deadline = deadline
        self._choices = {each: answer for each, answer in problem.model.items() if each.observe is None}
        self._questions = _SPARE_QUESTIONS + 2 * len(lineage.inputs)
        self._guesses = _MOST_GUESSES * (len(lineage.inputs) + 3)

    def solutions(self) -> Iterator[Settled]:
        model = self._problem.model
        return self._extend({}, {}, self._under(self._choices), model, self._under(model))

    def _under(self, model: Model) -> dict[Node, Any]:
        values: dict[Node, Any] = {}
        evaluate(list(self._problem.nodes), model.get, values)
        return values

    def _extend(
        self, settled: Settled, answers: Model, sure: dict[Node, Any], model: Model, likely: dict[Node, Any]
    ) -> Iterator[Settled]:
        """`sure` has the nodes' values as far as what is settled decides them. `likely` fills in from the model."""
        if len(settled) == len(self._lineage.inputs):
            yield settled
            return
        next_input = self._lineage.inputs[len(settled)]
        affected = self._lineage.affected_by(next_input)
        nodes = [node for node in self._problem.nodes if node in affected]
        variables = [node for node in nodes if isinstance(node, Variable)]
        goals = [node for node in nodes if node in self._goals]
        others = [value for value in settled.values() if value is not None][-3:]
        guesses = Guesses(model, self._lineage.uses, self._today).of(next_input, others)
        for guess in islice(guesses, _MOST_GUESSES if has_place(next_input, settled) else 1):
            self._deadline.remaining()
            if (left := self._guesses) <= 0:
                return
            self._guesses = left - 1
            now_settled = settled | {next_input: guess}
            now_answers = answers | self._answers(now_settled, variables)
            now_sure, now_likely, now_model = dict(sure), dict(likely), model
            evaluate(nodes, now_answers.get, now_sure)
            if any(now_sure[goal] is False for goal in goals):
                continue
            evaluate(nodes, (model | now_answers).get, now_likely)
            if not all(now_likely[goal] for goal in goals):
                if not self._allows(now_answers):
                    continue
                now_model = self._problem.model
                now_likely = self._under(now_model)
            yield from self._extend(now_settled, now_answers, now_sure, now_model, now_likely)

    def _allows(self, answers: Model) -> bool:
        self._questions -= 1
        choices = {each: answer for each, answer in self._choices.items() if isinstance(answer, str)}
        pinned = [same(each, answer) for each, answer in (answers | choices).items()]
        return self._questions >= 0 and self._problem.allows([*self._assumed, *pinned])

    def _answers(self, settled: Settled, variables: Sequence[Variable]) -> Model:
        # What is computed from a whole list or record must wait for its parts.
        waiting = {
            holder
            for each in self._lineage.inputs[len(settled) :]
            for holder in each.holders
            if isinstance(settled.get(holder), list | dict)
        }
        given: dict[Value, Any] = {each: filled(each, settled) for each in settled}
        whole = World(given, self._choices)
        ready = (
            World({k: v for k, v in given.items() if k not in waiting}, self._choices) if waiting else whole
        )
        found = {each: (whole if each.owner in waiting else ready).answer(each) for each in variables}
        return {each: answer for each, answer in found.items() if answer is not None}


def has_place(part: Input, settled: Settled) -> bool:
    """Whether what holds this input, if anything does, has room for it."""
    if not part.holders:
        return True
    holder, key = settled[part.holders[-1]], part.place[-1]
    if isinstance(key, str):
        return isinstance(holder, dict) and bool(holder)
    return isinstance(holder, list) and key < len(holder)


def filled(value: Input, settled: Settled) -> Any:
    """The input's value, with those of its fields or items in it."""
    whole = settled[value]
    if not value.parts or not whole or not isinstance(whole, list | dict):
        return whole
    parts = {
        key: filled(part, settled)
        for key, part in value.parts.items()
        if isinstance(part, Input) and part in settled and has_place(part, settled)
    }
    if isinstance(whole, list):
        return [parts.get(position, item) for position, item in enumerate(whole)]
    return {key: part for key, part in parts.items() if part is not None} or whole
