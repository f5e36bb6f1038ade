"""Matching the names in the rules to the columns of an input."""

from collections.abc import Mapping, Sequence

from rulelang.diagnostics import Diagnostic, Edit, Message, RulesError
from rulelang.formats.grid.header import matching_columns
from rulelang.formats.read_log import DataWarning
from rulelang.interpreter.binder import loose_writes, matching_writes
from rulelang.ir.statements import Program
from rulelang.source import Span
from rulelang.syntax.words import text_literal, written_name
from rulelang.values.types import Type
from rulelang.wording import list_hint, listed, loose, nearest

MISSING_FIELD = Message("missing-field", "{input} has no field `{name}`")
AMBIGUOUS_FIELD = Message(
    "missing-field", "in {input}, `{name}` could be {columns}", "write the one that you mean exactly as it is"
)
INTO_A_LIST = Message("missing-field", "the path `{name}` runs into a list, so it is always null")
NEVER_BLANK = Message(
    "empty-text",
    'an empty cell of {input} is null, so `{name}` is never `""`',
    "write `is empty` or `is not empty`",
)
TWO_NAMES = Message(
    "missing-field",
    "{input} has {columns}, and each is a name of `{name}`",
    "take one of them out of `from`, or of the file",
)


class ColumnMatch:
    """The column that each name stands for. Raises RulesError if one that is read has none, or several.

    `labels` has the headings that are repeated. In an errors file, a field may stand under two of its names.
    """

    def __init__(
        self,
        program: Program,
        input: str,
        columns: Sequence[str],
        labels: Mapping[str, str],
        cells: bool,
        is_errors_file: bool,
    ) -> None:
        self.columns: dict[str, str] = {}  # by name
        self.warnings: list[DataWarning] = []
        self._program, self._input, self._labels = program, input, labels
        self._faults: list[Diagnostic] = []
        others = {
            field.path[0]: field.other_names for field in program.declared or () if len(field.path) == 1
        }
        read = program.visible_fields
        matched = matching_columns([*read, *(other for names in others.values() for other in names)], columns)
        in_doubt = cells and not any(matched.values())
        for name in read:
            found = [matched[each] for each in (name, *others.get(name, ())) if matched[each]]
            span = program.reads[name,].span
            if len(found) > 1 and not is_errors_file:
                self._fail(TWO_NAMES, span, name, columns=listed([each[0] for each in found], "and"))
            elif found and len(found[0]) > 1:
                self._fail(AMBIGUOUS_FIELD, span, name, columns=listed(found[0]))
            elif found:
                self.columns[name] = found[0][0]
            elif (
                not self._refuse_repeated(name, span, *others.get(name, ())) and program.reads[name,].required
            ):
                self._lacks(
                    name, span, [column for column in columns if column not in read], columns, in_doubt
                )
        for name, span in program.blank_tests.items() if cells else ():
            self._fail(NEVER_BLANK, span, name)
        self._match_writes([column for column in columns if column not in self.columns.values()])
        if self._faults:
            raise RulesError(self._faults)

    def _fail(self, message: Message, span: Span, name: str, **details: object) -> None:
        self._faults.append(message.at(span, input=self._input, name=name, **details))  # type: ignore[arg-type]

    def _refuse_repeated(self, name: str, span: Span, *others: str) -> bool:
        names = set(map(loose, (name, *others)))
        if repeated := [
            column for column, label in self._labels.items() if loose(label) in names and label.strip()
        ]:
            self._fail(AMBIGUOUS_FIELD, span, name, columns=listed(repeated))
        return bool(repeated)

    def _lacks(
        self, name: str, span: Span, free: Sequence[str], columns: Sequence[str], in_doubt: bool
    ) -> None:
        if flat := next((each for each in free if loose(each).startswith(f"{loose(name)}.")), None):
            hint = f"the dot is a part of the heading, so write it in backticks: {written_name(flat)}"
            self._fail(MISSING_FIELD, span, name, hint=hint)
            return
        # What was taken for the header may be a record, of which rules that mask show nothing.
        shown = () if in_doubt and self._program.conceals else columns
        meant = nearest(name, shown)
        hint = f"did you mean `{meant}`?" if meant else _what_it_has(shown, in_doubt)
        if not (meant or in_doubt) and self._program.declared and free:
            hint += (
                f"; declare it with `from {text_literal(free[0])}` if "
                "it has another name here, or as `optional`"
            )
        self._fail(
            MISSING_FIELD, span, name, hint=hint, fix=Edit(span, written_name(meant)) if meant else None
        )

    def _match_writes(self, free: Sequence[str]) -> None:
        writes = self._program.writes
        for name, found in matching_writes(loose_writes(self._program), writes, free).items():
            if len(found) == 1 and found[0] != name:
                self.columns[name] = found[0]
                self.warnings.append(loose_write(self._program, self._input, name, found[0]))
            elif len(found) > 1:
                self._fail(AMBIGUOUS_FIELD, writes[name].span, name, columns=listed(found))
            elif not found and name not in free:
                self._refuse_repeated(name, writes[name].span)


def refuse_paths_into_lists(program: Program, types: Mapping[str, Type]) -> None:
    """`types` are those of an input's fields, by the rules' names. Raises RulesError."""
    for path, read in program.reads.items():
        type = types.get(path[0])
        for name in path[1:-1]:
            type = type and dict(type.fields).get(name)
        if len(path) > 1 and read.required and type and type.item:
            hint = list_hint(".".join(path[:-1]), path[-1])
            raise RulesError([INTO_A_LIST.at(read.span, name=".".join(path), hint=hint)])


def loose_write(program: Program, input: str, name: str, column: str) -> DataWarning:
    place = program.writes[name].span.place
    message = f"{input}: the rule at {place} writes `{name}` into the column `{column}`"
    hint = f"write {written_name(column)} or declare the field; for a new column, choose another name"
    return DataWarning("loose-write", message, hint)


def _what_it_has(columns: Sequence[str], in_doubt: bool) -> str:
    flags = (
        "; if that is not its header, see `file { header: N }`, --header-row, --no-header and --delimiter"
        if in_doubt
        else ""
    )
    has = f"it has {listed([column[:60] for column in columns], 'and')}"
    return (has if columns else "`rulelang init` shows its fields") + flags
