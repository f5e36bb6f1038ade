"""Moments and dates as whole numbers: their text, and the wall clock of a zone."""

import re
from datetime import date, datetime, timedelta, tzinfo
from functools import lru_cache, partial

import polars as pl
from polars import Series

from rulelang.columnar.memo import Memo
from rulelang.columnar.series import INDEX, extremes, fill_null, for_distinct, mask, null_of, scalar, true
from rulelang.columnar.vectors import Vector
from rulelang.values.moments import EPOCH
from rulelang.values.settings import Settings

DAY = 86_400_000_000
MICROSECOND = timedelta(microseconds=1)
CLOCK = pl.Datetime("us")

_CLOCK_LENGTH = len("2026-03-05T10:00:00")
_OFFSET = re.compile(r"Z| ?([-+])([0-9]{2})(?::?([0-9]{2}))?(?::([0-9]{2}))?")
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


def from_iso(text: Series) -> Series:
    """Microseconds since 1970 of timestamps with an offset, whose shape is known to be that of ISO 8601.

    They are read in parts, since Polars is five times as quick with a format of a fixed length.
    """
    clock, rest = text.str.head(_CLOCK_LENGTH), text.str.slice(_CLOCK_LENGTH)
    counts = null_of(pl.Int64)
    for mark in "T ":
        if (own := mask(clock, true(clock.str.contains(mark, literal=True)))).null_count() < len(own):
            read = own.str.to_datetime(f"%Y-%m-%d{mark}%H:%M:%S", time_unit="us", strict=False, cache=False)
            counts = fill_null(read.to_physical(), counts)
            if own.null_count() == clock.null_count():
                break
    if rest.str.starts_with(".").any():
        end = rest.clear(len(rest)).cast(INDEX)
        for sign in " +-Z":
            if end.null_count() > rest.null_count():
                end = fill_null(end, rest.str.find(sign, literal=True))
        seconds = rest.str.head(end.clip(0, len(".123456"))).cast(pl.Float64, strict=False).fill_null(0)
        counts, rest = counts + (seconds * 1e6).round().cast(pl.Int64), rest.str.slice(end)
    return counts - for_distinct(rest, lambda zones: Series(map(_offset, zones), dtype=pl.Int64))


def _offset(zone: str | None) -> int | None:
    """In microseconds. None for the end of a text that is no moment of our era."""
    if not (found := _OFFSET.fullmatch(zone or "")):
        return None
    hours, minutes, seconds = (int(f"{found[1] or ''}{each or 0}") for each in found.groups()[1:])
    return (hours * 3600 + minutes * 60 + seconds) * 1_000_000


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
