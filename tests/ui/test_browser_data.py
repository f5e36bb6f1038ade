"""The data as the page shows it, also while its files change."""

from pathlib import Path

import openpyxl
from playwright.sync_api import expect

from tests.ui.conftest import write
from tests.ui.pages import button, row, unfold


def test_data_that_disappears_and_returns_is_read_again(page):
    expect(button(page, "input 4")).to_be_visible()
    Path("in.csv").rename("away")
    expect(page.get_by_label("Data")).to_contain_text("cannot read in.csv")
    Path("away").rename("in.csv")
    expect(button(page, "input 4")).to_be_visible()


def workbook(name, rows):
    book = openpyxl.Workbook()
    for each in [("kind", "team"), *rows]:
        book.active.append(each)
    book.save(name)


def test_a_table_that_excel_saves_is_read_again_and_shows_its_last_page_if_it_shrinks(editor):
    workbook("t.xlsx", [(f"k{number}", "old") for number in range(60)])
    text = 'case team using "t.xlsx" { keys: kind  value: team }\n'
    page = editor("r.rules", "--data", "in.csv", files={"r.rules": text, "in.csv": "kind\nk1\n"})
    table = page.locator(".rule-table")
    button(table, "Next page").click()
    expect(table).to_contain_text("51–60 of 60")
    # Excel holds a lock file, writes under a passing name, moves the old file aside, and renames.
    write({"~$t.xlsx": b"\x05owner"})
    workbook("8A3F1C00", [(f"k{number}", "new") for number in range(6)])
    Path("t.xlsx").rename("5D2E7B10.tmp")
    expect(page.get_by_label("Problems")).to_contain_text("t.xlsx")
    Path("8A3F1C00").rename("t.xlsx")
    Path("5D2E7B10.tmp").unlink()
    expect(table).to_contain_text("1–6 of 6")
    expect(page.get_by_label("Problems")).to_have_count(0)
    expect(page.get_by_label("the table").locator("option")).to_have_text(["in.csv", "t.xlsx"])
    button(page, "output 1").first.click()
    expect(page.get_by_label("The records of output").locator("tbody tr")).to_have_text(["1k1new"])


def test_forty_ports_have_a_line_each_and_a_record_scrolls_to_its_arm(editor):
    arms = "".join(f"  when n == {number} to p{number}\n" for number in range(40))
    text = f"input {{ n: number }}\nroute {{\n{arms}  else discard\n}}\n"
    data = "n\n" + "".join(f"{number}\n" for number in reversed(range(40)))
    page = editor("r.rules", "--data", "in.csv", files={"r.rules": text, "in.csv": data})
    lines = page.get_by_label("Ports").get_by_role("listitem")
    expect(lines).to_have_text([f"n is {number}1p{number} 1" for number in range(40)])
    button(page, "input 40").click()
    button(page, "Record 1").click()
    expect(row(page, 39)).to_be_in_viewport()


def test_what_is_left_out_or_multiplied_is_said(editor):
    names = ",".join(f"c{number}" for number in range(205))
    data = f"{names}\n{'x' * 400}{',1' * 204}\n"
    text = "spawn part from c1, c2, c3 { when true then value }\nto out\n"
    page = editor("r.rules", "--data", "in.csv", files={"r.rules": text, "in.csv": data})
    expect(page.get_by_label("Ports")).to_contain_text("1 makes 3")
    button(page, "input 1").click()
    button(page, "c0").click()
    expect(page.locator(".values")).to_contain_text("(400 characters in all)")
    others = page.get_by_label("The columns that are not shown")
    expect(others).to_contain_text("5 more columns")
    others.select_option("c204")
    expect(page.get_by_role("region", name="c204")).to_contain_text("1 value")


def test_the_switch_for_letter_case_can_be_read_under_the_pointer(page):
    unfold(page, 0)
    switch = button(row(page, "0?.1.0"), "Ignoring case")
    switch.click()
    expect(switch).to_have_attribute("aria-pressed", "true")
    switch.hover()
    for name in ("color", "background-color"):
        primary = button(page, "Review and save…").evaluate(f"(own) => getComputedStyle(own)['{name}']")
        expect(switch).to_have_css(name, primary)
