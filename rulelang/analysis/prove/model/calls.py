"""Symbolic calls, and what can be said of a result with no model of the function."""

from collections.abc import Callable, Sequence
from typing import Any

from rulelang.analysis.prove.model.built import Truth
from rulelang.analysis.prove.model.comparing import SymbolicCondition, truth_of
from rulelang.analysis.prove.model.terms import Term, Variable, all_of, any_of, implies, not_
from rulelang.analysis.prove.model.unknowns import Unknown
from rulelang.analysis.prove.model.values import Known, SymbolicResult, Valuation, Value
from rulelang.library import Function
from rulelang.values.errors import EvalError
from rulelang.values.settings import Settings
from rulelang.values.types import Type

# These never give null for arguments that are not.
_TOTAL = frozenset(
    "lower upper trim length concat substring replace pad_left pad_right pieces find_all sha256 fixed text "
    "format_time round round_even sum % shift".split()
)


def failure(operands: Sequence[Value], compute: Callable[..., Any]) -> Variable:
    """Whether the computation is a record error. The caller names the variable's owner."""

    def observe(valuation: Valuation) -> bool:
        try:
            compute(*[valuation.value(operand) for operand in operands])
        except EvalError:
            return True
        return False

    fails = Variable("truth", observe)
    fails.soft_constraints.append(not_(fails))
    return fails


def unmodelled(
    type: Type, settings: Settings, operands: Sequence[Value], compute: Callable[..., Any], origin: Any = None
) -> tuple[Unknown, Term]:
    """A value of which only the type is known, and whether computing it fails."""
    value, fails = Unknown(type, settings, operands, compute, origin), failure(operands, compute)
    fails.owner = value
    return value, fails


class SymbolicCall:
    """A function or an operator with its arguments."""

    def __init__(
        self, function: Function, arguments: Sequence[Value], ignoring_case: bool, settings: Settings
    ) -> None:
        self.function = function
        self.arguments = arguments
        self.ignoring_case = ignoring_case
        self.settings = settings
        self._body = function.bound(settings, ignoring_case)

    @property
    def absent(self) -> Term:
        """Whether a null argument decides the result."""
        return not self.function.takes_null and any_of(*[argument.null for argument in self.arguments])

    def compute(self, *values: Any) -> Any:
        if not self.function.takes_null and any(value is None for value in values):
            return self.function.on_null
        return self._body(*values)

    def constant(self, position: int) -> Any:
        """The argument, if it is the same for every record. Otherwise None."""
        argument = self.arguments[position]
        return argument.value if isinstance(argument, Known) else None

    def test(self, test: SymbolicCondition) -> SymbolicResult:
        return SymbolicResult(Truth(test.holds, self.settings), test.fails)

    def result(self, term: Term | None = None, null: Term | None = None, type: Type | None = None) -> Unknown:
        """The result, which by default is null just where an argument is."""
        null = self.absent if null is None else null
        type = type or self.function.returns
        return Unknown(type, self.settings, self.arguments, self.compute, self.function.name, null, term)

    def unknown(self, type: Type | None = None) -> SymbolicResult:
        name, absent = self.function.name, self.absent
        type = type or self.function.returns
        if self.function.on_null is False or (name in _TOTAL and type.kind != "time"):
            failed = failure(self.arguments, self.compute)
            fails = all_of(not_(absent), failed)
            value = failed.owner = self.result(null=any_of(absent, fails), type=type)
            if type.kind == "boolean":
                return self.test(SymbolicCondition(truth_of(value), fails))
            return SymbolicResult(value, fails)
        value, goes_wrong = unmodelled(type, self.settings, self.arguments, self.compute, name)
        value.note(implies(absent, value.null))
        return SymbolicResult(value, all_of(not_(absent), goes_wrong))

    def unknown_test(self) -> SymbolicCondition:
        value, fails = self.unknown()
        return SymbolicCondition(truth_of(value), fails)


Model = Callable[[SymbolicCall], SymbolicResult]
