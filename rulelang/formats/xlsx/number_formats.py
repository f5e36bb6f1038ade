"""What a cell's number format says about its value: a time, a code with leading zeros, or a plain number."""

import operator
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
_condition = re.compile(r"\[(<=|>=|<>|[<>=]) *(-?[0-9]+(?:\.[0-9]+)?)\]").fullmatch
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_tokens = re.compile(r'(?is)"[^"]*"|\[[^]]*\]|[\\_*].|general|.').findall


def plain_number(text: str) -> NumberText | ErrorCell:
    if _is_tidy(text) and (len(text) <= 15 or "." not in text):
        return NumberText(text)
    # A spreadsheet keeps 15 digits; those after them are noise from binary arithmetic.
    digits = format(Decimal(f"{float(text) + 0.0:.15g}"), "f")
    return NumberText(digits) if digits[-1].isdigit() else ErrorCell("#NUM!")


def number_reader(format_id: int, code: str | None, counts_from_1904: bool) -> ReadNumber:
    """`code` is None for a built-in format."""
    sections: list[list[str]] = [[]]
    for token in _tokens(_BUILT_IN.get(format_id, "") if code is None else code):
        sections.append([]) if token == ";" else sections[-1].append(token)
    conditions = [next(filter(None, map(_condition, tokens)), None) for tokens in sections]
    readers = [_section_reader(tokens, counts_from_1904) for tokens in sections]
    if not any(conditions) or all(reader is plain_number for reader in readers):
        return readers[0]
    return partial(_by_condition, list(zip(conditions, readers, strict=True)))


def _by_condition(sections: list[tuple[re.Match[str] | None, ReadNumber]], text: str) -> Any:
    """As in `[<=99999]00000;00000-0000`: the first section whose condition holds, or that has none."""
    for condition, read in sections:
        if not condition or _COMPARISONS[condition[1]](float(text), float(condition[2])):
            return read(text)
    return plain_number(text)


def _section_reader(tokens: list[str], counts_from_1904: bool) -> ReadNumber:
    if any(re.fullmatch(r"(?i)\[(?:h+|m+|s+)\]", token) for token in tokens):
        return _duration
    bare = re.sub(r"s[.,]0+", "s", "".join(token for token in tokens if len(token) == 1).lower())
    if any(re.fullmatch(r"(?i)\[\$-(?:F800|x-sysdate)\]", token) for token in tokens):
        return partial(_time, False, counts_from_1904)
    if ("yy" in bare and "m" in bare) or (
        re.search("[dmyhs]|^g*e+$|aaa", bare)
        and not re.search("[0#?@]|usd|standard", bare)
        and "general" not in map(str.lower, tokens)
    ):
        return partial(_time, bool(re.search("[hs]", bare)), counts_from_1904)
    # Each digit's place is a `0` or a `#`, and each other item is text that is shown as it is.
    mask = [
        token if token in "0#" else "'" + token.strip('"').removeprefix("\\")
        for token in tokens
        if token[0] not in "[_*"
    ]
    places, texts = "".join(each for each in mask if each in "0#"), "".join(each[1:] for each in mask)
    has_point = tokens.count(".") == 1
    if len(places) > 1 and re.fullmatch("[-+() ./\xa0]*", texts) and not has_point:
        return partial(_code, mask) if places[0] == "0" else plain_number
    # Zeros in quotes are shown too, as in `"0"#########`; and letters may come first, as in `"A-"0000`.
    is_padded = places and re.fullmatch("0[-0 ./]*", texts) and mask[0].startswith("'0")
    is_lettered = places.startswith("000") and re.fullmatch("[A-Za-z]+[-/]?", texts) and mask[-1] == "0"
    return partial(_code, mask) if (is_padded or is_lettered) and not has_point else plain_number


def _code(mask: list[str], text: str) -> Any:
    """A whole number as it is shown, where that adds zeros or separators."""
    number, places = plain_number(text), [at for at, each in enumerate(mask) if each in "0#"]
    if not number.isdigit() or (len(number) > len(places) and not mask[0].startswith("'0")):
        return number
    shown = [
        each.removeprefix("'") if each != "#" else "0" if "0" in mask[:at] else ""
        for at, each in enumerate(mask)
    ]
    for at, digit in zip(reversed(places), reversed(number), strict=False):
        shown[at] = digit
    shown[places[0]] = number[: -len(places)] + shown[places[0]]
    return number if (code := "".join(shown).strip()) == number else code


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
