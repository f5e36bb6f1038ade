"""A table or a query of a database, as a source."""

from collections.abc import Sequence

from msgspec import Struct

from rulelang.formats.databases.address import Address
from rulelang.formats.databases.base import TableReader
from rulelang.formats.databases.readers import open_reader
from rulelang.formats.errors import FileError
from rulelang.io.base import Input


class DatabaseSource(Struct, frozen=True):
    """The table of an address, or the result of `query` in its database."""

    address: Address
    query: str | None = None

    def __post_init__(self) -> None:
        if self.query is not None and self.address.part:
            raise FileError(f"{self.address} names a table, and --query is given too", "leave one out")

    @property
    def path(self) -> str:
        """The file of SQLite, or the URL of a server."""
        return self.address.database

    def open(self, wanted: Sequence[str] = ()) -> "DatabaseInput":
        return DatabaseInput(self.path, open_reader(self.address, self.query))


class DatabaseInput(Input):
    """An open table or query."""

    def __init__(self, path: str, table: TableReader) -> None:
        super().__init__(table.name, table)
        self.path, self.table = path, table
        self.family, self.volume = table.family, table.volume

    def close(self) -> None:
        self.table.close()
