"""Binding an input to the rules: which column each name stands for."""

from collections.abc import Iterator

from rulelang.diagnostics import Diagnostic, Edit, Message, RulesError
from rulelang.formats.common.base import RAW, BadRecord, Batch, Reader
from rulelang.formats.common.header import matching_columns
from rulelang.ir.statements import Program
from rulelang.runtime.places import Places
from rulelang.syntax.words import written_name
from rulelang.values.errors import EvalError
from rulelang.values.paths import Record
from rulelang.wording import listed, nearest

ERROR_FIELDS = ("_error", "_rule", "_file", "_row")

MISSING_FIELD = Message("missing-field", "{input} has no field `{name}`")
AMBIGUOUS_FIELD = Message(
    "missing-field", "in {input}, `{name}` could be {columns}", "write the one that you mean exactly as it is"
)

_STILL_RAW = "this record is still only the text in `_raw`"


def wanted_fields(program: Program) -> list[str]:
    """The fields that a header must hold."""
    return [path[0] for path, read in program.reads.items() if len(path) == 1 and read.required]


def without_error_fields(record: Record) -> Record | BadRecord:
    """A record of an errors file as it first came in; any other record as it is."""
    if "_error" not in record or not all(name in record for name in ERROR_FIELDS):
        return record
    fields = {name: value for name, value in record.items() if name not in (*ERROR_FIELDS, RAW)}
    if record.get(RAW) is not None and all(value is None for value in fields.values()):
        return BadRecord.of_text(record[RAW], EvalError(_STILL_RAW, hint="move its values into their fields"))
    return fields


class BoundInput:
    """An open input, with the column that each name of the rules stands for.

    Raises RulesError if it lacks a field that the rules read.
    """

    def __init__(self, program: Program, name: str, reader: Reader, typed: bool = False) -> None:
        self.name = name
        self.reader = reader
        self.typed = typed  # the output is another format, so declared fields leave as their type
        self.headings: dict[str, str] = {}  # the input's own spelling, where that of the rules differs
        self.columns: tuple[str, ...] | None = None
        found = reader.columns or ()
        self.is_errors_file = all(field in found for field in ERROR_FIELDS)
        own = [column for column in found if not (self.is_errors_file and column in (*ERROR_FIELDS, RAW))]
        if own:
            self._match(program, own)
        by_heading = {heading: field for field, heading in self.headings.items()}
        self.names = tuple(by_heading.get(column, column) for column in found)
        if reader.columns is not None:
            self.columns = tuple(by_heading.get(column, column) for column in own or wanted_fields(program))

    def _match(self, program: Program, columns: list[str]) -> None:
        faults: list[Diagnostic] = []
        read = [path[0] for path in program.reads if len(path) == 1]
        matched = matching_columns(read, columns)
        for name, matches in matched.items():
            use = program.reads[name,]
            if len(matches) > 1:
                faults.append(
                    AMBIGUOUS_FIELD.at(use.span, input=self.name, name=name, columns=listed(matches))
                )
            elif matches and matches[0] != name:
                self.headings[name] = matches[0]
            elif use.required and not matches:
                meant = nearest(name, columns)
                in_doubt = self.reader.cells and not any(matched.values())
                hint = f"did you mean `{meant}`?" if meant else _what_it_has(columns, in_doubt)
                fix = Edit(use.span, written_name(meant)) if meant else None
                faults.append(MISSING_FIELD.at(use.span, input=self.name, name=name, hint=hint, fix=fix))
        if faults:
            raise RulesError(faults)

    def batches(self) -> Iterator[Batch]:
        return self.reader.batches(self.names)

    def places(self, batch: Batch, rows_before: int) -> Places:
        return Places([0], [self.name], rows_before)

    def records(self, batch: Batch) -> Iterator[Record | BadRecord]:
        if self.columns is not None and not self.is_errors_file:
            return batch.records()
        return (
            record if isinstance(record, BadRecord) else without_error_fields(record)
            for record in batch.records()
        )


def _what_it_has(columns: list[str], in_doubt: bool) -> str:
    if any("\0" in column for column in columns):
        return "its header holds null characters: for UTF-16, pass --encoding utf-16-le"
    flags = "; if that is not its header, see --header-row, --no-header and --delimiter" if in_doubt else ""
    return f"it has {listed([column[:60] for column in columns], 'and')}{flags}"
