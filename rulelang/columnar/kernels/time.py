"""Shifting, and the time functions."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import lru_cache, partial

import polars as pl
from polars import Series

from rulelang.columnar import decimals, timestamps
from rulelang.columnar.kernels.declaration import KernelCall, PartialResult, kernel, small_constant
from rulelang.columnar.series import FALSE, compute, distinct_rows, gathered, is_not_null, lit, mask, true
from rulelang.columnar.vectors import Vector
from rulelang.values.errors import EvalError
from rulelang.values.settings import Settings
from rulelang.values.shift import CALENDAR_DAYS, CALENDAR_MONTHS, CLOCK_MICROSECONDS
from rulelang.values.time_formats import Directive, Piece, check_writable, pieces_of, write_time

_FARTHEST = 1_000_000
# By directive: the seconds of its unit, and how many of those it counts.
_CLOCK_PARTS = {"H": (3_600, 24), "I": (3_600, 24), "p": (3_600, 24), "M": (60, 60), "S": (1, 60)}


@kernel("shift")
def shift(call: KernelCall, start: Vector, count: Vector, unit: Vector) -> Vector | None:
    steps = decimals.within(decimals.exactly_at(count, 0), _FARTHEST).data.cast(pl.Int64)
    if unit.value in CLOCK_MICROSECONDS:
        return (
            timestamps.moments(start.data + steps * CLOCK_MICROSECONDS[unit.value])
            if start.kind == "moment"
            else None
        )
    clock = timestamps.wall_clock(start, call.settings)
    if unit.value in CALENDAR_DAYS:
        clock = clock + steps * (CALENDAR_DAYS[unit.value] * timestamps.DAY)
    elif (months := small_constant(count, -10_000, 10_000)) is not None:
        clock = (
            clock.cast(timestamps.CLOCK)
            .dt.offset_by(f"{months * CALENDAR_MONTHS[unit.value]}mo")
            .to_physical()
        )
    else:
        return None
    return (
        timestamps.dates(clock // timestamps.DAY)
        if start.kind == "date"
        else timestamps.from_wall_clock(clock, call.settings)
    )


def _part(name: str, call: KernelCall, time: Vector) -> Vector:
    clock = timestamps.wall_clock(time, call.settings).cast(timestamps.CLOCK)
    return decimals.counts(getattr(clock.dt, name)())


def _day_in_month(name: str, call: KernelCall, time: Vector) -> Vector:
    days = timestamps.days_of(time, call.settings).cast(pl.Int32).cast(pl.Date)
    return timestamps.dates(getattr(days.dt, name)().to_physical().cast(pl.Int64))


def _clock_part(letter: str, call: KernelCall, time: Vector) -> Vector:
    seconds, count = _CLOCK_PARTS[letter]
    return decimals.counts(timestamps.wall_clock(time, call.settings) // (seconds * 1_000_000) % count)


kernel("hour")(partial(_clock_part, "H"))
kernel("minute")(partial(_clock_part, "M"))
# Polars has each of these under the same name.
for _name in ("year", "month", "quarter", "day", "weekday"):
    kernel(_name)(partial(_part, _name))
for _name in ("month_start", "month_end"):
    kernel(_name)(partial(_day_in_month, _name))


@kernel("days_between")
def days_between(call: KernelCall, start: Vector, end: Vector) -> Vector:
    return decimals.counts(timestamps.days_of(end, call.settings) - timestamps.days_of(start, call.settings))


@kernel("week_start")
def week_start(call: KernelCall, time: Vector) -> Vector:
    days = timestamps.days_of(time, call.settings)
    return timestamps.dates(days - (days + 3) % 7)  # day 0 was a Thursday


def _whole_units(months: int, call: KernelCall, start: Vector, end: Vector) -> Vector:
    first, last = (lit(timestamps.days_of(each, call.settings)) for each in (start, end))
    early, late = (
        pick(first, last).cast(pl.Int32).cast(pl.Date).dt for pick in (pl.min_horizontal, pl.max_horizontal)
    )
    is_short = late.day() < pl.min_horizontal(early.day(), late.days_in_month())
    passed = (late.year() - early.year()) * 12 + late.month() - early.month() - is_short
    return decimals.counts(compute((passed // months * (last - first).sign()).cast(pl.Int64)))


kernel("months_between")(partial(_whole_units, 1))
kernel("years_between")(partial(_whole_units, 12))


@kernel("seconds_between")
def seconds_between(call: KernelCall, start: Vector, end: Vector) -> Vector:
    passed = timestamps.start_of(end, call.settings).data - timestamps.start_of(start, call.settings).data
    return decimals.number(passed.cast(pl.Int128), 6, 2**64)


@kernel("make_date")
def make_date(call: KernelCall, *parts: Vector) -> Vector:
    year, month, day = (
        decimals.within(decimals.exactly_at(each, 0), 9999).data.cast(pl.Int64) for each in parts
    )
    fits = true((year > 1000) & (month >= 1) & (month <= 12) & (day >= 1))
    first = compute(pl.date(lit(mask(year, fits)), lit(mask(month, fits)), 1))
    days = first.to_physical().cast(pl.Int64) + day - 1
    return timestamps.dates(mask(days, true(days <= first.dt.month_end().to_physical())))


def _extreme(name: str, pick: Callable[..., pl.Expr]) -> None:
    @kernel(name)
    def find(call: KernelCall, *times: Vector) -> PartialResult | None:
        given = [each for each in times if each.kind != "null"]
        if {each.kind for each in given} not in ({"date"}, {"moment"}):
            return None
        return PartialResult(Vector(given[0].kind, compute(pick([lit(each.data) for each in given]))), FALSE)


_extreme("earliest", pl.min_horizontal)
_extreme("latest", pl.max_horizontal)

_CUT = "\x01"


def _spelled(piece: Piece) -> str:
    return (
        piece.replace("%", "%%")
        if isinstance(piece, str)
        else f"%{'' if piece.padded else '-'}{piece.letter}"
    )


@lru_cache(maxsize=100_000)
def _day_texts(day: int, format: str, is_moment: bool, settings: Settings) -> list[str]:
    """What is the same all day, between the parts of the clock."""
    noon = datetime(1970, 1, 1, 12, tzinfo=settings.zone if is_moment else None) + timedelta(days=day)
    return write_time(noon, format, settings.language).split(_CUT)


def _clock_text(piece: Directive, clock: Series) -> Series:
    if piece.letter == "f":
        return (clock % 1_000_000).cast(pl.String).str.zfill(6)
    seconds, count = _CLOCK_PARTS[piece.letter]
    texts = [
        write_time(datetime.min + timedelta(seconds=seconds * n), _spelled(piece), None) for n in range(count)
    ]
    return gathered(Series(texts), clock // (seconds * 1_000_000) % count)


@kernel("format_time")
def format_time(call: KernelCall, time: Vector, format: Vector) -> Vector | None:
    if not format.constant or _CUT in format.value:
        return None
    try:
        check_writable(format.value)
    except EvalError:
        return None
    pieces = pieces_of(format.value)
    clock = timestamps.moments(timestamps.wall_clock(time, call.settings)).data
    if not pieces or clock.null_count() == len(clock):
        return None
    parts = [each for each in pieces if isinstance(each, Directive) and each.letter in (*_CLOCK_PARTS, "f")]
    daily = "".join(_CUT if each in parts else _spelled(each) for each in pieces)
    days = clock // timestamps.DAY
    firsts, numbers = distinct_rows([days])
    distinct = gathered(days, firsts).fill_null(0).to_list()
    texts = [_day_texts(day, daily, time.kind == "moment", call.settings) for day in distinct]
    numbers, columns = mask(numbers, is_not_null(days)), []
    for at, own in enumerate(zip(*texts, strict=True)):
        columns.append(pl.lit(own[0]) if at and len(set(own)) == 1 else lit(gathered(Series(own), numbers)))
        columns += [lit(_clock_text(each, clock)) for each in parts[at : at + 1]]
    return Vector("text", compute(pl.concat_str(columns)))
