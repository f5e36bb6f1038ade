"""A connection to PostgreSQL, with the look-ups in its catalog that reading and writing share."""

import os
import re
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from socket import SHUT_RDWR, dup, socket
from typing import Any

import psycopg
from msgspec.structs import replace
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus

from rulelang.formats.databases.address import Address, ServerUrl
from rulelang.formats.databases.postgres.types import PostgresType
from rulelang.formats.errors import FileError

_CONNECT_SECONDS = 10
_CANCEL_SECONDS = 2
# All that decides how a value is spelled, but for the time zone, on which a query's `current_date` depends.
_SPELLINGS = (
    "SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; "
    "SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex"
)
_TYPE = """
    SELECT format_type(t.oid, %s), CASE WHEN t.typnamespace = 'pg_catalog'::regnamespace THEN t.typname END,
        t.typbasetype, t.typtypmod, (SELECT oid FROM pg_type WHERE typarray = t.oid AND typdelim = ',')
    FROM pg_type t WHERE t.oid = %s
"""
_TIMES = ("time", "timetz", "timestamp", "timestamptz", "interval")
# The classes of error whose first line has only names: constraints, rights, locks, room and time limits.
_QUOTE_NO_VALUE = ("23", "25", "40", "42", "53", "55", "57")
_HEADER = 4  # a modifier counts the bytes that hold a value's length


def quoted(*names: str) -> str:
    return ".".join('"' + name.replace('"', '""') + '"' for name in names)


class ServerError(FileError):
    """An error that the server reported. `plain` is its message with no value of the data."""

    def __init__(self, message: str, hint: str | None, plain: str) -> None:
        super().__init__(message, hint)
        self.args = message, hint, plain

    def concealed(self) -> FileError:
        return FileError(self.args[2])


@contextmanager
def reporting(failure: str, on_missing_parent: str = "") -> Iterator[None]:
    """Turn PostgreSQL's errors into a FileError that starts with `failure`.

    `on_missing_parent` ends the hint where a foreign key is broken.
    """
    try:
        yield
    except UnicodeError:
        raise FileError(f"{failure}: a name is not valid UTF-8") from None
    except psycopg.Error as error:
        diag, state = error.diag, error.sqlstate or ""
        cause = plain = diag.message_primary or _first_line(error)
        hint = diag.message_detail or diag.message_hint
        if on_missing_parent and isinstance(error, psycopg.errors.ForeignKeyViolation):
            hint = f"{hint or ''} {on_missing_parent}".lstrip()
        if state.startswith(("08", "57P")) or (not state and isinstance(error, psycopg.OperationalError)):
            raise FileError(f"{failure}: the connection was lost ({cause})") from None
        if state.startswith("22") and (column := re.search(r", (column .+?): ", diag.context or "")):
            cause, plain = f"{column[1]}: {cause}", f"{column[1]}: a value does not fit its type"
        elif not state.startswith(_QUOTE_NO_VALUE):
            plain = f"the server refused it with the code {state}"
        raise ServerError(f"{failure}: {cause}", hint, f"{failure}: {plain}") from None


def _first_line(error: Exception) -> str:
    return " ".join(str(error).partition("\n")[0].split())


class Server:
    """A connection in a transaction of the given `mode`, which `close` rolls back. Raises FileError."""

    def __init__(self, address: Address, mode: str) -> None:
        url = address.database
        assert isinstance(url, ServerUrl)
        self._types: dict[tuple[int, int], PostgresType] = {}
        try:
            given: dict[str, Any] = {"fallback_application_name": "rulelang"}
            given |= {} if "PGCONNECT_TIMEOUT" in os.environ else {"connect_timeout": _CONNECT_SECONDS}
            given |= {**conninfo_to_dict(url), **url.secrets, "client_encoding": "UTF8"}
            self.connection = psycopg.connect(autocommit=True, prepare_threshold=None, **given)
            self.connection.execute(f"BEGIN {mode}; {_SPELLINGS}")
        except (psycopg.Error, UnicodeError) as error:
            cause = re.sub(r"^(connection .*?failed: |FATAL: )+", "", _first_line(error))
            hint = "check that the server runs, and its host and port" if "refused" in cause else None
            if "password" in cause:
                hint = "give the user's password in PGPASSWORD or in ~/.pgpass"
            raise FileError(f"cannot connect to {url}: {cause[:1].lower()}{cause[1:]}", hint) from None

    def rows(self, query: str, *values: Any) -> list[tuple[Any, ...]]:
        return self.connection.execute(query, values or None).fetchall()

    def value(self, query: str, *values: Any) -> Any:
        """The first value of a query, or None if it has no rows."""
        return next((row[0] for row in self.rows(query, *values)), None)

    @cached_property
    def database(self) -> Hashable:
        """What is the same under every URL of this database."""
        return self.rows("SELECT extract(epoch FROM pg_postmaster_start_time()), current_database()")[0]

    def type(self, oid: int, modifier: int) -> PostgresType:
        if (oid, modifier) not in self._types:
            self._types[oid, modifier] = self._look_up(oid, modifier)
        return self._types[oid, modifier]

    def _look_up(self, oid: int, modifier: int) -> PostgresType:
        ((name, base, built_on, own_modifier, item),) = self.rows(_TYPE, modifier, oid)
        if built_on:
            return replace(self.type(built_on, own_modifier), name=name)
        if item:
            return PostgresType(name, base or "", item=self.type(item, modifier))
        if base == "money":
            fraction = re.search(r"0(\D+)(0+)", self.value("SELECT 0::money::text"))
            point, zeros = fraction.groups() if fraction else ("\0", "")
            return PostgresType(name, base, 17, len(zeros), point=point)
        if modifier < 0:
            return PostgresType(name, base or "")
        if base == "numeric":  # its scale has eleven bits, and may be negative
            digits, scale = divmod(modifier - _HEADER, 1 << 16)
            return PostgresType(name, base, digits, ((scale & 0x7FF) ^ 0x400) - 0x400)
        if base in _TIMES:
            return PostgresType(name, base, places=min(modifier & 0xFFFF, 6))
        return PostgresType(name, base or "", modifier - _HEADER if base in ("varchar", "bpchar") else None)

    def interrupt(self) -> None:
        """End a statement that is under way, also one that waits for a lock or for the network."""
        with suppress(psycopg.Error):
            self.connection.cancel_safe(timeout=_CANCEL_SECONDS)
        with suppress(psycopg.Error, OSError), socket(fileno=dup(self.connection.fileno())) as own:
            own.shutdown(SHUT_RDWR)

    def close(self) -> None:
        if self.connection.info.transaction_status == TransactionStatus.ACTIVE:
            self.interrupt()
        self.connection.close()
