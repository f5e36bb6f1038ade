"""The rows of a rule table, as columns and templates that mean the same as written arms."""

import re
from collections.abc import Collection, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from rulelang.checker import calls, expressions, messages
from rulelang.checker.arms import Writes
from rulelang.checker.coercion import coerce
from rulelang.checker.context import Context
from rulelang.checker.names import read_name
from rulelang.checker.options import Options
from rulelang.checker.table_columns import TableColumn, TableColumns
from rulelang.checker.table_keys import refuse_missing_items, refuse_tests_as_keys
from rulelang.checker.table_tests import unary_test_reader
from rulelang.checker.table_totals import refuse_total_share
from rulelang.checker.table_values import OPERATORS as ARITHMETIC
from rulelang.checker.table_values import TableValues
from rulelang.checker.table_warnings import TableWarnings
from rulelang.checker.table_where import WhereTests, bounds_in
from rulelang.ir import expressions as ex
from rulelang.ir import statements as st
from rulelang.ir.table_arms import CELL_MARK, TableArms
from rulelang.ir.tables import LARGE, CellColumn, RowTest, Table
from rulelang.library import FUNCTIONS, OPERATORS
from rulelang.source import Cell, Source, Span
from rulelang.syntax import nodes
from rulelang.tables.sheet import Sheet
from rulelang.values.patterns import pattern_of
from rulelang.values.text import nfc
from rulelang.values.types import ANY, BOOLEAN, INVALID, LIST, NULL, NUMBER, REGEX, TEXT, Type


