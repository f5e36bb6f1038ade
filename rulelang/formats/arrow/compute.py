"""The PyArrow functions that every Parquet job needs.

They are called by name, as `pyarrow.compute` spends a twentieth of such a job writing its docstrings.
"""

from typing import Any

from pyarrow._compute import CastOptions, call_function


def take(table: Any, positions: Any) -> Any:
    return call_function("take", [table, positions])


def cast(column: Any, type: Any) -> Any:
    return call_function("cast", [column], CastOptions.safe(type))


def longest(texts: Any) -> int:
    """The most bytes in one value."""
    return int(call_function("max", [call_function("binary_length", [texts])]).as_py() or 0)
