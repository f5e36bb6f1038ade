import copy
import enum
import pickle
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from types import MappingProxyType

import numpy
import pandas
import pytest

import rulelang

RULES = """param above: number = 1000
set vat = amount * 0.19
route { when amount > above to review  when amount == 0 discard  else to standard }
"""


def ports(outputs):
    return [output.port for output in outputs]


def test_apply_gives_what_comes_out():
    rules = rulelang.loads(RULES)
    (output,) = rules.apply({"amount": "1500.0"})
    assert (output.port, output.error) == ("review", None)
    assert output.record == {"amount": "1500.0", "vat": 285} and type(output.record["vat"]) is Decimal
    assert output.to_json() == '{"amount":"1500.0","vat":285}'
    assert rules.apply({"amount": 0}) == []


def test_a_bad_record_comes_out_as_it_came():
    (output,) = rulelang.loads(RULES).apply({"amount": "lots"})
    assert (output.port, output.error) == ("errors", '`amount`: "lots" is not a number')
    assert list(output.record) == ["amount", "_error", "_rule", "_file", "_row"]


def test_params_of_a_call_go_before_those_of_the_load():
    rules = rulelang.loads(RULES, params={"above": 5})
    assert ports(rules.apply({"amount": 7}, params={"above": "10"})) == ["standard"]
    assert ports(rules.apply({"amount": 7})) == ["review"]


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({}, "the param `n` has no value"),
        ({"n": "x"}, 'the param `n` takes a number, but "x" is not a number'),
        ({"n": 1, "m": 2}, "the rules have no param `m`"),
    ],
)
def test_bad_params(params, message):
    with pytest.raises(rulelang.RulesError) as raised:
        rulelang.loads("param n: number  set x = n").apply({}, params=params)
    assert [each.message for each in raised.value.diagnostics] == [message]


def test_now_is_fresh_for_each_call_unless_given():
    rules = rulelang.loads("set t = now")
    before = datetime.now(UTC)
    assert before <= rules.apply({})[0].record["t"] <= datetime.now(UTC)
    assert rules.apply({}, now="2026-01-01T01:00:00+01:00")[0].record["t"] == datetime(2026, 1, 1, tzinfo=UTC)
    with pytest.raises(ValueError, match="no time zone"):
        rules.apply({}, now=datetime(2026, 1, 1))


def test_apply_neither_changes_its_argument_nor_shares_with_it():
    record = {"a": {"b": 1, "c": [1]}, "d": [[2]]}
    before = copy.deepcopy(record)
    rules = rulelang.loads("param p: list = [1]  set a.b = 2  drop a.c  set e = p")
    for _ in range(2):
        (output,) = rules.apply(record)
        assert output.record == {"a": {"b": 2}, "d": [[2]], "e": [1]}
        output.record["d"][0].append(3)
        output.record["e"].append(3)
    assert record == before


def test_run_takes_any_iterable_of_dicts():
    result = rulelang.loads(RULES).run({"amount": each} for each in (2000, "x", 0, 1))
    assert result.ports == {
        "review": [{"amount": 2000, "vat": 380}],
        "standard": [{"amount": 1, "vat": Decimal("0.19")}],
    }
    assert [(each["amount"], each["_row"]) for each in result.errors] == [("x", 2)]
    assert [result.summary[key] for key in ("read", "delivered", "discarded", "errors")] == [4, 2, 1, 1]


def test_on_error_stop_raises():
    rules = rulelang.loads("on error stop\nset x = 1 / a")
    with pytest.raises(rulelang.RecordError, match="division by zero"):
        rules.apply({"a": 0})
    with pytest.raises(rulelang.RecordError) as raised:
        rules.run([{"a": 1}, {"a": 0}])
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.record, error.rule, error.row) == ({"a": 0}, "<rules>:2", 2)


def test_rules_that_do_not_check_raise_with_every_fault():
    with pytest.raises(rulelang.RulesError) as raised:
        rulelang.loads("set x = lenght(a)\nset y = true > 1")
    error = pickle.loads(pickle.dumps(raised.value))
    assert [(each.line, each.code) for each in error.diagnostics] == [
        (1, "unknown-function"),
        (2, "operand-type"),
    ]
    assert "did you mean `length`?" in str(error)


