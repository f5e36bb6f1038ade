"""Opening a table that the rules name, and finding the columns that its options name."""

import re
from collections.abc import Mapping, Sequence
from copy import copy

from msgspec import Struct
from msgspec.structs import replace

from rulelang.checker import messages
from rulelang.checker.context import Context
from rulelang.checker.file_block import read_options
from rulelang.checker.files import UsedTable, beside
from rulelang.checker.options import Options
from rulelang.checker.table_where import cell_name
from rulelang.diagnostics import Edit, Message
from rulelang.formats.base import RAW
from rulelang.formats.errors import FileError, Misread, reason
from rulelang.formats.grid.header import matching_columns
from rulelang.formats.options import is_text_encoding
from rulelang.source import Span
from rulelang.syntax import nodes
from rulelang.syntax.words import written_name
from rulelang.tables.sheet import Sheet
from rulelang.wording import counted, listed, nearest

WHICH_SHEET = Message(
    "which-sheet",
    "the sheet `{read}` of {table} is read, but {others} could be meant too",
    'name the sheet, as in `sheet: "{read}"`',
)
STRUCK_ROW = Message(
    "struck-row",
    "this row is struck through{others}",
    "to leave such rows out, write `struck rows: skip` in the table's block; "
    "if they still hold, `struck rows: count`",
)
STRUCK_PART = Message(
    "struck-row",
    "a part of this cell is struck through",
    "delete that part; if it still holds, write `struck rows: count` in the table's block",
)

NAME_KINDS = ("word", "field", "text", "number")
_NAMING_A_ROW = ("steps", "keys", "type", "node", "levels")

_MAY_BE_NUMBERS = ("value", "weight", "formula", "where", "copy", "steps")

Named = Mapping[str, list[nodes.OptionValue]]  # by option


def _name_span(path: nodes.Node) -> Span:
    step = path.steps[0].span if isinstance(path, nodes.Path) else path.span
    return Span(step.source, step.start + 1, step.end - step.text.endswith("]"))


class TableColumn(Struct, frozen=True):
    """A column that an option names. `position` is None if the table lacks it, which has been reported."""

    option: nodes.OptionValue
    position: int | None

    @property
    def name(self) -> str:
        return self.option.word.text


def column_names(options: Options, name: str) -> list[nodes.OptionValue]:
    """The columns that an option names."""
    given = options.given[name].values if name in options.given else ()
    values = [
        value
        for value in given
        if isinstance(value, nodes.OptionValue)
        and value.kind in NAME_KINDS
        and not value.steps
        and (name in ("keys", "tests") or not value.expression)
        and (name == "keys" or not value.in_list)
        and (name == "copy" or not value.alias)
    ]
    if len(values) < len(given):
        options.refuse(name, "the names of columns")
    return values


def column_name(options: Options, name: str) -> list[nodes.OptionValue]:
    """As `column_names`, for an option that takes one."""
    return column_names(options, name) if options.single(name, NAME_KINDS, "the name of one column") else []


def rule_columns(context: Context, path: nodes.Text, options: Options) -> "TableColumns":
    """The table of a `case` or a `spawn`."""
    named = {name: column_names(options, name) for name in ("keys", "tests", "copy")}
    for name in ("type", "value", "formula", "weight", "operator", "condition", "steps"):
        named[name] = column_name(options, name)
    named["where"] = [
        nodes.OptionValue(part.span, nodes.Word(_name_span(part), cell), "field")
        for where in options.wheres
        for part in nodes.walk(where.condition)
        if (cell := cell_name(part)) is not None
    ]
    results: list[str] = [name for name in ("value", "formula", "weight") if name in options.given]
    if "operator" in options.given and "weight" in results:
        results.append("operator")
    elif "formula" in options.given and "operator" in options.given:
        context.report(messages.IGNORED_OPERATOR, options.given["operator"].span)
        named["operator"] = []
    if len(results) > 1:
        span = options.given[results[1]].span
        context.report(messages.VALUE_AND_FORMULA, span, first=results[0], second=results[1])
    elif not results:
        context.report(messages.MISSING_OPTION, path.span, wanted="`value:` or `formula:`")
    return TableColumns(context, path, options, named)


def _for_a_table(hint: str | None) -> str | None:
    """A reader's hint names a `file` block and flags, which are about the data."""
    return hint and re.sub(
        r"`file \{ (.*?) \}`(?: or pass --[\w-]+(?: \w+)?)?", r"`\1` in the table's block", hint
    )


