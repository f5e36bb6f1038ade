"""A database for a test: `name` is what -o takes, `table(t)` an input, and a call runs SQL."""

import sqlite3
from contextlib import closing
from itertools import count

_numbers = count()


class SqliteDatabase:
    def __init__(self, name):
        self.name = name

    def table(self, table):
        return f"{self.name}#{table}"

    def __call__(self, *statements):
        """The rows of the last statement."""
        with closing(sqlite3.connect(self.name, isolation_level=None)) as connection:
            return [connection.execute(each).fetchall() for each in statements][-1]

    def tables(self):
        return [name for (name,) in self("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY 1")]


class PostgresDatabase:
    def __init__(self, server):
        import psycopg

        self.server, self.database = server, f"test{next(_numbers)}"
        with psycopg.connect(server.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {self.database}")
        self.name = server.url(self.database)
        self.connection = psycopg.connect(self.name, autocommit=True)

    table = SqliteDatabase.table

    def __call__(self, *statements):
        cursor = [self.connection.execute(each) for each in statements][-1]
        return cursor.fetchall() if cursor.description else []

    def tables(self):
        return [
            name for (name,) in self("SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1")
        ]

    def types(self, table):
        columns = f"attrelid = '{table}'::regclass AND attnum > 0 ORDER BY attnum"
        return dict(
            self(f"SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE {columns}")
        )

    def close(self):
        self.connection.close()
