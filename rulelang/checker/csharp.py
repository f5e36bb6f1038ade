"""The C# forms that the cells of a rule table may hold."""

import re

from rulelang.checker import calls, messages
from rulelang.checker.coercion import coerce
from rulelang.checker.context import Context
from rulelang.checker.names import read_name
from rulelang.ir import expressions as ex
from rulelang.library import FUNCTIONS, OPERATORS
from rulelang.source import Span
from rulelang.syntax import nodes
from rulelang.values.types import BOOLEAN, INVALID, NUMBER, TEXT

_MATH = {"Round": "round_even", "Abs": "abs", "Min": "min", "Max": "max", "Floor": "floor", "Ceiling": "ceil"}
_METHODS = {"StartsWith": "starts with", "EndsWith": "ends with", "Contains": "contains"}
_CLASSES = {"Math", "String", "string", "Convert", "DateTime", "Decimal", "decimal", "int", "double", "Regex"}
_CLASSES |= {"MidpointRounding", "StringComparison"}
_PROPERTIES = {"Length", "Count", "HasValue", "Value", "Year", "Month", "Day", "Date"}
_NUMERIC = {"decimal", "double", "float", "single", "int", "long", "short", "byte", "sbyte", "uint", "ulong"}
_NUMERIC |= {"ushort", "int16", "int32", "int64", "uint16", "uint32", "uint64"}

SUPPORTED = (
    "cells take this language, and of C#: `CurrentPeriodValue<decimal>()`, "
    "`CurrentPeriodValueNotNullOr<decimal>(x)`, `0.3m`, `Math.Round` `Abs` `Min` `Max` `Floor` `Ceiling`, "
    "and `.StartsWith` `.EndsWith` `.Contains`"
)


def is_static_call(path: nodes.Path) -> bool:
    base = path.base
    is_class = isinstance(base, nodes.Name) and not base.backticks and base.text in _CLASSES
    return is_class and isinstance(path.steps[0], nodes.Method)


def refuse_property(context: Context, path: nodes.Path) -> ex.Expr | None:
    """In a cell, `DateTime.Now` or `Name.Length` would read as a missing field, and so be null in silence."""
    base, last = path.base, path.steps[-1]
    if (
        path.span.source.cell is None
        or not isinstance(base, nodes.Name)
        or not isinstance(last, nodes.Member)
    ):
        return None
    field = context.scope.field(base.text)
    is_class = base.text in _CLASSES and not base.backticks
    if (field and field.type.kind == "record") or not (is_class or last.span.text[1:] in _PROPERTIES):
        return None
    return _refuse(context, path.span, path.span.excerpt(), None)


def static_call(context: Context, owner: nodes.Node, step: nodes.Method, arguments: list[ex.Expr]) -> ex.Expr:
    span, name = owner.span.to(step.span), f"{owner.span.text}.{step.name}"
    ours = _MATH.get(step.name) if owner.span.text == "Math" else None
    if ours is None or span.source.cell is None:
        return _refuse(context, span, name, ours and f"write `{ours}(...)`")
    if len(arguments) > 2 and arguments[-1].type is INVALID:  # a rounding mode, which has been refused
        return arguments[-1]
    return calls.call(context, FUNCTIONS[ours], span, arguments)


def method(context: Context, receiver: ex.Expr, step: nodes.Method, arguments: list[ex.Expr]) -> ex.Expr:
    # A `StringComparison`, which has been refused.
    if step.name in _METHODS and len(arguments) > 1 and arguments[-1].type is INVALID:
        return arguments[-1]
    ours = _METHODS.get(step.name) if len(arguments) == 1 else None
    if ours is None or step.span.source.cell is None:
        return _refuse(context, step.span, f".{step.name}", ours and f"write `{ours}`")
    function = OPERATORS[ours]
    takes = (function.takes[0], TEXT) if receiver.type == TEXT else function.takes
    operands = [
        coerce(context, operand, wanted, messages.OPERAND_TYPE, f".{step.name}")
        for operand, wanted in zip((receiver, *arguments), takes, strict=True)
    ]
    return ex.Call(BOOLEAN, receiver.span.to(step.span), function, tuple(operands))


def current_value(context: Context, node: nodes.Call, arguments: list[ex.Expr]) -> ex.Expr:
    name, _, generic = re.sub(r"[\s>?]", "", node.function.text).partition("<")
    wanted = {"CurrentPeriodValue": 0, "CurrentPeriodValueNotNullOr": 1}.get(name)
    known = wanted == len(arguments) and generic.lower().removeprefix("system.") in {"", *_NUMERIC}
    if not known or node.span.source.cell is None:
        return _refuse(context, node.span, node.function.text, "write `value`" if known else None)
    named = context.scope.named("value")
    if named is None or named.kind != "spawn":
        return context.report(messages.MISPLACED, node.span, what=name, where="in the table of a `spawn`")
    operands = [read_name(context, nodes.Name(node.span, "value", False)), *arguments]
    numbers = [coerce(context, operand, NUMBER, messages.ARGUMENT_TYPE, name) for operand in operands]
    return ex.Coalesce(NUMBER, node.span, tuple(numbers)) if arguments else numbers[0]


def _refuse(context: Context, span: Span, name: str, instead: str | None) -> ex.Expr:
    if span.source.cell is not None:
        return context.report(messages.UNSUPPORTED_CSHARP, span, name=name, hint=SUPPORTED)
    if instead:
        return context.report(messages.CELL_ONLY, span, name=name, hint=instead)
    hint = "a function takes its subject as an argument, as in `upper(name)`"
    return context.report(messages.UNKNOWN_FUNCTION, span, name=name, hint=hint)
