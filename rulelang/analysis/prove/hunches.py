"""Records that probably take an arm, read straight off its condition. One that does spares the solver a question."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from rulelang.program import expressions as ex
from rulelang.values.faults import Fault
from rulelang.values.numbers import EXACT
from rulelang.values.paths import Path, Record, put

# By operator: how far from the constant a value that passes may be.
_STEPS = {"<": -1, ">": 1} | dict.fromkeys(
    ("==", "<=", ">=", "between", "starts with", "ends with", "contains"), 0
)


def with_hunch(record: Record, condition: ex.Expr, aliases: dict[int, Path]) -> Record:
    """The record, changed to fit the condition. `aliases` gives the fields that locals stand for."""
    changed = dict(record)
    with suppress(Fault, OverflowError):
        for subject, value in _wishes(condition):
            while isinstance(subject, ex.Convert):
                subject = subject.operand
            if path := aliases.get(subject.slot) if isinstance(subject, ex.Local) else ex.field_path(subject):
                put(changed, path, value)
    return changed


def _wishes(condition: ex.Expr) -> Iterator[tuple[ex.Expr, Any]]:
    match condition:
        case ex.Logic(operands=operands):
            for operand in operands if condition.all else operands[:1]:
                yield from _wishes(operand)
        case ex.OneOf(subject=subject, constants=(first, *_)):
            yield subject, first.value
        case ex.Call(arguments=(subject, ex.Const(value=value), *_)) if condition.function.name in _STEPS:
            step = _STEPS[condition.function.name]
            if isinstance(value, Decimal):
                value = EXACT.add(value, step)
            yield subject, value + timedelta(step) if isinstance(value, date) else value
