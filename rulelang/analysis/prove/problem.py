"""A satisfiability problem: a formula, the facts about its variables, and lemmas on text added lazily."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations
from math import ceil, floor

from rulelang.analysis.prove.model.terms import (
    Term,
    TermNode,
    Variable,
    all_of,
    any_of,
    eq,
    implies,
    le,
    nodes_in,
    not_,
)
from rulelang.analysis.prove.model.text_tests import WHOLE, TextTest, spellings
from rulelang.analysis.prove.model.unknowns import SymbolicInput, Unknown
from rulelang.analysis.prove.model.values import Valuation, Value
from rulelang.analysis.prove.solver import Model, Solver
from rulelang.values.settings import Settings, spelled

_MOST_CUTS = 24


class Problem:
    """A formula asserted in one scope of the solver.

    `required` must be true; other terms are assumed for one query.
    """

    def __init__(self, solver: Solver, required: Sequence[Term]) -> None:
        self.required = list(required)
        self.nodes: dict[TermNode, None] = {}
        self.variables: list[Variable] = []
        self.model: Model = {}
        self._solver = solver
        self._compared: dict[Variable, list[str]] = {}  # the constants that a text is compared with
        self._stated: set[tuple[Variable, str, Term, Variable]] = set()
        self._cuts = _MOST_CUTS
        self.include(required)
        solver.add(required)

    def include(self, terms: Sequence[Term]) -> None:
        """Take in the variables of terms that may be assumed."""
        while nodes := nodes_in(terms, self.nodes):
            self.nodes |= dict.fromkeys(nodes)
            variables = [node for node in nodes if isinstance(node, Variable)]
            self.variables += variables
            for node in nodes:
                match node.operands:
                    case (Variable() as text, str(constant)) | (str(constant), Variable() as text):
                        self._compared.setdefault(text, []).append(constant)
            terms = [fact for variable in variables for fact in variable.facts]
            self.required += terms
            self._solver.add(terms)

    def avoid(self, term: Term) -> None:
        """Have the solver's later models differ from this. Real inputs need not."""
        self._solver.add([not_(term)])

    def is_sat(self, assumed: Sequence[Term] = ()) -> bool:
        """Whether the formula is satisfiable. If so, `model` says how. Raises TooHard or OutOfTime."""
        while self._solver.is_sat(assumed):
            self.model = self._solver.model(self.variables)
            if not (lemmas := [*self._broken_lemmas(), *self._whole_steps()]):
                return True
            self._solver.add(lemmas)
        return False

    def unsat_core(self, assumed: Sequence[Term]) -> list[Term]:
        return self._solver.unsat_core(assumed)

    def _whole_steps(self) -> Iterator[Term]:
        """Rule out the fractions that the model gives to "fine" variables, but only so many times."""
        for variable, count in self.model.items():
            if variable.sort == "fine" and count.denominator > 1 and self._cuts:
                self._cuts -= 1
                yield any_of(le(variable, floor(count)), le(ceil(count), variable))

    def _broken_lemmas(self) -> Iterator[Term]:
        """Truths about text that the model goes against."""
        model = self.model
        owners = dict.fromkeys(each.owner for each in self.variables if isinstance(each.owner, Unknown))
        texts = {
            owner: {test: variable for test, variable in owner.tests.items() if variable in model}
            for owner in owners
            if owner.tests
        }
        for text, tests in texts.items():
            for test, variable in tests.items():
                if model[variable] is True:
                    for other, answer in tests.items():
                        if (implied := test.settles(other)) not in (None, model[answer]):
                            yield implies(variable, eq(answer, bool(implied)))
                elif test.name == "is" and isinstance(model[variable], str):
                    yield from self._for_constant(text, test, tests)
        by_text: dict[object, list[dict[TextTest, Variable]]] = {}
        for tests in texts.values():
            if WHOLE[False] in tests:
                by_text.setdefault(model[tests[WHOLE[False]]], []).append(tests)
        for alike in by_text.values():
            for first, second in combinations([tests for tests in alike if len(tests) > 1], 2):
                are_same = eq(first[WHOLE[False]], second[WHOLE[False]])
                for test, answer in first.items():
                    if test in second and model[answer] != model[second[test]]:
                        yield implies(are_same, eq(answer, second[test]))

    def _for_constant(
        self, text: Unknown, whole: TextTest, tests: dict[TextTest, Variable]
    ) -> Iterator[Term]:
        """Where a text is a constant, all that depends on it alone is what the interpreter makes of that."""
        identity, form = tests[whole], self.model[tests[whole]]
        consequences = _consequences(text, whole, form, self.model)
        broken = {each: None for _, each, value in consequences if self.model[each] != value}
        # For each constant that the text could be, or the solver would try them one at a time.
        for constant in dict.fromkeys([form, *self._compared.get(identity, ())]) if broken else ():
            for premise, variable, value in _consequences(text, whole, constant, broken):
                if (lemma := (identity, constant, premise, variable)) not in self._stated:
                    self._stated.add(lemma)
                    yield implies(all_of(premise, eq(identity, constant)), eq(variable, value))


def _consequences(
    text: Unknown, whole: TextTest, form: str, variables: Collection[Variable]
) -> Iterator[tuple[Term, Variable, Term]]:
    """Each variable that is settled if the text has this form, between a further premise and its value."""
    for test, answer in text.tests.items():
        if answer in variables and test.ignoring_case >= whole.ignoring_case:
            yield True, answer, test.on_form(form) if whole.ignoring_case else test.on(form)
    if whole.ignoring_case:
        return
    for holder in [text, *text.operands] if text.origin == "as" else [text]:
        if valuations := [
            Valuation({holder: spelling}) for spelling in spellings(form) if _is_plain(holder, form)
        ]:
            for variable in variables:
                if (value := valuations[0].answer(variable)) is not None and all(
                    valuation.answer(variable) == value for valuation in valuations[1:]
                ):
                    yield holder.kinds["text"], variable, value


def _is_plain(holder: Value, text: str) -> bool:
    """Whether it may be this text, read by the data's settings. One from the rules has its own."""
    if holder.kinds["text"] is False:
        return False
    is_data = isinstance(holder, SymbolicInput) and holder.place[0] == "record"
    return is_data or type(spelled(text, Settings(decimal=","), Settings())) is str
