"""Peak memory: as the records grow, with a large table, and for each key of `unique`."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import RULELANG, Result, process

RULES = """
input { amount: number  country: text }
route {
  when amount >= 900 to review
  when country == "DE" { set vat = round(amount * 0.19, 2)  to eu }
  else to standard
}
"""
COUNTRIES = ("DE", "US", "JP", "NO")
BLOCK = 1_000
# Of each block: the amounts from 900, a quarter of the others, and the rest. One more cannot be read.
PORTS = {"review": 100, "eu": 225, "standard": 674}


def write(path: Path, blocks: int) -> None:
    line = '{"id":%d,"amount":"%s","country":"%s"}\n' if path.suffix == ".jsonl" else "%d,%s,%s\n"
    rows = [("n/a" if n == 1 else f"{n}.25", COUNTRIES[n % 4]) for n in range(BLOCK)]
    with path.open("w") as file:
        file.write("id,amount,country\n" if path.suffix == ".csv" else "")
        for block in range(blocks):
            file.writelines([line % (block * BLOCK + n, *row) for n, row in enumerate(rows)])


def peak(folder: Path, name: str, blocks: int) -> float:
    write(folder / name, blocks)
    mebibytes = process([*RULELANG, "run", "r.rules", name, "-o", "out", "--summary", "summary.json"], folder)
    summary = json.loads((folder / "summary.json").read_text())
    assert summary["ports"] == {port: count * blocks for port, count in PORTS.items()}
    assert summary["errors"] == blocks
    return mebibytes


def measure(folder: Path, scale: float) -> Iterator[Result]:
    (folder / "r.rules").write_text(RULES)
    blocks = max(1, round(1_000 * scale))
    for format, name in (("CSV", "in.csv"), ("JSON Lines", "in.jsonl")):
        few, many = peak(folder, name, blocks), peak(folder, name, 10 * blocks)
        work = f"peak memory, {10 * blocks * BLOCK:,} records of {format}"
        yield Result(work, many, f"{blocks * BLOCK:,} records", few, "MiB")
    write(folder / "few.csv", blocks)
    with (folder / "table.csv").open("w") as file:
        file.writelines(
            f"{n},segment {n % 50}\n" if n >= 0 else "id,segment\n" for n in range(-1, blocks * BLOCK)
        )
    with_table = peak_of(folder, 'case segment using "table.csv" { keys: id  value: segment }', "few.csv")
    yield Result(
        f"peak memory, a table of {blocks * BLOCK:,} rows", with_table, "the limit", 600, "MiB", bar=1
    )
    more = peak_of(folder, "port output { unique: id }", "in.csv") - peak_of(folder, "to output", "in.csv")
    keys = 10 * blocks * BLOCK
    yield Result(f"`unique`, each of {keys:,} keys", more * 2**20 / keys, "the limit", 64, "bytes", bar=1)


def peak_of(folder: Path, rules: str, input: str) -> float:
    (folder / "other.rules").write_text(rules)
    return process([*RULELANG, "run", "other.rules", input, "-o", "out"], folder)
