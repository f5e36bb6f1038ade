"""Earlier results survive whatever ends a run."""

import os
import signal
import subprocess
import sys
import time

import pytest

from tests.helpers import PASS

resource = pytest.importorskip("resource")

RUN = [sys.executable, "-m", "rulelang", "run", "r.rules"]
EARLIER = {"output.csv": "earlier\n", "errors.csv": "earlier errors\n"}


@pytest.fixture
def out(folder):
    (folder / "r.rules").write_text("require n > 0")
    (folder / "out").mkdir()
    for name, text in EARLIER.items():
        (folder / "out" / name).write_text(text)
    return folder / "out"


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def half_way(out, **options):
    """A run that has written some of its output, and waits for more input."""
    child = subprocess.Popen(
        [*RUN, "--from", "csv", "-o", "out"], stdin=subprocess.PIPE, stderr=subprocess.PIPE, **options
    )
    child.stdin.write(b"n\n" + b"123456789\n" * 2_000)
    child.stdin.flush()
    while not any(path.stat().st_size for path in out.glob(".output*")):
        assert child.poll() is None
        time.sleep(0.02)
    return child


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_the_folder_as_it_was(out, number):
    # A shell starts its background jobs with Ctrl-C ignored, and the run would inherit that.
    with half_way(out, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as child:
        child.send_signal(number)
        assert child.wait(60) == 128 + number
        assert b"Traceback" not in child.stderr.read()
    assert contents(out) == EARLIER


def test_a_killed_run_leaves_only_hidden_files_beside_the_earlier_results(out):
    with half_way(out) as child:
        child.kill()
    assert {name: text for name, text in contents(out).items() if not name.startswith(".")} == EARLIER


@pytest.mark.parametrize(
    ("rules", "flags", "says"),
    [
        ("on error stop  require n > 0", [], "stopped at record 2 of in.csv, under `on error stop`"),
        ("require n > 0", ["--max-errors", "1"], "stopped at record 3 of in.csv, as --max-errors allows 1"),
    ],
)
def test_a_stopped_run_leaves_the_folder_as_it_was(run, out, rules, flags, says):
    done = run(rules, "in.csv", "n\n1\n0\n0\n1\n", "-o", "out", *flags)
    assert done.status == 1
    assert says in done.err
    assert contents(out) == EARLIER


def test_as_many_errors_as_are_allowed_do_not_stop_the_run(run, out):
    assert run("require n > 0", "in.csv", "n\n1\n0\n", "-o", "out", "--max-errors", "1").status == 0
    assert contents(out)["output.csv"] == "n\n1\n"


@pytest.mark.parametrize("format", ["csv", "jsonl.gz", "parquet", "xlsx"])
def test_a_full_disk_leaves_the_folder_as_it_was(folder, out, format):
    (folder / "in.csv").write_text("n\n" + "".join(f"{n**7}\n" for n in range(1, 3_000)))
    (out / f"output.{format}").write_text("earlier\n")
    before = contents(out)
    done = subprocess.run(
        [*RUN, "in.csv", "-o", "out", "--to", format],
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000)),
    )
    assert done.returncode == 1
    name = "a temporary file" if format == "xlsx" else f"out/output.{format}"
    assert done.stderr == f"error: cannot write {name}: file too large\n"
    assert contents(out) == before


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="only Linux has a device that is always full")
def test_one_output_that_fails_keeps_the_others_from_appearing(run, out):
    done = run(PASS, "in.csv", "n\n1\n", "-o", "out", "--summary", "/dev/full")
    assert (done.status, done.err) == (1, "error: cannot write /dev/full: no space left on device\n")
    assert contents(out) == EARLIER


@pytest.mark.parametrize(
    "flags",
    [
        ["-o", "in.csv"],
        ["-o", "link.csv"],
        ["-o", "t.csv"],
        ["-o", "r.rules", "--to", "csv"],
        ["--errors", "./in.csv"],
        ["--summary", "more.rules"],
    ],
)
def test_no_output_overwrites_a_file_that_the_run_reads(rulelang, folder, flags):
    files = {"r.rules": 'include "more.rules"', "in.csv": "n\n1\n", "t.csv": "v\n1\n"}
    files["more.rules"] = 'case v using "t.csv" { value: v }'
    (folder / "link.csv").symlink_to("in.csv")
    done = rulelang("run", "r.rules", "in.csv", *flags, files=files)
    assert done.status == 2
    assert "which this run reads" in done.err
    assert contents(folder) == files | {"link.csv": files["in.csv"]}


def test_two_outputs_cannot_share_a_name(run):
    assert "would both be" in run(PASS, "in.csv", "n\n1\n", "-o", "o.csv", "--errors", "o.csv").err


def test_a_replaced_file_keeps_its_permissions_and_a_link_stays_a_link(run, folder, out):
    (out / "output.csv").chmod(0o600)
    (folder / "link.csv").symlink_to("out/output.csv")
    run(PASS, "in.csv", "n\n1\n", "-o", "link.csv")
    assert contents(out)["output.csv"] == "n\n1\n"
    assert (out / "output.csv").stat().st_mode & 0o777 == 0o600


def test_a_read_only_result_is_not_replaced(run, out, monkeypatch):
    # A mode would not stop the superuser.
    monkeypatch.setattr(os, "access", lambda path, mode: not path.endswith("errors.csv"))
    done = run(PASS, "in.csv", "n\n1\n", "-o", "out")
    assert done.status == 2 and "errors.csv: it is read-only" in done.err
    assert contents(out) == EARLIER
