"""How far the sum of a field shifts. Values that stay the same cancel out, so they are never added."""

import re
from decimal import Decimal
from typing import Any

from rulelang.values.convert import adopt, as_number
from rulelang.values.faults import Fault
from rulelang.values.numbers import EXACT, ZERO
from rulelang.values.settings import Settings

# A field that has shown this many other values and no number is not looked at again.
_PATIENCE = 100
_is_code = re.compile("0[0-9]+").fullmatch


class Total:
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
        if not self._numbers and self._others >= _PATIENCE:
            return
        if old is not None:
            self.old = EXACT.add(self.old, self._number(old, self._settings[0]))
        if new is not None:
            self.new = EXACT.add(self.new, self._number(new, self._settings[1]))

    def _number(self, value: Any, settings: Settings) -> Decimal:
        try:
            if not (type(value) is str and _is_code(value)):
                number = as_number(adopt(value), settings)
                self._numbers += number is not None
                return number or ZERO
        except Fault:
            pass
        self._others += 1
        return ZERO
