"""No edit is lost, and none lands on another part."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.ui.conftest import write
from tests.ui.pages import (
    DATA,
    RULES,
    button,
    draft,
    has_ports,
    has_text,
    limit,
    row,
    shows,
    type_above,
    unanswered,
    unfold,
)

MIDDLE = "  when amount > 6 to middle\n"
FIRST = "  when amount > 999 to first\n"


def start_a_draft(page, arm, value):
    row(page, f"{arm}?").locator(".handle").press("a")
    draft(page).last.get_by_role("combobox", name="field").select_option("kind")
    draft(page).last.get_by_role("combobox", name="value").or_(
        draft(page).last.get_by_role("textbox", name="value")
    ).fill(value)


def test_a_draft_and_a_cut_part_stay_with_their_arm(page):
    unfold(page, 1)
    start_a_draft(page, 1, "x")
    row(page, 1).locator(".handle").press("Alt+ArrowUp")
    has_ports(page, "middle", "big", "small")
    page.keyboard.press("Control+x")
    button(page, "Undo").click()
    has_ports(page, "big", "middle", "small")
    write({"r.rules": RULES.replace("route {\n", "route {\n" + FIRST)})
    has_ports(page, "first", "big", "middle", "small")
    type_above(page, 3, "  when amount < 0 to typed\n")
    has_ports(page, "typed", "first", "big", "middle", "small")
    button(draft(page), "Add").click()
    shows(page, 'when amount > 6 and kind == "x" to middle')
    row(page, 0).locator(".handle").press("Control+v")
    has_ports(page, "typed", "middle", "first", "big", "small")


def test_the_caret_stays_with_its_arm_through_a_change_on_disk(page):
    moved = RULES.replace(MIDDLE, "").replace("route {\n", "route {\n" + MIDDLE)
    row(page, 1).get_by_label("the port").press("End")
    page.keyboard.type("_cl")
    write({"r.rules": moved})
    shows(page, "to middle  # large ones")
    expect(row(page, 0).get_by_label("the port")).to_be_focused()
    page.keyboard.type("ass\n")
    has_text(page, moved.replace("middle", "middle_class"))


def test_the_caret_in_the_text_stays_on_its_line(page):
    shows(page, "to small")
    type_above(page, 5, "")
    changed = "# top\n" + RULES.replace("small", "tiny")
    write({"r.rules": changed})
    shows(page, "to tiny")
    page.keyboard.insert_text(FIRST)
    has_text(page, changed.replace(MIDDLE, FIRST + MIDDLE))


def test_a_draft_whose_arm_is_deleted_waits_for_an_undo(page):
    unfold(page, 1)
    start_a_draft(page, 1, "x")
    row(page, 1).locator(".handle").press("Delete")
    expect(draft(page)).to_contain_text("no longer in the rules")
    expect(button(draft(page), "Add")).to_be_disabled()
    button(page, "Undo").click()
    button(draft(page), "Add").click()
    shows(page, 'when amount > 6 and kind == "x" to middle')


def test_quick_actions_are_each_done_once_and_in_their_order(editor):
    text = RULES.replace("route {\n", "route {\n" + FIRST)
    page = editor("r.rules", "--data", "in.csv", files={"r.rules": text, "in.csv": DATA})
    row(page, 0).locator(".handle").focus()
    with unanswered(page, "edit"):
        for key in ("Alt+ArrowDown", "Alt+ArrowDown", "Control+d", "Control+z"):
            page.keyboard.press(key)
    expect(button(page, "Redo")).to_be_enabled()
    has_ports(page, "big", "middle", "first", "small")
    unfold(page, 1)
    start_a_draft(page, 1, "x")
    with unanswered(page, "edit"):
        button(draft(page), "Add").dblclick()
        page.keyboard.press("Enter")
    button(page, "input 4").click()
    button(page, "Record 1").click()
    button(page, "Make it a test").dblclick()
    expect(button(page, "passes")).to_be_visible()
    page.keyboard.press("Control+s")
    added = page.get_by_role("dialog").locator(".added")
    expect(added.filter(has_text="+test")).to_have_count(1)
    expect(added.filter(has_text="to middle")).to_have_text('+  when amount > 6 and kind == "x" to middle')


def test_drafts_last_through_folding_another_draft_and_a_reload(page):
    unfold(page, 1)
    start_a_draft(page, 1, "half")
    row(page, "1?").get_by_label("operator").select_option(label="is between")
    unfold(page, 1)
    expect(row(page, 1)).to_contain_text("has a draft")
    button(page, re.compile(r"^\+ When")).click()
    draft(page).get_by_label("the port").fill("later")
    page.reload()
    expect(draft(page).get_by_label("the port")).to_have_value("later")
    unfold(page, 1)
    expect(draft(page).first.locator("input")).to_have_value("half")
    limit(page, 1).last.fill("9")
    page.reload()
    shows(page, "when amount between 6 and 9 to middle")
    expect(draft(page)).to_have_count(2)


def rename(page, arm, port):
    row(page, arm).get_by_label("the port").fill(port)
    page.keyboard.press("Enter")
    shows(page, f"to {port}")


def test_each_tab_keeps_its_own_edits(page):
    rename(page, 1, "mine")
    other = page.context.new_page()
    other.goto(page.url)
    expect(other.locator(".toast")).to_contain_text("Another tab")
    has_text(other, RULES)
    page.reload()
    has_text(page, RULES.replace("middle", "mine"))
    rename(other, 0, "theirs")
    for each, text in ((page, RULES.replace("middle", "mine")), (other, RULES.replace("big", "theirs"))):
        each.reload()
        has_text(each, text)


@pytest.mark.parametrize("names", [("s.2025.csv", "s.2026.csv"), ("s.csv", "s.tsv")], ids=" ".join)
def test_new_rules_for_other_data_start_afresh(editor, names):
    page = editor("--data", names[0], files=dict.fromkeys(names, "kind\na\n"))
    shows(page, "kind")
    type_above(page, 1, "# for the first\n")
    for name, count in ((names[1], 0), (names[0], 1)):
        page.get_by_title("Open other files").click()
        page.get_by_label(name).check()
        page.get_by_label("New rules that fit the data").check()
        button(page, "Open").click()
        expect(page.get_by_title("Open other files")).to_contain_text(f"on {name}")
        shows(page, "kind")
        expect(page.locator(".cm-line", has_text="# for the first")).to_have_count(count)


def test_arrow_keys_in_a_list_change_nothing_until_the_choice_is_made(page):
    unfold(page, 1)
    operator = row(page, "1?").get_by_label("operator")
    for key in ("End", "Home", "ArrowDown"):
        operator.press(key)
    expect(operator).to_have_value("!=")
    page.keyboard.press("Enter")
    shows(page, "when amount != 6 to middle")
    button(page, "Undo").click()
    has_text(page, RULES)


def test_a_comparison_moves_with_its_comment_and_alt_left_stays_on_the_page(editor):
    text = 'set a = 1\nroute {\n  when amount > 6  # large\n    and kind == "x" to one  # odd\n}\n'
    page = editor("r.rules", files={"r.rules": text})
    unfold(page, 0)
    row(page, "0?.0").locator(".handle").press("Alt+ArrowDown")
    has_text(page, 'set a = 1\nroute {\n  when kind == "x"  # odd\n    and amount > 6 to one  # large\n}\n')
    page.evaluate("addEventListener('keydown', (event) => { window.isTaken = event.defaultPrevented })")
    button(page, "Undo").press("Alt+ArrowLeft")
    assert page.evaluate("window.isTaken")


def test_rules_that_are_moved_away_while_another_program_saves_them_are_loaded(page):
    shows(page, "to small")
    Path("r.rules").rename("r.rules~")
    expect(page.get_by_text("Not saved")).to_be_visible()
    write({"r.rules": RULES.replace("small", "tiny")})
    shows(page, "to tiny")
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
