"""Any format into any other, with compression, several inputs, and errors that are fixed and run again."""

import gzip
import itertools
import re
import subprocess
import sys
from pathlib import Path

import pytest

from rulelang import formats
from rulelang.formats.streams import _zstd
from tests.helpers import PASS, records

WRITTEN = ["csv", "tsv", "jsonl", "json", "parquet", "xlsx"]
DECLARED = "input { amount: number  day: date  ok: boolean  id: text  zone: text }"
CSV = "amount,day,ok,id,zone\n-1.5,2026-01-05,true,0071234567890123456789,NA\n,,false,-1+1,é\n"


@pytest.mark.parametrize(("first", "second"), list(itertools.product(WRITTEN, repeat=2)))
def test_any_format_goes_into_any_other(rulelang, first, second):
    rulelang("run", "r.rules", "in.csv", "-o", f"a.{first}", files={"r.rules": DECLARED, "in.csv": CSV})
    rulelang("run", "r.rules", f"a.{first}", "-o", f"b.{second}")
    done = rulelang(
        "run", "t.rules", f"b.{second}", "--to", "csv", files={"t.rules": "set amount = amount + 0"}
    )
    assert done.out == CSV


@pytest.mark.parametrize("format", WRITTEN)
@pytest.mark.parametrize("compression", ["gz", "zst"])
def test_every_format_can_be_compressed(rulelang, folder, format, compression):
    files = {"r.rules": PASS, "in.csv": CSV}
    rulelang("run", *files, "-o", "out", "--to", f"{format}.{compression}", files=files)
    rulelang("run", *files, "-o", f"plain.{format}")
    packed = folder / "out" / f"output.{format}.{compression}"
    unpack = gzip.decompress if compression == "gz" else _zstd().decompress
    assert unpack(packed.read_bytes()) == (folder / f"plain.{format}").read_bytes()
    assert rulelang("run", "r.rules", packed, "--to", "csv").out == CSV


@pytest.mark.parametrize(
    ("name", "data", "says"),
    [
        (
            "in.csv.gz",
            gzip.compress(CSV.encode(), mtime=0)[:-12],
            "cannot read in.csv.gz: compressed file ended",
        ),
        ("in.csv.zst", CSV, "cannot read in.csv.zst"),
        ("in.dat", CSV, "pass --from"),
        ("in.xls", CSV, "save it as xlsx or CSV"),
    ],
)
def test_an_unreadable_input_is_named(run, name, data, says):
    done = run(PASS, name, data)
    assert (done.status, done.out) == (2, "")
    assert says in done.err


def test_lines_come_out_as_json_lines(run):
    assert run(PASS, "app.log", '\ufeff a "b"\r\n\r\nlast').out == '{"line":" a \\"b\\""}\n{"line":"last"}\n'


def test_several_inputs_share_their_columns_by_name(rulelang):
    files = {"r.rules": "set c = a + b", "1.csv": "a,b\n1,2\n", "2.csv": "B;x;a\n4;y;3\n"}
    files["3.jsonl"] = '{"b":6,"a":5}\n'
    assert rulelang("run", *files, files=files).out == "a,b,x,c\n1,2,,3\n3,4,y,7\n5,6,,11\n"


def test_a_later_input_that_lacks_a_field_is_found_before_any_record_runs(rulelang):
    files = {"r.rules": "set c = a", "1.csv": "a\n1\n", "2.csv": "b\n2\n"}
    done = rulelang("run", *files, files=files)
    assert (done.status, done.out) == (2, "")
    assert "2.csv has no field `a`" in done.err


def test_json_into_csv_keeps_spellings_and_writes_nested_values_as_json(run):
    done = run("set b = a", "in.jsonl", '{"a":1.50,"n":{"x":[1e3]}}\n{"z":"","a":null}\n', "--to", "csv")
    assert done.out == 'a,n,z,b\n1.50,"{""x"":[1e3]}",,1.50\n,,,\n'


@pytest.mark.parametrize("format", ["csv", "parquet", "xlsx"])
def test_half_a_surrogate_pair_is_a_record_error_outside_json(run, format):
    data = '{"a":"\\ud800"}\n{"b":{"\\ud800":1}}\n{"\\ud800":1}\n'
    done = run(PASS, "in.jsonl", data, "-o", "out", "--to", format)
    assert done.status == 0
    assert "1 delivered, 0 discarded, 2 errors" in done.err


