"""Reading and changing nested fields. Inner records are copied on write, never changed in place."""

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any, NoReturn

from rulelang.values.errors import EvalError
from rulelang.values.json_text import unpacked
from rulelang.wording import listed, loose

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


def alike(name: str, keys: Iterable[Any]) -> list[str]:
    """The keys that differ from a name at most in letter case, spaces, `_` and `-`."""
    wanted = loose(name)
    return [key for key in keys if isinstance(key, str) and loose(key) == wanted]


def ambiguous(name: str, keys: Sequence[str]) -> EvalError:
    problem = f"could be {listed(keys)}"
    return EvalError(problem, hint="write the one that you mean exactly as it is", subject=f"`{name}`")


def own_key(holder: Mapping[Any, Any], name: str) -> str:
    """The key that a name finds in a record, or else the name. Raises EvalError if it finds several."""
    if name in holder or not (found := alike(name, holder)):
        return name
    if len(found) > 1:
        raise ambiguous(name, found)
    return found[0]


def own_path(record: Record, path: Path, spelled: Container[Path] = ()) -> Path:
    """A path with the record's own keys after its first step. Raises EvalError.

    A key that the rules name exactly, by a path in `spelled`, is not found by another spelling.
    """
    own, holder = [path[0]], record.get(path[0])
    for depth, name in enumerate(path[1:], 1):
        if type(holder) is not dict and not isinstance(holder := unpacked(holder), Mapping):
            return (*own, *path[depth:])
        key = own_key(holder, name)
        own.append(name if key != name and (*path[:depth], key) in spelled else key)
        holder = holder.get(own[-1])
    return tuple(own)


def renamed_path(record: Record, new: Path, spelled: Container[Path]) -> Path:
    """As `own_path`, for the new name in a `rename`, whose last step is exact."""
    return (*own_path(record, new[:-1], spelled), new[-1]) if len(new) > 1 else new


def found_at(record: Record, path: Path) -> Any:
    """The value that a path finds by any spelling, for a report; None where that is in doubt."""
    try:
        return value_at(record, own_path(record, path))
    except EvalError:
        return None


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


def refuse_list(items: Any, holder: str, name: str) -> NoReturn:
    """For a list in the way of a path that changes or drops the field `name` of `holder`."""
    hint = "to take its items, put `[*]` after it; a statement can name the path both with and without that"
    raise EvalError(f"is a list, which has no field `{name}`", items, hint, f"`{holder}`")


def drop(record: Record, path: Path) -> None:
    """As `remove`, but a list in the way is an error, as its items may have the field."""
    for depth in range(1, len(path)):
        if isinstance(holder := unpacked(value_at(record, path[:depth])), list | tuple) and holder:
            refuse_list(holder, ".".join(path[:depth]), path[depth])
    remove(record, path)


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
