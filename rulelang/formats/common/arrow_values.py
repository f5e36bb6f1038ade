"""Lossless conversion of an Arrow column to Python values. One that Python cannot represent is text."""

from typing import Any

import pyarrow as pa
from pyarrow import types as is_

from rulelang.formats.common.arrow_types import replaced

_NO_PYTHON_VALUE = (ValueError, OverflowError, LookupError)


def python_values(column: Any) -> list[Any]:
    # A short float is read by its own shortest text: widened, 0.1 would be 0.10000000149.
    if (as_text := _short_floats_as(column.type, pa.string())) != column.type:
        column = column.cast(as_text).cast(_short_floats_as(column.type, pa.float64()))
    try:
        coarse = replaced(column.type, _in_microseconds)
        return list(
            (column if coarse == column.type else column.cast(coarse)).to_pylist(maps_as_pydicts="strict")
        )
    except _NO_PYTHON_VALUE:
        return [_value(scalar) for scalar in column]


def _short_floats_as(type: Any, other: Any) -> Any:
    return replaced(type, lambda inner: other if is_.is_float32(inner) else inner)


def _in_microseconds(type: Any) -> Any:
    """Python's times end there. A cast that would cut digits off raises."""
    if getattr(type, "unit", None) != "ns":
        return type
    if is_.is_timestamp(type):
        return pa.timestamp("us", type.tz)
    return pa.duration("us") if is_.is_duration(type) else pa.time64("us")


def _value(scalar: Any) -> Any:
    """For a column with nanoseconds, a year past 9999, or a map that has a key twice."""
    if not scalar.is_valid:
        return None
    if isinstance(scalar, pa.StructScalar):
        return {name: _value(inner) for name, inner in scalar.items()}
    if isinstance(scalar, pa.ListScalar):
        items = [_value(item) for item in scalar.values]
        pairs = [tuple(item.values()) for item in items] if isinstance(scalar, pa.MapScalar) else None
        return items if pairs is None or len({str(key) for key, _ in pairs}) < len(pairs) else dict(pairs)
    try:
        coarse = _in_microseconds(scalar.type)
        return (scalar if coarse == scalar.type else scalar.cast(coarse)).as_py()
    except _NO_PYTHON_VALUE:
        return _text(scalar)


def _text(scalar: Any) -> str:
    type = scalar.type
    if is_.is_timestamp(type) and type.tz:
        scalar = scalar.cast(pa.timestamp(type.unit, "UTC"))
    text = str(scalar.cast(pa.string()).as_py())
    if is_.is_duration(type):
        return f"{text} {type.unit}"
    return text.replace(" ", "T") if is_.is_timestamp(type) else text
