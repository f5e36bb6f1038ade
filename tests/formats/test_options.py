"""The `file` block, the stops for a misread file, and the names of columns."""

import re
import select
import subprocess
import sys
import warnings
from pathlib import Path

import pytest

import rulelang as package
from rulelang.analysis.sample import read_sample
from rulelang.checker import check
from rulelang.formats.errors import Misread
from rulelang.formats.options import ReadOptions
from rulelang.io.files.inputs import InputFile
from rulelang.source import Source
from tests.helpers import PASS, records, summary, workbook

CLEAN = "a,b\n1,x\n2,y\n"


@pytest.mark.parametrize(
    ("option", "flags", "data"),
    [
        ('delimiter: "~"', ["--delimiter", "~"], "a~b\n1~x\n2~y\n"),
        ('encoding: "utf-16"', ["--encoding", "utf-16"], CLEAN.encode("utf-16")),
        ("header: 3", ["--header-row", "3"], "p,q\n\n" + CLEAN),
        ("skip: /^#/, /^Total,/", ["--skip", "^#", "--skip", "^Total,"], "#,c\na,b\n1,x\n# d\n2,y\nTotal,\n"),
    ],
)
def test_an_option_or_its_flag_gives_the_clean_result(both, option, flags, data):
    expected = [{"a": "1", "b": "x"}, {"a": "2", "b": "y"}]
    assert records(both(f"file {{ {option} }}", data, "--to", "jsonl").out) == expected
    assert records(both(PASS, data, "--to", "jsonl", *flags).out) == expected


@pytest.mark.parametrize(
    ("option", "files", "expected"),
    [
        ("quotes: backslash", 'a,b\n"5\\" x",1\n', [{"a": '5" x', "b": "1"}]),
        ("quotes: none", 'a,b\n"5,1\n6",2\n', [{"a": '"5', "b": "1"}, {"a": '6"', "b": "2"}]),
        ("short rows: pad", "a,b\n1\n", [{"a": "1", "b": None}]),
        ("header: none  skip: /^Bank/", "Bank of X\n1,2\n", [{"c1": "1", "c2": "2"}]),
        (
            "records: d.items",
            {"in.json": '{"n":1,"d":{"items":[{"a":1},{"a":2}]},"z":0}'},
            [{"a": 1}, {"a": 2}],
        ),
        (
            "starts: /^\\d/",
            {"in.log": " x\n1 a\n b\n2 c\n"},
            [{"line": " x"}, {"line": "1 a\n b"}, {"line": "2 c"}],
        ),
        ('header: 9  sheet: "S"  quotes: none', {"in.jsonl": '{"a":1}\n'}, [{"a": 1}]),
    ],
)
def test_an_option(both, option, files, expected):
    assert records(both(f"file {{ {option} }}", files, "--to", "jsonl").out) == expected


def test_a_flag_overrides_its_option(both):
    assert both("file { header: 2 }", CLEAN, "--header-row", "1").out == CLEAN


def test_each_sheet_is_an_input(both):
    data = {"in.xlsx": workbook(Jan=[["a"], [1]], Notes=[["a"], [9]], Feb=[["a"], [2]])}
    rules = "set f = file_name()"
    expected = "a,f\n1,in.xlsx[Jan]\n2,in.xlsx[Feb]\n"
    assert both(f'file {{ sheet: "Jan", "Feb" }} {rules}', data, "--to", "csv").out == expected
    assert both(rules, data, "--to", "csv", "--all-sheets").out.count("\n") == 4


def test_every_skipped_row_is_counted(both):
    both("file { skip: /^Total/ }  set x = b", "Title\nFrom:,March\n\na,b,c\n1,2,3\nTotal,2,3\n")
    assert [summary()[key] for key in ("read", "skipped", "skipped_rows")] == [1, 3, ["Total,2,3"]]


def test_an_errors_file_ignores_the_block(both, rulelang):
    rules = 'file { header: 2  delimiter: ";" }  input { n: number from "N1", "N2" }'
    both(rules, {"in1.csv": "t\nN1;k\nx;1\n", "in2.csv": "t\nN2;k\ny;2\n"}, "-o", "out")
    mended = re.sub(r"(?m)^[xy]", "5", Path("out/errors.csv").read_text())
    done = rulelang("run", "r.rules", "e.csv", "--to", "jsonl", files={"e.csv": mended})
    assert records(done.out) == [{"n": 5, "k": "1"}, {"n": 5, "k": "2"}]


