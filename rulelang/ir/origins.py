"""Where the value of an expression comes from, so that an output column can be given a type."""

from collections.abc import Callable
from decimal import Decimal
from functools import reduce
from typing import assert_never

from rulelang.ir import expressions as ex
from rulelang.values.lookup import type_of
from rulelang.values.numbers import DIVISION_PLACES, places_of
from rulelang.values.types import ANY, NULL, Type, list_of, widest

# The type, as far as it is known, of a field (by name) or of a local (by slot).
Known = Callable[[str | int], Type]

# What a `spawn` carries over from text. If all of it is numbers, its column is that of any computed number.
CARRIED = Type("any", scale=DIVISION_PLACES)


def number_of(scale: int | None) -> Type:
    return Type("number", scale=scale)


def refined(expr: ex.Expr, known: Known) -> Type:
    """The expression's type, given those of the input, and with the scale of a number where it is bounded."""
    match expr:
        case ex.Const(value=value):
            return number_of(places_of(value)) if isinstance(value, Decimal) else type_of(value)
        case ex.Field(name=key) | ex.Local(slot=key):
            return as_declared(known(key), expr.type)
        case ex.Member(base=base, name=name):
            return as_declared(dict(refined(base, known).fields).get(name, ANY), expr.type)
        case ex.Item(base=base):
            return as_declared(refined(base, known).item or ANY, expr.type)
        case ex.Convert(operand=operand):
            return as_declared(refined(operand, known), expr.type)
        case ex.Try(operand=operand):
            return refined(operand, known)
        case ex.Position():
            return number_of(0) if expr.part == "row" else expr.type
        case ex.If(then=then, otherwise=otherwise):
            return _widest_of((then, otherwise), known)
        case ex.Coalesce(operands=operands):
            return _widest_of(operands, known)
        case ex.MakeList(items=items):
            return list_of(_widest_of(items, known))
        case ex.MakeRecord(names=names, values=values):
            fields = [(name, refined(value, known)) for name, value in zip(names, values, strict=True)]
            return Type("record", fields=tuple(fields), closed=True)
        case ex.Loop(result=result):
            if result is None:
                return expr.type
            item = refined(expr.items, known).item or ANY
            return list_of(refined(result, lambda key: item if key == expr.slot else known(key)))
        case ex.Let():
            bound: dict[str | int, Type] = {}

            def inner(key: str | int) -> Type:
                return bound.get(key) or known(key)

            for slot, value in zip(expr.slots, expr.values, strict=True):
                bound[slot] = refined(value, inner)
            return refined(expr.body, inner)
        case ex.Call():
            if expr.function.name in ("shift", "carried"):
                return as_declared(refined(expr.arguments[0], known), expr.type)
            if expr.function.name in ("ordered", "earliest", "latest"):
                found = refined(expr.arguments[0], known)
                found = found.item or found
                return found if found.kind in ("number", "moment", "date") else ANY
            if expr.function.name == "fixed":  # text, which a workbook to send shows as a number
                places = expr.arguments[1]
                return (
                    Type("text", scale=int(places.value or 0)) if isinstance(places, ex.Const) else expr.type
                )
            return number_of(_scale(expr, known)) if expr.type.kind == "number" else expr.type
        case ex.Param() | ex.Now() | ex.OneOf() | ex.Not() | ex.Logic():
            return expr.type
        case _:
            assert_never(expr)


def as_declared(found: Type, static: Type) -> Type:
    """What is known of a value of type `found` once it is read as `static`."""
    if static.kind == "time":
        return found if found.kind in ("moment", "date") else ANY
    if static.item and found.item:
        return list_of(as_declared(found.item, static.item))
    return found if static.kind in ("any", found.kind) else static


def _widest_of(options: tuple[ex.Expr, ...], known: Known) -> Type:
    return reduce(widest, [refined(option, known) for option in options], NULL)


def _scale(call: ex.Call, known: Known) -> int | None:
    declared, arguments = call.function.scale, call.arguments
    if not isinstance(declared, str):
        return declared
    if declared == "given":
        if len(arguments) < 2:
            return 0
        return max(int(places.value or 0), 0) if isinstance(places := arguments[1], ex.Const) else None
    types = [refined(argument, known) for argument in arguments]
    scales = [scale for found in types if (scale := (found.item or found).scale) is not None]
    if len(scales) < len(types):
        return None
    return sum(scales) if declared == "summed" else max(scales)
