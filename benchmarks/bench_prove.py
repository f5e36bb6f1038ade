"""`prove` against `check` on the same rules, each as a whole process."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import RULELANG, Result, alternate, process

FIELDS = "input { amount: number  country: text  sku: text  placed_at: moment }\n"


def arms(count: int) -> str:
    """Arms of the usual kinds, in a route with no `else`. Each twentieth is hidden by the one before it."""
    lines = []
    for n in range(count):
        conditions = (
            f'amount > {100 * (count - n)} and country in ["C{n % 7}", "D{n % 5}"]',
            f'sku starts with "S{n}-" and amount between {n} and {n + 50}',
            f'placed_at < now - {count - n} days and not (sku contains "x{n}") and country != "C1"',
            f'(country == "E{n}" or sku ends with "-{n}") and amount * 2 < {n}',
        )
        hidden = f'sku ends with "-{n - 4}" and amount * 2 < {n - 10}'
        lines.append(f"  when {hidden if n % 20 == 19 else conditions[n % 4]} to port{n % 10}")
    return "route {\n" + "\n".join(lines) + "\n}\n"


def table(rows: int) -> str:
    """Four bands for each product, with limits of its own. The last row is hidden by two others together."""
    lines = ["Product,When,Rate"]
    for n in range(rows):
        low = n // 4 + 100 * (n % 4)
        lines.append(f"P{n // 4},amount >= {low} and amount < {low + 100},{n % 9}")
    return "\n".join([*lines, "P0,amount > 50 and amount < 150,1\n"])


def measure(folder: Path, scale: float) -> Iterator[Result]:
    count, rows = max(20, round(200 * scale)), max(8, round(5_000 * scale))
    (folder / "rates.csv").write_text(table(rows))
    keyed = 'case rate using "rates.csv" { keys: Product  condition: When  value: Rate }\n'
    for work, rules, dead in (
        (f"prove {count} arms", FIELDS + arms(count), count // 20),
        (f"prove {count} arms, no input block", arms(count), count // 20),
        (f"prove a keyed table of {rows:,} rows", "input { Product: text  amount: number }\n" + keyed, 1),
        (f"prove a keyed table of {rows:,} rows, no input block", keyed, 1),
    ):
        (folder / "a.rules").write_text(rules)
        report = subprocess.run(
            [*RULELANG, "prove", "a.rules", "--format", "json"], cwd=folder, capture_output=True
        )
        codes = sorted(finding["code"] for finding in json.loads(report.stdout))
        if codes != ["dead-arm"] * dead + ["gap"]:
            raise RuntimeError(f"{work} found {codes}")
        times = alternate(
            {
                "prove": lambda: process([*RULELANG, "prove", "a.rules"], folder, statuses=(1,)),
                "check": lambda: process([*RULELANG, "check", "a.rules"], folder),
            },
            rounds=3,
        )
        yield Result(work, times["prove"], "check", times["check"])
