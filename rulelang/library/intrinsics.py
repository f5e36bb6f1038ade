"""Functions that only the checker calls."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Any

from rulelang.library.declaration import intrinsic
from rulelang.values.convert import SCALAR_READERS, as_number, as_text, as_time, from_python
from rulelang.values.errors import EvalError, NotConvertible, RepeatedHour
from rulelang.values.numbers import normalize
from rulelang.values.settings import Settings
from rulelang.values.text import nfc
from rulelang.values.types import ANY, TEXT, TIME

# Most text is its own key. The other keys start with TAG, as does that of text below LEAST_PLAIN.
TAG, LEAST_PLAIN = "!", "$"
NULL_KEY, TEXT_TAG = f"{TAG}-", f"{TAG}s"


def value_key(value: Any, settings: Settings) -> str:
    """A scalar's key is its text, as one input may hold as text what another holds with a type."""
    if isinstance(value, list):
        return f"{TAG}l" + _joined([from_python(item) for item in value], settings)
    if isinstance(value, dict):
        return f"{TAG}r" + _joined([[str(name), value[name]] for name in sorted(value, key=str)], settings)
    text = as_text(normalize(value) if isinstance(value, Decimal) else value, settings)
    if text is None:
        return NULL_KEY
    return TEXT_TAG + text if (text := nfc(text)) < LEAST_PLAIN else text


def _joined(values: Any, settings: Settings) -> str:
    return joined_keys([value_key(value, settings) for value in values])


def joined_keys(keys: Sequence[str]) -> str:
    """Each key but the last has its length in front, so that no two lists give the same text."""
    return "".join([*[f"{len(key)}:{key}" for key in keys[:-1]], *keys[-1:]])


@intrinsic(ANY, returns=TEXT, takes_null=True)
def group_key(settings: Settings, *values: Any) -> str:
    """Text that is the same just for values of one group."""
    return _joined(values, settings)


@intrinsic(ANY, returns=TEXT, takes_null=True)
def unique_key(settings: Settings, *values: Any) -> str | None:
    """As `group_key`, but null if all the values are."""
    return None if all(value is None for value in values) else _joined(values, settings)


@intrinsic(ANY, returns=ANY)
def ordered(settings: Settings, value: Any) -> Decimal | date | None:
    """The value as a number if it can be one, else as a moment or a date."""
    try:
        number = as_number(value, settings)
        return None if number is None else normalize(number)
    except NotConvertible:
        try:
            return as_time(value, settings)
        except NotConvertible as error:
            raise EvalError("is not a number, a moment or a date", value, error.hint) from None


@intrinsic(ANY, TEXT, returns=TIME)
def wall_clock(settings: Settings, value: Any, kind: str) -> date | None:
    """The value read as that kind of time, where it is the same to take either of a repeated hour."""
    try:
        time: date | None = SCALAR_READERS[kind](value, settings)
    except RepeatedHour as fault:
        return fault.earlier
    return time


@intrinsic(ANY, returns=ANY)
def carried(settings: Settings, value: Any) -> Any:
    """The value as a number if it can be one, else as it is."""
    try:
        number = as_number(value, settings)
    except NotConvertible:
        return value
    return None if number is None else normalize(number)
