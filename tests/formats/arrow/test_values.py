"""Parquet as Spark and pandas write it."""

import io
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rulelang import loads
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


def test_a_whole_result_is_an_integer(both):
    both("set n = length(a)", "a\nxy\n", "-o", "out/o.parquet")
    assert pq.read_schema("out/o.parquet").field("n").type == pa.int64()


def test_a_whole_result_past_64_bits_is_an_error_whose_hint_works(both):
    data = f"a\n{2**63 - 1}\n{2**63}\n{-(2**63)}\n"
    both("set n = floor(a)", data, "-o", "out", "--to", "parquet")
    assert pq.read_table("out/output.parquet")["n"].to_pylist() == [2**63 - 1, -(2**63)]
    assert "round(x, 1)" in pq.read_table("out/errors.parquet")["_error"][0].as_py()
    both("set n = round(floor(a), 1)", data, "-o", "out", "--to", "parquet")
    assert pq.read_table("out/output.parquet")["n"].to_pylist() == [2**63 - 1, 2**63, -(2**63)]


def test_a_total_past_64_bits_is_a_decimal(both):
    rules = "set n = floor(a)  to o  total t from o { s = sum(n)  c = count() }"
    both(rules, f"a\n{2**62}\n{2**62}\n", "-o", "out", "--to", "parquet")
    total = pq.read_table("out/t.parquet")
    assert total.to_pylist() == [{"s": 2**63, "c": 2}]
    assert total.schema.types == [pa.decimal128(38, 0), pa.int64()]


@pytest.mark.parametrize("engine", ["interpreter", "columnar"])
@pytest.mark.parametrize(("a", "type"), [(3, pa.int64()), (2**40, pa.decimal128(38, 0))])
def test_in_a_frame_whole_results_are_integers_if_all_fit(engine, a, type):
    output = loads("set n = a * a").run(pa.table({"a": [1, a]}), engine=engine).ports["output"]
    assert (output["n"].to_pylist(), output["n"].type) == ([1, a * a], type)
