import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rulelang

NOW = "2026-06-01T00:00:00Z"
ROOT = Path(__file__).parents[2]
RULES = """
include "common.rules"
param above: number = 10
split sku by "-" into family, size
case rate using "rates.csv" { keys: country  value: Rate  else "0" }
route {
  when amount < 0 discard
  when amount > above {
    spawn share from amount { when true then value / 3  when true then value / 3 * 2  balance: 2 }
    to large
  }
  else { set tax = amount * rate  set due = now + 1 day  to small }
}
"""


@pytest.fixture
def spark(session):
    from rulelang import spark

    return spark


def orders(count):
    amounts = ["5.10", "100", "-1", "lots", None, "7." + "1" * 5]
    return [
        {
            "id": n,
            "amount": amounts[n % 6],
            "country": ["DE", "NO"][n % 2],
            "sku": f"é-{n:03}",
            "tags": ["a", str(n)],
        }
        for n in range(count)
    ]


def frame_of(session, records, partitions=4):
    schema = "id int, amount string, country string, sku string, tags array<string>"
    return session.createDataFrame(records, schema).repartitionByRange(partitions, "id")


def arrow_of(frame):
    """Spark 3.5 has no `toArrow`."""
    from rulelang.spark.types import arrow_type_of

    if hasattr(frame, "toArrow"):
        return frame.toArrow()
    return (
        pa.Table.from_batches(frame._collect_as_arrow())
        if frame.count()
        else pa.schema([(each.name, arrow_type_of(each.dataType)) for each in frame.schema]).empty_table()
    )


def records_of(frame):
    return sorted(arrow_of(frame).to_pylist(), key=lambda record: record["id"])


def test_two_executors_give_what_the_interpreter_gives(session, spark, tmp_path):
    (tmp_path / "common.rules").write_text("input { amount: number  country: text  sku: text }")
    (tmp_path / "rates.csv").write_text("country,Rate\nDE,0.19\n")
    rules = rulelang.loads(RULES, base=tmp_path)
    shutil.rmtree(tmp_path)  # so the include and the table must travel with the rules
    data = orders(600)
    expected = rules.run(data, now=NOW, params={"above": 50}, engine="interpreter")

    result = spark.run(rules, frame_of(session, data), now=NOW, params={"above": 50})

    assert {port: records_of(frame) for port, frame in result.ports.items()} == expected.ports
    assert all(expected.ports.values())
    places = ("_file", "_row")
    assert records_of(result.errors.drop(*places)) == [
        {name: value for name, value in record.items() if name not in places} for record in expected.errors
    ]
    assert result.summary == {key: expected.summary[key] for key in result.summary}
    assert list(result.summary) == ["read", "skipped", "delivered", "discarded", "errors", "ports", "arms"]
    assert dict(result.ports["large"].dtypes)["share"] == "decimal(38,2)"
    assert dict(result.ports["large"].dtypes)["id"] == "int"
    executors = session.sparkContext._jsc.sc().getExecutorIds()
    assert executors.size() == 2
    result.unpersist()


def test_the_input_is_read_once_and_a_retried_task_counts_once(session, spark, tmp_path):
    log = str(tmp_path)

    def fails_at_first(batches):
        from pyspark import TaskContext

        task = TaskContext.get()
        Path(log, f"{task.partitionId()}-{task.attemptNumber()}-{task.taskAttemptId()}").touch()
        yield from batches
        if task.partitionId() == 1 and task.attemptNumber() == 0:
            raise RuntimeError("the first try of this task fails")

    numbers = session.range(0, 200_000, numPartitions=2)
    rules = rulelang.loads("route { when id % 2 == 0 to even  else to odd }")

    result = spark.run(rules, numbers.mapInArrow(fails_at_first, numbers.schema))

    assert [frame.count() for frame in (*result.ports.values(), result.errors)] == [100_000, 100_000, 0]
    assert (result.summary["read"], result.summary["ports"]) == (200_000, {"even": 100_000, "odd": 100_000})
    assert sorted(name.rpartition("-")[0] for name in os.listdir(log)) == ["0-0", "1-0", "1-1"]


def test_now_is_the_same_in_every_task(session, spark):
    before = datetime.now(UTC)
    result = spark.run(rulelang.loads("set at = now"), session.range(0, 40, numPartitions=4))
    [moment] = {record["at"] for record in records_of(result.ports["output"])}
    assert before <= moment <= datetime.now(UTC)


def test_a_decimal_that_does_not_fit_is_an_error_and_is_never_rounded(session, spark):
    data = session.createDataFrame([(1, "0.5"), (2, "0." + "1" * 19), (3, "1" * 21)], "id int, a string")
    result = spark.run(rulelang.loads("set b = a * 1"), data)
    assert [record["b"] for record in records_of(result.ports["output"])] == [Decimal("0.5")]
    assert [("does not fit" in record["_error"], record["id"]) for record in records_of(result.errors)] == [
        (True, 2),
        (True, 3),
    ]


