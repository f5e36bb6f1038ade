"""The operators."""

import re
from collections.abc import Callable, Mapping
from datetime import date
from decimal import Decimal
from functools import lru_cache
from operator import ge, gt, le, lt
from typing import Any

from rulelang.library.declaration import ALPHABETICAL, Body, Function, Takes, operator
from rulelang.values import numbers
from rulelang.values.compare import Fold, equal, order_pair
from rulelang.values.convert import SCALAR_READERS, as_text, from_python
from rulelang.values.errors import MalformedValue, NeedsZone, NotConvertible
from rulelang.values.patterns import Pattern, pattern_of
from rulelang.values.settings import Settings
from rulelang.values.shift import shift
from rulelang.values.text import SPACES, nfc
from rulelang.values.types import ANY, BOOLEAN, DATE, LIST, MOMENT, NUMBER, RECORD, REGEX, TEXT, TIME

ORDERED = (NUMBER, TEXT, MOMENT, DATE)


def condition(
    spelling: str, *takes: Takes, examples: Mapping[str, str], **traits: Any
) -> Callable[[Body], Body]:
    """Declare an operator that is true or false, and false where a side is null."""
    return operator(spelling, *takes, returns=BOOLEAN, examples=examples, on_null=False, **traits)


@condition(
    "==", ANY, ANY, opposite="!=", takes_null=True, examples={'5 == "5.0"': "true", '"5" == "5.0"': "false"}
)
def equals(settings: Settings, fold: Fold, a: Any, b: Any) -> bool:
    """Two texts compare as text; otherwise text is read as the other side's type. Only null equals null."""
    return equal(a, b, settings, fold)


@condition("<", ORDERED, ORDERED, examples={'"9" < "10"': "true"})
def less(settings: Settings, a: Any, b: Any) -> bool:
    """Less or earlier: as numbers if both sides can be, else as moments, else as dates."""
    pair = order_pair(a, b, settings)
    return pair is not None and pair[0] < pair[1]


@condition("<=", ORDERED, ORDERED, examples={'"2026-01-09" <= "2026-01-10"': "true"})
def at_most(settings: Settings, a: Any, b: Any) -> bool:
    """Less, earlier or the same, read as for `<`."""
    pair = order_pair(a, b, settings)
    return pair is not None and pair[0] <= pair[1]


@condition(">", ORDERED, ORDERED, examples={"null > 5": "false"})
def greater(settings: Settings, a: Any, b: Any) -> bool:
    """Greater or later, read as for `<`."""
    pair = order_pair(a, b, settings)
    return pair is not None and pair[0] > pair[1]


@condition(">=", ORDERED, ORDERED, examples={'"1,234.50" >= 1000': "true"})
def at_least(settings: Settings, a: Any, b: Any) -> bool:
    """Greater, later or the same, read as for `<`."""
    pair = order_pair(a, b, settings)
    return pair is not None and pair[0] >= pair[1]


@condition(
    "between", ORDERED, ORDERED, ORDERED, opposite="not between", examples={"5 between 1 and 5": "true"}
)
def between(settings: Settings, a: Any, low: Any, high: Any) -> bool:
    """From the low value to the high one, both included."""
    return bool(at_least(settings, a, low) and at_most(settings, a, high))


def _alphabetical(spelling: str, count: int, holds: Callable[..., bool], opposite: str | None = None) -> None:
    def body(*text: str) -> bool:
        """Both sides are text, ordered by code point."""
        return holds(*map(nfc, text))

    name, takes = f"{spelling} alphabetically", (TEXT,) * count
    declared = Function(body, name, takes, BOOLEAN, {}, on_null=False, opposite=opposite)
    ALPHABETICAL.update(dict.fromkeys(filter(None, (spelling, opposite)), declared))


_alphabetical("<", 2, lt)
_alphabetical("<=", 2, le)
_alphabetical(">", 2, gt)
_alphabetical(">=", 2, ge)
_alphabetical("between", 3, lambda text, low, high: low <= text <= high, "not between")


@condition("in", ANY, LIST, opposite="not in", takes_null=True, examples={'"DE" in ["DE", "FR"]': "true"})
def is_in(settings: Settings, fold: Fold, a: Any, items: list[Any] | None) -> bool:
    """`==` to one of the items."""
    return any(equal(a, from_python(item), settings, fold) for item in items or ())


@condition("is null", ANY, opposite="is not null", takes_null=True, examples={'"" is null': "false"})
def is_null(a: Any) -> bool:
    """Null: an empty cell, a missing key, or `null`."""
    return a is None


@condition(
    "is empty",
    (TEXT, LIST, RECORD),
    opposite="is not empty",
    takes_null=True,
    examples={"[] is empty": "true"},
)
def is_empty(a: Any) -> bool:
    """Null, `""`, `[]` or `{}`."""
    return a is None or (isinstance(a, str | list | dict) and not a)


@condition("is truthy", ANY, opposite="is not truthy", examples={'"0.0" is truthy': "false"})
def is_truthy(settings: Settings, a: Any) -> bool:
    """Not null, `false`, zero or empty, nor the text `false` or text that reads as zero."""
    if not isinstance(a, str):
        return bool(a)
    try:
        return bool(numbers.read_number(a, settings))
    except (NotConvertible, MalformedValue):
        return a.strip(SPACES).lower() != "false"


def _reads_as(kind: str, value: Any, settings: Settings) -> bool:
    try:
        return SCALAR_READERS[kind](value, settings) is not None
    except (NotConvertible, MalformedValue, NeedsZone):
        return False


