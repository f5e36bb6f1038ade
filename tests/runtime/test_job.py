"""Runs that meet a closed pipe, a changing input or a bad output."""

import gzip
import os
import shlex
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

from rulelang import limits, loads
from rulelang.io.memory.base import MemoryDestination
from rulelang.io.memory.records import ListWriter
from rulelang.io.memory.sources import source_of
from rulelang.runtime.job import Job
from rulelang.runtime.pipeline import RunOptions, Stopped
from tests.helpers import PASS

BAD_ROWS = "a\n" + "x\n" * 50_000


def shell(line, **files):
    for name, text in files.items():
        Path(name.replace("_", ".")).write_text(text)
    line = line.replace("rulelang", f"{shlex.quote(sys.executable)} -m rulelang")
    return subprocess.run(["bash", "-o", "pipefail", "-c", line], capture_output=True, text=True, timeout=120)


def test_a_closed_pipe_ends_quietly_only_a_run_that_writes_no_file(folder):
    files = {"r_rules": "input { a: number }", "p_rules": PASS, "in_csv": BAD_ROWS * 5, "o_csv": "old"}
    assert shell("rulelang run r.rules in.csv -o o.csv --errors - | head -1", **files).returncode == 1
    assert Path("o.csv").read_text() == "old"
    assert shell("rulelang run p.rules in.csv -q | head -1").returncode == 0


def test_errors_and_standard_output_in_one_file_lose_nothing(folder):
    done = shell(
        "rulelang run r.rules in.csv --errors f.csv > f.csv",
        r_rules="input { a: number }",
        in_csv="a\n1\nx\n",
    )
    assert (done.returncode, "f.csv" in done.stderr) == (2, True)


def test_the_device_of_standard_output_may_be_a_file(folder):
    assert (
        shell("rulelang run r.rules in.csv -o /dev/stdout > f", r_rules=PASS, in_csv="a\n1\n").returncode == 0
    )
    assert Path("f").read_text() == "a\n1\n"


@pytest.mark.parametrize("new", ["a,b\n", "b,a\n1,2\n3,4\n"])
def test_an_input_that_changes_during_the_run_stops_it(rulelang, monkeypatch, new):
    run_inputs = Job._results
    monkeypatch.setattr(
        Job, "_results", lambda *given: [Path("2.csv").write_text(new), run_inputs(*given)][1]
    )
    files = {"r.rules": PASS, "1.csv": "a,b\n1,2\n", "2.csv": "a,b\n1,2\n3,4\n"}
    done = rulelang("run", *files, "-o", "o.csv", files=files)
    assert (done.status > 0, "changed" in done.err, Path("o.csv").exists()) == (True, True, False)


def test_an_input_that_shrinks_while_it_is_read_stops_the_run(run, monkeypatch):
    monkeypatch.setattr("rulelang.formats.streams.BLOCK_BYTES", 20_000)
    run_inputs = Job._results
    monkeypatch.setattr(
        Job, "_results", lambda *given: [os.truncate("in.csv", 60_000), run_inputs(*given)][1]
    )
    done = run(PASS, "in.csv", BAD_ROWS, "-o", "o.csv")
    assert (done.status, Path("o.csv").exists()) == (1, False)


@pytest.mark.parametrize(
    ("name", "flags", "words"),
    [
        ("in.csv.gz", [], "it is empty"),
        ("in.csv", ["-o", "s3://bucket/o.csv", "--allow-empty"], "is a URL"),
        ("in.csv", ["--to", "lines"], "--to jsonl"),
    ],
)
def test_a_refusal_before_the_run(run, name, flags, words):
    done = run(PASS, name, "", *flags)
    assert (done.status, words in done.err, sorted(os.listdir())) == (2, True, [name, "r.rules"])


def test_written_zstd_has_a_checksum(run):
    run(PASS, "in.csv", "a\n1\n", "-o", "o.csv.zst")
    assert Path("o.csv.zst").read_bytes()[4] & 0b100


