"""Flattening: nested records as columns named `a.b`."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from rulelang import limits
from rulelang.formats.base import OutputField, OutputSchema
from rulelang.formats.errors import FileError
from rulelang.values.paths import Path, Record


def leaves(record: Mapping[Any, Any], holder: Path = ()) -> Iterator[tuple[Path, Any]]:
    for name, value in record.items():
        if isinstance(value, Mapping) and value:
            yield from leaves(value, (*holder, str(name)))
        else:
            yield (*holder, str(name)), value


def flattened(record: Record) -> Record:
    return {".".join(path): value for path, value in leaves(record) if value is not None}


def flat_schema(schema: OutputSchema, records: Iterable[Record]) -> OutputSchema:
    """A column for each path to a value, in the place of the field that holds it. Raises FileError."""
    has_value: dict[Path, bool] = {}
    for record in records:
        for path, value in leaves(record):
            has_value[path] = has_value.get(path) or value is not None
        if len(has_value) > limits.FLAT_COLUMNS:
            message = f"--flatten would make more than the limit of {limits.FLAT_COLUMNS:,} columns"
            raise FileError(message, "drop the records whose keys are data, or write them with `text(...)`")
    # Each step of a path sorts by where it first stood, so that a record's columns stay together.
    ranks: dict[Path, int] = {}
    for path in [*((field.heading,) for field in schema.fields), *has_value]:
        for depth in range(1, len(path) + 1):
            ranks.setdefault(path[:depth], len(ranks))
    holders = {path[:-1] for path in ranks}
    paths = [path for path in ranks if has_value.get(path) or path not in holders]
    paths.sort(key=lambda path: [ranks[path[:depth]] for depth in range(1, len(path) + 1)])
    whole, fields = {field.heading: field for field in schema.fields}, dict[str, OutputField]()
    for path in paths:
        if (heading := ".".join(path)) in fields:
            raise FileError(f"--flatten would make two columns named `{heading}`", "rename one of the fields")
        fields[heading] = whole[heading] if len(path) == 1 else OutputField(heading)
    return replace(schema, fields=tuple(fields.values()))