class TableRows:
    """Checks the rows of a rule table.

    `results` are the templates of what they write, and `choice` ends the work.

    `type_id`, `source_value` and `type_ids` (those of its sources) are a spawn's; a case has none.
    """

    def __init__(
        self,
        context: Context,
        columns: TableColumns,
        options: Options,
        writes: Writes,
        every: bool,
        type_id: ex.Expr | None = None,
        source_value: ex.Expr | None = None,
        type_ids: Collection[str] = (),
        step: str | None = None,
    ) -> None:
        self._context = context
        self._path = path = columns.path
        self._options = options
        self._every = every
        self._source_value = source_value
        self._columns = columns
        self._invalid: ex.Expr = ex.Const(INVALID, path.span, None)
        self._keys = [self._subject(column) for column in columns.all("keys")]
        self._keys += [type_id] if type_id and columns.all("type") else []
        self._site = context.site(path.span)
        self._shares: Sequence[Decimal] = ()
        names = tuple(column.name for column in columns.all("keys"))
        self._table = Table(
            0,
            columns.sheet.shown if columns.sheet else path.value,
            names,
            listed=tuple(at for at, column in enumerate(columns.all("keys")) if column.option.in_list),
            match=options.word("match"),
            step=step,
        )
        for column in columns.all("copy"):
            option = column.option
            name = option.alias or option.word
            writes.add_target(
                nodes.Target(option.span, (name.text,), not name.span.text.isidentifier()), bool(option.alias)
            )
        results: list[ex.Expr] = [self._invalid]
        copies: list[ex.Expr] = [self._invalid] * len(columns.all("copy"))
        if sheet := columns.sheet:
            results, copies = self._read(sheet, type_ids)
        else:  # so that what its rows read is not also reported
            for named in context.definitions:
                named.used = True
        copied = [
            st.Write(((column.option.alias or column.option.word).text,), value)
            for column, value in zip(columns.all("copy"), copies, strict=True)
        ]
        always = expressions.always(path.span)
        self.results = [
            st.Arm(None, self._site, always, writes=writes.of_arm(each, copies=copied)) for each in results
        ]

    def choice(self, templates: Sequence[st.Arm], has_else: bool) -> st.Choice:
        """`templates` are `results` once their types agree, and then `else`."""
        context, sheet, site = self._context, self._columns.sheet, self._site
        order = self._order()

        @lru_cache(maxsize=LARGE)  # so that a row has one span
        def site_of(position: int) -> st.Site:
            return replace(site, span=sheet.row_span(position)) if sheet else site

        table = replace(self._table, id=len(context.tables))
        results = tuple(templates[: len(templates) - has_else])
        if order:
            table = _reordered(table, order)
        arms = TableArms(table, results, (lambda position: site_of(order[position])) if order else site_of)
        otherwise = templates[-1] if has_else else None
        choice = st.Choice(arms, otherwise, self._every, tuple(self._keys), table, results)
        context.tables.append(choice)
        return choice

    def _order(self) -> list[int] | None:
        ranks = self._table.ranks
        return sorted(range(len(ranks)), key=ranks.__getitem__) if ranks else None

    def _subject(self, column: TableColumn) -> ex.Expr:
        option = column.option
        if option.expression and option.in_list:
            items = expressions.value(self._context, option.expression)
            return coerce(self._context, items, LIST, messages.OPERAND_TYPE, "in")
        if option.expression:
            return expressions.plain_value(self._context, option.expression, "put it in parentheses")
        if column.position is None:
            return self._invalid
        return read_name(self._context, nodes.Name(option.span, column.name, option.kind != "word"))

    def _read(self, sheet: Sheet, type_ids: Collection[str]) -> tuple[list[ex.Expr], list[ex.Expr]]:
        """Fills in the table, and gives the templates of its result and of its copies."""
        context, columns, options, site = self._context, self._columns, self._options, self._site
        before, values, count = (
            len(context.diagnostics),
            TableValues(context, sheet, columns.decimal),
            len(sheet.lines),
        )
        keys, tests, named = self._read_keys(sheet, values)
        for column in columns.all("tests"):
            subject = self._subject(column)
            if column.position is not None:
                if subject.type != TEXT:
                    values.refuse_thousands(column.position)
                tests.append(
                    RowTest(*values.code(column.position, unary_test_reader(context, subject, values.own)))
                )
                named.append([tests[-1].templates[number] for number in tests[-1].which or ()])
        positions = {
            column.name: column.position for column in columns.all("where") if column.position is not None
        }
        tests += WhereTests(context, values, positions).of(options.wheres)
        bounds = bounds_in(options.wheres)  # a row that has no end date is no default for one that has
        named += [sheet.cells[at] for at in {at for name, at in positions.items() if name not in bounds}]
        if (at := columns.position("condition")) is not None:
            tests.append(values.conditions(at))
        results, which = self._results(sheet, values)
        copies = [self._cell(values, column.position, ANY) for column in columns.all("copy")]
        ranks = None
        if self._table.match == "best":
            ranks = [sum(cell is None for cell in row) for row in zip(*named, strict=True)]
        ids = context.arms.add(count, lambda position: replace(site, span=sheet.row_span(position)))
        self._table = replace(
            self._table,
            lines=sheet.lines,
            ids=ids,
            ranks=ranks if ranks and len(set(ranks)) > 1 else None,
            keys=tuple(keys),
            cells=values.columns,
            tests=tuple(tests),
            which_result=which,
        )
        faulty = {found.line for found in context.diagnostics[before:] if found.severity == "error"}
        TableWarnings(context, sheet, columns, options, self._table, faulty).warn(
            self._every, self._source_value is not None, type_ids, self._shares
        )
        return results or [ex.Const(NULL, self._path.span, None)], copies

    def _read_keys(
        self, sheet: Sheet, values: TableValues
    ) -> tuple[list[CellColumn], list[RowTest], list[Sequence[Any]]]:
        """The keys, the tests that their wildcards become, and the columns that `match: best` counts."""
        keys, tests, named = [], [], list[Sequence[Any]]()
        has_wildcards, plain = self._options.word("wildcards") == "true", self._columns.all("keys")
        for column in plain:
            refuse_tests_as_keys(self._context, sheet, column, self._options)
        for key, column in zip(self._keys, [*plain, *self._columns.all("type")], strict=True):
            if (at := column.position) is None:
                keys.append(CellColumn([None] * len(sheet.lines), sheet.row_span))
                continue
            cells: Sequence[Any] = sheet.cells[at]
            if has_wildcards and column in plain:
                cells = [None if type(cell) is str and not cell.strip("*") else cell for cell in cells]
            named += [cells] if column in plain else []
            if column.option.in_list:
                refuse_missing_items(self._context, sheet, at, cells, key, has_wildcards)
                key = ex.Local(key.type.item or ANY, key.span, self._context.new_slot())
            elif has_wildcards and column in plain and any(map(_is_wildcard, cells)):
                tests.append(self._wildcards(values, at, key, cells))
                cells = [None if _is_wildcard(cell) else cell for cell in cells]
            keys.append(values.column(at, values.keys(at, key, cells)))
        return keys, tests, named

    def _wildcards(self, values: TableValues, at: int, key: ex.Expr, cells: Sequence[Any]) -> RowTest:
        """`61*` is `starts with`, which `prove` understands, and any other pattern a regex."""
        which = [
            1 + _is_wildcard(cell[:-1] if cell[-1] == "*" else cell) if _is_wildcard(cell) else 0
            for cell in cells
        ]
        starts = [cell[:-1] if kind == 1 else None for cell, kind in zip(cells, which, strict=True)]
        regexes = [
            pattern_of(_as_regex(cell), "s") if kind == 2 else None
            for cell, kind in zip(cells, which, strict=True)
        ]
        if key.type.kind not in ("text", "any"):
            key = ex.Call(TEXT, key.span, FUNCTIONS["text"], (key,))
        key, span = (
            coerce(self._context, key, TEXT, messages.OPERAND_TYPE, "wildcards"),
            self._marked(f"{key.span.excerpt()} fits "),
        )
        templates = [
            ex.Call(BOOLEAN, span, OPERATORS[name], (key, values.local(at, column, type, self._path.span)))
            for name, column, type in (("starts with", starts, TEXT), ("matches", regexes, REGEX))
        ]
        return RowTest([None, *templates], which)

    def _marked(self, text: str) -> Span:
        """The text of a template whose last operand is a cell."""
        return Source(self._table.name, text + CELL_MARK, Cell(1, 1, "")).whole()

    def _cell(self, values: TableValues, at: int | None, type: Type) -> ex.Expr:
        if at is None:
            return self._invalid
        return values.local(
            at, values.numbers(at) if type is NUMBER else values.passed_on(at), type, self._path.span
        )

    def _results(self, sheet: Sheet, values: TableValues) -> tuple[list[ex.Expr], list[int] | None]:
        columns, source = self._columns, self._source_value
        if (at := columns.position("formula")) is not None:
            return values.formulas(at)
        at = columns.position("weight" if columns.all("weight") else "value")
        cell = self._cell(values, at, ANY if source is None else NUMBER)
        if source is not None and isinstance(cell, ex.Local):
            receivers = [each.position for each in columns.all("copy") if each.position is not None]
            refuse_total_share(self._context, sheet, receivers, values.columns[cell.slot].values)
        if source is None or at is None or (signs := columns.position("operator")) is None:
            return [cell], None
        assert isinstance(cell, ex.Local)
        operators, self._shares = values.operators(signs), values.columns[cell.slot].values
        for position, (operator, number) in enumerate(zip(operators, self._shares, strict=True)):
            if operator == "/" and number == 0:
                self._context.report(
                    messages.BAD_CELL, sheet.cell_span(at, position), cause="this row divides by zero"
                )
        used = [operator for operator in ARITHMETIC if operator in operators]
        templates = [
            cell
            if sign == "="
            else calls.operation(self._context, sign, self._marked(f"value {sign} "), source, cell)
            for sign in used
        ]
        return templates, [used.index(operator) for operator in operators]


