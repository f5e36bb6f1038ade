"""Every operator and function, each declared once. The checker, engines, docs and editors read these."""

from rulelang.library import conversion, number, operators, text, time
from rulelang.library.declaration import FUNCTIONS, OPERATORS, Function

__all__ = ["FUNCTIONS", "OPERATORS", "Function", "conversion", "number", "operators", "text", "time"]
