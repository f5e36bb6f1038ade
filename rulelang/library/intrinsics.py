"""Functions that only the checker calls."""

from datetime import date
from decimal import Decimal
from typing import Any

from rulelang.library.declaration import intrinsic
from rulelang.values.convert import as_number, as_time, from_python
from rulelang.values.errors import EvalError, NotConvertible
from rulelang.values.json_text import to_text
from rulelang.values.lookup import kind_of
from rulelang.values.numbers import normalize
from rulelang.values.settings import Settings
from rulelang.values.text import nfc
from rulelang.values.types import ANY, TEXT

# In a key, the letter before a value of each kind.
KEY_TAGS = {"null": "-", "text": "t", "number": "n", "boolean": "b", "moment": "m", "date": "d"}


def _key(value: Any) -> str:
    if isinstance(value, str):
        return "t" + nfc(value)
    if isinstance(value, list):
        return "l" + _joined([from_python(item) for item in value])
    if isinstance(value, dict):
        return "r" + _joined([[str(name), value[name]] for name in sorted(value, key=str)])
    return KEY_TAGS[kind_of(value)] + to_text(normalize(value) if isinstance(value, Decimal) else value)


def _joined(values: Any) -> str:
    """Each key but the last has its length in front, so that no two lists give the same text."""
    keys = [_key(value) for value in values]
    return "".join([f"{len(key)}:{key}" for key in keys[:-1]] + keys[-1:])


@intrinsic(ANY, returns=TEXT, takes_null=True)
def group_key(*values: Any) -> str:
    """Text that is the same just for values that are `==` and of one type."""
    return _joined(values)


@intrinsic(ANY, returns=TEXT, takes_null=True)
def unique_key(*values: Any) -> str | None:
    """As `group_key`, but null if all the values are."""
    return None if all(value is None for value in values) else _joined(values)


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


@intrinsic(ANY, returns=ANY)
def carried(settings: Settings, value: Any) -> Any:
    """The value as a number if it can be one, else as it is."""
    try:
        number = as_number(value, settings)
    except NotConvertible:
        return value
    return None if number is None else normalize(number)
