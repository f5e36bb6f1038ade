"""Equality, order and the `is` tests."""

import operator
from collections.abc import Callable

from polars import Series

from rulelang.columnar import clocks, decimals
from rulelang.columnar.kernels.declaration import Answer, Call, boolean, kernel
from rulelang.columnar.kernels.text import comparable
from rulelang.columnar.reading import read_as, read_time
from rulelang.columnar.series import FALSE, filled, only, present, true
from rulelang.columnar.vectors import Vector, whole

Compare = Callable[[Series, Series], Series]


def _as_numbers(call: Call, left: Vector, right: Vector, compare: Compare) -> Series | None:
    if not {left.kind, right.kind} <= {"number", "text"}:
        return None
    first, second = (read_as(side, "number", call.settings) for side in (left, right))
    assert first and second
    first, second = decimals.aligned(first, second)
    return compare(first.data, second.data)


def _as_times(call: Call, left: Vector, right: Vector, compare: Compare) -> Series | None:
    first, second = read_time(left, call.settings), read_time(right, call.settings)
    if first is None or second is None:
        return None
    if first.kind == second.kind:
        return compare(first.data, second.data)
    if call.settings.timezone is None:
        return None
    return compare(clocks.days_of(first, call.settings), clocks.days_of(second, call.settings))


def _equal(call: Call, left: Vector, right: Vector) -> Series | None:
    kinds = {left.kind, right.kind}
    if kinds == {"text"}:
        return comparable(left, call.ignoring_case) == comparable(right, call.ignoring_case)
    if kinds <= {"number", "text"}:
        return _as_numbers(call, left, right, operator.eq)
    if kinds <= {"boolean", "text"}:
        first, second = (read_as(side, "boolean", call.settings) for side in (left, right))
        return first.data == second.data if first and second else None
    return _as_times(call, left, right, operator.eq) if kinds <= {"moment", "date", "text"} else None


@kernel("==")
def equals(call: Call, left: Vector, right: Vector) -> Answer | None:
    has_left, has_right = present(left.data), present(right.data)
    if "null" in (left.kind, right.kind):
        return Answer(boolean(~has_left & ~has_right), FALSE)
    if (same := _equal(call, left, right)) is None:
        return None
    return Answer(boolean(true(same) | (~has_left & ~has_right)), has_left & has_right & ~present(same))


@kernel("in")
def is_in(call: Call, value: Vector, items: Vector) -> Answer | None:
    """A list that is a param. Literal lists are looked up, and other lists compared item by item."""
    if (
        value.kind != "text"
        or not items.constant
        or not all(type(item) is str for item in items.value or [0])
    ):
        return None
    wanted = comparable(Vector("text", Series(items.value)), call.ignoring_case)
    if wanted.null_count():
        return None
    found = comparable(value, call.ignoring_case).is_in(wanted.implode())
    return Answer(boolean(true(found)), present(value.data) & ~present(found))


def _ordered(call: Call, left: Vector, right: Vector, compare: Compare) -> Series | None:
    found = _as_numbers(call, left, right, compare)
    if found is None:
        return _as_times(call, left, right, compare)
    if left.kind == right.kind == "text" and found.null_count() > max(
        left.data.null_count(), right.data.null_count()
    ):
        times = _as_times(call, left, right, compare)
        return found if times is None else filled(found, times)
    return found


def _order(spelling: str, compare: Compare) -> None:
    @kernel(spelling)
    def holds(call: Call, left: Vector, right: Vector) -> Vector | None:
        return None if (found := _ordered(call, left, right, compare)) is None else boolean(found)


_order("<", operator.lt)
_order("<=", operator.le)
_order(">", operator.gt)
_order(">=", operator.ge)


@kernel("between")
def between(call: Call, value: Vector, low: Vector, high: Vector) -> Vector | None:
    above, below = _ordered(call, value, low, operator.ge), _ordered(call, value, high, operator.le)
    if above is None or below is None:
        return None
    return boolean(only(above & below, present(above) & present(below)))


@kernel("is null")
def is_null(call: Call, value: Vector) -> Answer:
    return Answer(boolean(~present(value.data)), FALSE)


@kernel("is empty")
def is_empty(call: Call, value: Vector) -> Answer:
    empty = ~present(value.data)
    if value.kind == "text":
        empty |= true(value.data == "")
    elif value.objects and value.kind in ("list", "record"):
        empty |= true(Series([not item for item in value.objects.items]).gather(value.data))
    return Answer(boolean(empty), FALSE)


@kernel("is truthy")
def is_truthy(call: Call, value: Vector) -> Vector | None:
    if value.kind == "boolean":
        return value
    number = read_as(value, "number", call.settings)
    return boolean(number.data != whole(0)) if number else None


def _reads_as(kind: str) -> None:
    @kernel(f"is {kind}")
    def holds(call: Call, value: Vector) -> Vector | None:
        read = read_as(value, kind, call.settings)
        return boolean(only(present(read.data), present(read.data))) if read else None


for _kind in ("number", "moment", "date", "boolean"):
    _reads_as(_kind)
