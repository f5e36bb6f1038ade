"""No output holds a value of a record that went elsewhere."""

import io
import json
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rulelang
from rulelang.formats.arrow.dictionaries import compacted

RULES = 'require k != "bad"  route { when k == "in" to o else discard }'
KEYS = ["out", "in", "bad", "in", "in"]
NAMES = pa.array(["Secret", "Zoe", "Failed", None, "Ann"]).dictionary_encode()
OFFSETS = pa.array(range(6), pa.int32())
NESTED = {
    "plain": NAMES,
    "ordered": pa.DictionaryArray.from_arrays(NAMES.indices.cast(pa.int8()), NAMES.dictionary, ordered=True),
    "list": pa.ListArray.from_arrays(OFFSETS, NAMES),
    "fixed": pa.FixedSizeListArray.from_arrays(NAMES, 1),
    "map": pa.MapArray.from_arrays(OFFSETS, pa.array(KEYS), NAMES),
    "struct": pa.StructArray.from_arrays([pa.LargeListArray.from_arrays(OFFSETS, NAMES)], ["names"]),
}


def stream_of(table):
    """All that a table holds, dictionaries and metadata too."""
    with pa.ipc.new_stream(sink := pa.BufferOutputStream(), table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def test_a_parquet_port_holds_only_its_own_values(both):
    pq.write_table(pa.table({"k": KEYS, **NESTED}), "t.parquet")
    both(RULES, {"in.parquet": Path("t.parquet").read_bytes()}, "-o", "out")
    port, errors = (pq.read_table(f"out/{name}.parquet") for name in ("o", "errors"))
    assert port.to_pylist() == pq.read_table("t.parquet").take([1, 3, 4]).to_pylist()
    assert port.schema == pq.read_table("t.parquet").schema
    assert port["ordered"].chunk(0).dictionary.to_pylist() == ["Zoe", "Ann"]
    assert b"Secret" not in stream_of(port) + stream_of(errors) and b"Failed" not in stream_of(port)


def test_metadata_that_lists_values_is_left_out(run):
    names = pl.Series(["Secret", "Zoe", "Zoe", "Zoe", "Zoe"], dtype=pl.Enum(["Secret", "Zoe"]))
    frame = pl.DataFrame({"k": KEYS, "e": names}).with_columns(inner=pl.struct(pl.concat_list("e")))
    geo = {"primary_column": "k", "columns": {"k": {"encoding": "WKB", "bbox": ["Secret"]}}}
    frame.write_parquet("t.parquet", metadata={"r": "Secret", "geo": json.dumps(geo), "owner": "finance"})
    run(RULES, "in.parquet", Path("t.parquet").read_bytes(), "-o", "out")
    for name in ("o", "errors"):
        assert b"Secret" not in stream_of(pq.read_table(f"out/{name}.parquet"))
    assert pl.read_parquet("out/o.parquet")["e"].to_list() == ["Zoe"] * 3


@pytest.mark.parametrize(
    "given", [lambda table: table, pa.Table.to_reader, lambda table: table.to_batches()[0]]
)
def test_an_arrow_result_holds_only_its_own_values(given):
    table = pa.table({"k": KEYS, **NESTED})
    found = pa.table(rulelang.loads(RULES).run(given(table)).ports["o"])
    assert found.to_pylist() == table.take([1, 3, 4]).to_pylist() and found.schema == table.schema
    assert b"Secret" not in stream_of(found)


def test_a_frame_keeps_only_the_values_that_are_part_of_its_type():
    sizes = pd.Categorical(["s"] * 5, ["s", "m"], ordered=True)
    frame = pd.DataFrame({"k": KEYS, "size": sizes})
    frame["arrow"] = pd.arrays.ArrowExtensionArray(NAMES)
    found = rulelang.loads(RULES).run(frame).ports["o"]
    assert list(found.dtypes) == list(frame.dtypes)
    assert b"Secret" not in stream_of(pa.table(found))
    found = rulelang.loads(RULES).run(pl.DataFrame({"k": KEYS, "name": NAMES})).ports["o"]
    found.write_parquet(sink := io.BytesIO(), compression="uncompressed")
    assert b"Secret" not in sink.getvalue()


def test_a_slice_of_a_list_view():
    views = pa.ListViewArray.from_arrays(OFFSETS[:5], pa.array([1] * 5, pa.int32()), NAMES)
    found = compacted(pa.table({"v": views}).slice(1, 1))
    assert found.to_pylist() == [{"v": ["Zoe"]}] and b"Secret" not in stream_of(found)
