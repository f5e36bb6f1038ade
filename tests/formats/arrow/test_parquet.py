import io
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rulelang.formats.arrow import parquet
from rulelang.formats.base import OutputChunk, OutputField, OutputSchema
from rulelang.values.types import TEXT
from tests.helpers import PASS

NANOS = 1_767_225_600_123_456_789
# Each type with a value, and that value in JSON.
COLUMNS = [
    (pa.null(), None, "null"),
    (pa.bool_(), True, "true"),
    (pa.int8(), -128, "-128"),
    (pa.int64(), 2**63 - 1, "9223372036854775807"),
    (pa.uint64(), 2**64 - 1, "18446744073709551615"),
    (pa.float16(), 1.5, "1.5"),
    (pa.float32(), 0.1, "0.1"),
    (pa.float64(), 1e-7, "1e-07"),
    (pa.float64(), float("inf"), '"inf"'),
    (pa.decimal32(5, 2), Decimal("1.50"), "1.50"),
    (pa.decimal128(38, 30), Decimal("1e-30"), "0." + "0" * 29 + "1"),
    (pa.decimal256(70, 0), Decimal(10**69), "1" + "0" * 69),
    (pa.string(), " 007 ", '" 007 "'),
    (pa.large_string(), "é", '"é"'),
    (pa.binary(), b"\xff\x00", '"ff00"'),
    (pa.large_binary(), b"a", '"61"'),
    (pa.binary(2), b"ab", '"6162"'),
    (pa.date32(), date(1, 1, 1), '"0001-01-01"'),
    (pa.date32(), 2_932_897, '"+10000-01-01"'),
    (pa.time32("ms"), time(1, 2, 3), '"01:02:03"'),
    (pa.time64("ns"), 1, '"00:00:00.000000001"'),
    (pa.timestamp("ms"), datetime(2026, 1, 1, 12), '"2026-01-01T12:00:00"'),
    (pa.timestamp("us", "Europe/Oslo"), datetime(2026, 1, 1, tzinfo=UTC), '"2026-01-01T01:00:00+01:00"'),
    (pa.timestamp("ms", "Asia/Tokyo"), 253_402_300_799_000, '"9999-12-31T23:59:59Z"'),
    (pa.timestamp("ns", "+02:00"), NANOS, '"2026-01-01T00:00:00.123456789Z"'),
    (pa.timestamp("ns"), NANOS, '"2026-01-01T00:00:00.123456789"'),
    (pa.duration("ms"), 90_000, '"00:01:30"'),
    (pa.duration("ns"), 90 * 10**9, '"00:01:30"'),
    (pa.duration("ns"), 1, '"00:00:00.000000001"'),
    (pa.dictionary(pa.int32(), pa.string()), "a", '"a"'),
    (pa.list_(pa.float32()), [0.1, None], "[0.1,null]"),
    (pa.list_(pa.date32()), [0, 2_932_897], '["1970-01-01","+10000-01-01"]'),
    (pa.list_(pa.timestamp("ns", "UTC")), [NANOS], '["2026-01-01T00:00:00.123456789Z"]'),
    (pa.large_list(pa.list_(pa.int32())), [[1], []], "[[1],[]]"),
    (pa.list_(pa.float32(), 2), [0.1, 2], "[0.1,2.0]"),
    (pa.list_view(pa.int32()), [1, 2], "[1,2]"),
    (pa.struct([("a", pa.float32()), ("b", pa.string())]), {"a": 0.1, "b": None}, '{"a":0.1,"b":null}'),
    (pa.map_(pa.int32(), pa.float32()), [(1, 0.1)], '{"1":0.1}'),
    (pa.map_(pa.string(), pa.int8()), [("k", 1), ("k", 2)], '[{"key":"k","value":1},{"key":"k","value":2}]'),
    (pa.uuid(), bytes(16), '"00000000-0000-0000-0000-000000000000"'),
    (pa.json_(), '{"a": 1}', '"{\\"a\\": 1}"'),
]


