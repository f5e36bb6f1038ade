"""Every operator and function, each declared once. The checker, engines, docs and editors read these."""

from rulelang.library import conversion, intrinsics, number, operators, record, text, time
from rulelang.library.declaration import ALPHABETICAL, FUNCTIONS, INTRINSICS, OPERATORS, Function

__all__ = [
    "ALPHABETICAL", "FUNCTIONS", "INTRINSICS", "OPERATORS", "Function",
    "conversion", "intrinsics", "number", "operators", "record", "text", "time",
]  # fmt: skip
