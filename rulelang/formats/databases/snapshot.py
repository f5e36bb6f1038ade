"""A snapshot: a rule table of a database as bytes that follow from its rows alone, as a file's would.

It is JSON Lines. The first line has the kind of each column by name, and each other line is a row.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from datetime import date, datetime
from typing import Any

from msgspec import Struct

from rulelang import limits
from rulelang.formats.base import BadRecord, Batch, Reader, RecordBatch
from rulelang.formats.databases.address import Address
from rulelang.formats.databases.base import TableId
from rulelang.formats.databases.readers import open_reader
from rulelang.formats.errors import FileError
from rulelang.values.json_text import DECODER, describe, to_json

_TIMES = {"date": date.fromisoformat, "moment": datetime.fromisoformat}


class Snapshot(Struct, frozen=True):
    """The bytes of a table, how many rows it has, and the tables that they came from."""

    data: bytes
    rows: int
    tables: frozenset[TableId]


def snapshot_of(address: Address) -> Snapshot:
    """Raises FileError."""
    with closing(open_reader(address, by_key=True)) as reader:
        lines, size = [to_json({name: type.kind for name, type in reader.types.items()})], 0
        for record in (each for batch in reader.batches(reader.columns) for each in batch.records()):
            if isinstance(record, BadRecord):
                raise FileError(f"{address}, row {len(lines):,}: {describe(record.fault)}", record.fault.hint)
            lines.append(to_json(list(record.values())))
            if (size := size + len(lines[-1])) > limits.RULES_BYTES:
                raise FileError(f"{address} is past the limit of {limits.RULES_BYTES >> 20} MiB")
    return Snapshot("\n".join(lines).encode(errors="backslashreplace"), len(lines) - 1, reader.tables)


class SnapshotReader(Reader):
    """A reader of the bytes of a snapshot."""

    def __init__(self, data: bytes) -> None:
        self._kinds, *self._rows = map(DECODER.decode, data.decode().split("\n"))
        self.columns = tuple(self._kinds)

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        records: list[dict[str, Any]] = [dict(zip(names, row, strict=True)) for row in self._rows]
        for name, kind in zip(names, self._kinds.values(), strict=True):
            for record in records if kind in _TIMES else ():
                with suppress(TypeError, ValueError):  # null, or `infinity`
                    record[name] = _TIMES[kind](record[name])
        yield RecordBatch(records)
