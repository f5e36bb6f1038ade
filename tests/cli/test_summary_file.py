import gzip
import hashlib
import json
import os
import pickle
import signal
from pathlib import Path

import pytest

import rulelang as api

TABLE = 'case V using "t.csv" { keys: R  value: V }'


def record(name="s.json"):
    return json.loads(Path(name).read_text())["run"]


def entry(name):
    data = Path(name).read_bytes()
    return {"name": name, "bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}


@pytest.mark.parametrize("format", ["csv", "jsonl.gz", "csv.zst", "json", "parquet", "parquet.gz", "xlsx"])
def test_digests_are_those_of_the_files_as_stored(rulelang, run, format, small_batches):
    data = "n\n" + "".join(f"{n**7}x\n" for n in range(3_000))
    flags = ["--to", format, "--summary", "s.json"]
    assert run("to o", "in.csv", data, "-o", "one", *flags).status == 0
    assert record()["inputs"] == [entry("in.csv")]
    assert record()["outputs"] == [entry(f"one/o.{format}"), entry(f"one/errors.{format}")]
    assert rulelang("run", "r.rules", f"one/o.{format}", "-o", "two", *flags).status == 0
    assert record()["inputs"] == [entry(f"one/o.{format}")]


def test_small_files_that_share_batches_and_files_by_are_each_listed(rulelang):
    files = {"r.rules": "to o  port o { files by: n }", "in/a.csv": "n\n1\n", "in/b.csv": "n\n2\n"}
    assert rulelang("run", "r.rules", "in", "-o", "out", "--summary", "s.json", files=files).status == 0
    assert record()["inputs"] == [entry("in/a.csv"), entry("in/b.csv")]
    assert record()["outputs"] == [entry("out/errors.csv"), entry("out/o/1.csv"), entry("out/o/2.csv")]


def test_pipes_have_digests(rulelang):
    data = gzip.compress(b'{"n":1}\n')
    flags = ["--from", "jsonl.gz", "--summary", "s.json"]
    done = rulelang("run", "r.rules", *flags, files={"r.rules": "to o"}, stdin=data)
    assert [each["sha256"] for each in (*record()["inputs"], *record()["outputs"])] == [
        hashlib.sha256(each).hexdigest() for each in (data, done.out.encode())
    ]


def test_it_has_what_it_takes_to_repeat_the_run(run):
    flags = ["--param", "least=1.50", "--now", "2026-06-01T00:00:00Z", "--null", "-", "--summary", "s.json"]
    run('decimal ","  param least: number = 0  require n > least', "in.csv", "n\n2\n", *flags)
    found = record()
    assert (found["status"], found["rulelang"], found["rules"]) == ("ok", api.__version__, [entry("r.rules")])
    assert (found["now"], found["params"]) == ("2026-06-01T00:00:00Z", {"least": 1.5})
    assert found["settings"] == {"decimal": ",", "nulls": ["-"]}


def test_rules_that_mask_keep_their_params_secret(run):
    rules = "param salt: text  update n to sha256(concat(salt, n))"
    run(rules, "in.csv", "n\na\n", "--param", "salt=pepper", "--summary", "s.json")
    assert record()["params"] == {"salt": None}
    assert "pepper" not in Path("s.json").read_text()


def test_the_version_follows_the_contents_and_not_the_folder(rulelang, folder):
    files = {"r.rules": 'include "i.rules"', "i.rules": TABLE, "t.csv": "R,V\nEU,1\n"}
    files |= {f"d/{name}": text for name, text in files.items()} | {"in.csv": "R\nEU\n"}
    rulelang("run", "r.rules", "in.csv", "--summary", "s.json", files=files)
    assert record()["rules"] == [entry("r.rules"), entry("i.rules"), entry("t.csv")]
    rules = api.load("d/r.rules")
    same = [rules, pickle.loads(pickle.dumps(rules)), api.loads(files["r.rules"])]
    assert {each.version for each in same} == {record()["version"]}
    versions = {rules.version, api.load("r.rules", tables={"t.csv": [{"R": "EU", "V": 2}]}).version}
    for name in ("r.rules", "i.rules", "t.csv"):
        (folder / name).write_text(files[name] + "\n")
        versions.add(api.load("r.rules").version)
    assert len(versions) == 5


@pytest.mark.parametrize(
    ("rules", "flags", "reason"),
    [
        ("on error stop  require n > 1", [], "stopped at record 1 of in.csv"),
        ("require n > 1", ["--max-errors", "5%"], "--max-errors allows 5%"),
        ("require other > 1", [], "other"),
    ],
)
def test_a_run_that_fails_says_why_and_lists_no_output(run, rules, flags, reason):
    assert run(rules, "in.csv", "n\n1\n", "-o", "out", "--summary", "out/s.json", *flags).status
    assert os.listdir("out") == ["s.json"]
    found = record("out/s.json")
    assert (found["status"], found["outputs"]) == ("failed", [])
    assert reason in found["reason"]


def test_a_stopped_run_has_the_digest_of_the_input_that_stopped_it(rulelang, small_batches):
    files = {"r.rules": "on error stop  require n > 0", "a.csv": "n\n" + "0\n" * 9_000, "b.jsonl": "{}"}
    rulelang("run", "r.rules", "a.csv", "b.jsonl", "--summary", "s.json", files=files)
    assert record()["inputs"] == [entry("a.csv"), entry("b.jsonl") | {"sha256": None}]


def test_a_commit_that_fails_is_no_success(run, monkeypatch):
    real = os.replace

    def replace(old, new):
        if str(new).endswith("o.csv"):
            raise PermissionError(13, "Permission denied")
        real(old, new)

    monkeypatch.setattr(os, "replace", replace)
    assert run("to o", "in.csv", "n\n1\n", "-o", "out", "--summary", "s.json").status == 1
    assert (record()["status"], record()["outputs"]) == ("failed", [])
    assert sorted(os.listdir()) == ["in.csv", "r.rules", "s.json"]


def test_an_interruption_in_the_commit_leaves_a_summary_that_is_true(run, monkeypatch, request):
    # A shell has its background jobs ignore Ctrl-C.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    real = os.replace

    def replace(old, new):
        real(old, new)
        if str(new).endswith("o.csv"):
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(os, "replace", replace)
    assert run("to o", "in.csv", "n\n1\n", "-o", "o.csv", "--summary", "s.json").status == 130
    assert (record()["status"], record()["outputs"]) == ("ok", [entry("o.csv")])


@pytest.mark.parametrize("input", ["empty", "gone", "gone.csv", "mysql://app:secret@localhost/shop"])
def test_a_night_with_no_input_does_not_leave_the_earlier_summary(rulelang, run, input):
    os.mkdir("empty")
    assert run("to o", "in.csv", "n\n1\n", "--summary", "s.json").status == 0
    assert rulelang("run", "r.rules", input, "--summary", "s.json").status == 2
    assert record()["status"] == "failed"
    assert "secret" not in Path("s.json").read_text()


def test_a_table_of_a_database_has_its_rows(rulelang, run):
    assert run("to o", "in.csv", "n\n1\n2\n", "-o", "a.db", "--trace", "--summary", "s.json").status == 0
    assert {"name": "a.db#o", "rows": 2} in record()["outputs"]
    done = rulelang("run", "r.rules", "a.db#o", "--to", "csv", "--summary", "s.json")
    assert done.out.startswith("n,_file,_row,_version,_rules\n1,in.csv,1,")
    assert record()["inputs"] == [{"name": "a.db#o", "rows": 2}]


def test_errors_with_no_errors_file_are_no_success(run):
    assert run("require n > 1", "in.csv", "n\n1\n", "-o", "o.csv", "--summary", "s.json").status == 1
    assert (record()["status"], record()["outputs"]) == ("failed", [entry("o.csv")])


@pytest.mark.parametrize("name", ["out/o.csv", "out/errors.csv", "out"])
def test_the_summary_takes_the_place_of_no_output(run, name):
    done = run("to o", "in.csv", "n\n1\n", "-o", "out", "--summary", name)
    assert (done.status, os.path.exists("out")) == (2, False)
    assert "give each its own name" in done.err