@condition("is number", ANY, opposite="is not number", examples={'"(12.00)" is number': "true"})
def is_number(settings: Settings, a: Any) -> bool:
    """Can be read as a number."""
    return _reads_as("number", a, settings)


@condition("is moment", ANY, opposite="is not moment", examples={'"2026-03-05T10:00:00" is moment': "false"})
def is_moment(settings: Settings, a: Any) -> bool:
    """Can be read as a moment. Without `timezone`, a timestamp with no zone is none."""
    return _reads_as("moment", a, settings)


@condition("is date", ANY, opposite="is not date", examples={'"5 Mar 2026" is date': "true"})
def is_date(settings: Settings, a: Any) -> bool:
    """Can be read as a date."""
    return _reads_as("date", a, settings)


@condition("is boolean", ANY, opposite="is not boolean", examples={'"Yes" is boolean': "true"})
def is_boolean(settings: Settings, a: Any) -> bool:
    """Can be read as true or false."""
    return _reads_as("boolean", a, settings)


@condition(
    "starts with", TEXT, TEXT, opposite="does not start with", examples={'"HW-1" starts with "HW"': "true"}
)
def starts_with(fold: Fold, a: str, start: str) -> bool:
    """The text begins with the other."""
    return fold(a).startswith(fold(start))


@condition(
    "ends with",
    TEXT,
    TEXT,
    opposite="does not end with",
    examples={'"A.CSV" ends with ".csv" ignoring case': "true"},
)
def ends_with(fold: Fold, a: str, end: str) -> bool:
    """The text ends with the other."""
    return fold(a).endswith(fold(end))


@condition(
    "contains",
    (TEXT, LIST),
    ANY,
    opposite="does not contain",
    takes_null=True,
    examples={'"redder" contains "red"': "true", '["redder"] contains "red"': "false"},
)
def contains(settings: Settings, fold: Fold, a: Any, part: Any) -> bool:
    """Text contains the other text; a list has an item that is `==` to the other side."""
    if isinstance(a, list):
        return bool(is_in(settings, fold, part, a))
    text, wanted = as_text(a, settings), as_text(part, settings)
    return text is not None and wanted is not None and fold(wanted) in fold(text)


@condition("like", TEXT, TEXT, opposite="not like", examples={'"HW-100" like "HW-1_%"': "true"})
def like(fold: Fold, a: str, pattern: str) -> bool:
    """The whole text fits an SQL pattern: `%` is any text and `_` any one character."""
    return _like_pattern(fold(pattern)).fullmatch(fold(a)) is not None


@lru_cache(maxsize=512)
def _like_pattern(pattern: str) -> re.Pattern[str]:
    first, *rest = (".".join(map(re.escape, part.split("_"))) for part in pattern.split("%"))
    # The earliest place for each middle part is always right, so none is tried twice.
    middle = "".join(f"(?>.*?{part})" for part in rest[:-1])
    return re.compile(first + middle + (f".*{rest[-1]}" if rest else ""), re.DOTALL)


@condition("matches", TEXT, REGEX, opposite="does not match", examples={r'"ab123" matches /\d{3}$/': "true"})
def matches(fold: Fold, a: str, pattern: Pattern) -> bool:
    """The regex is found anywhere in the text. Without the flag `m`, `$` is the very end."""
    if fold is not nfc:
        pattern = pattern_of(pattern.source, pattern.flags + "i")
    return pattern.search(a) is not None


@operator("+", NUMBER, NUMBER, returns=NUMBER, scale="widest", examples={"1.10 + 2.20": "3.3"})
def add(a: Decimal, b: Decimal) -> Decimal:
    """The exact sum. It never joins text: `concat` does."""
    return numbers.add(a, b)


@operator("-", NUMBER, NUMBER, returns=NUMBER, scale="widest", examples={"0.3 - 0.1": "0.2"})
def subtract(a: Decimal, b: Decimal) -> Decimal:
    """The exact difference."""
    return numbers.subtract(a, b)


@operator("*", NUMBER, NUMBER, returns=NUMBER, scale="summed", examples={"1.25 * 0.19": "0.2375"})
def multiply(a: Decimal, b: Decimal) -> Decimal:
    """The exact product."""
    return numbers.multiply(a, b)


@operator(
    "/",
    NUMBER,
    NUMBER,
    returns=NUMBER,
    scale=numbers.DIVISION_PLACES,
    examples={"2 / 3": "0.666666666666666667"},
)
def divide(a: Decimal, b: Decimal) -> Decimal:
    """The quotient, rounded half to even at 18 decimal places. Division by zero is a record error."""
    return numbers.divide(a, b)


@operator("%", NUMBER, NUMBER, returns=NUMBER, scale="widest", examples={"-7 % 3": "-1"})
def remainder(a: Decimal, b: Decimal) -> Decimal:
    """The remainder, with the sign of the left side."""
    return numbers.remainder(a, b)


@operator(
    "shift", TIME, NUMBER, TEXT, returns=TIME, examples={'date("2026-01-31") + 1 month': '"2026-02-28"'}
)
def shifted(settings: Settings, a: date, count: Decimal, unit: str) -> date:
    """`a + 3 days` or `a - 2 hours`: a moment or a date, that much later or earlier.

    Days, weeks, months and years follow the calendar of `timezone`, else UTC.
    """
    return shift(a, count, unit, settings)
