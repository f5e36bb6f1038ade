"""The rows of a rule table, as the same arms that could have been written out."""

from collections.abc import Callable, Collection, Sequence
from typing import TypeVar

from rulelang.checker import calls, expressions, messages, table_warnings
from rulelang.checker.arms import Writes
from rulelang.checker.context import Context
from rulelang.checker.names import read_name
from rulelang.checker.options import Options
from rulelang.checker.table_columns import TableColumn, TableColumns
from rulelang.checker.table_values import TableValues
from rulelang.formats.common.base import RAW
from rulelang.ir import expressions as ex
from rulelang.ir import statements as st
from rulelang.source import Source
from rulelang.syntax import nodes
from rulelang.tables.sheet import Row, Sheet, cell_text
from rulelang.values.types import INVALID

_Parsed = TypeVar("_Parsed")


class TableRows:
    """Checks the rows of a rule table, and lowers them to arms.

    `type_id`, `source_value` and `type_ids` (those of its sources) are a spawn's; a case has none.
    """

    def __init__(
        self,
        context: Context,
        path: nodes.Text,
        options: Options,
        writes: Writes,
        type_id: ex.Expr | None = None,
        source_value: ex.Expr | None = None,
        type_ids: Collection[str] = (),
    ) -> None:
        self._context = context
        self._path = path
        self._writes = writes
        self._source_value = source_value
        self._type_ids = type_ids
        self._columns = columns = TableColumns(context, path, options)
        self._best = options.word("match") == "best"
        self._warns_of_overlap = source_value is not None and "match" not in options.given
        self._invalid: ex.Expr = ex.Const(INVALID, path.span, None)
        self._key_columns = [*columns.all("keys"), *columns.all("type")]
        self.keys = [self._key(column) for column in columns.all("keys")]
        self.keys += [type_id] if type_id and columns.all("type") else []
        names = tuple(column.name for column in columns.all("keys"))
        self.table = st.Table(len(context.tables), columns.sheet.name if columns.sheet else path.value, names)
        for column in columns.all("copy"):
            writes.add_target(nodes.Target(column.option.span, (column.name,), column.option.kind != "word"))

    def _key(self, column: TableColumn) -> ex.Expr:
        option = column.option
        if option.expression:
            return expressions.plain_value(self._context, option.expression, "put it in parentheses")
        if column.position is None:
            return self._invalid
        return read_name(self._context, nodes.Name(option.span, column.name, option.kind != "word"))

    def arms(self, every: bool) -> list[st.Arm]:
        """The arms in the order in which they are tried. `every` says whether more than one can be taken."""
        sheet = self._columns.sheet
        if sheet is None:
            return [self._placeholder()]
        used = self._columns.used
        for number, bad in sheet.bad_rows:
            self._context.report_fault(messages.BAD_ROW, sheet.row_span(number, bad.fields[RAW]), bad.fault)
        texts = [[cell_text(cells[position]) for position in used] for _, cells in sheet.rows]
        # A row with nothing but a remark in some other column would match every record.
        rows = [row for row, shown in zip(sheet.rows, texts, strict=True) if any(shown)]
        if used and not rows and not sheet.bad_rows:
            self._context.report(messages.EMPTY_TABLE, self._path.span, table=sheet.name)
        before = len(self._context.diagnostics)
        arms = self._arms(sheet, rows, [" | ".join(shown) for shown in texts if any(shown)])
        faulty = {found.line for found in self._context.diagnostics[before:] if found.severity == "error"}
        self._warn([arm for arm in arms if arm.site.span.line not in faulty] if faulty else arms, every)
        return sorted(arms, key=lambda arm: arm.rank) if self._best else arms

    def _placeholder(self) -> st.Arm:
        """For a table that cannot be read, so that what its rows read or write is not also reported."""
        for named in self._context.definitions:
            named.used = True
        copies = [st.Write((column.name,), self._invalid) for column in self._columns.all("copy")]
        writes = self._writes.of_arm(self._invalid, copies=copies)
        return st.Arm(None, self._context.site(self._path.span), self._invalid, writes=writes)

    def _arms(self, sheet: Sheet, rows: Sequence[Row], texts: Sequence[str]) -> list[st.Arm]:
        columns, values = self._columns, TableValues(self._context, sheet, rows, self._columns.decimal)

        def column(at: int | None, read: Callable[[int], list[_Parsed]], absent: _Parsed) -> list[_Parsed]:
            return [absent] * len(rows) if at is None else read(at)

        def by_row(lists: Sequence[Sequence[_Parsed]]) -> Sequence[tuple[_Parsed, ...]]:
            return list(zip(*lists, strict=True)) if lists else [()] * len(rows)

        keys = [
            [None] * len(rows) if named.position is None else values.keys(named.position, key)
            for key, named in zip(self.keys, self._key_columns, strict=True)
        ]
        conditions = column(
            columns.position("condition"), values.conditions, expressions.always(self._path.span)
        )
        copies = []
        for copied in columns.all("copy"):
            path = (copied.name,)
            copies.append(
                [st.Write(path, cell) for cell in column(copied.position, values.verbatim, self._invalid)]
            )
        if columns.all("formula"):
            results = column(columns.position("formula"), values.formulas, self._invalid)
        elif self._source_value is None:
            results = column(columns.position("value"), values.verbatim, self._invalid)
        else:
            numbers = column(columns.position("value"), values.numbers, self._invalid)
            operators = column(columns.position("operator"), values.operators, "=")
            results = self._operations(sheet, rows, operators, numbers)
        arms, key_count = [], len(self.table.key_columns)
        for (number, _), text, row_keys, condition, result, row_copies in zip(
            rows, texts, by_row(keys), conditions, results, by_row(copies), strict=True
        ):
            id, site = self._context.new_arm(sheet.row_span(number, text))
            rank = row_keys[:key_count].count(None) if self._best else 0
            writes = self._writes.of_arm(result, copies=row_copies)
            arms.append(st.Arm(id, site, condition, row_keys, writes, rank=rank))
        return arms

    def _operations(
        self, sheet: Sheet, rows: Sequence[Row], operators: Sequence[str], numbers: Sequence[ex.Expr]
    ) -> list[ex.Expr]:
        """`source value OP table value`, made once for each pair."""
        context, at = self._context, self._columns.position("value")
        assert self._source_value is not None
        known: dict[tuple[str, int], ex.Expr] = {}
        results = []
        for (row, cells), operator, number in zip(rows, operators, numbers, strict=True):
            if operator == "=" or at is None or number.type is INVALID:
                result = number
            elif operator == "/" and isinstance(number, ex.Const) and number.value == 0:
                span = sheet.cell_span(row, at, cells[at])
                result = context.report(messages.BAD_CELL, span, cause="this row divides by zero")
            elif (operator, id(number)) in known:
                result = known[operator, id(number)]
            else:
                cell = number.span.source
                written = Source(cell.name, f"value {operator} {cell.text}", cell.cell).whole()
                result = calls.operation(context, operator, written, self._source_value, number)
                known[operator, id(number)] = result
            results.append(result)
        return results

    def _warn(self, arms: Sequence[st.Arm], every: bool) -> None:
        context, columns = self._context, self._columns
        if any(column.position is None for column in (*self._key_columns, *columns.all("condition"))):
            return
        table_warnings.warn_of_duplicates(context, arms, every)
        if self._warns_of_overlap:
            table_warnings.warn_of_overlap(context, arms, len(self.table.key_columns))
        if columns.all("type"):
            table_warnings.warn_of_near_type_ids(context, arms, self._type_ids)


def refuse_written_arms(context: Context, written: Sequence[nodes.ValueArm]) -> list[nodes.ValueArm]:
    """Beside a table, only `else` may be written."""
    for arm in written:
        if arm.tests:
            context.report(messages.MISPLACED, arm.span, what="when", where="in the table, as a row")
    return [arm for arm in written if not arm.tests]
