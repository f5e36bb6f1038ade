"""Cells that a spreadsheet would run."""

import csv
import io
from pathlib import Path

import pytest

from tests.helpers import PASS, records

LIVE = [
    "=1+1",
    '=HYPERLINK("http://x","y")',
    "@SUM(A1)",
    "-2+ABS(A1)",
    "+cmd|' /C calc'!A0",
    "\t=1+1",
    "\r+LOG10(5)",
]
LIVE += ["+Sheet1!A1", "-1+\nSUM(A1)", '+hyperlink ("x")', "+СУММ(A1)", "=a"]
PLAIN = [
    "-5",
    "-1.5e3",
    "+47 22 00 00 00",
    "+1 (555) 123-4567",
    "+1(555)123",
    "@home",
    "=",
    "- a note (see below)",
]
PLAIN += ["@ann thanks! see you", "a=b", "f(x)", "'=1+1", "'@home", "-"]


def table(*rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


def cells(text):
    return [row[1] for row in csv.reader(io.StringIO(text, newline=""))]


DATA = table(["n", "=head"], *enumerate(LIVE + PLAIN))


def test_only_a_live_formula_is_escaped_and_counted(both):
    done = both(PASS, DATA)
    assert cells(done.out) == ["'=head", *(f"'{each}" for each in LIVE), *PLAIN]
    assert f"{len(LIVE) + 1} cells that a spreadsheet would run" in done.err


def test_the_flags_escape_none_or_all(both):
    assert cells(both(PASS, DATA, "--no-escape-formulas").out) == ["=head", *LIVE, *PLAIN]
    found = cells(both(PASS, DATA, "--escape-formulas", "--to", "csv").out)
    assert {"'=1+1", "'@home", "'=", "'-", "-5", "-1.5e3", "a=b"} <= set(found) and "@home" not in found


@pytest.mark.parametrize(
    ("rules", "name", "data"),
    [
        ('set f = "=1+1"', "in.csv", "a\n1\n2\n"),
        ("port output { files by: a }", "in.csv", "a,b\n1,=x\n2,=y\n"),
        ("port output { unique: a }", "in.csv", "a,b\n1,=x\n1,=y\n"),
        (PASS, "in.jsonl", '{"a":"=x"}\n{"b":"=y"}\n'),
        ("require a > 0", "in.csv", "a,b\n1,=x\n0,=y\n"),
    ],
)
def test_one_count_covers_all_files(both, rules, name, data):
    assert both(rules, {name: data}, "-o", "out", "--to", "tsv").err.count("note: 2 cells that") == 1


@pytest.mark.parametrize("flags", [[], ["--escape-formulas"]])
def test_an_errors_file_reads_back_without_the_marks(both, flags):
    came = records(both(PASS, DATA, "--to", "jsonl").out)
    both("require n < 0", DATA, "-o", "out", "--max-errors", "100%", *flags)
    errors = Path("out/errors.csv").read_bytes()
    assert cells(errors.decode())[: len(LIVE) + 1] == [f"'{each}" for each in ["=head", *LIVE]]
    assert records(both(PASS, errors, "--to", "jsonl").out) == came
