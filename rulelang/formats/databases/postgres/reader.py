"""The reader of a table or a query of PostgreSQL."""

import re
import selectors
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import repeat, takewhile
from operator import itemgetter

from psycopg import errors
from psycopg.pq import ExecStatus

from rulelang.formats.base import Batch
from rulelang.formats.databases.address import Address
from rulelang.formats.databases.base import TableReader, bare_query, no_table, query_name
from rulelang.formats.databases.postgres.batch import CopyBatch
from rulelang.formats.databases.postgres.server import Server, quoted, reporting
from rulelang.formats.databases.postgres.types import FAMILY, PostgresType
from rulelang.formats.errors import FileError
from rulelang.formats.streams import BLOCK_BYTES

_TABLES = """
    SELECT c.oid, nspname, relname, pg_table_is_visible(c.oid)
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') ORDER BY 4 DESC, 2, 3
"""
_KEY = """
    SELECT attname, attcollation <> 0 FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid
    WHERE conrelid = %s AND contype = 'p' AND attnum = ANY (conkey) ORDER BY array_position(conkey, attnum)
"""
_COLUMN_TYPES = """
    SELECT atttypid, atttypmod FROM pg_attribute
    WHERE attrelid = %s AND attnum > 0 AND NOT attisdropped ORDER BY attnum
"""
_LOCKED = "SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'relation'"


class PostgresReader(TableReader):
    """A reader that streams with `COPY`. Raises FileError."""

    family = FAMILY

    def __init__(self, address: Address, query: str | None = None, by_key: bool = False) -> None:
        self.name = str(address) if query is None else query_name(address.database)
        with ExitStack() as undo, reporting(f"cannot read {self.name}"):
            server = undo.enter_context(closing(Server(address, "ISOLATION LEVEL REPEATABLE READ READ ONLY")))
            # Otherwise a large table starts wherever another scan of it has got to.
            server.connection.execute("SET LOCAL synchronize_seqscans = off")
            oid, query = _table_query(server, address, by_key) if query is None else (None, bare_query(query))
            headings, types = describe(server, self.name, query)
            if oid:  # a result does not tell of domains
                types = [server.type(*each) for each in server.rows(_COLUMN_TYPES, oid)]
            self._describe(headings, types, [each.rule_type for each in types])
            self.tables = frozenset((server.database, oid) for (oid,) in server.rows(_LOCKED))
            self._blocks = undo.enter_context(closing(copy_out(server, query)))
            self._first = next(self._blocks, b"")
            self.volume = len(self._first)
            self._open = undo.pop_all()

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        data, self._first = self._first, b""
        while data:
            yield CopyBatch(names, list(self.native_types.values()), data)
            with reporting(f"cannot read {self.name}"):
                data = next(self._blocks, b"")

    def close(self) -> None:
        self._open.close()


def _table_query(server: Server, address: Address, by_key: bool) -> tuple[int, str]:
    """A name is looked for as it is written, and then in lower case, as SQL reads one that has no quotes."""
    tables, shown = dict[str, tuple[int, str]](), []
    for oid, schema, name, is_visible in server.rows(_TABLES):
        spellings = [name, quoted(name)] * is_visible + [f"{schema}.{name}", quoted(schema, name)]
        for spelling in [*spellings, f"{schema}.{quoted(name)}"]:
            tables.setdefault(spelling, (oid, quoted(schema, name)))
        shown += [] if re.match("pg_|information_schema$", schema) else spellings[:1]
    if not (found := tables.get(address.part or "") or tables.get((address.part or "").lower())):
        raise no_table(address.database, address.part, shown)
    oid, table = found
    key = [quoted(name) + ' COLLATE "C"' * is_text for name, is_text in server.rows(_KEY, oid) if by_key]
    return oid, f"SELECT * FROM {table}" + (f" ORDER BY {', '.join(key)}" if key else "")


def describe(server: Server, name: str, query: str) -> tuple[list[str], list[PostgresType]]:
    """The name and the type of each column of a query, which is planned but not run."""
    try:
        # With `binary`, psycopg takes the protocol in which a text is one statement at most.
        result = server.connection.execute(f"SELECT * FROM ({query}) q LIMIT 0", binary=True).pgresult
    except (errors.SyntaxError, errors.FeatureNotSupported) as error:
        cause = error.diag.message_primary
        raise FileError(f"cannot read {name}: {cause}", "--query takes one SELECT") from None
    assert result is not None
    columns = range(result.nfields)
    headings = [(result.fname(at) or b"").decode() for at in columns]
    return headings, [server.type(result.ftype(at), result.fmod(at)) for at in columns]


def copy_out(server: Server, query: str) -> Generator[bytes, None, None]:
    """The rows of a query, in blocks. It drives libpq itself, as `Cursor.copy` takes five times as long."""
    libpq = server.connection.pgconn
    with selectors.DefaultSelector() as socket:
        socket.register(libpq.socket, selectors.EVENT_READ)

        def receive(waits: bool = True) -> None:
            if waits:
                socket.select()
            libpq.consume_input()

        def is_copying() -> bool:
            while libpq.is_busy():
                receive()
            result = libpq.get_result()
            assert result is not None
            if result.status == ExecStatus.FATAL_ERROR:
                raise errors.error_from_result(result)
            return result.status == ExecStatus.COPY_OUT

        libpq.send_query_params(f"COPY ({query}) TO STDOUT".encode(), None)
        while libpq.flush():
            pass
        block, goes_on = bytearray(), is_copying()
        while goes_on:
            rows = b"".join(takewhile(bool, map(itemgetter(1), map(libpq.get_copy_data, repeat(True)))))
            block += rows
            if not (goes_on := is_copying()) or len(block) >= BLOCK_BYTES:
                yield from [bytes(block)] if block else []
                block.clear()
            if goes_on:
                receive(waits=not rows)
    libpq.get_result()  # which ends the statement
