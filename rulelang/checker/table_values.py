"""Reads each cell of a rule table by the role of its column: key, operator, number, formula or copy."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Any

from msgspec.structs import replace

from rulelang.checker import expressions, messages
from rulelang.checker.cells import ExpressionCells
from rulelang.checker.comparisons import beside
from rulelang.checker.context import Context
from rulelang.formats.grid.cells import NO_RESULT, NO_RESULT_HINT, ErrorCell, Formula
from rulelang.ir import expressions as ex
from rulelang.ir.tables import CellColumn, RowTest
from rulelang.library import INTRINSICS
from rulelang.source import Span
from rulelang.tables.sheet import Sheet, cell_text
from rulelang.values.columns import types_in
from rulelang.values.convert import as_number, from_python, reader
from rulelang.values.errors import EvalError
from rulelang.values.numbers import NumberText, from_json, normalize
from rulelang.values.patterns import pattern_of
from rulelang.values.settings import Settings, spelled
from rulelang.values.types import ANY, INVALID, NAMED, NUMBER, REGEX, TEXT, TIME, Type

OPERATORS = ("=", "+", "-", "*", "/")

_is_figure = re.compile(r"-?(?:0|[1-9][0-9]*)(?:[.,][0-9]+)*").fullmatch
_without_texts = re.compile(r'"[^"]*"|\.\.').sub
_find_three_places = re.compile(r"(?<![\w.,])[1-9][0-9]{0,2}\.[0-9]{3}(?![\w.])").search
_find_decimal_point = re.compile(r"(?<![\w.])(?:0\.[0-9]+|[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,}))(?![\w.])").search
_has_decimal_comma = re.compile(r"-?[0-9. ]*,[0-9]+").fullmatch


class TableValues:
    """Reads a table's columns, and reports each bad cell. `columns` gathers those that templates read."""

    def __init__(self, context: Context, sheet: Sheet, decimal: str | None) -> None:
        self.columns: dict[int, CellColumn] = {}
        self.own = replace(context.settings, decimal=decimal)
        self._context = context
        self._sheet = sheet
        self._slots: dict[tuple[int, Type | None], int] = {}

    def column(self, position: int, values: Sequence[Any]) -> CellColumn:
        return CellColumn(values, partial(self._sheet.cell_span, position))

    def local(self, position: int, values: Sequence[Any], type: Type, span: Span) -> ex.Local:
        """What a template has in the place of a row's value."""
        self.columns[slot := self._context.new_slot()] = self.column(position, values)
        return ex.Local(type, span, slot)

    def any_empty(self, positions: Sequence[int]) -> list[int]:
        columns = [self._sheet.cells[position] for position in positions]
        return [int(None in row) for row in zip(*columns, strict=True)] or [0] * len(self._sheet.lines)

    def keys(self, position: int, key: ex.Expr, cells: Sequence[Any]) -> Sequence[Any]:
        """None matches anything."""
        context, seen_types = self._context, set[type]()

        def text_of(cell: Any, data: Settings) -> str:
            return spelled(cell_text(cell), self.own if type(cell) is str else context.literal_settings, data)

        if key.type.kind in ("text", "any", "invalid"):
            return (
                cells
                if self._is_plain(cells)
                else self._read(position, lambda cell: text_of(cell, context.settings), cells=cells)
            )
        if key.type.kind == "number":
            self.refuse_thousands(position)
        read = reader(TIME if key.type.kind in ("moment", "date") else key.type, context.literal_settings)

        def typed(cell: Any) -> Any:
            """The first value of each type is checked in full, as is each that cannot be read."""
            if type(value := read(text_of(cell, context.literal_settings))) not in seen_types:
                seen_types.add(type(value))
                raise EvalError("")
            return value

        def checked(cell: Any, span: Span, fault: EvalError) -> Any:
            found = beside(context, key, ex.Const(TEXT, span, text_of(cell, context.literal_settings)))
            return found.value if isinstance(found, ex.Const) and found.value is not None else cell_text(cell)

        return self._read(position, typed, checked, cells)

    def refuse_thousands(self, position: int) -> None:
        """Report `1.000` in a test or a key among semicolons. The reader judges the other columns."""
        if self._sheet.delimiter != ";" or self.own.decimal:
            return
        texts = [_without_texts(" ", cell or "") for cell in self._sheet.cells[position]]
        if not any(map(_find_decimal_point, texts)):
            for at, found in enumerate(map(_find_three_places, texts)):
                if found:
                    cause = f"among semicolons, the point of {found[0]} may mark thousands"
                    hint = 'if it does, write `decimal: ","` in the table\'s block; if not, `decimal: "."`'
                    span = self._sheet.cell_span(position, at)
                    self._context.report(messages.AMBIGUOUS_TABLE, span, cause=cause, hint=hint)
                    return

    def verbatim(self, position: int) -> Sequence[Any]:
        cells, data = self._sheet.cells[position], self._context.settings
        if self._is_plain(cells):
            return cells
        return self._read(
            position, lambda cell: spelled(cell, self.own, data) if type(cell) is str else from_python(cell)
        )

    def texts(self, position: int) -> Sequence[str | None]:
        cells = self._sheet.cells[position]
        return cells if self._is_plain(cells) else self._read(position, cell_text)

    def passed_on(self, position: int) -> Sequence[Any]:
        """A column that is written to records. Numbers are read if the data has the other decimal mark."""
        cells, has_comma = self._sheet.cells[position], self.own.decimal == ","
        if self._sheet.is_text and has_comma != (self._context.settings.decimal == ","):
            texts = set(cells) - {None}
            if all(map(_is_figure, texts)) and not all(text.lstrip("-").isdigit() for text in texts):
                with suppress(EvalError):
                    numbers = {text: format(as_number(text, self.own), "f") for text in texts}
                    return [cell and from_json(NumberText(numbers[cell])) for cell in cells]
        return self.verbatim(position)

    def numbers(self, position: int) -> Sequence[Any]:
        for at, cell in enumerate(self._sheet.cells[position]):
            if cell is None:
                cause, hint = "this value is empty, and a number is needed", "fill it in, or remove the row"
                self._context.report(
                    messages.BAD_CELL, self._sheet.cell_span(position, at), cause=cause, hint=hint
                )
        return self._read(position, self._number)

    def read_as(self, position: int, wanted: Type | None, span: Span) -> ex.Local:
        """A column of `where:`, read as a type; or, for None, as a number or else a moment or a date."""
        if (position, wanted) not in self._slots:
            values = self.verbatim(position) if wanted is ANY else self._read(position, self._reader(wanted))
            self._slots[position, wanted] = self.local(position, values, ANY, span).slot
        slot = self._slots[position, wanted]
        kind = self.columns[slot].type.kind if wanted in (None, TIME) else None
        return ex.Local(NAMED.get(kind, ANY) if kind else wanted or ANY, span, slot)

    def _reader(self, wanted: Type | None) -> Callable[[Any], Any]:
        if wanted is None:
            ordered = INTRINSICS["ordered"].bound(self.own)
            return lambda cell: ordered(from_python(cell))
        if wanted is REGEX:
            return lambda cell: pattern_of(cell_text(cell))
        if wanted == TEXT:
            return cell_text
        read = reader(wanted, self.own)
        if wanted.kind == "list":
            return lambda cell: read(
                from_python(cell)
                if type(cell) is list or cell_text(cell)[0] == "["
                else [item.strip() for item in cell_text(cell).split(",")]
            )
        return lambda cell: read(from_python(cell))

    def operators(self, position: int) -> list[str]:
        cells = self._sheet.cells[position]
        for at, cell in enumerate(cells):
            if cell not in OPERATORS and not self._is_uncomputed(
                cell, span := self._sheet.cell_span(position, at)
            ):
                cause = "the operator is missing" if cell is None else f"{span.quoted()} is no operator"
                self._context.report(messages.UNKNOWN_OPERATOR, span, cause=cause)
        return [cell if cell in OPERATORS else "=" for cell in cells]

    def conditions(self, position: int) -> RowTest:
        cells = ExpressionCells(self._context, expressions.condition)
        return RowTest(*self.code(position, lambda cell, span: None if cell is None else cells.checked(span)))

    def formulas(self, position: int) -> tuple[list[ex.Expr], list[int]]:
        context, cells = self._context, ExpressionCells(self._context, expressions.value)

        def read(cell: Any, span: Span) -> ex.Expr:
            if cell is None:
                return context.report(
                    messages.BAD_CELL, span, cause="this formula is empty", hint="write `null` for no value"
                )
            if not (self.own.decimal == "," and _has_decimal_comma(span.source.text)):
                return cells.checked(span)
            try:
                return ex.Const(NUMBER, span, self._number(cell))
            except EvalError as fault:
                return self._report(cell, span, fault)

        templates, which = self.code(position, read)
        return [template for template in templates if template], which

    def code(
        self, position: int, read: Callable[[Any, Span], ex.Expr | None]
    ) -> tuple[list[ex.Expr | None], list[int]]:
        """The distinct expressions of a column, and the number of each row's."""
        context, templates, which = self._context, list[ex.Expr | None](), []
        known: dict[object, int] = {}
        for at, cell in enumerate(self._sheet.cells[position]):
            if (number := known.get(alike := _alike(cell))) is None:
                span, faults, number = (
                    self._sheet.cell_span(position, at),
                    len(context.diagnostics),
                    len(templates),
                )
                templates.append(
                    ex.Const(INVALID, span, None) if self._is_uncomputed(cell, span) else read(cell, span)
                )
                if len(context.diagnostics) == faults:
                    known[alike] = number
            which.append(number)
        return templates, which

    def _is_plain(self, cells: Sequence[Any]) -> bool:
        """Whether each cell is its own value."""
        return self.own == self._context.settings and types_in(cells) <= {str, type(None)}

    def _read(
        self,
        position: int,
        read: Callable[[Any], Any],
        on_fault: Callable[[Any, Span, EvalError], Any] | None = None,
        cells: Sequence[Any] | None = None,
    ) -> list[Any]:
        """The value of each cell, read once for equal ones. An empty or a bad cell is None."""
        known: dict[object, Any] = {_alike(None): None}
        values = []
        for at, cell in enumerate(self._sheet.cells[position] if cells is None else cells):
            if (alike := cell if type(cell) is str else _alike(cell)) not in known:
                try:
                    if isinstance(cell, ErrorCell | Formula):
                        raise EvalError("")
                    known[alike] = read(cell)
                except EvalError as fault:
                    span = self._sheet.cell_span(position, at)
                    found = (
                        None
                        if self._is_uncomputed(cell, span)
                        else (on_fault or self._report)(cell, span, fault)
                    )
                    values.append(found if on_fault else None)
                    continue
            values.append(known[alike])
        return values

    def _report(self, cell: Any, span: Span, fault: EvalError) -> ex.Expr:
        if "regular expression" in fault.problem:
            return self._context.report_fault(messages.BAD_REGEX, span, fault)
        fault.hint = _number_hint(span.source.text, fault)
        return self._context.report_fault(messages.BAD_CELL, span, fault)

    def _is_uncomputed(self, cell: Any, span: Span) -> bool:
        """Reports it, if so."""
        if isinstance(cell, ErrorCell):
            self._context.report(messages.ERROR_CELL, span, text=cell)
        elif isinstance(cell, Formula):
            self._context.report(messages.BAD_CELL, span, cause=f"this {NO_RESULT}", hint=NO_RESULT_HINT)
        return isinstance(cell, ErrorCell | Formula)

    def _number(self, cell: Any) -> Decimal | None:
        number = as_number(from_python(cell), self.own)
        return None if number is None else normalize(number)


def _alike(cell: Any) -> object:
    return cell if type(cell) is str else (type(cell), cell_text(cell))


def _number_hint(text: str, fault: EvalError) -> str | None:
    if "decimal" in f"{fault.hint} {fault.problem}":
        return 'say how the table is saved: write `decimal: ","` or `decimal: "."` in its block'
    if fault.hint and "`nulls " in fault.hint:
        return "for no value, leave the cell empty"
    if text.endswith("%"):
        return "write a share as a number: 30% is 0.3"
    if fault.hint and "declare" in fault.hint:
        return "write a date in a cell as 2026-03-05, or store it as a date"
    if fault.hint is None and re.search(r"[*(]| [-+/] |\bvalue\b", text):
        return "for cells that hold expressions, write `formula:` in place of `value:`"
    return fault.hint
