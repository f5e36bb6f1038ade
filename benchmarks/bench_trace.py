"""What `--trace` and the digests of `--summary` cost: the ordinary jobs with the flag, against without."""

import os
import statistics
import tomllib
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench_jobs import prepare
from benchmarks.columnar_data import JOBS
from benchmarks.harness import RULELANG, Job, Result, alternate

_FLAGS = {"plain": [], "--trace": ["--trace"], "--summary": ["--summary", "out/summary.json"]}
_BAR = 1.5


def measure(folder: Path, scale: float) -> Iterator[Result]:
    """The variable JOB narrows it to the jobs whose names hold that text."""
    jobs, found = tomllib.loads((JOBS / "ordinary.toml").read_text(encoding="utf-8")), []
    for number, (name, job) in enumerate(jobs.items()):
        if os.environ.get("JOB", "") not in name:
            continue
        (own := folder / str(number)).mkdir()
        run = [*RULELANG, "run", "r.rules", prepare(own, job, int(1_000_000 * scale))[0], "-o", "out"]
        found.append(alternate({key: Job(own, "out", [*run, *flags]) for key, flags in _FLAGS.items()}, 3))
        yield Result(f"{name}, traced", found[-1]["--trace"], "no flag", found[-1]["plain"], bar=_BAR)
    means = {key: statistics.geometric_mean(each[key] for each in found) for key in _FLAGS}
    for flag in ("--trace", "--summary"):
        yield Result(f"the geometric mean, with {flag}", means[flag], "no flag", means["plain"], bar=_BAR)
