"""How a value reads as a number, a boolean, a date or a time, by the interpreter's own readers."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from rulelang.analysis.prove.model.terms import Term
from rulelang.values.convert import SCALAR_READERS
from rulelang.values.errors import EvalError, MalformedValue, NeedsZone, NotConvertible
from rulelang.values.moments import EPOCH
from rulelang.values.settings import Settings

Scale = Literal["number", "boolean", "date", "time"]
# Terms of which exactly one holds, by name. One that is left out is false.
Cases = Mapping[str, Term]

MICROSECOND = timedelta(microseconds=1)
HOUR = 3600 * 10**6
DAY = 24 * HOUR
# No time zone has ever been this far from UTC.
WIDEST_OFFSET = 16 * HOUR

FAILURES = ("unreadable", "misspelled", "faulty")
# "midnight" is a timestamp with no zone that counts as its day beside a date.
SUCCESSES = {"number": ("ok",), "boolean": ("ok",), "date": ("ok",), "time": ("moment", "date", "midnight")}


def cases(terms: Cases) -> Cases:
    return defaultdict(bool, terms)


class SymbolicConversion(NamedTuple):
    """The result of reading a value on one scale.

    `value` is the number, the truth or a moment's microseconds. They and `day` count from 1970.
    """

    outcome: Cases  # a success, a failure or "blank"
    value: Term = 0
    day: Term = 0


def instant_of(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


def day_number(time: date, settings: Settings) -> int:
    if not isinstance(time, datetime):
        return (time - EPOCH.date()).days
    try:
        offset = time.astimezone(settings.zone).utcoffset() or timedelta()
    except OverflowError:  # on the first or last day of the calendar, where the interpreter gives up too
        offset = timedelta()
    return (instant_of(time) + offset // MICROSECOND) // DAY


def exact(number: Decimal | int) -> int | Fraction:
    top, bottom = number.as_integer_ratio()
    return top if bottom == 1 else Fraction(top, bottom)


def read(value: Any, scale: Scale, settings: Settings) -> tuple[str, Term, int]:
    """The outcome, the value and the day of a real value's reading."""
    nothing = False if scale == "boolean" else 0
    try:
        result = SCALAR_READERS[scale](value, settings)
    except NotConvertible:
        return "unreadable", nothing, 0
    except MalformedValue:
        return "misspelled", nothing, 0
    except NeedsZone:
        outcome, _, day = read(value, "date", settings) if scale == "time" else ("faulty", 0, 0)
        return "midnight" if outcome == "ok" else "faulty", nothing, day
    except EvalError:
        return "faulty", nothing, 0
    if result is None:
        return "blank", nothing, 0
    if isinstance(result, datetime):
        return "moment", instant_of(result), day_number(result, settings)
    if isinstance(result, date):
        return "date" if scale == "time" else "ok", 0, day_number(result, settings)
    return "ok", exact(result) if scale == "number" else result, 0
