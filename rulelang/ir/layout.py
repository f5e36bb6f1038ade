"""The schema at each statement and at each port, known before the run.

A port has the input's fields in their order, then the written ones. Their types follow from the input's.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import count, product
from typing import assert_never

from msgspec import Struct
from msgspec.structs import replace

from rulelang.ir import statements as st
from rulelang.ir import trace
from rulelang.ir.expressions import Expr
from rulelang.ir.origins import CARRIED, as_declared, number_of, refined
from rulelang.ir.ports import Total
from rulelang.values.field_patterns import NO_SPELLINGS, Spellings, matches_field
from rulelang.values.numbers import DIVISION_PLACES
from rulelang.values.paths import Path
from rulelang.values.selectors import CONTAINERS, type_named
from rulelang.values.types import (
    ANY,
    DROPPED,
    NEW_RECORD,
    NULL,
    NUMBER,
    SEEN_AS_TEXT,
    TEXT,
    Type,
    list_of,
    widest,
)


class OutputColumn(Struct, frozen=True):
    """A field of a schema."""

    rank: int  # its place among the fields
    type: Type  # as it will be written
    source: str | None  # the input column that it is on every path, untouched or renamed
    seen: Type  # as expressions see it: null for an input field that is hidden from them


Columns = dict[str, OutputColumn]
# Among the input's fields, this stands for those that are not known yet.
ANY_OTHER_FIELD = "\0other"


class Layout:
    """The schemas of a program, for any input fields."""

    def __init__(self, program: st.Program) -> None:
        self._program = program
        self._body = _pruned(program.body)
        self._known_names = lru_cache(maxsize=256)(self._names)

    def names(
        self, inputs: tuple[str, ...], spellings: Spellings = NO_SPELLINGS
    ) -> dict[str, tuple[str, ...]]:
        """Each port's fields."""
        return self._known_names(inputs, *spellings.items())

    def _names(self, inputs: tuple[str, ...], *spellings: tuple[str, str]) -> dict[str, tuple[str, ...]]:
        ports = _SchemaFlow(False, spellings=dict(spellings)).ports(
            self._program, self._body, dict.fromkeys(inputs, ANY)
        )
        return {port: tuple(columns) for port, columns in ports.items()}

    def columns(
        self, inputs: Mapping[str, Type], settled: bool = False, spellings: Spellings = NO_SPELLINGS
    ) -> dict[str, Columns]:
        """Each port's fields with their types. `any` remains where the input's types do not settle it.

        With `settled`, no column can wait for its values, so what a spawn carries counts as numbers.
        """
        return _SchemaFlow(True, settled, spellings).ports(self._program, self._program.body, inputs)

    def names_after(self, statement: st.Statement, before: Columns) -> set[str]:
        """The fields that every record still has after a statement that is no route."""
        if isinstance(statement, st.Spawn):
            statement = replace(statement, keep_parent=False, unmatched="discard")
        return set(_SchemaFlow(typed=False).after(statement, dict(before)) or ())

    def schemas(self, inputs: Mapping[str, Type]) -> list[tuple[st.Statement, Columns]]:
        """Each statement that a record can reach, nested ones too, with the fields that it finds."""
        flow = _SchemaFlow(typed=True)
        flow.schemas = []
        flow.ports(self._program, self._program.body, inputs)
        return flow.schemas


def merged(schemas: Iterable[Columns]) -> Columns:
    """The fields of several paths, or of several ports that share a stream, in order."""
    result: Columns = {}
    paths = list(schemas)
    for schema in paths:
        for name, column in schema.items():
            if (other := result.setdefault(name, column)) is not column:
                result[name] = OutputColumn(
                    min(column.rank, other.rank),
                    widest(column.type, other.type),
                    column.source if column.source == other.source else None,
                    widest(column.seen, other.seen),
                )
    # Where a path has dropped a column, passing the input's through would bring its values back.
    for name in {name for schema in paths for name in result.keys() - schema.keys()}:
        result[name] = replace(result[name], source=None)
    return dict(sorted(result.items(), key=lambda entry: entry[1].rank))


def _pruned(block: st.Block) -> st.Block:
    """The block with only what decides the names of fields, so that a large table is walked once."""
    kept: list[st.Statement] = []
    for statement in block:
        if isinstance(statement, st.Route | st.Case | st.Spawn):
            distinct: dict[object, st.Arm] = {}
            for arm in statement.choice.results if statement.choice.table else statement.choice.arms:
                first = arm.body[0] if len(arm.body) == 1 else None
                ending = first.port if isinstance(first, st.Deliver) else len(arm.body) and id(arm)
                distinct.setdefault((ending, *[write.path for write in arm.writes]), arm)
            arms = [replace(arm, body=_pruned(arm.body)) for arm in distinct.values()]
            kept.append(replace(statement, choice=replace(statement.choice, arms=tuple(arms), table=None)))
        elif not isinstance(statement, st.Bind | st.Require):
            kept.append(statement)
    return tuple(kept)