def _is_wildcard(cell: Any) -> bool:
    return type(cell) is str and ("*" in cell or "?" in cell)


def _as_regex(cell: str) -> str:
    """Each piece between stars is taken at its first place, so that no match can take long."""
    first, *rest = [".".join(map(re.escape, piece.split("?"))) for piece in nfc(cell).split("*")]
    middle = "".join(f"(?>.*?{piece})" if len(rest) > 2 else f".*{piece}" for piece in rest[:-1] if piece)
    return f"^{first}{middle}{'.*' + rest[-1] if rest else ''}$"


def _reordered(table: Table, order: Sequence[int]) -> Table:
    def taken(values: Sequence[Any] | None) -> Any:
        return values and [values[position] for position in order]

    def column(old: CellColumn) -> CellColumn:
        return CellColumn(taken(old.values), lambda position: old.span_of(order[position]))

    return replace(
        table,
        lines=taken(table.lines),
        ids=taken(table.ids),
        ranks=taken(table.ranks),
        keys=tuple(map(column, table.keys)),
        cells={slot: column(old) for slot, old in table.cells.items()},
        tests=tuple(RowTest(test.templates, taken(test.which)) for test in table.tests),
        which_result=taken(table.which_result),
    )


def refuse_written_arms(context: Context, written: Sequence[nodes.ValueArm]) -> list[nodes.ValueArm]:
    """Beside a table, only `else` may be written."""
    for arm in written:
        if arm.tests:
            context.report(messages.MISPLACED, arm.span, what="when", where="in the table, as a row")
    return [arm for arm in written if not arm.tests]
