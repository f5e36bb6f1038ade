"""Number functions."""

from decimal import ROUND_CEILING, ROUND_DOWN, ROUND_FLOOR, ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal
from functools import reduce

from rulelang import limits
from rulelang.library.declaration import function
from rulelang.values import numbers
from rulelang.values.convert import as_text
from rulelang.values.numbers import EXACT, ZERO, add, normalize, rounded, whole
from rulelang.values.settings import Settings
from rulelang.values.types import NUMBER, TEXT, list_of

_NUMBERS = list_of(NUMBER)


def _places(places: Decimal) -> int:
    return whole(places, -limits.DIGITS, limits.DIGITS)


def _present(items: list[Decimal | None] | None) -> list[Decimal]:
    return [number for number in items or () if number is not None]


@function(
    NUMBER,
    NUMBER,
    returns=NUMBER,
    checks={1: _places},
    scale="given",
    examples={"round(2.5)": "3", "round(-1.005, 2)": "-1.01"},
)
def round_(number: Decimal, places: Decimal = ZERO) -> Decimal:
    """The number rounded half away from zero, to whole numbers or to that many places."""
    return normalize(rounded(number, _places(places), ROUND_HALF_UP))


@function(
    NUMBER, NUMBER, returns=NUMBER, checks={1: _places}, scale="given", examples={"round_even(2.5)": "2"}
)
def round_even(number: Decimal, places: Decimal = ZERO) -> Decimal:
    """The number rounded half to even, as banks do."""
    return normalize(rounded(number, _places(places), ROUND_HALF_EVEN))


@function(
    NUMBER,
    NUMBER,
    returns=NUMBER,
    checks={1: _places},
    scale="given",
    examples={"trunc(-1.7)": "-1", "trunc(1.789, 2)": "1.78"},
)
def trunc(number: Decimal, places: Decimal = ZERO) -> Decimal:
    """The number cut toward zero, to whole numbers or to that many places."""
    return normalize(rounded(number, _places(places), ROUND_DOWN))


@function(NUMBER, returns=NUMBER, scale=0, examples={"floor(-1.2)": "-2"})
def floor(number: Decimal) -> Decimal:
    """The greatest whole number that is not above it."""
    return normalize(rounded(number, 0, ROUND_FLOOR))


@function(NUMBER, returns=NUMBER, scale=0, examples={"ceil(1.2)": "2"})
def ceil(number: Decimal) -> Decimal:
    """The least whole number that is not below it."""
    return normalize(rounded(number, 0, ROUND_CEILING))


@function(NUMBER, returns=NUMBER, scale="widest", examples={"abs(-3)": "3"})
def abs_(number: Decimal) -> Decimal:
    """The number without its sign."""
    return number.copy_abs()


@function(NUMBER, NUMBER, returns=TEXT, checks={1: _places}, examples={"fixed(12.5, 2)": '"12.50"'})
def fixed(settings: Settings, number: Decimal, places: Decimal) -> str | None:
    """The number as text with exactly that many places, rounded as by `round`, with the mark of `decimal`."""
    return as_text(EXACT.add(rounded(number, _places(places), ROUND_HALF_UP), ZERO), settings)


@function(
    _NUMBERS, returns=NUMBER, gathers=True, takes_null=True, scale="widest", examples={"min(3, null, 2)": "2"}
)
def min_(number: list[Decimal | None] | None) -> Decimal | None:
    """The least of several numbers or of one list. Nulls are skipped."""
    return min(_present(number), default=None)


@function(
    _NUMBERS, returns=NUMBER, gathers=True, takes_null=True, scale="widest", examples={"max([3, 10])": "10"}
)
def max_(number: list[Decimal | None] | None) -> Decimal | None:
    """The greatest of several numbers or of one list. Nulls are skipped."""
    return max(_present(number), default=None)


@function(
    _NUMBERS,
    returns=NUMBER,
    gathers=True,
    takes_null=True,
    scale="widest",
    examples={"sum(0.1, 0.2)": "0.3", "sum([])": "0"},
)
def sum_(number: list[Decimal | None] | None) -> Decimal:
    """The sum of several numbers or of one list. Nulls are skipped."""
    return reduce(add, _present(number), ZERO)


@function(
    _NUMBERS,
    returns=NUMBER,
    gathers=True,
    takes_null=True,
    scale=numbers.DIVISION_PLACES,
    examples={"average(1, null, 2)": "1.5", "average([])": "null"},
)
def average(number: list[Decimal | None] | None) -> Decimal | None:
    """The mean of several numbers or of one list, rounded as a quotient is. Nulls are skipped."""
    present = _present(number)
    return numbers.divide(reduce(add, present), Decimal(len(present))) if present else None


@function(
    NUMBER,
    NUMBER,
    returns=NUMBER,
    examples={"power(1.02, 3)": "1.061208", "power(2, 0.5)": "1.414213562373095049"},
)
def power(base: Decimal, exponent: Decimal) -> Decimal:
    """The base to that power: exact for a whole exponent of zero or more, else rounded as a quotient is."""
    return numbers.power(base, exponent)
