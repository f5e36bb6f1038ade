import io
import zipfile
from datetime import date, datetime, time

import openpyxl
import pytest

from tests.helpers import PASS, workbook


def cells(path):
    return [(cell.value, cell.data_type) for cell in list(openpyxl.load_workbook(path).active)[1]]


@pytest.mark.parametrize(
    ("cell", "read"),
    [
        (0.1 + 0.2, "0.3"),
        (1e20, "100000000000000000000"),
        ((123, "00000"), '"00123"'),
        ((0.3, "0%"), "0.3"),
        ("007", '"007"'),
        (True, "true"),
        (date(2026, 1, 5), '"2026-01-05"'),
        (datetime(2026, 1, 5), '"2026-01-05T00:00:00"'),
        (time(9, 30), '"09:30:00"'),
        ("#DIV/0!", '"#DIV/0!"'),
    ],
)
def test_a_cell_is_read_as_what_it_holds(run, cell, read):
    assert run(PASS, "in.xlsx", workbook(S=[["x"], [cell]]), "--to", "jsonl").out == f'{{"x":{read}}}\n'


def test_a_formula_with_no_stored_result_is_an_error_and_not_an_empty_cell(run):
    done = run(PASS, "in.xlsx", workbook(S=[["a", "b"], [1, "=A2*2"], [2, (None, "0.00")]]), "--to", "csv")
    assert (done.status, done.out) == (1, "a,b\n2,\n")
    assert '`b`: "=A2*2" is a formula with no stored result' in done.err


def test_the_sheet_is_the_first_that_holds_the_fields_or_the_one_named(run):
    data = workbook(Notes=[["Read me"]], Old=[["Title"], [], ["A"], [" 1 "]], New=[["a", "n"], [2]])
    done = run("set b = a + 1", "in.xlsx", data, "--to", "csv")
    assert done.out == "A,b\n 1 ,2\n"
    assert "read the sheet `Old`, not `Notes` or `New` (see --sheet)" in done.err
    assert run("set b = a + 1", "in.xlsx", data, "--to", "csv", "--sheet", "New").out == "a,n,b\n2,,3\n"
    assert "did you mean `New`?" in run(PASS, "in.xlsx", data, "--to", "csv", "--sheet", "new").err


def test_a_cover_sheet_is_skipped_when_the_rules_read_no_field(run):
    data = workbook(Cover=[["Exported today"]], Data=[["a"], [1]], More=[["b"], [2]])
    assert run(PASS, "in.xlsx", data, "--to", "csv").out == "a\n1\n"


def test_a_wrong_stored_size_cuts_no_row_off(run):
    source, changed = zipfile.ZipFile(io.BytesIO(workbook(S=[["a", "b"], [1, 2], [3, 4]]))), io.BytesIO()
    assert b'"A1:B3"' in source.read("xl/worksheets/sheet1.xml")
    with zipfile.ZipFile(changed, "w") as archive:
        for name in source.namelist():
            archive.writestr(name, source.read(name).replace(b'"A1:B3"', b'"A1:A1"'))
    assert run(PASS, "in.xlsx", changed.getvalue(), "--to", "csv").out == "a,b\n1,2\n3,4\n"


def test_a_cell_past_the_header_is_a_column(run):
    data = workbook(S=[["a"], [1, "note"], [2]])
    assert run("keep a, c2", "in.xlsx", data, "--to", "csv").out == "a,\n1,note\n2,\n"


def test_sheets_with_one_header_stop_the_run_until_they_are_named(run):
    data = workbook(Jan=[["a"], [1]], Notes=[["b"], [9]], Feb=[["A"], [2]])
    done = run(PASS, "in.xlsx", data, "--to", "csv")
    assert (done.status, 'file { sheet: "Jan", "Feb" }' in done.err) == (2, True)
    assert run('file { sheet: "Jan", "Feb" }', "in.xlsx", data, "--to", "csv").out == "a\n1\n2\n"


def test_text_is_never_a_formula_and_a_long_number_keeps_its_digits(run):
    run(
        PASS,
        "in.jsonl",
        '{"f":"=1+1","e":"#N/A","z":"007","n":12.50,"id":1234567890123456789}',
        "-o",
        "o.xlsx",
    )
    assert cells("o.xlsx") == [
        ("=1+1", "s"),
        ("#N/A", "s"),
        ("007", "s"),
        (12.5, "n"),
        ("1234567890123456789", "s"),
    ]


def test_declared_fields_become_cells_of_their_type(run):
    run("input { d: date  n: number  b: boolean }", "in.csv", "d,n,b\n5 Mar 2026,(2),yes\n", "-o", "o.xlsx")
    assert cells("o.xlsx") == [(datetime(2026, 3, 5), "d"), (-2, "n"), (True, "b")]


def test_a_workbook_holds_no_time_of_writing(run):
    run(PASS, "in.csv", "a\n1\n", "-o", "o.xlsx")
    assert {part.date_time[0] for part in zipfile.ZipFile("o.xlsx").infolist()} == {1980}
    assert zipfile.ZipFile("o.xlsx").read("docProps/core.xml").count(b">2000-01-01T00:00:00Z<") == 2


def test_text_that_a_cell_would_cut_is_a_record_error(run):
    done = run(PASS, "in.csv", "a\n" + "x" * 40_000, "-o", "out", "--to", "xlsx")
    assert "is longer than the 32,767 characters" in done.err
    assert "0 delivered" in done.err


def test_more_rows_than_a_sheet_holds_are_refused(run, folder, monkeypatch):
    monkeypatch.setattr("rulelang.formats.xlsx.book.LAST_ROW", 3)
    assert run(PASS, "in.csv", "a\n1\n2\n", "-o", "fits.xlsx").status == 0
    done = run(PASS, "in.csv", "a\n1\n2\n3\n", "-o", "o.xlsx")
    assert done.status == 1
    assert "a sheet holds at most 3 rows" in done.err
    assert not (folder / "o.xlsx").exists()


def test_what_is_no_workbook_is_refused(run):
    done = run(PASS, "in.xlsx", "a,b\n", "--to", "csv")
    assert done.status == 2
    assert "cannot read in.xlsx as xlsx" in done.err
