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
# After a read, a table is left alone for so many times as long as that took.
REST = 20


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
        file, last, start = stamp(name), self._reads.get(name), time.monotonic()
        if last and (start < last.due or (file == last.file and last.rows and not address.is_server)):
            return last.rows
        # A name that has come to a worker has lost its password.
        given = next((each for each in self._tables.values() if without_passwords(each) == name), name)
        try:
            rows = rows_stamp(snapshot_of(address_of(given) or address).data)
        except FileError:
            rows = rows_stamp(None)
        rest = max(REST * (time.monotonic() - start), SERVER_SECONDS * address.is_server)
        self._reads[name] = _Read(file, rows, time.monotonic() + (rest if rows else SERVER_SECONDS))
        return rows

    def forget(self, name: str) -> None:
        """Have the next stamp read the table, as a newer read is known."""
        self._reads.pop(name, None)
