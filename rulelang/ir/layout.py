"""The fields of each port, known before the run: the input's in their order, then the written ones.

The same walk gives each field's type, where a format needs one, from the types of the input.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import count

from msgspec import Struct
from msgspec.structs import replace

from rulelang.ir import statements as st
from rulelang.ir.expressions import Expr
from rulelang.ir.origins import as_declared, number_of, refined
from rulelang.values.paths import Path
from rulelang.values.types import ANY, DROPPED, NEW_RECORD, NULL, NUMBER, TEXT, Type, list_of, widest


class OutputColumn(Struct, frozen=True):
    rank: int
    type: Type
    source: str | None  # the input column that it is on every way, untouched or renamed


Columns = dict[str, OutputColumn]


class Layout:
    """The names of each port's fields, for any input fields."""

    def __init__(self, program: st.Program) -> None:
        self._program = program
        self._body = _shaping(program.body)
        self.names = lru_cache(maxsize=256)(self._names)

    def _names(self, inputs: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
        ports = _Walk(typed=False).ports(self._program, self._body, dict.fromkeys(inputs, ANY))
        return {port: tuple(columns) for port, columns in ports.items()}

    def columns(self, inputs: Mapping[str, Type]) -> dict[str, Columns]:
        """Each port's fields with their types. `any` remains where the input's types do not settle it."""
        return _Walk(typed=True).ports(self._program, self._program.body, inputs)


def merged(ways: Iterable[Columns]) -> Columns:
    """The fields of several ways, or of several ports that share a stream, in order."""
    result: Columns = {}
    for way in ways:
        for name, column in way.items():
            if (other := result.setdefault(name, column)) is not column:
                source = column.source if column.source == other.source else None
                result[name] = OutputColumn(
                    min(column.rank, other.rank), widest(column.type, other.type), source
                )
    return dict(sorted(result.items(), key=lambda entry: entry[1].rank))


def _shaping(block: st.Block) -> st.Block:
    """The block with only what decides the names of fields, so that a large table is walked once."""
    kept: list[st.Statement] = []
    for statement in block:
        if isinstance(statement, st.Route | st.Case | st.Spawn):
            distinct: dict[object, st.Arm] = {}
            for arm in statement.choice.arms:
                first = arm.body[0] if len(arm.body) == 1 else None
                ending = first.port if isinstance(first, st.Deliver) else len(arm.body) and id(arm)
                distinct.setdefault((ending, *[write.path for write in arm.writes]), arm)
            arms = [replace(arm, body=_shaping(arm.body)) for arm in distinct.values()]
            kept.append(replace(statement, choice=replace(statement.choice, arms=tuple(arms))))
        elif not isinstance(statement, st.Bind | st.Require):
            kept.append(statement)
    return tuple(kept)


class _Walk:
    def __init__(self, typed: bool) -> None:
        self._typed = typed
        self._ranks = count()
        self._locals: dict[int, Type] = {}
        self._arrivals: dict[str, Columns] = {}

    def ports(self, program: st.Program, body: st.Block, inputs: Mapping[str, Type]) -> dict[str, Columns]:
        start = {name: OutputColumn(next(self._ranks), type, name) for name, type in inputs.items()}
        self._block(body, dict(start))
        return {port: self._arrivals.get(port, start) for port in program.ports}

    def _block(self, block: st.Block, way: Columns) -> Columns | None:
        """The fields of the records that go on below the block, if any do."""
        for statement in block:
            after = self._statement(statement, way)
            if after is None:
                return None
            way = after
        return way

    def _statement(self, statement: st.Statement, way: Columns) -> Columns | None:
        match statement:
            case st.Assign(write=write):
                self._write(way, write.path, self._type(write.value, way))
            case st.Bind(slot=slot, value=value):
                self._locals[slot] = self._type(value, way)
            case st.Drop(paths=paths):
                for path in paths:
                    self._drop(way, path)
            case st.Keep(moves=moves):
                kept: Columns = {}
                for old, new in moves:
                    self._copy(way, old, kept, new, None)
                return kept
            case st.Rename(old=old, new=new):
                before = dict(way)
                self._drop(way, old)
                in_place = before[old[0]].rank if len(old) == 1 and old[0] in before else None
                self._copy(before, old, way, new, in_place)
            case st.Deliver(port=port):
                self._arrivals[port] = merged([self._arrivals.get(port, {}), way])
                return None
            case st.Discard() | st.Reject():
                return None
            case st.Route(choice=choice):
                ways = [self._block(arm.body, dict(way)) for arm in choice.all_arms]
                going_on = [end for end in (*ways, None if choice.otherwise else way) if end is not None]
                return merged(going_on) if going_on else None
            case st.Case():
                self._case(statement, way)
            case st.Split():
                if statement.removed and statement.removed not in statement.targets:
                    self._drop(way, statement.removed)
                for path in statement.targets:
                    self._write(way, path, TEXT)
                if statement.rest:
                    self._write(way, statement.rest, list_of(TEXT))
            case st.Spawn():
                return self._spawn(statement, way)
        return way

    def _case(self, case: st.Case, way: Columns) -> None:
        written = self._arm_writes(case.choice, way)
        value = written.pop(case.target, NULL)
        self._write(way, case.target, list_of(value) if case.choice.every else value)
        for path, type in written.items():
            self._write(way, path, widest(type, _type_at(way, path)))

    def _spawn(self, spawn: st.Spawn, way: Columns) -> Columns:
        paths = [source.path for source in spawn.sources if source.path]
        paths += [(name,) for name in way if spawn.pattern and spawn.pattern.search(str(name))]
        types = [self._type(source.value, way) for source in spawn.sources]
        value = NULL
        for type in types or [_type_at(way, path) for path in paths]:
            value = widest(value, (type.item or ANY) if spawn.each else as_declared(type, NUMBER))
        self._locals |= {spawn.value_slot: value, spawn.source_slot: TEXT}
        written = self._arm_writes(spawn.choice, way)
        child = dict(way)
        for path in paths if spawn.remove_sources else ():
            self._drop(child, path)
        for position, (path, type) in enumerate(written.items()):
            if position == 0 and spawn.balance is not None:
                type = number_of(spawn.balance)
            self._write(child, path, widest(type, _type_at(child, path)) if position else type)
        return merged([child, way]) if spawn.keep_parent or spawn.unmatched == "keep" else child

    def _arm_writes(self, choice: st.Choice, way: Columns) -> dict[Path, Type]:
        written: dict[Path, Type] = {}
        for arm in choice.all_arms:
            for write in arm.writes:
                written[write.path] = widest(written.get(write.path, NULL), self._type(write.value, way))
        return written

    def _type(self, expr: Expr, way: Columns) -> Type:
        def known(key: str | int) -> Type:
            return self._locals.get(key, ANY) if isinstance(key, int) else _type_at(way, (key,))

        return refined(expr, known) if self._typed else ANY

    def _write(self, way: Columns, path: Path, type: Type) -> None:
        old = way.get(path[0])
        holder = old.type if old else NEW_RECORD
        way[path[0]] = OutputColumn(
            old.rank if old else next(self._ranks), holder.with_field(path[1:], type), None
        )

    def _drop(self, way: Columns, path: Path) -> None:
        if len(path) == 1:
            way.pop(path[0], None)
        elif path[0] in way:
            self._write(way, path, DROPPED)

    def _copy(self, before: Columns, old: Path, way: Columns, new: Path, rank: int | None) -> None:
        self._write(way, new, _type_at(before, old))
        if len(new) == 1:
            source = before[old[0]].source if len(old) == 1 and old[0] in before else None
            way[new[0]] = OutputColumn(way[new[0]].rank if rank is None else rank, way[new[0]].type, source)


def _type_at(way: Columns, path: Path) -> Type:
    type = way[path[0]].type if path[0] in way else NULL
    for name in path[1:]:
        type = dict(type.fields).get(name, NULL if type.closed or type == NULL else ANY)
    return type
