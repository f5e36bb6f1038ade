"""One record: a condition against other rule engines, `apply` against its condition, and a function."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import rulelang
from benchmarks.harness import Result, alternate

CONDITION = 'amount > 1000 and country in ["DE", "FR"] and status != "void"'
# For each kind of amount: how to make one, and how the peers must write it.
AMOUNTS: dict[str, tuple[Callable[[int], Any], str, str]] = {
    "an int": (int, "amount > 1000", "amount"),
    "a float": (lambda n: n - 0.01, "amount > 1000.0", "amount"),
    "text": (lambda n: f"{n}.00", "double(amount) > 1000.0", "number(amount)"),
}
Judge = Callable[[dict[str, Any]], Any]


def _peers(kind: str) -> dict[str, Judge]:
    import zen
    from cel_expr_python import cel

    _, in_cel, in_zen = AMOUNTS[kind]
    amount = {"an int": cel.Type.INT, "a float": cel.Type.DOUBLE, "text": cel.Type.STRING}[kind]
    types = {"amount": amount, "country": cel.Type.STRING, "status": cel.Type.STRING}
    compiled = cel.NewEnv(variables=types).compile(
        CONDITION.replace("amount > 1000", in_cel).replace(" and ", " && ")
    )
    return {
        "CEL (C++)": lambda record: compiled.eval(data=record).value(),
        "zen-engine": zen.compile_expression(CONDITION.replace("amount", in_zen)).evaluate,
    }


def _microseconds(judges: dict[str, Judge], kind: str, count: int) -> dict[str, float]:
    make = AMOUNTS[kind][0]
    records = [
        {
            "amount": make(n * 37 % 4000),
            "country": ("DE", "US", "FR")[n % 3],
            "status": "paid" if n % 5 else "void",
        }
        for n in range(count)
    ]
    answers = [float(r["amount"]) > 1000 and r["country"] != "US" and r["status"] == "paid" for r in records]

    def judge(holds: Judge) -> None:
        assert list(map(holds, records)) == answers

    times = alternate({name: partial(judge, holds) for name, holds in judges.items()}, 31)
    return {name: taken / count * 1e6 for name, taken in times.items()}


def _routing(text: str) -> Judge:
    apply = rulelang.loads(text).apply
    return lambda record: apply(record)[0].port == "yes"


def measure(folder: Path, scale: float) -> Iterator[Result]:
    count, ours = max(int(20_000 * scale), 100), rulelang.expression(CONDITION)
    for kind in AMOUNTS:
        times = _microseconds({"ours": ours, **_peers(kind)}, kind, count)
        for peer in ("CEL (C++)", "zen-engine"):
            yield Result(f"one condition, on {kind}", times["ours"], peer, times[peer], "µs")
    route = "route { when %s to yes  else to no }"
    function = f"function wanted(amount, country, status) = {CONDITION}\n"
    judges = {
        "route": _routing(route % CONDITION),
        "call": _routing(function + route % "wanted(amount, country, status)"),
    }
    times = _microseconds(judges | {"condition": ours}, "an int", count)
    yield Result("`apply`, one `route`", times["route"], "its condition", times["condition"], "µs")
    yield Result(
        "`apply`, with a function of one's own",
        times["call"],
        "its body in place",
        times["route"],
        "µs",
    )
