import json
import sqlite3
import sys
from contextlib import closing

import pyarrow.parquet as pq
import pytest

from tests.columnar.compare import fallback_counts, same_on_both
from tests.postgres import GUARDED, running_server

COPY = {"r.rules": "to output"}
ORDERS = (
    "CREATE TABLE orders (id text, amount numeric(8, 2), note text)",
    "INSERT INTO orders VALUES ('007', 1500.25, ''), ('008', 20.75, NULL)",
)


def records(done):
    assert done.status == 0, done.err
    return [json.loads(line, parse_float=str) for line in done.out.splitlines()]


def test_codes_empty_text_and_null_stay_apart(db, rulelang):
    db(*ORDERS)
    assert records(same_on_both(rulelang, "r.rules", db.table("ORDERS"), files=COPY)) == [
        {"id": "007", "amount": "1500.25", "note": ""},
        {"id": "008", "amount": "20.75", "note": None},
    ]


def test_every_tool_takes_a_table_or_a_query(db, rulelang):
    db(*ORDERS)
    files = {f"{n}.rules": f"route {{ when amount > {n} to big else to small }}" for n in (10, 100)}
    for data, *flags in [[db.table("orders")], [db.name, "--query", "select * from orders -- all\n;"]]:
        assert "amount: number" in rulelang("init", data, *flags, files=files).out
        assert "no faults" in rulelang("check", "10.rules", "--data", data, *flags).err
        assert "20.75" in rulelang("explain", "100.rules", data, "--record", 2, *flags).out
        assert "big -> small" in rulelang("diff", "10.rules", "100.rules", data, *flags).out.replace(
            "→", "->"
        )
    assert "3000.5" in rulelang("repl", "--data", db.table("orders"), stdin="amount * 2\n").out


@pytest.mark.parametrize("query", ["delete from orders returning id", "select 1; delete from orders"])
def test_a_query_changes_nothing(db, rulelang, query):
    db(*ORDERS)
    done = rulelang("run", "r.rules", db.name, "--query", query, files=COPY)
    assert done.status == 2 and "takes one SELECT" in done.err
    assert db("SELECT count(*) FROM orders") == [(2,)]


def test_a_missing_table_is_named_with_those_that_are_there(db, rulelang):
    db(*ORDERS)
    assert "did you mean `orders`" in rulelang("run", "r.rules", db.table("order"), files=COPY).err
    assert f"as in {db.table('orders')}" in rulelang("run", "r.rules", db.name).err


def test_errors_can_go_to_parquet(db, rulelang):
    db(*ORDERS)
    flags = "-o", "out", "--to", "parquet"
    rulelang("run", "r.rules", db.table("orders"), *flags, files={"r.rules": "require amount > 100"})
    assert pq.read_table("out/errors.parquet")["id"].to_pylist() == ["008"]
    assert pq.read_table("out/output.parquet")["id"].to_pylist() == ["007"]


def test_sqlite_holds_any_value_in_any_column(lite, rulelang, folder):
    lite("CREATE TABLE t (a)", "INSERT INTO t VALUES (1), (0.1), ('1'), (x'00ff'), (CAST(x'ff' AS TEXT))")
    done = same_on_both(rulelang, "r.rules", "shop.db#t", "--errors", "e.jsonl", files=COPY)
    assert [each["a"] for each in records(done)] == [1, "0.1", "1", "00ff"]
    assert "is not valid UTF-8" in (folder / "e.jsonl").read_text()


def test_no_output_replaces_the_file_that_is_read(lite, rulelang):
    lite(*ORDERS)
    for flags in (["-o", "shop.db", "--to", "csv"], ["--summary", "shop.db"]):
        assert "would overwrite" in rulelang("run", "r.rules", "shop.db#orders", *flags, files=COPY).err
    assert lite.tables() == ["orders"]


