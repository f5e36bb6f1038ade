"""Largest-remainder rounding, which makes shares add up to their total exactly."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from math import floor

from rulelang.values.errors import EvalError
from rulelang.values.json_text import shown
from rulelang.values.numbers import DIVISION_PLACES, EXACT, ZERO, normalize, places_of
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
    if places_of(total) > places:
        raise EvalError(f"has more than the {counted(places, 'decimal place')} of `balance`", total)
    scale = 10**places * (-1 if total < 0 else 1)
    exact, units = [Fraction(share) * scale for share in known], int(Fraction(total) * scale)
    # Division rounds, so three thirds may miss the total by that much, and by no more.
    slack = Fraction(len(known) * max(abs(scale), units), 10**DIVISION_PLACES)
    whole = [floor(share) for share in exact]
    left_over = units - sum(whole)
    if abs(sum(exact) - units) > slack or not 0 <= left_over <= len(whole):
        hint = f"they add up to {shown(EXACT.normalize(reduce(EXACT.add, known, ZERO)))}"
        raise EvalError("is not the sum of its shares, so they cannot be balanced", total, hint)
    for position in sorted(range(len(whole)), key=lambda i: whole[i] - exact[i])[:left_over]:
        whole[position] += 1
    return [normalize(EXACT.scaleb(Decimal(share if scale > 0 else -share), -places)) for share in whole]