def test_on_a_quiet_pipe_the_last_record_comes_out(folder):
    (folder / "r.rules").write_text(r"file { starts: /^\d/ }")
    command = [sys.executable, "-m", "rulelang", "run", "r.rules", "--from", "lines", "-q"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as child:
        child.stdin.write(b"1 a\n b\n")
        assert select.select([child.stdout], [], [], 60)[0]
        assert child.stdout.readline() == b'{"line":"1 a\\n b"}\n'


@pytest.mark.parametrize(
    ("rules", "files"),
    [
        (PASS, {"in.tsv": 'a\tb\n"5\t1\n6\t2\n7"\t3\n'}),
        (PASS, 'a,b\n"say \\"hi\\"",1\n'),
        (PASS, "item,cost\nx,1.50\ny,2\nz,4\nTotal,7.50\n"),
        ("input { b: number }", "a;b\nx;1.000\n"),
    ],
)
def test_a_file_that_looks_misread_stops_every_command_until_its_fix_is_there(both, rulelang, rules, files):
    done = both(rules, files, "-o", "out/o.csv")
    assert (done.status, Path("out/o.csv").exists()) == (2, False)
    fix = re.search(r"`((?:file|decimal) .*?)`", done.err)[1]
    name = next(iter(files)) if isinstance(files, dict) else "in.csv"
    for command in ("check r.rules --data", "diff r.rules r.rules", "explain r.rules --record 1"):
        other = rulelang(*command.split(), name)
        assert (other.status > 0, fix in other.err) == (True, True)
    assert both(f"{fix}\n{rules}", files, "--strict").status == 0


def test_a_look_at_the_first_records_stops_for_a_total_far_below(rulelang, monkeypatch):
    monkeypatch.setattr("rulelang.formats.streams.BLOCK_BYTES", 20_000)
    monkeypatch.setattr("rulelang.analysis.dry_run.TRIED_RECORDS", 10)
    files = {"r.rules": PASS, "in.csv": "item,n\n" + "tea,3\n" * 20_000 + "Total,60000\n"}
    for command in ("check r.rules --data", "explain r.rules --record 1"):
        assert "skip: /^Total,/" in rulelang(*command.split(), "in.csv", files=files).err
    with pytest.raises(Misread):
        read_sample(InputFile.named("in.csv", ReadOptions()), check(Source("r", PASS)).sound())


def test_rising_ids_are_no_total(both):
    assert "warning" not in both(PASS, "id,n\n1,a\n2,b\n3,c\n").err


@pytest.mark.parametrize(
    ("rules", "files"),
    [
        ("input { a: number }", "a\n1\nn/a\n"),
        ("input { a: number }", 'a\n"1,5"\n'),
        ("input { a: number }", "a\n$5\n"),
        ("input { a: number }", "a\n5 kr\n"),
        ("input { a: date }", "a\n05/03/2026\n"),
        ("input { a: date }", "a\n5 enero 2026\n"),
        ("input { a: moment }", "a\n2026-03-05 10:00\n"),
        ("input { a: boolean }", "a\nNULL\n"),
        (PASS, "a,b\n1\n"),
        (PASS, "a\né\n".encode("cp1252")),
        ("set x = a", {"in.json": '{"Records":[{"a":1}]}'}),
    ],
)
def test_following_a_hint_at_the_top_of_the_rules_works(both, rules, files):
    done = both(rules, files)
    fix = re.search(r"`((?:file|decimal|currency|date order|timezone|nulls|language) [^`]+)`", done.err)
    assert fix, done.err
    again = both(f"{fix[1]}\n{rules}", files, "--strict")
    assert again.status == 0, again.err


@pytest.mark.parametrize(("cell", "expected"), [("12%", "0.12"), ("500.00 Cr", "500"), ("500.00 Dr", "-500")])
def test_following_the_hint_for_a_number_works(both, cell, expected):
    formula = re.search(r"and write `(.+?)`", both("input { x: number }", f"x\n{cell}\n").err)[1]
    assert both(f"input {{ x: text }}  set x = {formula}", f"x\n{cell}\n").out == f"x\n{expected}\n"


@pytest.mark.parametrize(("cell", "day"), [("46086", "2026-03-05"), ("20200105", "2020-01-05")])
def test_following_the_hint_for_a_number_that_is_a_date_works(both, cell, day):
    format = re.search(r'date (".+?")`', both("input { a: date }", f"a\n{cell}\n").err)[1]
    assert both(f"input {{ a: date {format} }}", f"a\n{cell}\n", "--to", "jsonl").out == f'{{"a":"{day}"}}\n'


@pytest.mark.parametrize(
    ("rules", "expected", "warns"),
    [
        ('set email = "-"', "Email,n\n-,1\n", True),
        ('input { email: text }  set email = "-"', "Email,n\n-,1\n", False),
        ("set email = upper(email)", "Email,n\nX,1\n", False),
        ("drop email", "n\n1\n", False),
        ("set email = upper(Email)", "Email,n,email\nx,1,X\n", False),
        ("rename n to email", "Email,email\nx,1\n", False),
    ],
)
def test_a_name_finds_its_column_whether_it_is_read_or_written(both, rules, expected, warns):
    done = both(rules, "Email,n\nx,1\n")
    assert (done.out, "warning" in done.err) == (expected, warns)


def test_headings_that_differ_only_in_spelling_are_one_column(both):
    files = {"in1.csv": "Paid Date,n\nx,1\n", "in2.csv": "N,paid_date\n2,y\n"}
    assert both(PASS, files).out == "Paid Date,n\nx,1\ny,2\n"
    assert both(PASS, {"in1.csv": "a,n\nx,1\n", "in2.csv": "A,a\ny,z\n"}).out == "a,n,A\nx,1,\nz,,y\n"
    assert both(PASS, {"in1.csv": "k,Area\n1,x\n", "in2.csv": "k,Area \n2,y\n"}).out == "k,Area\n1,x\n2,y\n"


def test_repeated_and_blank_headings(both):
    data = "Cur,,Cur\na,b,c\n"
    assert both("set x = concat(`Cur (2)`, c2, `Cur (1)`)", data).out == "Cur,,Cur,x\na,b,c,cba\n"
    assert both("set x = Cur", data).status == 2


def test_a_record_is_not_taken_for_the_header(both):
    done = both("set x = Role", "Name,Job\nAnn,Clerk\nBob,Role\nCy,Cook\n")
    assert (done.status, "no field `Role`" in done.err) == (2, True)


def test_other_names_and_optional_fields(both):
    rules = 'input { area: text from "Unit", "Dept"  note: text optional }  set n = note ?? "-"'
    files = {"in1.csv": "Unit,note\nx,a\n", "in2.csv": "Dept\ny\n", "in3.jsonl": '{"Dept":"z"}\n'}
    assert both(rules, files).out == "area,note,n\nx,a,a\ny,,-\nz,,-\n"
    assert both(rules, "Unit,Dept\nx,y\n").status == 2


def test_a_folder_is_its_data_files_in_order(both):
    files = {
        "in/year=2026/b.csv": "n\n2\n",
        "in/year=2025/a.csv": "n\n1\n",
        "in/_x.csv": "n\n8\n",
        "in/.y.csv": "n\n9\n",
    }
    assert both("set y = year + 1", files).out == "n,year,y\n1,2025,2026\n2,2026,2027\n"


def test_a_folder_does_not_read_the_runs_own_outputs(rulelang):
    for _ in range(2):
        assert (
            "1 record read"
            in rulelang(
                "run", "r.rules", "in", "-o", "in/out", files={"r.rules": PASS, "in/a.csv": "n\n1\n"}
            ).err
        )


def test_nan_in_json_is_null_and_leaves_as_it_came(both):
    assert (
        both("set b = a ?? 0", {"in.jsonl": '{"a":NaN}\n{"a":-Infinity}\n'}).out
        == '{"a":NaN,"b":0}\n{"a":-Infinity,"b":0}\n'
    )


def test_the_api_warns_of_a_field_that_no_record_had():
    with pytest.warns(UserWarning, match="no record had the field `coupon`"):
        package.loads("set x = coupon").run([{"amount": 1}])
    with warnings.catch_warnings(action="error"):
        package.loads("drop a.b").run([{"a": '{"b":1}'}])


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": "Account,123\nPeriod,March\n\nDate,Text,Amount\n2026-03-01,x,5\n2026-03-02,y,6\n"},
        {"a.csv": "Account:,123\nOwner:,Someone\n\nDate,Amount\n2026-03-01,5\n2026-03-02,6\n"},
        {"a.csv": "2026-03-01,x,5\n2026-03-02,y,6\n"},
        {"a.csv": "# made today\nName,Cost\nTotal Energies,5\nB,6\nTotal,11\n"},
        {"a.csv": "Name,Cost,When\nA,5,2026-03-01\nB,6,2026-03-02\nEnd of report\n"},
        {"a.csv": "Name,Cost\nA,5\n", "b.csv": "Name,Cost,Note\nB,6,x\n"},
        {"a.json": '{"Records":[{"a":1},{"a":2}]}'},
    ],
)
def test_the_rules_of_init_read_just_the_two_records(rulelang, files):
    rules = rulelang("init", *files, files=files).out
    done = rulelang("run", "r.rules", *files, "--strict", files={"r.rules": rules})
    assert (done.status, "2 records read: 2 delivered" in done.err) == (0, True), rules + done.err
