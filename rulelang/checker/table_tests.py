"""The `tests:` columns of a rule table, whose cells are DMN unary tests, as conditions."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from rulelang.checker import messages
from rulelang.checker.coercion import converted
from rulelang.checker.comparisons import any_equal, comparison
from rulelang.checker.context import Context
from rulelang.checker.ranges import backwards_test, report_backwards
from rulelang.ir import expressions as ex
from rulelang.source import Source, Span
from rulelang.syntax import nodes
from rulelang.tables.unary_tests import Bound, Endpoint, UnaryTests, parse_unary_tests
from rulelang.values.convert import as_number, from_python
from rulelang.values.errors import EvalError, NotConvertible
from rulelang.values.lookup import type_of
from rulelang.values.numbers import normalize
from rulelang.values.settings import Settings, spelled
from rulelang.values.types import BOOLEAN, DATE, MOMENT, NUMBER, TEXT

_WORDS = {"true": True, "false": False, "null": None}
_is_code = re.compile(r"0[0-9]+").fullmatch


def unary_test_reader(
    context: Context, subject: ex.Expr, own: Settings
) -> Callable[[Any, Span], ex.Expr | None]:
    """The function that makes a condition of a cell. `own` says how the table spells numbers."""

    def read(cell: Any, span: Span) -> ex.Expr | None:
        try:
            if type(cell) is str:
                tests = parse_unary_tests(cell, own.decimal)
                return tests and _Cell(context, subject, own, span).condition(tests)
            value = span.text if subject.type == TEXT else from_python(cell)
            return (
                None
                if cell is None
                else any_equal(context, span, subject, [ex.Const(type_of(value), span, value)])
            )
        except EvalError as fault:
            return context.report_fault(messages.BAD_CELL, span, fault)

    return read


def _meant_as_number(text: str) -> str | None:
    """What to write, where a word that no number equals may be meant to match numbers."""
    ends = re.fullmatch(r"(0|[1-9][0-9]{0,17})(?:[.,][0-9]+)?-([1-9][0-9]{0,17})(?:[.,][0-9]+)?", text)
    if ends and int(ends[1]) < int(ends[2]):
        return f"a range is like `[{text.replace('-', '..')}]`"
    return "write a share as a number: 30% is 0.3" if re.fullmatch(r"[0-9.,]+ ?%", text) else None


class _Cell:
    """The lowering of one cell. Its nodes get texts such as `Age >= 18`, which `explain` shows."""

    def __init__(self, context: Context, subject: ex.Expr, own: Settings, span: Span) -> None:
        self._context = context
        self._subject = subject
        self._own = own
        self._span = span

    def condition(self, tests: UnaryTests) -> ex.Expr:
        equal = [bounds[0][1] for bounds in tests.options if bounds[0][0] == "=="]
        options = [self._range(bounds) for bounds in tests.options if bounds[0][0] != "=="]
        if equal:
            span = (
                self._span
                if len(equal) == len(tests.options) and not tests.negated
                else self._shown("in", *equal)
            )
            options.insert(
                0,
                any_equal(self._context, span, self._subject, [self._constant(each, "==") for each in equal]),
            )
        result = self._joined(False, options)
        return ex.Not(BOOLEAN, self._source(f"not ({result.span.text})"), result) if tests.negated else result

    def _range(self, bounds: Sequence[Bound]) -> ex.Expr:
        tests = [self._bound(each) for each in bounds]
        ends = [getattr(each.arguments[1], "value", None) for each in tests if isinstance(each, ex.Call)]
        if len(ends) == 2 and backwards_test(self._context)(*ends):
            around = ", ".join(f"{sign} {end.text}" for sign, end in bounds)
            report_backwards(self._context, self._span, ends[0], ends[1], f"`{around}`")
        return self._joined(True, tests)

    def _joined(self, all: bool, parts: list[ex.Expr]) -> ex.Expr:
        return parts[0] if len(parts) == 1 else ex.Logic(BOOLEAN, self._span, all, tuple(parts))

    def _bound(self, bound: Bound) -> ex.Expr:
        operator, endpoint = bound
        span = self._shown(operator, endpoint)
        sides = (nodes.Invalid(span), nodes.Invalid(span))
        node = nodes.Comparison(span, nodes.Word(span, operator), sides)
        return comparison(self._context, node, [self._subject, self._constant(endpoint, operator)])

    def _source(self, text: str) -> Span:
        return Source(self._span.source.name, text, self._span.source.cell).whole()

    def _shown(self, operator: str, *endpoints: Endpoint) -> Span:
        texts = [f'"{each.text}"' if each.kind == "quoted" else each.text for each in endpoints]
        return self._source(f"{self._subject.span.excerpt()} {operator} {', '.join(texts)}")

    def _constant(self, endpoint: Endpoint, operator: str) -> ex.Expr:
        context, span, (kind, text) = self._context, self._span, endpoint
        if kind in ("date", "moment"):
            return converted(context, ex.Const(TEXT, span, text), DATE if kind == "date" else MOMENT)
        is_text = operator in ("==", "!=") and (
            self._subject.type == TEXT or (_is_code(text) and self._subject.type != NUMBER)
        )
        if kind == "bare" and text in _WORDS and (text == "null" or self._subject.type != TEXT):
            return ex.Const(type_of(_WORDS[text]), span, _WORDS[text])
        if kind == "bare" and not is_text:
            with suppress(NotConvertible):
                if (number := as_number(text, self._own)) is not None:
                    return ex.Const(NUMBER, span, normalize(number))
        if kind == "bare" and self._subject.type.kind == "any" and (hint := _meant_as_number(text)):
            raise EvalError("is no test", span.text, f"{hint}; if it is plain text, put it in double quotes")
        data = (
            context.settings
            if self._subject.type.kind in ("text", "any") and operator in ("==", "!=")
            else context.literal_settings
        )
        return ex.Const(TEXT, span, spelled(text, self._own, data))
