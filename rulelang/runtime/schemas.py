"""The columns of each output, from the inputs' columns and the rules."""

from collections.abc import Container, Mapping, Sequence
from functools import cached_property
from typing import Any

from rulelang.formats.base import ERROR_FIELDS, RAW, OutputField
from rulelang.interpreter.binder import Binder
from rulelang.ir import trace
from rulelang.ir.layout import ANY_OTHER_FIELD, Layout, merged
from rulelang.ir.origins import as_declared
from rulelang.ir.statements import (
    Assign,
    Drop,
    Keep,
    Program,
    Rename,
    Spawn,
    Split,
    Update,
    paths_written,
    statements_in,
)
from rulelang.runtime.binding import BoundInput
from rulelang.values.paths import Record
from rulelang.values.selectors import CONTAINERS
from rulelang.values.types import ANY, NULL, TEXT, Type, widest

PORT_FIELD = "_port"


def clear_of_error_fields(name: str, others: Container[str]) -> str:
    """An input's own `_row` must not be lost under ours, so it gets one more underscore."""
    return _underscored(name, others) if name in (*ERROR_FIELDS, RAW) else name


def _underscored(name: str, others: Container[str]) -> str:
    name = "_" + name
    return _underscored(name, others) if name in others else name


def _agreed(values: Sequence[Any]) -> Any:
    """The value that all are, if there is one. An Arrow field raises when it is compared with None."""
    return values[0] if values and all(each is not None and each == values[0] for each in values) else None


