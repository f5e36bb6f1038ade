"""Equality and order, across types."""

from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from rulelang.values import moments, zones
from rulelang.values.convert import as_boolean, as_date, as_number, as_time, from_python
from rulelang.values.errors import (
    CYCLIC_OR_TOO_DEEP,
    EvalError,
    NeedsSetting,
    NeedsZone,
    NotConvertible,
    RepeatedHour,
)
from rulelang.values.settings import Settings
from rulelang.values.text import SPACES, nfc

Fold = Callable[[str], str]

ALPHABETICAL_HINT = "to order it as text, write `alphabetically` after the comparison"

_ORDERED = frozenset({Decimal, datetime, date})


def equal(left: Any, right: Any, settings: Settings, fold: Fold = nfc) -> bool:
    if isinstance(left, str):
        if isinstance(right, str):
            return left == right or fold(left) == fold(right)
    elif isinstance(left, list | dict):
        try:
            return _equal_items(left, right, settings, fold)
        except RecursionError:
            raise EvalError(CYCLIC_OR_TOO_DEEP) from None
    pair = equality_pair(left, right, settings)
    return pair is not None and bool(pair[0] == pair[1])


def _equal_items(left: Any, right: Any, settings: Settings, fold: Fold) -> bool:
    if type(left) is not type(right) or len(left) != len(right):
        return False
    if isinstance(left, dict) and left.keys() != right.keys():
        return False
    for key in left if isinstance(left, dict) else range(len(left)):
        if not equal(from_python(left[key]), from_python(right[key]), settings, fold):
            return False
    return True


def equality_pair(left: Any, right: Any, settings: Settings) -> tuple[Any, Any] | None:
    """Both sides as `==` reads them, or None if they are unequal for their types alone."""
    if type(left) is type(right) or left is None or right is None:
        return left, right
    try:
        left, right = _read_like(left, right, settings), _read_like(right, left, settings)
    except NotConvertible:
        return None
    if left is None or right is None:  # blank text is no value of the other side's type
        return None
    if isinstance(left, date) and isinstance(right, date):
        return _same_granularity(left, right, settings)
    return (left, right) if isinstance(left, bool) == isinstance(right, bool) else None


def _read_like(value: Any, other: Any, settings: Settings) -> Any:
    if isinstance(value, Decimal) and isinstance(other, datetime):
        return moments.from_epoch(value)
    if not isinstance(value, str):
        return value
    if isinstance(other, bool):
        return as_boolean(value, settings)
    if isinstance(other, Decimal):
        return as_number(value, settings)
    return _time_beside(value, other, settings) if isinstance(other, date) else value


def _time_beside(value: Any, other: Any, settings: Settings) -> date | None:
    """The value as a moment or a date. Beside a date, a midnight with no zone is that day.

    There it does not matter which of the two a time in the repeated hour is.
    """
    try:
        return as_time(value, settings)
    except (NeedsZone, RepeatedHour) as error:
        try:
            if type(as_time(other, settings)) is date:
                return error.earlier if isinstance(error, RepeatedHour) else as_date(value, settings)
        except EvalError:
            pass
        raise error from None


def order_pair(left: Any, right: Any, settings: Settings) -> tuple[Any, Any] | None:
    """Both sides as numbers, else as moments, else as dates. None if a side is null or blank."""
    if type(left) is type(right) and type(left) in _ORDERED:
        return left, right
    if left is None or right is None:
        return None
    try:
        first, second = as_number(left, settings), as_number(right, settings)
        return None if first is None or second is None else (first, second)
    except NotConvertible:
        pass
    if any(isinstance(side, str) and not side.strip(SPACES) for side in (left, right)):
        return None
    try:
        early, late = _time_beside(left, right, settings), _time_beside(right, left, settings)
    except NotConvertible:
        raise _order_error(left, right, settings) from None
    assert early is not None and late is not None
    return _same_granularity(early, late, settings)


def _order_error(left: Any, right: Any, settings: Settings) -> EvalError:
    """The error for the side that cannot be ordered, worded for the type of the other side."""
    for value, other in ((left, right), (right, left)):
        if _ordered_kind(value, settings) is None:
            wanted = _ordered_kind(other, settings)
            if wanted is None:
                return EvalError("is not a number, a moment or a date", value, ALPHABETICAL_HINT)
            try:
                (as_number if wanted == "number" else as_time)(value, settings)
            except EvalError as error:
                return error
    value = left if _ordered_kind(left, settings) == "number" else right
    return EvalError("is not a moment or a date", value)


def _ordered_kind(value: Any, settings: Settings) -> str | None:
    for name, read in (("number", as_number), ("time", as_time)):
        try:
            read(value, settings)
        except NotConvertible:
            continue
        except EvalError:
            pass
        return name
    return None


def _same_granularity(left: date, right: date, settings: Settings) -> tuple[date, date]:
    if isinstance(left, datetime) == isinstance(right, datetime):
        return left, right
    if settings.timezone is None:
        day = right if isinstance(left, datetime) else left
        raise NeedsSetting("is a date, and against a moment that needs a time zone", day, zones.ZONE_HINT)
    return moments.day_of(left, settings), moments.day_of(right, settings)
