"""The orders job on Spark, against the same job in Spark SQL, in one session."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession

import rulelang
from benchmarks import columnar_data as data
from benchmarks.harness import Result, alternate
from rulelang import spark

PORTS = ("review", "eu", "standard")
SQL = r"""
    SELECT *,
        split_part(sku, '-', 1) AS family, split_part(sku, '-', 2) AS model, split_part(sku, '-', 3) AS size,
        CASE WHEN amount >= 2000 THEN 'gold' WHEN amount >= 500 THEN 'silver' ELSE 'bronze' END AS tier,
        CASE
            WHEN amount > 1000 AND (email IS NULL OR email RLIKE '@mail\\.test$') THEN 'review'
            WHEN country IN ('DE', 'FR')
                AND to_timestamp(placed_at) >= TIMESTAMP '2026-06-01T00:00:00Z' - INTERVAL 30 DAYS THEN 'eu'
            ELSE 'standard'
        END AS port
    FROM {orders}
"""


def _write(ports: dict[str, DataFrame], folder: Path) -> None:
    for port, frame in ports.items():
        frame.write.parquet(str(folder / port), mode="overwrite")


def _with_rules(orders: DataFrame, folder: Path) -> None:
    result = spark.run(rulelang.load(data.JOBS / "orders.rules"), orders, now=data.NOW)
    _write(result.ports, folder)
    result.unpersist()


def _with_sql(orders: DataFrame, folder: Path, cached: bool) -> None:
    routed = orders.sparkSession.sql(SQL, orders=orders)
    routed = routed.persist() if cached else routed
    ports = {port: routed.where(f"port = '{port}'").drop("port") for port in PORTS}
    _write(ports | {"eu": ports["eu"].selectExpr("*", "round(amount * 0.19, 2) AS vat")}, folder)
    routed.unpersist()


def _checksum(frame: DataFrame) -> object:
    texts = ", ".join(f"coalesce(string({name}), '<null>')" for name in frame.columns)
    return frame.selectExpr("count(*)", f"sum(hash({texts}))").first()


def measure(folder: Path, scale: float) -> Iterator[Result]:
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    options = {"ui.enabled": "false", "ui.showConsoleProgress": "false", "driver.memory": "4g"}
    options |= {"sql.session.timeZone": "UTC", "log.level": "ERROR"}
    builder = SparkSession.builder.master("local[*]")
    session = builder.config(map={f"spark.{name}": value for name, value in options.items()}).getOrCreate()
    source = data.write(folder / "orders.parquet", data.ORDERS, int(2_000_000 * scale))
    orders = session.read.parquet(str(source))
    contenders = {
        "ours": lambda: _with_rules(orders, folder / "ours"),
        "Spark SQL, input evaluated once": lambda: _with_sql(orders, folder / "sql", cached=True),
        "Spark SQL, a scan for each port": lambda: _with_sql(orders, folder / "sql", cached=False),
    }
    alternate(contenders, 1)  # the JVM warms up
    times = alternate(contenders, 3)
    for port in PORTS:
        ours, theirs = (session.read.parquet(str(folder / side / port)) for side in ("ours", "sql"))
        assert ours.columns == theirs.columns and _checksum(ours) == _checksum(theirs)
    session.stop()
    ours_seconds = times.pop("ours")
    for peer, seconds in times.items():
        yield Result("orders on Spark, 2 million rows", ours_seconds, peer, seconds)
