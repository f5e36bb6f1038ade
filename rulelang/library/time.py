"""Time functions. Calendar work uses `timezone`, else UTC."""

from calendar import monthrange
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from operator import gt, lt
from typing import Any

from rulelang.library.declaration import function
from rulelang.values.compare import order_pair
from rulelang.values.moments import day_of, local, start_of
from rulelang.values.numbers import EXACT, normalize, whole
from rulelang.values.settings import Settings
from rulelang.values.time_formats import check_writable, write_time
from rulelang.values.types import DATE, MOMENT, NUMBER, TEXT, TIME, list_of

_TIMES = list_of(TIME)


@function(TIME, returns=NUMBER, scale=0, local=True, examples={'year("2026-03-05")': "2026"})
def year(settings: Settings, time: date) -> Decimal:
    """The year of a moment or a date."""
    return Decimal(day_of(time, settings).year)


@function(TIME, returns=NUMBER, scale=0, local=True, examples={'month("5 Mar 2026")': "3"})
def month(settings: Settings, time: date) -> Decimal:
    """The month, from 1 to 12."""
    return Decimal(day_of(time, settings).month)


@function(TIME, returns=NUMBER, scale=0, local=True, examples={'day("2026-03-05T23:30:00-05:00")': "6"})
def day(settings: Settings, time: date) -> Decimal:
    """The day of the month."""
    return Decimal(day_of(time, settings).day)


@function(MOMENT, returns=NUMBER, scale=0, local=True, examples={'hour("2026-03-05T10:30:00Z")': "10"})
def hour(settings: Settings, moment: datetime) -> Decimal:
    """The hour, from 0 to 23."""
    return Decimal(local(moment, settings).hour)


@function(MOMENT, returns=NUMBER, scale=0, local=True, examples={'minute("2026-03-05T10:30:00Z")': "30"})
def minute(settings: Settings, moment: datetime) -> Decimal:
    """The minute, from 0 to 59."""
    return Decimal(local(moment, settings).minute)


@function(TIME, returns=NUMBER, scale=0, local=True, examples={'weekday("2026-03-08")': "7"})
def weekday(settings: Settings, time: date) -> Decimal:
    """The day of the week: Monday is 1 and Sunday 7."""
    return Decimal(day_of(time, settings).isoweekday())


@function(
    TIME,
    TIME,
    returns=NUMBER,
    scale=0,
    local=True,
    examples={'days_between("2026-03-01", "2026-03-05")': "4"},
)
def days_between(settings: Settings, start: date, end: date) -> Decimal:
    """The calendar days from `start` to `end`, negative if `end` is earlier. Clock time plays no part."""
    return Decimal((day_of(end, settings) - day_of(start, settings)).days)


def _whole_months(start: date, end: date) -> int:
    if end < start:
        return -_whole_months(end, start)
    is_short = end.day < min(start.day, monthrange(end.year, end.month)[1])
    return (end.year - start.year) * 12 + end.month - start.month - is_short


@function(
    TIME,
    TIME,
    returns=NUMBER,
    scale=0,
    local=True,
    examples={
        'months_between("2026-01-15", "2026-03-14")': "1",
        'months_between("2026-01-31", "2026-02-28")': "1",
    },
)
def months_between(settings: Settings, start: date, end: date) -> Decimal:
    """The whole months from `start` to `end`, as `+ 1 month` counts them; negative if `end` is earlier.

    Clock time plays no part.
    """
    return Decimal(_whole_months(day_of(start, settings), day_of(end, settings)))


@function(
    TIME,
    TIME,
    returns=NUMBER,
    scale=0,
    local=True,
    examples={'years_between("2000-03-06", "2026-03-05")': "25"},
)
def years_between(settings: Settings, start: date, end: date) -> Decimal:
    """The whole years from `start` to `end`, as an age is counted; negative if `end` is earlier."""
    return Decimal(int(_whole_months(day_of(start, settings), day_of(end, settings)) / 12))


@function(
    TIME,
    TIME,
    returns=NUMBER,
    scale=6,
    examples={'seconds_between("2026-03-05T10:00:00Z", "2026-03-05T10:01:30Z")': "90"},
)
def seconds_between(settings: Settings, start: date, end: date) -> Decimal:
    """The seconds from `start` to `end`, negative if `end` is earlier. A date counts from its midnight."""
    passed = start_of(end, settings) - start_of(start, settings)
    return normalize(EXACT.scaleb(Decimal(passed // timedelta(microseconds=1)), -6))


@function(
    TIME,
    TEXT,
    returns=TEXT,
    checks={1: check_writable},
    examples={'format_time("2026-03-05", "%d.%m.%Y")': '"05.03.2026"'},
)
def format_time(settings: Settings, time: date, format: str) -> str:
    """A moment or a date as text in a strftime format, with the names of `language`."""
    check_writable(format)
    return write_time(
        local(time, settings) if isinstance(time, datetime) else time, format, settings.language
    )


@function(NUMBER, NUMBER, NUMBER, returns=DATE, examples={"make_date(2026, 3, 5)": '"2026-03-05"'})
def make_date(year: Decimal, month: Decimal, day: Decimal) -> date:
    """The date with these parts. One that the calendar lacks is a record error."""
    first = date(whole(year, 1, 9999), whole(month, 1, 12), 1)
    return first.replace(day=whole(day, 1, monthrange(first.year, first.month)[1]))


@function(TIME, returns=NUMBER, scale=0, local=True, examples={'quarter("2026-10-01")': "4"})
def quarter(settings: Settings, time: date) -> Decimal:
    """The quarter of the year, from 1 to 4."""
    return Decimal((day_of(time, settings).month + 2) // 3)


@function(TIME, returns=DATE, local=True, examples={'week_start("2026-03-08")': '"2026-03-02"'})
def week_start(settings: Settings, time: date) -> date:
    """The Monday of its week."""
    day = day_of(time, settings)
    return day - timedelta(days=day.weekday())


@function(TIME, returns=DATE, local=True, examples={'month_start("2026-03-05")': '"2026-03-01"'})
def month_start(settings: Settings, time: date) -> date:
    """The first day of its month."""
    return day_of(time, settings).replace(day=1)


@function(TIME, returns=DATE, local=True, examples={'month_end("2028-02-05")': '"2028-02-29"'})
def month_end(settings: Settings, time: date) -> date:
    """The last day of its month."""
    day = day_of(time, settings)
    return day.replace(day=monthrange(day.year, day.month)[1])


def _first_by(
    is_before: Callable[[Any, Any], bool], times: list[date | None] | None, settings: Settings
) -> Any:
    best = None
    for time in times or ():
        if time is not None and (best is None or is_before(*(order_pair(time, best, settings) or ()))):
            best = time
    return best


@function(
    _TIMES,
    returns=TIME,
    gathers=True,
    takes_null=True,
    examples={'earliest("2026-03-05", null, "2026-01-09")': '"2026-01-09"'},
)
def earliest(settings: Settings, time: list[date | None] | None) -> Any:
    """The earliest of several dates or moments, or of one list. Nulls are skipped."""
    return _first_by(lt, time, settings)


@function(
    _TIMES,
    returns=TIME,
    gathers=True,
    takes_null=True,
    examples={'latest("2026-03-05", "2026-01-09")': '"2026-03-05"'},
)
def latest(settings: Settings, time: list[date | None] | None) -> Any:
    """The latest of several dates or moments, or of one list. Nulls are skipped."""
    return _first_by(gt, time, settings)
