"""Made-up inputs for the benchmarks of whole jobs, and a check that two results hold the same."""

from pathlib import Path

import duckdb

NOW = "2026-06-01T00:00:00Z"
JOBS = Path(__file__).resolve().with_name("jobs")


def _pick(salt: int, *options: str) -> str:
    return f"{list(options)}[1 + CAST(hash(i, {salt}) % {len(options)} AS INT)]"


def _number(salt: int, below: int) -> str:
    return f"CAST(hash(i * 7919 + {salt}) % {below} AS BIGINT)"


_MOMENT = f"strftime(TIMESTAMP '2026-06-01' - to_seconds({_number(1, 90 * 86400)}), '%Y-%m-%dT%H:%M:%SZ')"
ORDERS = f"""
    lpad(CAST(i AS TEXT), 8, '0') AS order_id,
    {_MOMENT} AS placed_at,
    {_pick(2, "US", "DE", "FR", "GB", "NO", "JP")} AS country,
    CASE WHEN {_number(3, 20)} > 0
        THEN 'user' || {_number(4, 500_000)} || {_pick(5, "@example.com", "@example.org", "@mail.test")}
    END AS email,
    {_pick(6, "HW", "SW", "SV")} || '-' || {_number(7, 900)} + 100 || '-'
        || {_pick(8, "S", "M", "L", "XL")} AS sku,
    CAST({_number(9, 300_000)} / 100 AS DECIMAL(18, 2)) AS amount,
    {_pick(10, "web", "store", "phone")} AS channel,
    {_pick(11, "leave at the door", "gift wrap", "call ahead", "no note given")} AS note
"""
LOG_LINES = f"""
    {_MOMENT} || ' ' || {_pick(2, "INFO", "INFO", "INFO", "DEBUG", "WARN", "ERROR")}
    || ' ' || {_pick(3, "api", "billing-worker", "auth")} || ': request ' || {_number(4, 10**9)} || ' '
    || {_pick(5, "finished", "was served from the cache", "hit a timeout", "was retried")}
    || ' after ' || {_number(6, 5000)} || ' ms' AS line
"""
KEYED = f"""
    i AS id, 'P' || {_number(1, 10_000)} AS product, {_pick(2, "north", "south", "east")} AS region,
    CAST({_number(3, 300_000)} / 100 AS DECIMAL(18, 2)) AS total
"""


def write(path: Path, columns: str, count: int, replace: str = "") -> Path:
    """`replace` changes some columns, as in SQL's `SELECT * REPLACE (...)`."""
    options = "(FORMAT csv, HEADER false)" if path.suffix == ".log" else ""
    rows = f"SELECT {columns} FROM range({count}) AS numbers(i)"
    query = f"SELECT * REPLACE ({replace}) FROM ({rows})" if replace else rows
    duckdb.execute(f"COPY ({query}) TO '{path}' {options}")
    return path


def _source(path: Path) -> str:
    options = ", hive_partitioning = false)"
    readers = {".csv": f"read_csv('{path}', all_varchar = true", ".parquet": f"read_parquet('{path}'"}
    return readers.get(path.suffix, f"read_json('{path}'") + options


def _digest(path: Path, names: list[str]) -> object:
    """Every value, in any order. Amounts count by value, since only rulelang keeps a number's own text."""
    values = [f'CAST("{n}" AS {"DECIMAL(18, 2)" if n in ("amount", "vat") else "TEXT"})' for n in names]
    return duckdb.sql(f"SELECT count(*), sum(hash({', '.join(values)})) FROM {_source(path)}").fetchall()


def check_same(ours: Path, theirs: Path) -> None:
    """A peer has a file for each port, or a folder such as `port=eu`."""
    for file in sorted(path for path in ours.iterdir() if path.stem != "errors"):
        parts = list(theirs.glob(f"port={file.stem}/*"))
        other = parts[0].with_stem("*") if parts else theirs / file.name
        names = duckdb.sql(f"FROM {_source(file)}").columns
        if _digest(file, names) != _digest(other, names):
            raise RuntimeError(f"the results in {ours} and {theirs} differ")
