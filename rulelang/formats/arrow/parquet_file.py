"""Reading a Parquet file as its writer meant it. PyArrow is imported with this module."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rulelang.formats.arrow.tables import BATCH_BYTES, BATCH_ROWS, rebatched
from rulelang.formats.arrow.types import replaced

# A dictionary whose values are all shorter than this cannot make a batch large.
_LONG_VALUE = 256


class ParquetFile:
    """The schema and the batches of a file. Raises what PyArrow does."""

    def __init__(self, source: IO[bytes]) -> None:
        self._source = source
        self._file = self._open("us")
        leaves = [self._file.schema.column(at) for at in range(self._file.metadata.num_columns)]
        self._leaves = leaves
        int96 = [leaf.path for leaf in leaves if leaf.physical_type == "INT96"]
        is_from_spark = b"org.apache.spark.version" in (self._file.metadata.metadata or {})
        if int96 and not is_from_spark and self._has_nanoseconds(int96):
            self._file = self._open("ns")
        self.schema = self._file.schema_arrow
        if int96 and is_from_spark:
            self.schema = pa.schema(map(self._with_instants, self.schema), self.schema.metadata)
        self._index = _range_index(self.schema, self._file.metadata.num_rows)
        if self._index:
            self.schema = self.schema.insert(0, pa.field(self._index[0], pa.int64()))

    def _open(self, int96_unit: str, **options: Any) -> Any:
        return pq.ParquetFile(
            self._source,
            pre_buffer=False,
            coerce_int96_timestamp_unit=int96_unit,
            page_checksum_verification=True,
            **options,
        )

    def _has_nanoseconds(self, paths: list[str]) -> bool:
        """Whether INT96 must be read as nanoseconds, which reach only from 1677 to 2262."""
        names = [path for path in paths if path in self._file.schema_arrow.names]
        is_fine = is_far = False
        for coarse, fine in zip(
            *(file.iter_batches(columns=names) for file in (self._file, self._open("ns"))), strict=True
        ):
            for micro, nano in zip(
                coarse.cast(pa.schema(dict.fromkeys(names, pa.int64()))), fine, strict=True
            ):
                fits = pc.less(pc.abs(micro), 2**63 // 1_000)
                is_far |= not pc.all(fits, min_count=0).as_py()
                differs = pc.not_equal(pc.multiply(micro, 1_000), nano.cast(pa.int64()))
                is_fine |= pc.any(pc.and_(fits, differs), min_count=0).as_py()
        if is_fine and is_far:
            raise pa.ArrowInvalid("its INT96 timestamps have both nanoseconds and years outside 1677 to 2262")
        return is_fine

    def _with_instants(self, field: Any) -> Any:
        """Spark's INT96 timestamps are instants in UTC, though the type has no way to say so."""
        own = (leaf for leaf in self._leaves if f"{leaf.path}.".startswith(f"{field.name}."))

        def as_instant(type: Any) -> Any:
            leaf = next(own, None)
            return pa.timestamp("us", "UTC") if leaf and leaf.physical_type == "INT96" else type

        return field.with_type(replaced(field.type, as_instant))

    def _row_bytes(self) -> int:
        """How large a row can be once it is decoded. A dictionary stores a repeated value only once."""
        metadata = self._file.metadata
        groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
        average = sum(group.total_byte_size for group in groups) // max(metadata.num_rows, 1)
        longest = 0
        for number, group in enumerate(groups):
            paths = [
                chunk.path_in_schema
                for chunk in map(group.column, range(group.num_columns))
                if chunk.physical_type == "BYTE_ARRAY"
                and any("DICTIONARY" in each for each in chunk.encodings)
            ]
            if paths and group.num_rows:
                encoded = self._open("us", metadata=metadata, read_dictionary=paths)
                first = next(encoded.iter_batches(1, [number], paths, use_threads=False))
                longest = max(longest, sum(map(_longest_value, first.columns)))
        return max(int(average) + longest, 1)

    def batches(self) -> Iterator[Any]:
        # One long value makes the batches short, and most of them small.
        return rebatched(self._stored_batches(), fullness=0.5)

    def _stored_batches(self) -> Iterator[Any]:
        rows, start = max(1, min(BATCH_ROWS, BATCH_BYTES // self._row_bytes())), 0
        for batch in self._file.iter_batches(rows, use_threads=False):
            if self._index:
                name, numbers = self._index
                batch = batch.add_column(0, name, pa.array(numbers[start : start + len(batch)], pa.int64()))
            start += len(batch)
            yield batch


def _longest_value(array: Any) -> int:
    if pa.types.is_struct(array.type):
        return sum(map(_longest_value, array.flatten()))
    if not pa.types.is_dictionary(array.type):
        return _longest_value(array.values) if hasattr(array, "values") else 0
    if array.dictionary.nbytes < _LONG_VALUE:
        return 0
    return int(pc.max(pc.binary_length(array.dictionary)).as_py() or 0)


def _range_index(schema: Any, rows: int) -> tuple[str, range] | None:
    """An index with a name, which pandas stores only as its start and its step."""
    with suppress(LookupError, TypeError, ValueError):
        (index,) = json.loads(schema.metadata[b"pandas"])["index_columns"]
        numbers = range(index["start"], index["stop"], index["step"])
        if index["name"] is not None and str(index["name"]) not in schema.names and len(numbers) == rows:
            return str(index["name"]), numbers
    return None


def carried_metadata(
    metadata: dict[bytes, bytes], untouched: list[str], names: list[str]
) -> dict[bytes, bytes]:
    """An input's metadata for an output of these columns, less that of the columns that changed."""
    carried = {key: value for key, value in metadata.items() if key not in (b"ARROW:schema", *_BY_COLUMN)}
    for key, keep in _BY_COLUMN.items():
        with suppress(LookupError, TypeError, ValueError, AttributeError):
            if (kept := keep(json.loads(metadata[key]), untouched, names)) is not None:
                carried[key] = json.dumps(kept).encode()
    return carried


def _pandas(described: Any, untouched: list[str], names: list[str]) -> Any:
    columns, index = list(described["columns"]), []
    for level in described["index_columns"]:
        if isinstance(level, dict) and (level := level["name"]) is not None:
            types = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
            columns.append({"name": level, "field_name": (level := str(level)), **types})
        index += [level] if level in untouched else []
    columns = [column for column in columns if column.get("field_name", column["name"]) in untouched]
    # The type of the labels would be forced on the names of new columns.
    labels = described.get("column_indexes", []) if untouched == names else []
    return {**described, "columns": columns, "index_columns": index, "column_indexes": labels}


def _geo(described: Any, untouched: list[str], names: list[str]) -> Any:
    """A column's bounding box is that of all the input's records."""
    columns = {
        name: {key: value for key, value in column.items() if key != "bbox"}
        for name, column in described["columns"].items()
        if name in untouched
    }
    return {**described, "columns": columns} if described["primary_column"] in columns else None


def _spark(described: Any, untouched: list[str], names: list[str]) -> Any:
    """Spark would read only the columns that this lists."""
    return described if [field["name"] for field in described["fields"]] == untouched == names else None


_BY_COLUMN = {b"pandas": _pandas, b"geo": _geo, b"org.apache.spark.sql.parquet.row.metadata": _spark}
_BY_COLUMN |= dict.fromkeys((b"avro.schema", b"parquet.avro.schema", b"iceberg.schema"), lambda *_: None)
_BY_COLUMN[b"r"] = lambda *_: None  # R keeps the keys of groups and the names of rows there
