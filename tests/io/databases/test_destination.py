import json
import os
import signal
import subprocess
import sys
import time

import pytest

IN = "id,amount\n007,1.50\n008,200\n"
ENGINES = ["interpreter", "columnar"]


def started(*arguments):
    command = [sys.executable, "-m", "rulelang", "run", "r.rules", *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_each_port_and_total_has_a_table_and_so_have_the_errors(db, run, folder):
    rules = """
        input { amount: number }
        route { when amount > 100 to big  when amount < 0 to none  else to small }
        total sums from big, small { all = sum(amount) }
    """
    done = run(rules, "in.csv", IN + "009,tbd\n1,2,3\n", "-o", db.name, "--summary", "s.json")
    assert done.status == 0 and db.table("big") in done.err
    assert db.tables() == ["big", "errors", "none", "small", "sums"]
    assert db("SELECT id FROM small WHERE amount < 2") == [("007",)]
    assert db('SELECT "all" FROM sums') == [(201.5,)]
    assert db("SELECT amount, _raw, _row FROM errors") == [("tbd", None, 3), (None, "1,2,3", 4)]
    outputs = json.loads((folder / "s.json").read_text())["run"]["outputs"]
    assert {"name": db.table("errors"), "rows": 2} in outputs


def test_a_table_that_is_there_keeps_its_index_and_view(db, run):
    db("CREATE TABLE output (n integer DEFAULT 5, id text, Amount numeric)", "CREATE INDEX i ON output (id)")
    db("CREATE VIEW v AS SELECT n, id FROM output")
    assert "--append" in run("to output", "in.csv", IN, "-o", db.name).err
    for flag, rows in [("--append", 2), ("--append", 4), ("--replace", 2)]:
        assert run("to output", "in.csv", IN, "-o", db.name, flag).status == 0
        assert db("SELECT count(*), min(n) FROM v") == [(rows, 5)]
    db("DROP INDEX i")


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ("TABLE output (id text)", "has no column `amount`"),
        ("TABLE output (id text, amount text, more text)", "no field `more`"),
        ("TABLE output (id text, amount text GENERATED ALWAYS AS (id) STORED)", "works out `amount`"),
        ("VIEW output AS SELECT 1 AS id", "not a table"),
        ("TABLE errors (id text)", "not a table of error records"),
    ],
)
def test_a_table_of_another_shape_is_refused(db, run, table, said):
    db(f"CREATE {table}")
    done = run("to output", "in.csv", IN, "-o", db.name, "--append")
    assert done.status == 2 and said in done.err


@pytest.mark.parametrize(
    "rules",
    [
        "on error stop  require amount < 100",
        "ensure count() > 5 from output",
        "set amount = amount + 1  reconcile amount with amount",
        'set id = "same"',
    ],
)
def test_a_run_that_fails_commits_nothing(db, run, rules):
    db("CREATE TABLE output (id text UNIQUE, amount text)", "INSERT INTO output VALUES ('old', '0')")
    done = run(rules, "in.csv", IN, "-o", db.name, "--replace")
    assert done.status == 1 and ("same" not in rules or "UNIQUE" in done.err or "output_id_key" in done.err)
    assert db.tables() == ["output"] and db("SELECT id FROM output") == [("old",)]


def test_a_failed_run_leaves_no_new_file(run, folder):
    assert run("ensure count() > 5 from output", "in.csv", IN, "-o", "new.db").status == 1
    assert sorted(os.listdir(folder)) == ["in.csv", "r.rules"]


def test_rules_that_mask_are_not_undone_by_the_message_of_a_constraint(pg, run):
    pg("CREATE TABLE output (id text CHECK (id = ''), amount text)")
    done = run("update amount to sha256(amount)", "in.csv", IN, "-o", pg.name, "--append")
    assert "output_id_check" in done.err and "007" not in done.err


def test_what_is_read_is_never_written(db, rulelang):
    db(
        "CREATE TABLE output (a text)",
        "CREATE VIEW v AS SELECT * FROM output",
        "INSERT INTO output VALUES ('x')",
    )
    files = {"r.rules": "to output", "in.csv": "a\nx\n", "t.rules": 'case b using "t" { keys: a  value: a }'}
    for inputs in (
        ["r.rules", db.table("output")],
        ["r.rules", db.table("v")],
        ["r.rules", db.name, "--query", "select count(*) as a from output"],
        ["t.rules", "in.csv", "--table", f"t={db.table('output')}"],
    ):
        assert "which this run reads" in rulelang("run", *inputs, "-o", db.name, "--replace", files=files).err


