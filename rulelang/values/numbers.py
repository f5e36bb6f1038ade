"""Exact decimals: reading their spellings, and arithmetic that never rounds unasked.

Python's default context rounds at 28 digits, so no Decimal operator is used on users' numbers.
"""

import decimal
import re
from collections.abc import Callable
from decimal import Context, Decimal
from functools import cache
from typing import Any
from unicodedata import category

from rulelang import limits
from rulelang.values.errors import EvalError, MalformedValue, NeedsSetting, NotConvertible
from rulelang.values.nulls import null_hint
from rulelang.values.settings import OwnSpelling, Settings
from rulelang.values.text import SPACES

DIVISION_PLACES = 18
ZERO = Decimal(0)
ONE = Decimal(1)

# Wide enough for any result of two numbers that are within the limits.
EXACT = Context(prec=4 * (limits.DIGITS + limits.EXPONENT), traps=[decimal.InvalidOperation])
_LIMITED = Context(
    prec=limits.DIGITS,
    Emax=limits.EXPONENT,
    Emin=-limits.EXPONENT,
    traps=[decimal.Inexact, decimal.Overflow, decimal.Subnormal, decimal.InvalidOperation],
)
_PAST_LIMIT = f"is past the limit of {limits.DIGITS:,} digits, or of an exponent of {limits.EXPONENT:,}"

is_plain = re.compile(r"-?[0-9]{1,100}+(?:\.[0-9]{1,100}+)?").fullmatch
_GROUP_MARKS = " \xa0\u202f\u2009'’"


class NumberText(str):
    """A JSON number as it was written. Nothing reads it until a rule does."""

    __slots__ = ()


class SpelledNumber(Decimal):
    """A number from the data that remembers its spelling, which a plain copy keeps."""

    __slots__ = ("spelling",)
    spelling: str

    def __reduce__(self) -> tuple[Any, ...]:
        # Decimal's own leaves the spelling behind.
        return from_json, (self.spelling,)


def normalize(number: Decimal) -> Decimal:
    """The number as every computed one is: within the limits, with no trailing zeros and no -0."""
    try:
        return EXACT.add(_LIMITED.normalize(number), ZERO)
    except decimal.DecimalException:
        raise EvalError(f"the number {_PAST_LIMIT}") from None


def from_digits(digits: str) -> Decimal:
    """The number that text in Python's own notation spells."""
    try:
        return _LIMITED.create_decimal(digits)
    except decimal.DecimalException:
        raise MalformedValue(_PAST_LIMIT, digits) from None


def from_json(text: NumberText) -> Decimal | None:
    if text[-1] > "9":  # NaN or Infinity, as Python writes them
        return None
    number = SpelledNumber(from_digits(text))
    number.spelling = str(text)  # plain, or the text of this number would itself count as a number
    return number


def number_text(number: Decimal) -> str:
    return number.spelling if type(number) is SpelledNumber else format(number, "f")


def read_number(text: str, settings: Settings) -> Decimal | None:
    """The number that text spells, or None if it is blank."""
    if type(text) is OwnSpelling:
        settings = text.settings
    if is_plain(text) and (settings.decimal != "," or "." not in text):
        return Decimal(text)
    stripped = text.strip(SPACES)
    if not stripped:
        return None
    negative, currency, body = _split_affixes(stripped, settings.currency)
    with_point, with_comma = _digits(body, "."), _digits(body, ",")
    if with_point is None and with_comma is None:
        raise NotConvertible("is not a number", text, _number_hint(stripped))
    if currency and currency != settings.currency:
        if settings.currency:
            hint = (
                "to add up several currencies, declare the field `text`, "
                f'and route on `x contains "{currency}"`'
            )
            raise MalformedValue(f'is not in the currency "{settings.currency}"', text, hint)
        hint = f'write `currency "{currency}"` at the top of the rules, or pass --currency'
        raise NeedsSetting("has a currency sign", text, hint)
    if settings.decimal is None and "," in body and with_comma is not None:
        either = with_point is not None
        wanted = '`decimal "."` or `decimal ","`' if either else '`decimal ","`'
        problem = "could have a decimal comma or a thousands comma" if either else "has a decimal comma"
        raise NeedsSetting(problem, text, f"write {wanted} at the top of the rules, or pass --decimal")
    digits = with_comma if settings.decimal == "," else with_point
    if digits is None and settings.decimal is None:
        hint = 'write `decimal ","` at the top of the rules, or pass --decimal'
        raise NeedsSetting("has points between its thousands", text, hint)
    if digits is None:
        hint = (
            "if the whole file has the other mark, "
            f'write `decimal "{"." if settings.decimal == "," else ","}"`'
        )
        raise MalformedValue(f'is not a number under `decimal "{settings.decimal}"`', text, hint)
    return from_digits("-" + digits if negative else digits)


def _number_hint(text: str) -> str | None:
    """The fix for text that is no number, where its shape shows one."""
    start = "declare the field `text`, and write"
    if re.fullmatch(r"[-+]?[0-9][0-9., ]*%", text):
        return f'for a percentage, {start} `number(replace(x, "%", "")) / 100`'
    if re.fullmatch(r"(?i)[0-9][0-9., ]*(?:cr|dr)\.?", text):
        return rf"for Cr and Dr, {start} `number(find(x, /[\d.,]*\d/)) * (if x matches /dr/i then -1 else 1)`"
    if found := re.fullmatch(
        r"-?([^\W\d]{1,3}[$.]?) ?-?[0-9][0-9., ]*|-?[0-9][0-9., ]*?([A-Z]{3}|kr\.?|zł|Kč|Ft)", text
    ):
        unit = found[1] or found[2]
        if len(unit) > 1:
            return (
                f'if that is its currency, write `currency "{unit}"` '
                "at the top of the rules, or pass --currency"
            )
    return null_hint(text)


