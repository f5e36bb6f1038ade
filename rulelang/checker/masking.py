"""Whether rules mask their data, in which case a run reports no value of it."""

from typing import NamedTuple

from rulelang.ir import expressions as ex
from rulelang.ir import statements as st
from rulelang.library import FUNCTIONS
from rulelang.values.paths import Path


class _Origin(NamedTuple):
    """What a value is made from."""

    fields: frozenset[Path]
    hashed: bool


def masks(body: st.Block) -> bool:
    """Whether a statement updates every text, updates to a hash or a literal, or sets a field to its hash."""
    origins: dict[int | Path, _Origin] = {}  # of each `let`, and of each field that has been written
    for statement in st.statements_in(body):
        if isinstance(statement, st.Bind):
            origins[statement.slot] = _origin(statement.value, origins)
        new = statement.value if isinstance(statement, st.Update) else None
        if new and (_is_literal(new) or _origin(new, origins).hashed):
            return True
        if isinstance(statement, st.Update) and any(each.every_text for each in statement.selectors):
            return True
        for write in _writes(statement):
            origin = origins[write.path] = _origin(write.value, origins)
            if origin.hashed and write.path in origin.fields:
                return True
    return False


def _is_literal(expr: ex.Expr) -> bool:
    return all(isinstance(part, ex.Const | ex.MakeList | ex.MakeRecord) for part in ex.walk(expr))


def _writes(statement: st.Statement) -> list[st.Write]:
    if isinstance(statement, st.Case | st.Spawn):
        return [write for arm in statement.choice.templates for write in arm.writes]
    return [statement.write] if isinstance(statement, st.Assign) else []


def _origin(expr: ex.Expr, known: dict[int | Path, _Origin]) -> _Origin:
    fields: set[Path] = set()
    hashed = False
    for part in ex.walk(expr):
        hashed |= isinstance(part, ex.Call) and part.function is FUNCTIONS["sha256"]
        if path := ex.field_path(part):
            fields.add(path)
        if earlier := known.get(part.slot if isinstance(part, ex.Local) else path or ()):
            fields |= earlier.fields
            hashed |= earlier.hashed
    return _Origin(frozenset(fields), hashed)