def test_replacing_never_reaches_another_table(db, run):
    db("CREATE TABLE output (id text PRIMARY KEY, amount text)")
    db("CREATE TABLE notes (id text REFERENCES output ON DELETE CASCADE)")
    assert "would change `notes`" in run("to output", "in.csv", IN, "-o", db.name, "--replace").err


def test_parents_go_in_before_their_children_over_many_batches(db, run, small_batches):
    db(
        "CREATE TABLE parents (id text PRIMARY KEY, amount text)",
        "CREATE TABLE children (id text REFERENCES parents, amount text)",
    )
    rules = "route all { when true to parents  when true to children }"
    data = "id,amount\n" + "".join(f"r{n},{n % 7}\n" for n in range(8_000))
    done = run(rules, "in.csv", data, "-o", db.name, "--append")
    assert done.status == 0, done.err
    assert db("SELECT count(*) FROM children") == [(8_000,)]


def test_a_child_that_comes_before_its_parent_needs_a_deferrable_key(pg, run):
    pg(
        "CREATE TABLE parents (id text PRIMARY KEY, n bigint)",
        "CREATE TABLE children (id text CONSTRAINT up REFERENCES parents, amount text)",
    )
    job = (
        "to children\ntotal parents from children by id { n = count() }",
        "in.csv",
        IN,
        "-o",
        pg.name,
        "--append",
    )
    done = run(*job)
    assert done.status == 1 and '"up"' in done.err and "make the constraint DEFERRABLE" in done.err
    pg("ALTER TABLE children ALTER CONSTRAINT up DEFERRABLE")
    assert run(*job).status == 0
    assert pg("SELECT * FROM parents JOIN children USING (id) ORDER BY id") == [
        ("007", 1, "1.50"),
        ("008", 1, "200"),
    ]


def test_a_missing_parent_is_named(db, run):
    db(
        "CREATE TABLE known (id text PRIMARY KEY)",
        "CREATE TABLE output (id text REFERENCES known, amount text)",
    )
    done = run("to output", "in.csv", IN, "-o", db.name, "--append")
    assert done.status == 1 and "known" in done.err and db("SELECT * FROM output") == []


def test_sqlite_writes_the_file_that_it_reads(lite, rulelang, monkeypatch):
    monkeypatch.setattr("rulelang.formats.databases.sqlite._BATCH_VOLUME", 10)
    lite("CREATE TABLE t (a DECIMAL(5, 2), b)", "INSERT INTO t VALUES (1.5, '007'), ('x', x'00'), (3, 2.0)")
    assert (
        rulelang("run", "r.rules", "shop.db#t", "-o", "shop.db", files={"r.rules": "to output"}).status == 0
    )
    assert repr(lite("SELECT * FROM output")) == repr(lite("SELECT * FROM t"))
    assert lite("SELECT type FROM pragma_table_info('output')") == [("DECIMAL(5, 2)",), ("",)]


@pytest.mark.parametrize("engine", ENGINES)
def test_postgres_keeps_the_types_and_values_that_no_rule_wrote(pg, rulelang, engine):
    pg(
        "CREATE TYPE mood AS ENUM ('ok')",
        "CREATE DOMAIN price AS numeric(6, 2)",
        "CREATE TABLE t (n numeric, p price, m mood, j json, l int[], at timestamptz, c char(3), s text)",
        r"""INSERT INTO t VALUES (1, 1.5, 'ok', 'null', '[2:3]={1,2}', 'infinity', 'a', E'\\.\n'),
            (1e60, NULL, NULL, '{"a": 1, "a": 2}', NULL, NULL, NULL, ''),
            (3, 2, 'ok', '1', '{}', now(), '', NULL),
            ('NaN', 1, 'ok', ' []', '{}', now(), 'b', '\N')""",
    )
    flags = "-o", pg.name, "--engine", engine
    rulelang("run", "r.rules", pg.table("t"), *flags, files={"r.rules": "set twice = n * 2  rename s to z"})
    assert list(pg.types("output").values()) == [*pg.types("t").values(), "numeric"]
    cells = "SELECT (n, p, m, j, l, at, c, {})::text FROM {}".format
    assert pg(cells("z", "output")) + pg(cells("s", "errors")) == pg(cells("s", "t"))
    assert pg("SELECT twice FROM output") == [(2,), (2 * 10**60,), (6,)]