def test_pickled_rules_carry_their_includes_params_and_settings(folder):
    (folder / "main.rules").write_bytes(b'\xef\xbb\xbfinclude "rate.rules"\r\nset x = a * rate\r\n')
    (folder / "rate.rules").write_text("param rate: number")
    pickled = pickle.dumps(rulelang.load(folder / "main.rules", params={"rate": 2}, decimal=","))
    for path in folder.glob("*.rules"):
        path.unlink()
    assert pickle.loads(pickled).apply({"a": "1,5"})[0].record["x"] == 3


def test_threads_share_rules_and_load_their_own():
    shared = rulelang.loads("let twice = n * 2  spawn x from n, m { when true then value + twice }")

    def work(n):
        own = rulelang.expression(f"n + {n}")
        return [output.record["x"] for output in shared.apply({"n": n, "m": 0})], own({"n": 1})

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(200))) == [([3 * n, 2 * n], n + 1) for n in range(200)]


def test_expression():
    is_large = rulelang.expression("amount > 1000")
    assert is_large({"amount": 1500}) is True
    assert is_large(MappingProxyType({})) is False
    with pytest.raises(rulelang.RecordError, match="lots"):
        is_large({"amount": "lots"})
    with pytest.raises(TypeError, match="a record is a dict"):
        is_large([1500])
    with pytest.raises(rulelang.RulesError):
        rulelang.expression("amount >")


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.1, "0.1"),
        (1e22, "10000000000000000000000"),
        (float("nan"), None),
        (10**150, "1" + "0" * 150),
        (Decimal("NaN"), None),
        (enum.IntEnum("Level", "LOW").LOW, "1"),
        (enum.StrEnum("Tier", "gold").gold, "gold"),
        ((1, 2), "[1,2]"),
        (date(2026, 3, 5), "2026-03-05"),
        (datetime(2026, 3, 5, 1, tzinfo=timezone(timedelta(hours=1))), "2026-03-05T00:00:00Z"),
        (numpy.float32(0.1), "0.1"),
        ([numpy.int64(3), numpy.bool_(True)], "[3,true]"),
        (numpy.datetime64("2026-03-05T10:00", "ns"), "2026-03-05T10:00:00"),
        (pandas.NA, None),
        (pandas.NaT, None),
    ],
    ids=lambda each: repr(each)[:20],
)
def test_python_values(value, text):
    assert rulelang.expression("text(a)")({"a": value}) == text


@pytest.mark.parametrize("value", [float("inf"), Decimal("1e5000"), 10**2000], ids=["inf", "decimal", "int"])
def test_numbers_that_cannot_be_read_are_record_errors(value):
    assert ports(rulelang.loads("set x = a + 1").apply({"a": value})) == ["errors"]


def cyclic():
    value = {}
    value["left"] = value["right"] = value
    return value


def deep():
    value = []
    for _ in range(20_000):
        value = [value]
    return value


@pytest.mark.parametrize("make", [cyclic, deep])
def test_a_bottomless_value_passes_through_until_a_rule_reads_all_of_it(make):
    record = {"a": make()}
    assert ports(rulelang.loads("set x = a is null").apply(record)) == ["output"]
    for text, cause in (
        ("a == a", "holds itself"),
        ("text(a)", "holds itself"),
        ("a + 1", "is not a number"),
    ):
        rules = rulelang.loads(f"set x = {text}")
        assert cause in rules.apply(record)[0].error
        assert rules.run([record]).summary["errors"] == 1


def test_apply_follows_each_now_that_it_is_given():
    rules = rulelang.loads("set since = now - 1 day")
    for day in (2, 9, 2):
        (output,) = rules.apply({}, now=f"2026-03-0{day}T00:00:00Z")
        assert output.record["since"] == datetime(2026, 3, day - 1, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        "set at = now",
        "function later(n) = now + n days\nset at = later(0)",
        "route { when true { set at = now } }",
        "case at { when false then null  else now }",
    ],
)
def test_apply_reads_the_clock_for_each_record(text):
    rules = rulelang.loads(text)
    rules.apply({})
    between = datetime.now(UTC)
    assert rules.apply({})[0].record["at"] >= between


def test_the_outputs_of_apply_share_nothing_with_the_record_or_each_other():
    record = {"a": [1], "b": 2}
    first, second = rulelang.loads("route all { when true to x  when true to y }").apply(record)
    first.record["a"].append(5)
    first.record["b"] = 3
    assert second.record == record == {"a": [1], "b": 2}
