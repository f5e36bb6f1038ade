"""Telling that a rule table of a database has changed."""

import hashlib
import time
from collections.abc import Mapping
from typing import NamedTuple

from rulelang.formats.databases.address import Address, address_of, without_passwords
from rulelang.formats.databases.snapshot import snapshot_of
from rulelang.formats.errors import FileError
from rulelang.io.files.paths import stamp

# The least time between two reads of a table on a server.
SERVER_SECONDS = 5.0
# A large table is read less often, so that reading it takes little from the requests.
_BYTES_PER_SECOND = 200_000


class _Read(NamedTuple):
    """The last read of a table: the stamp of its file, that of its rows, and when the next may be."""

    file: str
    rows: str
    due: float


def rows_stamp(snapshot: bytes | None) -> str:
    return "" if snapshot is None else hashlib.sha256(snapshot).hexdigest()


class TableStamps:
    """Stamps that follow a table's rows: a server has no file, and SQLite's changes with any other table.

    `tables` are those of `--table`.
    """

    def __init__(self, tables: Mapping[str, str]) -> None:
        self._tables = tables
        self._reads: dict[str, _Read] = {}

    def of(self, name: str, address: Address) -> str:
        """It is empty if the table cannot be read."""
        file, last = stamp(name), self._reads.get(name)
        is_same_file = last and last.rows and last.file == file and not address.is_server
        if last and (is_same_file or time.monotonic() < last.due):
            return last.rows
        # A name that has come to a worker has lost its password.
        given = next((each for each in self._tables.values() if without_passwords(each) == name), name)
        try:
            data = snapshot_of(address_of(given) or address).data
            rest = max(len(data) // _BYTES_PER_SECOND, SERVER_SECONDS * address.is_server)
        except FileError:
            data, rest = None, SERVER_SECONDS
        self._reads[name] = read = _Read(file, rows_stamp(data), time.monotonic() + rest)
        return read.rows

    def forget(self, name: str) -> None:
        """Have the next stamp read the table, as a newer read is known."""
        self._reads.pop(name, None)
