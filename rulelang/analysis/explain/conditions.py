"""An evaluated expression as a tree of conditions, each with the values that decided it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from decimal import Decimal
from itertools import islice, zip_longest
from typing import Any

from rulelang.analysis.explain.nodes import ExplainNode, Fact, Result, elided
from rulelang.analysis.explain.trace import Evaluation
from rulelang.analysis.phrases import rule_text
from rulelang.ir import expressions as ex
from rulelang.library.operators import ORDERED
from rulelang.values.compare import equality_pair, order_pair
from rulelang.values.errors import NO_VALUE, EvalError
from rulelang.values.lookup import type_of
from rulelang.values.settings import Settings
from rulelang.wording import counted

_NAMES = (ex.Field, ex.Member, ex.Item, ex.Local, ex.Param, ex.Now, ex.Position)
_LITERALS = (ex.Const, ex.MakeList, ex.MakeRecord)
_MOST_FACTS = 8
_is_cell = re.compile(r"row\s*\.").match


def result_of(evaluation: Evaluation | None) -> Result:
    if evaluation is None:
        return "not evaluated"
    return "error" if evaluation.value is NO_VALUE else "true" if evaluation.value else "false"


def _has_branches(expr: ex.Expr) -> bool:
    if isinstance(expr, ex.Not):
        return _has_branches(expr.operand)
    return isinstance(expr, ex.Logic) or (isinstance(expr, ex.Loop) and expr.result is None)


class Conditions:
    """Turns the traced evaluation of a condition into nodes of the explanation."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._partial_sums: set[int] = set()  # slots
        self.spawn_names: dict[int, str] = {}  # by slot: a spawn's own locals have no text to go by

    def tree(self, expr: ex.Expr, evaluation: Evaluation | None) -> ExplainNode:
        span = None if expr.span.source.cell else expr.span  # table cells of one text share one expression
        node = ExplainNode("condition", rule_text(expr.span), span, result_of(evaluation))
        if isinstance(expr, ex.OneOf) and span is None and expr.subject.span.source is not expr.span.source:
            node.text = f"{rule_text(expr.subject.span)} == {node.text}"  # a key of a table's row
        if evaluation is None:
            return node
        if not _has_branches(expr):
            node.facts, node.nodes = self.facts(evaluation), self.reasons(evaluation)
        elif isinstance(expr, ex.Logic):
            node.text, node.nodes = "all of" if expr.all else "any of", self._operands(expr, evaluation)
        elif isinstance(expr, ex.Not):
            node.text, node.nodes = "not", [self.tree(expr.operand, evaluation.parts[0])]
        else:
            node.facts, node.nodes = self.facts(evaluation.parts[0]), list(self._items(evaluation))
        return node

    def _operands(self, logic: ex.Logic, evaluation: Evaluation) -> list[ExplainNode]:
        def summary(gap: list[tuple[ex.Expr, Evaluation | None]]) -> str:
            return f"{counted(len(gap), 'more condition')}: {result_of(gap[0][1])}"

        operands: list[Any] = list(zip_longest(logic.operands, evaluation.parts))
        return list(
            elided(operands, lambda pair: pair[1] is evaluation.parts[-1], lambda p: self.tree(*p), summary)
        )

    def _items(self, loop: Evaluation) -> Iterator[ExplainNode]:
        before = 0
        for item in loop.parts[1:]:
            if skipped := item.position - before - 1:
                yield ExplainNode("note", f"{counted(skipped, 'more item')}: {result_of(loop.parts[1])}")
            node, before = self.tree(item.expr, item), item.position
            node.text = f"item {item.position:,}: {node.text}"
            yield node

    def reasons(self, evaluation: Evaluation) -> list[ExplainNode]:
        """The conditions inside an expression that gives a value."""
        if _has_branches(evaluation.expr):
            return [self.tree(evaluation.expr, evaluation)]
        if isinstance(evaluation.expr, ex.If):
            test, *branch = evaluation.parts
            return [self.tree(test.expr, test), *(node for part in branch for node in self.reasons(part))]
        if (
            isinstance(call := evaluation.expr, ex.Let)
            and call.function
            and len(evaluation.parts) > len(call.values)
        ):
            body = evaluation.parts[-1]
            text = f"{call.function} is {rule_text(body.expr.span)}"
            return [ExplainNode("note", text, body.expr.span, None, self.facts(body), self.reasons(body))]
        parts = () if isinstance(evaluation.expr, ex.Loop) else evaluation.parts
        return list(islice((node for part in parts for node in self.reasons(part)), _MOST_FACTS))

    def facts(self, *evaluations: Evaluation) -> list[Fact]:
        """The names in an expression, and the computed sides of its comparisons, with their values."""
        found: dict[str, Fact] = {}
        for evaluation in evaluations:
            for fact in self._facts(evaluation, NO_VALUE, is_side=False):
                found.setdefault(fact.name, fact)
        return list(found.values())[:_MOST_FACTS]

    def _facts(self, evaluation: Evaluation, read: Any, is_side: bool) -> Iterator[Fact]:
        expr, value, parts = evaluation.expr, evaluation.value, evaluation.parts
        if isinstance(expr, ex.Convert):
            yield from self._facts(parts[0], value if read is NO_VALUE else read, is_side)
            return
        if isinstance(expr, ex.Let) and expr.function:  # its body is among the reasons
            yield from [Fact(rule_text(expr.span), value)] if value is not NO_VALUE else []
            for argument in parts[: len(expr.values)]:
                yield from self._facts(argument, NO_VALUE, is_side=False)
            return
        if isinstance(expr, ex.Let):
            self._partial_sums.update(expr.slots)
        if _has_branches(expr) or (isinstance(expr, ex.Local) and expr.slot in self._partial_sums):
            return
        is_name = isinstance(expr, _NAMES) or (isinstance(expr, ex.Const) and _is_cell(expr.span.text))
        if value is not NO_VALUE and (is_name or (is_side and not isinstance(expr, _LITERALS))):
            is_read = read is not NO_VALUE and type_of(read).kind != type_of(value).kind
            name = self.spawn_names.get(expr.slot) if isinstance(expr, ex.Local) else None
            yield Fact(name or rule_text(expr.span), value, read if is_read else NO_VALUE)
            if is_name:
                return
        if isinstance(expr, ex.If):
            parts = parts[1:]
        elif isinstance(expr, ex.Loop):
            parts = parts[:1]
        compares = isinstance(expr, ex.Call | ex.OneOf) and expr.type.kind == "boolean"
        readings = self._readings(evaluation) if compares else {}
        for position, part in enumerate(parts):
            yield from self._facts(part, readings.get(position, NO_VALUE), compares)

    def _readings(self, comparison: Evaluation) -> dict[int, Any]:
        """What each side was read as, by the very functions that the operators read their sides with."""
        expr, values = comparison.expr, [part.value for part in comparison.parts]
        if any(value is NO_VALUE for value in values):
            return {}
        subject, *others = values
        pair = equality_pair
        if isinstance(expr, ex.OneOf):
            typed = (each.value for each in expr.constants if isinstance(each.value, Decimal | date | bool))
            others = list(islice(typed, 1))
        elif isinstance(expr, ex.Call) and expr.function.takes[0] is ORDERED:
            pair = order_pair
        elif not isinstance(expr, ex.Call) or expr.function.name != "==":
            return {}
        readings: dict[int, Any] = {}
        for position, other in enumerate(others, 1):
            with suppress(EvalError):
                if sides := pair(subject, other, self._settings):
                    readings.setdefault(0, sides[0])
                    readings[position] = sides[1]
        return readings
