"""Reads each cell of a rule table by the role of its column: key, operator, number, formula or copy."""

import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from rulelang.checker import expressions, messages
from rulelang.checker.cells import ExpressionCells
from rulelang.checker.comparisons import beside
from rulelang.checker.context import Context
from rulelang.formats.common.grid import NO_RESULT, NO_RESULT_HINT, ErrorCell, Formula
from rulelang.ir import expressions as ex
from rulelang.source import Span
from rulelang.tables.sheet import Row, Sheet
from rulelang.values.convert import as_number, from_python
from rulelang.values.errors import EvalError
from rulelang.values.numbers import normalize
from rulelang.values.settings import Settings, spelled
from rulelang.values.types import ANY, INVALID, NUMBER, TEXT

OPERATORS = ("=", "+", "-", "*", "/")

_Parsed = TypeVar("_Parsed")
_has_decimal_comma = re.compile(r"-?[0-9. ]*,[0-9]+").fullmatch


class TableValues:
    """Reads a table's columns. Each method gives a value for each row, and reports faults."""

    def __init__(self, context: Context, sheet: Sheet, rows: Sequence[Row], decimal: str | None) -> None:
        self._context = context
        self._sheet = sheet
        self._rows = rows
        data = context.settings
        self._own = Settings(data.timezone, decimal, data.date_order, data.currency)

    def keys(self, position: int, key: ex.Expr) -> list[tuple[ex.Const, ...] | None]:
        """None matches anything."""
        context = self._context

        def read(cell: Any, span: Span) -> tuple[ex.Const, ...] | None:
            if cell is None:
                return None
            own = self._own if type(cell) is str else context.literal_settings
            if key.type.kind in ("text", "any", "invalid"):
                return (ex.Const(TEXT, span, spelled(span.source.text, own, context.settings)),)
            text = ex.Const(TEXT, span, spelled(span.source.text, own, context.literal_settings))
            typed = beside(context, key, text)
            assert isinstance(typed, ex.Const)
            return (typed,)

        return self._column(position, read, lambda invalid: (invalid,))

    def conditions(self, position: int) -> list[ex.Expr]:
        cells = ExpressionCells(self._context, expressions.condition)
        return self._expressions(
            position, lambda cell, span: expressions.always(span) if cell is None else cells.checked(span)
        )

    def formulas(self, position: int) -> list[ex.Expr]:
        cells = ExpressionCells(self._context, expressions.value)

        def read(cell: Any, span: Span) -> ex.Expr:
            if cell is None:
                hint = "write `null` for no value"
                return self._context.report(messages.BAD_CELL, span, cause="this formula is empty", hint=hint)
            is_number = self._own.decimal == "," and _has_decimal_comma(span.source.text)
            return self._number(cell, span) if is_number else cells.checked(span)

        return self._expressions(position, read)

    def verbatim(self, position: int) -> list[ex.Expr]:
        own, data = self._own, self._context.settings
        return self._expressions(
            position,
            lambda cell, span: ex.Const(
                ANY, span, spelled(cell, own, data) if type(cell) is str else from_python(cell)
            ),
        )

    def numbers(self, position: int) -> list[ex.Expr]:
        return self._expressions(position, self._number)

    def operators(self, position: int) -> list[str]:
        def read(cell: Any, span: Span) -> str:
            if cell in OPERATORS:
                return str(cell)
            cause = "the operator is missing" if cell is None else f"{span.quoted()} is no operator"
            self._context.report(messages.UNKNOWN_OPERATOR, span, cause=cause)
            return "="

        return self._column(position, read, lambda _: "=")

    def _expressions(self, position: int, read: Callable[[Any, Span], ex.Expr]) -> list[ex.Expr]:
        return self._column(position, read, lambda invalid: invalid)

    def _column(
        self, position: int, read: Callable[[Any, Span], _Parsed], placeholder: Callable[[ex.Const], _Parsed]
    ) -> list[_Parsed]:
        """Cells repeat, so equal ones share one meaning. A faulty one is reported in each of its rows."""
        context, parsed = self._context, []
        known: dict[object, _Parsed] = {}
        for number, cells in self._rows:
            cell = cells[position]
            alike = cell if type(cell) is str else (type(cell), cell)
            if alike in known:
                parsed.append(known[alike])
                continue
            span, faults = self._sheet.cell_span(number, position, cell), len(context.diagnostics)
            if isinstance(cell, ErrorCell | Formula):
                self._report_uncomputed(cell, span)
                parsed.append(placeholder(ex.Const(INVALID, span, None)))
            else:
                parsed.append(read(cell, span))
            if len(context.diagnostics) == faults:
                known[alike] = parsed[-1]
        return parsed

    def _report_uncomputed(self, cell: ErrorCell | Formula, span: Span) -> None:
        if isinstance(cell, ErrorCell):
            self._context.report(messages.ERROR_CELL, span, text=cell)
        else:
            self._context.report(messages.BAD_CELL, span, cause=f"this {NO_RESULT}", hint=NO_RESULT_HINT)

    def _number(self, cell: Any, span: Span) -> ex.Expr:
        try:
            if (number := as_number(from_python(cell), self._own)) is None:
                hint = "fill it in, or remove the row"
                raise EvalError("this value is empty, and a number is needed", hint=hint)
            return ex.Const(NUMBER, span, normalize(number))
        except EvalError as fault:
            fault.hint = _number_hint(span.source.text, fault)
            return self._context.report_fault(messages.BAD_CELL, span, fault)


def _number_hint(text: str, fault: EvalError) -> str | None:
    if "decimal" in f"{fault.hint} {fault.problem}":
        return 'say how the table is saved: write `decimal: ","` or `decimal: "."` in its block'
    if text.endswith("%"):
        return "write a share as a number: 30% is 0.3"
    if fault.hint is None and re.search(r"[*(]| [-+/] |\bvalue\b", text):
        return "for cells that hold expressions, write `formula:` in place of `value:`"
    return fault.hint
