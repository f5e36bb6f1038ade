"""Misspelt names below the top level: in lists, in structs, and in JSON that a cell holds."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from rulelang.ir import expressions as ex
from rulelang.ir import statements as st
from rulelang.source import Span
from rulelang.values.json_text import unpacked
from rulelang.values.paths import alike
from rulelang.values.selectors import CONTAINERS, Steps
from rulelang.wording import is_slip, loose

# Past so many, records are looked at only while a name is in doubt, as that is slow.
_FIRST_RECORDS = 1_000
_MOST_KEYS = 10_000


def shown(steps: Steps) -> str:
    return "".join("[*]" if step is None else f".{step}" for step in steps)[1:]


def inner_reads(program: st.Program) -> dict[Steps, Span]:
    """The paths of several steps that the rules read in the input, with those through a list's items."""
    optional = [field.path for field in program.declared or () if field.optional]
    found: dict[Steps, Span] = {path: read.span for path, read in program.reads.items() if read.required}
    held: dict[int | str, Steps | None] = {}  # by slot or written field; None for what the rules made

    def steps_of(expr: ex.Expr) -> Steps | None:
        if isinstance(expr, ex.Convert):
            return steps_of(expr.operand)
        if isinstance(expr, ex.Member):
            return (base := steps_of(expr.base)) and (*base, expr.name)
        if isinstance(expr, ex.Field):
            return held.get(expr.name, (expr.name,))
        return held.get(expr.slot) if isinstance(expr, ex.Local) else None

    for statement in st.statements_in(program.body):
        if isinstance(statement, st.Spawn) and statement.each:
            held[statement.value_slot] = (items := steps_of(statement.sources[0].value)) and (*items, None)
        for part in (part for expr in st.expressions_of(statement) for part in ex.walk(expr)):
            if isinstance(part, ex.Loop):
                held[part.slot] = (items := steps_of(part.items)) and (*items, None)
            elif isinstance(part, ex.Member) and (steps := steps_of(part)):
                found.setdefault(steps, statement.site.span)
        if isinstance(statement, st.Bind):
            held[statement.slot] = steps_of(statement.value)
        elif isinstance(statement, st.Update):
            for path in (each.path for each in statement.selectors if each.path):
                if start := held.get(path[0] or "", path[:1]):
                    found.setdefault((*start, *path[1:]), statement.site.span)
                if statement.value and statement.value.type.kind in CONTAINERS:
                    held[path[0] or ""] = None
        else:
            writes = [statement.write] if isinstance(statement, st.Assign) else []
            if isinstance(statement, st.Spawn) and len(arms := statement.choice.templates) == 1:
                writes = list(arms[0].writes)
            copies = {each.path: None if each.path[1:] else steps_of(each.value) for each in writes}
            held |= {path[0]: copies.get(path) for path in st.paths_written(statement)}
    return {
        steps: span
        for steps, span in found.items()
        if len(steps) > 1 and not any(steps[: len(path)] == path for path in optional)
    }


class InnerWatch:
    """Follows the keys of the inner records in which the rules look for a name."""

    def __init__(self, program: st.Program) -> None:
        self._reads = inner_reads(program)
        self._named = {
            (steps[:at], loose(step))
            for steps in self._reads
            for at, step in enumerate(steps)
            if at and step is not None
        }
        self._unseen = set(self._named)
        self._keys: dict[Steps, set[str]] = {holder: set() for holder, _ in self._named}
        self._meant: dict[tuple[Steps, str], str] = {}  # by holder and name: a key that is nearly it
        self._count = 0

    def is_looking(self) -> bool:
        return bool(self._unseen) and (
            self._count < _FIRST_RECORDS or not self._unseen.isdisjoint(self._meant)
        )

    def add_records(self, records: Iterable[object]) -> None:
        for record in records:
            self._count += 1
            for holder in {holder for holder, _ in self._unseen}:
                for inner in _records_at(record, holder):
                    self._add_keys(holder, inner.keys() - self._keys[holder])
            if not self.is_looking():
                return

    def _add_keys(self, holder: Steps, keys: set[Any]) -> None:
        for key in sorted(map(str, keys)):
            self._unseen.discard((holder, loose(key)))
            if len(self._keys[holder]) < _MOST_KEYS and (holder, loose(key)) not in self._named:
                self._keys[holder].add(key)
                for at, name in self._unseen:
                    if at == holder and (is_slip(name, key) or self._is_flat(holder, name, key)):
                        self._meant.setdefault((holder, name), key)

    def _is_flat(self, holder: Steps, name: str, key: str) -> bool:
        """Whether one key with a dot spells a path that the rules take in steps."""
        first, dot, rest = loose(key).partition(".")
        return (
            bool(dot)
            and first == name
            and any(
                at[:-1] == holder and loose(at[-1] or "") == name and rest.partition(".")[0] == inner
                for at, inner in self._named
            )
        )

    def misspelt(self) -> Iterator[tuple[Steps, str, Span]]:
        """Each path whose last name no record had, with the key that is nearly it."""
        doubts = {each: key for each, key in self._meant.items() if each in self._unseen}
        for steps, span in self._reads.items():
            for at, step in enumerate(steps):
                if step is not None and (key := doubts.pop((steps[:at], loose(step)), None)):
                    yield steps[: at + 1], key, span


def _records_at(value: Any, steps: Steps) -> Iterator[Mapping[Any, Any]]:
    value = unpacked(value)
    if steps and steps[0] is None:
        for item in value if isinstance(value, list | tuple) else ():
            yield from _records_at(item, steps[1:])
    elif isinstance(value, Mapping):
        if not steps:
            yield value
        for key in alike(steps[0] or "", value) if steps else ():
            yield from _records_at(value[key], steps[1:])
