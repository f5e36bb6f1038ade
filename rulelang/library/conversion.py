"""Conversion functions."""

from datetime import date, datetime
from decimal import Decimal
from typing import Any

from rulelang.library.declaration import function
from rulelang.library.intrinsics import wall_clock
from rulelang.values.convert import as_date, as_formatted, as_text, as_time
from rulelang.values.errors import NotConvertible
from rulelang.values.json_text import to_json
from rulelang.values.moments import day_of, start_of
from rulelang.values.settings import Settings
from rulelang.values.time_formats import check_readable
from rulelang.values.types import ANY, BOOLEAN, DATE, MOMENT, NUMBER, TEXT

_TIMES = (TEXT, NUMBER, MOMENT, DATE)


@function(ANY, returns=TEXT, examples={"text(1.50)": '"1.5"', "text([1, true])": '"[1,true]"'})
def text(settings: Settings, value: Any) -> str | None:
    """The value as text. A number has the mark of `decimal`, and a list or record is JSON."""
    return to_json(value) if isinstance(value, list | dict) else as_text(value, settings)


@function(NUMBER, returns=NUMBER, scale="widest", examples={'number("1,234.50")': "1234.5"})
def number(value: Decimal) -> Decimal:
    """The value read as a number."""
    return value


@function(BOOLEAN, returns=BOOLEAN, examples={'boolean("yes")': "true"})
def boolean(value: bool) -> bool:
    """The value read as true or false."""
    return value


@function(
    _TIMES,
    TEXT,
    returns=MOMENT,
    checks={1: check_readable},
    makes_literal=True,
    examples={
        "moment(1700000000)": '"2023-11-14T22:13:20Z"',
        'moment("5.3.26 10:00 +0100", "%d.%m.%y %H:%M %z")': '"2026-03-05T09:00:00Z"',
    },
)
def moment(
    settings: Settings, value: Any, format: str | None = None, now: datetime | None = None
) -> date | None:
    """The value read as a moment, by a format if one is given. A date gives its midnight."""
    if format is not None and not isinstance(value, date):
        check_readable(format)
        return as_formatted(value, (format,), settings, False, now)
    time = as_time(value, settings)
    return time and start_of(time, settings)


@function(
    _TIMES,
    TEXT,
    returns=DATE,
    checks={1: check_readable},
    makes_literal=True,
    examples={'date("March 5, 2026")': '"2026-03-05"', 'date("05.03.2026", "%d.%m.%Y")': '"2026-03-05"'},
)
def date_(
    settings: Settings, value: Any, format: str | None = None, now: datetime | None = None
) -> date | None:
    """The value read as a date, by a format if one is given. A moment gives its day."""
    if format is not None and not isinstance(value, date):
        check_readable(format)
        return as_formatted(value, (format,), settings, True, now)
    try:
        return as_date(value, settings)
    except NotConvertible:
        time = wall_clock(settings, value, "time")
        return time and day_of(time, settings)


@function(ANY, returns=ANY, takes_null=True, examples={"try(1 / (2 - 2))": "null", "try(1 / 4)": "0.25"})
def try_(value: Any) -> Any:
    """The value, or null if working it out fails."""
    return value  # the checker makes it a node of its own, as a function's arguments come before it
