"""Whole jobs, built in Chromium from a blank start, with nothing typed but names and values."""

import io
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import openpyxl
from playwright.sync_api import expect

from rulelang.ide.forms.catalog import FORMS, TOP_LEVEL
from tests.ui.conftest import ORDERS
from tests.ui.pages import button, shows

COSTS = "Cost centre,Amount\nIT,100.00\nHR,50.00\nit,7.00\n"


def start(page, item, opener=None):
    """The draft that an entry of a menu opens."""
    (opener or button(page, "Add Rule")).click()
    page.get_by_role("menuitem").filter(has=page.get_by_text(item, exact=True)).click()
    return page.get_by_role("form", name="Draft")


def pick(where, label, choice, at=0):
    where.get_by_role("combobox", name=label, exact=True).nth(at).select_option(label=choice)


def enter(where, label, text, at=0):
    where.get_by_label(label, exact=True).and_(where.locator("input")).nth(at).fill(text)


def kind(page, where, label, item):
    button(where, f"Kind of {label}").click()
    page.get_by_role("menuitem").filter(has=page.get_by_text(item, exact=True)).click()


def add(draft):
    button(draft, "Add").click()
    expect(draft).to_have_count(0)


def run(page):
    button(page, "Run…").click()
    button(page, "Run").click()
    expect(page.get_by_text("Done.")).to_be_visible()


def output(port):
    return Path(f"out/{port}.csv").read_text()