def saved(table):
    pq.write_table(table, file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(("type", "value", "as_json"), COLUMNS, ids=[str(column[0]) for column in COLUMNS])
def test_a_column_of_any_type_passes_through_untouched(run, type, value, as_json):
    data = saved(pa.table({"n": [1, 2, 3], "x": pa.array([value] * 3, type)}))
    rules = 'route { when n == 1 to first when n == 2 reject "no" else { set m = n * 2 to rest } }'
    assert run(rules, "in.parquet", data, "-o", "out").status == 0
    came = pq.read_table("in.parquet")["x"]
    for row, port in enumerate(["first", "errors", "rest"]):
        assert pq.read_table(f"out/{port}.parquet")["x"].equals(came.slice(row, 1))
    assert run("keep x", "in.parquet", data, "--to", "jsonl").out == f'{{"x":{as_json}}}\n' * 3


def test_views_keep_their_values(run):
    table = pa.table(
        {"a": pa.array(["x"], pa.string_view()), "b": pa.array([["y"]], pa.list_(pa.string_view()))}
    )
    run(PASS, "in.parquet", saved(table), "-o", "out.parquet")
    assert pq.read_table("out.parquet").to_pylist() == [{"a": "x", "b": ["y"]}]


def test_declared_fields_take_their_type_and_others_stay_text(run):
    rules = "input { n: number  day: date  at: moment  ok: boolean }"
    run(
        rules,
        "in.csv",
        "n,day,at,ok,zip\n1.50,5 Mar 2026,2026-01-01T01:00+01:00,yes,007\n",
        "-o",
        "o.parquet",
    )
    assert pq.read_table("o.parquet").to_pylist() == [
        {"n": 1.5, "day": date(2026, 3, 5), "at": datetime(2026, 1, 1, tzinfo=UTC), "ok": True, "zip": "007"}
    ]


def test_a_number_that_does_not_fit_its_column_is_an_error_and_never_rounded(run):
    done = run("input { n: number }", "in.csv", f"n\n1\n0.{'1' * 19}\n", "-o", "o.parquet")
    assert done.status == 1
    assert "does not fit a column of 20 digits and 18 decimal places" in done.err
    assert pq.read_table("o.parquet")["n"].to_pylist() == [1]


def test_a_column_has_room_for_a_quotient_times_a_rate(run):
    run("input { a: number }  set v = a / 3 * 0.19", "in.csv", "a\n1\n", "-o", "o.parquet")
    assert pq.read_table("o.parquet")["v"].to_pylist() == [Decimal("0.06333333333333333327")]


def test_json_values_choose_the_type_that_holds_them_all(run):
    done = run(PASS, "in.jsonl", '{"a":1,"b":[1.5],"c":1}\n{"a":2,"b":[],"c":"x"}\n', "-o", "o.parquet")
    assert pq.read_table("o.parquet").to_pydict() == {"a": [1, 2], "b": [[1.5], []], "c": ["1", "x"]}
    assert "`c` is written as text" in done.err


def test_inputs_whose_columns_differ_in_type_lose_nothing(rulelang):
    files = {
        "r.rules": PASS,
        "a.parquet": saved(pa.table({"n": pa.array([1], pa.int8()), "t": [5]})),
        "b.parquet": saved(pa.table({"t": ["x"], "n": [2.5]})),
    }
    rulelang("run", *files, "-o", "o.parquet", files=files)
    assert pq.read_table("o.parquet").to_pydict() == {"n": [1, 2.5], "t": ["5", "x"]}


@pytest.mark.parametrize("limit", ["_GROUP_ROWS", "_GROUP_BYTES"])
def test_the_bytes_do_not_depend_on_how_the_rows_came(monkeypatch, limit):
    monkeypatch.setattr(parquet, limit, 64)
    monkeypatch.setattr(parquet, "_LEAST_GROUP_ROWS", 1)

    def written(step):
        writer = parquet.ParquetWriter(file := io.BytesIO(), OutputSchema((OutputField("a", TEXT),)))
        for start in range(0, 210, step):
            writer.write(OutputChunk([[str(n)] for n in range(start, start + step)]))
        writer.finish()
        return file.getvalue()

    assert written(7) == written(210)
    assert pq.ParquetFile(io.BytesIO(written(7))).num_row_groups > 3
    assert pq.read_table(io.BytesIO(written(7)))["a"].to_pylist() == [str(n) for n in range(210)]


@pytest.mark.parametrize("data", [b"", b"a,b\n1,2\n", saved(pa.table({"a": [1]}))[:-9]])
def test_what_is_no_parquet_is_refused(run, data):
    done = run(PASS, "in.parquet", data, "--to", "csv")
    assert done.status == 2
    assert "cannot read in.parquet as Parquet" in done.err


def test_a_field_that_one_arm_drops_does_not_come_back(both):
    pq.write_table(pa.table({"id": [1, 2], "secret": ["a", "b"]}), file := io.BytesIO())
    rules = "route { when id == 1 { drop secret  to output } else to output }"
    both(rules, {"in.parquet": file.getvalue()}, "-o", "out")
    assert pq.read_table("out/output.parquet")["secret"].to_pylist() == [None, "b"]


@pytest.mark.parametrize("engine", ["interpreter", "columnar"])
@pytest.mark.parametrize(
    "rules", ["update every text to sha256(value)", "drop s.t, l[*].t", 'set s.t = "x"  update l[*].t to "x"']
)
def test_editing_the_text_of_a_struct_leaves_its_numbers(rulelang, rules, engine):
    type = pa.struct({"t": pa.string(), "n": pa.int32(), "f": pa.float64(), "g": pa.float32()})
    inner = [{"t": "a", "n": 1, "f": f, "g": 0.1} for f in (1 / 3e5, float("inf"), float("nan"), None)]
    table = pa.table({"s": pa.array(inner, type), "l": pa.array([[each] for each in inner], pa.list_(type))})
    pq.write_table(table, "in.parquet")
    flags = ("-o", "o.parquet", "--engine", engine)
    assert rulelang("run", "r.rules", "in.parquet", *flags, files={"r.rules": rules}).status == 0
    out = pq.read_table("o.parquet")
    for column in (out["s"].combine_chunks(), out["l"].combine_chunks().flatten()):
        for name in "nfg":
            own = table["s"].combine_chunks().field(name)
            assert (column.field(name).type, str(column.field(name))) == (own.type, str(own))


def test_a_number_that_the_rules_compute_in_a_struct_is_a_decimal(rulelang):
    pq.write_table(pa.table({"s": [{"n": 1}]}), "in.parquet")
    rulelang("run", "r.rules", "in.parquet", "-o", "o.parquet", files={"r.rules": "update s.n to value / 4"})
    assert pq.read_table("o.parquet").to_pylist() == [{"s": {"n": Decimal("0.25")}}]
