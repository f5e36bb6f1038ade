"""Equality, order and the `is` tests."""

import operator
from collections.abc import Callable

from polars import Series

from rulelang.columnar import decimals, timestamps
from rulelang.columnar.kernels.declaration import KernelCall, PartialResult, boolean, kernel
from rulelang.columnar.kernels.text import comparable
from rulelang.columnar.reading import read_as, read_time
from rulelang.columnar.series import FALSE, fill_null, is_not_null, mask, true
from rulelang.columnar.vectors import Vector, whole

Compare = Callable[[Series, Series], Series]


def _as_numbers(call: KernelCall, left: Vector, right: Vector, compare: Compare) -> Series | None:
    if not {left.kind, right.kind} <= {"number", "text"}:
        return None
    first, second = (read_as(side, "number", call.settings) for side in (left, right))
    assert first and second
    first, second = decimals.aligned(first, second)
    return compare(first.data, second.data)


def _as_times(call: KernelCall, left: Vector, right: Vector, compare: Compare) -> Series | None:
    first, second = read_time(left, call.settings), read_time(right, call.settings)
    if first is None or second is None:
        return None
    if first.kind == second.kind:
        return compare(first.data, second.data)
    if call.settings.timezone is None:
        return None
    return compare(timestamps.days_of(first, call.settings), timestamps.days_of(second, call.settings))


def _equal(call: KernelCall, left: Vector, right: Vector) -> Series | None:
    kinds = {left.kind, right.kind}
    if kinds == {"text"}:
        return comparable(left, call.ignoring_case, call) == comparable(right, call.ignoring_case, call)
    if kinds <= {"number", "text"}:
        return _as_numbers(call, left, right, operator.eq)
    if kinds <= {"boolean", "text"}:
        first, second = (read_as(side, "boolean", call.settings) for side in (left, right))
        return first.data == second.data if first and second else None
    return _as_times(call, left, right, operator.eq) if kinds <= {"moment", "date", "text"} else None


@kernel("==")
def equals(call: KernelCall, left: Vector, right: Vector) -> PartialResult | None:
    has_left, has_right = is_not_null(left.data), is_not_null(right.data)
    if "null" in (left.kind, right.kind):
        return PartialResult(boolean(~has_left & ~has_right), FALSE)
    if (same := _equal(call, left, right)) is None:
        return None
    return PartialResult(
        boolean(true(same) | (~has_left & ~has_right)), has_left & has_right & ~is_not_null(same)
    )


@kernel("in")
def is_in(call: KernelCall, value: Vector, items: Vector) -> PartialResult | None:
    """A list that is a param. Literal lists are looked up, and other lists compared item by item."""
    if (
        value.kind != "text"
        or not items.constant
        or not all(type(item) is str for item in items.value or [0])
    ):
        return None
    wanted = comparable(Vector("text", Series(items.value)), call.ignoring_case)
    found = comparable(value, call.ignoring_case).is_in(wanted.implode())
    return PartialResult(boolean(true(found)), is_not_null(value.data) & ~is_not_null(found))


def _ordered(call: KernelCall, left: Vector, right: Vector, compare: Compare) -> Series | None:
    found = _as_numbers(call, left, right, compare)
    if found is None:
        return _as_times(call, left, right, compare)
    if left.kind == right.kind == "text" and found.null_count() > max(
        left.data.null_count(), right.data.null_count()
    ):
        times = _as_times(call, left, right, compare)
        return found if times is None else fill_null(found, times)
    return found


def _order(spelling: str, compare: Compare) -> None:
    @kernel(spelling)
    def evaluate(call: KernelCall, left: Vector, right: Vector) -> Vector | None:
        return None if (found := _ordered(call, left, right, compare)) is None else boolean(found)

    @kernel(f"{spelling} alphabetically")
    def as_text(call: KernelCall, left: Vector, right: Vector) -> Vector:
        # UTF-8 bytes are in the order of their code points.
        return boolean(compare(comparable(left, False, call), comparable(right, False, call)))


_order("<", operator.lt)
_order("<=", operator.le)
_order(">", operator.gt)
_order(">=", operator.ge)


@kernel("between")
def between(call: KernelCall, value: Vector, low: Vector, high: Vector) -> Vector | None:
    above, below = _ordered(call, value, low, operator.ge), _ordered(call, value, high, operator.le)
    if above is None or below is None:
        return None
    return boolean(mask(above & below, is_not_null(above) & is_not_null(below)))


@kernel("between alphabetically")
def between_texts(call: KernelCall, *sides: Vector) -> Vector:
    text, low, high = (comparable(side, False, call) for side in sides)
    return boolean((text >= low) & (text <= high))


@kernel("is null")
def is_null(call: KernelCall, value: Vector) -> PartialResult:
    return PartialResult(boolean(~is_not_null(value.data)), FALSE)


@kernel("is empty")
def is_empty(call: KernelCall, value: Vector) -> PartialResult:
    empty = ~is_not_null(value.data)
    if value.kind == "text":
        empty |= true(value.data == "")
    elif value.objects and value.kind in ("list", "record"):
        empty |= true(Series([not item for item in value.objects.items]).gather(value.data))
    return PartialResult(boolean(empty), FALSE)


@kernel("is truthy")
def is_truthy(call: KernelCall, value: Vector) -> Vector | None:
    if value.kind == "boolean":
        return value
    number = read_as(value, "number", call.settings)
    return boolean(number.data != whole(0)) if number else None


def _reads_as(kind: str) -> None:
    @kernel(f"is {kind}")
    def evaluate(call: KernelCall, value: Vector) -> Vector | None:
        read = read_as(value, kind, call.settings)
        if not read:
            return None
        is_known = is_not_null(read.data)
        if value.kind == "text" and kind != "boolean" and read.data.null_count() > value.data.null_count():
            is_known |= ~true(value.data.str.contains("[0-9]"))
        return boolean(mask(is_not_null(read.data), is_known))


for _kind in ("number", "moment", "date", "boolean"):
    _reads_as(_kind)
