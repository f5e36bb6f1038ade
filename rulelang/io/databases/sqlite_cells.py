"""Values as SQLite stores them. A number is a number where a workbook's would be, and otherwise text."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from rulelang.formats.databases.sqlite import SqliteType
from rulelang.io.databases.base import Fitter
from rulelang.io.databases.cells import number_in, storable_text, would_change
from rulelang.values.convert import from_python
from rulelang.values.errors import EvalError
from rulelang.values.float_cells import as_float_cell
from rulelang.values.numbers import NumberText
from rulelang.values.settings import Settings

# The text that a column of numbers converts.
_is_converted = re.compile(r"(?a)\s*[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?\s*").fullmatch
_AS_THEY_ARE = bool | bytes
_NUMBERS = NumberText | Decimal | int | float
_has_digit = re.compile("[0-9]").search


def stored_number(value: NumberText | Decimal | int | float, is_copied: bool) -> int | float | None:
    """None for one that must be stored as text."""
    if isinstance(value, float):
        return value
    try:
        number: Decimal | None = from_python(value)
    except EvalError:
        return None
    if number is None:
        return None
    if -(2**63) <= number < 2**63 and number == (whole := int(number)):
        return whole
    if Decimal(repr(nearest := float(number))) == number:
        return nearest
    rounded = as_float_cell(value, is_copied)
    return None if rounded is None else float(rounded)


def fitter(
    type: SqliteType, settings: Settings, is_copied: bool, lenient: bool, on_text: Callable[[], None]
) -> Fitter:
    """`on_text` hears of each number that is stored as text."""
    affinity = type.affinity
    converts = affinity not in ("TEXT", "BLOB")

    def fit_number(value: Any, is_copied: bool) -> Any:
        number = stored_number(value, is_copied or lenient)
        if converts and (number is None or (affinity == "REAL" and float(number) != number)):
            raise would_change(value, type.name, "round it with `round(x, places)`, or make the column TEXT")
        if number is None:
            on_text()
        return storable_text(value, lenient) if number is None else number

    def fit_text(text: str) -> Any:
        if not converts or not _has_digit(text):
            return storable_text(text, lenient)
        try:
            number = number_in(text, settings, type.name)
        except EvalError:
            if _is_converted(text):
                raise
            return storable_text(text, lenient)
        return fit_number(number, True)

    def fit(value: Any) -> Any:
        if value is None or (not converts and value.__class__ is str and value.isascii()):
            return value
        if isinstance(value, _AS_THEY_ARE):
            return value
        if not isinstance(value, _NUMBERS):
            return fit_text(value) if isinstance(value, str) else storable_text(value, lenient)
        return storable_text(value, lenient) if affinity == "TEXT" else fit_number(value, is_copied)

    return fit
