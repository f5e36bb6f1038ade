"""Which files of an output folder a run may replace or remove."""

import os
import shutil
from pathlib import Path

import pytest

ROUTE = "route { when a < 0 to refunds else to ok }"
ERRORS = "a,_error,_rule,_file,_row\n"


def listing(folder="out"):
    return sorted(name for name in os.listdir(folder) if not name.startswith("."))


@pytest.mark.parametrize(
    ("source", "flags"),
    [
        ("d/refunds.csv", ["-o", "d"]),
        ("d/errors.csv", ["-o", "d"]),
        ("d/sub/refunds.csv", ["-o", "d/sub"]),
        ("d/all.csv", ["-o", "d/all.csv"]),
        ("d/e.csv", ["-o", "out", "--errors", "d/e.csv"]),
        ("d/s.json", ["-o", "out", "--summary", "d/s.json"]),
    ],
)
def test_a_file_in_an_input_folder_is_replaced_only_if_a_run_wrote_it(rulelang, source, flags):
    mine = '[{"a": 3}]' if source.endswith("json") else "a\n3\n"
    files = {"r.rules": ROUTE, "d/in.csv": "a\n1\n"}
    assert rulelang("run", "r.rules", "d", *flags, files=files | {source: mine}).status == 2
    assert Path(source).read_text() == mine
    os.remove(source)
    for _ in range(2):
        assert "1 record read" in rulelang("run", "r.rules", "d", *flags).err
    assert rulelang("run", "r.rules", "d", *flags, files={source: mine}).status == 2


def test_a_source_with_a_ports_name_and_another_format_is_read(rulelang):
    files = {"r.rules": ROUTE, "d/in.csv": "a\n1\n", "d/refunds.jsonl": '{"a": 2}\n'}
    assert "2 records read" in rulelang("run", "r.rules", "d", "-o", "d", files=files).err


def test_a_folder_from_before_there_were_lists(rulelang):
    files = {"r.rules": ROUTE + " port ok { files by: a }", "d/in.csv": "a\n1\n", "d/refunds.csv": "a\n-1\n"}
    files |= {"d/errors.csv": ERRORS, "d/ok/5.csv": "a\n5\n", "d/ok/.rulelang-files": "5.csv\n"}
    assert "1 record read" in rulelang("run", "r.rules", "d", "-o", "d", files=files).err
    assert (listing("d/ok"), Path("d/refunds.csv").read_text()) == (["1.csv"], "a\n")


def test_only_the_files_of_this_rules_files_former_ports_are_removed(rulelang, folder, monkeypatch):
    old = "route all { when true to a when true to b when true to c when true to d } port b { files by: x }"
    files = {"p/r.rules": old, "p/other.rules": "to theirs", "p/in.csv": "x\n1\n", "p/out/notes.csv": "mine"}
    rulelang("run", "p/r.rules", "p/in.csv", "-o", "p/out", files=files)
    rulelang("run", "p/other.rules", "p/in.csv", "-o", "p/out")
    shutil.copytree("p", "copy", copy_function=shutil.copy)
    monkeypatch.chdir("copy")
    Path("out/c.csv").write_text("x\n2\n")
    Path("r.rules").write_text("to new")
    assert "removed out/a.csv" in rulelang("run", "r.rules", "out/d.csv", "-o", "out").err
    assert listing() == ["c.csv", "d.csv", "errors.csv", "new.csv", "notes.csv", "theirs.csv"]


def test_a_folder_that_another_run_makes_meanwhile_is_a_folder(run, monkeypatch):
    monkeypatch.setattr("rulelang.io.files.targets.format_of", lambda path: os.makedirs(path, exist_ok=True))
    assert run("to o", "in.csv", "a\n1\n", "-o", "out").status == 0
    assert listing() == ["errors.csv", "o.csv"]


def test_a_damaged_list_removes_nothing(run):
    run("to old", "in.csv", "a\n1\n", "-o", "out")
    Path("out/.rulelang-outputs").write_text("[")
    assert run("to new", "in.csv", "a\n1\n", "-o", "out").status == 0
    assert listing() == ["errors.csv", "new.csv", "old.csv"]


def test_files_with_no_inode_number_are_told_apart(run, monkeypatch):
    real = os.stat

    def stat(*arguments, **options):
        found = real(*arguments, **options)
        times = {name: getattr(found, name) for name in dir(found) if "time" in name}
        return os.stat_result((found[0], 0, *found[2:]), times)

    monkeypatch.setattr(os, "stat", stat)
    assert [run(ROUTE, "in.csv", "a\n1\n", "-o", to).status for to in ("out", "out", "in.csv")] == [0, 0, 2]
