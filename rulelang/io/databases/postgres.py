"""A schema of PostgreSQL as a database that is written."""

import zlib
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any

from msgspec.structs import replace

from rulelang.formats.base import OutputField
from rulelang.formats.databases.address import Address
from rulelang.formats.databases.base import Column
from rulelang.formats.databases.postgres.batch import CopyBatch, copy_lines
from rulelang.formats.databases.postgres.reader import copy_out
from rulelang.formats.databases.postgres.server import Server, quoted, reporting
from rulelang.formats.databases.postgres.types import FAMILY, PostgresType
from rulelang.formats.errors import FileError
from rulelang.io.base import Input
from rulelang.io.databases import postgres_cells
from rulelang.io.databases.base import Database, Fitter, Table, not_a_table
from rulelang.io.databases.names import refuse_unfit
from rulelang.ir.statements import Program
from rulelang.values.types import Type

_MOST_WAITING = 4  # rounds of statements
# The server idles between two statements, so rows are gathered; at first only few, so that it starts soon.
_ROUND_BYTES = 8 << 20
_LOCK_CLASS = int.from_bytes(b"rule")
_DEFER = "If this run writes that row too, make the constraint DEFERRABLE, so that it is checked at the end."
_TEXT = PostgresType("text", "text")
_NEW_TYPES = {
    "number": PostgresType("numeric", "numeric"),
    "boolean": PostgresType("boolean", "bool"),
    "date": PostgresType("date", "date"),
    "moment": PostgresType("timestamp with time zone", "timestamptz"),
    **dict.fromkeys(("list", "record"), PostgresType("jsonb", "jsonb")),
}
_RELATION = """
    SELECT c.oid, relkind IN ('r', 'p', 'f') FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE nspname = %s AND relname = %s
"""
_COLUMNS = """
    SELECT attname, atttypid, atttypmod, atthasdef OR attidentity <> '', attgenerated <> '' FROM pg_attribute
    WHERE attrelid = %s AND attnum > 0 AND NOT attisdropped ORDER BY attnum
"""
_PARTS = """
    WITH RECURSIVE parts (oid) AS (
        SELECT %s::oid UNION SELECT inhrelid FROM pg_inherits, parts WHERE inhparent = oid
    ) SELECT oid FROM parts
"""
_CASCADES = """
    SELECT DISTINCT CASE nspname WHEN %s THEN relname::text ELSE nspname || '.' || relname END
    FROM pg_constraint JOIN pg_class c ON c.oid = conrelid JOIN pg_namespace n ON n.oid = relnamespace
    WHERE confrelid = ANY (%s::oid[]) AND confdeltype IN ('c', 'n', 'd')
"""


