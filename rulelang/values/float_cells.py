"""Which numbers a spreadsheet's cell holds, or any other store that keeps them as binary floats."""

from decimal import ROUND_HALF_EVEN, Context, Decimal

from rulelang.values.numbers import NumberText, SpelledNumber

FLOAT_DIGITS = 15
_LEAST_PLACES = 2
_LEAST_EXPONENT = -300
_ROUNDING = Context(prec=FLOAT_DIGITS, rounding=ROUND_HALF_EVEN, traps=[])


def as_float_cell(value: NumberText | Decimal | int | float, is_copied: bool = False) -> Decimal | None:
    """The number that a float cell should hold for this one; None if it must be stored as text.

    A number of up to 15 digits stays as it is. A longer one that was computed, or that is a float, is rounded
    to 15 digits if that leaves it two places. One whose digits the data spelled out is never rounded; nor,
    with `is_copied`, is a decimal of a column that no rule wrote.
    """
    number = Decimal(repr(value) if isinstance(value, float) else value, _ROUNDING)
    if not number.is_finite() or (number and not _LEAST_EXPONENT < number.adjusted() < FLOAT_DIGITS):
        return None
    if (rounded := _ROUNDING.plus(number)) == number:
        return number
    is_spelled = isinstance(value, NumberText | SpelledNumber) or (is_copied and not isinstance(value, float))
    return None if is_spelled or number.adjusted() >= FLOAT_DIGITS - _LEAST_PLACES else rounded
