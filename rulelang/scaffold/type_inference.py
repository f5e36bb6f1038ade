"""What the values of a field show about its type, and about the settings that reading it needs."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from decimal import Decimal
from itertools import product
from typing import Any
from unicodedata import category

from rulelang.syntax.words import text_literal
from rulelang.values.convert import BOOLEANS
from rulelang.values.errors import EvalError
from rulelang.values.lookup import kind_of
from rulelang.values.moments import read_date, read_moment
from rulelang.values.numbers import read_number
from rulelang.values.settings import Settings
from rulelang.values.text import SPACES

_REMEMBERED = 5_000
# Leading zeros, a phone number, or more digits than any amount has.
looks_like_code = re.compile(r"[-+]?0[0-9]|\+[0-9 ]{8}|-?[0-9]{13,}\Z|[0-9]+E[0-9]+\Z").match
_ONE_DIGIT = str.maketrans("23456789", "11111111")
_NULL_MARKS = frozenset({"null", "n/a", "na", "#n/a", "none", "nil", "nan", "-", "--", "\\n"})
_LONG_ID = 10**15
_RECENT_MILLISECONDS = (10**12, 2 * 10**12)  # the years 2001 to 2033

# One way to read a column's text: its type, and the settings that this needs.
Reading = tuple[str, Settings]
_READERS = {"number": read_number, "date": read_date, "moment": read_moment}
_ORDERS = (None, "dmy", "mdy")
_NUMBER_READINGS = [("number", Settings(decimal=mark)) for mark in (None, ".", ",")]
_TIME_READINGS = [("date", Settings(date_order=order)) for order in _ORDERS]
_TIME_READINGS += [("moment", Settings(zone, None, order)) for zone, order in product((None, "UTC"), _ORDERS)]


class ColumnEvidence:
    """What all the values of one field so far can be."""

    def __init__(self, cells: bool) -> None:
        self.kinds: set[str] = set()
        self.currency: str | None = None
        self.is_code = False
        self._may_be_epoch = True
        # Outside a spreadsheet, whoever wrote a number in quotes meant text.
        self.readings: list[Reading] = [*(_NUMBER_READINGS if cells else ()), *_TIME_READINGS]
        self.words: set[str] | None = set() if cells else None  # while all are words for true or false
        self._tried: set[str] = set()
        self._null_marks: set[str] = set()
        self._has_point = self._has_other_text = False

    def add(self, value: Any) -> None:
        if isinstance(value, str):
            if text := value.strip(SPACES):
                self.kinds.add("text")
                if len(text) < 5 and text.lower() in _NULL_MARKS:
                    self._null_marks.add(text)
                elif self.readings or self.words is not None:
                    self._has_other_text = True
                    self._try(text)
        elif value is not None:
            self.kinds.add(kind_of(value))
            earliest, latest = _RECENT_MILLISECONDS
            self._may_be_epoch &= isinstance(value, Decimal) and earliest <= value < latest
            self.is_code |= (
                isinstance(value, Decimal) and value.copy_abs() >= _LONG_ID and str(value).isdigit()
            )

    def _try(self, text: str) -> None:
        # Whether text is a number does not depend on which digits it has, so most need no reading.
        only_numbers = self.readings and self.readings[-1][0] == "number" and "e" not in text.lower()
        alike = text.translate(_ONE_DIGIT) if only_numbers else text
        if alike in self._tried:
            return
        if len(self._tried) < _REMEMBERED:
            self._tried.add(alike)
        if self.words is not None:
            is_word = text.isalpha() and text.lower() in BOOLEANS
            self.words = self.words | {text.lower()} if is_word else None
        self.currency = self.currency or next((c for c in text[:3] + text[-2:] if category(c) == "Sc"), None)
        self._has_point |= "." in text
        is_code = bool(looks_like_code(text))
        self.is_code |= is_code and text.isdigit()
        self.readings = [reading for reading in self.readings if self._reads(text, *reading, is_code)]

    def _reads(self, text: str, kind: str, settings: Settings, is_code: bool) -> bool:
        if (kind == "number" and is_code) or (kind == "moment" and ":" not in text and "T" not in text):
            return False
        try:
            _READERS[kind](
                text, Settings(settings.timezone, settings.decimal, settings.date_order, self.currency)
            )
        except EvalError:
            return False
        return True

    def doubt_its_points(self) -> None:
        """Among semicolons, `1.000` is a number only once the decimal mark is known."""
        if self._has_point and _NUMBER_READINGS[-1] in self.readings and _NUMBER_READINGS[0] in self.readings:
            self.readings.remove(_NUMBER_READINGS[0])

    def options(self, setting: str) -> set[str | None]:
        """The values of a setting under which the column reads as something that depends on it."""
        kinds = ("number",) if setting == "decimal" else ("date", "moment")
        readings = self.readings if self._has_other_text else []
        return {getattr(settings, setting) for kind, settings in readings if kind in kinds}

    def declared(self, chosen: Settings) -> tuple[str, str | None]:
        """Its type under the chosen settings, and a comment."""
        if self._null_marks and not self._has_other_text and self.kinds == {"text"}:
            return "text", None
        kind, comment = self._declared(chosen)
        if self._null_marks and kind not in ("text", "any"):
            marks = ", ".join(map(text_literal, sorted(self._null_marks)))
            return "text", f"a {kind}, once `nulls {marks}` says that this is no value"
        return kind, comment

    def _declared(self, chosen: Settings) -> tuple[str, str | None]:
        if "text" not in self.kinds:
            if self.kinds == {"number"} and self.is_code:
                return "text", "a long ID"
            if self.kinds == {"number"} and self._may_be_epoch:
                return "number", "perhaps milliseconds since 1970, which `moment` reads"
            return (
                (min(self.kinds), None)
                if len(self.kinds) == 1
                else ("any", None if self.kinds else "always empty")
            )
        others = self.kinds - {"text"}
        for kind, settings in self.readings:
            fits = (
                settings.decimal == chosen.decimal
                if kind == "number"
                else settings.date_order == chosen.date_order
            )
            in_currency = kind != "number" or self.currency in (None, chosen.currency)
            if fits and in_currency and not settings.timezone and others <= {kind}:
                return kind, None
        words = self.words or set()
        if others <= {"boolean"} and (
            words & {"true", "false"} or len({BOOLEANS[word] for word in words}) == 2
        ):
            return "boolean", None
        if others - {"number"}:
            return "any", None
        return "text", self._doubt()

    def _doubt(self) -> str | None:
        if not self.readings:
            return "a code, whose digits must stay as they are" if self.is_code else None
        kind, settings = self.readings[0]
        if kind == "number" and len(self.readings) == 2 and settings.decimal:
            mark = "point" if self._has_point else "comma"
            return f'a number, once `decimal "."` or `decimal ","` says what its {mark} means'
        if settings.timezone:
            return 'a moment, once `timezone "Europe/Oslo"` (with your zone) says where its clock is'
        if len(self.options("date_order") - {None}) == 2:
            return f'a {kind}, once `date order "dmy"` or `date order "mdy"` says which comes first'
        return f"a {kind}, but not spelled as the others are"


def _agreed(columns: Iterable[ColumnEvidence], setting: str) -> str | None:
    """The value of a setting that some column needs, and that most columns which can tell speak for."""
    options = [found for column in columns if (found := column.options(setting))]
    votes = Counter(min(told) for found in options if len(told := {v for v in found if v}) == 1)
    if not votes or all(None in found for found in options):
        return None
    return votes.most_common(1)[0][0]


def settings_for(columns: Collection[ColumnEvidence]) -> Settings:
    """Never a time zone, which no value proves."""
    signs = Counter(column.currency for column in columns if column.currency and column.options("decimal"))
    currency = signs.most_common(1)[0][0] if signs else None
    return Settings(None, _agreed(columns, "decimal"), _agreed(columns, "date_order"), currency)