class _SchemaFlow:
    """One pass through the statements, which carries the schema from each to the next."""

    def __init__(self, typed: bool, settled: bool = False, spellings: Spellings = NO_SPELLINGS) -> None:
        self._spellings = spellings
        self._settled = settled
        self.schemas: list[tuple[st.Statement, Columns]] | None = None
        self._typed = typed
        self._has_nulls = False
        self._ranks = count()
        self._locals: dict[int, Type] = {}
        self._delivered: dict[str, Columns] = {}

    def ports(self, program: st.Program, body: st.Block, inputs: Mapping[str, Type]) -> dict[str, Columns]:
        visible, self._has_nulls = set(program.visible_fields), bool(program.settings.nulls)
        declared = {field.path for field in program.declared or () if field.type == TEXT}
        inputs = {
            n: TEXT if type == SEEN_AS_TEXT and (n,) in declared else type for n, type in inputs.items()
        }
        start = {
            name: OutputColumn(next(self._ranks), type, name, type if name in visible else NULL)
            for name, type in inputs.items()
        }
        self._block(body, dict(start))
        ports = {port: self._delivered.get(port, start) for port in program.ports}
        if program.trace:
            last = {
                name: OutputColumn(next(self._ranks), type, None, NULL) for name, type in trace.TYPES.items()
            }
            ports = {port: columns | last for port, columns in ports.items()}
        return ports | {
            total.name: self._total(total) for total in (program.plan.totals if program.plan else ())
        }

    def _total(self, total: Total) -> Columns:
        schema: Columns = {}
        for at, (path, slot) in enumerate(total.by):
            type = self._locals.get(slot, NULL)
            self._write(schema, path, type.item or ANY if at in total.listed else type)
        for aggregate in total.aggregates:
            if aggregate.name == "count":
                self._locals[aggregate.slot] = number_of(0)
        for name, value in total.fields:
            self._write(schema, (name,), self._type(value, schema))
        return schema

    def _block(self, block: st.Block, schema: Columns) -> Columns | None:
        """The fields of the records that go on below the block, if any do."""
        for statement in block:
            if self.schemas is not None:
                self.schemas.append((statement, dict(schema)))
            after = self.after(statement, schema)
            if after is None:
                return None
            schema = after
        return schema

    def after(self, statement: st.Statement, schema: Columns) -> Columns | None:
        match statement:
            case st.Assign(write=write):
                self._write(schema, write.path, self._type(write.value, schema))
            case st.Bind(slot=slot, value=value):
                self._locals[slot] = self._type(value, schema)
            case st.Drop(paths=paths):
                for path in paths:
                    self._drop(schema, path)
            case st.Update():
                self._update(statement, schema)
            case st.Keep(moves=moves):
                kept: Columns = {}
                for old, new in moves:
                    self._copy(schema, old, kept, new, None)
                return kept
            case st.Rename(old=old, new=new):
                before = dict(schema)
                self._drop(schema, old)
                in_place = before[old[0]].rank if len(old) == 1 and old[0] in before else None
                self._copy(before, old, schema, new, in_place)
            case st.Require():
                pass
            case st.Deliver(port=port):
                for each in filter(None, (port, statement.repeats)):
                    self._delivered[each] = merged([self._delivered.get(each, schema), schema])
                for slot, probe in statement.probes:
                    self._locals[slot] = widest(self._locals.get(slot, NULL), self._type(probe, schema))
                return None
            case st.Discard() | st.Reject():
                return None
            case st.Route(choice=choice):
                ends = [self._block(arm.body, dict(schema)) for arm in choice.all_arms]
                going_on = [end for end in (*ends, None if choice.otherwise else schema) if end is not None]
                return merged(going_on) if going_on else None
            case st.Case():
                self._case(statement, schema)
            case st.Split():
                if statement.removed and statement.removed not in statement.targets:
                    self._drop(schema, statement.removed)
                for path in statement.targets:
                    self._write(schema, path, TEXT)
                if statement.rest:
                    self._write(schema, statement.rest, list_of(TEXT))
            case st.Spawn():
                return self._spawn(statement, schema)
            case _:
                assert_never(statement)
        return schema

    def _update(self, update: st.Update, schema: Columns) -> None:
        before = dict(schema)
        for selector, name in product(update.selectors, before):
            if name == ANY_OTHER_FIELD or not (column := schema.get(name)):
                continue
            is_named, old = selector.names(name, self._spellings), before[name].type
            if update.value is None and is_named:
                del schema[name]
                continue
            if selector.every_text and column.seen.kind in ("number", "boolean", "moment", "date"):
                continue
            is_whole = is_named and not (selector.spreads and old.kind in CONTAINERS)
            self._locals[update.slot] = old if is_whole else type_named(selector, old)
            leaf = self._type(update.value, before) if update.value else DROPPED
            if type := selector.retyped(name, column.type, leaf, self._spellings):
                seen = (
                    column.seen
                    if column.seen == NULL
                    else selector.retyped(name, column.seen, leaf, self._spellings) or column.seen
                )
                # A null mark is left alone, and so stays text.
                type = widest(type, column.type) if self._has_nulls and update.value else type
                schema[name] = OutputColumn(column.rank, type, None, seen)

    def _case(self, case: st.Case, schema: Columns) -> None:
        written = self._arm_writes(case.choice, schema)
        value = written.pop(case.target, NULL)
        self._write(schema, case.target, list_of(value) if case.choice.every else value)
        for path, type in written.items():
            self._write_some(schema, path, type)

    def _spawn(self, spawn: st.Spawn, schema: Columns) -> Columns:
        paths = [source.path for source in spawn.sources if source.path]
        paths += [
            (name,)
            for name in schema
            if name != ANY_OTHER_FIELD
            and spawn.pattern
            and matches_field(spawn.pattern, name, self._spellings)
        ]
        types = [self._type(source.value, schema) for source in spawn.sources]
        value = NULL
        carries = spawn.carries and not self._settled
        for type in types or [_type_at(schema, path) for path in paths]:
            own = (
                (CARRIED if type.kind in ("text", "any") else type) if carries else as_declared(type, NUMBER)
            )
            value = widest(value, (type.item or ANY) if spawn.each else own)
        self._locals |= {spawn.value_slot: value, spawn.source_slot: TEXT}
        written = self._arm_writes(spawn.choice, schema)
        child = dict(schema)
        for path in paths if spawn.remove_sources else ():
            self._drop(child, path)
        for position, (path, type) in enumerate(written.items()):
            if position:
                self._write_some(child, path, type)
            else:
                type = number_of(DIVISION_PLACES) if spawn.weighted else type
                self._write(child, path, type if spawn.balance is None else number_of(spawn.balance))
        return merged([child, schema]) if spawn.keep_parent or spawn.unmatched == "keep" else child

    def _arm_writes(self, choice: st.Choice, schema: Columns) -> dict[Path, Type]:
        written: dict[Path, Type] = {}
        if choice.table and self._typed:
            self._locals |= {slot: column.type for slot, column in choice.table.cells.items()}
        for arm in choice.templates:
            for write in arm.writes:
                written[write.path] = widest(written.get(write.path, NULL), self._type(write.value, schema))
        return written

    def _type(self, expr: Expr, schema: Columns) -> Type:
        def known(key: str | int) -> Type:
            return self._locals.get(key, ANY) if isinstance(key, int) else _type_at(schema, (key,), seen=True)

        return refined(expr, known) if self._typed else ANY

    def _write(self, schema: Columns, path: Path, type: Type, seen: Type | None = None) -> None:
        old = schema.get(path[0]) or OutputColumn(next(self._ranks), NEW_RECORD, None, NEW_RECORD)
        seen_before = NEW_RECORD if old.seen == NULL else old.seen
        schema[path[0]] = OutputColumn(
            old.rank,
            old.type.with_field(path[1:], type),
            None,
            seen_before.with_field(path[1:], seen or type),
        )

    def _write_some(self, schema: Columns, path: Path, type: Type) -> None:
        """A write that only some records get."""
        before, seen_before = _type_at(schema, path), _type_at(schema, path, seen=True)
        self._write(schema, path, widest(type, before), widest(type, seen_before))

    def _drop(self, schema: Columns, path: Path) -> None:
        if len(path) == 1:
            schema.pop(path[0], None)
        elif path[0] in schema:
            self._write(schema, path, DROPPED)

    def _copy(self, before: Columns, old: Path, schema: Columns, new: Path, rank: int | None) -> None:
        self._write(schema, new, _type_at(before, old), _type_at(before, old, seen=True))
        if len(new) == 1:
            column = schema[new[0]]
            source = before[old[0]].source if len(old) == 1 and old[0] in before else None
            schema[new[0]] = replace(column, rank=column.rank if rank is None else rank, source=source)


def _type_at(schema: Columns, path: Path, seen: bool = False) -> Type:
    column = schema.get(path[0])
    type = NULL if column is None else column.seen if seen else column.type
    for name in path[1:]:
        type = dict(type.fields).get(name, NULL if type.closed or type == NULL else ANY)
    return type