class TableColumns:
    """An opened table, with the columns that each option names. `sheet` is None if it cannot be read."""

    def __init__(
        self,
        context: Context,
        path: nodes.Text,
        options: Options,
        named: Named,
        may_have_totals: bool = False,
    ) -> None:
        self._context = context
        self.path = path
        word = options.single("decimal", NAME_KINDS, '"." or ","')
        self.decimal = word.text if word else None
        if self.decimal not in (None, ".", ","):
            options.refuse("decimal", '"." or ","')
            self.decimal = None
        wanted = [value.word.text for values in named.values() for value in values]
        numbers = tuple(value.word.text for name in _MAY_BE_NUMBERS for value in named.get(name, ()))
        self.sheet = self._open(options, wanted, numbers, may_have_totals)
        matches = matching_columns(wanted, self.sheet.columns) if self.sheet else {}
        self._found = {
            name: [self._find(value, matches) for value in values] for name, values in named.items()
        }
        try:
            if self.sheet:
                self._read(self.sheet, options.word("struck rows"))
        except FileError as error:
            self._report(error)
            self.sheet = None
        if sheet := self.sheet:
            keys = [each.position for name in _NAMING_A_ROW for each in self._found.get(name, ())]
            names = tuple(sheet.columns[at] for at in keys if at is not None)
            context.files.used_tables.append(UsedTable(path.value, sheet, names))

    @property
    def used(self) -> list[int]:
        """The positions of all the columns that are named and found."""
        positions = {column.position for columns in self._found.values() for column in columns}
        return sorted(position for position in positions if position is not None)

    def all(self, option: str) -> list[TableColumn]:
        return self._found[option]

    def position(self, option: str) -> int | None:
        return self._found[option][0].position if self._found[option] else None

    def only(self, positions: Sequence[int]) -> "TableColumns":
        """The same table with just the rows at these positions."""
        other = copy(self)
        other.sheet = self.sheet and self.sheet.only(positions)
        return other

    def _open(
        self, options: Options, wanted: list[str], numbers: tuple[str, ...], may_have_totals: bool
    ) -> Sheet | None:
        context, path = self._context, self.path
        name, stated = beside(path.span.source.name, path.value), read_options(context, options)
        if not is_text_encoding(stated.encoding or "utf-8"):
            return None
        title = options.single("sheet", NAME_KINDS, "a sheet's name")
        stated = replace(stated, sheets=title and (title.text,), decimal=self.decimal)
        stated = replace(
            stated,
            keeps_rest=stated.keeps_rest or may_have_totals,
            may_be_numbers=numbers,
            has_wildcards=True,
        )
        try:
            if isinstance(other := context.files.table(path.value, name), bytes):
                format = "parquet" if other.startswith(b"PAR1") else "jsonl"
                sheet = Sheet(name, other, stated, wanted, format, path.span)
            else:
                sheet = Sheet(name := other, context.files.read_table(other), stated, wanted, None, path.span)
        except FileError as error:
            self._report(error)
        except (OSError, ValueError) as error:
            context.report(messages.UNREADABLE_FILE, path.span, name=name, cause=reason(error))
        else:
            if len(sheet.fitting_sheets) > 1:
                read, *others = sheet.fitting_sheets
                context.report(WHICH_SHEET, path.span, table=name, read=read, others=listed(others))
            return sheet
        return None

    def _report(self, error: FileError) -> None:
        if not isinstance(error, Misread):
            hint = _for_a_table(error.hint)
            self._context.report(messages.UNREADABLE_TABLE, self.path.span, cause=error.message, hint=hint)
            return
        lines = [
            f"{each.purpose}, write `{each.name}: {each.value}` in the table's block"
            for each in error.remedies
        ]
        self._context.report(
            messages.AMBIGUOUS_TABLE, self.path.span, cause=error.message, hint="; ".join(lines) or None
        )

    def _read(self, sheet: Sheet, struck_rows: str) -> None:
        context = self._context
        sheet.read(self.used)
        for number, bad in sheet.bad_rows:
            bad.fault.hint = _for_a_table(bad.fault.hint)
            span = sheet.line_span(number, str(bad.fields.get(RAW, "")))
            context.report_fault(messages.BAD_ROW, span, bad.fault)
        if struck_rows != "count":
            self._leave_out_struck(sheet, is_meant=struck_rows == "skip")
        if self.sheet and self.used and not self.sheet.lines and not sheet.bad_rows:
            context.report(messages.EMPTY_TABLE, self.path.span, table=sheet.shown)

    def _leave_out_struck(self, sheet: Sheet, is_meant: bool) -> None:
        """A row is struck through if a cell that the rules read is."""
        cells = sheet.struck_cells()
        rows = {position for position, _, is_whole in cells if is_whole}
        for position, column, _ in cells:
            if position not in rows:
                self._context.report(STRUCK_PART, sheet.cell_span(column, position))
        if rows and not is_meant:
            others = f", like {counted(len(rows) - 1, 'other')}" if len(rows) > 1 else ""
            self._context.report(STRUCK_ROW, sheet.row_span(min(rows)), others=others)
        if rows:
            self.sheet = sheet.only([at for at in range(len(sheet.lines)) if at not in rows])

    def _find(self, option: nodes.OptionValue, matches: dict[str, list[str]]) -> TableColumn:
        name, span = option.word.text, option.word.span
        if self.sheet is None:
            return TableColumn(option, None)
        if len(found := matches[name]) == 1:
            return TableColumn(option, self.sheet.columns.index(found[0]))
        meant = None if found else nearest(name, self.sheet.columns)
        hint = f"did you mean {listed(found or [meant or ''])}?"
        if not (found or meant):
            hint = f"it has {listed(self.sheet.columns, 'and') or 'no header'}"
        details = {
            "table": self.sheet.shown,
            "row": max(self.sheet.header_row, 1),
            "name": name,
            "hint": hint,
        }
        self._context.report(
            messages.MISSING_COLUMN, span, fix=Edit(span, written_name(meant)) if meant else None, **details
        )
        return TableColumn(option, None)
