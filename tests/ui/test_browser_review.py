"""The review is of exactly what Save writes, and a run does what its dialog shows."""

from pathlib import Path

from playwright.sync_api import expect

from tests.ui.conftest import write
from tests.ui.pages import DATA, RULES, button, limit, row, save, shows, type_above, unanswered, unfold

TESTED = RULES + 'test "seven" {\n  given { kind: "x", amount: 7 }\n  expect middle\n}\n'


def test_the_review_is_of_what_was_being_typed_and_of_what_changes_behind_it(editor):
    page = editor("r.rules", "--data", "in.csv", files={"r.rules": TESTED, "in.csv": DATA})
    review = page.get_by_role("dialog")
    unfold(page, 1)
    limit(page, 1).fill("8")
    with unanswered(page, "changes"):
        page.keyboard.press("Control+s")
        expect(review).to_contain_text("0 of 1 test passed")
        expect(button(page, "Save")).to_be_disabled()
    expect(review).to_contain_text("1 record from middle to small")
    expect(review.locator(".added")).to_have_text("+  when amount > 8 to middle")
    page.keyboard.press("Control+z")
    write({"in.csv": DATA + "x,8,e-5\n"})
    expect(review).to_contain_text("2 records from middle to small")
    button(page, "Save").click()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    assert Path("r.rules").read_text() == TESTED.replace("> 6", "> 8")


def test_a_change_of_layout_is_reviewed_and_text_that_does_not_parse_is_not_saved(page):
    shows(page, "to small")
    type_above(page, 1, "file { skip: /^rent/ }\n")
    page.keyboard.press("Control+s")
    expect(page.get_by_role("dialog")).to_contain_text("big goes from 2 to 1 record")
    page.keyboard.press("Escape")
    type_above(page, 1, "set = \n")
    page.keyboard.press("Control+s")
    expect(page.get_by_role("dialog")).to_contain_text("so it cannot be saved. Line 1")
    expect(button(page, "Save")).to_be_disabled()
    page.reload()
    shows(page, "set = ")
    assert Path("r.rules").read_text() == RULES


def test_a_value_that_is_tried_drives_only_the_counts_of_its_own_file(editor):
    text = "param least: number = 6\nroute { when amount > least to big else to small }\n"
    page = editor("r.rules", "--data", "in.csv", files={"r.rules": text, "s.rules": text, "in.csv": DATA})
    page.get_by_label("Try least as").fill("100")
    page.keyboard.press("Enter")
    expect(button(page, "big 1").first).to_be_visible()
    expect(page.locator(".extent")).to_contain_text("trying least as 100")
    button(page, "Run…").click()
    expect(page.get_by_label("Run with least as")).to_have_value("")
    button(page, "Run").click()
    expect(page.get_by_text("Done.")).to_be_visible()
    assert len(Path("out/big.csv").read_text().splitlines()) == 1 + 3
    button(page, "Close").click()
    page.get_by_title("Open other files").click()
    page.get_by_label("s.rules").check()
    button(page, "Open").click()
    expect(button(page, "big 3").first).to_be_visible()
    expect(page.get_by_label("Try least as")).to_have_value("")


def test_a_row_that_cannot_be_read_makes_no_test(editor):
    page = editor("r.rules", "--data", "in.csv", files={"r.rules": RULES, "in.csv": DATA + "food,1,x,y\n"})
    button(page, "errors 1").first.click()
    button(page, "Record 5").click()
    button(page, "Make it a test").click()
    expect(page.locator(".toast")).to_contain_text("record 5 cannot be read")
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()


def test_the_review_names_the_drafts_that_it_leaves_out(page):
    unfold(page, 1)
    limit(page, 1).fill("six")
    row(page, 0).get_by_label("the port").fill("huge")
    page.keyboard.press("Control+s")
    expect(page.get_by_role("dialog")).to_contain_text("leaves out 1 unfinished draft")
    page.keyboard.press("Escape")
    save(page)
    assert Path("r.rules").read_text() == RULES.replace("to big", "to huge")


def test_a_second_click_neither_starts_a_run_nor_fails_one_and_a_run_is_remembered(page):
    started = []
    page.on("request", lambda request: "/api/run?" in request.url and started.append(request))
    button(page, "Run…").click()
    with unanswered(page, "progress"):
        button(page, "Run").dblclick()
        button(page, "Cancel the run").dblclick()
        expect(button(page, "Cancel the run")).to_be_disabled()
        expect(button(page, "Run")).to_be_enabled()
        button(page, "Cancel the run").click(force=True)
    expect(page.get_by_role("dialog").get_by_role("status")).not_to_contain_text("fail")
    assert len(started) == 1
    page.get_by_label("Output folder").fill("mine")
    with unanswered(page, "progress"):
        button(page, "Run").click()
        expect(button(page, "Cancel the run")).to_be_enabled()
        button(page, "Close").click()
    expect(button(page, "Run done")).to_be_visible()
    page.reload()
    button(page, "Run done").click()
    expect(page.get_by_role("dialog")).to_contain_text("4 records read")
    expect(page.get_by_label("Output folder")).to_have_value("mine")
