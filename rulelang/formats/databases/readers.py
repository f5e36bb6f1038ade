"""The reader for an address."""

from rulelang.formats.databases.address import Address
from rulelang.formats.databases.base import TableReader
from rulelang.formats.errors import FileError


def require_driver(address: Address) -> None:
    """Raises FileError if the extra that a server needs is not installed."""
    try:
        if address.is_server:
            import psycopg  # noqa: F401
    except ImportError:
        hint = "install it with `pip install 'rulelang[postgres]'`"
        raise FileError("PostgreSQL needs the package psycopg", hint) from None


def open_reader(address: Address, query: str | None = None, by_key: bool = False) -> TableReader:
    """With `by_key`, a server's table comes in the order of its primary key. Raises FileError."""
    require_driver(address)
    if address.is_server:
        from rulelang.formats.databases.postgres.reader import PostgresReader

        return PostgresReader(address, query, by_key)
    from rulelang.formats.databases.sqlite import SqliteReader

    return SqliteReader(address, query)
