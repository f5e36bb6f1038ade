"""`diff` against one `run` on the same engine: for a change that few records feel, and ones that all do."""

import csv
import json
import random
import subprocess
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks.harness import RULELANG, Result, alternate, process

RECORDS = 200_000

ORDERS = """
input {{ amount: number  country: text }}
case tier {{ when amount >= 2000 then "gold"  when amount >= 500 then "silver"  else "bronze" }}
set share = round(amount * {rate}, 2)
route {{
  when amount > {limit} to review
  when country in ["DE", "FR"] to eu
  else to standard
}}
"""
SHARES = """
spawn share from amount {{
  when true then value * {rate} with account = "{first}"
  when true then value * (1 - {rate}) with account = "{second}"
  when country == "DE" then value * {rate} with account = "tax"
}}
"""
CHANGES = {
    "a limit moves": (ORDERS.format(rate=0.19, limit=2900), ORDERS.format(rate=0.19, limit=2850)),
    "every record changes": (ORDERS.format(rate=0.19, limit=2900), ORDERS.format(rate=0.2, limit=1000)),
    "every spawned record changes": (
        SHARES.format(rate=0.3, first="A", second="B"),
        SHARES.format(rate=0.4, first="C", second="D"),
    ),
}


def write_orders(path: Path, count: int) -> None:
    draw = random.Random(7)
    with path.open("w") as file:
        file.write("id,amount,country,email,sku\n")
        for id in range(count):
            amount, country = draw.randrange(100, 300_000) / 100, draw.choice(["DE", "FR", "US", "NO"])
            file.write(f"{id},{amount:.2f},{country},c{id}@example.com,HW-{draw.randrange(999)}-M\n")


def run_command(rules: str, engine: str = "interpreter") -> list[str]:
    return [*RULELANG, "run", f"{rules}.rules", "orders.csv", "-o", rules, "--engine", engine, "-q"]


def diff_command(engine: str, data: str = "orders.csv") -> list[str]:
    return [*RULELANG, "diff", "old.rules", "new.rules", data, "--format", "json", "--engine", engine]


def check_answer(folder: Path, engine: str) -> None:
    """Hold the report against the files that the two runs write."""
    found = json.loads(
        subprocess.run(diff_command(engine), cwd=folder, capture_output=True).stdout, parse_float=Decimal
    )
    totals = {}
    for side in ("old", "new"):
        ports: Counter[str] = Counter()
        totals[side] = Decimal(0)
        process(run_command(side), folder)
        for path in (folder / side).iterdir():
            with path.open() as file:
                for row in csv.DictReader(file):
                    ports[path.stem] += 1
                    totals[side] += Decimal(row["share"])
            path.unlink()
        assert ports == Counter({each["port"]: each[side] for each in found["ports"]})
    shifts = {each["field"]: each["shift"] for each in found["totals"]}
    assert found["changed"] and shifts.get("share", 0) == totals["new"] - totals["old"]


def write_rules(folder: Path, change: str) -> None:
    for side, text in zip(("old", "new"), CHANGES[change], strict=True):
        (folder / f"{side}.rules").write_text(text)


def measure(folder: Path, scale: float) -> Iterator[Result]:
    count = max(1_000, int(RECORDS * scale))
    write_orders(folder / "orders.csv", count)
    write_orders(folder / "more.csv", 5 * count)
    write_rules(folder, "every record changes")
    # First, while this process is small: a child's peak memory starts at that of its parent.
    more, fewer = (
        process(diff_command("interpreter", data), folder, (1,)) for data in ("more.csv", "orders.csv")
    )
    yield Result(f"memory of diff, {5 * count:,} records", more, f"{count:,} records", fewer, "MiB")
    for change, engine in product(CHANGES, ("interpreter", "columnar")):
        write_rules(folder, change)
        check_answer(folder, engine)
        contenders = {
            "diff": partial(process, diff_command(engine), folder, (1,)),
            "run": partial(process, run_command("new", engine), folder),
        }
        seconds = alternate(contenders, rounds=3)
        for path in (folder / "new").iterdir():
            path.unlink()
        yield Result(f"`diff`, {change}", seconds["diff"], f"`run --engine {engine}`", seconds["run"])
