"""Each folder of examples/ holds NAME.rules, its data NAME.EXT or exports/, and its results in expected/."""

import sqlite3
from contextlib import closing

import pytest

from tests.docs.pages import ROOT, links, read

NAMES = sorted(path.parent.name for path in ROOT.glob("examples/*/*.rules"))
SHOP = ROOT / "examples" / "shop"

each_example = pytest.mark.parametrize("name", NAMES)


@pytest.fixture
def rules(name, folder, monkeypatch):
    """The path as the README types it, since `errors` quotes it."""
    monkeypatch.chdir(ROOT)
    return f"examples/{name}/{name}.rules"


def contents(folder):
    return {path.relative_to(folder): path.read_bytes().decode() for path in folder.rglob("[!.]*.*")}


@each_example
@pytest.mark.parametrize("engine", ["interpreter", "columnar"])
def test_a_run_writes_the_expected_files(name, engine, rules, rulelang, folder):
    [data] = [
        path
        for path in ROOT.glob(f"examples/{name}/*")
        if path.stem in (name, "exports") and path.suffix != ".rules"
    ]
    input = f"{data.relative_to(ROOT)}{'#orders' * (data.suffix == '.db')}"
    done = rulelang("run", rules, input, "-o", folder / "out", "--engine", engine)
    assert done.status == 0, done.err
    assert contents(folder / "out") == contents(data.parent / "expected")


@each_example
@pytest.mark.parametrize("command", ["check --strict", "fmt --check", "test"])
def test_the_rules_pass(command, rules, rulelang):
    done = rulelang(*command.split(), rules)
    assert done.status == 0, done.out + done.err


def test_the_database_holds_what_its_script_makes():
    with closing(sqlite3.connect(":memory:")) as made, closing(sqlite3.connect(SHOP / "shop.db")) as kept:
        made.executescript(read(SHOP / "make.sql"))
        assert list(made.iterdump()) == list(kept.iterdump())


def test_the_readme_lists_every_example():
    listed = {link.partition("/")[0] for link in links(read(ROOT / "examples" / "README.md"))}
    assert NAMES and set(NAMES) <= listed
