"""Largest-remainder rounding, which makes shares add up to their total exactly."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from math import floor

from rulelang.values.errors import EvalError
from rulelang.values.json_text import shown
from rulelang.values.numbers import DIVISION_PLACES, EXACT, ZERO, divide, normalize, places_of
from rulelang.wording import counted


def balanced(
    shares: Sequence[Decimal | None], total: Decimal | None, places: int
) -> Sequence[Decimal | None]:
    """The shares rounded by largest remainder, ties to the earlier. A negative total is the mirror image."""
    known = [share for share in shares if share is not None]
    if total is None and not known:
        return shares
    if total is None or len(known) < len(shares):
        raise EvalError("cannot be balanced, as it or one of its shares is null", total)
    scale, units = _in_units(total, places)
    exact = [Fraction(share) * scale for share in known]
    # Division rounds, so three thirds may miss the total by that much, and by no more.
    slack = Fraction(len(known) * max(abs(scale), units), 10**DIVISION_PLACES)
    if abs(sum(exact, Fraction()) - units) > slack or not 0 <= units - sum(map(floor, exact)) <= len(exact):
        hint = f"they add up to {shown(EXACT.normalize(reduce(EXACT.add, known, ZERO)))}"
        raise EvalError("is not the sum of its shares, so they cannot be balanced", total, hint)
    return _by_largest_remainder(exact, units, scale, places)


def in_proportion(
    weights: Sequence[Decimal], total: Decimal | None, places: int | None
) -> Sequence[Decimal | None]:
    """The total shared by weight: as quotients or, with `places`, balanced from the exact fractions."""
    if not (whole := reduce(EXACT.add, weights, ZERO)):
        raise EvalError(
            "cannot be shared, as the weights of its rows add up to zero", total, "give one of them a weight"
        )
    if total is None:
        return [None] * len(weights)
    if places is None:
        return [divide(EXACT.multiply(total, weight), whole) for weight in weights]
    scale, units = _in_units(total, places)
    return _by_largest_remainder(
        [units * Fraction(weight) / Fraction(whole) for weight in weights], units, scale, places
    )


def _in_units(total: Decimal, places: int) -> tuple[int, int]:
    """The factor that makes the total a positive number of its smallest units, and that number."""
    if places_of(total) > places:
        raise EvalError(f"has more than the {counted(places, 'decimal place')} of `balance`", total)
    scale = 10**places * (-1 if total < 0 else 1)
    return scale, int(Fraction(total) * scale)


def _by_largest_remainder(exact: Sequence[Fraction], units: int, scale: int, places: int) -> list[Decimal]:
    whole = [floor(share) for share in exact]
    for position in sorted(range(len(whole)), key=lambda i: whole[i] - exact[i])[: units - sum(whole)]:
        whole[position] += 1
    return [normalize(EXACT.scaleb(Decimal(share if scale > 0 else -share), -places)) for share in whole]
