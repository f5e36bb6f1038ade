"""A SQLite file as a database that is written."""

import os
import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from decimal import Decimal
from typing import Any

from rulelang.formats.base import OutputField
from rulelang.formats.databases.address import Address
from rulelang.formats.databases.base import Column
from rulelang.formats.databases.sqlite import (
    FAMILY,
    LOCK_SECONDS,
    SqliteReader,
    SqliteType,
    columns_of,
    connect,
    folded,
    identity,
    quoted,
    reporting,
    tables_of,
)
from rulelang.formats.errors import FileError, reason
from rulelang.io.base import Input
from rulelang.io.databases.base import Database, Fitter, Table, not_a_table
from rulelang.io.databases.sqlite_cells import fitter, stored_number
from rulelang.ir.statements import Program
from rulelang.values.json_text import to_text
from rulelang.values.paths import named
from rulelang.values.types import ANY, NUMBER, TEXT, Type

_KEY_ROWS = 20_000
# A column for other numbers has no type, as only that keeps one of many digits, which is stored as text.
_DECLARED = {"text": "TEXT", "moment": "TEXT", "date": "TEXT", "list": "TEXT", "record": "TEXT"}
_DECLARED |= {"boolean": "BOOLEAN"}
_is_plain_type = re.compile(r"(?:\w+(?:\([0-9, ]+\))?)?").fullmatch


class SqliteDatabase(Database):
    """A transaction on a file, which it makes if that is not there."""

    family = FAMILY
    needs_types = False

    def __init__(self, address: Address, program: Program) -> None:
        super().__init__(address, program)
        if address.part:
            raise FileError(
                f"{address}: an output names no table, as each port has its own",
                f"write `-o {address.database}`, and name the port `{address.part}`",
            )
        self._path = address.database
        self._is_open = self._is_new = False

    def _reporting(self, table: str | None = None) -> AbstractContextManager[None]:
        return reporting(f"cannot write {self.shown(table) if table else self._path}")

    def begin(self, inputs: Sequence[Input], on_wait: Callable[[], None]) -> None:
        try:
            os.makedirs(os.path.dirname(self._path) or ".", exist_ok=True)
            while not self._lock(inputs):
                self._connection.close()
        except OSError as error:
            raise FileError(f"cannot write {self._path}: {reason(error)}") from None

    def _lock(self, inputs: Sequence[Input]) -> bool:
        """False if the file is gone by then, as the run that made it has failed."""
        self._is_new = not os.path.exists(self._path)
        if self._is_new:
            open(self._path, "ab").close()
        self.identity = identity(self._path)
        for reader in [each.reader for each in inputs]:
            if isinstance(reader, SqliteReader) and reader.database == self.identity:
                reader.release()
        with self._reporting():
            self._connection, self._is_open = connect(self._path), True
            self._connection.executescript(
                "PRAGMA foreign_keys = ON; BEGIN IMMEDIATE; PRAGMA defer_foreign_keys = ON"
            )
            # Or else each row that overflows the cache would wait for other programs that read.
            self._connection.execute("PRAGMA busy_timeout = 0")
        return os.path.exists(self._path) and identity(self._path) == self.identity

    def commit(self) -> None:
        with self._reporting():
            try:
                self._connection.execute(f"PRAGMA busy_timeout = {LOCK_SECONDS * 1_000}")
                self._connection.execute("COMMIT")
            except sqlite3.IntegrityError as error:
                table, _, parent, _ = self._connection.execute("PRAGMA foreign_key_check").fetchone()
                raise sqlite3.IntegrityError(f"{error}: a row of `{table}` has none in `{parent}`") from None
        self._is_new = False

    def close(self) -> None:
        if not self._is_open:
            return
        self._is_open = False
        with suppress(sqlite3.Error, OSError):
            self._connection.rollback()
            if self._is_new:  # under a lock, as another run may have found the file
                self._connection.executescript(
                    "PRAGMA busy_timeout = 0; PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE"
                )
                if not os.path.getsize(self._path):
                    os.remove(self._path)
        self._connection.close()

    def folded(self, name: str) -> str:
        return folded(name)

    def find(self, name: str) -> Table | None:
        with self._reporting(name):
            for own, kind in tables_of(self._connection).items():
                if folded(own) == folded(name):
                    if kind != "table":
                        raise not_a_table(self.shown(name))
                    return Table(own, columns_of(self._connection, own), frozenset([folded(own)]))
        return None

    def new_type(self, field: OutputField) -> SqliteType:
        if isinstance(field.native_type, SqliteType):
            return field.native_type
        return SqliteType("INTEGER" if field.is_integer else _DECLARED.get(field.type.kind, ""))

    def create(self, table: Table) -> None:
        self._execute(
            table.name, f"CREATE TABLE {quoted(table.name)} ({', '.join(map(_sql, table.columns))})"
        )

    def add_column(self, table: str, column: Column) -> None:
        self._execute(table, f"ALTER TABLE {quoted(table)} ADD COLUMN {_sql(column)}")

    def cascades(self, table: Table) -> list[str]:
        query = """
            SELECT DISTINCT t.name FROM sqlite_master t, pragma_foreign_key_list(t.name) k
            WHERE t.type = 'table' AND k."table" = ? COLLATE NOCASE
                AND k.on_delete NOT IN ('NO ACTION', 'RESTRICT')
        """
        with self._reporting(table.name):
            return [name for (name,) in self._connection.execute(query, [table.name])]

    def clear(self, tables: Sequence[Table]) -> None:
        for table in tables:
            self._execute(table.name, f"DELETE FROM {quoted(table.name)}")

    def _execute(self, table: str, statement: str) -> None:
        with self._reporting(table):
            self._connection.execute(statement)

    def fitter(self, field: OutputField, type: SqliteType, lenient: bool = False) -> Fitter:
        note = (
            f"{named((field.heading,))} has numbers of too many digits for SQLite, which are stored as text"
        )

        def on_text() -> None:
            self.notes |= {} if lenient else {note: None}

        return fitter(type, self.settings, field.source is not None, lenient, on_text)

    def insert(self, table: str, columns: Sequence[str], rows: Any) -> None:
        names, marks = ", ".join(map(quoted, columns)), ", ".join("?" * len(columns))
        with self._reporting(table):
            # Without OR ABORT, a table's own ON CONFLICT could drop a record without a word.
            self._connection.executemany(
                f"INSERT OR ABORT INTO {quoted(table)} ({names}) VALUES ({marks})", rows
            )
        self.inserted[table] += len(rows)

    def select(self, table: str, columns: Sequence[Column]) -> Iterator[Sequence[Sequence[Any]]]:
        with self._reporting(table):
            names = ", ".join(quoted(column.name) for column in columns)
            cursor = self._connection.execute(f"SELECT {names} FROM {quoted(table)}")
            while rows := cursor.fetchmany(_KEY_ROWS):
                yield rows

    def key_type(self, type: SqliteType) -> Type:
        return {"TEXT": TEXT, "BLOB": ANY}.get(type.affinity, NUMBER)

    def key_form(self, value: Any, types: Sequence[SqliteType]) -> Any:
        if isinstance(value, Decimal) and any(type.affinity != "TEXT" for type in types):
            return stored_number(value, False) or value
        if isinstance(value, list | dict):
            return to_text(value)
        return int(value) if isinstance(value, bool) else value


def _sql(column: Column) -> str:
    name = column.type.name  # it may come from the input's file
    return f"{quoted(column.name)} {name if _is_plain_type(name) else quoted(name)}".rstrip()
