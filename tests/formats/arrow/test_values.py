"""Parquet as Spark and pandas write it."""

import io
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from tests.helpers import PASS, records


def parquet(table, **options):
    pq.write_table(table, file := io.BytesIO(), **options)
    return {"in.parquet": file.getvalue()}


def test_sparks_int96_is_an_instant_in_any_year(both):
    times = pa.table({"t": pa.array([datetime(9999, 12, 31), datetime(2026, 3, 5, 10)], pa.timestamp("us"))})
    with pq.ParquetWriter(
        file := io.BytesIO(), times.schema, use_deprecated_int96_timestamps=True, store_schema=False
    ) as writer:
        writer.write_table(times)
        writer.add_key_value_metadata({"org.apache.spark.version": "3.5.0"})
    both('timezone "Asia/Tokyo"  set h = hour(t)', {"in.parquet": file.getvalue()}, "-o", "out/o.parquet")
    found = pq.read_table("out/o.parquet")
    assert found.schema.field("t").type == pa.timestamp("us", "UTC")
    assert [(row["t"], row["h"]) for row in found.to_pylist()] == [
        (datetime(9999, 12, 31, tzinfo=UTC), 9),
        (datetime(2026, 3, 5, 10, tzinfo=UTC), 19),
    ]


def test_pandas_gets_its_index_and_its_types_back(both):
    frame = pd.DataFrame({"n": pd.array([1, None], "Int64")}, index=pd.RangeIndex(10, 14, 2, name="key"))
    files = parquet(pa.Table.from_pandas(frame))
    assert [row["key"] for row in records(both(PASS, files, "--to", "jsonl").out)] == [10, 12]
    both("set x = 1", files, "-o", "out/o.parquet")
    found = pd.read_parquet("out/o.parquet")
    assert (str(found["n"].dtype), list(found.reset_index()["key"])) == ("Int64", [10, 12])


def test_metadata_required_and_field_ids_are_kept(both):
    field = pa.field("a", pa.int32(), nullable=False, metadata={"PARQUET:field_id": "7"})
    both("set b = 1", parquet(pa.table([[1]], pa.schema([field], {"origin": "x"}))), "-o", "out/o.parquet")
    schema = pq.read_schema("out/o.parquet")
    assert schema.field("a").equals(field, check_metadata=True)
    assert schema.metadata[b"origin"] == b"x"


def test_a_page_with_a_bad_checksum_stops_the_run(both):
    options = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    files = parquet(pa.table({"a": ["right"]}), write_page_checksum=True, **options)
    done = both(PASS, {"in.parquet": files["in.parquet"].replace(b"right", b"wrong")}, "-o", "out/o.csv")
    assert (done.status > 0, "checksum" in done.err, Path("out/o.csv").exists()) == (True, True, False)


def test_a_duration_is_hours(both):
    assert both(PASS, parquet(pa.table({"d": [timedelta(hours=26)]})), "--to", "csv").out == "d\n26:00:00\n"


def test_the_note_names_the_field_that_is_text(both):
    done = both(PASS, {"in.jsonl": '{"r":{"t":1,"u":1}}\n{"r":{"t":"x","u":2}}\n'}, "-o", "out/o.parquet")
    assert "`r.t` is written as text" in done.err


def test_what_a_spawn_carries_is_a_decimal_if_it_is_all_numbers(both):
    for cells, type in (("1,2", pa.decimal128(38, 18)), ("1,x", pa.string())):
        both("spawn v from a, b", f"a,b\n{cells}\n", "-o", "out/o.parquet")
        assert pq.read_schema("out/o.parquet").field("v").type == type


def test_integers(both):
    for flags, type in (((), pa.decimal128(38, 0)), (("--integers",), pa.int64())):
        both("set n = length(a)", "a\nxy\n", "-o", "out/o.parquet", *flags)
        assert pq.read_schema("out/o.parquet").field("n").type == type
