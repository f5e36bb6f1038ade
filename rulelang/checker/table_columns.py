"""Opening the rule table of a `case` or a `spawn`, and finding the columns that its options name."""

from msgspec import Struct

from rulelang.checker import messages
from rulelang.checker.context import Context
from rulelang.checker.files import beside
from rulelang.checker.options import Options
from rulelang.checker.table_where import cell_name
from rulelang.diagnostics import Edit, Message
from rulelang.formats.errors import FileError, reason
from rulelang.formats.grid.header import matching_columns
from rulelang.formats.options import ReadOptions, is_text_encoding
from rulelang.source import Span
from rulelang.syntax import nodes
from rulelang.syntax.words import written_name
from rulelang.tables.sheet import Sheet
from rulelang.wording import listed, nearest

WHICH_SHEET = Message(
    "which-sheet",
    "the sheet `{read}` of {table} is read, but {others} could be meant too",
    'name the sheet, as in `sheet: "{read}"`',
    "warning",
)

_NAME_KINDS = ("word", "field", "text", "number")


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


class TableColumns:
    """An opened rule table, with the columns that each option names."""

    def __init__(self, context: Context, path: nodes.Text, options: Options) -> None:
        self._context = context
        named = {name: self._named(options, name) for name in ("keys", "tests", "copy")}
        for name in ("type", "value", "formula", "weight", "operator", "condition"):
            is_valid = options.single(name, _NAME_KINDS, "the name of one column")
            named[name] = self._named(options, name) if is_valid else []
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
            context.report(
                messages.VALUE_AND_FORMULA,
                options.given[results[1]].span,
                first=results[0],
                second=results[1],
            )
        elif not results:
            context.report(messages.MISSING_OPTION, path.span, wanted="`value:` or `formula:`")
        self.decimal = self._text(options, "decimal", '"." or ","')
        if self.decimal not in (None, ".", ","):
            options.refuse("decimal", '"." or ","')
            self.decimal = None
        wanted = [value.word.text for values in named.values() for value in values]
        self.sheet = self._open(path, options, wanted)
        matches = matching_columns(wanted, self.sheet.columns) if self.sheet else {}
        self._found = {
            name: [self._find(value, matches) for value in values] for name, values in named.items()
        }
        try:
            if self.sheet:
                self.sheet.read(self.used)
        except FileError as error:
            context.report(messages.UNREADABLE_TABLE, path.span, cause=error.message, hint=error.hint)
            self.sheet = None

    @property
    def used(self) -> list[int]:
        """The positions of all the columns that are named and found."""
        positions = {column.position for columns in self._found.values() for column in columns}
        return sorted(position for position in positions if position is not None)

    def all(self, option: str) -> list[TableColumn]:
        return self._found[option]

    def position(self, option: str) -> int | None:
        return self._found[option][0].position if self._found[option] else None

    def _named(self, options: Options, name: str) -> list[nodes.OptionValue]:
        given = options.given[name].values if name in options.given else ()
        values = [
            value
            for value in given
            if isinstance(value, nodes.OptionValue)
            and (name in ("keys", "tests") or not value.expression)
            and (name == "copy" or not value.alias)
        ]
        if len(values) < len(given):
            options.refuse(name, "the names of columns")
        return values

    def _text(self, options: Options, name: str, wanted: str) -> str | None:
        word = options.single(name, _NAME_KINDS, wanted)
        return word.text if word else None

    def _open(self, path: nodes.Text, options: Options, wanted: list[str]) -> Sheet | None:
        context, name = self._context, beside(path.span.source.name, path.value)
        an_encoding = 'the name of an encoding, such as "cp1252"'
        encoding = self._text(options, "encoding", an_encoding) or "utf-8"
        if not is_text_encoding(encoding):
            options.refuse("encoding", an_encoding)
            return None
        title = self._text(options, "sheet", "a sheet's name")
        read_options = ReadOptions(
            encoding=encoding, sheets=None if title is None else (title,), decimal=self.decimal
        )
        try:
            if isinstance(other := context.files.table(path.value, name), bytes):
                format = "parquet" if other.startswith(b"PAR1") else "jsonl"
                sheet = Sheet(name, other, read_options, wanted, format, path.span)
            else:
                sheet = Sheet(name := other, context.files.read(other), read_options, wanted, None, path.span)
        except FileError as error:
            context.report(messages.UNREADABLE_TABLE, path.span, cause=error.message, hint=error.hint)
        except (OSError, ValueError) as error:
            context.report(messages.UNREADABLE_FILE, path.span, name=name, cause=reason(error))
        else:
            if len(sheet.fitting_sheets) > 1:
                read, *others = sheet.fitting_sheets
                context.report(WHICH_SHEET, path.span, table=name, read=read, others=listed(others))
            return sheet
        return None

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
