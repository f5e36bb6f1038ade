"""The cells of a written workbook."""

import json
import zipfile
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from tests.helpers import PASS, records


def column(name, sheet=None, at=-1):
    book = openpyxl.load_workbook(name)
    return [row[at] for row in (book[sheet] if sheet else book.active).values][1:]


def test_a_computed_number_is_a_number_unless_it_would_lose_its_cents(both):
    done = both("set q = a / 3", "a\n100\n100000000000000\n", "-o", "out/b.xlsx")
    assert column("out/b.xlsx") == [33.3333333333333, "33333333333333.333333333333333333"]
    assert "1 number of `q` had to be written as text" in done.err


def test_a_float_is_a_number_and_a_long_decimal_of_the_data_is_kept(both):
    long = Decimal("0.123456789012345678")
    pq.write_table(pa.table({"f": [0.1 + 0.2], "d": [long]}), "t.parquet")
    both(PASS, {"in.parquet": Path("t.parquet").read_bytes()}, "-o", "out/b.xlsx")
    assert (column("out/b.xlsx", at=0), column("out/b.xlsx")) == ([0.3], [str(long)])


def test_a_long_literal_and_a_json_float_are_numbers_and_other_json_is_kept(both):
    both(
        "set k = 0.1234567890123456789",
        {"in.jsonl": '{"f":0.30000000000000004,"d":0.12345678901234567891}'},
        "-o",
        "out/b.xlsx",
    )
    assert [column("out/b.xlsx", at=at) for at in range(3)] == [
        [0.3],
        ["0.12345678901234567891"],
        [0.123456789012346],
    ]


def test_any_text_reads_back(run):
    texts = [
        "_x0041_x0042_",
        "_x0041\x01",
        "<r>a</r>",
        "=1+1",
        "{=A1}",
        "http://x",
        " a\r\nb ",
        "\uffff",
        "1.50",
    ]
    run(PASS, "in.jsonl", "".join(json.dumps({"t": each}) + "\n" for each in texts), "-o", "b.xlsx")
    back = run(PASS, "in.xlsx", Path("b.xlsx").read_bytes(), "--to", "jsonl")
    assert [each["t"] for each in records(back.out)] == texts


def test_a_report_keeps_to_excels_rules(run):
    done = run("to History", "in.csv", f"t\nx\n{'😀' * 20_000}\n", "--sheets", "-o", "b.xlsx")
    assert openpyxl.load_workbook("b.xlsx").sheetnames == ["History_", "errors", "summary"]
    assert zipfile.ZipFile("b.xlsx").read("xl/workbook.xml").count(b"_xlnm._FilterDatabase") == 3
    (cut,) = column("b.xlsx", "errors", 0)
    assert len(cut.encode("utf-16-le")) // 2 <= 32_767 and cut.endswith("😀… (cut short)")
    assert "1 cell of the error records had to be cut" in done.err
