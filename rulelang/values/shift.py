"""Date arithmetic: adding a number of units to a moment or a date."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

from rulelang.values.errors import EvalError
from rulelang.values.moments import local
from rulelang.values.numbers import EXACT
from rulelang.values.settings import Settings

CLOCK_MICROSECONDS = {"seconds": 10**6, "minutes": 60 * 10**6, "hours": 3600 * 10**6}
CALENDAR_DAYS = {"days": 1, "weeks": 7}
CALENDAR_MONTHS = {"months": 1, "years": 12}


def shift(start: date, count: Decimal, unit: str, settings: Settings) -> date:
    try:
        if unit in CLOCK_MICROSECONDS:
            if not isinstance(start, datetime):
                raise EvalError(
                    f"is a date, which has no {unit}", start, "make it a moment first, with `moment(...)`"
                )
            return start + timedelta(microseconds=int(EXACT.multiply(count, CLOCK_MICROSECONDS[unit])))
        if count != count.to_integral_value():
            raise EvalError(f"is not a whole number of {unit}", count)
        if not isinstance(start, datetime):
            return _on_calendar(start, int(count), unit)
        if not count:  # in a repeated hour, a trip through the wall clock could move it
            return start
        moved = _on_calendar(local(start, settings), int(count), unit)
        assert isinstance(moved, datetime)
        return moved.astimezone(UTC)
    except (OverflowError, ValueError):
        raise EvalError("the result is outside the years 1 to 9999") from None


def _on_calendar(start: date, count: int, unit: str) -> date:
    if unit in CALENDAR_DAYS:
        return start + timedelta(days=count * CALENDAR_DAYS[unit])
    from dateutil.relativedelta import relativedelta

    return start + relativedelta(months=count * CALENDAR_MONTHS[unit])
