import pickle
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rulelang

RULES = rulelang.loads("""
    set vat = round(amount * 0.19, 2)
    route {
      when amount > 100 { drop id  set note = "look"  to large }
      when amount < 0 discard
      else { set note = 1  set parts = [vat, { x: vat }.x]  to small }
    }
    total all from small, large { spent = sum(vat) }
""")
DATA = {"id": [2**60 + 1, 2, 3, 4, 5], "amount": ["20.5", "500", "x", "-1", "7"]}
KINDS = {
    "dicts": (pa.table(DATA).to_pylist(), list),
    "polars": (pl.DataFrame(DATA), pl.DataFrame.to_dicts),
    "arrow": (pa.table(DATA), pa.Table.to_pylist),
    "pandas": (
        pd.DataFrame(DATA),
        lambda frame: frame.astype(object).where(frame.notna(), None).to_dict("records"),
    ),
}
each_engine = pytest.mark.parametrize("engine", ["interpreter", "columnar"])


@each_engine
@pytest.mark.parametrize("kind", KINDS)
def test_one_table_in_the_order_of_the_input(kind, engine):
    data, records = KINDS[kind]
    frame = pickle.loads(pickle.dumps(RULES.run(data, engine=engine))).frame()
    assert type(frame) is type(data)
    assert next(iter(records(frame)[0])) == "_port"
    assert [(each["_port"], each.get("id"), each["vat"], str(each["note"])) for each in records(frame)] == [
        ("small", 2**60 + 1, Decimal("3.9"), "1"),
        ("large", None, 95, "look"),
        ("small", 5, Decimal("1.33"), "1"),
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_floats_are_the_nearest_at_any_depth(kind):
    data, records = KINDS[kind]
    result = RULES.run(data, floats=True)
    for table in (result.ports["small"], result.frame(), RULES.run(data).frame(floats=True)):
        assert repr([records(table)[0][name] for name in ("vat", "parts")]) == "[3.9, [3.9, 3.9]]"
    assert repr(records(result.ports["all"])) == "[{'spent': 100.23}]"


def test_floats_leave_a_column_that_no_rule_wrote():
    data = pl.DataFrame({"id": [Decimal(10**20 + 1)], "n": [1]})
    assert rulelang.loads("set m = n / 4").run(data, floats=True).frame().rows() == [
        ("output", 10**20 + 1, 1, 0.25)
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_no_records(kind):
    assert len(RULES.run(KINDS[kind][0][:0]).frame()) == 0


@each_engine
def test_the_order_holds_over_batches_repeats_spawns_and_records_that_fall_back(engine, monkeypatch):
    monkeypatch.setattr("rulelang.io.memory.frames._BATCH_ROWS", 7)
    rules = "spawn k from each [1, 2]  route { when n % 3 == 0 to a  else to b }  port b { unique: key }"
    numbers = [str(10**45 + n if n % 10 == 0 else n) for n in range(40)]
    data = pd.DataFrame({"n": numbers, "key": [n % 5 for n in range(40)]}, index=range(100, 140))
    frame = rulelang.loads(rules).run(data, engine=engine).frame()
    assert list(zip(frame.index, frame["n"], frame["k"], strict=True)) == [
        (100 + at, n, k) for at, n in enumerate(numbers) for k in (1, 2)
    ]
    assert set(frame["_port"]) == {"a", "b", "duplicates"}


@each_engine
@pytest.mark.parametrize(
    "index",
    [
        pd.Index([9, 7, 7, 1, 0]),
        pd.Index(list("abcde"), name="key"),
        pd.date_range("2026-01-01", periods=5, tz="Europe/Oslo", name="day"),
        pd.MultiIndex.from_arrays([list("aabbc"), range(5)], names=["key", None]),
    ],
)
def test_a_pandas_result_keeps_its_index(index, engine):
    result = RULES.run(pd.DataFrame(DATA, index=index), engine=engine)
    for found, rows in [(result.ports["small"], [0, 4]), (result.errors, [2]), (result.frame(), [0, 1, 4])]:
        assert (list(found.index), found.index.names) == ([index[row] for row in rows], index.names)
    assert list(result.ports["large"]) == ["amount", "vat", "note"]
    assert list(result.ports["all"].index) == [0]


@pytest.mark.parametrize("drop", [True, False])
@pytest.mark.parametrize("rules", ['update email to "hidden"', "drop email", "keep n"])
def test_the_index_shows_nothing_that_the_rules_took_away(rules, drop):
    data = pd.DataFrame({"email": ["ada@example.com"], "n": [1]}).set_index("email", drop=drop)
    assert "ada" not in rulelang.loads(rules).run(data).frame().to_string()


@pytest.mark.parametrize("kind", [pl.DataFrame, pa.table, pd.DataFrame])
def test_a_field_named_port_is_kept(kind):
    frame = rulelang.loads("to o").run(kind({"_port": [80]})).frame()
    assert pa.table(frame).select(["_port", "__port"]).to_pylist() == [{"_port": "o", "__port": 80}]


def test_a_port_that_was_changed_has_no_order():
    result = RULES.run(KINDS["dicts"][0])
    result.ports["small"].pop()
    with pytest.raises(ValueError, match="order is not known"):
        result.frame()
