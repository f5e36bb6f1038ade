"""Lossless conversion of an Arrow column to Python values. One that Python cannot represent is text."""

from datetime import date, timedelta
from typing import Any

import pyarrow as pa
from pyarrow import types as is_

from rulelang.formats.arrow.types import replaced
from rulelang.values.moments import duration_text

_NO_PYTHON_VALUE = (ValueError, OverflowError, LookupError)
_DAY_SECONDS = 86_400
_CYCLE_DAYS = 146_097
_UNIT_DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 9}


class InvalidText(ValueError):
    """A column with text that is not UTF-8. In `values`, those at `positions` show their bytes as escapes."""

    def __init__(self, values: list[Any], positions: list[int]) -> None:
        super().__init__("it holds text that is not valid UTF-8")
        self.values = values
        self.positions = positions


def python_values(column: Any) -> list[Any]:
    """Raises InvalidText."""
    # A short float is read by its own shortest text: widened, 0.1 would be 0.10000000149.
    if (as_text := _short_floats_as(column.type, pa.string())) != column.type:
        column = column.cast(as_text).cast(_short_floats_as(column.type, pa.float64()))
    try:
        coarse = replaced(column.type, _in_microseconds)
        return list(
            (column if coarse == column.type else column.cast(coarse)).to_pylist(maps_as_pydicts="strict")
        )
    except _NO_PYTHON_VALUE:
        values, positions = [], []
        for position, scalar in enumerate(column):
            try:
                values.append(_value(scalar))
            except UnicodeError:
                values.append(_value(scalar, "backslashreplace"))
                positions.append(position)
        if positions:
            raise InvalidText(values, positions) from None
        return values


def _short_floats_as(type: Any, other: Any) -> Any:
    return replaced(type, lambda inner: other if is_.is_float32(inner) else inner)


def _in_microseconds(type: Any) -> Any:
    """Python's times end there. A cast that would cut digits off raises."""
    if getattr(type, "unit", None) != "ns":
        return type
    if is_.is_timestamp(type):
        return pa.timestamp("us", type.tz)
    return pa.duration("us") if is_.is_duration(type) else pa.time64("us")


def _value(scalar: Any, errors: str = "strict") -> Any:
    """For a column with nanoseconds, a year past 9999, or a map that has a key twice."""
    if not scalar.is_valid:
        return None
    if isinstance(scalar, pa.DictionaryScalar):
        return _value(scalar.value, errors)
    if isinstance(scalar, pa.StringScalar):
        return bytes(scalar.as_buffer()).decode(errors=errors)
    if isinstance(scalar, pa.StructScalar):
        return {name: _value(inner, errors) for name, inner in scalar.items()}
    if isinstance(scalar, pa.ListScalar):
        items = [_value(item, errors) for item in scalar.values]
        pairs = [tuple(item.values()) for item in items] if isinstance(scalar, pa.MapScalar) else None
        return items if pairs is None or len({str(key) for key, _ in pairs}) < len(pairs) else dict(pairs)
    try:
        coarse = _in_microseconds(scalar.type)
        return (scalar if coarse == scalar.type else scalar.cast(coarse)).as_py()
    except _NO_PYTHON_VALUE:
        return _text(scalar)


def _text(scalar: Any) -> str:
    type = scalar.type
    if is_.is_date(type):
        return _day_text(scalar.value if is_.is_date32(type) else scalar.value // (_DAY_SECONDS * 1_000))
    if not is_.is_timestamp(type) and not is_.is_duration(type):
        return str(scalar.cast(pa.string()).as_py())
    digits = _UNIT_DIGITS[type.unit]
    if is_.is_duration(type):
        return duration_text(scalar.value, digits)
    days, rest = divmod(scalar.value, _DAY_SECONDS * 10**digits)
    return f"{_day_text(days)}T{duration_text(rest, digits)}{'Z' * bool(type.tz)}"


def _day_text(days: int) -> str:
    """ISO 8601, for any year. The calendar repeats every 400 years."""
    cycles, rest = divmod(days, _CYCLE_DAYS)
    day = date(1970, 1, 1) + timedelta(days=rest)
    year = day.year + 400 * cycles
    return f"{year:{'04' if 0 <= year <= 9999 else '+05'}}{day.isoformat()[4:]}"
