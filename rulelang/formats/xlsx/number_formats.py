"""What a cell's number format says about its value: a time, a code with leading zeros, or a plain number."""

import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

from rulelang.formats.grid.cells import ErrorCell
from rulelang.values.numbers import NumberText

# Turns the stored text of a number into the cell's value.
ReadNumber = Callable[[str], Any]

# The built-in formats that are times, each as a code of its kind. From 27 on they are East Asian or Thai.
_BUILT_IN = dict.fromkeys(
    (14, 15, 16, 17, *range(27, 32), 34, 35, 36, *range(50, 59), 71, 72, 73, 74, 81), "d"
)
_BUILT_IN |= dict.fromkeys((18, 19, 20, 21, 22, 32, 33, 45, 47, 75, 76, 77, 78, 80), "h")
_BUILT_IN |= dict.fromkeys((46, 79), "[h]")
_DAY_MILLISECONDS = 86_400_000
_LAST_DAY = 2_958_465  # 9999-12-31
_FALSE_LEAP_DAY = 60  # 1900-02-29, which spreadsheets count

_is_tidy = re.compile(r"-?(?:[1-9][0-9]*|0(?=\.))(?:\.[0-9]*[1-9])?|0").fullmatch
_tokens = re.compile(r'(?is)"[^"]*"|\[[^]]*\]|[\\_*].|general|.').findall


def plain_number(text: str) -> NumberText | ErrorCell:
    if _is_tidy(text) and (len(text) <= 15 or "." not in text):
        return NumberText(text)
    # A spreadsheet keeps 15 digits; those after them are noise from binary arithmetic.
    digits = format(Decimal(f"{float(text) + 0.0:.15g}"), "f")
    return NumberText(digits) if digits[-1].isdigit() else ErrorCell("#NUM!")


def number_reader(format_id: int, code: str | None, counts_from_1904: bool) -> ReadNumber:
    """`code` is None for a built-in format."""
    tokens = _tokens(_BUILT_IN.get(format_id, "") if code is None else code)
    tokens = tokens[: tokens.index(";")] if ";" in tokens else tokens
    if any(re.fullmatch(r"(?i)\[(?:h+|m+|s+)\]", token) for token in tokens):
        return _duration
    bare = re.sub(r"s\.0+", "s", "".join(token for token in tokens if len(token) == 1).lower())
    if (
        re.search("[dmyhs]", bare)
        and not re.search("[0#?@]|usd", bare)
        and "general" not in map(str.lower, tokens)
    ):
        return partial(_time, bool(re.search("[hs]", bare)), counts_from_1904)
    shown = [
        token.strip('"').removeprefix("\\") if token != "." else "point"
        for token in tokens
        if token[0] != "["
    ]
    if re.fullmatch(r"0[-0 ./]*0", mask := "".join(shown)) and not re.search(
        r"[^0]", "".join(set(bare) - set("- "))
    ):
        return partial(_code, mask)
    return plain_number


def _code(mask: str, text: str) -> Any:
    """A whole number as it is shown, where that adds zeros or separators."""
    number, zeros = plain_number(text), mask.count("0")
    if not number.isdigit() or len(number) > zeros or len(number) == len(mask):
        return number
    digits = iter(number.zfill(zeros))
    return "".join([next(digits) if place == "0" else place for place in mask])


def _duration(text: str) -> Any:
    days = float(text)
    return (
        timedelta(milliseconds=round(days * _DAY_MILLISECONDS))
        if abs(days) < _LAST_DAY
        else plain_number(text)
    )


def _time(shows_clock: bool, counts_from_1904: bool, text: str) -> date | time | NumberText | ErrorCell:
    """A number that is no day of the calendar stays a number."""
    days = float(text)
    start = datetime(1904, 1, 1) if counts_from_1904 else datetime(1899, 12, 30 + (days < _FALSE_LEAP_DAY))
    is_false = not counts_from_1904 and (int(days) == _FALSE_LEAP_DAY or (days == 0 and not shows_clock))
    if is_false or not 0 <= days < (datetime.max - start).days + 0.99999:
        return plain_number(text)
    value = start + timedelta(milliseconds=round(days * _DAY_MILLISECONDS))
    if days < 1 and (days or shows_clock):
        return value.time()
    return value if shows_clock or value.time() != time() else value.date()