def test_untouched_columns_keep_their_types(session, spark):
    columns = "1 AS id, CAST(1.5 AS FLOAT) f, map('k', 1) m, named_struct('x', DATE '2026-03-05') s, X'00' b"
    data = session.sql(
        f"SELECT {columns}, TIMESTAMP '2026-03-05 10:00:00' t, TIMESTAMP_NTZ '2026-03-05 10:00:00' n"
    )
    result = spark.run(rulelang.loads("set hour = hour(t)  set year = year(s.x)"), data)
    output = result.ports["output"]
    assert output.dtypes[:-2] == data.dtypes
    assert [tuple(row) for row in output.collect()] == [(*data.first(), 9, 2026)]


ACROSS = """
route { when amount < 0 discard  when country == "DE" to home  else to abroad }
port home { unique: sku }
port abroad { unique: sku, country  repeats: again }
total by_sku from home, abroad by sku { spent = sum(amount)  n = count()  most = max(id) }
total repeated from duplicates, again { n = count() }
reconcile amount with amount
"""


@pytest.mark.parametrize("count", [0, 300])
def test_repeats_and_totals_across_partitions_are_those_of_one_run(session, spark, count):
    records = [each | {"sku": f"s{each['id'] * 7 % 45}"} for each in orders(count)]
    rules, frame = rulelang.loads(ACROSS), frame_of(session, records).sortWithinPartitions("id")
    result, expected = spark.run(rules, frame), rules.run(arrow_of(frame), engine="interpreter")
    assert list(result.ports) == list(expected.ports)
    for port, table in expected.ports.items():
        assert arrow_of(result.ports[port]).to_pylist() == table.to_pylist(), port
    assert result.summary["ports"] == expected.summary["ports"]
    assert result.summary["totals"] == expected.summary["totals"]
    for key in ("in", "out", "discarded", "records"):
        assert result.summary["reconciled"][0][key] == expected.summary["reconciled"][0][key]
    assert (result.summary["ports"]["again"] > 0) == (count > 0)
    result.unpersist()


def test_steps_over_a_hierarchy_roll_up_as_in_one_run(session, spark, tmp_path):
    (tmp_path / "org.csv").write_text("N,P\nall,\nu0,all\nu1,u0\nu2,u0\nu3,all\n")
    (tmp_path / "t.csv").write_text("Step,From,To,W\n1,u1,u2,1\n1,u1,u3,2\n2,u0,u3,1\n2,u0,all,2\n")
    text = """
        hierarchy org using "org.csv" { node: N  parent: P }
        spawn cost from cost using "t.csv" {
          steps: Step  keys: From in org(unit)  match: best  weight: W  copy: To as unit  balance: 2
        }
        total up from output by node in org(unit) { cost = sum(cost) }
        ensure count() > 0 from output by node in org(unit)
    """
    frame = session.range(0, 40, 1, 3).selectExpr("concat('u', id % 5) AS unit", "id AS cost")
    rules = rulelang.loads(text, base=tmp_path)
    result, expected = spark.run(rules, frame), rules.run(arrow_of(frame), engine="interpreter")
    for port, table in expected.ports.items():
        assert arrow_of(result.ports[port]).to_pylist() == table.to_pylist(), port
    assert expected.ports["up"].to_pylist()[1] == {
        "node": "all",
        "cost": sum(n for n in range(40) if n % 5 < 4),
    }
    assert result.summary["ensured"] == expected.summary["ensured"]


def test_a_frame_is_one_input_whatever_its_partitions(session, spark):
    frame = session.range(0, 12, 1, 3).selectExpr("id % 2 AS kind")
    rules = "route all { when true to a  when true to b }  port a { unique: kind  same input: keep }"
    result = spark.run(rulelang.loads(rules + "  port b { unique: kind  repeats: again }"), frame)
    assert result.summary["ports"] == {"a": 12, "b": 2, "duplicates": 0, "again": 10, "output": 0}
    result.unpersist()


def test_an_ensure_is_judged_on_all_partitions_together(session, spark):
    frame = session.range(0, 40, 1, 3).selectExpr("id", "id % 10 AS kind")
    holds = "require id > 1  ensure count() == 2 from errors  ensure count() == 40 from output, errors"
    result = spark.run(rulelang.loads(holds), frame)
    assert [each["holds"] for each in result.summary["ensured"]] == [True, True]
    result.unpersist()
    rules, said = rulelang.loads(f"{holds}  ensure sum(id) > 90 from output by kind"), []
    for run in (lambda: spark.run(rules, frame), lambda: rules.run(arrow_of(frame))):
        with pytest.raises(rulelang.EnsureError, match="8 of 10 groups") as raised:
            run()
        said.append((raised.value.message, raised.value.summary["ensured"]))
    assert said[0] == said[1]


