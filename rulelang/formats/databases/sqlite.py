"""SQLite: connections, and the reader of a table or a query."""

import os
import pickle
import sqlite3
import tempfile
from collections.abc import Hashable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

from msgspec import Struct

from rulelang.formats.base import BadRecord, Batch
from rulelang.formats.databases.address import Address
from rulelang.formats.databases.base import Column, TableBatch, TableReader, bare_query, no_table, query_name
from rulelang.formats.errors import FileError, cannot_read
from rulelang.values.errors import EvalError
from rulelang.values.paths import Record, named
from rulelang.values.types import ANY, TEXT

FAMILY = "sqlite"
LOCK_SECONDS = 10

_BATCH_VOLUME = 4 << 20
_CELL_VOLUME = 12
_ASCII_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}


class SqliteType(Struct, frozen=True):
    """The declared type of a column, which may be empty."""

    name: str = ""

    @property
    def affinity(self) -> str:
        """What SQLite converts a value to where it can, by its own rule. `BLOB` converts nothing."""
        name = self.name.upper()
        rule = {"INT": "INTEGER", "CHAR": "TEXT", "CLOB": "TEXT", "TEXT": "TEXT", "BLOB": "BLOB"}
        rule |= dict.fromkeys(("REAL", "FLOA", "DOUB"), "REAL")
        return next((found for part, found in rule.items() if part in name), "NUMERIC" if name else "BLOB")


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def folded(name: str) -> str:
    """A name as SQLite compares it: only ASCII letters lose their case."""
    return name.translate(_ASCII_LOWER)


def identity(path: str) -> Hashable:
    found = os.stat(path)
    return found.st_dev, found.st_ino


@contextmanager
def reporting(failure: str) -> Iterator[None]:
    """Turn SQLite's errors into a FileError that starts with `failure`."""
    try:
        yield
    except (sqlite3.Error, UnicodeError, OverflowError) as error:
        if getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
            hint = f"it was not let go within {LOCK_SECONDS} seconds; run again once that program is done"
            raise FileError(f"{failure}: another program has locked the database", hint) from None
        raise FileError(f"{failure}: {error}") from None


def connect(path: str) -> sqlite3.Connection:
    """A connection to a file that is there, with no transaction of its own.

    A reader too may write, as only that lets SQLite undo what a killed program left half done.
    """
    uri = f"{Path(path).absolute().as_uri()}?mode=rw"
    return sqlite3.connect(uri, LOCK_SECONDS, isolation_level=None, check_same_thread=False, uri=True)


def tables_of(connection: sqlite3.Connection) -> dict[str, str]:
    """The name of each table and view, with which of the two it is."""
    rows = connection.execute(
        "SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view') ORDER BY name"
    )
    return {name: kind for name, kind in rows if not name.startswith("sqlite_")}


def columns_of(connection: sqlite3.Connection, table: str) -> list[Column]:
    rows = connection.execute(f"PRAGMA table_xinfo({quoted(table)})").fetchall()
    keys = [(name, type.upper()) for _, name, type, _, _, key, _ in rows if key]
    return [
        Column(
            name,
            SqliteType("" if type.upper() == "ANY" else type),  # outside a strict table, ANY would convert
            default is not None or keys == [(name, "INTEGER")],
            hidden > 1,
        )
        for _, name, type, _, default, _, hidden in rows
        if hidden != 1
    ]


def table_names(path: str) -> list[str]:
    """The tables and views of a file, or none if it cannot be read at once."""
    try:
        with closing(connect(path)) as connection:
            connection.execute("PRAGMA busy_timeout = 0")
            return list(tables_of(connection))
    except sqlite3.Error:
        return []


class _Undecodable(str):
    """Text that was not UTF-8, with escapes for its bytes."""


