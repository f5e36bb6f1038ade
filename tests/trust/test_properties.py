"""Explain and diff, held against `apply` on random rules."""

import json
from collections import Counter
from decimal import Decimal

from hypothesis import assume, given
from hypothesis import strategies as st

import rulelang
from rulelang.values.json_text import to_json
from tests.trust.programs import NOW, programs, records, statements


def checked(text):
    try:
        return rulelang.loads(text)
    except rulelang.RulesError:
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
