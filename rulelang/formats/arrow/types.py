"""Conversion between Arrow's types and values and the language's."""

from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from math import isnan
from typing import Any

import pyarrow as pa
from pyarrow import types as is_

from rulelang.values import types
from rulelang.values.convert import from_python
from rulelang.values.errors import EvalError
from rulelang.values.json_text import to_text
from rulelang.values.numbers import DIVISION_PLACES, ZERO, places_of, rounded
from rulelang.values.types import Type

PRECISION = 38
# Room for a quotient times a rate, which leaves 14 digits before the point.
_MOST_PLACES = 24
MOMENT = pa.timestamp("us", "UTC")

_SCALARS = {
    "text": pa.string(),
    "null": pa.string(),
    "boolean": pa.bool_(),
    "moment": MOMENT,
    "date": pa.date32(),
}


def _is_list(type: Any) -> bool:
    tests = (is_.is_list, is_.is_large_list, is_.is_fixed_size_list, is_.is_list_view, is_.is_large_list_view)
    return any(test(type) for test in tests)


def replaced(type: Any, new: Callable[[Any], Any]) -> Any:
    """The type with `new` applied to each scalar type in it, at any depth."""
    inner = [type.field(number) for number in range(type.num_fields)]
    fields = [field.with_type(replaced(field.type, new)) for field in inner]
    if fields == inner:
        return type if inner else new(type)
    if is_.is_struct(type):
        return pa.struct(fields)
    if is_.is_map(type):
        return pa.map_(*fields[0].type)
    if is_.is_large_list(type):
        return pa.large_list(fields[0])
    if is_.is_list(type) or is_.is_fixed_size_list(type):
        return pa.list_(fields[0], getattr(type, "list_size", -1))
    return type


def without_views(type: Any) -> Any:
    """The type in a layout that Arrow's `take` supports."""

    def plain(type: Any) -> Any:
        if is_.is_string_view(type):
            return pa.large_string()
        return pa.large_binary() if is_.is_binary_view(type) else type

    return replaced(type, plain)


def rule_type(type: Any) -> Type:
    """The type that rules find in a column. What they have no type for, they see as text."""
    if is_.is_dictionary(type):
        return rule_type(type.value_type)
    if is_.is_integer(type):
        return Type("number", scale=0)
    if is_.is_decimal(type):
        return Type("number", scale=max(type.scale, 0))
    if _is_list(type):
        return types.list_of(rule_type(type.value_type))
    if is_.is_struct(type):
        return Type(
            "record", fields=tuple((field.name, rule_type(field.type)) for field in type), closed=True
        )
    if is_.is_timestamp(type):
        return types.MOMENT if type.tz else types.SEEN_AS_TEXT
    tests = {is_.is_floating: types.NUMBER, is_.is_boolean: types.BOOLEAN, is_.is_date: types.DATE}
    tests |= {is_.is_map: types.RECORD, is_.is_null: types.NULL}
    others = (
        is_.is_binary,
        is_.is_large_binary,
        is_.is_fixed_size_binary,
        is_.is_binary_view,
        is_.is_temporal,
    )
    tests |= dict.fromkeys(others, types.SEEN_AS_TEXT)
    return next((found for test, found in tests.items() if test(type)), types.TEXT)


def arrow_type(type: Type) -> Any:
    """The column type for values of this type, or None if only the values can tell."""
    if type.kind == "number":
        return pa.decimal128(
            PRECISION, DIVISION_PLACES if type.scale is None else min(type.scale, _MOST_PLACES)
        )
    if type.kind == "list":
        item = arrow_type(type.item or types.ANY)
        return item and pa.list_(item)
    if type.kind == "record":
        fields = [(name, arrow_type(inner)) for name, inner in type.fields if inner.kind != "dropped"]
        return pa.struct(fields) if type.closed and fields and all(found for _, found in fields) else None
    return _SCALARS.get(type.kind)


def with_numbers_of(own: Any, type: Any) -> Any:
    """`type`, with the integers and floats that `own` has in the same places."""
    if is_.is_struct(own) and is_.is_struct(type):
        inner = {field.name: field.type for field in own}
        return pa.struct([(f.name, with_numbers_of(inner.get(f.name, f.type), f.type)) for f in type])
    if _is_list(own) and is_.is_list(type):
        return pa.list_(with_numbers_of(own.value_type, type.value_type))
    is_plain = is_.is_signed_integer(own) or is_.is_float32(own) or is_.is_float64(own)
    return own if is_plain and is_.is_decimal(type) else type


def fitter(type: Any, lenient: bool = False) -> Callable[[Any], Any]:
    """The function that makes a value fit a column of this type, or raises EvalError. It never rounds."""
    if is_.is_string(type):
        return partial(_text, lenient)
    if is_.is_floating(type):
        return lambda value: None if value is None else float(value)
    fit = _fitter(type, lenient)
    return lambda value: None if (own := from_python(value)) is None else fit(own)


def _text(lenient: bool, value: Any) -> str | None:
    if value is None or (isinstance(value, float) and isnan(value)):
        return None
    text = to_text(value)
    try:
        return (
            str(text)
            if text.isascii()
            else text.encode(errors="backslashreplace" if lenient else "strict").decode()
        )
    except UnicodeEncodeError:
        raise EvalError("holds half of a surrogate pair, which only JSON can store") from None


def _fitter(type: Any, lenient: bool) -> Callable[[Any], Any]:
    if is_.is_decimal(type):
        return partial(_decimal, type.precision, type.scale)
    if is_.is_integer(type):
        return _integer
    if is_.is_list(type):
        fit_item = fitter(type.value_type, lenient)
        return lambda items: [fit_item(item) for item in _of_kind(items, list, "a list")]
    if is_.is_struct(type):
        fields = [(field.name, fitter(field.type, lenient)) for field in type]
        return lambda record: {
            name: fit(_of_kind(record, dict, "a record").get(name)) for name, fit in fields
        }
    if is_.is_timestamp(type):
        return lambda value: _of_kind(value, datetime, "a moment")
    return lambda value: _of_kind(
        value, *((date, "a date") if is_.is_date(type) else (bool, "true or false"))
    )


def _integer(value: Any) -> int:
    number: Decimal = _of_kind(value, Decimal, "a number")
    if number != number.to_integral_value() or not -(2**63) <= number < 2**63:
        hint = "for a decimal column, write `round(x, 1)`; or write it as `text(x)`"
        raise EvalError("does not fit a column of 64-bit integers", number, hint)
    return int(number)


def _of_kind(value: Any, kind: type, phrase: str) -> Any:
    if not isinstance(value, kind):
        raise EvalError(f"does not fit its column, as it is not {phrase}", value)
    return value


def _decimal(precision: int, scale: int, value: Any) -> Decimal:
    number: Decimal = _of_kind(value, Decimal, "a number")
    if places_of(number) > scale or (number and number.adjusted() >= precision - scale):
        problem = f"does not fit a column of {precision - scale} digits and {scale} decimal places"
        raise EvalError(problem, number, "round it with `round(x, places)`, or write it as `text(x)`")
    return rounded(number or ZERO, scale, "ROUND_DOWN")
