"""Time functions. Calendar work uses `timezone`, else UTC."""

import re
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import partial

from rulelang.library.declaration import function
from rulelang.values.moments import check_format, day_of, local, start_of
from rulelang.values.numbers import EXACT, normalize
from rulelang.values.settings import Settings
from rulelang.values.types import MOMENT, NUMBER, TEXT, TIME

_check_format = partial(check_format, reading=False)
_YEAR_WIDTHS = {"%Y": 4, "%G": 4, "%F": 10}  # only some systems pad an early year


@function(TIME, returns=NUMBER, scale=0, examples={'year("2026-03-05")': "2026"})
def year(settings: Settings, time: date) -> Decimal:
    """The year of a moment or a date."""
    return Decimal(day_of(time, settings).year)


@function(TIME, returns=NUMBER, scale=0, examples={'month("5 Mar 2026")': "3"})
def month(settings: Settings, time: date) -> Decimal:
    """The month, from 1 to 12."""
    return Decimal(day_of(time, settings).month)


@function(TIME, returns=NUMBER, scale=0, examples={'day("2026-03-05T23:30:00-05:00")': "6"})
def day(settings: Settings, time: date) -> Decimal:
    """The day of the month."""
    return Decimal(day_of(time, settings).day)


@function(MOMENT, returns=NUMBER, scale=0, examples={'hour("2026-03-05T10:30:00Z")': "10"})
def hour(settings: Settings, moment: datetime) -> Decimal:
    """The hour, from 0 to 23."""
    return Decimal(local(moment, settings).hour)


@function(MOMENT, returns=NUMBER, scale=0, examples={'minute("2026-03-05T10:30:00Z")': "30"})
def minute(settings: Settings, moment: datetime) -> Decimal:
    """The minute, from 0 to 59."""
    return Decimal(local(moment, settings).minute)


@function(TIME, returns=NUMBER, scale=0, examples={'weekday("2026-03-08")': "7"})
def weekday(settings: Settings, time: date) -> Decimal:
    """The day of the week: Monday is 1 and Sunday 7."""
    return Decimal(day_of(time, settings).isoweekday())


@function(TIME, TIME, returns=NUMBER, scale=0, examples={'days_between("2026-03-01", "2026-03-05")': "4"})
def days_between(settings: Settings, start: date, end: date) -> Decimal:
    """The calendar days from `start` to `end`, negative if `end` is earlier. Clock time plays no part."""
    return Decimal((day_of(end, settings) - day_of(start, settings)).days)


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
    checks={1: _check_format},
    examples={'format_time("2026-03-05", "%d.%m.%Y")': '"05.03.2026"'},
)
def format_time(settings: Settings, time: date, format: str) -> str:
    """A moment or a date as text in a strftime format."""
    _check_format(format)
    shown = local(time, settings) if isinstance(time, datetime) else time
    # Only directives go to the C library, which would stumble over some other text.
    return re.sub("%.", lambda found: shown.strftime(found[0]).zfill(_YEAR_WIDTHS.get(found[0], 0)), format)
