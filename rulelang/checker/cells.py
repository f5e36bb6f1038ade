"""Checks the cells of a rule table that hold expressions."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec.structs import replace

from rulelang.checker.context import Context
from rulelang.checker.csharp import SUPPORTED
from rulelang.checker.ranges import refuse_backwards
from rulelang.diagnostics import Diagnostic
from rulelang.ir import expressions as ex
from rulelang.source import Span
from rulelang.syntax import nodes
from rulelang.tables.parsing import CellParser
from rulelang.tables.shapes import CellTokens, MakeLiteral, Template
from rulelang.values.numbers import ZERO, subtract
from rulelang.values.settings import spelled
from rulelang.values.types import INVALID, NUMBER, TEXT

# A statement's end, a lambda, or a number with a suffix.
_shows_csharp = re.compile(r";$|\(\w+\s*=>|\b[0-9]+[dDfFL]\b").search

# What these make of a literal does not depend on its value, so one check holds for a whole shape.
_PLAIN_NODES = (
    ex.Const,
    ex.Field,
    ex.Local,
    ex.Param,
    ex.Now,
    ex.Convert,
    ex.OneOf,
    ex.Not,
    ex.Logic,
    ex.Coalesce,
)


class ExpressionCells:
    """Checks the cells of one column, once for each shape. `check` is the checker's entry for them."""

    def __init__(self, context: Context, check: Callable[[Context, nodes.Expression], ex.Expr]) -> None:
        self._context = context
        self._check = check
        self._parser = CellParser()
        self._templates: dict[object, Template | None] = {}

    def checked(self, span: Span) -> ex.Expr:
        context, tokens = self._context, CellTokens(span.source)
        before = len(context.diagnostics)
        template = self._templates.get(tokens.shape)
        expr: ex.Expr = template.filled(tokens, tokens.literals) if template else self._check_fresh(tokens)
        for part in ex.walk(expr) if template and "between" in span.text.lower() else ():
            refuse_backwards(context, part)
        if len(context.diagnostics) > before:
            context.diagnostics[before:] = [_for_a_cell(found) for found in context.diagnostics[before:]]
            return expr
        if tokens.shape not in self._templates:
            self._templates[tokens.shape] = (
                self._template(expr, tokens) if self._parser.has_template(tokens) else None
            )
        return expr

    def _check_fresh(self, tokens: CellTokens) -> ex.Expr:
        parsed = self._parser.parse(tokens)
        self._context.diagnostics += parsed.diagnostics
        return (
            self._check(self._context, parsed.tree)
            if parsed.tree
            else ex.Const(INVALID, tokens.source.whole(), None)
        )

    def _template(self, expr: ex.Expr, tokens: CellTokens) -> Template | None:
        places = tokens.places()
        literals: dict[int, tuple[int, MakeLiteral]] = {}
        for part in ex.walk(expr):
            if isinstance(part, ex.Call):
                if part.function.checks or part.function.name == "shift":
                    return None
            elif not isinstance(part, (*_PLAIN_NODES, ex.Member, ex.If, ex.MakeList)):
                return None
            elif isinstance(part, ex.Const) and part.span.source is tokens.source:
                negated = part.type == NUMBER and part.span.text.startswith("-")
                number = places.get((part.span.start + negated, part.span.end))
                if number is not None and part.type == (
                    TEXT if isinstance(tokens.literals[number], str) else NUMBER
                ):
                    plain = partial(ex.Const, NUMBER) if part.type == NUMBER else self._text
                    literals[id(part)] = number, _negative if negated else plain
        return Template(expr, tokens, literals) if len(literals) == len(places) else None

    def _text(self, span: Span, text: str) -> ex.Expr:
        return ex.Const(TEXT, span, spelled(text, self._context.literal_settings, self._context.settings))


def _for_a_cell(found: Diagnostic) -> Diagnostic:
    """The diagnostic with a hint for whoever writes C# or spreadsheet formulas."""
    text = found.span.source.text
    if found.code == "syntax" and text.startswith(("=", "<", ">")):
        return replace(found, hint="a cell holds a whole expression with no `=` in front, as in `amount > 5`")
    if found.code in ("syntax", "unknown-function") and (not found.hint or _shows_csharp(text)):
        return replace(found, hint=SUPPORTED, fix=None)
    return found


def _negative(span: Span, number: Any) -> ex.Expr:
    return ex.Const(NUMBER, span, subtract(ZERO, number))
