import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

LOOKUP = 'case V using "../tables/t.csv" { keys: R  value: V }'
FILES = {
    "job/r.rules": 'include "more.rules"',
    "job/more.rules": LOOKUP,
    "tables/t.csv": "R,V\nEU,1\nUS,2\n",
    "in.csv": "R\nEU\nUS\n",
}


@pytest.fixture
def commit(folder, needs, monkeypatch):
    needs(shutil.which("git"), "git")
    for name in [each for each in os.environ if each.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(folder.parent))

    def run(files=FILES):
        for name, text in files.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(text)
        for words in ("init -q", "add .", "-c user.name=t -c user.email=t@example.com commit -qm one"):
            subprocess.run(["git", *words.split()], check=True)

    return run


def diff(rulelang, *flags, files=None, base="HEAD"):
    return rulelang("diff", "--base", base, "job/r.rules", "in.csv", *flags, files=files)


def test_tables_and_includes_are_those_of_the_commit(rulelang, commit, monkeypatch):
    commit()
    assert diff(rulelang).status == 0
    done = diff(rulelang, files={"tables/t.csv": "R,V\nEU,1\nUS,3\n"})
    assert (done.status, done.err) == (1, "")
    assert 'tables/t.csv:3  changed  R "US": V "2" → "3"' in done.out
    commit({"job/r.rules": "set V = 1"})
    shutil.rmtree("tables")
    os.remove("job/more.rules")
    monkeypatch.chdir("job")
    done = rulelang("diff", "--base", "HEAD~1", "r.rules", "../in.csv", "--format", "json")
    assert json.loads(done.out)["changed"] == 1


def test_a_link_is_followed_in_the_commit(rulelang, commit):
    os.mkdir("tables")
    os.symlink("2026.csv", "tables/t.csv")
    commit()
    assert "1 of 2 records" in diff(rulelang, files={"tables/2026.csv": "R,V\nEU,1\nUS,3\n"}).out


def test_a_table_in_sqlite_is_that_of_the_commit(rulelang, commit):
    with closing(sqlite3.connect("t.db", isolation_level=None)) as database:
        database.executescript("create table t (R, V); insert into t values ('EU', 1), ('US', 2)")
        commit(FILES | {"job/more.rules": LOOKUP.replace("tables/t.csv", "t.db#t")})
        database.execute("update t set V = 3 where R = 'US'")
    assert 't.db#t:2  changed  R "US"' in diff(rulelang).out


def test_a_file_that_git_lacks_is_read_as_it_is_with_a_note(rulelang, commit):
    commit(FILES | {".gitignore": "tables"})
    done = diff(rulelang)
    assert done.status == 0
    assert "tables/t.csv is not in `HEAD`" in done.err


def test_a_table_that_is_given_is_the_same_for_both(rulelang, commit):
    commit(FILES | {"other.csv": "R,V\nEU,7\nUS,7\n"})
    done = diff(rulelang, "--table", "t.csv=other.csv", files={"other.csv": "R,V\nEU,8\nUS,8\n"})
    assert (done.status, done.err) == (0, "")


@pytest.mark.parametrize(
    ("files", "base", "says"),
    [
        (None, "HEAD", "to be in a git repository"),
        (FILES, "nowhere", "git knows no commit `nowhere`"),
        (FILES, "--all", "git knows no commit `--all`"),
        ({"in.csv": "R\n"}, "HEAD", "job/r.rules is not in `HEAD`"),
        (FILES | {"job/r.rules": "set"}, "HEAD", "the rules of `HEAD` do not check"),
    ],
)
def test_refusals(rulelang, commit, files, base, says):
    if files:
        commit(files)
    done = diff(rulelang, files=FILES, base=base)
    assert (done.status, says in done.err) == (2, True)
