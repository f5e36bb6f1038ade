"""Reading a value as a type: the conversion functions, and what the checker's Convert nodes do."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

import polars as pl

from rulelang.columnar import decimals, timestamps
from rulelang.columnar.kernels.declaration import KernelCall, kernel
from rulelang.columnar.reading import formatted, read_as, read_time
from rulelang.columnar.vectors import Vector
from rulelang.values.errors import EvalError
from rulelang.values.time_formats import check_readable


def written(vector: Vector, decimal: str | None) -> Vector | None:
    """Scalars as text, with that decimal mark."""
    if vector.kind == "text":
        return vector
    if vector.kind == "number":
        data = decimals.plain_text(vector)
        data = data.str.replace(".", ",", literal=True) if decimal == "," else data
    elif vector.kind in ("moment", "date"):
        data = timestamps.time_text(vector)
    elif vector.kind in ("boolean", "null"):
        data = vector.data.cast(pl.String)
    else:
        return None
    return Vector("text", data, is_ascii=True)


def converted(
    call: KernelCall, vector: Vector, kind: str, formats: Sequence[str] = (), now: datetime | None = None
) -> Vector | None:
    if formats and vector.kind != kind:
        return formatted(vector, tuple(formats), kind, call.settings, now) if kind != "list" else None
    if kind == "text":
        return written(vector, call.settings.decimal)
    if kind == "time":
        return read_time(vector, call.settings)
    if kind == "number" and vector.kind == kind:  # once read, a number no longer keeps its spelling
        return decimals.number(vector.data, vector.scale, vector.bound)
    if kind in ("number", "boolean", "moment", "date"):
        return read_as(vector, kind, call.settings)
    return vector if kind in ("any", "record") and kind in ("any", vector.kind) else None


@kernel("wall_clock")
def wall_clock(call: KernelCall, value: Vector, kind: Vector) -> Vector | None:
    return converted(call, value, kind.value) if kind.constant else None


@kernel("text")
def text(call: KernelCall, value: Vector) -> Vector | None:
    return written(value, call.settings.decimal)


@kernel("number")
@kernel("boolean")
def already_converted(call: KernelCall, value: Vector) -> Vector:
    return value


def _as_time(
    kind: str, call: KernelCall, value: Vector, format: Vector | None = None, now: Vector | None = None
) -> Vector | None:
    if format is None:
        if (times := read_time(value, call.settings)) and kind == "moment":
            return timestamps.start_of(times, call.settings)
        return times and timestamps.dates(timestamps.days_of(times, call.settings))
    if not format.constant:
        return None
    try:
        check_readable(format.value)
    except EvalError:
        return None
    return converted(call, value, kind, [format.value], now.value if now else None)


kernel("moment")(partial(_as_time, "moment"))
kernel("date")(partial(_as_time, "date"))
