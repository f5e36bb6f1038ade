"""Quicker closures for the commonest expressions: a field against literals, and `now` with literals.

Each answers only for plain values whose result is evident, and leaves the rest to the general closure.
"""

import operator
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from rulelang.interpreter.frame import Evaluate, Frame, blame
from rulelang.ir import expressions as ex
from rulelang.values.convert import from_python
from rulelang.values.errors import EvalError
from rulelang.values.numbers import is_plain
from rulelang.values.settings import Settings
from rulelang.values.types import ANY, NUMBER, TEXT

_SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq}
_LARGE = 1e90  # well within the limits of a number


def shortcut(expr: ex.Expr, general: Evaluate, settings: Settings) -> Evaluate:
    if isinstance(expr, ex.Call) and expr.type.kind in ("moment", "date"):
        kinds = {type(each) for each in expr.arguments}
        if kinds - {ex.Const} == {ex.Now}:
            return _once_for_now(general)
    return _comparison(expr, general, settings) or _call_on_text(expr, general, settings) or general


def _comparison(expr: ex.Expr, general: Evaluate, settings: Settings) -> Evaluate | None:
    is_negated = isinstance(expr, ex.Not)
    test = expr.operand if isinstance(expr, ex.Not) else expr
    if not isinstance(test, ex.OneOf | ex.Call):
        return None
    sign = test.function.name if isinstance(test, ex.Call) else "=="
    field, *others = ex.children(test) or (test,)
    values = [each.value for each in others if isinstance(each, ex.Const)]
    if not (
        isinstance(field, ex.Field | ex.Local) and sign in _SIGNS and values and len(values) == len(others)
    ):
        return None
    if (
        sign == "=="
        and not test.ignoring_case
        and all(type(each) is str and each.isascii() for each in values)
    ):
        return _among_texts(field, frozenset(values), is_negated, general)
    if len(values) == 1 and type(values[0]) is Decimal and not is_negated:
        return _against_number(field, _SIGNS[sign], values[0], settings.decimal != ",", general)
    return None


def _call_on_text(expr: ex.Expr, general: Evaluate, settings: Settings) -> Evaluate | None:
    """A call on a field that holds text, and at most one literal."""
    if not (isinstance(expr, ex.Call) and len(expr.arguments) in (1, 2)):
        return None
    field, *others = expr.arguments
    field = field.operand if isinstance(field, ex.Convert) and field.type == TEXT else field
    literals = [each.value for each in others if isinstance(each, ex.Const) and each.value is not None]
    if not (isinstance(field, ex.Field) and field.type in (TEXT, ANY) and len(literals) == len(others)):
        return None
    name, body, literal = (
        field.name,
        expr.function.bound(settings, expr.ignoring_case),
        next(iter(literals), None),
    )

    def call(frame: Frame) -> Any:
        if type(value := frame.seen.get(name)) is not str:
            return general(frame)
        try:
            return body(value) if literal is None else body(value, literal)
        except EvalError as fault:
            raise blame(fault, expr, expr.arguments, (value, *literals)) from None

    return call


def inlined(expr: ex.Let, general: Evaluate, compile: Callable[[ex.Expr], Evaluate]) -> Evaluate:
    """A call of one's own function on fields and literals, as its body with those in place."""
    is_flat = not any(isinstance(part, ex.Let) for part in ex.walk(expr.body))
    if not (expr.function and is_flat and all(isinstance(each, ex.Field | ex.Const) for each in expr.values)):
        return general
    values = dict(zip(expr.slots, expr.values, strict=True))
    body = compile(
        ex.transform(expr.body, lambda part: values.get(part.slot) if isinstance(part, ex.Local) else None)
    )
    names = [each.name for each in expr.values if isinstance(each, ex.Field)]

    def call(frame: Frame) -> Any:
        try:
            for name in names:
                value = frame.seen.get(name)
                if type(value) is not str and not (type(value) is int and -_LARGE < value < _LARGE):
                    from_python(value)  # if this fails the call does, even if the body never looks at it
            return body(frame)
        except EvalError:  # the message names the parameter and the call
            return general(frame)

    return call


def _once_for_now(general: Evaluate) -> Evaluate:
    last: tuple[Any, Any] = None, None  # one tuple, so that threads see a whole one

    def remembered(frame: Frame) -> Any:
        nonlocal last
        now, value = last
        if now is not frame.context.now:
            last = _, value = frame.context.now, general(frame)
        return value

    return remembered


def _place(field: ex.Field | ex.Local) -> tuple[bool, Any]:
    """Whether it is a local, and its key in the frame."""
    return (True, field.slot) if isinstance(field, ex.Local) else (False, field.name)


def _among_texts(
    field: ex.Field | ex.Local, texts: frozenset[str], is_negated: bool, general: Evaluate
) -> Evaluate:
    is_local, key = _place(field)

    def among(frame: Frame) -> Any:
        value = frame.locals[key] if is_local else frame.seen.get(key)
        return (
            (value in texts) is not is_negated if type(value) is str and value.isascii() else general(frame)
        )

    return among


def _against_number(
    field: ex.Field | ex.Local,
    holds: Callable[[Any, Any], bool],
    number: Decimal,
    takes_points: bool,
    general: Evaluate,
) -> Evaluate:
    is_local, key = _place(field)

    def already_read(frame: Frame) -> Any:
        return (value := frame.seen.get(key)) is not None and holds(value, number)

    if field.type == NUMBER and not is_local:
        return already_read
    # A float counts as its shortest spelling, and those are in the order of the floats.
    rough = float(number)
    is_spelled = abs(rough) < _LARGE and Decimal(repr(rough)) == number
    whole = int(number) if number == int(number) else number

    def against(frame: Frame) -> Any:
        value: Any = frame.locals[key] if is_local else frame.seen.get(key)
        kind = type(value)
        if kind is Decimal and value.is_finite() and -100 < value.adjusted() < 100:
            return holds(value, number)
        if kind is str and takes_points and is_plain(value):
            return holds(Decimal(value), number)
        if kind is int and -_LARGE < value < _LARGE:
            return holds(value, whole)
        if kind is float and is_spelled and 1 / _LARGE < abs(value) < _LARGE:
            return holds(value, rough)
        return general(frame)

    return against
