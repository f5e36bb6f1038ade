"""What the fitters of both databases share."""

import re
from decimal import Decimal
from typing import Any

from rulelang.values.errors import EvalError
from rulelang.values.json_text import to_text
from rulelang.values.numbers import read_number
from rulelang.values.settings import Settings

ROUND_HINT = "round it with `round(x, places)`, or widen the column"

_is_code = re.compile(r"\s*[-+]?0[0-9]").match


def storable_text(value: Any, lenient: bool) -> str:
    """A value as text that UTF-8 can hold. Raises EvalError."""
    text = to_text(value)
    try:
        return (
            text
            if text.isascii()
            else text.encode(errors="backslashreplace" if lenient else "strict").decode()
        )
    except UnicodeEncodeError:
        raise EvalError("holds half of a surrogate pair, which only JSON can store") from None


def number_in(text: str, settings: Settings, column: str) -> Decimal | None:
    """The number that text spells, for a column of numbers. Raises EvalError."""
    number = read_number(text, settings)
    if _is_code(text):
        hint = "if it is a number, declare it as one; if it is a code, make the column text"
        raise EvalError(f"would lose its leading zeros in a column of the type {column}", text, hint)
    return number


def would_change(value: Any, column: str, hint: str = ROUND_HINT) -> EvalError:
    return EvalError(f"does not fit a column of the type {column}", value, hint)
