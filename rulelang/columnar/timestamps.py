"""Moments and dates as whole numbers: their text, and the wall clock of a zone."""

from datetime import date, datetime, timedelta, tzinfo
from functools import lru_cache, partial

import polars as pl
from polars import Series

from rulelang.columnar.memo import Memo
from rulelang.columnar.series import extremes, mask, scalar, true
from rulelang.columnar.vectors import Vector
from rulelang.values.moments import EPOCH
from rulelang.values.settings import Settings

DAY = 86_400_000_000
MICROSECOND = timedelta(microseconds=1)
CLOCK = pl.Datetime("us")

# Near the ends of the calendar a zone's offset could overflow, so those days are left unanswered.
_FIRST_DAY = (date(1000, 1, 9) - EPOCH.date()).days
_LAST_DAY = (date(9999, 12, 20) - EPOCH.date()).days


def _within(data: Series, first: int, last: int) -> Series:
    least, most = extremes(data)
    if first <= least and most <= last:
        return data
    return mask(data, true((data >= first) & (data <= last)))


def moments(microseconds: Series) -> Vector:
    return Vector("moment", _within(microseconds, _FIRST_DAY * DAY, _LAST_DAY * DAY))


def dates(days: Series) -> Vector:
    return Vector("date", _within(days, _FIRST_DAY, _LAST_DAY))


def time_text(times: Vector) -> Series:
    if times.kind == "date":
        return times.data.cast(pl.Int32).cast(pl.Date).cast(pl.String)
    return times.data.cast(CLOCK).dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")


def _steady_offset(zone: tzinfo, day: int) -> int | None:
    """A zone's offset around a day, or None if its clocks change near it."""
    if not _FIRST_DAY <= day <= _LAST_DAY:
        return None
    around: list[datetime] = [(EPOCH + timedelta(days=day + step)).astimezone(zone) for step in range(-1, 3)]
    offsets = {moment.utcoffset() or timedelta() for moment in around}
    return offsets.pop() // MICROSECOND if len(offsets) == 1 else None


@lru_cache(maxsize=16)
def _steady_offsets(zone: tzinfo) -> Memo:
    return Memo(partial(_steady_offset, zone))


def _offsets(microseconds: Series, settings: Settings) -> Series:
    """From Python's zone data, since Polars' own may be of another year."""
    if (fixed := settings.zone.utcoffset(None)) is not None:
        return scalar(fixed // MICROSECOND, pl.Int64)
    return _steady_offsets(settings.zone)(microseconds // DAY)


def wall_clock(times: Vector, settings: Settings) -> Series:
    """What the clock of `timezone` shows, in microseconds. A date gives its midnight."""
    if times.kind == "date":
        return times.data * DAY
    if settings.timezone is None:
        return times.data
    return times.cached("clock", lambda: times.data + _offsets(times.data, settings))


def from_wall_clock(clock: Series, settings: Settings) -> Vector:
    return moments(clock - _offsets(clock, settings) if settings.timezone else clock)


def days_of(times: Vector, settings: Settings) -> Series:
    return times.data if times.kind == "date" else wall_clock(times, settings) // DAY


def start_of(times: Vector, settings: Settings) -> Vector:
    return times if times.kind == "moment" else from_wall_clock(times.data * DAY, settings)
