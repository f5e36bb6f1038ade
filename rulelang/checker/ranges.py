"""Ranges whose low end is above their high end, in the rules and in the cells of a rule table."""

from collections.abc import Callable
from typing import Any

from rulelang.checker import messages
from rulelang.checker.context import Context
from rulelang.ir import expressions as ex
from rulelang.library import ALPHABETICAL, OPERATORS, Function
from rulelang.source import Span
from rulelang.values.errors import EvalError
from rulelang.values.json_text import shown

RANGES = (OPERATORS["between"], ALPHABETICAL["between"])


def backwards_test(context: Context, range: Function = RANGES[0]) -> Callable[[Any, Any], bool]:
    """Tells whether two ends are backwards. Those of two types are not, as that has a report of its own."""
    is_above = (OPERATORS if range is RANGES[0] else ALPHABETICAL)[">"].bound(context.literal_settings)

    def is_backwards(low: Any, high: Any) -> bool:
        try:
            return low is not None and high is not None and bool(is_above(low, high))
        except EvalError:
            return False

    return is_backwards


def report_backwards(context: Context, span: Span, low: Any, high: Any, around: str) -> None:
    """`around` is what to write for a range that wraps around."""
    context.report(messages.BACKWARDS_RANGE, span, low=shown(low), high=shown(high), around=around)


def refuse_backwards(context: Context, expr: ex.Expr) -> None:
    """Report a `between` whose literal ends are backwards."""
    if not (isinstance(expr, ex.Call) and expr.function in RANGES):
        return
    low, high = (each.value if isinstance(each, ex.Const) else None for each in expr.arguments[1:])
    if backwards_test(context, expr.function)(low, high):
        subject, first, last = (each.span.excerpt() for each in expr.arguments)
        word = " alphabetically" * (expr.function is not RANGES[0])
        around = f"`{subject} >= {first}{word} or {subject} <= {last}{word}`"
        report_backwards(context, expr.span, low, high, around)
