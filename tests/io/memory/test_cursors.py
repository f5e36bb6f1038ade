"""A cursor has a header, and is read in batches."""

import sqlite3
from contextlib import closing

import pytest

from rulelang import RulesError, loads

RULES = loads("drop secret  route { when amount > 1000 to review else to ok }")


def as_dict(cursor, row):
    return {column[0]: value for column, value in zip(cursor.description, row, strict=True)}


@pytest.fixture
def database():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield connection


@pytest.mark.parametrize("factory", [None, sqlite3.Row, as_dict])
def test_columns_are_found_in_rows_of_any_kind(database, monkeypatch, factory):
    monkeypatch.setattr("rulelang.io.memory.cursors.BATCH_RECORDS", 2)
    database.row_factory = factory
    query = "select column1 as Amount, 'x' as Secret from (values (1), (5000), (3))"
    assert RULES.run(database.execute(query)).ports == {
        "review": [{"Amount": 5000}],
        "ok": [{"Amount": 1}, {"Amount": 3}],
    }
    assert RULES.diff(loads("drop secret  to ok"), database.execute(query)).to_dict()["changed"] == 1


def test_a_missing_column_is_refused_even_with_no_rows(database):
    with pytest.raises(RulesError, match="has no field `amount`"):
        RULES.run(database.execute("select 1 as amuont, 2 as secret where 0"))


def test_a_repeated_column_is_refused(database):
    with pytest.raises(ValueError, match="same name, `amount`"):
        RULES.run(database.execute("select 1 as amount, 2 as amount"))


def test_a_cursor_with_no_query_is_refused(database):
    with pytest.raises(ValueError, match="execute a query"):
        RULES.run(database.cursor())
