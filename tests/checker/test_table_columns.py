import io
import re

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from tests.tables.conftest import diagnostics

SHARES = 'spawn A from T using "%s" { keys: P  weight: W  copy: D  %s }  keep D, A'


def struck(*places, **cells):
    book = openpyxl.Workbook()
    for row in ["P", "D", "W", "Remark"], ["1", "old", 5, "ask"], ["1", "new", 5, "ask"]:
        book.active.append(row)
    for place in places:
        book.active[place].font = Font(strike=True)
    for place, value in cells.items():
        book.active[place] = value
    book.save(file := io.BytesIO())
    return file.getvalue()


def shares(rulelang, name, content, line):
    files = {"r.rules": SHARES % (name, line), name: content, "in.csv": "P,T\n1,10\n"}
    done = rulelang("run", "r.rules", "in.csv", "-q", files=files)
    assert done.status == 0, done.err
    return done.out.split()[1:]


@pytest.mark.parametrize(
    "content",
    [
        struck("A2", "B2", "C2", "D2"),
        struck("B2"),
        struck(B2=CellRichText(TextBlock(InlineFont(strike=True), "old"))),
    ],
    ids=["row", "cell", "run"],
)
def test_a_struck_row_is_a_fault_until_the_block_says_what_it_means(rulelang, content):
    (fault,) = diagnostics(SHARES % ("t.xlsx", ""), content, "t.xlsx")
    assert (fault.code, fault.line) == ("struck-row", 2)
    assert shares(rulelang, "t.xlsx", content, "struck rows: skip") == ["new,10"]
    assert shares(rulelang, "t.xlsx", content, "struck rows: count") == ["old,5", "new,5"]


def test_a_struck_remark_or_heading_is_no_fault():
    assert not diagnostics(SHARES % ("t.xlsx", ""), struck("D2", "A1"), "t.xlsx")


def test_a_cell_that_is_partly_struck_is_never_skipped():
    content = struck(B2=CellRichText(TextBlock(InlineFont(strike=True), "old"), " newer"))
    (fault,) = diagnostics(SHARES % ("t.xlsx", "struck rows: skip"), content, "t.xlsx")
    assert (fault.code, fault.line, fault.column) == ("struck-row", 2, 2)


@pytest.mark.parametrize(
    ("content", "out"),
    [
        ("P,D,W\n1,a,3\n1,b,1\n1,c,6\nTotal,,10\n", ["a,3", "b,1", "c,6"]),
        ("P,D,W\n1,a,3\nP,D,W\n1,b,1\n", ["a,7.5", "b,2.5"]),
        ("P;D;W\n1;a;1.500\n1;b;500\n", ["a,7.5", "b,2.5"]),
        ('P,D,W\n1,"a,3\n1,b,1\n1,c",1\n', ['"""a",6', "b,2", '"c""",2']),
        ('P,D,W\n1,"a\\"x\\"b",3\n', ['"a""x""b",10']),
        ("P,D\n1,b\n2,c\n3,c\n4,d\nP,D,W\n1,b,2\n", ["b,10"]),
        ("P,D,W\n1,b,2\n# note\n", ["b,10"]),
    ],
)
def test_a_table_that_reads_in_two_ways_names_a_line_that_works_in_its_block(rulelang, content, out):
    (fault,) = diagnostics(SHARES % ("t.csv", ""), content)
    assert fault.severity == "error"
    line = re.search(r"write `(.*?)` in the table's block", fault.hint)[1]
    assert shares(rulelang, "t.csv", content, line) == out


def test_rows_keep_their_numbers_below_one_that_is_skipped():
    (fault,) = diagnostics(SHARES % ("t.csv", "skip: /^#/"), "# a\nP,D,W\n1,a,1\n# b\n# c\n1,b,x\n")
    assert (fault.code, fault.line) == ("bad-cell", 6)
