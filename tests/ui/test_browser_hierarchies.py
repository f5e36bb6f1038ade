"""An allocation over a tree, built in Chromium from a blank start."""

from playwright.sync_api import expect

from tests.ui.test_browser_forms import add, button, enter, output, pick, run, shows, start

FILES = {
    "in.csv": "Unit,Cost\nDesk,90\nHR,10\nSales,5\n",
    "org.csv": "Name,Parent\nAll,\nShared,All\nIT,Shared\nDesk,IT\nHR,Shared\nSales,All\n<i>Idle,All\n",
    "steps.csv": "Step,From,To,W\n1,IT,HR,1\n1,IT,Sales,2\n2,Shared,Sales,1\n",
}


def test_costs_are_cleared_in_steps_over_a_tree_that_shows_its_hits(editor):
    page = editor("--data", "in.csv", files=FILES)
    draft = start(page, "Hierarchy")
    enter(draft, "the name", "org")
    pick(draft, "the table", "org.csv")
    pick(draft, "the column of nodes", "Name")
    pick(draft, "the column of parents", "Parent")
    add(draft)
    tree = page.get_by_label("The tree of org")
    expect(tree).to_contain_text("<i>Idle")

    draft = start(page, "Share out")
    pick(draft, "the field", "Cost")
    enter(draft, "the field to write", "Cost")
    pick(draft, "the table", "steps.csv")
    pick(draft, "which rows", "the nearest rows up the hierarchy")
    pick(draft, "the hierarchy", "org")
    pick(draft, "the field", "Unit", at=1)
    pick(draft, "the column of nodes", "From")
    pick(draft, "the column of weights", "W")
    button(draft, "+ and copy").click()
    pick(draft, "the column to copy", "To")
    button(draft, "+ as").last.click()
    enter(draft, "the name of the copy", "Unit")
    button(draft, "+ in the steps of").click()
    pick(draft, "the column of steps", "Step")
    add(draft)
    shows(page, "keys: From in org(Unit)")

    draft = start(page, "Total")
    pick(draft, "the port", "output")
    button(draft, "+ for each").click()
    pick(draft, "how to group", "level of the hierarchy")
    pick(draft, "the hierarchy", "org")
    pick(draft, "the field", "Unit")
    enter(draft, "the name of the group", "Node")
    enter(draft, "the name", "units")
    add(draft)

    def node(name):
        return tree.locator(".node").filter(has=page.get_by_text(name, exact=True))

    expect(node("All")).to_have_text("All3")
    expect(node("Shared")).to_have_text("Shared2")
    button(tree, "IT").click()
    expect(node("Desk")).to_have_text("Desk1")
    page.get_by_label("Only nodes with hits").check()
    expect(tree).not_to_contain_text("Idle")
    run(page)
    assert output("units") == "Node,records\nSales,4\nAll,4\n"