class OutputSchemas:
    """The schema of each output of a run. Its inputs share one set of columns, in their first order.

    With `is_fixed`, no column waits for the records: neither a type for its values, nor `_raw` for a bad row.
    """

    def __init__(
        self, program: Program, layout: Layout, inputs: Sequence[BoundInput], is_fixed: bool = False
    ) -> None:
        self.layout = layout
        self.inputs_known = all(bound.columns is not None for bound in inputs)
        self.typed = any(bound.typed for bound in inputs)
        self.is_fixed = is_fixed
        self.has_raw = is_fixed and any(bound.is_errors_file and RAW in bound.names for bound in inputs)
        self.metadata = _agreed(
            [each and each.metadata for each in (bound.reader.native_schema for bound in inputs)]
        )
        self.key_spellings: dict[str, str] = {}  # by name: the records' first key, where that differs
        self._binder = Binder.of_program(program)
        self._labels: dict[str, str] = {}
        self._native_fields: dict[str, Any] = {}
        self._program = program
        self._bound_inputs = inputs
        self._inputs: dict[str, Type] = {}
        self._headings: dict[str, str] = {}
        self._spellings = {name: own for bound in reversed(inputs) for name, own in bound.spellings.items()}
        self._native_types: dict[str, Any] = {}
        self._all_native = all(bound.reader.native_types for bound in inputs)
        self._declared = {
            field.path[0]: field.type if len(field.path) == 1 else ANY for field in program.declared or ()
        }
        for bound in inputs:
            places = {name: at for at, name in reversed(list(enumerate(bound.names)))}
            for name in bound.columns or ():
                reader, column = bound.reader, bound.sources.get(name, name)
                self._headings.setdefault(name, bound.headings.get(name, name))
                if column in reader.labels and (name in bound.headings or name == column):
                    self._labels.setdefault(name, reader.labels[column])
                lacking = TEXT if name in bound.constants else self._declared.get(name, ANY)
                self._add(name, reader.types.get(column, ANY) if name in places else lacking, bound.typed)
                native = reader.native_types.get(column)
                field = reader.native_schema.field(places[name]) if native and reader.native_schema else None
                self._native_fields[name] = _agreed([self._native_fields.get(name, field), field])
                self._native_types[name] = _agreed([self._native_types.get(name, native), native])

        for bound in inputs if len(inputs) > 1 else ():
            # A column that an input lacks has nulls.
            self._native_fields |= dict.fromkeys(self._native_fields.keys() - bound.names)

    def _add(self, name: str, type: Type, typed: bool) -> None:
        if typed and name in self._declared:
            declared = self._declared[name]
            type = ANY if declared.kind == "any" else as_declared(type, declared)
        self._inputs[name] = widest(self._inputs.get(name, NULL), type)

    def add_keys(self, keys: Mapping[str, str | None], bound: BoundInput) -> None:
        """Note the fields of records that each have their own, with any other spelling that they have."""
        for name, spelling in keys.items():
            if spelling and name not in self._inputs:
                self._labels[name] = self.key_spellings[name] = spelling
            self._add(name, ANY, bound.typed)

    def is_settled(self, ports: Sequence[str]) -> bool:
        """Whether these ports' columns are known before any record is."""
        if self.inputs_known:
            return True
        names = self.layout.names((ANY_OTHER_FIELD,))
        return not any(ANY_OTHER_FIELD in names[port] for port in ports)

    def waits_for_sums(self, ports: Sequence[str]) -> bool:
        """Whether these are totals, whose types wait for their values, as a sum can outgrow an integer."""
        return not self.is_fixed and set(ports).isdisjoint(self._program.ports)

    def names(self, port: str, record: Record | None = None) -> Sequence[tuple[str, str]]:
        """The name and the heading of each of a port's fields."""
        keys = tuple(self._inputs if record is None else record)
        renames = {} if record is None else self._binder.renames(keys)
        own = self._binder.headings(renames)
        spellings = self._spellings | (self.key_spellings if record is None else own)
        names = self.layout.names(tuple(renames.get(key, key) for key in keys), spellings)[port]
        return list(zip(names, self._headed(names, own), strict=True))

    def _headed(self, names: Sequence[str], own: Mapping[str, str]) -> list[str]:
        """The input's spelling, unless the rules have made another field of just that name."""
        taken, headings = set(names), {**self._headings, **own}
        found = [name if (heading := headings.get(name, name)) in taken else heading for name in names]
        if trace.FILE not in taken:
            return found
        ours = trace.HEADINGS
        return [
            _underscored(each, found) if each in ours.values() else ours.get(each, each) for each in found
        ]

    def fields(
        self, ports: Sequence[str], with_port: bool, keeps_native_types: bool
    ) -> tuple[OutputField, ...]:
        inputs = self._inputs
        if not self.inputs_known and self.is_settled(ports):
            typed = all(bound.typed for bound in self._bound_inputs)
            read = [path[0] for path in self._program.reads]
            inputs = {name: self._declared.get(name, ANY) if typed else ANY for name in read}
        by_port = self.layout.columns(inputs, self.is_fixed, self._spellings | self.key_spellings)
        columns = merged(by_port[port] for port in ports)
        native_types = self._native_types if keeps_native_types and self._all_native else {}
        fields = [OutputField(PORT_FIELD, TEXT)] if with_port else []
        for (name, column), heading in zip(columns.items(), self._headed(list(columns), {}), strict=True):
            # In a stream of several ports, a column is the input's own only if no port lacks it.
            source = column.source if all(name in by_port[port] for port in ports) else None
            native = native_types.get(source or "")
            is_integer = not native and column.type == Type("number", scale=0)
            # A column that some way drops or leaves out is no longer required.
            own = (
                self._native_fields.get(source)
                if native and source == name and name not in self._sometimes_gone
                else None
            )
            is_edited = not native and column.type.kind in CONTAINERS and self._keeps_numbers(name)
            edited = native_types.get(name) if is_edited else None
            label = self._labels.get(name)
            fields.append(OutputField(heading, column.type, source, native, is_integer, label, own, edited))
        return tuple(fields)

    def _keeps_numbers(self, name: str) -> bool:
        """Whether the rules put nothing but text into a column."""
        for statement in statements_in(self._program.body):
            if isinstance(statement, Update):
                selectors = statement.selectors
                is_reached = any(each.enters(name) or each.names(name, self._spellings) for each in selectors)
                if is_reached and statement.value and statement.value.type.kind != "text":
                    return False
            elif any(path[0] == name for path in paths_written(statement)) and not (
                isinstance(statement, Assign) and statement.write.value.type.kind == "text"
            ):
                return False
        return True

    @cached_property
    def _sometimes_gone(self) -> set[str]:
        """The input's fields that some way through the rules removes."""
        gone: set[str] = set()
        for statement, columns in self.layout.schemas(self._inputs):
            gone |= self._inputs.keys() - columns.keys()
            if isinstance(statement, Drop | Keep | Rename | Update | Split | Spawn):
                gone |= columns.keys() - self.layout.names_after(statement, columns)
        return gone

    def headings(self, ports: Sequence[str], with_port: bool) -> tuple[OutputField, ...]:
        """As `fields`, without the types, which take a walk through every row of every rule table."""
        if with_port:  # only that walk knows how the fields of several ports interleave
            return self.fields(ports, with_port, False)
        return tuple(
            OutputField(heading, label=self._labels.get(name)) for name, heading in self.names(ports[0])
        )

    def error_heading(self, name: str) -> str:
        return clear_of_error_fields(self._headings.get(name, name), self._inputs)

    def error_fields(self) -> tuple[OutputField, ...]:
        native_types = self._native_types if self._all_native else {}
        fields = [
            OutputField(
                self.error_heading(name),
                ANY,
                name,
                native_types.get(name),
                label=self.key_spellings.get(name),
            )
            for name in self._inputs
        ]
        fields += [OutputField(RAW, TEXT)] if self.has_raw else []
        return (
            *(() if self._program.short_errors else fields),
            *(OutputField(name, TEXT) for name in ERROR_FIELDS[:-1]),
            OutputField(ERROR_FIELDS[-1], is_integer=True),
        )
