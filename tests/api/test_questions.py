"""The calls of the API, where they add something to their commands."""

import pickle
import subprocess
import sys
from decimal import Decimal

import pandas
import polars
import pyarrow
import pytest

import rulelang as api

LIMIT = """
input { a: number }
param limit: number = 10
route { when a > limit to p  when a > 100 to q }
"""


@pytest.mark.parametrize("kind", [polars.DataFrame, pandas.DataFrame, pyarrow.table])
def test_diff_takes_the_tables_that_run_does(kind):
    old, new = api.loads("set fee = amount * 0.1"), api.loads("set fee = amount * 0.2  require amount > 1")
    difference = old.diff(new, kind({"Amount": [0.1, 10.5, 20.0]}))
    assert (difference.read, difference.changed, difference.moves) == (3, 3, {("output", "errors"): 1})
    assert difference.shifts == {"fee": Decimal("3.04")}


def test_prove_leaves_params_open_unless_they_are_given():
    def dead(rules, **given):
        return [(each.code, each.line) for each in rules.prove(**given) if each.code == "dead-arm"]

    assert dead(api.loads(LIMIT)) == []
    assert dead(api.loads(LIMIT), params={"limit": "50"}) == [("dead-arm", 4)]
    assert dead(api.loads(LIMIT, {"limit": 50})) == [("dead-arm", 4)]


def test_the_example_of_a_gap_can_be_applied():
    rules = api.loads(LIMIT)
    [gap] = [each for each in rules.prove() if each.code == "gap"]
    assert [output.port for output in rules.apply(gap.example)] == ["output"]
    assert str(gap).startswith("warning[gap]")
    assert gap.to_dict()["example"] == gap.example


def test_explain_leaves_the_record_and_the_rules_as_they_were():
    rules, record = api.loads("set a.b = 2  drop c"), {"a": {"b": 1}, "c": [1]}
    before = rules.apply(record)
    assert rules.explain(record).outputs == before == rules.apply(record)
    assert record == {"a": {"b": 1}, "c": [1]}


def test_answers_can_be_pickled():
    rules = api.loads(LIMIT)
    for answer in (rules.test(), rules.explain({"a": 1}), rules.diff(api.loads("discard"), [{"a": 1}])):
        copy = pickle.loads(pickle.dumps(answer))
        assert (copy, str(copy)) == (answer, str(answer))


def test_running_rules_loads_no_analysis():
    code = "import sys, rulelang; rulelang.loads('to p').apply({}); print('rulelang.analysis' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