def test_names_with_dots_and_integers(session, spark):
    data = session.createDataFrame([("x", "yy")], ["a.b", "c.d"])
    output = spark.run(rulelang.loads("set `n.m` = length(`c.d`)"), data).ports["output"]
    assert output.dtypes == [("a.b", "string"), ("c.d", "string"), ("n.m", "bigint")]
    assert tuple(output.first()) == ("x", "yy", 2)


def test_a_spawn_carries_numbers(session, spark):
    data = session.createDataFrame([("1.5",)], ["a"])
    assert spark.run(rulelang.loads("spawn v from a"), data).ports["output"].first()["v"] == Decimal("1.5")


def test_a_variant_passes_through_and_is_read_only_as_json(session, spark):
    if session.version < "4":
        pytest.skip("VARIANT came with Spark 4")
    data = session.sql("""SELECT 1 AS id, parse_json('{"a": 5}') AS v""")
    assert str(spark.run(rulelang.loads("set b = id"), data).ports["output"].first()["v"]) == '{"a":5}'
    with pytest.raises(rulelang.RulesError, match="to_json"):
        spark.run(rulelang.loads("set b = text(v.a)"), data)
    as_json = data.selectExpr("id", "to_json(v) AS v")
    assert spark.run(rulelang.loads("set b = text(v.a)"), as_json).ports["output"].first()["b"] == "5"


def test_what_spark_cannot_pass_is_refused(session, spark):
    rules = rulelang.loads("set b = 1")
    with pytest.raises(ValueError, match=r"`i` .* cast it to a string"):
        spark.run(rules, session.sql("SELECT INTERVAL '1-2' YEAR TO MONTH AS i"))
    with pytest.raises(ValueError, match="foreachBatch"):
        spark.run(rules, session.readStream.format("rate").load())


def test_no_records(session, spark):
    result = spark.run(rulelang.loads("set b = id + 1"), session.range(0))
    assert (result.summary["read"], result.ports["output"].columns) == (0, ["id", "b"])


def test_a_stop_is_a_record_error(session, spark):
    rules = rulelang.loads("on error stop\nrequire id != 7")
    with pytest.raises(rulelang.RecordError, match="7 does not meet") as raised:
        spark.run(rules, session.range(0, 10, numPartitions=2))
    assert (raised.value.rule, raised.value.record) == ("<rules>:2", {"id": 7})


@pytest.mark.parametrize(
    ("text", "code", "message"),
    [
        (
            "set a = 1\nset b = sku ?? id",
            "no-column-type",
            "a Spark column needs one type, but `b` in the port `output` can have several",
        ),
        ("set a = 1\nset b = amuont", "missing-field", "the DataFrame has no field `amuont`"),
    ],
)
def test_faults_are_found_before_any_job(session, spark, text, code, message):
    never_runs = frame_of(session, orders(1)).where("raise_error('a job ran') IS NULL")
    with pytest.raises(rulelang.RulesError) as raised:
        spark.run(rulelang.loads(text), never_runs)
    assert [(each.code, each.message, each.line) for each in raised.value.diagnostics] == [(code, message, 2)]


def test_the_example_runs_with_spark_submit(spark_environment, tmp_path):
    submit, orders = Path(os.environ["SPARK_HOME"], "bin", "spark-submit"), ROOT / "examples" / "orders"
    flags = ["--master", "local[1]", "--conf", "spark.ui.enabled=false"]
    job = [
        ROOT / "examples" / "spark" / "job.py",
        orders / "orders.rules",
        orders / "orders.csv",
        tmp_path / "out",
    ]
    done = subprocess.run([submit, *flags, *job], cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    for expected in (orders / "expected").iterdir():
        assert (
            len(pq.read_table(tmp_path / "out" / expected.stem)) == len(expected.read_text().splitlines()) - 1
        )


def test_without_the_extra_the_import_says_how_to_install_it():
    script = "import sys; sys.modules['pyspark'] = None; from rulelang import spark"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "pip install '.[spark]'" in done.stderr.splitlines()[-1]


def test_rules_that_mask_show_no_value(session, spark):
    rows = [("a@example.com", "1", ["a@example.com"]), ("b@example.com", "b@example.com", [])]
    frame = session.createDataFrame(rows, "email string, n string, emails array<string>")
    rules = """require n > 0  update fields matching /email/ everywhere to substring(value, 1)
    update every text to replace(value, "@example.com", "X")"""
    result = spark.run(rulelang.loads(rules), frame)
    assert [tuple(row) for row in result.ports["output"].collect()] == [("X", "1", ["X"])]
    assert result.errors.columns == ["_error", "_rule", "_file", "_row"]
    assert "example.com" not in f"{result.errors.collect()} {result.summary}"
    with pytest.raises(rulelang.RecordError) as stop:
        spark.run(rulelang.loads(f"on error stop {rules}"), frame)
    assert "example.com" not in repr(stop.value)
