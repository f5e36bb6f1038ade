"""What the benchmarks share. Each is a module with `measure(folder, scale)`, which yields Results."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

RULELANG = [sys.executable, "-m", "rulelang"]
# A job of a million takes a second, and so mostly measures start-up.
RECORDS = 5_000_000


@dataclass(frozen=True)
class Result:
    """Our figure against a peer's from the same run. `bar` is the highest ratio that the manual allows."""

    work: str
    ours: float
    peer: str
    theirs: float
    unit: str = "s"
    bar: float | None = None

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs

    @property
    def holds(self) -> bool:
        return self.bar is None or self.ratio <= self.bar


@dataclass
class Job:
    """A process that writes into the folder `output`, which is emptied before the clock starts."""

    folder: Path
    output: str
    command: Sequence[str | Path]
    peak: float = 0  # MiB

    def clear(self) -> None:
        shutil.rmtree(self.folder / self.output, ignore_errors=True)
        (self.folder / self.output).mkdir()

    def __call__(self) -> None:
        self.peak = max(self.peak, process(self.command, self.folder))


def alternate(
    contenders: Mapping[str, Callable[[], object]],
    rounds: int = 5,
    clear: Callable[[], None] = lambda: None,
    clock: Callable[[], float] = time.perf_counter,
) -> dict[str, float]:
    """The median seconds of each, after `clear`. They take turns, so that a busy moment costs them alike."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, run in contenders.items():
            clear()
            if isinstance(run, Job):
                run.clear()
            start = clock()
            run()
            times[name].append(clock() - start)
    return {name: statistics.median(taken) for name, taken in times.items()}


def process(command: Sequence[str | Path], folder: Path, statuses: Sequence[int] = (0,)) -> float:
    """Run a whole process, and give its peak memory in MiB."""
    # Without a bytecode cache, imports take three times as long as they do after an install.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with open(folder / "stderr.txt", "w+b") as errors:
        child = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=errors
        )
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in statuses:
            errors.seek(0)
            raise RuntimeError(f"{command} failed: {errors.read().decode()[-2000:]}")
    return usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
