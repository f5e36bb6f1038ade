"""Ordinary jobs on untidy data, as whole processes, against one query in DuckDB."""

import os
import shlex
import shutil
import statistics
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb

from benchmarks.columnar_data import JOBS
from benchmarks.harness import RECORDS, RULELANG, Job, Result, alternate

MACROS = """
create macro draw(i, salt, below) as (hash(i * 31 + salt) % below)::bigint;
create macro pick(i, salt, options) as options[1 + draw(i, salt, len(options))];
create macro cents(i) as (draw(i, 11, 500000) / 100)::decimal(9, 2);
create macro instant(i) as timestamp '2025-01-01' + to_seconds(draw(i, 12, 40000000));
create macro phrase(i) as pick(i, 13, ['late', 'monthly', 'one', 'a shared']) || ' '
    || pick(i, 14, ['fee', 'rent', 'lease', 'coffee', 'parent']) || ' for unit ' || draw(i, 15, 100000);
"""
_OPTIONS = {"json": "(array true)", "jsonl": "(format json)"}


def _reader(path: str) -> str:
    return (
        f"read_csv('{path}', all_varchar = true, hive_partitioning = false)"
        if path.endswith("csv")
        else f"'{path}'"
    )


def prepare(folder: Path, job: dict[str, Any], count: int) -> tuple[str, str]:
    """Write the job's files, and give the input's name for us and for DuckDB."""
    format, database = job.get("format", "csv"), duckdb.connect()
    database.execute(f"{MACROS} create view t as from range({count}) r(i)")
    (folder / "r.rules").write_text(job["rules"], encoding="utf-8")
    if "table" in job:
        database.execute(f"copy ({job['table']}) to '{folder}/table.csv'")
    if files := job.get("files"):
        parts = f"select *, id % {files} part from ({job['data']}) order by part"
        database.execute(f"copy ({parts}) to '{folder}/in' (format csv, partition_by part)")
        for part in list((folder / "in").iterdir()):
            part.rename(part.with_name(part.name.replace("=", "")))
        return "in", "in/*/*.csv"
    database.execute(f"copy ({job['data']}) to '{folder}/in.{format}' {_OPTIONS.get(format, '')}")
    return f"in.{format}", f"in.{format}"


def _measure(folder: Path, name: str, job: dict[str, Any], count: int) -> Result:
    input, pattern = prepare(folder, job, count)
    format = job.get("format", "csv").replace("jsonl", "json").replace("json", "jsonl")
    ours = [*RULELANG, "run", "r.rules", "-o", f"ours/all.{format}", "--errors", "ours/errors.csv"]
    ours = ["sh", "-c", f"cat {input} | {shlex.join(ours)} --from csv"] if job.get("pipe") else [*ours, input]
    query = f"with input as (from {_reader(pattern)}) {job['sql']}"
    copy = f"copy ({query}) to 'theirs/all.{format}' {_OPTIONS.get(format, '')}"
    theirs = [sys.executable, "-c", "import duckdb, sys; duckdb.execute(sys.argv[1])", copy]
    both = {"ours": Job(folder, "ours", ours), "theirs": Job(folder, "theirs", theirs)}
    times = alternate(both, int(os.environ.get("ROUNDS", 3)))
    digest = f"select count(*), sum(hash(id::int, {job['same']})) from {{}} where {job.get('only', 'true')}"
    first, second = (
        duckdb.sql(digest.format(_reader(f"{folder}/{side}/all.{format}"))).fetchall() for side in times
    )
    if first != second:
        raise RuntimeError(f"the results of the job `{name}` differ")
    return Result(name, times["ours"], "DuckDB", times["theirs"], bar=job.get("bar", 2))


def measure(folder: Path, scale: float) -> Iterator[Result]:
    """The variable JOB narrows it to the jobs whose names hold that text, and ROUNDS sets those of each."""
    jobs, results = tomllib.loads((JOBS / "ordinary.toml").read_text(encoding="utf-8")), []
    for number, (name, job) in enumerate(jobs.items()):
        if os.environ.get("JOB", "") in name:
            (own := folder / str(number)).mkdir()
            results.append(_measure(own, name, job, int(RECORDS * scale)))
            shutil.rmtree(own)
            yield results[-1]
    ours, theirs = (
        statistics.geometric_mean(getattr(each, side) for each in results) for side in ("ours", "theirs")
    )
    yield Result("the geometric mean", ours, "DuckDB", theirs, bar=1.1)
