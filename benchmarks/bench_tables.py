"""What the size of a rule table costs: for each record, and to load."""

import csv
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from pathlib import Path

import rulelang
from benchmarks.harness import Result, alternate

OPTIONS = "keys: Product  type: Type  value: Value  operator: Operator  condition: Condition  copy: Account"
CONDITIONS = (
    'Project == "P-{n}" && CurrentPeriodValue<decimal>() < {limit}',
    'Project.StartsWith("P-{n}") || value > {limit}.5m',
    'Project in ["P-{n}", "Q-{limit}"]',
)


def write(folder: Path, rows: int) -> Path:
    with (folder / f"{rows}.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["Product", "Type", "Value", "Operator", "Condition", "Account"])
        for n in range(rows):
            condition = CONDITIONS[n % len(CONDITIONS)].format(n=n, limit=1_000 + n)
            writer.writerow([n, "Total", f"0.{n % 100:02}", "*", condition, f"A{n}"])
    rules = folder / f"{rows}.rules"
    rules.write_text(f'spawn Amount from Total using "{rows}.csv" {{ {OPTIONS} }}')
    return rules


def applying(path: Path, rows: int, count: int) -> partial[None]:
    """Records that use every row alike, with their answers checked."""
    rules, products = rulelang.load(path), [n * 7_919 % rows for n in range(count)]
    records = [{"Product": str(n), "Project": f"P-{n}", "Total": "100"} for n in products]
    for n, record in zip(products, records, strict=True):
        (output,) = rules.apply(record)
        assert (output.record["Amount"], output.record["Account"]) == (Decimal(n % 100), f"A{n}")
    return partial(apply_all, rules, records)


def apply_all(rules: rulelang.Rules, records: list[dict[str, str]]) -> None:
    for record in records:
        rules.apply(record)


def in_bands(folder: Path, rows: int, count: int) -> partial[None]:
    (folder / f"bands{rows}.csv").write_text(
        "From,To,Band\n" + "".join(f"{n},{n + 1},{n}\n" for n in range(rows))
    )
    options = "where: amount >= row.From  where: amount < row.To  value: Band"
    rules = rulelang.loads(f'case band using "bands{rows}.csv" {{ {options} }}', base=folder)
    records = [{"amount": f"{n * 7_919 % rows}.5"} for n in range(count)]
    assert all(f"{rules.apply(each)[0].record['band']}.5" == each["amount"] for each in records)
    return partial(apply_all, rules, records)


def measure(folder: Path, scale: float) -> Iterator[Result]:
    large, count = max(20, round(10_000 * scale)), max(200, round(20_000 * scale))
    paths = {rows: write(folder, rows) for rows in (10, large, 10 * large)}
    taken = alternate({str(rows): applying(paths[rows], rows, count) for rows in (10, large)})
    many, few = (taken[str(rows)] / count * 1e6 for rows in (large, 10))
    yield Result(f"one record, table of {large:,} rows", many, "10 rows", few, "µs")
    taken = alternate({str(rows): in_bands(folder, rows, count) for rows in (10, large)})
    many, few = (taken[str(rows)] / count * 1e6 for rows in (large, 10))
    yield Result(f"one record, {large:,} bands", many, "10 bands", few, "µs")
    taken = alternate({str(rows): partial(rulelang.load, paths[rows]) for rows in (large, 10 * large)}, 3)
    work = f"loading {10 * large:,} table rows"
    yield Result(work, taken[str(10 * large)], f"{large:,} rows", taken[str(large)])
