"""The entries with which the record of a run lists what was read and written."""

import hashlib
from typing import Self

from msgspec import Struct


class FileEntry(Struct, frozen=True):
    """A file or a pipe. What is not known of one that was not read to its end is None."""

    name: str
    bytes: int | None
    sha256: str | None

    @classmethod
    def of(cls, name: str, content: "Content") -> Self:
        return cls(name, len(content), hashlib.sha256(content).hexdigest())


class TableEntry(Struct, frozen=True):
    """A table of a database, or a query. Its name never holds a password."""

    name: str
    rows: int | None


Content = bytes  # inside FileEntry, `bytes` is the field
Entry = FileEntry | TableEntry