def test_postgres_takes_the_types_of_json_from_its_values(pg, run):
    lines = '{"n": 1.50, "b": true, "l": [1], "mixed": 1}\n{"n": 2, "mixed": "x", "late": "007"}\n'
    assert "`mixed` is written as text" in run("to output", "in.jsonl", lines, "-o", pg.name).err
    assert pg.types("output") == {
        "n": "numeric",
        "b": "boolean",
        "l": "jsonb",
        "mixed": "text",
        "late": "text",
    }
    run("to output", "in.jsonl", '{"n": "x"}\n{"n": 3}\n', "-o", pg.name, "--append")
    assert pg("SELECT n::text FROM output") == [("1.50",), ("2",), ("3",)]
    assert pg("SELECT n FROM errors") == [("x",)]


def test_names_are_quoted_and_those_that_would_be_cut_or_collide_are_refused(lite, pg, run):
    for db in (lite, pg):
        run("to output", "in.csv", '"a""); drop table x; --",%s ?\n1,2\n', "-o", db.name)
        assert db('SELECT "a""); drop table x; --", "%s ?" FROM output') == [("1", "2")]
    assert "would be one name" in run("to other", "in.csv", "a,A\n1,2\n", "-o", "shop.db", "--append").err
    long = "é" * 32
    assert "63 bytes" in run("to other", "in.csv", f"{long}\n1\n", "-o", f"{pg.name}#s").err
    done = run(f"rename `{long}` to a  require a == 1", "in.csv", f"{long}\n1\n2\n", "-o", f"{pg.name}#s")
    assert done.status == 0 and pg("SELECT * FROM s.errors")[0][0] == "2"


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("type", "value"),
    [
        ("numeric(6, 2)", "1.5"),
        ("char(4)", "ab"),
        ("boolean", "true"),
        ("date", "2026-03-05"),
        ("timestamp", "2026-03-05 10:00"),
        ("timestamptz", "2026-03-05T10:00:00+01:00"),
        ("time", "09:30"),
        ("uuid", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"),
    ],
)
def test_a_key_is_found_however_its_column_stores_it(db, run, type, value, engine):
    db(f"CREATE TABLE output (k {type})")
    for _ in range(2):
        flags = "-o", db.name, "--append", "--engine", engine
        assert run("port output { unique: k }", "in.csv", f"k\n{value}\n", *flags).status == 0
    assert db("SELECT count(*) FROM output") == [(1,)] and db("SELECT * FROM errors") == []


def test_two_runs_at_once_repeat_no_key(db, folder):
    (folder / "r.rules").write_text("port output { unique: id }")
    (folder / "in.csv").write_text("id\n" + "".join(f"{n}\n" for n in range(3000)))
    runs = [started("in.csv", "-o", db.name, "--append", "-q") for _ in range(2)]
    said = [each.communicate()[1] for each in runs]
    assert all(not text or "has locked" in text for text in said)
    assert db("SELECT count(*), count(DISTINCT id) FROM output") == [(3000, 3000)]


def is_writing(db):
    if db.name == "shop.db":
        return os.path.exists("shop.db-journal")
    return db("SELECT 1 FROM pg_locks WHERE relation = 'output'::regclass AND mode = 'RowExclusiveLock'")


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_kill_leaves_the_database_as_it_was(db, rulelang, folder, number):
    db("CREATE TABLE output (line text)", "INSERT INTO output VALUES ('old')")
    (folder / "r.rules").write_text("to output")
    with started("--from", "lines", "-o", db.name, "--replace") as run:
        run.stdin.write("new\n")
        run.stdin.flush()
        wait_for(lambda: is_writing(db))
        run.send_signal(number)
        run.wait()
    assert rulelang("run", "r.rules", db.table("output")).out == '{"line":"old"}\n'
    assert db.tables() == ["output"]


def test_a_lost_connection_is_named(pg, folder):
    pg("CREATE TABLE output (line text)", "INSERT INTO output VALUES ('old')")
    (folder / "r.rules").write_text("to output")
    run = started("--from", "lines", "-o", pg.name, "--replace")
    run.stdin.write("new\n")
    run.stdin.flush()
    wait_for(lambda: is_writing(pg))
    pg("SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE application_name = 'rulelang'")
    assert "the connection was lost" in run.communicate("more\n")[1] and run.returncode
    assert pg("SELECT * FROM output") == [("old",)]


