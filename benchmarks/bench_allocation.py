"""An allocation in three steps over a tree of 20,000 units, with totals that roll up, against DuckDB."""

import sys
from collections.abc import Iterator
from pathlib import Path

import duckdb

from benchmarks.bench_jobs import MACROS
from benchmarks.columnar_data import JOBS
from benchmarks.harness import RULELANG, Job, Result, alternate

# Each unit has five below it, which makes eight levels. In each step, a tenth of the units from the
# third level down have two or three rows of their own.
DATA = """
copy (
    select 'U' || i as Unit, case when i > 0 then 'U' || (i - 1) // 5 end as Parent from range({units}) r(i)
) to '{folder}/org.csv';
copy (
    select step as Step, 'U' || i as "From", 'U' || draw(i * 12 + step * 3 + n, 2, {units}) as "To",
        1 + draw(i * 12 + step * 3 + n, 3, 40) as Weight
    from range(6, {units}) r(i), range(1, 4) s(step), range(3) t(n)
    where draw(i * 4 + step, 1, 10) = 0 and n < 2 + i % 2 order by step, i, n
) to '{folder}/steps.csv';
copy (select i as id, 'U' || draw(i, 4, {units}) as Unit, cents(i) as Cost from range({records}) r(i))
    to '{folder}/in.csv';
"""

# The rows that apply to each unit are found once, and not for each record. Amounts are whole cents.
QUERY = """
create table above as with recursive org as (from 'org.csv'), up(Unit, Node, distance) as (
    select Unit, Unit, 0 from org
    union all select up.Unit, Parent, distance + 1 from up join org on org.Unit = Node
    where Parent is not null
) from up;
create table nearest as select *, sum(Weight) over (partition by Step, Unit)::bigint as whole from (
    select Step, Unit, "To", Weight, line
    from above join (select *, row_number() over () as line from 'steps.csv') on "From" = Node
    qualify distance = min(distance) over (partition by Step, Unit)
);
create table step0 as select id, Unit, (Cost * 100)::bigint as cents
    from read_csv('in.csv', types = {Cost: 'decimal(18, 2)'});
"""
STEP = """
create table step{step} as with shares as (
    select s.rowid as source, id, "To", cents, line,
        cents * Weight // whole as least, cents * Weight % whole as rest
    from step{before} s join nearest on nearest.Unit = s.Unit and Step = {step}
)
select id, "To" as Unit, least + (row_number() over w <= cents - sum(least) over w)::int as cents from shares
window w as (
    partition by source order by rest desc, line rows between unbounded preceding and unbounded following
)
union all select * from step{before} anti join (from nearest where Step = {step}) using (Unit);
"""
RESULTS = """
copy (select id, Unit, cents * 0.01 as Cost from step3) to 'theirs/postings.csv';
copy (
    select Node, sum(cents) * 0.01 as Cost
    from (select Unit, sum(cents) as cents from step3 group by Unit) join above using (Unit) group by Node
) to 'theirs/units.csv';
"""


def _digests(folder: Path) -> list[object]:
    return [
        duckdb.sql(
            f"select count(*), sum(hash({keys}, Cost::decimal(18, 2))) "
            f"from read_csv('{folder / name}.csv', all_varchar = true)"
        ).fetchall()
        for name, keys in (("postings", "id, Unit"), ("units", "Node"))
    ]


def measure(folder: Path, scale: float) -> Iterator[Result]:
    units, records = max(200, int(20_000 * scale)), int(1_000_000 * scale)
    duckdb.connect().execute(MACROS + DATA.format(folder=folder, units=units, records=records))
    (folder / "r.rules").write_bytes((JOBS / "allocation.rules").read_bytes())
    query = QUERY + "".join(STEP.format(step=step, before=step - 1) for step in (1, 2, 3)) + RESULTS
    ours = [*RULELANG, "run", "r.rules", "in.csv", "-o", "ours"]
    theirs = [sys.executable, "-c", "import duckdb, sys; duckdb.execute(sys.argv[1])", query]
    times = alternate({"ours": Job(folder, "ours", ours), "theirs": Job(folder, "theirs", theirs)})
    if _digests(folder / "ours") != _digests(folder / "theirs"):
        raise RuntimeError("the results of the allocation differ")
    yield Result("three steps over a tree, rolled up", times["ours"], "DuckDB", times["theirs"], bar=2)
