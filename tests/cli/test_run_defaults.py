"""The defaults by which a run loses nothing: empty inputs, errors in most records, and stopped streams."""

import gzip
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from rulelang.cli import _with_wildcards
from tests.helpers import PASS, records

RULES = "require a > 0"


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("e.csv", ""),
        ("e.csv", "\ufeff\r\n"),
        ("e.jsonl", ""),
        ("e.json", "\n"),
        ("e.log", ""),
        ("e.csv.gz", gzip.compress(b"", mtime=0)),
    ],
)
@pytest.mark.parametrize("others", [[], ["in.csv"]])
def test_an_empty_input_replaces_nothing(run, name, data, others):
    run(PASS, "in.csv", "a\n1\n", "-o", "o.csv")
    done = run(PASS, name, data, *others, "-o", "o.csv")
    assert (done.status, f"{name} is empty" in done.err, Path("o.csv").read_text()) == (2, True, "a\n1\n")
    assert run(PASS, name, data, "-o", "o.csv", "--allow-empty").status == 0
    assert run(PASS, name, data).status == 0


def test_an_empty_pipe_replaces_nothing(rulelang):
    assert rulelang("run", "r.rules", "-o", "out", files={"r.rules": PASS}, stdin="").status == 2
    assert not os.path.exists("out")


def test_no_records_are_no_empty_input(run, rulelang):
    assert run(PASS, "in.json", "[]", "-o", "o.csv").status == 0
    assert run(PASS, "in.csv", "a\n", "-o", "out", "--to", "jsonl").status == 0
    assert rulelang("run", "r.rules", "out", "-o", "again").status == 0


@pytest.mark.parametrize(
    ("bad", "good", "flags", "status"),
    [
        (10, 9, [], 1),
        (10, 10, [], 0),
        (9, 0, [], 0),
        (10, 0, ["--max-errors", "10"], 0),
        (10, 0, ["--max-errors", "100%"], 0),
    ],
)
def test_errors_in_most_records_replace_nothing(run, bad, good, flags, status):
    done = run(RULES, "in.csv", "a\n" + "x\n" * bad + "1\n" * good, "-o", "out", "-q", *flags)
    assert (done.status, os.path.exists("out")) == (status, not status)
    assert done.err.startswith("10 errors at r.rules:1") if status else not done.err


@pytest.mark.parametrize("errors", ["e.csv", "e.jsonl.gz", "e.json", "e.parquet", "e.xlsx"])
def test_a_stream_that_stops_keeps_its_errors(both, run, errors):
    done = run(RULES, "in.csv", "a\nx\n1\ny\n2\n", "--errors", errors, "--max-errors", "1")
    assert (done.status, done.out, "no file was written" in done.err) == (1, "a\n1\n", False)
    assert records(run(PASS, f"in.{errors}", Path(errors).read_bytes(), "--to", "jsonl").out) == [
        {"a": "x"},
        {"a": "y"},
    ]


def test_a_streams_errors_are_those_of_a_run_into_a_folder(both, small_batches):
    data = "a,b\n" + "x,1\n1,1\n1,1\n" * 300 + "1,2,3\n" + "x,1\n1,1\n" * 300
    both(RULES, data, "-o", "out")
    whole = Path("out/errors.csv").read_text()
    both(RULES, data, "--errors", "out/e.csv")
    assert Path("out/e.csv").read_text() == whole


def test_a_killed_stream_has_written_its_errors_as_they_came(folder):
    Path("r.rules").write_text(RULES)
    command = [sys.executable, "-m", "rulelang", "run", "r.rules", "--from", "csv", "--errors", "e.csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as child:
        for lines, rows in ((2, b"a\nx\n"), (3, b"1,2\n")):
            child.stdin.write(rows)
            child.stdin.flush()
            while not os.path.exists("e.csv") or Path("e.csv").read_text().count("\n") < lines:
                assert child.poll() is None
                time.sleep(0.02)
        child.send_signal(getattr(signal, "SIGKILL", signal.SIGTERM))
    assert Path("e.csv").read_text().startswith("a,_raw,_error,_rule,_file,_row\nx,,")


def test_on_windows_only_paths_are_expanded(folder):
    for name in ("a.csv", "b.csv"):
        Path(name).touch()
    given = ["--delimiter", "~", "--skip", "*", "--param", "x=%PATH%$HOME", "-q"]
    assert _with_wildcards(["run", "r.rules", *given, "*.csv"]) == [
        "run",
        "r.rules",
        *given,
        "a.csv",
        "b.csv",
    ]
