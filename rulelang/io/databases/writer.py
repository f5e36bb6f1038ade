"""The writer of one table, which it makes if that is not there."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cache
from typing import Any, ClassVar

from msgspec.structs import replace

from rulelang.formats.base import OutputChunk, OutputField, OutputSchema, Writer
from rulelang.formats.databases.base import Column
from rulelang.formats.errors import FileError
from rulelang.io.databases.base import Database, Fitter, Table
from rulelang.io.databases.names import column_names, matching
from rulelang.values.convert import from_python
from rulelang.values.errors import EvalError
from rulelang.values.json_text import describe, to_json
from rulelang.values.lookup import kind_of
from rulelang.values.paths import Record, named
from rulelang.values.types import NAMED, TEXT
from rulelang.wording import listed, loose

_ONE_KIND = ("text", "null", "number", "boolean", "moment", "date", "list", "record")


class Target:
    """The table of one port. `found` is the one that was there before the run."""

    def __init__(self, database: Database, name: str, found: Table | None) -> None:
        self.database, self.found = database, found
        self.name = found.name if found else name
        self.shown = database.shown(self.name)
        self.keys: Sequence[Column] = ()  # of `unique`, where rows are there
        self.is_replayed = False  # its records were spooled, so it is too late for a record error
        self.fitter_of = cache(self._fitter_of)

    def _fitter_of(self, heading: str) -> Fitter:
        """For a record that comes before the columns are known."""
        column = matching(heading, self.found.columns) if self.found else None
        field = OutputField(heading, source=heading if loose(heading) in self.database.declared else None)
        return self.database.fitter(field, column.type if column else self.database.new_type(field))

    def columns_for(self, schema: OutputSchema) -> list[Column]:
        """The column of each field, for which it makes the table or adds to that of `errors`."""
        database, found = self.database, self.found
        names = column_names(database, self.shown, [field.heading for field in schema.fields], schema.lenient)
        there = [matching(name, found.columns, names) if found else None for name in names]
        columns = [
            column or Column(name, database.new_type(field))
            for name, field, column in zip(names, schema.fields, there, strict=True)
        ]
        new = [column for column, old in zip(columns, there, strict=True) if not old]
        if not found and columns:
            database.create(Table(self.name, columns))
        elif found and schema.lenient:  # what an error record has depends on the input
            for column in new:
                database.add_column(self.name, column)
        elif found:
            self._refuse_other_columns(found, columns, new, schema.is_open)
        return columns

    def _refuse_other_columns(
        self, found: Table, columns: Sequence[Column], new: Sequence[Column], is_open: bool
    ) -> None:
        unfilled = [c.name for c in found.columns if not (c in columns or c.has_default or c.is_generated)]
        if new:
            cause = f"it has no column {listed(column.name for column in new)}"
            hint = "add it to the table, or `drop` the field"
        elif generated := [column.name for column in columns if column.is_generated]:
            cause, hint = f"it works out {listed(generated, 'and')} itself", "`drop` the field"
        elif unfilled and not is_open:  # where records make the columns, one that they all lack is null
            cause = f"the records have no field {listed(unfilled)}"
            hint = "`set` it, if need be to null, or give the column a default"
        else:
            return
        if "_rules" in (*unfilled, *[column.name for column in new]):
            hint = "pass --trace in every run that writes it, or in none"
        raise FileError(f"cannot write {self.shown}: {cause}", hint)


class TableWriter(Writer):
    """A writer of rows. A run asks a writer's class what it can hold, so each table has its own subclass."""

    needs = "types"
    keeps_native_types = True
    target: ClassVar[Target]

    def __init__(self, schema: OutputSchema) -> None:
        database = self.target.database
        self.columns = self.target.columns_for(schema)
        fields = [
            field
            if database.holds_as_is(field.native_type, column.type)
            else replace(field, native_type=None)
            for field, column in zip(schema.fields, self.columns, strict=True)
        ]
        super().__init__(replace(schema, fields=tuple(fields)))
        self.fitters = {
            field.heading: database.fitter(field, column.type, schema.lenient)
            for field, column in zip(fields, self.columns, strict=True)
            if not field.native_type
        }

    @classmethod
    def of(cls, target: Target) -> "type[TableWriter]":
        return type(cls.__name__, (cls,), {"target": target})

    @classmethod
    def validate(cls, record: Record) -> None:
        for heading, value in record.items():
            _fitted(heading, cls.target.fitter_of(heading), value)

    @classmethod
    def read_back(cls, value: Any, schema: OutputSchema) -> Any:
        target = cls.target
        own = [each for each in target.keys if any(matching(f.heading, [each]) for f in schema.fields)]
        return target.database.key_form(value, [each.type for each in own or target.keys])

    @classmethod
    def _typed_fields(cls, schema: OutputSchema) -> list[OutputField]:
        """Those whose new column will hold only values of one type."""
        every = () if cls.target.found or schema.lenient else schema.fields
        return [f for f in every if not f.native_type and (cls.target.database.needs_types or f.is_integer)]

    @classmethod
    def knows_types(cls, schema: OutputSchema) -> bool:
        return all(field.type.kind in _ONE_KIND for field in cls._typed_fields(schema))

    @classmethod
    def fitted(cls, schema: OutputSchema, records: Iterator[Record]) -> tuple[OutputSchema, list[str]]:
        cls.target.is_replayed = True
        kinds = {field.heading: set[str]() for field in cls._typed_fields(schema)}
        for record in records if kinds else ():
            for heading, found in kinds.items():
                found.add(_kind(record.get(heading)))
        fields = tuple(_settled(field, kinds.get(field.heading, set()) - {"null"}) for field in schema.fields)
        return replace(schema, fields=fields), [
            f"{named((field.heading,))} is written as text, as no other one type holds all its values"
            for field in fields
            if field.type is TEXT and kinds.get(field.heading, set()) - {"null", "text"}
        ]

    def row(self, record: Record) -> list[Any]:
        try:
            return [_fitted(heading, fit, record.get(heading)) for heading, fit in self.fitters.items()]
        except EvalError as fault:
            if not (self.schema.lenient or self.target.is_replayed):
                raise
            message = f"cannot write {self.target.shown}: {describe(fault, 'a value')}"
            raise FileError(message, "make that column one of text") from None

    def whole_rows(self, chunk: OutputChunk) -> Sequence[Sequence[Any]]:
        """The rows, with the cells that pass through from the input."""
        if len(self.fitters) == len(self.columns):
            return chunk.rows
        made, own = iter(zip(*chunk.rows, strict=True)), chunk.passthrough_columns
        nulls = [self.target.fitter_of("")(None)] * len(chunk.rows)
        columns = [own.get(f.source, nulls) if f.native_type else next(made) for f in self.schema.fields]
        return list(zip(*columns, strict=True))

    def write(self, chunk: OutputChunk) -> None:
        if chunk.rows and not self.columns:
            raise FileError(f"cannot write {self.target.shown}: the records have no fields")
        if rows := chunk.encoded or (chunk.rows and self.whole_rows(chunk)):
            self.target.database.insert(self.target.name, [column.name for column in self.columns], rows)

    def finish(self) -> None:
        self.notes = list(self.target.database.notes)
        self.target.database.notes.clear()


def _fitted(heading: str, fit: Fitter, value: Any) -> Any:
    try:
        return fit(value)
    except EvalError as fault:
        fault.subject = named((heading,))
        raise


def _kind(value: Any) -> str:
    """The kind of a value, where a whole number of 64 bits is one apart."""
    try:
        value = from_python(value)
    except EvalError:
        return "text"
    if isinstance(value, list | dict) and "\\u0000" in to_json(value):  # jsonb cannot hold that
        return "text"
    if isinstance(value, Decimal) and value == value.to_integral_value() and -(2**63) <= value < 2**63:
        return "integer"
    return "null" if value is None else kind_of(value)


def _settled(field: OutputField, kinds: set[str]) -> OutputField:
    """The field with the type that holds values of all these kinds."""
    if not kinds:
        return field
    if kinds <= {"integer", "number"}:
        return replace(field, type=NAMED["number"], is_integer=field.is_integer and "number" not in kinds)
    kind = min(kinds) if len(kinds) == 1 or kinds == {"list", "record"} else "text"
    return replace(field, type=NAMED[kind], is_integer=False)
