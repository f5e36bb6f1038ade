"""The interface to Z3. It uses the C API, as the Python classes cost ten times as much."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

import z3

from rulelang.analysis.prove.deadline import Deadline
from rulelang.analysis.prove.model.terms import Term, TermNode, Variable, nodes_in

Model = dict[Variable, Any]

_QUESTION_SECONDS = 5.0
_LABEL_BITS = 22
# Z3 gives small numbers to labels that nothing constrains, and those should name no text of the rules.
_FIRST_LABEL = 1 << (_LABEL_BITS - 1)
_OF_MANY = {"and": z3.Z3_mk_and, "or": z3.Z3_mk_or, "+": z3.Z3_mk_add, "-": z3.Z3_mk_sub, "*": z3.Z3_mk_mul}
_OF_FEW = {
    "not": z3.Z3_mk_not,
    "if": z3.Z3_mk_ite,
    "=": z3.Z3_mk_eq,
    "<": z3.Z3_mk_lt,
    "<=": z3.Z3_mk_le,
    "/": z3.Z3_mk_div,
}


class TooHard(Exception):
    """Z3 gave up on one question."""


class Solver:
    """An incremental Z3 solver with a context of its own, so that proofs can run in several threads."""

    def __init__(self, deadline: Deadline) -> None:
        self._deadline = deadline
        self._context = z3.Context()
        self._ref = self._context.ref()
        self._solver = z3.SimpleSolver(self._context)
        self._solver.set("ctrl_c", False)  # Z3 would swallow the signal, and answer "unknown"
        self._limit = float("inf")
        self._sorts = {
            "truth": z3.BoolSort(self._context),
            "number": z3.RealSort(self._context),
            "fine": z3.RealSort(self._context),
            "whole": z3.IntSort(self._context),
            "label": z3.BitVecSort(_LABEL_BITS, self._context),
        }
        self._nodes: dict[TermNode, Any] = {}
        self._constants: dict[tuple[type, Term], Any] = {}
        self._labels: list[str] = []

    @contextmanager
    def scope(self) -> Iterator[None]:
        """What is added inside is forgotten at its end."""
        self._solver.push()
        try:
            yield
        finally:
            self._solver.pop()

    def add(self, terms: Sequence[Term]) -> None:
        for formula in self._translated(terms):
            z3.Z3_solver_assert(self._ref, self._solver.solver, formula)

    def is_sat(self, assumed: Sequence[Term] = ()) -> bool:
        """Whether what was added is satisfiable together with these terms. Raises TooHard or OutOfTime."""
        formulas = self._translated(assumed)
        if (limit := min(self._deadline.remaining(), _QUESTION_SECONDS)) < 0.9 * self._limit:
            self._limit = limit
            self._solver.set("timeout", int(limit * 1000) + 1)
        array = (z3.Ast * len(formulas))(*formulas)
        answer = z3.Z3_solver_check_assumptions(self._ref, self._solver.solver, len(formulas), array)
        if answer == z3.Z3_L_UNDEF:
            self._deadline.remaining()
            raise TooHard
        return bool(answer == z3.Z3_L_TRUE)

    def unsat_core(self, assumed: Sequence[Term]) -> list[Term]:
        """After `is_sat` gave false: the assumed terms that the proof uses."""
        core = {formula.as_ast().value for formula in self._solver.unsat_core()}
        pairs = zip(assumed, self._translated(assumed), strict=True)
        return [term for term, formula in pairs if formula.value in core]

    def model(self, variables: Iterable[Variable]) -> Model:
        """After `is_sat` gave true: a value for each variable. A label that no term names is a number."""
        model, result, found = self._solver.model(), (z3.Ast * 1)(), {}
        for variable in variables:
            z3.Z3_model_eval(self._ref, model.model, self._translated([variable])[0], True, result)
            found[variable] = self._read(variable, result[0])
        return found

    def _read(self, variable: Variable, value: Any) -> Any:
        if variable.sort == "truth":
            return z3.Z3_get_bool_value(self._ref, value) == z3.Z3_L_TRUE
        if variable.sort in ("number", "fine") and z3.Z3_is_algebraic_number(self._ref, value):
            return z3.AlgebraicNumRef(value, self._context).approx(20).as_fraction()
        digits = z3.Z3_get_numeral_string(self._ref, value)
        if variable.sort != "label":
            return Fraction(digits)
        position = int(digits) - _FIRST_LABEL
        return self._labels[position] if 0 <= position < len(self._labels) else position

    def _translated(self, terms: Sequence[Term]) -> list[Any]:
        for node in nodes_in(terms, self._nodes):
            self._nodes[node] = self._kept(self._formula(node))
        return [self._of(term) for term in terms]

    def _kept(self, formula: Any) -> Any:
        z3.Z3_inc_ref(self._ref, formula)  # until the context goes
        return formula

    def _formula(self, node: TermNode) -> Any:
        if isinstance(node, Variable):
            fresh = self._kept(z3.Z3_mk_fresh_const(self._ref, "v", self._sorts[node.sort].ast))
            return z3.Z3_mk_int2real(self._ref, fresh) if node.sort == "whole" else fresh
        operands = [self._of(operand) for operand in node.operands]
        if make := _OF_MANY.get(node.operator):
            return make(self._ref, len(operands), (z3.Ast * len(operands))(*operands))
        return _OF_FEW[node.operator](self._ref, *operands)

    def _of(self, term: Term) -> Any:
        if isinstance(term, TermNode):
            return self._nodes[term]
        if (key := (type(term), term)) not in self._constants:
            self._constants[key] = self._kept(self._constant(term))
        return self._constants[key]

    def _constant(self, term: Term) -> Any:
        if isinstance(term, bool):
            return (z3.Z3_mk_true if term else z3.Z3_mk_false)(self._ref)
        if not isinstance(term, str):
            return z3.Z3_mk_numeral(self._ref, str(term), self._sorts["number"].ast)
        self._labels.append(term)
        return z3.Z3_mk_numeral(
            self._ref, str(_FIRST_LABEL + len(self._labels) - 1), self._sorts["label"].ast
        )