def _text(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return _Undecodable(data.decode(errors="backslashreplace"))


class SqliteBatch(TableBatch):
    """Rows of Python's values."""

    def __init__(self, names: Sequence[str], rows: list[tuple[Any, ...]]) -> None:
        self.names = names
        self.rows = rows

    def count(self) -> int:
        return len(self.rows)

    @property
    def is_valid(self) -> bool:
        return _Undecodable not in map(type, chain.from_iterable(self.rows))

    def records(self) -> Iterator[Record | BadRecord]:
        for row in self.rows:
            record = dict(zip(self.names, row, strict=True))
            if _Undecodable in map(type, row):
                name = next(name for name, value in record.items() if type(value) is _Undecodable)
                hint = "have the program that wrote it store UTF-8, or store it as a BLOB"
                yield BadRecord(record, EvalError("is not valid UTF-8", hint=hint, subject=named((name,))))
            else:
                yield record

    def passthrough_columns(self, positions: Sequence[int]) -> dict[str, Sequence[Any]]:
        columns = zip(*[self.rows[at] for at in positions], strict=True)
        return dict(zip(self.names, columns, strict=False))


class SqliteReader(TableReader):
    """A reader of a table, a view or a query. Raises FileError."""

    family = FAMILY

    def __init__(self, address: Address, query: str | None = None) -> None:
        path = address.database
        self.name = str(address) if query is None else query_name(path)
        self._spool: IO[bytes] | None = None
        try:
            self.database = identity(path)
        except OSError as error:
            raise cannot_read(path, error) from None
        with ExitStack() as undo, reporting(f"cannot read {self.name}"):
            self._connection = undo.enter_context(closing(connect(path)))
            self._start(address, query)
            undo.callback(self._cursor.close)
            self._first, self.volume = self._fetch()
            self._open = undo.pop_all()

    def _start(self, address: Address, query: str | None) -> None:
        connection, read, declared = self._connection, set[str](), list[SqliteType]()

        def note(action: int, table: str | None, *_: object) -> int:
            read.update([folded(table)] if action == sqlite3.SQLITE_READ and table else ())
            return sqlite3.SQLITE_OK

        connection.text_factory = _text
        connection.executescript("PRAGMA query_only = ON; BEGIN")
        tables = tables_of(connection)
        if query is None:
            name = next((each for each in tables if folded(each) == folded(address.part or "")), None)
            if name is None:
                raise no_table(address.database, address.part, tables)
            query = f"SELECT * FROM {quoted(name)}"
            if tables[name] == "table":  # the values of a view need not be of the types that it declares
                declared = [column.type for column in columns_of(connection, name)]
                query += " NOT INDEXED"  # so that the rows come in their own order
        else:
            self._refuse_other_than_select(query := bare_query(query))
        connection.set_authorizer(note)
        self._cursor = connection.execute(query)
        self.tables = frozenset((self.database, table) for table in read)
        natives = declared or [SqliteType()] * len(self._cursor.description)
        types = [TEXT if each.affinity == "TEXT" else ANY for each in natives]
        self._describe([column[0] for column in self._cursor.description], natives, types)

    def _refuse_other_than_select(self, query: str) -> None:
        try:
            self._connection.execute(f"EXPLAIN SELECT * FROM ({query})").close()
        except sqlite3.Error as error:
            hint = None if str(error).startswith("no such") else "--query takes one SELECT"
            raise FileError(f"cannot read {self.name}: {error}", hint) from None

    def _fetch(self) -> tuple[list[tuple[Any, ...]], int]:
        """The rows of a batch, and its volume. The first row of each step stands for the others' size."""
        rows: list[tuple[Any, ...]] = []
        volume = 0
        while volume < _BATCH_VOLUME and (step := self._cursor.fetchmany(min(len(rows) + 1, 500))):
            lengths = [len(cell) for cell in step[0] if isinstance(cell, str | bytes)]
            volume += len(step) * (sum(lengths) + _CELL_VOLUME * len(step[0]))
            rows += step
        return rows, volume

    def _next(self) -> list[tuple[Any, ...]]:
        if self._spool:
            rows: list[tuple[Any, ...]] = pickle.load(self._spool)
            return rows
        with reporting(f"cannot read {self.name}"):
            return self._fetch()[0]

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        rows, self._first = self._first, []
        while rows:
            yield SqliteBatch(names, rows)
            rows = self._next()

    def release(self) -> None:
        """Move the remaining rows to a temporary file, as a database cannot be written while it is read."""
        spool = tempfile.TemporaryFile()  # noqa: SIM115
        while rows := self._next():
            pickle.dump(rows, spool)
        pickle.dump([], spool)
        spool.seek(0)
        self.close()
        self._spool = self._open.enter_context(spool)

    def close(self) -> None:
        self._open.close()
