"""Whole-column versions of functions and operators. One that has none still runs, value by value."""

from rulelang.columnar.kernels import comparisons, conversion, keys, number, text, time  # noqa: F401
from rulelang.columnar.kernels.declaration import KERNELS, KernelCall, PartialResult

__all__ = ["KERNELS", "KernelCall", "PartialResult"]
