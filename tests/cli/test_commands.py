import json
import os
import subprocess
import sys

import pytest

from rulelang import __version__
from rulelang.cli import COMMANDS

FILES = {"good.rules": "set x = 1", "warns.rules": "let x = 1", "bad.rules": "set x = 1\nset y = lenght(a)"}


@pytest.mark.parametrize(
    ("arguments", "status", "last_line"),
    [
        ("good.rules --strict", 0, "good.rules: no faults"),
        ("warns.rules", 0, "warns.rules: 1 warning"),
        ("warns.rules --strict", 1, "warns.rules: 1 warning"),
        ("bad.rules", 1, "bad.rules: 1 error"),
        (".", 1, "3 files: 1 error, 1 warning"),
        ("gone.rules", 2, "error: cannot read gone.rules: no such file or directory"),
    ],
)
def test_check(rulelang, arguments, status, last_line):
    done = rulelang("check", *arguments.split(), files=FILES)
    assert (done.status, done.out, done.err.splitlines()[-1]) == (status, "", last_line)


@pytest.mark.parametrize("command", ["check", "fmt", "test", "prove", "run"])
def test_data_in_the_place_of_rules_is_named_as_such(rulelang, command):
    done = rulelang(command, "orders.csv", files={"orders.csv": "id,amount\n1,5\n"})
    assert done.status == 2 and "orders.csv is data, and a rules file belongs here" in done.err


def test_rules_may_be_in_a_text_file(rulelang):
    assert rulelang("check", "rules.txt", files={"rules.txt": "set x = 1"}).status == 0


def test_check_as_json(rulelang):
    assert json.loads(rulelang("check", "good.rules", "--format", "json", files=FILES).out) == []
    assert json.loads(rulelang("check", "bad.rules", "--format", "json").out) == [
        {
            "severity": "error",
            "code": "unknown-function",
            "message": "there is no function `lenght`",
            "file": "bad.rules",
            "line": 2,
            "column": 9,
            "hint": "did you mean `length`?",
        }
    ]


def test_a_fault_in_a_shared_include_is_reported_once(rulelang):
    files = {**FILES, "a.rules": 'include "bad.rules"', "b.rules": 'include "bad.rules"'}
    done = rulelang("check", "a.rules", "b.rules", files=files)
    assert done.err.count("bad.rules:2:9") == 1


@pytest.mark.parametrize("content", [b"set x = 'caf\xe9'", "set x = 1".encode("utf-16")])
def test_rules_that_are_not_utf8(rulelang, content):
    done = rulelang("check", "r.rules", files={"r.rules": content})
    assert done.status == 1 and "UTF-8" in done.err


def test_rules_cannot_steer_the_terminal(rulelang):
    done = rulelang("check", "r.rules", files={"r.rules": 'set x = "\x1b[2J" + 1'})
    assert done.status == 1 and "\x1b" not in done.err


def test_a_bad_rule_never_starts_a_run(rulelang, folder):
    done = rulelang("run", "bad.rules", "in.csv", "-o", "out", files={**FILES, "in.csv": "a\n1\n"})
    assert done.status == 2 and not (folder / "out").exists()


@pytest.mark.parametrize(
    ("arguments", "out"),
    [
        (["-7 % 3"], "-1"),
        (["-hours", "--record", '{"hours": 2}'], "-2"),
        (["[a, upper(b)]", "--record", '{"a": 1.10, "b": "é"}'], '[1.10,"É"]'),
        (["now + 1 day", "--now", "2026-01-01T00:00:00Z"], '"2026-01-02T00:00:00Z"'),
        (["a * 2", "--record", '{"a": "1,5"}', "--decimal", ","], "3"),
        (["1 == 2"], "false"),
    ],
)
def test_eval(rulelang, arguments, out):
    done = rulelang("eval", *arguments)
    assert (done.status, done.out, done.err) == (0, out + "\n", "")


@pytest.mark.parametrize(
    ("arguments", "status", "says"),
    [
        (["1 / 0"], 1, "division by zero"),
        (["a - b", "--record", '{"a": "2026-01-02", "b": "2026-01-01"}'], 1, "use `days_between`"),
        (["1 +"], 2, "expected a value"),
        ([""], 2, "expected a value"),
        (["a", "--record", "{a: 1}"], 2, "not valid JSON"),
        (["a", "--record", "[1]"], 2, "JSON object"),
        (["now", "--now", "noon"], 2, "--now"),
        (["1", "--timezone", "Oslo"], 2, "Europe/Oslo"),
    ],
)
def test_eval_fails(rulelang, arguments, status, says):
    done = rulelang("eval", *arguments)
    assert (done.status, done.out) == (status, "") and says in done.err


def test_the_package_runs_as_a_module(rulelang):
    assert rulelang("--version", stdin="").out == f"rulelang {__version__}\n"


@pytest.mark.parametrize("command", [[], *[[name] for name in COMMANDS]], ids=str)
def test_every_help_has_an_example(rulelang, command):
    for flag in ("-h", "--help"):
        done = rulelang(*command, flag)
        assert done.status == 0 and " ".join(["rulelang", *command]) in done.out.partition("Example")[2]


def test_check_loads_no_heavy_library(folder):
    (folder / "r.rules").write_text("route { when a > 1 to large }")
    command = [sys.executable, "-X", "importtime", "-m", "rulelang", "check", "r.rules"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert "click" in loaded and not loaded & {"polars", "pyarrow", "z3", "pygls", "rich", "openpyxl"}


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_on_a_terminal(no_color, coloured):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    environment = os.environ | {"NO_COLOR": no_color, "TERM": "xterm"}
    subprocess.run([sys.executable, "-m", "rulelang", "eval", "1 +"], stderr=theirs, env=environment)
    shown = os.read(ours, 10_000)
    os.close(ours)
    os.close(theirs)
    assert b"error" in shown and (b"\x1b[" in shown) == coloured
