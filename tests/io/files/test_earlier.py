"""`--append` on files."""

import gzip
import json
import os
import subprocess
import sys
import time
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.helpers import PASS, records, workbook

UNIQUE = "input { id: number  n: text } to o  port o { unique: id }"
FIRST, SECOND = "id,n\n1.0,a\n2,b\n", "n,id\nx,1\nc,3\n"
FORMATS = ["csv", "tsv", "csv.gz", "jsonl", "jsonl.zst", "json", "json.gz", "parquet", "xlsx"]
RUN = [sys.executable, "-m", "rulelang", "run", "r.rules"]


@pytest.fixture
def append(run):
    def append(rules, data, *flags, name="in.csv", to="out", status=0):
        done = run(rules, name, data, "-o", to, "--append", *flags)
        assert done.status == status, done.err
        return done

    return append


@pytest.fixture
def read(rulelang):
    def read(path, field, *flags):
        done = rulelang("run", "p.rules", path, "--to", "jsonl", *flags, files={"p.rules": PASS})
        assert done.status == 0, done.err
        return [record.get(field) for record in records(done.out)]

    return read


def snapshot(folder="out"):
    return {str(path): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("engine", ["interpreter", "columnar"])
@pytest.mark.parametrize("format", FORMATS)
def test_only_what_is_new_is_added(append, read, format, engine):
    for data in ("id,n\n", FIRST, SECOND, SECOND, "id,n\n"):
        append(UNIQUE, data, "--to", format, "--engine", engine)
    assert read(f"out/o.{format}", "n") == ["a", "b", "c"]
    assert read(f"out/duplicates.{format}", "n") == ["x", "x", "c"]


@pytest.mark.parametrize("format", FORMATS)
def test_one_file_holds_the_keys_of_each_port_apart(append, read, format):
    rules = 'route { when n == "x" to other else to o }  port o { unique: id }'
    for data in ("id,n\n1,x\n2,a\n", "id,n\n1,b\n2,c\n"):
        append(rules, data, to=f"all.{format}")
    assert read(f"all.{format}", "_port") == ["other", "o", "o", "duplicates"]


@pytest.mark.parametrize("format", ["csv", "jsonl.gz", "parquet", "xlsx"])
def test_the_files_of_values_are_added_to_and_kept(append, read, format):
    rules = "port output { unique: id  files by: k }"
    for data in ("id,k\n1,A\n2,a\n3,b\n", "k,id\na,4\nc,1\nc,5\n", "id,k\n6,A\n5,b\n"):
        append(rules, data, "--to", format)
    found = {
        name[:2]: read(f"out/output/{name}", "id") for name in os.listdir("out/output") if name[0] != "."
    }
    assert found == {"A.": ["1", "6"], "a~": ["2", "4"], "b.": ["3"], "c.": ["5"]}
    assert "`extra`" in append(rules, "id,k,extra\n7,z,1\n", "--to", format, status=2).err


def test_a_workbook_keeps_its_sheets_cells_and_formats(append):
    rules = """input { id: number  day: date }  set p = fixed(id, 2)  to o  port o { unique: p }
               total t from o { rows = count() }"""
    append(rules, "id,day\n1,2026-01-02\nx,\n", "--sheets", to="b.xlsx")
    append(rules, "id,day\n1,2026-01-02\n2,2026-01-03\n1,2,3\n", "--sheets", to="b.xlsx")
    book = openpyxl.load_workbook("b.xlsx")
    assert book.sheetnames == ["o", "duplicates", "t", "errors", "summary"]
    assert list(book["o"].values)[1:] == [(1, datetime(2026, 1, 2), 1), (2, datetime(2026, 1, 3), 2)]
    assert (book["o"]["C2"].number_format, book["o"].auto_filter.ref) == ("0.00", "A1:C3")
    assert (list(book["t"].values), book["errors"].max_row) == ([("rows",), (1,), (1,)], 3)
    assert [row for row in book["summary"].values if row[1] == "read"] == [("records", "read", 3)]
    assert "several sheets" in append(PASS, "id,day,p\n1,2,3\n", to="b.xlsx", status=1).err


def test_a_workbook_whose_first_sheet_has_no_records_keeps_its_others(append):
    Path("b.xlsx").write_bytes(before := workbook(First=[["a"]], Mine=[["b"], [1]]))
    assert "several sheets" in append(PASS, '{"a":1}', name="in.jsonl", to="b.xlsx", status=1).err
    assert Path("b.xlsx").read_bytes() == before


def test_a_workbook_with_formulas_is_refused(append):
    Path("b.xlsx").write_bytes(before := workbook(Mine=[["a"], ["=1+1"]]))
    assert "formulas" in append(PASS, "a\n1\n", to="b.xlsx", status=1).err
    assert Path("b.xlsx").read_bytes() == before


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(("data", "named"), [("id,n,extra\n3,c,x\n", "`extra`"), ("id\n3\n", "`n`")])
def test_other_columns_are_refused(append, run, format, data, named):
    append(PASS, FIRST, "--to", format)
    before = snapshot()
    done = run(PASS, "in.csv", data, "-o", "out", "--append", "--to", format)
    assert (done.status > 0, named in done.err, snapshot()) == (True, True, before)


@pytest.mark.parametrize("format", FORMATS)
def test_an_errors_file_takes_any_shape(append, run, format):
    rules = "require a > 0  keep a"
    append(rules, "a,b\nx,1\n", "--to", format)
    append(rules, "a,b\n1,2,3\n", "--to", format)
    append(rules, '{"a":-1,"c":[1]}\n', "--to", format, name="in.jsonl")
    back = run(PASS, f"copy.{format}", Path(f"out/errors.{format}").read_bytes(), "-o", "back")
    assert "3 records read: 2 delivered" in back.err


@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet", "xlsx"])
@pytest.mark.parametrize(
    ("rules", "name", "data"),
    [
        ("", "in.jsonl", '{"a":1.50,"b":""}\n{"a":2,"b":" x"}\n{"a":1e2,"b":null}\n'),
        ("", "in.jsonl", '{"A":true,"b":[{"c":2.50}]}\n'),
        ("", "in.csv", "A,b\n 007 ,=1+1\n7,\n"),
        ('decimal "," input { a: number  b: date "%d.%m.%Y" }', "in.csv", "a;b\n1.250,50;05.03.2026\n"),
        ('timezone "Europe/Oslo" input { a: moment  b: boolean }', "in.csv", "a,b\n2026-03-05 10:00,Y\n"),
        ('decimal "," input { x: number  b: text } set a = x / 3', "in.csv", "x;b\n100;k\n"),
        ("input { x: number  b: text } rename x to a", "in.csv", "x,b\n1.10,k\n"),
    ],
)
def test_a_second_run_on_one_input_adds_nothing(append, format, rules, name, data):
    rules += " port output { unique: a, b }"
    for engine in ("interpreter", "columnar", "interpreter"):
        append(rules, data, "--to", format, "--engine", engine, "--summary", "s.json", name=name)
        counts = json.loads(Path("s.json").read_text())
        assert counts["errors"] == 0
    assert counts["ports"] == {"output": 0, "duplicates": counts["read"]}
    assert Path(f"out/output.{format}").stat().st_size


@pytest.mark.parametrize("flags", [[], ["--flatten"], ["--to", "jsonl"]])
def test_a_key_inside_a_record(append, flags):
    for data in ('{"u":{"id":1}}\n', '{"u":{"id":1}}\n{"u":{"id":2}}\n'):
        done = append("port output { unique: u.id }", data, "--to", "csv", *flags, name="in.jsonl")
    assert "output      1" in done.err


@pytest.mark.parametrize("format", ["csv.gz", "json", "parquet", "xlsx"])
@pytest.mark.parametrize("rules", ["", "set z = 1"])
def test_records_make_the_columns_and_may_lack_some(append, read, format, rules):
    for data in ("[]", '[{"a":"x","b":"y"}]', "[]", '[{"a":"x"},{"a":"z"}]'):
        append(f"{rules} port output {{ unique: a }}", data, "--to", format, name="in.json")
    assert read(f"out/output.{format}", "b") == ["y", None]


def test_twins_count_over_runs(append):
    rules = "port output { unique: a  same input: keep }"
    for data in ("a\nx\nx\n", "a\nx\n", "a\nx\nx\nx\ny\n"):
        append(rules, data)
    assert Path("out/output.csv").read_text() == "a\nx\nx\nx\ny\n"


@pytest.mark.parametrize(
    ("name", "earlier", "whole"),
    [
        ("o.csv", b"\xef\xbb\xbfB;a\r\n1;2", b'\xef\xbb\xbfB;a\r\n1;2\r\n"x;";3\r\n'),
        ("o.csv", b"a,b", b"a,b\n3,x;\n"),
        ("o.csv", b"", b"a,b\n3,x;\n"),
        ("o.jsonl", b'{"a":1,"b":2}', b'{"a":1,"b":2}\n{"a":"3","b":"x;"}\n'),
        ("o.json", b"[ ]", b'[\n{"a":"3","b":"x;"}\n]\n'),
        ("o.json", b'[\n  {"a": 1, "b": []}\n]\n\n', b'[\n  {"a": 1, "b": []},\n{"a":"3","b":"x;"}\n]\n'),
    ],
)
def test_a_file_that_someone_has_saved(append, name, earlier, whole):
    Path(name).write_bytes(earlier)
    append(PASS, "a,b\n3,x;\n", to=name)
    assert Path(name).read_bytes() == whole


@pytest.mark.parametrize(
    ("name", "earlier"),
    [
        ("o.csv", b'a\n"open\n'),
        ("o.jsonl", b'{"a":1}\n{"a"'),
        ("o.json", b'{"a":1}'),
        ("o.csv.gz", gzip.compress(b"a\n1\n", mtime=0)[:-6]),
        ("o.parquet", b"a\n"),
        ("o.xlsx", b"a\n"),
    ],
)
def test_a_damaged_file_is_left_alone(run, name, earlier):
    Path(name).write_bytes(earlier)
    assert run(PASS, "in.csv", "a\n1\n", "-o", name, "--append").status > 0
    assert (Path(name).read_bytes(), sorted(os.listdir())) == (earlier, ["in.csv", name, "r.rules"])


def test_parquet_widens_a_column_and_never_rounds(append):
    for value in ("null", "1", "2.125", "3.5", "null"):
        append(PASS, f'{{"a":{value}}}\n', name="in.jsonl", to="o.parquet")
    assert pq.read_table("o.parquet")["a"].to_pylist() == [None, 1, Decimal("2.125"), Decimal("3.5"), None]
    assert "column `a` holds" in append(PASS, '{"a":"x"}\n', name="in.jsonl", to="o.parquet", status=1).err


def test_parquet_keeps_its_own_types(append):
    table = pa.table(
        {"k": pa.array(["x"]).dictionary_encode(), "d": [date(2026, 1, 2)], "f": pa.array([0.5], "f4")}
    )
    pq.write_table(table, "t.parquet")
    for _ in range(2):
        append(PASS, Path("t.parquet").read_bytes(), name="in.parquet", to="o.parquet")
    assert pq.read_table("o.parquet").equals(pa.concat_tables([table, table]))


def test_another_format_starts_no_second_history(append):
    append(UNIQUE, FIRST)
    assert "are in out/o.csv" in append(UNIQUE, '{"id":1,"n":"a"}\n', name="in.jsonl", status=2).err


@pytest.mark.parametrize(
    ("rules", "to"), [("set b = a + 1  reconcile a with b", "out"), ("require a > 1", "o.csv")]
)
def test_a_run_with_status_one_appends_nothing(append, rules, to):
    assert "nothing was written" in append(rules, "a\n1\n2\n", to=to, status=1).err
    assert not os.path.exists(to)


def test_standard_output_is_refused(run):
    assert "needs files" in run(PASS, "in.csv", FIRST, "--append").err


def test_the_file_of_a_port_that_is_gone_stays(append):
    append("to old", FIRST)
    append("to new", FIRST)
    assert os.path.exists("out/old.csv")


def test_a_file_that_is_saved_during_the_run_is_not_replaced(append, monkeypatch):
    append(PASS, FIRST)
    monkeypatch.setattr(os, "fsync", lambda _: Path("out/output.csv").write_text("mine\n"))
    assert "changed during the run" in append(PASS, FIRST, status=1).err
    assert Path("out/output.csv").read_text() == "mine\n"


@pytest.mark.parametrize("format", ["csv", "parquet", "xlsx"])
def test_a_full_disk_appends_nothing(append, format):
    resource = pytest.importorskip("resource")
    append(PASS, "n\n" + "".join(f"{n**7}\n" for n in range(3_000)), "--to", format)
    before = snapshot()
    Path("in.csv").write_text("n\n1\n")
    done = subprocess.run(
        [*RUN, "in.csv", "-o", "out", "--to", format, "--append"],
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    )
    assert (done.returncode, done.stderr.count("\n"), snapshot()) == (1, 1, before)
    assert done.stderr.endswith("file too large\n")


@pytest.mark.parametrize("to", ["out", "o.csv"])
def test_a_second_run_waits_and_sees_the_keys_of_the_first(folder, to):
    Path("r.rules").write_text("port output { unique: a }")
    Path("b.csv").write_text("a\n1\n2\n")
    flags = ["-o", to, "--append", "--from", "csv"]
    with subprocess.Popen([*RUN, *flags, "-q"], stdin=subprocess.PIPE) as first:
        first.stdin.write(b"a\n1\n")
        first.stdin.flush()
        while not list(folder.rglob("*.append")):
            assert first.poll() is None
            time.sleep(0.02)
        with subprocess.Popen([*RUN, "b.csv", *flags], stderr=subprocess.PIPE) as second:
            assert b"waiting for another run" in second.stderr.readline()
            first.stdin.close()
            assert (first.wait(60), second.wait(60)) == (0, 0)
    if to == "out":
        assert Path("out/output.csv").read_text() == "a\n1\n2\n"
    else:
        assert Path(to).read_text() == "_port,a\noutput,1\nduplicates,1\noutput,2\n"
    assert not list(folder.rglob("*-lock"))