class PostgresDatabase(Database):
    """A transaction on a schema, which it makes if that is not there. Rows are sent from another thread."""

    family = FAMILY
    needs_types = True

    def __init__(self, address: Address, program: Program) -> None:
        super().__init__(address, program)
        self._thread = ThreadPoolExecutor(1)
        self._waiting = deque[Future[None]]()
        self._gathered: dict[tuple[str, str], list[bytes]] = {}  # by table and statement
        self._gathered_bytes = self._sent_bytes = 0
        self._is_open = False

    @contextmanager
    def _asking(self, table: str | None = None) -> Iterator[Server]:
        """The server, once it has done all that was sent."""
        self._send_rows()
        while self._waiting:
            self._wait_for_oldest()
        with self._reporting(table):
            yield self._server

    def _reporting(self, table: str | None, on_missing_parent: str = "") -> AbstractContextManager[None]:
        return reporting(f"cannot write {self.shown(table) if table else self.address}", on_missing_parent)

    def _send(self, work: Callable[[], None]) -> None:
        """Have the server work while the run goes on. An error comes with a later call."""
        self._waiting.append(self._thread.submit(work))
        while self._waiting and (self._waiting[0].done() or len(self._waiting) > _MOST_WAITING):
            self._wait_for_oldest()

    def _wait_for_oldest(self) -> None:
        self._waiting[0].result()
        self._waiting.popleft()

    def _execute(self, table: str | None, statement: str) -> None:
        with self._asking(table) as server:
            server.connection.execute(statement)

    def begin(self, inputs: Sequence[Input], on_wait: Callable[[], None]) -> None:
        # Each statement must see what a run that held the lock has committed.
        self._server, self._is_open = Server(self.address, "ISOLATION LEVEL READ COMMITTED"), True
        with self._asking() as server:
            self.identity = server.database
            self.longest_name = int(server.value("SHOW max_identifier_length"))
            self._schema = self.address.part or server.value("SELECT current_schema()") or "public"
            refuse_unfit(self, str(self.address), [self._schema], "schema")
            key = zlib.crc32(self._schema.lower().encode()) >> 1
            if not server.value("SELECT pg_try_advisory_xact_lock(%s::int, %s::int)", _LOCK_CLASS, key):
                on_wait()
                server.rows("SELECT pg_advisory_xact_lock(%s::int, %s::int)", _LOCK_CLASS, key)
            there = "SELECT nspname FROM pg_namespace WHERE nspname IN (%s, %s) ORDER BY nspname <> %s"
            if found := server.value(there, self._schema, self._schema.lower(), self._schema):
                self._schema = found
            else:
                server.connection.execute(f"CREATE SCHEMA {quoted(self._schema)}")
            server.connection.execute("SET CONSTRAINTS ALL DEFERRED")

    def prepare(self) -> None:
        self._execute(None, "SET CONSTRAINTS ALL IMMEDIATE")

    def commit(self) -> None:
        try:
            self._execute(None, "COMMIT")
        except FileError as error:
            if self._server.connection.broken:
                error.hint = "that was during the commit, so look whether the tables hold this run's rows"
            raise

    def close(self) -> None:
        if not self._is_open:
            return
        self._is_open = False
        self._thread.shutdown(wait=False, cancel_futures=True)
        if not all(each.done() for each in self._waiting):
            self._server.interrupt()
        self._thread.shutdown()
        self._server.close()

    def find(self, name: str) -> Table | None:
        with self._asking(name) as server:
            for oid, is_table in server.rows(_RELATION, self._schema, name):
                if not is_table:
                    raise not_a_table(self.shown(name))
                columns = [
                    Column(column, server.type(type, modifier), *rest)
                    for column, type, modifier, *rest in server.rows(_COLUMNS, oid)
                ]
                return Table(name, columns, frozenset(part for (part,) in server.rows(_PARTS, oid)))
        return None

    def new_type(self, field: OutputField) -> PostgresType:
        if isinstance(own := field.native_type, PostgresType):
            with self._asking() as server:  # a type of the user's own may be missing from another database
                if server.value("SELECT to_regtype(%s)", own.name):
                    return own
        if field.is_integer:
            return PostgresType("bigint", "int8")
        return _NEW_TYPES.get(field.type.kind, _TEXT)

    def create(self, table: Table) -> None:
        columns = ", ".join(f"{quoted(column.name)} {column.type.name}" for column in table.columns)
        self._execute(table.name, f"CREATE TABLE {self._sql(table.name)} ({columns})")

    def add_column(self, table: str, column: Column) -> None:
        self._execute(table, f"ALTER TABLE {self._sql(table)} ADD {quoted(column.name)} {column.type.name}")

    def cascades(self, table: Table) -> list[str]:
        with self._asking(table.name) as server:
            return [name for (name,) in server.rows(_CASCADES, self._schema, list(table.parts))]

    def clear(self, tables: Sequence[Table]) -> None:
        # TRUNCATE would keep all readers out until the commit. In one statement, the order does not matter.
        deletes = [f"d{at} AS (DELETE FROM {self._sql(table.name)})" for at, table in enumerate(tables)]

        def delete() -> None:
            with self._reporting(None):
                self._server.connection.execute(f"WITH {', '.join(deletes)} SELECT")

        self._send(delete)

    def fitter(self, field: OutputField, type: PostgresType, lenient: bool = False) -> Fitter:
        return postgres_cells.fitter(type, self.settings, lenient)

    def holds_as_is(self, native: Any, type: PostgresType) -> bool:
        if not isinstance(native, PostgresType):
            return False
        return native == type or (bool(type.base) and replace(native, name=type.name) == type)

    def insert(self, table: str, columns: Sequence[str], rows: Any) -> None:
        data = rows if isinstance(rows, bytes) else b"".join(copy_lines(rows))
        statement = f"COPY {self._sql(table)} ({', '.join(map(quoted, columns))}) FROM STDIN"
        self._gathered.setdefault((table, statement), []).append(data)
        self._gathered_bytes += len(data)
        if self._gathered_bytes > min(self._sent_bytes // 8, _ROUND_BYTES):
            self._send_rows()

    def _send_rows(self) -> None:
        if gathered := {target: parts for target, parts in self._gathered.items() if parts}:
            # The tables keep their order from round to round, as a foreign key may need it.
            self._gathered = {target: [] for target in self._gathered}
            self._sent_bytes += self._gathered_bytes
            self._gathered_bytes = 0
            self._send(partial(self._copy, gathered))

    def _copy(self, gathered: Mapping[tuple[str, str], Sequence[bytes]]) -> None:
        for (table, statement), parts in gathered.items():
            with (
                self._reporting(table, _DEFER),
                (cursor := self._server.connection.cursor()).copy(statement) as stream,
            ):
                for data in parts:
                    stream.write(memoryview(data))
            self.inserted[table] += cursor.rowcount

    def select(self, table: str, columns: Sequence[Column]) -> Iterator[Sequence[Sequence[Any]]]:
        names, types = [column.name for column in columns], [column.type for column in columns]
        with self._asking(table) as server:
            for data in copy_out(server, f"SELECT {', '.join(map(quoted, names))} FROM {self._sql(table)}"):
                yield [list(record.values()) for record in CopyBatch(names, types, data).records()]

    def key_type(self, type: PostgresType) -> Type:
        return type.rule_type

    def key_form(self, value: Any, types: Sequence[PostgresType]) -> Any:
        return postgres_cells.key_form(value, {type.base for type in types}, self.settings)

    def _sql(self, table: str) -> str:
        return quoted(self._schema, table)
