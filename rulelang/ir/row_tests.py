"""What the tests of rows or arms show to an index: bounds on a value, and texts that a value must hold.

An index may pass over a row only if trying it would give false, and no error. So it uses only the leading
tests that cannot fail once their guards hold, and a record for which a guard does not hold tries every row.
"""

import re
from collections.abc import Hashable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

from rulelang.ir import expressions as ex
from rulelang.ir.statements import Choice
from rulelang.ir.tables import RowTest
from rulelang.values.compare import order_pair
from rulelang.values.errors import EvalError
from rulelang.values.patterns import Pattern
from rulelang.values.settings import Settings
from rulelang.values.text import casefold, nfc

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "=="}
_TEXT_TESTS = ("contains", "starts with", "ends with", "matches", "like", "==")


class Guard(NamedTuple):
    """A value of the record that is text, or that can be ordered against `sample`, or null."""

    subject: ex.Expr
    sample: Any

    def read(self, value: Any, settings: Settings) -> Any:
        """The value as the tests see it. Raises EvalError if the guard does not hold."""
        if value is None or (isinstance(self.sample, str) and isinstance(value, str)):
            return value
        if not isinstance(self.sample, str):
            if (pair := order_pair(value, self.sample, settings)) is None:
                return None
            if pair[1] is self.sample or (type(pair[1]) is type(self.sample) and pair[1] == self.sample):
                return pair[0]
        raise EvalError("is of another type")


class Comparison(NamedTuple):
    """A test of a subject against constants, which holds if it does for any of them."""

    guard: Hashable
    operator: str
    operands: Sequence[ex.Const | ex.Local]
    ignoring_case: bool


def _shape(expr: ex.Expr) -> Hashable:
    return tuple(
        (type(part), ex.attributes(part), getattr(part, "slot", None), repr(getattr(part, "value", None)))
        for part in ex.walk(expr)
    )


class RowTests:
    """The comparisons that must hold for each row or arm, and the guards under which none fails."""

    def __init__(self, choice: Choice) -> None:
        self.guards: dict[Hashable, Guard] = {}
        self._cells = choice.table.cells if choice.table else {}
        self._tests = (
            choice.table.tests
            if choice.table
            else (RowTest([arm.condition for arm in choice.arms], range(len(choice.arms))),)
        )
        self._known: dict[int, tuple[list[Comparison], bool, bool]] = {}

    def of_row(self, position: int) -> tuple[list[Comparison], bool]:
        """The comparisons, and whether they are all that the row tests."""
        found: list[Comparison] = []
        is_all = True
        for test in self._tests:
            if template := test.templates[test.which[position] if test.which else 0]:
                if id(template) not in self._known:
                    self._known[id(template)] = self._analysed(template)
                comparisons, is_safe, is_whole = self._known[id(template)]
                found += comparisons
                is_all &= is_whole
                if not is_safe:
                    break
        return found, is_all

    def value(self, operand: ex.Const | ex.Local, position: int) -> Any:
        return operand.value if isinstance(operand, ex.Const) else self._cells[operand.slot].values[position]

    def _analysed(self, template: ex.Expr) -> tuple[list[Comparison], bool, bool]:
        """The comparisons that it implies; whether it cannot fail; and whether it is just those."""
        found: list[Comparison] = []
        is_whole = True
        for part in _conjuncts(template):
            if comparisons := self._comparisons(part):
                found += comparisons
            elif self._is_safe(part):
                is_whole = False
            else:
                return found, False, False
        return found, True, is_whole

    def _is_safe(self, expr: ex.Expr) -> bool:
        if isinstance(expr, ex.Not | ex.Logic):
            return all(map(self._is_safe, ex.children(expr)))
        return isinstance(expr, ex.Const) or bool(self._comparisons(expr))

    def _comparisons(self, expr: ex.Expr) -> list[Comparison]:
        if isinstance(expr, ex.OneOf):
            return self._comparison(expr.subject, "==", expr.constants, expr.ignoring_case)
        if isinstance(expr, ex.Logic) and not expr.all:
            return _any_of([self._comparisons(each) for each in expr.operands])
        if not isinstance(expr, ex.Call) or len(expr.arguments) < 2:
            return []
        name, (subject, *others) = expr.function.name, expr.arguments
        if name == "between":
            low, high = (
                self._comparison(subject, ">=", others[:1]),
                self._comparison(subject, "<=", others[1:]),
            )
            return low + high if low and high else []
        if name in _MIRRORED and self._is_constant(subject):
            return self._comparison(others[0], _MIRRORED[name], [subject], expr.ignoring_case)
        is_known = name in _MIRRORED or name in _TEXT_TESTS
        return self._comparison(subject, name, others, expr.ignoring_case) if is_known else []

    def _is_constant(self, expr: ex.Expr) -> bool:
        return isinstance(expr, ex.Const) or (isinstance(expr, ex.Local) and expr.slot in self._cells)

    def _comparison(
        self, subject: ex.Expr, operator: str, operands: Sequence[ex.Expr], ignoring_case: bool = False
    ) -> list[Comparison]:
        constants = [
            each for each in operands if isinstance(each, ex.Const | ex.Local) and self._is_constant(each)
        ]
        reads_cells = any(isinstance(part, ex.Local) and self._is_constant(part) for part in ex.walk(subject))
        if reads_cells or not 0 < len(constants) == len(operands):
            return []
        samples: dict[type, Any] = {}
        for each in constants:
            values = (
                [each.value]
                if isinstance(each, ex.Const)
                else [value for value in self._cells[each.slot].values if value is not None]
            )
            samples |= {str if isinstance(value, str | Pattern) else type(value): value for value in values}
        if len(samples) != 1:
            return []
        ((kind, sample),) = samples.items()
        if operator not in (_TEXT_TESTS if kind is str else _MIRRORED) or not issubclass(
            kind, str | Decimal | date
        ):
            return []
        key = _shape(subject), kind.__name__
        self.guards.setdefault(key, Guard(subject, "" if kind is str else sample))
        return [Comparison(key, operator, constants, ignoring_case)]


def _any_of(options: Sequence[list[Comparison]]) -> list[Comparison]:
    """Comparisons that differ only in their constants, as one."""
    kinds = {(each.guard, each.operator, each.ignoring_case) for own in options for each in own}
    if len(kinds) != 1 or any(len(own) != 1 for own in options):
        return []
    return [options[0][0]._replace(operands=[operand for (each,) in options for operand in each.operands])]


def _conjuncts(expr: ex.Expr) -> Iterator[ex.Expr]:
    if isinstance(expr, ex.Logic) and expr.all:
        for operand in expr.operands:
            yield from _conjuncts(operand)
    else:
        yield expr


def needle(operator: str, operand: str | Pattern, ignoring_case: bool) -> tuple[str, bool]:
    """Text that a value must contain to pass a test, and whether that is after case folding."""
    if isinstance(operand, str):
        text = (casefold if ignoring_case else nfc)(operand)
        return max(re.split("[%_]", text), key=len) if operator == "like" else text, ignoring_case
    if not (ignoring_case or "i" in operand.flags):
        return operand.required_text, False
    # Folding may join the last letter with a mark after it, and `i` has more cases in a regex.
    literal = Pattern(operand.source, operand.flags.replace("i", "")).required_text
    return max(re.split(r"[^\0-hj-\x7f]", literal[:-1].lower()), key=len) if literal.isascii() else "", True
