"""A batch of PostgreSQL's rows."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from rulelang.formats.databases.base import TableBatch
from rulelang.formats.databases.postgres.types import PostgresType, cell_reader
from rulelang.values.paths import Record


def copy_lines(rows: Sequence[Sequence[str]]) -> list[bytes]:
    return [("\t".join(row) + "\n").encode() for row in rows]


class CopyBatch(TableBatch):
    """Rows in the text format of `COPY`: a line for each, with tabs between its cells."""

    def __init__(self, names: Sequence[str], types: Sequence[PostgresType], data: bytes) -> None:
        self.names = names
        self.types = types
        self.data = data

    @property
    def volume(self) -> int:
        return len(self.data)

    def count(self) -> int:
        return self.data.count(b"\n")

    @cached_property
    def _lines(self) -> list[bytes]:
        return self.data.split(b"\n")[:-1]

    def records(self) -> Iterator[Record]:
        return self.records_of(line.decode() for line in self._lines)

    def records_of(self, lines: Iterable[str]) -> Iterator[Record]:
        readers = list(zip(self.names, map(cell_reader, self.types), strict=True))
        for line in lines:
            yield {name: read(cell) for (name, read), cell in zip(readers, line.split("\t"), strict=False)}

    def passthrough_columns(self, positions: Sequence[int]) -> dict[str, Sequence[Any]]:
        columns = zip(*[self._lines[at].decode().split("\t") for at in positions], strict=True)
        return dict(zip(self.names, columns, strict=False))
