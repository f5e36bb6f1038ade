"""The start of `check`, and how cost grows with the rules."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import rulelang
from benchmarks.harness import RULELANG, Result, alternate, process

SMALL_FILE = r"""
input { amount: number  placed_at: moment  email: text  sku: text }
split sku by "-" into family, model, size
case tier { when amount >= 2000 then "gold"  else "bronze" }
route {
  when all of { amount > 1000, email matches /@mail\.test$/ } to review
  when placed_at >= now - 30 days to recent
  else to standard
}
"""
# Rules of n parts that give x = a, for any a below n.
GROWING: dict[str, Callable[[int], str]] = {
    "arms": lambda n: "case x {" + "".join(f"\nwhen a == {i} then {i}" for i in range(n)) + "}",
    "terms": lambda n: "set x = if false" + "".join(f" or a == {i}" for i in range(n)) + " then a else -1",
}
INDEXED: dict[str, Callable[[int], str]] = {
    "case ... on": lambda n: "case x on a {" + "".join(f"\nwhen {i} then {i}" for i in range(n)) + "}",
    "in": lambda n: f"set x = if a in {list(range(n))} then a else -1",
}


def measure(folder: Path, scale: float) -> Iterator[Result]:
    yield _start(folder)
    most = max(int(100_000 * scale), 1_000)
    for parts, rules in GROWING.items():
        yield _checking(parts, rules, most)
    for form, rules in INDEXED.items():
        yield _finding(form, rules, most)


def _start(folder: Path) -> Result:
    (folder / "small.rules").write_text(SMALL_FILE)
    commands = {"ours": [*RULELANG, "check", "small.rules"], "lark": [sys.executable, "-c", "import lark"]}
    process(commands["ours"], folder)  # fills the caches of the parser and the bytecode
    times = alternate({name: partial(process, command, folder) for name, command in commands.items()}, 9)
    return Result("check a small file", times["ours"], "import lark", times["lark"])


def _checking(parts: str, rules: Callable[[int], str], most: int) -> Result:
    long, short = rules(most), rules(most // 10)
    assert rulelang.loads(long).apply({"a": most - 1})[0].record["x"] == most - 1
    times = alternate({"long": lambda: rulelang.loads(long), "short": lambda: rulelang.loads(short)}, 3)
    return Result(f"check {most:,} {parts}", times["long"], f"{most // 10:,} {parts}", times["short"])


def _finding(form: str, rules: Callable[[int], str], most: int) -> Result:
    def find_the_last(size: int) -> Callable[[], None]:
        loaded, record = rulelang.loads(rules(size)), {"a": str(size - 1)}

        def find() -> None:
            for _ in range(2_000):
                assert int(loaded.apply(record)[0].record["x"]) == size - 1

        find()
        return find

    times = alternate({"long": find_the_last(most), "short": find_the_last(10)})
    return Result(f"`{form}` over {most:,} values", times["long"], "10 values", times["short"])
