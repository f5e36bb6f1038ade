"""Cells as other writers store them."""

import io
import zipfile

import openpyxl
import pytest
import xlsxwriter

from tests.helpers import PASS, records, workbook

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"


def changed(data, change):
    """The workbook with `change(name, text)` applied to each of its parts."""
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name).decode()))
    return file.getvalue()


def with_rows(rows):
    sheet = f'<worksheet xmlns="{MAIN}"><sheetData>{rows}</sheetData></worksheet>'
    return changed(workbook(S=[["a"]]), lambda name, text: sheet if "worksheets/" in name else text)


def inline(place, text):
    return f'<c r="{place}" t="inlineStr"><is><t>{text}</t></is></c>'


def written(write):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "a")
        write(book, sheet)
    return file.getvalue()


@pytest.fixture
def read(run):
    return lambda data: records(run(PASS, "in.xlsx", data, "--to", "jsonl").out)


@pytest.mark.parametrize(
    ("number", "format", "expected"),
    [
        (46086, 31, "2026-03-05"),
        (46086, 57, "2026-03-05"),
        (46086, '[$-411]yyyy"年"m"月"d"日"', "2026-03-05"),
        (1250, "#,##0 USD", 1250),
        (20260305, "yyyy-mm-dd", 20260305),
        (12345678, "00000-0000", "01234-5678"),
        (1234, "00000;@", "01234"),
        (1234, "0####", "01234"),
        (1234, "[<=99999]00000;00000-0000", "01234"),
        (12345678, "[<=99999]00000;00000-0000", "01234-5678"),
        (612345678, '0#" "##" "##" "##" "##', "06 12 34 56 78"),
        (612345678, '"0"#########', "0612345678"),
        (12345678, "(000) 000-0000", "(001) 234-5678"),
        (1234567890, r"000\.000\.000\-00", "012.345.678-90"),
        (1234, "00000_);(00000)", "01234"),
        (42, '"A-"0000', "A-0042"),
        (5, "00.00", 5),
        (5, '00" kg"', 5),
        (1234, "#,##0", 1234),
        (46086, '[=0]"";dd.mm.yyyy', "2026-03-05"),
        (46086, "[$-F800]General", "2026-03-05"),
        (46086, "yyyy-mm-dd 00:00", "2026-03-05"),
        (26 / 24, "[h]:mm:ss", "26:00:00"),
    ],
)
def test_a_format_changes_no_value(read, number, format, expected):
    data = written(
        lambda book, sheet: sheet.write_number(1, 0, number, book.add_format({"num_format": format}))
    )
    assert read(data) == [{"a": expected}]


def test_a_formula_that_was_never_calculated_is_an_error(run):
    done = run(PASS, "in.xlsx", written(lambda _, sheet: sheet.write_formula(1, 0, "=1+1")), "--to", "csv")
    assert (done.out, "formula" in done.err, "row 2" in done.err) == ("a\n", True, True)


@pytest.mark.parametrize("text", ["a\rb", "_x000D_", "\x01"])
def test_an_escape_is_decoded_once(read, run, folder, text):
    data = written(lambda _, sheet: sheet.write_string(1, 0, f"<{text}>"))
    assert read(data) == [{"a": f"<{text}>"}]
    run(PASS, "in.xlsx", data, "-o", "o.xlsx")
    assert read((folder / "o.xlsx").read_bytes()) == [{"a": f"<{text}>"}]


def test_an_iso_cell_keeps_its_offset(read):
    cell = '<c r="A2" t="d"><v>2026-03-05T10:00:00+01:00</v></c>'
    rows = f'<row r="1">{inline("A1", "a")}</row><row r="2">{cell}</row>'
    assert read(with_rows(rows)) == [{"a": "2026-03-05T10:00:00+01:00"}]


def test_rows_and_cells_that_are_stored_out_of_order(read):
    cells = {3: "wz", 1: "ab", 2: "xy"}
    rows = "".join(
        f'<row r="{n}">{inline(f"B{n}", b)}{inline(f"A{n}", a)}</row>' for n, (a, b) in cells.items()
    )
    assert read(with_rows(rows)) == [{"a": "x", "b": "y"}, {"a": "w", "b": "z"}]


def test_strict_ooxml_and_an_empty_fill(read):
    def strict(name, text):
        text = text.replace(MAIN, "http://purl.oclc.org/ooxml/spreadsheetml/main")
        old = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
        text = text.replace(old, "http://purl.oclc.org/ooxml/officeDocument/relationships")
        return text.replace("</fills>", "<fill/></fills>")

    assert read(changed(workbook(S=[["a"], [1]]), strict)) == [{"a": 1}]


def test_a_styled_cell_in_the_last_column_adds_no_column(read):
    rows = "".join(f'<row r="{n}">{inline(f"A{n}", "a")}<c r="XFD{n}" s="0"/></row>' for n in range(1, 3_001))
    assert read(with_rows(rows)) == [{"a": "a"}] * 2_999


def test_a_workbook_to_send(run):
    rules = "set fee = fixed(n * 0.5, 2)  to sales  total sums from sales { n = sum(n) }"
    assert run(rules, "in.csv", "n,note\n3,=1+1\nx,\n", "-o", "o.xlsx", "--sheets").status == 0
    book = openpyxl.load_workbook("o.xlsx")
    sheet = book["sales"]
    assert book.sheetnames == ["sales", "sums", "errors", "summary"]
    assert (sheet["A1"].font.b, sheet.freeze_panes, sheet.auto_filter.ref) == (True, "A2", "A1:C2")
    assert (sheet["C2"].value, sheet["C2"].number_format[-4:], sheet["B2"].data_type) == (1.5, "0.00", "s")
    assert run("to summary", "in.csv", "n\n1\n", "-o", "o.xlsx", "--sheets").status == 2


def test_no_cell_of_an_array_formula_that_was_never_calculated_is_a_zero(run):
    done = run(
        PASS, "in.xlsx", written(lambda _, sheet: sheet.write_array_formula("A2:A4", "{=1}")), "--to", "csv"
    )
    assert (done.out, done.err.count("row 4")) == ("a\n", 1)


def test_a_stored_zero_is_a_result_where_another_formula_has_one(read):
    data = written(lambda _, sheet: [sheet.write_formula(n + 1, 0, f"={n}", None, n) for n in (0, 1)])
    assert read(data) == [{"a": 0}, {"a": 1}]