def test_a_port_with_no_records_still_gets_its_file(run, folder):
    run("route { when a > 5 to big else to small }", "in.csv", "a\n1\n", "-o", "out")
    written = {path.name: path.read_text() for path in (folder / "out").glob("[!.]*")}
    assert written == {"big.csv": "a\n", "small.csv": "a\n1\n", "errors.csv": "a,_error,_rule,_file,_row\n"}


def test_escape_formulas_spares_numbers(run):
    data = "=a,b\n=1+1,-5.5\n@x,+47 22\n"
    assert run(PASS, "in.csv", data, "--no-escape-formulas").out == data
    assert run(PASS, "in.csv", data, "--escape-formulas").out == "'=a,b\n'=1+1,-5.5\n'@x,'+47 22\n"


@pytest.mark.parametrize("format", WRITTEN)
def test_an_errors_file_runs_again_once_the_cause_is_fixed(rulelang, format):
    files = {"r.rules": PASS, "in.csv": "id,Net Amount\n007,$5\n8,6\n"}
    rulelang("run", *files, "-o", f"a.{format}", files=files)
    rulelang("run", "n.rules", f"a.{format}", "-o", "one", files={"n.rules": "set n = `Net Amount` * 2"})
    rulelang("run", "n.rules", f"one/errors.{format}", "-o", "two")
    done = rulelang("run", "n.rules", f"two/errors.{format}", "--currency", "$", "--to", "csv")
    assert done.out == "id,Net Amount,n\n007,$5,10\n"


def test_a_raw_row_stays_an_error_until_its_values_are_in_their_fields(run, folder):
    run(PASS, "in.csv", "a,b\n1,2,3\n4\n", "-o", "out")
    fixed = (folder / "out/errors.csv").read_text().replace(',,"1,2,3"', '1,23,"1,2,3"')
    done = run(PASS, "fixed.csv", fixed)
    assert (done.status, done.out) == (1, "a,b\n1,23\n")
    assert "move its values into their fields" in done.err


def test_a_field_of_the_input_is_not_lost_under_one_of_the_errors_file(run, folder):
    run('reject "no"', "in.csv", "_row\nmine\n", "--errors", "e.jsonl")
    (error,) = records((folder / "e.jsonl").read_text())
    assert (error["__row"], error["_row"]) == ("mine", 1)


@pytest.mark.parametrize(
    ("name", "data"), [("in.csv", "a\n1\n"), ("in.json", '[{"a":1}]'), ("in.jsonl", '{"a":1}')]
)
def test_a_small_run_loads_no_heavy_library(folder, name, data):
    (folder / name).write_text(data)
    (folder / "r.rules").write_text("set b = a + 1")
    command = [sys.executable, "-X", "importtime", "-m", "rulelang", "run", "r.rules", name, "-o", "out"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    loaded = {line.split("|")[-1].strip() for line in lines}
    assert "click" in loaded
    assert not loaded & {"polars", "openpyxl", "pyarrow", "rich"}


def test_the_recipe_for_a_new_format_works(rulelang, folder, monkeypatch, request):
    guide = (Path(__file__).parents[2] / "CONTRIBUTING.md").read_text()
    (folder / "pairs.py").write_text(re.search(r"(?s)## Add a format.*?```python\n(.*?)```", guide)[1])
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setitem(formats.MODULES, "pairs", "pairs")
    request.addfinalizer(formats.formats.cache_clear)
    formats.formats.cache_clear()
    files = {"r.rules": "set b = a + 1", "in.pairs.gz": gzip.compress(b"a=1 c=x\n\na=y\n")}
    done = rulelang("run", *files, "-o", "out", "--engine", "columnar", files=files)
    assert "2 records read: 1 delivered, 0 discarded, 1 error" in done.err
    assert (folder / "out/output.jsonl").read_text() == '{"a":"1","c":"x","b":2}\n'
    assert rulelang("run", "r.rules", "x", "--from", "pairs", files={"x": "a=2"}).out == '{"a":"2","b":3}\n'
