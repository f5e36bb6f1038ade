"""Keeping the values of other records out of an Arrow column. PyArrow is imported with this module.

A dictionary column holds each value of the input, whichever rows are taken from it.
"""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types as is_

# Under these keys of a field's metadata, Polars lists all the values of an `Enum`.
_VALUE_LISTS = b"_PL_ENUM"


def has_dictionary(type: Any) -> bool:
    if isinstance(type, pa.BaseExtensionType):
        return has_dictionary(type.storage_type)
    return is_.is_dictionary(type) or any(
        has_dictionary(type.field(at).type) for at in range(type.num_fields)
    )


def compacted(table: Any) -> Any:
    """The table with only the values that it uses in its dictionaries, at any depth, in their order."""
    for at, field in enumerate(table.schema):
        if has_dictionary(field.type):
            table = table.set_column(at, field, _compacted(table[at].combine_chunks()))
    return table


def _compacted(array: Any) -> Any:
    type = array.type
    if not has_dictionary(type):
        return array
    if isinstance(type, pa.BaseExtensionType):
        return type.wrap_array(_compacted(array.storage))
    if is_.is_dictionary(type):
        used = array.indices.drop_null().unique().sort()
        indices = pc.index_in(array.indices, used).cast(type.index_type)
        return pa.DictionaryArray.from_arrays(
            indices, _compacted(array.dictionary.take(used)), ordered=type.ordered
        )
    # A copy has no items but its own, and none under a null.
    array = array.take(pa.array(range(len(array)), pa.int64()))
    if is_.is_struct(type):
        children = [array.field(at) for at in range(type.num_fields)]
    elif is_.is_list_view(type) or is_.is_large_list_view(type):
        sizes = array.sizes.fill_null(0)
        offsets = pc.subtract(pc.cumulative_sum(sizes), sizes)
        return array.from_arrays(offsets, sizes, _compacted(array.flatten()), type, mask=array.is_null())
    else:
        children = [array.values]
    own = array.buffers()[: type.num_buffers]
    return pa.Array.from_buffers(
        type, len(array), own, array.null_count, 0, [_compacted(each) for each in children]
    )


def without_value_lists(field: Any) -> Any:
    """The field without the metadata that lists values, at any depth."""
    type = field.type
    inner = [without_value_lists(type.field(at)) for at in range(type.num_fields)]
    if is_.is_struct(type):
        type = pa.struct(inner)
    elif is_.is_large_list(type):
        type = pa.large_list(inner[0])
    elif is_.is_list(type) or is_.is_fixed_size_list(type):
        type = pa.list_(inner[0], getattr(type, "list_size", -1))
    kept = {key: value for key, value in (field.metadata or {}).items() if not key.startswith(_VALUE_LISTS)}
    return pa.field(field.name, type, field.nullable, kept or None)