def workbook(**sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def test_costs_are_shared_out_by_a_sheet_and_counted(editor):
    drivers = [("Cost centre", "Team", "Heads"), ("IT", "A", 2), ("IT", "B", 1), ("HR", "A", 1)]
    files = {"in.csv": COSTS, "drivers.xlsx": workbook(Notes=[("About",), ("x",)], Drivers=drivers)}
    page = editor("--data", "in.csv", files=files)
    draft = start(page, "Share out")
    pick(draft, "the field", "Amount")
    enter(draft, "the field to write", "Share")
    pick(draft, "the table", "drivers.xlsx")
    pick(draft, "the sheet", "Drivers")
    pick(draft, "the column of weights", "Heads")
    button(draft, "+ and copy").click()
    pick(draft, "the column to copy", "Team")
    expect(button(draft, "Add")).to_have_attribute("aria-disabled", "true")  # it still lacks its key
    pick(draft, "the key column", "Cost centre")
    expect(draft.get_by_label("What found no row")).to_contain_text("Cost centre it × 1")
    add(draft)
    expect(page.get_by_label("What found no row")).to_contain_text("only by letter case")
    expect(page.locator(".form-allocation .sentence").first).to_contain_text("Share out")
    expect(page.get_by_role("combobox", name="the sheet")).to_have_value("Drivers")
    expect(page.locator(".form-balance-")).to_contain_text("so that they add up exactly")

    draft = start(page, "Total")
    pick(draft, "the port", "output")
    button(draft, "+ for each").click()
    pick(draft, "the field", "Team")
    enter(draft, "the name", "teams")
    add(draft)
    shows(page, "total teams from output by Team {  records = count()}")
    button(page, "+ Figure").click()
    enter(draft, "the name", "cost")
    pick(draft, "the figure 1", "Share")
    add(draft)
    run(page)
    assert output("teams") == "Team,records,cost\nA,2,116.67\nB,1,33.33\n"


def test_fees_come_from_value_and_operator_columns_in_another_encoding(editor):
    fees = "Cost centre,Value,Op,Konto\nIT,0.1,*,Gebühr\nHR,5,=,Büro\n".encode("cp1252")
    page = editor("--data", "in.csv", files={"in.csv": COSTS, "fees.csv": fees})
    draft = start(page, "Share out")
    pick(draft, "the field", "Amount")
    enter(draft, "the field to write", "Fee")
    pick(draft, "the table", "fees.csv")
    button(draft, re.compile("Read it .*cp1252")).click()
    expect(draft.get_by_label("The first rows of fees.csv")).to_contain_text("Gebühr")
    pick(draft, "the key column", "Cost centre")
    pick(draft, "how to share", "by the value in")
    pick(draft, "the column of values", "Value")
    pick(draft, "the column of operators", "Op")
    add(draft)
    run(page)
    assert output("output") == "Cost centre,Amount,Fee\nIT,100.00,10\nHR,50.00,5\n"


def test_a_rate_is_looked_up_in_bands(editor):
    page = editor("--data", "in.csv", files={"in.csv": COSTS, "b.csv": "From,To,Rate\n10,100,1\n100,,2\n"})
    draft = start(page, "Look up")
    enter(draft, "the field to write", "Rate")
    pick(draft, "the table", "b.csv")
    pick(draft, "which rows", "the rows whose band holds")
    pick(draft, "the field", "Amount")
    pick(draft, "the column of lower ends", "From")
    pick(draft, "the column of upper ends", "To")
    pick(draft, "the column of values", "Rate")
    add(draft)
    expect(page.get_by_label("What found no row")).to_contain_text("Amount 7 × 1")
    run(page)
    assert output("output") == "Cost centre,Amount,Rate\nIT,100.00,2\nHR,50.00,1\nit,7.00,\n"


def test_text_is_split_classified_blanked_and_masked(editor):
    page = editor("--data", "in.csv", files={"in.csv": "code,note,home_mail\na-1-x-y,n,A\nb,m,B\n"})
    draft = start(page, "Split")
    pick(draft, "the field", "code")
    enter(draft, "the separator", "-")
    enter(draft, "a new field", "letter")
    button(draft, "+ and the rest into the list").click()
    enter(draft, "the list", "rest")
    add(draft)
    expect(page.get_by_label("with too many pieces")).to_have_value("list")

    draft = start(page, "Classify by value")
    pick(draft, "the field", "letter")
    enter(draft, "the field to write", "group")
    enter(draft, "the value", "a")
    enter(draft, "the value", "first", 1)
    add(draft)

    draft = start(page, "Set")
    enter(draft, "the field to write", "note")
    button(draft, "or empty text").click()
    add(draft)
    shows(page, 'set note = ""')

    draft = start(page, "Update")
    pick(draft, "which fields", "the fields whose names")
    pick(draft, "the kind of pattern", "end with")
    enter(draft, "the text", "mail")
    kind(page, draft, "the value", "A function")
    pick(draft, "function", "lower")
    pick(draft, "text", "value")
    add(draft)
    run(page)
    assert output("output") == (
        'code,note,home_mail,letter,rest,group\na-1-x-y,,a,a,"[""1"",""x"",""y""]",first\nb,,b,b,[],\n'
    )


def test_a_function_an_include_and_a_test(editor):
    page = editor("--data", "in.csv", files={"in.csv": COSTS, "common.rules": "param vat: number = 0.25\n"})
    draft = start(page, "Include")
    pick(draft, "the rules file", "common.rules")
    add(draft)

    draft = start(page, "Function")
    enter(draft, "the name", "tax")
    enter(draft, "a parameter", "net")
    pick(draft, "the result 1", "net")
    kind(page, draft, "the result 2", "A field, a parameter or now")
    pick(draft, "the result 2", "vat")
    add(draft)

    draft = start(page, "Set")
    enter(draft, "the field to write", "Tax")
    kind(page, draft, "the value", "If, then, otherwise")
    pick(draft, "field", "Amount")
    pick(draft, "operator", "is more than")
    enter(draft, "value", "60")
    kind(page, draft, "the value 2", "A function")
    pick(draft, "function", "tax")
    pick(draft, "net", "Amount")
    kind(page, draft, "the value 3", "No value")
    add(draft)
    shows(page, "set Tax = if Amount > 60 then tax(Amount) else null")

    draft = start(page, "Test")
    enter(draft, "the name", "a quarter")
    enter(draft, "a field of the record", "Amount")
    enter(draft, "its value", "100")
    enter(draft, "the port", "output")
    button(draft, "+ with").click()
    enter(draft, "a field of the record", "Tax", 1)
    enter(draft, "its value", "25", 1)
    add(draft)
    expect(button(page, "passes")).to_be_visible()
    expect(page.locator(".form-code")).to_have_count(0)


def test_the_starter_compares_amounts_as_numbers_despite_a_bad_cell(editor):
    page = editor("--data", "orders.csv", files={"orders.csv": ORDERS["orders.csv"]})
    expect(page.get_by_label("What the data needs")).to_contain_text('1 record fails: `amount`: "tbd"')
    draft = start(page, "Route")
    pick(draft, "field", "amount")
    enter(draft, "value", "1500")
    enter(draft, "the port", "found")
    add(draft)
    expect(button(page, "found 1").first).to_be_visible()
    button(page, "input 12").click()
    button(page, "amount").click()
    button(page, "2,400.00 1").click()
    enter(draft, "the port", "large")
    add(draft)
    shows(page, "when amount == 2400 to large")


def test_amounts_are_compared_as_numbers_where_they_are_not_declared(editor):
    page = editor("r.rules", "--data", "in.csv", files={"in.csv": COSTS, "r.rules": ""})
    button(page, "input 3").wait_for()
    draft = start(page, "Require")
    pick(draft, "field", "Amount")
    enter(draft, "value", "100")
    add(draft)
    shows(page, "require Amount == 100")


def fix(page, line):
    return page.get_by_role("group", name=line).last


def test_each_line_that_the_data_needs_is_a_button_with_a_preview(editor):
    data = "Payee;Day\nJürgen Müller;05.03.2026\nKäthe Größe;06.03.2026\n".encode("cp1252")
    rules = "input { Payee: text  Day: date }\n"
    page = editor("r.rules", "--data", "in.csv", files={"in.csv": data, "r.rules": rules})
    encoding = fix(page, re.compile("encoding"))
    expect(encoding.get_by_label("The rows as they would be read")).to_contain_text("Müller")
    button(encoding, "Add to the rules").click()
    expect(fix(page, 'date order "mdy"')).to_contain_text("05.03.2026 → 2026-05-03")
    expect(fix(page, 'date order "dmy"')).to_contain_text("Tried on all 2 records: none would fail")
    button(fix(page, 'date order "dmy"'), "Add to the rules").click()
    expect(button(page, "output 2").first).to_be_visible()
    expect(page.get_by_label("What the data needs")).to_have_count(0)


def test_repeats_are_taken_out_rolled_up_a_hierarchy_and_checked(editor):
    org = "Unit,Parent\nAll,\nIT,All\nHR,All\nit,IT\n"
    page = editor("--data", "in.csv", files={"in.csv": COSTS + "HR,50.00\n", "org.csv": org})
    draft = start(page, "Port options")
    pick(draft, "the port", "output")
    pick(draft, "the field", "Cost centre")
    add(draft)
    start(page, "Equal records in one input…", button(page, "Add Option"))
    pick(draft, "equal records in one input", "are repeats")
    add(draft)

    draft = start(page, "Hierarchy")
    enter(draft, "the name", "org")
    pick(draft, "the table", "org.csv")
    pick(draft, "the column of nodes", "Unit")
    pick(draft, "the column of parents", "Parent")
    add(draft)

    draft = start(page, "Total")
    pick(draft, "the port", "output")
    button(draft, "+ for each").click()
    pick(draft, "how to group", "level of the hierarchy")
    pick(draft, "the hierarchy", "org")
    pick(draft, "the field", "Cost centre")
    enter(draft, "the name of the group", "Unit")
    enter(draft, "the name", "units")
    add(draft)

    draft = start(page, "Ensure")
    enter(draft, "the limit", "0")
    pick(draft, "the port", "output")
    add(draft)
    expect(button(page, "the number of records is more than 0")).to_be_visible()
    run(page)
    assert output("units") == "Unit,records\nIT,2\nAll,3\nHR,1\nit,1\n"


def test_the_items_of_a_list_are_asked_about_and_masked(editor):
    data = '{"lines": [{"sku": "a", "qty": 1}]}\n{"lines": [{"sku": "b", "qty": 9}]}\n'
    page = editor("--data", "in.jsonl", files={"in.jsonl": data})
    button(page, "input 2").wait_for()
    draft = start(page, "Mark")
    enter(draft, "the field to write", "bulk")
    kind(page, draft, "field", "The items of a list")
    pick(draft, "field 2", "lines")
    pick(draft, "field", "item.qty", 1)
    pick(draft, "operator", "is more than")
    enter(draft, "value", "5")
    add(draft)
    draft = start(page, "Drop")
    pick(draft, "the field", "lines[*].sku")
    add(draft)
    shows(page, "set bulk = any item in lines where item.qty > 5")
    shows(page, "drop lines[*].sku")


def test_the_chooser_opens_other_encodings(editor):
    data = "Empfänger;Straße\nJürgen Müller;Größenstraße\nKäthe Schröder;Mühlenweg\n"
    page = editor(files={"a.csv": data.encode("cp1252"), "b.csv": data.encode("utf-16")})
    for name in ("a.csv", "b.csv"):
        page.get_by_label(name).check()
        button(page, "Open").click()
        expect(button(page, re.compile(f"on {name}"))).to_be_visible()
        shows(page, "Empfänger: text")
        button(page, "input 2").click()
        expect(page.get_by_role("cell", name="Jürgen Müller")).to_be_visible()
        button(page, re.compile(f"on {name}")).click()
        page.get_by_label("New rules that fit the data").check()


def test_a_total_row_is_left_out_by_a_button(editor):
    data = "Payee,Amount\nGrocer,12.50\nBaker,3.25\nMiller,4.00\nTotal,19.75\n"
    page = editor("r.rules", "--data", "in.csv", files={"in.csv": data, "r.rules": "to paid\n"})
    expect(fix(page, "skip: none")).to_contain_text("all 4 records")
    skip = fix(page, re.compile("skip: .*Total"))
    expect(skip).to_contain_text("all 3 records")
    button(skip, "Add to the rules").click()
    run(page)
    assert "Total" not in output("paid")


def test_a_table_in_a_database_is_looked_up(editor):
    with closing(sqlite3.connect("shop.db")) as database:
        database.executescript("create table teams (centre, team); insert into teams values ('IT', 'A');")
    page = editor("--data", "in.csv", files={"in.csv": COSTS})
    draft = start(page, "Look up")
    enter(draft, "the field to write", "Team")
    pick(draft, "the table", "shop.db#teams")
    pick(draft, "the key column", "centre")
    pick(draft, "the field", "Cost centre")
    pick(draft, "the column of values", "team")
    add(draft)
    expect(page.get_by_label("What found no row")).to_contain_text("2 times")


# Brings out each optional part of a draft, and goes through the choices of its lists.
EXPLORE = """async (draft) => {
  const drawn = () => new Promise((done) => setTimeout(done));
  const link = () => [...draft.querySelectorAll(".more")].find((each) => each.textContent[0] === "+");
  while (link()) {
    link().click();
    await drawn();
  }
  for (const list of [...draft.querySelectorAll("select")].reverse())
    for (const { value } of [...list.options].slice(0, 12)) {
      list.value = value;
      list.dispatchEvent(new Event("change", { bubbles: true }));
      await drawn();
    }
}"""


def test_every_rule_opens_with_all_its_parts(editor):
    """A script error fails the test."""
    page = editor("r.rules", "--data", "in.csv", files={"in.csv": COSTS, "r.rules": ""})
    for name in TOP_LEVEL:
        draft = start(page, FORMS[name].label)
        draft.evaluate(EXPLORE)
        button(draft, "Cancel").click()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()


def test_years_on_another_sheet_become_records_in_a_stage(editor):
    plan = [("Item", "2025", "2026"), ("rent", 10, 20)]
    files = {"in.xlsx": workbook(About=[("Note",), ("draft",)], Plan=plan), "r.rules": ""}
    page = editor("r.rules", "--data", "in.xlsx", files=files)
    draft = start(page, "File layout")
    pick(draft, "the option", "read the records from")
    pick(draft, "the sheet", "Plan")
    add(draft)
    enter(start(page, "Stage"), "the name", "unpivot")
    add(draft)
    start(page, "Records that fail", button(page, "Add Step"))
    pick(draft, "what happens to them", "stop the run")
    add(draft)
    start(page, "Spawn records", button(page, "Add Step"))
    enter(draft, "the field to write", "Amount")
    pick(draft, "which sources", "the fields whose names")
    enter(draft, "the text", "20")
    add(draft)
    start(page, "Always set…", button(page, "Add Share or option"))
    enter(draft, "the field to write", "Year")
    kind(page, draft, "the value", "A field, a parameter or now")
    pick(draft, "the value", "source")
    add(draft)
    start(page, "The source fields…", button(page, "Add Share or option"))
    add(draft)
    button(page, "output 2").first.click()
    expect(page.get_by_role("row")).to_have_text(["RowItemAmountYear", "1rent102025", "1rent202026"])
