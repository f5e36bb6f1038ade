"""The page in Chromium, used as a person would use it."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.ui.conftest import ORDERS, ROOT, write
from tests.ui.pages import DATA, RULES, button, choose, row, save, shows, unfold


def test_from_an_export_to_saved_tested_rules_and_output_files(editor):
    page = editor(files={"in.csv": DATA})
    page.get_by_label("in.csv").check()
    button(page, "Open").click()
    button(page, "input 4").click()
    button(page, "kind").click()
    button(page, "food 2").click()
    draft = page.get_by_role("form", name="Draft")
    draft.get_by_label("the port").fill("groceries")
    expect(draft.locator(".tally")).to_have_text("2of 4")
    page.keyboard.press("Enter")
    button(page, "+ Otherwise…").click()
    draft.get_by_label("the port").fill("rest")
    page.keyboard.press("Enter")
    expect(button(page, "rest 2")).to_be_visible()
    choose(page, button(page, "Add Rule"), "Split")
    draft.get_by_role("combobox", name="the field").select_option("code")
    draft.get_by_role("textbox", name="the separator").fill("-")
    draft.get_by_label("a new field").fill("letter")
    button(draft, "Add to the pieces").click()
    draft.get_by_label("a new field").nth(1).fill("digit")
    expect(draft.get_by_label("The pieces", exact=True)).to_contain_text("letter adigit 1")
    button(draft, "Add").click()
    expect(draft).to_have_count(0)
    button(page, "groceries 2").click()
    button(page, "Record 3").click()
    expect(page.locator(".path-taken").first).to_contain_text("kind is “food”")
    button(page, "Make it a test").click()
    expect(button(page, "passes")).to_be_visible()
    save(page)
    assert Path("in.rules").read_text().partition("}\n\n")[2] == (
        'split code by "-" into letter, digit\n\n'
        'route {\n  when kind == "food" to groceries\n  else to rest\n}\n\n'
        'test "record 3 goes to groceries" {\n  given { kind: "food", amount: "50", code: "c-3" }\n'
        '  expect groceries { letter: "c", digit: "3" }\n}\n'
    )
    button(page, "Run…").click()
    button(page, "Run").click()
    expect(page.get_by_text("Done.")).to_be_visible()
    assert (
        Path("out/groceries.csv").read_text()
        == "kind,amount,code,letter,digit\nfood,5,a-1,a,1\nfood,50,c-3,c,3\n"
    )


def test_the_list_of_fields_stays_open_when_one_is_deleted(editor):
    page = editor("--data", "in.csv", files={"in.csv": DATA})
    button(page, "3 fields").click()
    page.locator('[data-part="file/0/in/1"]').get_by_role("button").first.press("Delete")
    expect(button(page, "2 fields")).to_have_attribute("aria-expanded", "true")


def test_dragging_a_comparison_into_a_group_and_an_arm_above_another(page):
    unfold(page, 0)
    row(page, "0?.0").locator(".handle").drag_to(row(page, "0?.1"), target_position={"x": 300, "y": 20})
    shows(page, 'when any of { kind == "food", kind == "rent", amount > 10 } to big')
    row(page, 0).locator(".handle").drag_to(row(page, 1), target_position={"x": 300, "y": 24})
    shows(page, "to middle  # large ones  when any of")
    button(page, "Undo").click()
    button(page, "Undo").click()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()


def test_by_keyboard_alone(page):
    row(page, 1).locator(".fold").press("Enter")
    row(page, "1?").locator(".handle").press("a")
    expect(page.get_by_role("form").get_by_role("combobox", name="field")).to_be_focused()
    for key in ("k", "Tab", "Tab", "Tab", "x", "Enter"):
        page.keyboard.press(key)
    for key, condition in [
        ("Shift", 'amount > 6 and kind == "x" to'),
        ("Alt+ArrowUp", 'kind == "x" and amount > 6 to'),
        ("Control+d", 'kind == "x" and kind == "x" and amount > 6 to'),
        ("Delete", 'when kind == "x" and amount > 6 to'),
        ("Control+z", 'kind == "x" and kind == "x" and amount > 6 to'),
    ]:
        expect(page.locator(".row.selected .handle")).to_be_focused()
        page.keyboard.press(key)
        shows(page, condition)


def test_a_draft_or_a_bad_value_changes_nothing(page):
    unfold(page, 1)
    value = row(page, "1?").locator("input")
    value.fill("six")
    value.press("Enter")
    expect(page.get_by_role("alert").filter(has_text='"six" is not a number')).to_be_visible()
    row(page, "1?").get_by_label("operator").select_option(label="is between")
    expect(page.get_by_text("A draft:")).to_be_visible()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    for box, number in zip(value.all(), "17", strict=True):
        box.fill(number)
    page.keyboard.press("Enter")
    shows(page, "when amount between 1 and 7 to middle")
    expect(row(page, "1?").locator(".tally")).to_have_text("2of 2")


def test_a_value_box_suggests_the_commonest_values(page):
    unfold(page, 0)
    row(page, "0?.1.0").locator("input").focus()
    expect(page.locator("datalist option").first).to_have_attribute("label", "2 records")


def test_the_forms_follow_the_text_and_wait_while_it_does_not_parse(page):
    page.get_by_label("The text of the rules").press("Control+Home")
    page.keyboard.type("# 🙂\nset twice = amo")
    expect(page.get_by_role("option", name="amount")).to_be_visible()
    page.wait_for_timeout(200)  # the editor takes no suggestion at the very moment that it appears
    page.keyboard.press("Tab")
    page.keyboard.type(" * * ")
    expect(page.get_by_text(re.compile("The forms wait.*Line 2"))).to_be_visible()
    for key in ("Backspace", "Backspace", "2", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_label("the field to write")).to_have_value("twice")
    expect(page.locator(".t-keyword").first).to_have_text("set")


def test_data_is_only_ever_text(page):
    button(page, "input 4").click()
    expect(page.get_by_role("cell", name="<img src=x onerror=alert(1)>")).to_be_visible()
    expect(page.locator("img")).to_have_count(0)


def rename_a_port(page):
    row(page, 1).get_by_label("the port").fill("mine")
    page.keyboard.press("Enter")
    shows(page, "to mine")


def test_edits_last_through_a_reload_and_a_lost_server(editor, page):
    rename_a_port(page)
    page.reload()
    shows(page, "to mine")
    page.process.kill()
    expect(button(page, "Download the rules")).to_be_visible()
    again = editor("r.rules", "--data", "in.csv", port=int(re.search(r":(\d+)/", page.url)[1]))
    save(again)
    assert "to mine" in Path("r.rules").read_text()


def test_a_change_on_disk_is_picked_up_and_never_overwritten_unasked(page):
    shows(page, "to small")
    write({"r.rules": RULES.replace("small", "tiny")})
    shows(page, "to tiny")
    expect(button(page, "tiny 1").first).to_be_visible()
    rename_a_port(page)
    write({"r.rules": RULES.replace("small", "theirs")})
    button(page, "Review and save…").click()
    button(page, "Save").click()
    button(page, "Keep my version").click()
    assert "theirs" in Path("r.rules").read_text()
    save(page)
    assert "to mine" in Path("r.rules").read_text()


def test_a_table_is_mapped_in_a_form_and_reloads(editor):
    page = editor("--data", "in.csv", files={"in.csv": DATA, "t.csv": "Kind,Team\nfood,canteen\n"})
    choose(page, button(page, "Add Rule"), "Look up")
    draft = page.get_by_role("form", name="Draft")
    draft.get_by_label("the field to write").fill("team")
    draft.get_by_label("the table").select_option("t.csv")
    draft.get_by_label("the key column").select_option("Kind")
    draft.get_by_label("the column of values").select_option("Team")
    button(draft, "Add").click()
    rows = page.get_by_label("The rows of t.csv").locator("tbody tr")
    expect(rows).to_have_text(["22foodcanteen"])
    write({"t.csv": "Kind,Team\nrent,estates\nfood,canteen\n"})
    expect(rows).to_have_text(["21rentestates", "32foodcanteen"])


def test_the_review_marks_a_dead_arm(page):
    row(page, 1).locator(".handle").press("Control+d")
    shows(page, "to middle  when amount > 6 to middle")
    page.keyboard.press("Control+s")
    expect(page.get_by_text("0 records would change")).to_be_visible()
    button(page, "Line 6").click()
    expect(row(page, 2).locator("..").locator(".remark.warning")).to_be_visible()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing(editor, needs, scheme):
    axe = ROOT / "editors/web/node_modules/axe-core/axe.min.js"
    needs(axe.exists(), "axe: run `npm ci` in editors/web")
    page = editor("orders.rules", "--data", "orders.csv", files=ORDERS)
    page.emulate_media(color_scheme=scheme)
    page.evaluate(axe.read_text())

    def check():
        found = page.evaluate("axe.run()")["violations"]
        assert [(each["id"], [node["html"] for node in each["nodes"]]) for each in found] == []
        assert page.evaluate("document.documentElement.scrollWidth") == 1280

    button(page, re.compile("email is empty or")).click()
    button(page, "+ Comparison").click()
    button(page, "input 12").wait_for()
    check()
    button(page, "input 12").click()
    button(page, "Record 2").click()
    button(page, "Make it a test").wait_for()
    button(page, "Add Rule").click()
    check()
    page.keyboard.press("Escape")
    button(page, "Review and save…").click()
    page.get_by_text("8 of 8 tests passed").wait_for()
    check()
