"""The visual editor: from an edit to fresh counts, and how long large rules and data take to show."""

import csv
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir
from itertools import count
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright

import rulelang
from benchmarks import columnar_data as data
from benchmarks.harness import RULELANG, Result, alternate
from rulelang.ide.forms.conditions import Comparison
from rulelang.ide.forms.edits import Edit
from rulelang.ide.forms.values import Value
from rulelang.ui.api import Api, Request

ORDERS = Path(__file__).parents[1] / "examples" / "orders"


def _edit_to_counts(folder: Path, size: int) -> Result:
    """The server's two answers, without the browser."""
    data.write(folder / "sample.csv", data.ORDERS, size)
    text, limits = (data.JOBS / "orders.rules").read_text(), count(1_000)
    with (folder / "sample.csv").open() as file:
        records = [{name: cell or None for name, cell in row.items()} for row in csv.DictReader(file)]
    rules = rulelang.loads(text)

    def edit() -> None:
        comparison = Comparison(">=", (Value("field", "amount"), Value("number", str(next(limits)))))
        change = Edit("fill", "file/2/in/0?", comparison=comparison)
        new = api.edit(Request("new.rules", "sample.csv", text, edit=change))["text"]
        assert api.evaluate(Request("new.rules", "sample.csv", new))["overview"]["read"] == size

    with chdir(folder):
        api = Api("new.rules", "sample.csv")
        edit()
        times = alternate({"edit": edit, "run": lambda: rules.run(records)})
    return Result("from an edit to fresh counts", times["edit"], "`Rules.run` on the sample", times["run"])


def _showing(
    stack: ExitStack, browser: Any, folder: Path, rules: str, input: str, then: Callable[[Any], None]
) -> Callable[[], None]:
    """Each time, the rules differ by a comment, so that they are checked and run afresh."""
    command = [*RULELANG, "ui", "r.rules", "--data", input, "--no-browser", "--port", "0"]
    server = stack.enter_context(
        subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    )
    stack.callback(server.kill)
    address, rounds = server.stdout.readline().strip(), count()

    def show() -> None:
        (folder / "r.rules").write_text(f"{rules}\n# {next(rounds)}\n")
        with browser.new_page() as page:
            page.goto(address)
            page.get_by_text("Counts are of").wait_for()
            then(page)

    show()
    return show


def _values(page: Any) -> None:
    page.get_by_role("button", name="input").first.click()
    page.get_by_role("button", name="order_id").click()
    page.locator(".values button").first.wait_for()


def measure(folder: Path, scale: float) -> Iterator[Result]:
    size = max(int(10_000 * scale), 100)
    yield _edit_to_counts(folder, size)
    shutil.copy(ORDERS / "orders.csv", folder)
    (folder / "table.csv").write_text("country,rate\n" + "".join(f"C{n},{n}\n" for n in range(size)))
    (folder / "ids.csv").write_text("order_id\n" + "".join(f"{n}\n" for n in range(size)))
    arms = "".join(f'  when country == "C{n}" and amount > {n} to port{n % 5}\n' for n in range(500))
    orders, table = (
        (ORDERS / "orders.rules").read_text(),
        'case rate using "table.csv" { keys: country  value: rate }',
    )
    with sync_playwright() as playwright, ExitStack() as stack:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def waiting(selector: str) -> Callable[[Any], None]:
            return lambda page: page.locator(selector).first.wait_for()

        shown = {
            "500 arms": (f"route {{\n{arms}}}", "orders.csv", waiting(".fold")),
            f"a table of {size:,} rows": (table, "orders.csv", waiting(".rule-table td")),
            f"a column of {size:,} values": ("to output", "ids.csv", _values),
            "orders": (orders, "orders.csv", waiting(".fold")),
        }
        times = alternate({name: _showing(stack, browser, folder, *each) for name, each in shown.items()})
    usual = times.pop("orders")
    for name, taken in times.items():
        yield Result(f"show {name}", taken, "the orders example", usual)
