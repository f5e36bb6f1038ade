"""Pipes, and the progress bar on a terminal."""

import os
import re
import select
import subprocess
import sys
import time

import pytest

from tests.helpers import PASS, workbook

pytestmark = pytest.mark.skipif(os.name != "posix", reason="it needs pipes that can be polled, and terminals")

RUN = [sys.executable, "-m", "rulelang", "run", "r.rules"]
PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)


@pytest.mark.parametrize(
    ("format", "start", "record", "out"),
    [
        ("jsonl", b"", b'{"a":1}\n', b'{"a":1}\n'),
        ("json", b"[", b'{"a":1},', b'{"a":1}\n'),
        ("csv", b"a\r", b'"1\n2"\r', b'{"a":"1\\n2"}\n'),
        ("lines", b"", b"up\n", b'{"line":"up"}\n'),
    ],
)
def test_each_record_comes_out_before_the_next_goes_in(folder, format, start, record, out):
    (folder / "r.rules").write_text(PASS)
    with subprocess.Popen([*RUN, "--from", format, "--to", "jsonl"], bufsize=0, **PIPES) as child:
        child.stdin.write(start)
        for _ in range(3):
            child.stdin.write(record)
            assert select.select([child.stdout], [], [], 60)[0]
            assert child.stdout.readline() == out


def test_a_reader_that_has_enough_ends_the_run_quietly(folder):
    (folder / "r.rules").write_text(PASS)
    (folder / "in.csv").write_text("a\n" + ("x" * 100 + "\n") * 20_000)
    with subprocess.Popen([*RUN, "in.csv"], **PIPES) as child:
        assert child.stdout.readline() == b"a\n"
        child.stdout.close()
        assert (child.wait(60), child.stderr.read()) == (0, b"")


def test_a_workbook_can_come_down_a_pipe(rulelang):
    data = workbook(S=[["a"], [1]])
    done = rulelang("run", "r.rules", "--from", "xlsx", "--to", "csv", files={"r.rules": PASS}, stdin=data)
    assert done.out == "a\n1\n"


def test_a_long_run_shows_its_progress_on_a_terminal_and_clears_it(folder):
    import pexpect
    import pyte

    (folder / "r.rules").write_text(PASS)
    (folder / "in.csv").write_text("a\n" + ("x" * 1_000 + "\n") * 10_000)
    os.mkfifo("out.csv")
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": "1"}
    child = pexpect.spawn(RUN[0], [*RUN[1:], "in.csv", "-o", "out.csv"], env=environment, encoding="utf-8")
    with open("out.csv", "rb") as out:
        time.sleep(1)  # the run cannot write until this reads, which makes it a long one
        assert out.read().count(b"\n") == 10_001
    child.expect(pexpect.EOF, timeout=60)
    assert re.search(r"\d+%.* [\d,]+ records, [\d,]+ a second, \d\d:\d\d left", child.before)
    assert not re.search(r"\x1b\[[\d;]*3\d[\d;]*m", child.before)
    screen = pyte.Screen(80, 24)
    pyte.Stream(screen).feed(child.before)
    assert [line.rstrip() for line in screen.display[:3]] == [
        "10,000 records read: 10,000 delivered, 0 discarded, 0 errors",
        "  output  10,000  out.csv",
        "",
    ]
    assert not screen.cursor.hidden
