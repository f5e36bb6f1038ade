"""What `--trace` and the digests of `--summary` cost: some jobs with the flag, against the same without."""

import os
import tomllib
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench_jobs import prepare
from benchmarks.columnar_data import JOBS
from benchmarks.harness import RULELANG, Job, Result, alternate

_NAMES = ("routing", "routing in Parquet", "1,000 bands", "an unpivot of 120 columns", "nested JSON")
# Its trace is several times as long as its records.
_LONG_TRACE = {
    "data": "select i id, draw(i, 1, 1000) n from t",
    "rules": "\n".join(f"case c{at} {{ when n < {100 * at + 50} then 1  else 2 }}" for at in range(7)),
}
_FLAGS = {"plain": [], "--trace": ["--trace"], "--summary": ["--summary", "out/summary.json"]}


def _cpu_seconds() -> float:
    """Of the processes that have ended. Spare cores would hide the added work from a wall clock."""
    return os.times().children_user + os.times().children_system


def measure(folder: Path, scale: float) -> Iterator[Result]:
    """The variable JOB narrows it to the jobs whose names hold that text."""
    ordinary = tomllib.loads((JOBS / "ordinary.toml").read_text(encoding="utf-8"))
    jobs = {name: ordinary[name] for name in _NAMES} | {"seven cases on two short fields": _LONG_TRACE}
    for number, (name, job) in enumerate(jobs.items()):
        if os.environ.get("JOB", "") not in name:
            continue
        (own := folder / str(number)).mkdir()
        run = [*RULELANG, "run", "r.rules", prepare(own, job, int(1_000_000 * scale))[0], "-o", "out"]
        times = alternate(
            {key: Job(own, "out", [*run, *flags]) for key, flags in _FLAGS.items()},
            rounds=3,
            clock=_cpu_seconds,
        )
        for flag in ("--trace", "--summary"):
            yield Result(f"{name}, with {flag}", times[flag], "no flag", times["plain"], "CPU s", bar=1.5)
