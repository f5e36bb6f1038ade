"""Whole-column versions of functions and operators. One that has none still runs, value by value."""

from rulelang.columnar.kernels import comparisons, conversion, keys, number, text, time
from rulelang.columnar.kernels.declaration import KERNELS, KernelCall, PartialResult

__all__ = [
    "KERNELS",
    "KernelCall",
    "PartialResult",
    "comparisons",
    "conversion",
    "keys",
    "number",
    "text",
    "time",
]
