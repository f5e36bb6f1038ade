"""JSON in and out, keeping the text of numbers, and the text form of every other value."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import accumulate
from json.encoder import encode_basestring
from math import isfinite
from typing import Any

from rulelang import limits
from rulelang.values.errors import CYCLIC_OR_TOO_DEEP, NO_VALUE, EvalError
from rulelang.values.moments import duration_text, time_text
from rulelang.values.numbers import NumberText, number_text
from rulelang.values.text import SPACES
from rulelang.wording import cut

SHOWN_LENGTH = 60


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        seen: set[str] = set()
        for name, _ in pairs:
            if name in seen:
                raise EvalError("is a key that stands twice in one JSON object", name)
            seen.add(name)
    return record


DECODER = json.JSONDecoder(
    object_pairs_hook=_without_repeats,
    parse_float=NumberText,
    parse_int=NumberText,
    parse_constant=NumberText,
)


def _refuse_constant(name: str) -> None:
    raise EvalError(f"not valid JSON: it has no {name}")


# Files may hold NaN and Infinity, as Python writes them. This takes only what the standard allows.
STRICT_DECODER = json.JSONDecoder(
    object_pairs_hook=_without_repeats,
    parse_float=NumberText,
    parse_int=NumberText,
    parse_constant=_refuse_constant,
)


def parse_json(text: str, decoder: json.JSONDecoder = DECODER) -> Any:
    """The value of JSON text, with its numbers as NumberText. Raises EvalError."""
    refuse_deep_json(text)
    try:
        return decoder.decode(text)
    except json.JSONDecodeError as error:
        raise json_fault(error) from None


def unpacked(value: Any) -> Any:
    """The list or record that text holds as JSON, as a CSV cell does. Any other value is left as it is."""
    if type(value) is str and (text := value.strip(SPACES)).startswith(("[", "{")):
        with suppress(EvalError):
            return parse_json(text)
    return value


def json_fault(error: json.JSONDecodeError) -> EvalError:
    reason = error.msg.removesuffix(" at").removesuffix(" starting")
    return EvalError(f"not valid JSON: {reason[0].lower()}{reason[1:]}")


def refuse_deep_json(text: str, allowed: int = limits.NESTING) -> None:
    if text.count("[") + text.count("{") <= allowed:
        return
    brackets = re.sub(r'(?s)"(?:[^"\\]++|\\.)*+"?|[^\[\]{}"]++', "", text)
    if any(depth > allowed for depth in accumulate(1 if c in "[{" else -1 for c in brackets)):
        raise EvalError(f"the JSON is nested past the limit of {limits.NESTING} levels")


def _record_json(record: Mapping[Any, Any]) -> str:
    of = _JSON_OF.get
    pairs = [f"{encode_basestring(str(k))}:{of(type(v), to_json)(v)}" for k, v in record.items()]
    return "{" + ",".join(pairs) + "}"


def _list_json(items: Any) -> str:
    return "[" + ",".join([to_json(item) for item in items]) + "]"


_JSON_OF: dict[type, Callable[[Any], str]] = {
    str: encode_basestring,
    NumberText: str,
    type(None): lambda _: "null",
    dict: _record_json,
    list: _list_json,
    tuple: _list_json,
}


def to_json(value: Any) -> str:
    """Compact JSON that does not escape accents."""
    try:
        if encode := _JSON_OF.get(type(value)):
            return encode(value)
        if isinstance(value, Mapping):
            return _record_json(value)
        if isinstance(value, list | tuple):
            return _list_json(value)
    except RecursionError:
        raise EvalError(CYCLIC_OR_TOO_DEEP) from None
    if hasattr(value, "tolist"):
        return to_json(from_numpy(value))
    if isinstance(value, float | Decimal) and not _is_finite(value):
        return "null" if value != value else encode_basestring(to_text(value))
    bare = isinstance(value, int | float | Decimal)
    return to_text(value) if bare else encode_basestring(to_text(value))


def from_numpy(value: Any) -> Any:
    """NumPy's value as Python's. `tolist` alone adds digits to a float32, and makes a time a count."""
    kind = getattr(getattr(value, "dtype", None), "kind", None)
    if kind == "f":
        return value.astype(str).astype(float).tolist()
    return (value.astype("datetime64[us]") if kind == "M" and "ns" in str(value.dtype) else value).tolist()


def _is_finite(number: float | Decimal) -> bool:
    return number.is_finite() if isinstance(number, Decimal) else isfinite(number)


def to_text(value: Any) -> str:
    """A value as a cell holds it: null is empty, and a list or record is JSON."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, Decimal):
        return number_text(value)
    if isinstance(value, int):
        return number_text(Decimal(value))
    if isinstance(value, float):
        return "" if value != value else float.__repr__(value)
    if isinstance(value, date):
        return time_text(value)
    if isinstance(value, time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return duration_text(value // timedelta(microseconds=1), 6)
    if isinstance(value, bytes):
        return value.hex()
    return to_json(value) if isinstance(value, Mapping | list | tuple) else str(value)


def shown(value: Any) -> str:
    """A value for a message: as JSON, cut short."""
    try:
        text = to_json(value[: 2 * SHOWN_LENGTH] if type(value) is str else value)
    except EvalError:
        return "a value nested too deep to show"
    return cut(text, SHOWN_LENGTH)


def describe(error: EvalError, value: str | None = None) -> str:
    """The error as a sentence: the field, the value (or a word for it) and the cause, without the hint."""
    cause = error.problem if error.value is NO_VALUE else f"{value or shown(error.value)} {error.problem}"
    cause = f"{error.subject}: {cause}" if error.subject else cause
    return "; ".join([cause, *map(describe, error.others)]) if error.others else cause


def error_text(error: EvalError) -> str:
    """The error with its hint, as `_error` holds it."""
    hints = dict.fromkeys(each.hint for each in (error, *error.others) if each.hint)
    return "; ".join([describe(error), *hints])
