"""Binding an input to the rules: which column each name stands for."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from rulelang.formats.base import ERROR_FIELDS, RAW, BadRecord, Batch, Reader
from rulelang.formats.read_log import DataWarning
from rulelang.interpreter.binder import Binder, BoundRecord, headings_of
from rulelang.ir.statements import Program, field_patterns
from rulelang.runtime.column_names import ColumnMatch, refuse_paths_into_lists
from rulelang.runtime.places import Places
from rulelang.values.paths import Record
from rulelang.values.text import SPACES
from rulelang.wording import loose


def wanted_fields(program: Program) -> list[str]:
    """The fields that a header must hold."""
    return [path[0] for path, read in program.reads.items() if len(path) == 1 and read.required]


class BoundInput:
    """An open input, with the column that each name of the rules stands for.

    `constants` are fields from the names of its folders. `spellings` is shared by the inputs of a run, so
    that headings which differ only in letter case, spaces, `_` or `-` are one column.
    Raises RulesError if a field is missing.
    """

    def __init__(
        self,
        program: Program,
        name: str,
        reader: Reader,
        typed: bool = False,
        constants: Mapping[str, str | None] | None = None,
        spellings: dict[str, str] | None = None,
    ) -> None:
        self.name = name
        self.reader = reader
        self.typed = typed  # the output is another format, so declared fields leave as their type
        self.sources: dict[str, str] = {}  # the input's own spelling, where that of the rules differs
        self.columns: tuple[str, ...] | None = None
        self.warnings: list[DataWarning] = []
        self.unread: Iterator[Batch] = iter(())  # what the last taker of `batches` has left
        found = reader.columns or ()
        self.is_errors_file = all(field in found for field in ERROR_FIELDS)
        own = [column for column in found if not (self.is_errors_file and column in (*ERROR_FIELDS, RAW))]
        added = {key: value for key, value in (constants or {}).items() if key not in found}
        aliased = [field for field in program.declared or () if field.other_names]
        if own:
            match = ColumnMatch(
                program, name, [*own, *added], reader.labels, reader.cells, self.is_errors_file
            )
            self.sources = {field: column for field, column in match.columns.items() if field != column}
            self.warnings = match.warnings
        by_column = {column: field for field, column in self.sources.items()}
        refuse_paths_into_lists(program, {by_column.get(c, c): type for c, type in reader.types.items()})
        if spellings is not None:
            by_column |= self._alike([column for column in own if column not in by_column], spellings)
        # A field with other names comes out under its declared one.
        renamed = {field.path[0] for field in aliased if len(field.path) == 1}
        self.headings = {field: column for field, column in self.sources.items() if field not in renamed}
        # What `fields matching` sees besides a name. A repeated heading is there without its number.
        has_patterns = bool(field_patterns(program.body))
        self.spellings = {**reader.labels, **self.sources} if has_patterns else {}
        self.names = tuple(by_column.get(column, column) for column in found)
        self.constants = {by_column.get(key, key): value for key, value in added.items()}
        self.other_names = [
            field for field in aliased if not own or self.is_errors_file or len(field.path) > 1
        ]
        self.bind = Binder.of_program(program) if reader.columns is None else Binder((), self.other_names)
        if reader.columns is None and self.constants:
            self.constants = Binder(program.visible_fields).bound(self.constants)
        if reader.columns is not None:
            present = [by_column.get(column, column) for column in own or wanted_fields(program)]
            merged = {
                other for field in self.other_names if len(field.path) == 1 for other in field.other_names
            }
            optional = [field.path[0] for field in program.declared or () if field.optional]
            self.columns = tuple(
                name for name in dict.fromkeys([*present, *self.constants, *optional]) if name not in merged
            )

    def _alike(self, columns: Sequence[str], spellings: dict[str, str]) -> dict[str, str]:
        """By column: the name that an earlier input has for it, in another spelling."""
        found, alike = {}, Counter(map(loose, self.reader.columns or ()))
        earlier = {loose(name): name for name in reversed(spellings.values())}
        present = set(self.reader.columns or ())
        for column in columns:
            # Of two such headings in one file, neither stands for the other.
            own = column.strip(SPACES)
            if own not in spellings and alike[loose(column)] == 1:
                spellings[own] = earlier.get(loose(own), column)
            first = spellings.setdefault(own, column)
            if first not in present and first not in self.sources:
                found[column], self.sources[first] = first, column
        return found

    def batches(self) -> Iterator[Batch]:
        self.unread = self.reader.batches(self.names)
        return self.unread

    def places(self, batch: Batch, rows_before: int) -> Places:
        return Places(batch, self.name, rows_before)

    def records(self, batch: Batch) -> Iterator[Record | BadRecord]:
        if batch.parts:
            return (record for bound, part in batch.parts for record in bound.records(part))
        return map(self.adapted, batch.records()) if self.adapts else batch.records()

    @property
    def adapts(self) -> bool:
        """Whether the rules may take a record otherwise than the reader gives it."""
        return self.columns is None or bool(
            self.is_errors_file or self.constants or self.other_names or self.spellings
        )

    def adapted(self, record: Record | BadRecord) -> Record | BadRecord:
        """A record of the reader as the rules take it."""
        record = self.bind(record)
        if not ((self.constants or self.spellings) and isinstance(record, dict)):
            return record
        added = {name: value for name, value in self.constants.items() if name not in record}
        headings = headings_of(record)
        return (
            BoundRecord(record | added, headings, self.spellings)
            if headings or self.spellings
            else record | added
        )
