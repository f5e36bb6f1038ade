"""The rows of a rule table, as the same arms that could have been written out."""

from collections.abc import Sequence
from typing import Any

from rulelang.checker import calls, expressions, messages
from rulelang.checker.arms import Writes
from rulelang.checker.cells import ExpressionCells
from rulelang.checker.comparisons import beside
from rulelang.checker.context import Context
from rulelang.checker.names import read_name
from rulelang.checker.options import Options
from rulelang.checker.table_columns import Column, Columns
from rulelang.checker.table_warnings import warn_of_duplicates, warn_of_overlap
from rulelang.formats.common.base import RAW, BadRecord
from rulelang.formats.common.grid import NO_RESULT, NO_RESULT_HINT, ErrorCell, Formula
from rulelang.program import expressions as ex
from rulelang.program import statements as st
from rulelang.source import Span
from rulelang.syntax import nodes
from rulelang.values.convert import adopt, as_number
from rulelang.values.faults import Fault
from rulelang.values.json_text import to_text
from rulelang.values.numbers import tidy
from rulelang.values.settings import Settings, spelled
from rulelang.values.types import ANY, INVALID, NUMBER, TEXT

_OPERATORS = ("=", "+", "-", "*", "/")


class TableRows:
    """`type_id` and `source_value` are a spawn's; a case has neither."""

    def __init__(
        self,
        context: Context,
        path: nodes.Text,
        options: Options,
        writes: Writes,
        type_id: ex.Expr | None = None,
        source_value: ex.Expr | None = None,
    ) -> None:
        self._context = context
        self._writes = writes
        self._source_value = source_value
        self._columns = columns = Columns(context, path, options)
        self._best = options.word("match") == "best"
        self._warns_of_overlap = source_value is not None and "match" not in options.given
        self._path = path
        data = context.settings
        self._own = Settings(data.timezone, columns.decimal, data.date_order, data.currency)
        self._conditions = ExpressionCells(context, expressions.condition)
        self._formulas = ExpressionCells(context, expressions.value)
        self._key_columns = [*columns.all("keys"), *columns.all("type")]
        self.keys = [self._key(column) for column in columns.all("keys")]
        self.keys += [type_id] if type_id and columns.all("type") else []
        names = tuple(column.option.word.text for column in columns.all("keys"))
        self.table = st.Table(len(context.tables), columns.sheet.name if columns.sheet else path.value, names)
        for column in columns.all("copy"):
            writes.add_target(
                nodes.Target(column.option.span, (column.option.word.text,), column.option.kind != "word")
            )
        self._value, self._formula, self._operator, self._condition = map(
            columns.position, ("value", "formula", "operator", "condition")
        )
        self._copies = [((column.option.word.text,), column.position) for column in columns.all("copy")]
        named = [column.position for column in (*self._key_columns, *columns.all("copy"))]
        self._used = sorted(
            {
                p
                for p in (*named, self._value, self._formula, self._operator, self._condition)
                if p is not None
            }
        )

    def _key(self, column: Column) -> ex.Expr:
        option = column.option
        if option.expression:
            return expressions.plain_value(self._context, option.expression, "put it in parentheses")
        if column.position is None:
            return ex.Const(INVALID, option.span, None)
        return read_name(self._context, nodes.Name(option.span, option.word.text, option.kind != "word"))

    def arms(self, every: bool) -> list[st.Arm]:
        """The arms in the order in which they are tried. `every` says whether more than one can be taken."""
        sheet, context = self._columns.sheet, self._context
        if sheet is None:
            # So that what the rows would have read or written is not also reported.
            for named in context.definitions:
                named.used = True
            invalid = ex.Const(INVALID, self._path.span, None)
            writes = self._writes.of_arm(
                invalid, copies=[st.Write(path, invalid) for path, _ in self._copies]
            )
            return [st.Arm(None, context.site(self._path.span), invalid, writes=writes)]
        if not sheet.rows and sheet.columns:
            context.report(messages.EMPTY_TABLE, self._path.span, table=sheet.name)
        arms, contents = [], []
        for number, row in sheet.rows:
            if isinstance(row, BadRecord):
                context.report_fault(messages.BAD_ROW, sheet.row_span(number, row.fields[RAW]), row.fault)
                continue
            spans = {p: sheet.cell_span(number, p, row[p]) for p in self._used}
            texts = [span.source.text for span in spans.values()]
            arms.append(self._arm(sheet.row_span(number, " | ".join(texts)), self._sound(row, spans), spans))
            deciding = [*(column.position for column in self._key_columns), self._condition]
            contents.append(
                tuple(texts if every else [spans[p].source.text for p in deciding if p is not None])
            )
        if all(
            column.position is not None for column in (*self._key_columns, *self._columns.all("condition"))
        ):
            warn_of_duplicates(context, arms, contents, every)
            if self._warns_of_overlap:
                warn_of_overlap(context, arms, len(self.table.key_columns))
        return sorted(arms, key=lambda arm: arm.rank) if self._best else arms

    def _sound(self, row: list[Any], spans: dict[int, Span]) -> list[Any]:
        """The row, with each cell that a spreadsheet failed to compute reported and made invalid."""
        for position, span in spans.items():
            if isinstance(cell := row[position], ErrorCell):
                row[position] = self._context.report(messages.ERROR_CELL, span, text=cell)
            elif isinstance(cell, Formula):
                row[position] = self._context.report(
                    messages.BAD_CELL, span, cause=f"this {NO_RESULT}", hint=NO_RESULT_HINT
                )
        return row

    def _arm(self, whole: Span, row: list[Any], spans: dict[int, Span]) -> st.Arm:
        id, site = self._context.new_arm(whole)
        keys = tuple(
            [
                None
                if (at := column.position) is None or row[at] is None
                else self._key_cell(key, row[at], spans[at])
                for key, column in zip(self.keys, self._key_columns, strict=True)
            ]
        )
        at = self._condition
        condition = (
            expressions.always(whole)
            if at is None or row[at] is None
            else _checked(self._conditions, row[at], spans[at])
        )
        copies = [
            st.Write(
                path, ex.Const(INVALID, whole, None) if at is None else self._as_it_came(row[at], spans[at])
            )
            for path, at in self._copies
        ]
        writes = self._writes.of_arm(self._result(whole, row, spans), copies=copies)
        rank = keys[: len(self.table.key_columns)].count(None) if self._best else 0
        return st.Arm(id, site, condition, keys, writes, rank=rank)

    def _key_cell(self, key: ex.Expr, cell: Any, span: Span) -> tuple[ex.Const, ...]:
        if isinstance(cell, ex.Const):
            return (cell,)
        context = self._context
        own = self._own if type(cell) is str else context.literal_settings
        if key.type.kind in ("text", "any", "invalid"):
            return (ex.Const(TEXT, span, spelled(span.source.text, own, context.settings)),)
        read = beside(
            context, key, ex.Const(TEXT, span, spelled(span.source.text, own, context.literal_settings))
        )
        assert isinstance(read, ex.Const)
        return (read,)

    def _as_it_came(self, cell: Any, span: Span) -> ex.Expr:
        if isinstance(cell, ex.Const):
            return cell
        return ex.Const(
            ANY, span, spelled(cell, self._own, self._context.settings) if type(cell) is str else adopt(cell)
        )

    def _result(self, whole: Span, row: list[Any], spans: dict[int, Span]) -> ex.Expr:
        at = self._value if self._formula is None else self._formula
        operator = (
            "=" if self._operator is None else self._operator_of(row[self._operator], spans[self._operator])
        )
        if at is None:
            return ex.Const(INVALID, whole, None)
        cell, span = row[at], spans[at]
        if self._formula is not None:
            if cell is None:
                return self._context.report(
                    messages.BAD_CELL, span, cause="this formula is empty", hint="write `null` for no value"
                )
            has_comma = self._own.decimal == "," and span.source.text.strip("-0123456789") == ","
            return self._number(cell, span) if has_comma else _checked(self._formulas, cell, span)
        if self._source_value is None:
            return self._as_it_came(cell, span)
        number = self._number(cell, span)
        if operator == "/" and isinstance(number, ex.Const) and number.value == 0:
            return self._context.report(messages.BAD_CELL, span, cause="this row divides by zero")
        if operator == "=" or number.type is INVALID:
            return number
        written = self._columns.sheet.cell_span(span.line, at, f"value {operator} {span.source.text}")  # type: ignore[union-attr]
        return calls.operation(self._context, operator, written, self._source_value, number)

    def _operator_of(self, cell: Any, span: Span) -> str:
        if cell in _OPERATORS:
            return str(cell)
        if not isinstance(cell, ex.Const):
            found = f"`{span.excerpt()}` is no operator" if cell is not None else "the operator is missing"
            self._context.report(messages.UNKNOWN_OPERATOR, span, cause=found)
        return "="

    def _number(self, cell: Any, span: Span) -> ex.Expr:
        if isinstance(cell, ex.Const):
            return cell
        try:
            if (number := as_number(adopt(cell), self._own)) is None:
                raise Fault(
                    "this value is empty, and a number is needed", hint="fill it in, or remove the row"
                )
            return ex.Const(NUMBER, span, tidy(number))
        except Fault as fault:
            text = to_text(cell)
            if "decimal" in f"{fault.hint} {fault.problem}":
                fault.hint = 'say how the table is saved: write `decimal: ","` or `decimal: "."` in its block'
            elif text.endswith("%"):
                fault.hint = "write a share as a number: 30% is 0.3"
            elif text and fault.hint is None:
                fault.hint = "for cells that hold expressions, write `formula:` in place of `value:`"
            return self._context.report_fault(messages.BAD_CELL, span, fault)


def _checked(cells: ExpressionCells, cell: Any, span: Span) -> ex.Expr:
    return cell if isinstance(cell, ex.Const) else cells.checked(span)


def refuse_written_arms(context: Context, written: Sequence[nodes.ValueArm]) -> list[nodes.ValueArm]:
    """Beside a table, only `else` may be written."""
    for arm in written:
        if arm.tests:
            context.report(messages.MISPLACED, arm.span, what="when", where="in the table, as a row")
    return [arm for arm in written if not arm.tests]
