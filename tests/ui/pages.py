"""What the browser tests do to a page, and the files that most of them open."""

import re
from contextlib import contextmanager

from playwright.sync_api import expect

expect.set_options(timeout=20_000)

DATA = "kind,amount,code\nfood,5,a-1\nrent,900,b-2\nfood,50,c-3\n<img src=x onerror=alert(1)>,7,d-4\n"
RULES = """\
input { kind: text  amount: number }
route {
  # large ones
  when amount > 10 and any of { kind == "food", kind == "rent" } to big
  when amount > 6 to middle
  else to small
}
"""


def button(page, name):
    return page.get_by_role("button", name=name, exact=isinstance(name, str))


def shows(page, text):
    expect(page.get_by_label("The text of the rules")).to_contain_text(text)


def row(page, id):
    return page.locator(f'[data-part="file/1/in/{id}"]')


def unfold(page, arm):
    row(page, arm).locator(".fold").click()


def choose(page, opener, item):
    opener.click()
    page.get_by_role("menuitem", name=item).first.click()


def save(page):
    button(page, "Review and save…").click()
    button(page, "Save").click()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()


def ports(page):
    """Those of the arms, in the order of the forms."""
    return page.locator(".card .row .ending").get_by_label("the port")


def has_ports(page, *names):
    for at, name in enumerate(names):
        expect(ports(page).nth(at)).to_have_value(name)
    expect(ports(page)).to_have_count(len(names))


def has_text(page, text):
    lines = [re.compile(f"^{re.escape(line)}$") for line in text.split("\n")]
    expect(page.locator(".cm-line")).to_have_text(lines)


def type_above(page, number, text):
    """Puts text before the line with this number."""
    page.locator(".cm-line").nth(number - 1).click(position={"x": 1, "y": 5})
    page.keyboard.insert_text(text)


def limit(page, arm):
    return row(page, f"{arm}?").locator("input")


def draft(page):
    return page.get_by_role("form", name="Draft")


@contextmanager
def unanswered(page, name):
    """Holds back these requests until the block ends, as a slow server would."""
    held, is_over = [], False
    page.route(f"**/api/{name}?*", lambda route: route.continue_() if is_over else held.append(route))
    yield
    is_over = True
    for route in held:
        route.continue_()
