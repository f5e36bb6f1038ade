"""Shifting, and the time functions."""

import re
from collections.abc import Callable

import polars as pl
from polars import Series

from rulelang.columnar import decimals, timestamps
from rulelang.columnar.kernels.declaration import KernelCall, kernel, small_constant
from rulelang.columnar.vectors import Vector
from rulelang.values.shift import CALENDAR_DAYS, CALENDAR_MONTHS, CLOCK_MICROSECONDS

_FARTHEST = 1_000_000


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


def _part(name: str, of: Callable[[Series], Series]) -> None:
    kernel(name)(
        lambda call, time: decimals.counts(
            of(timestamps.wall_clock(time, call.settings).cast(timestamps.CLOCK))
        )
    )


_part("year", lambda clock: clock.dt.year())
_part("month", lambda clock: clock.dt.month())
_part("day", lambda clock: clock.dt.day())
_part("hour", lambda clock: clock.dt.hour())
_part("minute", lambda clock: clock.dt.minute())
_part("weekday", lambda clock: clock.dt.weekday())


@kernel("days_between")
def days_between(call: KernelCall, start: Vector, end: Vector) -> Vector:
    return decimals.counts(timestamps.days_of(end, call.settings) - timestamps.days_of(start, call.settings))


@kernel("seconds_between")
def seconds_between(call: KernelCall, start: Vector, end: Vector) -> Vector:
    passed = timestamps.start_of(end, call.settings).data - timestamps.start_of(start, call.settings).data
    return decimals.number(passed.cast(pl.Int128), 6, 2**64)


@kernel("format_time")
def format_time(call: KernelCall, time: Vector, format: Vector) -> Vector | None:
    if not format.constant or not re.fullmatch("(?:%[YymdHMSj]|[^%\0])*%[YymdHMSj][^%\0]*", format.value):
        return None
    clock = timestamps.moments(timestamps.wall_clock(time, call.settings)).data
    return Vector("text", clock.cast(timestamps.CLOCK).dt.to_string(format.value))
