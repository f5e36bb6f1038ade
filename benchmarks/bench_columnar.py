"""Whole jobs, as whole processes, against the same jobs written by hand."""

import json
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks import columnar_data as data
from benchmarks.columnar_data import JOBS
from benchmarks.harness import RECORDS, RULELANG, Job, Result, alternate


def _job(folder: Path, output: str, *command: str | Path) -> Job:
    return Job(folder, output, command)


def _ours(folder: Path, rules: Path, input: Path, output: str = "ours") -> Job:
    flags = ["-o", output, "--now", data.NOW, "--summary", f"{output}.json"]
    return _job(folder, output, *RULELANG, "run", rules, input, *flags)


def _summary(folder: Path, output: str) -> dict[str, Any]:
    summary: dict[str, Any] = json.loads((folder / f"{output}.json").read_text())
    return summary


def _script(folder: Path, output: str, name: str, input: Path, *more: str) -> Job:
    return _job(folder, output, sys.executable, JOBS / f"with_{name}.py", input, output, *more)


def _against_duckdb(folder: Path, work: str, rules: str, input: Path) -> Result:
    times = alternate(
        {"ours": _ours(folder, JOBS / rules, input), "duckdb": _script(folder, "duckdb", "duckdb", input)}, 7
    )
    data.check_same(folder / "ours", folder / "duckdb")
    return Result(work, times["ours"], "DuckDB", times["duckdb"])


def _against_others(folder: Path, input: Path) -> Iterator[Result]:
    peers = [
        ("Polars", 7, _script(folder, "peer", "polars", input)),
        ("a Python script", 3, _script(folder, "peer", "python", input)),
        ("zen-engine", 1, _script(folder, "peer", "python", input, "zen")),
    ]
    if shutil.which("mlr"):
        peers.append(
            (
                "Miller",
                1,
                _job(folder, "peer", "mlr", "--csv", "--from", input, "put", "-q", "-f", JOBS / "orders.mlr"),
            )
        )
    else:
        print("Miller (`mlr`) is not installed, and is left out", file=sys.stderr)
    for name, rounds, peer in peers:
        times = alternate({"ours": _ours(folder, JOBS / "orders.rules", input), name: peer}, rounds)
        data.check_same(folder / "ours", folder / "peer")
        yield Result("a fifth of the orders, CSV", times["ours"], name, times[name])


def _interpreted(folder: Path, count: int) -> Result:
    input = data.write(folder / "fewer.csv", data.ORDERS, count)
    ours = _ours(folder, JOBS / "orders.rules", input)
    ours.command = [*ours.command, "--engine", "interpreter"]
    times = alternate({"ours": ours, "script": _script(folder, "peer", "python", input)}, 3)
    data.check_same(folder / "ours", folder / "peer")
    return Result(f"{count:,} orders on the interpreter", times["ours"], "a Python script", times["script"])


def _with_fallbacks(folder: Path, clean: Path, count: int) -> Result:
    """Half of the odd ones are errors. The other half have 40 digits, and are delivered in their places."""
    odd = f"WHEN 0 THEN 'lots' WHEN 100 THEN '0.{'1' * 40}'"
    amount = f"CASE CAST(order_id AS INT) % 200 {odd} ELSE CAST(amount AS TEXT) END"
    mixed, rules = (
        data.write(folder / "odd.csv", data.ORDERS, count, f"{amount} AS amount"),
        JOBS / "orders.rules",
    )
    times = alternate({"odd": _ours(folder, rules, mixed, "odd"), "clean": _ours(folder, rules, clean)})
    assert _summary(folder, "odd")["errors"] == len(range(0, count, 200))
    return Result("orders, 1 record in 100 odd", times["odd"], "the clean run", times["clean"])


def _table_job(folder: Path, size: int, count: int) -> Job:
    """Each record finds one row of its key, whatever the size, so both runs write the same amount."""
    conditions = ["value < {0}", "region != 'r{0}' && value <= {0}.5", ""]
    rows = [f"P{n},0.{n % 89 + 10},*,{conditions[n % 3].format(3000 + n)},A{n:04}\n" for n in range(size)]
    (folder / f"table{size}.csv").write_text("product,Value,Operator,Condition,Account\n" + "".join(rows))
    options = "keys: product value: Value operator: Operator condition: Condition copy: Account"
    (rules := folder / f"table{size}.rules").write_text(
        f'spawn share from total using "table{size}.csv" {{ {options} }}'
    )
    return _ours(folder, rules, _keyed(folder, size, count), f"by{size}")


def _case_job(folder: Path, size: int, count: int) -> Job:
    arms = "".join(f'when "P{n}" then "group {n:04}"\n' for n in range(size))
    (rules := folder / f"case{size}.rules").write_text(f"case group on product {{ {arms} }}")
    return _ours(folder, rules, _keyed(folder, size, count), f"by{size}")


def _keyed(folder: Path, size: int, count: int) -> Path:
    return data.write(
        folder / f"keyed{size}.csv", data.KEYED, count, f"'P' || CAST(product[2:] AS INT) % {size} AS product"
    )


def _growth(
    folder: Path,
    work: str,
    job: Callable[[Path, int, int], Job],
    size: int,
    count: int,
) -> Result:
    times = alternate({"many": job(folder, size, count), "few": job(folder, 10, count)})
    for output in (f"by{size}", "by10"):
        summary = _summary(folder, output)
        assert summary["delivered"] == sum(arm["hits"] for arm in summary["arms"]) == count
    return Result(work, times["many"], "the same with 10", times["few"])


def _doubled(folder: Path, small: Path, count: int) -> Iterator[Result]:
    large = data.write(folder / "large.csv", data.ORDERS, 2 * count)
    run_large = _ours(folder, JOBS / "orders.rules", large, "large")
    times = alternate({"large": run_large, "small": _ours(folder, JOBS / "orders.rules", small)}, 3)
    assert _summary(folder, "large")["delivered"] == 2 * count
    yield Result("orders, twice the rows", times["large"], "once", times["small"])
    yield Result("orders, twice the rows: memory", run_large.peak, "the limit", 500, "MiB", bar=1)


def measure(folder: Path, scale: float) -> Iterator[Result]:
    count = int(RECORDS * scale)
    orders = {
        format: data.write(folder / f"orders.{format}", data.ORDERS, count)
        for format in ("csv", "parquet", "jsonl")
    }
    yield _against_duckdb(folder, "orders, CSV", "orders.rules", orders["csv"])
    yield from _against_others(folder, data.write(folder / "part.csv", data.ORDERS, count // 5))
    yield _against_duckdb(folder, "orders, Parquet", "orders.rules", orders["parquet"])
    yield _against_duckdb(folder, "orders, JSON Lines", "orders.rules", orders["jsonl"])
    yield _against_duckdb(
        folder, "log lines", "log.rules", data.write(folder / "app.log", data.LOG_LINES, count)
    )
    yield _interpreted(folder, count // 25)
    yield _with_fallbacks(folder, orders["csv"], count)
    yield _growth(folder, "a keyed table of 10,000 rows", _table_job, 10_000, count)
    yield _growth(folder, "`case ... on` with 1,000 values", _case_job, 1_000, count)
    yield from _doubled(folder, orders["csv"], count)
