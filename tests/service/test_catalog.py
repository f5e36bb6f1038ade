import pickle
import sys
from pathlib import Path

import pytest

from rulelang import RulesError
from rulelang.diagnostics import Refused
from rulelang.service import catalog as module
from rulelang.service import table_stamps
from rulelang.service.catalog import Catalog
from rulelang.service.versions import Context
from tests.postgres import GUARDED

RULES = 'include "common.part"\ncase v using "t.csv" { keys: k  value: v }\n'
TEST = 'test "a is 1" { given { k: "a" } expect output { v: 1 } }\n'


@pytest.fixture
def catalog(folder, monkeypatch):
    monkeypatch.setattr(module, "SETTLE_SECONDS", 0)
    for name, text in {"o.rules": RULES + TEST, "common.part": "set c = 1\n", "t.csv": "k,v\na,1\n"}.items():
        Path(name).write_text(text)
    return Catalog(["."], Context())


def refreshed(catalog):
    told = []
    for _ in range(3):
        catalog.refresh(told.append)
    return told


def state(catalog, name="o"):
    entry = catalog.entries[name]
    return entry.version and entry.version.id, entry.problem


@pytest.mark.parametrize(
    ("name", "text"), [("o.rules", RULES), ("common.part", "set c = 22\n"), ("t.csv", "k,v\na,1\nb,2\n")]
)
def test_a_good_change_to_any_file_is_taken_up(catalog, name, text):
    old = state(catalog)
    assert refreshed(catalog) == []
    Path(name).write_text(text)
    assert refreshed(catalog) == [f"o.rules is served as version {state(catalog)[0]}"]
    assert state(catalog)[0] != old[0]


@pytest.mark.parametrize(
    ("name", "text", "says"),
    [
        ("o.rules", "route {", "o.rules:1"),
        ("o.rules", "", "is empty"),
        ("o.rules", None, "no such file"),
        ("t.csv", "k,v\na,22\n", 'the test "a is 1" at o.rules:3 fails'),
        ("t.csv", None, "t.csv"),
    ],
)
def test_the_old_version_goes_on_until_a_bad_change_is_mended(catalog, name, text, says):
    old, good = state(catalog), Path(name).read_text()
    Path(name).unlink() if text is None else Path(name).write_text(text)
    (told,) = refreshed(catalog)
    assert says in told and says in state(catalog)[1] and state(catalog)[0] == old[0]
    Path(name).write_text(good)
    refreshed(catalog)
    assert state(catalog) == old


def test_a_file_that_keeps_changing_is_not_read(catalog, monkeypatch):
    monkeypatch.setattr(module, "SETTLE_SECONDS", 1_000)
    Path("t.csv").write_text("k,v\na,1\nb,2")
    assert refreshed(catalog) == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells that a file is open for writing")
def test_a_file_that_is_still_open_for_writing_is_not_read(catalog):
    with open("t.csv", "w") as file:
        print("k,v\na,1\nb,2", end="", file=file, flush=True)
        assert refreshed(catalog) == []
        with pytest.raises(Refused, match="is being written"):
            Catalog(["o.rules"], Context())
        print("50", file=file)
    assert len(refreshed(catalog)) == 1


def test_a_new_file_of_a_folder_is_served(catalog):
    Path("new.rules").write_text("to a")
    Path("bad.rules").write_text("to")
    refreshed(catalog)
    assert catalog.entries["new"].version.program.ports == ("a",)
    assert state(catalog, "bad")[0] is None and "bad.rules:1" in state(catalog, "bad")[1]


def test_two_files_cannot_have_one_name(catalog):
    old = state(catalog)
    Path("sub").mkdir()
    Path("sub/o.rules").write_text("to a")
    assert ["would both be /v1/o" in line for line in refreshed(catalog)] == [True]
    assert state(catalog) == old
    with pytest.raises(Refused, match="would both be /v1/o"):
        Catalog(["."], Context())


def test_a_file_that_checks_only_where_it_is_included_is_passed_over(folder):
    Path("main.rules").write_text('function twice(x) = x * 2\ninclude "part.rules"\n')
    Path("part.rules").write_text("set b = twice(a)\n")
    assert list(Catalog(["."], Context()).entries) == ["main"]
    with pytest.raises(RulesError):
        Catalog(["main.rules", "part.rules"], Context())


@pytest.mark.parametrize("context", [Context(params={"limt": "1"}), Context(tables={"other.csv": "t.csv"})])
def test_a_flag_that_no_file_takes_is_refused(catalog, context):
    with pytest.raises((RulesError, Refused)):
        Catalog(["o.rules"], context)


@pytest.fixture
def over(folder, monkeypatch):
    """Makes a catalog whose table is in a database, as a worker gets it."""
    monkeypatch.setattr(module, "SETTLE_SECONDS", 0)
    monkeypatch.setattr(table_stamps, "SERVER_SECONDS", 0)

    def make(db, name):
        db(
            "CREATE TABLE t (k text, v integer)",
            "INSERT INTO t VALUES ('a', 1)",
            "CREATE TABLE other (a int)",
        )
        if "://" in name:
            db("GRANT SELECT ON t TO PUBLIC")
        Path("common.part").write_text("set c = 1\n")
        Path("o.rules").write_text(RULES + TEST)
        return pickle.loads(pickle.dumps(Catalog(["."], Context(tables={"t.csv": f"{name}#t"}))))

    return make


def test_a_table_of_a_database_is_followed_by_its_rows(db, over):
    catalog = over(db, db.name)
    old = state(catalog)
    db("INSERT INTO other VALUES (1)")
    assert refreshed(catalog) == []
    db("ALTER TABLE t RENAME TO gone")
    assert ["stays at version" in line for line in refreshed(catalog)] == [True]
    db("ALTER TABLE gone RENAME TO t", "INSERT INTO t VALUES ('b', 2)")
    assert refreshed(catalog) == [f"o.rules is served as version {state(catalog)[0]}"]
    assert state(catalog)[0] != old[0]


def test_a_busy_sqlite_file_holds_up_no_change_of_the_rules(lite, over):
    catalog, told = over(lite, lite.name), []
    catalog._has_settled = lambda *_: lite("INSERT INTO other VALUES (1)") == []
    Path("o.rules").write_text(RULES)
    catalog.refresh(told.append)
    assert told == [f"o.rules is served as version {state(catalog)[0]}"]


def test_a_worker_reads_a_table_with_the_password_of_its_url(pg, over):
    pg(f"DROP ROLE IF EXISTS {GUARDED}", f"CREATE ROLE {GUARDED} LOGIN PASSWORD 'sesame'")
    try:
        catalog = over(pg, pg.server.url(pg.database, f"{GUARDED}:sesame"))
        pg("INSERT INTO t VALUES ('b', 2)")
        assert refreshed(catalog) == [f"o.rules is served as version {state(catalog)[0]}"]
    finally:
        pg(f"DROP ROLE {GUARDED}")
