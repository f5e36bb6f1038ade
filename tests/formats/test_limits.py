"""Input past a limit is refused in a process that has too little memory to hold it."""

import gzip
import io
import subprocess
import sys
import zipfile

import pytest

from rulelang import limits
from tests.formats.reading import read
from tests.helpers import PASS, workbook

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux holds a process to a memory cap")

CAP = 768 << 20
MEBIBYTE = gzip.compress(b"x" * (1 << 20))


def capped(folder, name, data):
    import resource

    (folder / name).write_bytes(data)
    (folder / "r.rules").write_text(PASS)
    done = subprocess.run(
        [sys.executable, "-m", "rulelang", "run", "r.rules", name, "-o", "out", "--engine", "interpreter"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP)),
    )
    assert "Traceback" not in done.stderr
    return done.stderr


@pytest.mark.parametrize(
    ("name", "start", "line"),
    [
        ("in.csv.gz", b"", 1),
        ("in.csv.gz", b'a\n1\n"\n', 3),
        ("in.jsonl.gz", b'{"a":1}\n{"a":"', 2),
        ("in.json.gz", b'[{"a":1},\n{"a":"', 2),
        ("in.log.gz", b"", 1),
    ],
)
def test_a_record_of_gigabytes(folder, name, start, line):
    told = capped(folder, name, gzip.compress(start) + MEBIBYTE * 4_096)
    assert f"the record on line {line} is past the limit of 64 MiB" in told


@pytest.mark.parametrize("name", ["in.jsonl", "in.json"])
def test_json_that_is_nested_thousands_deep(folder, name):
    told = capped(folder, name, b'{"a":' * 100_000 + b"1" + b"}" * 100_000)
    assert "nested past the limit of 200 levels" in told


def test_a_workbook_that_unpacks_to_gigabytes(folder):
    with zipfile.ZipFile(file := io.BytesIO(workbook(S=[["a"]])), "a") as archive:
        archive.getinfo("xl/worksheets/sheet1.xml").file_size = 3 << 30
        archive.comment = b"so that the directory is written again"
    assert "in.xlsx unpacks to 3,072 MiB, past the limit" in capped(folder, "in.xlsx", file.getvalue())


@pytest.mark.parametrize(
    ("format", "layout"), [("csv", "a\n1\n%s\n2\n"), ("lines", "1\n%s\n2\n"), ("json", '[{},"%s",{}]')]
)
@pytest.mark.parametrize("block", [7, 40])
def test_the_limit_is_on_one_record_wherever_it_stands(monkeypatch, format, layout, block):
    monkeypatch.setattr(limits, "RECORD_BYTES", 100)
    assert len(read(format, (layout % ("x" * 98)).encode(), [block] * 50)) == 3
    assert "past the limit" in read(format, (layout % ("x" * 101)).encode(), [block] * 50)
