"""Reading and changing nested fields. Inner records are copied on write, never changed in place."""

from collections.abc import Mapping
from typing import Any

from rulelang.values.errors import EvalError
from rulelang.values.json_text import unpacked

Path = tuple[str, ...]
Record = dict[str, Any]


def as_record(record: Any) -> Record:
    """A dict, or a database's row, which has `keys`."""
    if type(record) is dict:
        return record
    if not hasattr(record, "keys"):
        raise TypeError(f"a record is a dict of field names and values, not {type(record).__name__}")
    if len(fields := dict(record)) < len(record.keys()):
        raise ValueError("two columns of a row have the same name: give each its own")
    return fields


def value_at(record: Any, path: Path) -> Any:
    for name in path:
        if type(record) is not dict and not isinstance(record := unpacked(record), Mapping):
            return None
        record = record.get(name)
    return record


def has_path(record: Any, path: Path) -> bool:
    holder = unpacked(value_at(record, path[:-1]))
    return isinstance(holder, Mapping) and path[-1] in holder


def put(record: Record, path: Path, value: Any) -> None:
    for depth, name in enumerate(path[:-1], 1):
        inner = unpacked(record.get(name))
        if inner is not None and not isinstance(inner, Mapping):
            raise EvalError("is not a record, so it cannot take a field", inner, subject=named(path[:depth]))
        copy = dict(inner or {})
        record[name] = copy
        record = copy
    record[path[-1]] = value


def remove(record: Record, path: Path) -> None:
    if len(path) == 1:
        record.pop(path[0], None)
    elif has_path(record, path):
        holder = unpacked(value_at(record, path[:-1]))
        put(record, path[:-1], {name: value for name, value in holder.items() if name != path[-1]})


def move(record: Record, old: Path, new: Path) -> None:
    """Rename a field. Within one record it keeps its place."""
    value = value_at(record, old)
    if old[:-1] != new[:-1] or not has_path(record, old):
        remove(record, old)
        put(record, new, value)
    elif old != new:
        holder = unpacked(value_at(record, old[:-1]))
        renamed = {new[-1] if n == old[-1] else n: v for n, v in holder.items() if n != new[-1]}
        if len(old) > 1:
            put(record, old[:-1], renamed)
        else:
            record.clear()
            record.update(renamed)


def named(path: Path) -> str:
    """A path as messages name it."""
    return f"`{'.'.join(path)}`"


def laid_out(record: Record, names: tuple[str, ...]) -> Record:
    """Just these fields, in this order. It is the record itself where that has them so, as most have."""
    return record if tuple(record) == names else {name: record.get(name) for name in names}
