"""The kernel registry and its decorator."""

from collections.abc import Callable
from decimal import Decimal

from msgspec import Struct
from polars import Series

from rulelang.columnar.vectors import Vector
from rulelang.values.settings import Settings


class KernelCall(Struct, frozen=True):
    """What a kernel knows of its call besides the arguments."""

    settings: Settings
    ignoring_case: bool = False
    note: Callable[[int], None] | None = None  # is told how many values Python had to answer


class PartialResult(Struct, frozen=True):
    """A result in which null can be the answer, with a mask of what is still unanswered."""

    vector: Vector
    unanswered: Series


# A kernel takes the KernelCall and a vector for each argument. It returns None if it can answer nothing, and
# leaves null what it cannot answer exactly. It sees nulls, but need not give the function's `on_null`.
Kernel = Callable[..., Vector | PartialResult | None]

KERNELS: dict[str, Kernel] = {}


def kernel(name: str) -> Callable[[Kernel], Kernel]:
    """Declare the kernel of the function or the operator of that name."""

    def declare(body: Kernel) -> Kernel:
        KERNELS[name] = body
        return body

    return declare


def small_constant(vector: Vector | None, lowest: int, highest: int, absent: int | None = None) -> int | None:
    """The argument's value, if it is the same whole number in that range for every record."""
    if vector is None:
        return absent
    value = vector.value
    is_small = (
        isinstance(value, Decimal) and lowest <= value <= highest and value == value.to_integral_value()
    )
    return int(value) if is_small else None


def boolean(data: Series) -> Vector:
    return Vector("boolean", data)
