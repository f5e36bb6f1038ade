import io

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
