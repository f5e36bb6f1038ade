"""A database's cursor, as the DB-API defines one, as an input with a header."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rulelang.formats.base import Batch, Reader, RecordBatch
from rulelang.io.memory.records import BATCH_RECORDS


def is_cursor(data: Any) -> bool:
    return hasattr(data, "fetchmany") and hasattr(data, "description")


class CursorReader(Reader):
    """A reader of the rows that a cursor has left, which may be sequences or dicts."""

    columns: tuple[str, ...]

    def __init__(self, cursor: Any) -> None:
        self._cursor = cursor
        # A cursor on the server may describe its columns only after the first fetch.
        self._first = cursor.fetchmany(BATCH_RECORDS) if cursor.description is None else []
        if cursor.description is None:
            raise ValueError("the cursor has no result: execute a query on it first")
        self.columns = tuple(column[0] for column in cursor.description)
        if repeated := [name for name, count in Counter(self.columns).items() if count > 1]:
            raise ValueError(f"two columns have the same name, `{repeated[0]}`: give each its own with AS")

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        while rows := self._first or self._cursor.fetchmany(BATCH_RECORDS):
            self._first = []
            if isinstance(rows[0], Mapping):
                rows = [[row[column] for column in self.columns] for row in rows]
            yield RecordBatch([dict(zip(names, row, strict=True)) for row in rows])
