"""From a table of PostgreSQL to tables, against a plain copy through psql; and the memory of that."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import RULELANG, Result, alternate, process
from tests.postgres import programs, running_server

JOBS = {
    "routing": """
route {
  when amount >= 1500 to review
  when country in ["DE", "FR"] to eu
  else to standard
}
""",
    "routing by time, with a new column": """
set vat = round(amount * 0.19, 2)
route {
  when amount >= 1500 to review
  when country in ["DE", "FR"] and placed >= "2026-01-02T00:00:00Z" to eu
  else to standard
}
""",
}
ORDERS = """
CREATE TABLE orders AS SELECT
    n AS id,
    'customer ' || n % 10007 AS customer,
    (ARRAY['DE', 'FR', 'US', 'JP', 'NO'])[n % 5 + 1] AS country,
    (n::bigint * 7919 % 200000 / 100.0)::numeric(12, 2) AS amount,
    timestamptz '2026-01-01Z' + n * interval '1 second' AS placed,
    nullif('note ' || n % 7, 'note 0') AS note
FROM generate_series(1, {rows}) n
"""
COUNTS = """
SELECT count(*), sum(amount), count(*) FILTER (WHERE (port = 'review') <> (amount >= 1500))
FROM (
    SELECT 'review' AS port, * FROM ours.review
    UNION ALL SELECT 'eu', * FROM ours.eu
    UNION ALL SELECT 'standard', * FROM ours.standard
) ports
"""
PLAIN_COPY = r'"$0" -Xq "$1" -c "\copy orders to stdout" | "$0" -Xq "$1" -c "\copy theirs from stdin"'


class Bench:
    """The two contenders on a table of so many rows."""

    def __init__(self, url: str, folder: Path, rows: int) -> None:
        self.url, self.folder, self.rows, self.peak = url, folder, rows, 0.0
        self.sql("DROP TABLE IF EXISTS orders", ORDERS.format(rows=rows), "VACUUM FREEZE orders")

    def sql(self, *statements: str) -> str:
        flags = [word for each in ("SET client_min_messages = error", *statements) for word in ("-c", each)]
        command = [programs() / "psql", "-XqAt", "-v", "ON_ERROR_STOP=1", self.url, *flags]
        return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout.strip()

    def clear(self) -> None:
        self.sql(
            "DROP SCHEMA IF EXISTS ours CASCADE",
            "DROP TABLE IF EXISTS theirs",
            "CREATE TABLE theirs (LIKE orders)",
            "CHECKPOINT",
        )

    def ours(self) -> None:
        command = [*RULELANG, "run", "r.rules", f"{self.url}#orders", "-o", f"{self.url}#ours"]
        self.peak = max(self.peak, process(command, self.folder))

    def theirs(self) -> None:
        process(["sh", "-c", PLAIN_COPY, programs() / "psql", self.url], self.folder)

    def check(self) -> None:
        assert self.sql(COUNTS) == self.sql("SELECT count(*), sum(amount), 0 FROM orders")


def measure(folder: Path, scale: float) -> Iterator[Result]:
    with running_server() as server:
        few = Bench(server.url(), folder, round(2_000_000 * scale))
        for job, rules in JOBS.items():
            (folder / "r.rules").write_text(rules)
            times = alternate({"theirs": few.theirs, "ours": few.ours}, 3, few.clear)
            few.check()
            work = f"{job}, {few.rows:,} rows of PostgreSQL"
            yield Result(work, times["ours"], "a plain copy through psql", times["theirs"], bar=1.5)
        many = Bench(server.url(), folder, 10 * few.rows)
        many.clear()
        many.ours()
        many.check()
        yield Result(
            f"peak memory, {many.rows:,} rows", many.peak, f"{few.rows:,} rows", few.peak, "MiB", 1.2
        )
