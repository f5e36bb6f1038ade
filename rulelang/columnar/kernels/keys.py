"""The functions that only the checker calls."""

import polars as pl
from polars import Series

from rulelang.columnar import decimals
from rulelang.columnar.kernels.conversion import converted, written
from rulelang.columnar.kernels.declaration import KernelCall, PartialResult, kernel
from rulelang.columnar.kernels.text import comparable
from rulelang.columnar.series import FALSE, any_of, compute, fill_null, is_not_null, lit, mask, true
from rulelang.columnar.vectors import Vector
from rulelang.library.intrinsics import LEAST_PLAIN, NULL_KEY, TEXT_TAG


def _joined(call: KernelCall, values: tuple[Vector, ...]) -> Series | None:
    keys = []
    for value in values:
        plain = decimals.number(value.data, value.scale) if value.kind == "number" else value
        if (text := written(plain, call.settings.decimal)) is None:
            return None
        data = comparable(text, ignoring_case=False)
        if (needs_tag := data < LEAST_PLAIN).any():
            data = (TEXT_TAG + data).zip_with(true(needs_tag), data)
        keys.append(lit(fill_null(data, Series([NULL_KEY]))))
    counted = [part for key in keys[:-1] for part in (key.str.len_chars(), pl.lit(":"), key)]
    return compute(pl.concat_str([*counted, keys[-1]]) if counted else keys[-1])


@kernel("group_key")
def group_key(call: KernelCall, *values: Vector) -> Vector | None:
    return None if (keys := _joined(call, values)) is None else Vector("text", keys)


@kernel("unique_key")
def unique_key(call: KernelCall, *values: Vector) -> PartialResult | None:
    if (keys := _joined(call, values)) is None:
        return None
    return PartialResult(Vector("text", mask(keys, any_of(is_not_null(each.data) for each in values))), FALSE)


@kernel("ordered")
def ordered(call: KernelCall, value: Vector) -> Vector | None:
    return value if value.kind in ("moment", "date") else converted(call, value, "number")


@kernel("carried")
def carried(call: KernelCall, value: Vector) -> Vector | None:
    if value.kind not in ("text", "number"):
        return None if value.objects else value
    is_word = value.kind == "text" and not any(
        each.str.contains(r"[0-9]|\A\s*\z").any() for each in (value.data.head(8), value.data)
    )
    return value if is_word else converted(call, value, "number")