def _split_affixes(text: str, known_currency: str | None) -> tuple[bool, str, str]:
    """Whether a number is negative, its currency sign, and what is left. Each may stand once."""
    sign = currency = ""
    while text:
        if not sign and text[0] == "(" and text[-1] == ")":
            sign, text = "-", text[1:-1].strip(SPACES)
        elif not sign and text[0] in "+-−":
            sign, text = text[0], text[1:]
            after = text.lstrip(SPACES)
            text = (
                after
                if after and (after.startswith(known_currency or "\0") or category(after[0]) == "Sc")
                else text
            )
        elif not sign and text[-1] in "-−":
            sign, text = "-", text[:-1]
        elif currency:
            break
        elif text.startswith(currency := known_currency or "\0") or category(currency := text[0]) == "Sc":
            text = text[len(currency) :].lstrip(SPACES)
        elif text.endswith(currency := known_currency or "\0") or category(currency := text[-1]) == "Sc":
            text = text[: -len(currency)].rstrip(SPACES)
        else:
            currency = ""
            break
    return sign in ("-", "−"), currency, text


@cache
def _body_shape(mark: str) -> re.Pattern[str]:
    grouping = ("," if mark == "." else ".") + _GROUP_MARKS
    grouped = rf"[1-9][0-9]{{0,2}}(?P<group>[{grouping}])[0-9]{{3}}(?:(?P=group)[0-9]{{3}})*+"
    if mark == ".":  # lakhs and crores
        grouped += r"|[1-9][0-9]?(?P<lakh>,)(?:[0-9]{2},)++[0-9]{3}"
    return re.compile(rf"(?=[{mark}]?[0-9])(?:{grouped}|[0-9]*+)(?:[{mark}][0-9]*+)?(?:[eE][+-]?[0-9]++)?")


def _digits(body: str, mark: str) -> str | None:
    """The digits in Python's notation, if `body` is a number with this decimal mark."""
    found = _body_shape(mark).fullmatch(body)
    return found and body.replace(found[found.lastgroup] if found.lastgroup else " ", "").replace(mark, ".")


def _exactly(operation: Callable[[Decimal, Decimal], Decimal]) -> Callable[[Decimal, Decimal], Decimal]:
    return lambda left, right: normalize(operation(left, right))


add = _exactly(EXACT.add)
subtract = _exactly(EXACT.subtract)
multiply = _exactly(EXACT.multiply)


def divide(left: Decimal, right: Decimal) -> Decimal:
    if not right:
        raise EvalError("division by zero")
    # In whole numbers, so that the quotient is rounded once.
    (left_top, left_bottom), (right_top, right_bottom) = left.as_integer_ratio(), right.as_integer_ratio()
    top, bottom = left_top * right_bottom * 10**DIVISION_PLACES, left_bottom * right_top
    quotient, rest = divmod(abs(top), abs(bottom))
    if 2 * rest > abs(bottom) or (2 * rest == abs(bottom) and quotient % 2):
        quotient += 1
    signed = quotient if (top < 0) == (bottom < 0) else -quotient
    return normalize(EXACT.scaleb(Decimal(signed), -DIVISION_PLACES))


def remainder(left: Decimal, right: Decimal) -> Decimal:
    if not right:
        raise EvalError("division by zero")
    return normalize(EXACT.remainder(left, right))


def power(base: Decimal, exponent: Decimal) -> Decimal:
    is_whole = exponent == exponent.to_integral_value()
    if not exponent:
        return ONE
    if not base and exponent < 0:
        raise EvalError("division by zero")
    if base < 0 and not is_whole:
        raise EvalError("is negative, and so has no power of a fraction", base)
    try:
        if is_whole and exponent > 0:
            return normalize(_LIMITED.power(base, exponent))
        # Enough digits for the whole part and the places, and some more so that it is rounded once.
        rough = Context(prec=20, traps=[decimal.Overflow, decimal.InvalidOperation]).power(base, exponent)
        if rough.adjusted() > limits.EXPONENT:
            raise decimal.Overflow
        context = Context(prec=max(rough.adjusted(), 0) + 3 * DIVISION_PLACES)
        return normalize(rounded(context.power(base, exponent), DIVISION_PLACES, decimal.ROUND_HALF_EVEN))
    except decimal.DecimalException:
        raise EvalError(f"the number {_PAST_LIMIT}") from None


def rounded(number: Decimal, places: int, rounding: str) -> Decimal:
    """The number with exactly that many places, trailing zeros included."""
    return number.quantize(EXACT.scaleb(ONE, -places), rounding, EXACT)


def whole(number: Decimal, lowest: int, highest: int) -> int:
    if number != number.to_integral_value() and highest > limits.DIGITS:  # the bounds would only distract
        raise EvalError("is not a whole number", number)
    if not lowest <= number <= highest or number != number.to_integral_value():
        raise EvalError(f"is not a whole number from {lowest:,} to {highest:,}", number)
    return int(number)


def places_of(number: Decimal) -> int:
    """How many decimal places the number needs."""
    return max(0, -int(EXACT.normalize(number).as_tuple().exponent))


def tidy(total: Decimal) -> Decimal:
    """A sum with no trailing zeros, as any computed number, but past their limits if need be."""
    return EXACT.add(EXACT.normalize(total), ZERO)
