"""`rules.run` on Polars, pandas and Arrow tables."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rulelang

RULES = rulelang.loads("""
    input { amount: number  note: any }
    set vat = round(amount * 0.19, 2)
    rename note to remark
    route { when amount > 100 to large  else to small }
""")
TABLE = pa.table(
    {
        "id": pa.array([1, 2, 3, None], pa.int16()),
        "Amount": ["007", "lots", "150.50", None],
        "at": pa.array([datetime(2026, 3, 5, tzinfo=UTC)] * 4, pa.timestamp("ns", "Europe/Oslo")),
        "kind": pa.array(["a", "b", "a", "b"]).dictionary_encode(),
        "note": pa.array([0.1, 0.2, 0.3, None], pa.float32()),
    }
)
KINDS = {
    "arrow": (
        TABLE,
        lambda table: table,
        lambda table: dict(zip(table.schema.names, table.schema.types, strict=True)),
    ),
    "polars": (pl.DataFrame(TABLE), pl.DataFrame.to_arrow, lambda frame: dict(frame.schema)),
    "pandas": (
        TABLE.to_pandas().astype({"id": "Int16"}),
        pa.Table.from_pandas,
        lambda frame: dict(frame.dtypes),
    ),
}

each_engine = pytest.mark.parametrize("engine", ["interpreter", "columnar"])


@each_engine
@pytest.mark.parametrize("kind", KINDS)
def test_the_same_kind_comes_back_with_untouched_columns_in_their_own_types(kind, engine):
    data, as_arrow, types = KINDS[kind]
    result = RULES.run(data, engine=engine)
    small, large = result.ports["small"], result.ports["large"]
    assert {type(small), type(large), type(result.errors)} == {type(data)}
    assert list(types(small)) == ["id", "Amount", "at", "kind", "remark", "vat"]
    assert (
        list(types(small).values())[:5]
        == list(types(result.errors).values())[:5]
        == list(types(data).values())
    )
    assert as_arrow(small).select(["id", "Amount", "vat"]).to_pylist() == [
        {"id": 1, "Amount": "007", "vat": Decimal("1.33")},
        {"id": None, "Amount": None, "vat": None},
    ]
    assert as_arrow(large)["vat"].to_pylist() == [Decimal("28.6")]
    assert as_arrow(result.errors).select(["id", "_row"]).to_pylist() == [{"id": 2, "_row": 2}]
    assert (result.summary["read"], result.summary["errors"]) == (4, 1)


@each_engine
def test_a_float_is_read_by_its_shortest_text_and_no_result_is_refused_or_rounded(engine):
    frame = pl.DataFrame({"a": [0.1 + 0.2, float("nan"), 2.0]})
    output = rulelang.loads("set b = a * 0.19").run(frame, engine=engine).ports["output"]
    assert output["b"].to_list() == [Decimal("0.0570000000000000076"), None, Decimal("0.38")]


@each_engine
def test_many_batches_keep_their_order(engine):
    frame = pl.DataFrame({"n": range(70_000)})
    result = rulelang.loads("route { when n % 7 == 0 to sevens }").run(frame, engine=engine)
    assert result.ports["sevens"].equals(frame.gather_every(7))


@each_engine
def test_python_objects_in_pandas_stay_as_they_are(engine):
    frame = pd.DataFrame({"a": [1, "2", None], "r": [{"x": 1}, {"y": 2.5}, None], 7: [date(2026, 3, 5)] * 3})
    output = rulelang.loads("set b = a + (r.x ?? 0)").run(frame, engine=engine).ports["output"]
    pd.testing.assert_frame_equal(output.drop(columns="b"), frame)
    assert output["b"].tolist() == [2, 2, None]


@each_engine
def test_a_column_is_read_the_same_beside_one_of_python_objects(engine):
    frame = pd.DataFrame({"a": pd.Series([0.1], dtype="float32"), "r": [{"x": 1}]})
    assert rulelang.loads("set b = a * 1").run(frame, engine=engine).ports["output"]["b"][0] == Decimal("0.1")


def test_timestamps_with_and_without_a_zone_in_one_column():
    frame = pd.DataFrame({"at": [datetime(2026, 3, 5, tzinfo=UTC), datetime(2026, 3, 5)]})
    output = rulelang.loads("set known = at is moment").run(frame).ports["output"]
    assert output["known"].tolist() == [True, False]


ODD_COLUMNS = {
    "sparse": pd.DataFrame({"v": pd.arrays.SparseArray([1, 0])}),
    "period": pd.DataFrame({"v": pd.period_range("2026-01", periods=2, freq="M")}),
    "interval": pd.DataFrame({"v": pd.cut([1, 5], 2)}),
    "category": pd.DataFrame({"v": pd.Categorical([1.5, None])}),
    "timedelta": pd.DataFrame({"v": pd.to_timedelta([1, None], "s")}),
    "complex": pd.DataFrame({"v": [1j, 2]}),
    "nullable": pd.DataFrame({"v": pd.array([True, None], "boolean")}),
    "nothing": pd.DataFrame({"v": [None, None]}),
    "enum": pl.DataFrame({"v": ["a", None], "*": 1, "^.$": 2}, schema_overrides={"v": pl.Enum(["a"])}),
    "null": pl.DataFrame({"v": [None, None]}),
    "array": pl.DataFrame({"v": [[1], [2]]}, schema={"v": pl.Array(pl.Int8, 1)}),
    "wide list": pl.DataFrame({"v": [[1], [2]]}, schema={"v": pl.List(pl.Int128)}),
    "chunks": pa.table({"v": pa.chunked_array([["a"], [], ["b"]], pa.string()).dictionary_encode()}),
    "null in a dictionary": pa.table({"v": pa.DictionaryArray.from_arrays([0, 1], ["a", None])}),
    "batch": pa.record_batch({"v": pa.array(["a", None], pa.string_view())}),
}


@pytest.mark.parametrize("kind", ODD_COLUMNS)
def test_odd_columns(kind):
    data, rules = ODD_COLUMNS[kind], rulelang.loads("set t = text(v)")
    slow, fast = (rules.run(data, engine=engine).ports["output"] for engine in ("interpreter", "columnar"))
    assert len(fast) == 2 and fast.equals(slow)
    assert list(map(str, fast["v"])) == list(map(str, data["v"]))


def test_a_named_index_is_data():
    frame = pd.DataFrame({"a": [1, 2]}, index=pd.Index(["x", "y"], name="key"))
    output = rulelang.loads("route { when key == 'x' discard }").run(frame).ports["output"]
    assert output.to_dict("index") == {"y": {"a": 2}}


@each_engine
@pytest.mark.parametrize("kind", KINDS)
def test_no_rows(kind, engine):
    data, _, types = KINDS[kind]
    small = RULES.run(data[:0], engine=engine).ports["small"]
    assert (len(small), list(types(small))[-1]) == (0, "vat")


def test_faults_of_a_frame():
    with pytest.raises(rulelang.RulesError, match="has no field `amount`"):
        RULES.run(pl.DataFrame({"note": [1]}))
    with pytest.raises(ValueError, match="have the same name, `a`"):
        RULES.run(pd.DataFrame([[1, 2]], columns=["a", "a"]))
    with pytest.raises(TypeError, match="collect"):
        RULES.run(pl.LazyFrame())
    with pytest.raises(rulelang.RecordError, match="record 2"):
        rulelang.loads("on error stop  require a < 2").run(pl.DataFrame({"a": [1, 2]}), engine="columnar")


@each_engine
def test_a_record_that_no_column_holds_is_run_with_its_own_values(engine):
    table = pa.table({"kind": ["a"] * 9 + ["b"], "size": [2.0] * 9 + [1e-60]})
    rules = rulelang.loads('route { when kind == "b" and size < 1 to tiny  else to usual }')
    result = rules.run(table, engine=engine)
    assert (result.ports["tiny"].to_pylist(), len(result.errors)) == ([{"kind": "b", "size": 1e-60}], 0)


def test_an_arrow_stream_is_read_batch_by_batch():
    schema, given = pa.schema({"n": pa.int64()}), []

    def batches():
        for number in range(100):
            given.append(number)
            yield pa.record_batch([pa.repeat(number, 70_000)], schema)

    stream = pa.RecordBatchReader.from_batches(schema, batches())
    with pytest.raises(rulelang.RecordError):
        rulelang.loads("on error stop  require n > 0").run(stream)
    assert len(given) < 20


@pytest.mark.parametrize("rows", [0, 3, 70_000])
def test_an_arrow_stream_gives_what_its_table_does(rows):
    texts = pa.array(["a", None, "b"] * rows, pa.string_view())[:rows]
    table = pa.table({"N": pa.array(range(rows), pa.int32()), "t": texts})
    rules = rulelang.loads("set m = n * 2  route { when n == 1 to one  else to rest }")
    assert rules.run(table.to_reader(2_000)).ports == rules.run(table).ports
