"""Seed inputs: records read straight off an arm's condition. One that takes the arm spares a search."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from rulelang.interpreter.expressions import ExprCompiler
from rulelang.interpreter.frame import EvalContext
from rulelang.ir import expressions as ex
from rulelang.ir import statements as st
from rulelang.ir.hierarchies import hierarchy_of
from rulelang.values.errors import EvalError
from rulelang.values.numbers import EXACT
from rulelang.values.paths import Path, Record, put

# By operator: how far from its right side a value that passes is.
_STEPS = {"<": -1, ">": 1, "==": 0, "<=": 0, ">=": 0, "between": 0}
_STEPS |= dict.fromkeys(("starts with", "ends with", "contains"), 0)


class SeedInputs:
    """Adjusts a record so that it probably satisfies a condition."""

    def __init__(self, program: st.Program, run: EvalContext) -> None:
        self._expressions = ExprCompiler(program.settings)
        self._run = run
        self._fields: dict[int, Path | None] = {}  # for the locals that stand for one, as after `case ... on`
        for statement in st.statements_in(program.body):
            if isinstance(statement, st.Bind):
                self._fields[statement.slot] = ex.field_path(statement.value)
            elif isinstance(statement, st.Spawn) and statement.sources and not statement.each:
                self._fields[statement.value_slot] = statement.sources[0].path

    def fitted(self, record: Record, condition: ex.Expr) -> Record:
        """A copy of the record, changed to fit the condition."""
        changed = dict(record)
        with suppress(EvalError, OverflowError):
            for subject, value in self._assignments(condition):
                while isinstance(subject, ex.Convert):
                    subject = subject.operand
                path = (
                    self._fields.get(subject.slot)
                    if isinstance(subject, ex.Local)
                    else ex.field_path(subject)
                )
                if path:
                    put(changed, path, value)
        return changed

    def _assignments(self, condition: ex.Expr) -> Iterator[tuple[ex.Expr, Any]]:
        match condition:
            case ex.Logic(operands=operands):
                for operand in operands if condition.all else operands[:1]:
                    yield from self._assignments(operand)
            case ex.OneOf(subject=subject, constants=(first, *_)):
                yield subject, first.value
            case ex.Call(arguments=(ex.Const(value=item), items)) if condition.function.name == "in":
                yield (ex.children(items)[0], item) if hierarchy_of(items) else (items, [item])
            case ex.Call(arguments=(subject, other, *_)) if condition.function.name in _STEPS:
                if not any(isinstance(part, ex.Field | ex.Local) for part in ex.walk(other)):
                    value = self._expressions.value(other, self._run)
                    step = _STEPS[condition.function.name]
                    if isinstance(value, Decimal):
                        value = EXACT.add(value, step)
                    yield subject, value + timedelta(step) if isinstance(value, date) else value