@pytest.mark.parametrize(("share", "status"), [("25%", 0), ("24.9%", 1)])
def test_max_errors_as_a_share(both, share, status):
    done = both("input { a: number }", "a\nx\n1\n2\n3\n", "-o", "out/o", "--max-errors", share)
    assert (done.status, Path("out/o/output.csv").exists()) == (status, not status)


def test_a_regex_that_keeps_timing_out_stops_the_run(run, monkeypatch):
    monkeypatch.setattr(limits, "MATCH_SECONDS", 0.01)
    done = run(r"set x = a matches /^(a|aa)+\1$/", "in.csv", "a\n" + f"{'a' * 60}!\n" * 50, "-o", "out")
    assert (done.status, "5 records read" in done.err, "keeps running out of time" in done.err) == (
        1,
        True,
        True,
    )


def test_an_output_that_is_open_elsewhere_leaves_the_whole_folder_as_it_was(run, monkeypatch):
    rules = "route { when a == 1 to first  else to second }"
    run(rules, "in.csv", "a\n1\n2\n", "-o", "out")
    before = {path: path.read_bytes() for path in Path("out").iterdir()}

    def as_on_windows(call):
        def guarded(old, new):
            if "second.csv" in (os.path.basename(old), os.path.basename(new)):
                raise PermissionError(13, "The file is in use")
            call(old, new)

        return guarded

    for name in ("replace", "rename"):
        monkeypatch.setattr(os, name, as_on_windows(getattr(os, name)))
    assert run(rules, "in.csv", "a\n1\n1\n3\n", "-o", "out").status == 1
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


def test_a_port_with_the_name_of_a_windows_device(run, monkeypatch):
    class Windows:
        name, path = "nt", os.path

        def __getattr__(self, name):
            return getattr(os, name)

    monkeypatch.setattr("rulelang.io.files.targets.os", Windows())
    assert "a device on Windows" in run("to nul", "in.csv", "a\n1\n", "-o", "out").err


@pytest.mark.parametrize("engine", ["interpreter", "columnar"])
@pytest.mark.parametrize(("name", "pack"), [("in.csv", bytes), ("in.csv.gz", gzip.compress)])
@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
@pytest.mark.parametrize("last", [b'1,"open', b"1,\xff", b'1,"a\\"b"'])
def test_a_fault_in_a_later_block_names_its_line(rulelang, monkeypatch, engine, name, pack, end, last):
    monkeypatch.setattr("rulelang.formats.streams.BLOCK_BYTES", 1_000)
    rows = [b"\xef\xbb\xbfa,b", *[f"{n},é{n * n}".encode() for n in range(2_000)], last, b""]
    files = {"r.rules": PASS, name: pack(end.join(rows))}
    done = rulelang("run", *files, "-o", "o.csv", "--engine", engine, "--strict", files=files)
    assert (done.status > 0, "line 2002" in done.err) == (True, True), done.err


class Recording(MemoryDestination):
    """A destination with no bytes, which notes what is asked of it."""

    def __init__(self):
        super().__init__(ListWriter)
        self.calls = []

    def open(self, inputs):
        self.calls.append("open")

    def commit(self, summary):
        self.calls.append(f"commit {summary.to_dict()['read']}")

    def abort(self):
        self.calls.append("abort")


def started(rules, records, destination):
    job = Job(loads(rules)._compiled.interpreter, RunOptions(datetime.now(UTC), {}))
    return job.run([source_of(records)], destination)


def test_a_destination_is_committed_after_the_last_record():
    list(started("set b = a + 1", [{"a": 1}, {"a": 2}], destination := Recording()))
    assert destination.calls == ["open", "commit 2"]
    assert destination.writers["output"].records == [{"a": 1, "b": 2}, {"a": 2, "b": 3}]


def test_a_destination_is_aborted_if_the_run_stops():
    with pytest.raises(Stopped):
        list(started("on error stop  set b = a + 1", [{"a": 1}, {"a": "x"}], destination := Recording()))
    assert destination.calls == ["open", "abort"]


def test_a_destination_is_aborted_if_the_caller_gives_up():
    results = started(PASS, [{"a": 1}], destination := Recording())
    next(results)
    results.close()
    assert destination.calls == ["open", "abort"]
