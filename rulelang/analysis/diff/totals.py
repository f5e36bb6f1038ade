"""How far the sum of a field shifts. Values that stay the same cancel out, so they are never added."""

import re
from decimal import Decimal
from typing import Any

from rulelang.values.convert import as_number, from_python
from rulelang.values.errors import EvalError
from rulelang.values.numbers import EXACT, ZERO
from rulelang.values.settings import Settings

_has_digit = re.compile("[0-9]").search
_is_code = re.compile("0[0-9]+").fullmatch


class SumShift:
    """The exact sums of the old and the new values. As in a spreadsheet, what is no number adds nothing."""

    def __init__(self, old: Settings, new: Settings) -> None:
        self.old = self.new = ZERO
        self._settings = old, new
        self._numbers = self._others = 0

    @property
    def is_of_numbers(self) -> bool:
        return self._numbers > self._others

    @property
    def shift(self) -> Decimal:
        return EXACT.subtract(self.new, self.old)

    def add(self, old: Any, new: Any) -> None:
        if old is not None:
            self.old = EXACT.add(self.old, self._number(old, self._settings[0]))
        if new is not None:
            self.new = EXACT.add(self.new, self._number(new, self._settings[1]))

    def add_sums(self, old: Decimal, new: Decimal, numbers: int, others: int) -> None:
        self.old, self.new = EXACT.add(self.old, old), EXACT.add(self.new, new)
        self._numbers += numbers
        self._others += others

    def _number(self, value: Any, settings: Settings) -> Decimal:
        try:
            if not isinstance(value, str) or (
                _has_digit(value) and not (type(value) is str and _is_code(value))
            ):
                number = as_number(from_python(value), settings)
                self._numbers += number is not None
                return number or ZERO
        except EvalError:
            pass
        self._others += 1
        return ZERO