def test_a_file_that_is_locked_or_no_database(lite, rulelang, monkeypatch):
    monkeypatch.setattr("rulelang.formats.databases.sqlite.LOCK_SECONDS", 0)
    lite(*ORDERS)
    with closing(sqlite3.connect("shop.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert "has locked the database" in rulelang("run", "r.rules", "shop.db#orders", files=COPY).err
        assert (
            "has locked the database"
            in rulelang("run", "r.rules", "a.csv", "-o", "shop.db", files={"a.csv": "a\n"}).err
        )
    assert "not a database" in rulelang("run", "r.rules", "a.db#t", files={"a.db": "a,b\n" * 200}).err


@pytest.mark.parametrize(
    ("sql", "value"),
    [
        ("12345678901234567.80::numeric(20, 2)", "12345678901234567.80"),
        ("1e50::numeric", 10**50),
        ("'NaN'::numeric(5, 2)", "NaN"),
        ("0.1::real", "0.1"),
        ("(-1234.5)::money", "-1234.50"),
        (r"E'\\N\t\n\r\b\\n'::text", "\\N\t\n\r\b\\n"),
        ("'ab'::char(4)", "ab"),
        ("''::text", ""),
        ("'2026-03-05 10:00:00.12+01'::timestamptz", "2026-03-05T09:00:00.120Z"),
        ("'1900-01-01 00:00Z'::timestamptz", "1900-01-01T00:00:00Z"),
        ("'-infinity'::timestamptz", "-infinity"),
        ("'2026-03-05 10:00'::timestamp", "2026-03-05T10:00:00"),
        ("'2044-03-15 BC'::date", "2044-03-15 BC"),
        ("'12026-03-15'::date", "12026-03-15"),
        ("""'{{"a,b",NULL},{"NULL","\\""}}'::text[]""", [["a,b", None], ["NULL", '"']]),
        ("""'{"a": [1.50]}'::jsonb""", {"a": ["1.50"]}),
        (r"'\x00ff'::bytea", "00ff"),
    ],
)
def test_postgres_values_whatever_the_session_prefers(postgres_server, rulelang, monkeypatch, sql, value):
    monkeypatch.setenv("PGOPTIONS", "-c DateStyle=German -c TimeZone=America/St_Johns -c bytea_output=escape")
    query = f"select a from (select {sql} a, 1 n union all select null, 2) t order by n"
    done = same_on_both(rulelang, "r.rules", postgres_server.url(), "--query", query, files=COPY)
    assert records(done) == [{"a": value}, {"a": None}]


def test_usual_types_stay_on_the_columnar_engine(postgres_server, rulelang):
    query = "select n, n / 7.0 x, n > 3 b, current_date d, now() t from generate_series(1, 20000) n"
    rules = {"r.rules": "require n > 0 and x > 0 and b is boolean and year(d) > 0 and year(t) > 0"}
    done = rulelang("run", "r.rules", postgres_server.url(), "--query", query, "-v", "-o", "out", files=rules)
    assert fallback_counts(done) == (0, 20000)


def test_passwords_and_rights(pg, rulelang, monkeypatch, folder):
    pg(*ORDERS, f"DROP ROLE IF EXISTS {GUARDED}", f"CREATE ROLE {GUARDED} LOGIN PASSWORD 'hunter2'")

    def said(user, *flags):
        done = rulelang("run", "r.rules", f"{pg.server.url(pg.database, user)}#orders", *flags, files=COPY)
        assert "hunter" not in done.err
        return done.err

    assert "password authentication failed" in said(f"{GUARDED}:hunter3")
    assert "permission denied for table orders" in said(f"{GUARDED}:hunter2")
    pg("GRANT SELECT ON orders TO PUBLIC")
    (folder / "pgpass").write_text(f"*:*:*:{GUARDED}:hunter2\n")
    (folder / "pgpass").chmod(0o600)
    monkeypatch.setenv("PGPASSFILE", str(folder / "pgpass"))
    assert "2 records read" in said(GUARDED)
    assert "permission denied" in said(
        GUARDED, "-o", pg.server.url(pg.database, f"{GUARDED}:hunter2") + "#new"
    )


def test_a_server_that_is_down(postgres_server, rulelang):
    with running_server() as server:
        server.stop()
        done = rulelang("run", "r.rules", f"{server.url()}#t", files=COPY)
    assert done.status == 2 and "cannot connect" in done.err and "check that the server runs" in done.err


def test_without_the_extra_the_message_says_what_to_install(postgres_server, rulelang, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert "rulelang[postgres]" in rulelang("run", "r.rules", f"{postgres_server.url()}#t", files=COPY).err


def test_a_query_that_fails_on_a_value_quotes_it_only_if_the_rules_do_not_mask(pg, rulelang, folder):
    pg("CREATE TABLE people (card text)", "INSERT INTO people VALUES ('4111-1111')")
    words = ("run", "r.rules", pg.name, "--query", "SELECT card::bigint FROM people", "--summary", "s.json")
    assert "4111" in rulelang(*words, files=COPY).err
    done = rulelang(*words, files={"r.rules": "update card to sha256(card)"})
    assert "22P02" in done.err and "4111" not in done.err + (folder / "s.json").read_text()


@pytest.mark.parametrize("engine", ["interpreter", "columnar"])
def test_masking_every_text_leaves_times_and_bytes_their_types(pg, rulelang, engine):
    pg("CREATE TABLE t (name text, at timestamp, b bytea)", "INSERT INTO t VALUES ('Ann', '2026-01-02', 'x')")
    files = {"r.rules": 'update every text to "*"'}
    assert (
        rulelang("run", "r.rules", pg.table("t"), "-o", pg.name, "--engine", engine, files=files).status == 0
    )
    assert pg.types("output") == pg.types("t")
    assert pg("SELECT o.name FROM output o JOIN t USING (at, b)") == [("*",)]


@pytest.mark.parametrize(("rules", "is_told"), [("to output", True), ("update id to sha256(id)", False)])
def test_the_record_of_a_run_has_its_query(lite, rulelang, folder, rules, is_told):
    lite(*ORDERS)
    query = "SELECT * FROM orders WHERE id = '007'"
    rulelang("run", "r.rules", lite.name, "--query", query, "--summary", "s.json", files={"r.rules": rules})
    assert json.loads((folder / "s.json").read_text())["run"]["query"] == (query if is_told else None)
