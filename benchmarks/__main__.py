"""`python -m benchmarks [NAME...]` runs the benchmarks and prints their table."""

import argparse
import json
import pkgutil
import subprocess
import sys
import tempfile
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Result

NAMES = [
    module.name.removeprefix("bench_")
    for module in pkgutil.iter_modules([str(Path(__file__).parent)])
    if module.name.startswith("bench_")
]


def row(result: Result) -> str:
    bar = "" if result.bar is None else f"{result.bar:g}" + ("" if result.holds else " (missed)")
    ours, theirs = (f"{figure:.3g} {result.unit}" for figure in (result.ours, result.theirs))
    return f"| {result.work} | {ours} | {result.peer} | {theirs} | {result.ratio:.2f} | {bar} |"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(NAMES)}; by default all")
    parser.add_argument("--scale", type=float, default=1, help="of the data: 0.01 only shows that all runs")
    parser.add_argument("--save", type=Path, metavar="FILE", help="also add the results here, as JSON Lines")
    given = parser.parse_args()
    if len(given.names) != 1:
        # A process for each, as a child's peak memory starts at that of its parent.
        flags = ["--scale", str(given.scale), *(["--save", str(given.save)] if given.save else [])]
        commands = [[sys.executable, "-m", "benchmarks", name, *flags] for name in given.names or NAMES]
        return max([subprocess.run(command).returncode for command in commands])
    print("\n| work | rulelang | against | takes | ratio | bar |\n|---|--:|---|--:|--:|--:|")
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for result in import_module(f"benchmarks.bench_{given.names[0]}").measure(Path(folder), given.scale):
            print(row(result), flush=True)
            results.append(result)
    if given.save:
        with given.save.open("a") as file:
            file.writelines(json.dumps(asdict(result)) + "\n" for result in results)
    return given.scale == 1 and not all(result.holds for result in results)


sys.exit(main())