def test_an_input_that_breaks_off_commits_nothing(pg, rulelang, monkeypatch):
    monkeypatch.setattr("rulelang.formats.databases.postgres.reader.BLOCK_BYTES", 100)
    query = "select n, n < 50000 or pg_terminate_backend(pg_backend_pid()) b from generate_series(1, 60000) n"
    done = rulelang(
        "run", "r.rules", pg.name, "--query", query, "-o", pg.name, files={"r.rules": "to output"}
    )
    assert done.status == 1 and "the connection was lost" in done.err and pg.tables() == []


def test_values_that_come_late_widen_a_new_column(db, run):
    lines = '{"n": 9000000000000000000, "l": ["\\u0000"]}\n' * 2
    rules = "set whole = round(n)  to output  total sums from output { every = sum(whole) }"
    assert run(rules, "in.jsonl", lines, "-o", db.name).status == 0
    assert db("SELECT every FROM sums") == [(18 * 10**18,)]
    assert db("SELECT l FROM output") == [('["\\u0000"]',)] * 2


def test_a_url_in_the_wrong_place_shows_no_password(pg, rulelang):
    url = pg.table("t").replace("@", ":hunter2@")
    for words in (
        ["run", url],
        ["explain", "r.rules", "in.csv", url],
        ["run", "r.rules", "in.csv", "--summary", url],
        ["run", "r.rules", "in.csv", "--table", url],
    ):
        done = rulelang(*words, files={"r.rules": "to output", "in.csv": IN})
        assert done.status == 2 and "hunter2" not in done.err


@pytest.mark.parametrize("engine", ENGINES)
def test_a_field_that_one_arm_drops_does_not_pass_through(db, rulelang, engine):
    db("CREATE TABLE t (id integer, secret text)", "INSERT INTO t VALUES (1, 'a'), (2, 'b')")
    files = {"r.rules": "route { when id == 1 { drop secret  to output } else to output }"}
    rulelang("run", "r.rules", db.table("t"), "-o", db.name, "--engine", engine, files=files)
    assert db("SELECT * FROM output") == [(1, None), (2, "b")]


@pytest.mark.parametrize("flags", [["-o", "shop.db", "--to", "csv"], ["--summary", "shop.db"]])
def test_a_plain_file_never_takes_the_place_of_a_database(lite, run, flags):
    lite("CREATE TABLE kept (a)")
    assert "would overwrite a database" in run("to output", "in.csv", IN, *flags).err
    assert lite.tables() == ["kept"]


@pytest.mark.parametrize(("first", "second"), [(["--trace"], []), ([], ["--trace"])])
def test_a_table_with_or_without_a_trace_names_the_flag(lite, run, first, second):
    run("to output", "in.csv", IN, "-o", lite.name, *first)
    assert (
        "pass --trace in every run"
        in run("to output", "in.csv", IN, "-o", lite.name, "--append", *second).err
    )


@pytest.mark.parametrize("output", ["out.db", "out.parquet"])
def test_a_key_that_is_a_record_is_found_in_an_earlier_run(run, folder, output):
    lines = '{"k": {"b": 1.50, "a": [{"x": 1}]}}\n{"k": {"c": "x"}}\n'
    rules = "port output { unique: k }  port duplicates { write: false }"
    for expected in (2, 0):
        run(rules, "in.jsonl", lines, "-o", output, "--append", "--summary", "s.json")
        assert json.loads((folder / "s.json").read_text())["ports"]["output"] == expected


def test_only_appending_needs_the_keys_of_a_port_that_is_not_written(lite, run):
    rules, data = "port output { unique: id  write: false }", IN + "007,2\n"
    for flags in ([], ["--replace"]):
        assert run(rules, "in.csv", data, "-o", lite.name, *flags).status == 0
        assert lite("SELECT id FROM duplicates") == [("007",)]
    assert "nothing holds its earlier keys" in run(rules, "in.csv", data, "-o", lite.name, "--append").err


def test_the_trace_of_an_earlier_job_can_be_the_key(lite, run):
    rules, line = "port output { unique: _file, _row }", '{"_file": "a.csv", "_row": 7}\n'
    for _ in range(2):
        assert run(rules, "in.jsonl", line, "-o", lite.name, "--append", "--trace").status == 0
    assert lite("SELECT __row FROM output") == [(7,)]
