"""Appending to Parquet: each column gets a type that holds both files' values exactly.

PyArrow is imported with this module.
"""

from collections.abc import Callable
from typing import Any

import pyarrow as pa
from msgspec.structs import replace
from pyarrow import types as is_

from rulelang.formats.appending import cannot_append, matched_columns
from rulelang.formats.arrow.parquet_file import ParquetFile
from rulelang.formats.arrow.tables import ArrowWriter
from rulelang.formats.arrow.types import PRECISION, without_views
from rulelang.formats.arrow.values import python_values
from rulelang.formats.base import OutputField, OutputSchema
from rulelang.values.json_text import to_text

_ALIKE = (
    (is_.is_string, is_.is_large_string),
    (is_.is_binary, is_.is_large_binary),
    (is_.is_integer,),
    (is_.is_floating,),
    (is_.is_timestamp,),
    (is_.is_date,),
)


def common_type(old: Any, new: Any) -> Any:
    """None if no type holds the values of both."""
    if old == new or is_.is_null(new):
        return old
    if is_.is_null(old):
        return new
    if is_.is_dictionary(old) or is_.is_dictionary(new):
        return common_type(*[each.value_type if is_.is_dictionary(each) else each for each in (old, new)])
    if is_.is_struct(old) and is_.is_struct(new):
        fields = {each.name: each.type for each in old}
        fields |= {each.name: common_type(fields.get(each.name, each.type), each.type) for each in new}
        return pa.struct(fields) if all(each is not None for each in fields.values()) else None
    if all(is_.is_list(each) or is_.is_large_list(each) for each in (old, new)):
        item = common_type(old.value_type, new.value_type)
        return None if item is None else (pa.list_ if is_.is_list(old) else pa.large_list)(item)
    if any(all(any(test(each) for test in tests) for each in (old, new)) for tests in _ALIKE):
        try:
            schemas = [pa.schema({"": each}) for each in (old, new)]
            return pa.unify_schemas(schemas, promote_options="permissive").types[0]
        except pa.ArrowException:
            return None
    if all(is_.is_integer(each) or is_.is_decimal(each) for each in (old, new)):
        places = max(getattr(each, "scale", 0) for each in (old, new))
        is_wide = is_.is_decimal256(old) or is_.is_decimal256(new)
        return pa.decimal256(2 * PRECISION, places) if is_wide else pa.decimal128(PRECISION, places)
    return None


def _field(name: str, sides: list[tuple[ParquetFile, int | None]], schema: OutputSchema) -> Any:
    """The field for a column, given its position in the earlier file and in the new one."""
    present = [(file, at, file.schema.field(at)) for file, at in sides if at is not None]
    types = [without_views(field.type) for _, _, field in present]
    if types[0] != types[-1]:  # a column of nothing but nulls got its type by default
        types = [
            type
            for type, (file, at, _) in zip(types, present, strict=True)
            if any(batch[at].null_count < len(batch) for batch in file.batches())
        ] or types[:1]
    type, first = common_type(types[0], types[-1]), present[0][2]
    if type is None and not schema.lenient:
        raise cannot_append(
            name,
            f"its column `{first.name}` holds {types[0]}, and this run has {types[-1]} for it",
            "declare the field's type in `input`, or start a new output",
        )
    may_be_null = len(present) < len(sides) or any(field.nullable for _, _, field in present)
    return first.with_type(pa.string() if type is None else type).with_nullable(may_be_null)


def _converted(name: str, column: Any, field: Any) -> Any:
    if column.null_count == len(column):
        return pa.nulls(len(column), field.type)
    if common_type(without_views(column.type), field.type) is None:
        return pa.array([to_text(value) or None for value in python_values(column)], field.type)
    try:
        return column.cast(field.type)
    except pa.ArrowException:
        raise cannot_append(name, f"no one type holds all the values of its column `{field.name}`") from None


def append(
    name: str,
    old: ParquetFile,
    new: ParquetFile,
    make: Callable[[OutputSchema], ArrowWriter],
    schema: OutputSchema,
) -> None:
    headings, theirs = matched_columns(name, old.schema.names, new.schema.names, schema)
    ours = [at if at < len(old.schema) else None for at in range(len(headings))]
    fields = [
        _field(name, [(old, own), (new, other)], schema) for own, other in zip(ours, theirs, strict=True)
    ]
    columns = [
        OutputField(each.name, native_type=each.type, native_field=each if each in list(old.schema) else None)
        for each in fields
    ]
    writer = make(replace(schema, fields=tuple(columns), metadata=old.schema.metadata))
    try:
        for file, positions in ((old, ours), (new, theirs)):
            for batch in file.batches():
                arrays = [
                    pa.nulls(len(batch), field.type) if at is None else _converted(name, batch[at], field)
                    for at, field in zip(positions, fields, strict=True)
                ]
                writer.take(pa.table(arrays, schema=writer.arrow_schema))
        writer.finish()
    except BaseException:
        writer.abandon()
        raise
