"""Explain and diff, checked against `apply` on random rules."""

import csv
import json
import re
from collections import Counter
from decimal import Decimal

from hypothesis import assume, given, settings
from hypothesis import strategies as st

import rulelang as api
from rulelang.values.json_text import to_json
from tests.analysis.programs import NOW, programs, records, statements


def checked(text):
    try:
        return api.loads(text)
    except api.RulesError:
        return assume(False)


def nodes_in(steps):
    for step in steps:
        yield step
        yield from nodes_in(step.get("steps", ()))


@given(programs, st.lists(records, min_size=1, max_size=4))
def test_explain_gives_what_apply_gives(text, data):
    rules = checked(text)
    for record in data:
        explanation, outputs = rules.explain(record, now=NOW), rules.apply(record, now=NOW)
        assert explanation.outputs == outputs
        nodes = list(nodes_in(json.loads(to_json(explanation.to_dict()))["steps"]))
        assert sum(node["kind"] == "error" for node in nodes) == (explanation.error is not None)
        if explanation.error is None and len(outputs) < 6:
            texts = [node["text"].removeprefix("the end of the rules: ") for node in nodes]
            shown = Counter(text[3:] for text in texts if text.startswith("to "))
            assert shown.keys() == {output.port for output in outputs}


def written(outputs):
    return [
        (each.port, each.error or to_json({k: v for k, v in sorted(each.record.items()) if v is not None}))
        for each in outputs
    ]


def total(results, name):
    values = [each.record.get(name) for outputs in results for each in outputs if each.port != "errors"]
    return sum(Decimal(str(value)) for value in values if value not in (None, "abc"))


@given(statements, statements, st.lists(records, min_size=1, max_size=8))
def test_diff_counts_what_two_runs_of_apply_show(shared, added, data):
    old, new = checked("\n".join(shared)), checked("\n".join([*shared[1:], added[0]]))
    before, after = ([rules.apply(record, now=NOW) for record in data] for rules in (old, new))
    difference = old.diff(new, data, now=NOW)

    assert difference.changed == sum(written(a) != written(b) for a, b in zip(before, after, strict=True))
    for side, results in (("old", before), ("new", after)):
        places = Counter(port for each in results for port in [o.port for o in each] or ["nothing"])
        assert +Counter({each["port"]: each[side] for each in difference.to_dict()["ports"]}) == places
    for name, shift in difference.shifts.items():
        assert shift == total(after, name) - total(before, name)
    assert not old.diff(old, data, now=NOW)
    backwards = new.diff(old, data, now=NOW)
    assert backwards.changed == difference.changed
    assert backwards.shifts == {name: -shift for name, shift in difference.shifts.items()}


@settings(max_examples=settings().max_examples // 4)
@given(statements, statements, st.lists(records, min_size=1, max_size=8))
def test_diff_finds_nothing_just_when_two_runs_write_the_same_files(rulelang, folder, shared, added, data):
    old, new = "\n".join(shared), "\n".join([*shared, added[0]])
    assume(checked(old).ports == checked(new).ports)
    rows = [[record.get(name) for name in ("a", "b", "t", "ns")] for record in data]
    with (folder / "d.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["A", "b", "t", "ns"], *rows])
    status = rulelang(
        "diff", "old.rules", "new.rules", "d.csv", files={"old.rules": old, "new.rules": new}
    ).status

    def files_of(side):
        rulelang("run", f"{side}.rules", "d.csv", "-o", side, "--engine", "interpreter")
        texts = [(folder / side / f"{port}.csv").read_text() for port in (*checked(old).ports, "errors")]
        return [re.sub(r"(old|new)\.rules[^,]*", "", text) for text in texts]

    assert status == (files_of("old") != files_of("new"))
