"""A seeded walk of edits, undos, reloads and changes on disk, against a model of what the rules should be.

After each step the forms, the text and the file must agree with the model, and so must each review.
"""

import os
import random
from itertools import count
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.ui.conftest import write
from tests.ui.pages import button, draft, has_ports, has_text, row, type_above, unanswered

AMOUNTS = range(5, 1000, 50)
SEEDS = os.environ.get("WALK_SEEDS", "1").split()


def arm_text(port, least):
    return f"  # about {port}\n  when amount > {least} to {port}\n"


def text_of(arms):
    return (
        f"input {{ amount: number }}\nroute {{\n{''.join(arm_text(*arm) for arm in arms)}  else to rest\n}}\n"
    )


def ports_taken(arms):
    return [next((port for port, least in arms if amount > least), "rest") for amount in AMOUNTS]


class Walk:
    """An arm is a port and a limit. `drafted` is the port of the arm that has a half-filled draft."""

    def __init__(self, editor, seed):
        self.random = random.Random(seed)
        self.limits, self.numbers = self.random.sample(range(1000), 1000), count()
        self.arms = self.disk = [self.new_arm() for _ in range(3)]
        self.past, self.future, self.drafted = [], [], None
        data = "amount\n" + "".join(f"{amount}\n" for amount in AMOUNTS)
        self.page = editor(
            "r.rules", "--data", "in.csv", files={"r.rules": text_of(self.arms), "in.csv": data}
        )

    def new_arm(self):
        return f"p{next(self.numbers)}", self.limits.pop()

    def becomes(self, arms):
        if arms != self.arms:
            self.past, self.future, self.arms = [*self.past, self.arms], [], arms

    def any_arm(self):
        return self.random.randrange(len(self.arms))

    def unfolded_arm(self):
        fold = row(self.page, at := self.any_arm()).locator(".fold")
        if fold.get_attribute("aria-expanded") == "false":
            fold.click()
        return at

    def move(self):
        at = self.any_arm()
        row(self.page, at).locator(".handle").focus()
        with unanswered(self.page, "edit"):
            for step in self.random.choices([-1, 1], k=3):
                self.page.keyboard.press("Alt+ArrowUp" if step < 0 else "Alt+ArrowDown")
                if 0 <= at + step < len(arms := list(self.arms)):
                    arms.insert(at + step, arms.pop(at))
                    self.becomes(arms)
                    at += step
        # The moves can end where they began, so an edit behind them in the queue shows that they are done.
        self.change_a_limit(at)

    def change_a_limit(self, at=None, key="Enter"):
        port, least = self.arms[self.any_arm() if at is None else at][0], self.limits.pop()
        card = self.card(port)
        if card.locator(".fold").get_attribute("aria-expanded") == "false":
            card.locator(".fold").press("Enter")
        card.locator(".tree .row input").fill(str(least))
        self.page.keyboard.press(key)
        self.becomes([(port, least) if arm[0] == port else arm for arm in self.arms])

    def card(self, port):
        return self.page.get_by_label("Forms").get_by_text(f"about {port}", exact=True).locator("..")

    def delete(self):
        if len(self.arms) > 2:
            row(self.page, at := self.any_arm()).locator(".handle").press("Delete")
            self.becomes(self.arms[:at] + self.arms[at + 1 :])

    def type_an_arm(self):
        at, arm = self.any_arm(), self.new_arm()
        type_above(self.page, 3 + 2 * at, arm_text(*arm))
        self.becomes([*self.arms[:at], arm, *self.arms[at:]])

    def undo(self):
        if self.past:
            button(self.page, "Undo").click()
            self.future, self.arms = [*self.future, self.arms], self.past.pop()

    def redo(self):
        if self.future:
            button(self.page, "Redo").click()
            self.past, self.arms = [*self.past, self.arms], self.future.pop()

    def start_a_draft(self):
        if not self.drafted:
            row(self.page, f"{(at := self.unfolded_arm())}?").locator(".handle").press("a")
            draft(self.page).locator("input").fill("half")
            self.drafted = self.arms[at][0]

    def reload(self):
        self.page.reload()
        self.past, self.future = [self.disk] * (self.arms != self.disk), []

    def change_on_disk(self):
        was_saved, arms = self.arms == self.disk, [*self.disk[-4:], self.new_arm()]
        self.random.shuffle(arms)
        write({"next": text_of(arms)})
        Path("next").replace("r.rules")
        self.disk, takes_it = arms, was_saved or self.random.random() < 0.5
        if not was_saved:
            button(self.page, "Load the file" if takes_it else "Keep my version").click()
        if takes_it:
            self.becomes(arms)

    def review_and_save(self):
        self.change_a_limit(key="Control+s")
        moved = sum(
            old != new for old, new in zip(ports_taken(self.disk), ports_taken(self.arms), strict=True)
        )
        expect(self.page.get_by_role("dialog")).to_contain_text(f"file, {moved} record")
        button(self.page, "Save").click()
        expect(self.page.get_by_role("dialog")).to_have_count(0)
        self.disk = self.arms

    def check(self):
        page, taken = self.page, ports_taken(self.arms)
        has_text(page, text_of(self.arms))
        has_ports(page, *dict(self.arms), "rest")
        for at, (port, least) in enumerate(self.arms):
            expect(row(page, at).locator(".fold")).to_have_text(f"amount is more than {least}")
            expect(row(page, at).locator(".tally b")).to_have_text(str(taken.count(port)))
        expect(
            page.get_by_text("Saved" if self.arms == self.disk else "Not saved", exact=True)
        ).to_be_visible()
        assert Path("r.rules").read_text() == text_of(self.disk)
        if self.drafted in dict(self.arms):
            expect(draft(self.card(self.drafted)).locator("input")).to_have_value("half")
        elif self.drafted:
            expect(draft(page)).to_contain_text("no longer in the rules")
            button(draft(page), "Cancel").click()
            self.drafted = None


@pytest.mark.parametrize("seed", SEEDS)
def test_the_forms_the_text_the_review_and_the_file_agree(editor, seed):
    walk = Walk(editor, seed)
    steps = [walk.move, walk.change_a_limit, walk.delete, walk.type_an_arm, walk.undo, walk.undo, walk.redo]
    steps += [walk.start_a_draft, walk.reload, walk.change_on_disk, walk.review_and_save]
    walk.check()
    for step in walk.random.sample(steps * 3, len(steps) * 3):
        print(step.__name__, walk.arms)  # which a failure shows
        step()
        walk.check()
