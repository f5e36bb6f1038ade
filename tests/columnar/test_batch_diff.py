"""On columns, `diff` counts plain changes without the interpreter, and reports just the same."""

import json

import pytest

from rulelang.analysis.diff import Side

ARMS = (
    'spawn s from n {{ when true then value * {} with k = "{}"  when n > 5 then value * {} with k = "{}" }}'
)


@pytest.mark.parametrize(
    ("old", "new", "on_columns"),
    [
        ("route { when n > 90 to a  else to b }", "route { when n > 50 to a  else to b }", True),
        (
            "set v = n * 0.19  route { when n < 9 discard }",
            "set v = n / 8  route { when n < 9 discard }",
            True,
        ),
        ("case t { when n > 20 then 'gold' }", "case t { when n > 60 then 'gold'  else 'tin' }", True),
        (ARMS.format(0.3, "a", 0.7, "b"), ARMS.format(0.4, "c", 0.6, "b"), True),
        (ARMS.format(0.3, "a", 0.7, "b"), ARMS.format(0.7, "b", 0.3, "a"), False),
        ("set r = { x: n }", "set r = { x: n + 1 }", False),
    ],
)
def test_the_report_is_the_interpreters(rulelang, monkeypatch, old, new, on_columns):
    files = {"old.rules": old, "new.rules": new, "in.csv": "n\n" + "".join(f"{n}\n" for n in range(1, 201))}
    command = ["diff", "old.rules", "new.rules", "in.csv", "--format", "json", "--engine"]
    expected = rulelang(*command, "interpreter", files=files)
    interpreted, result = [], Side.result
    monkeypatch.setattr(Side, "result", lambda *given: interpreted.append(1) or result(*given))

    assert rulelang(*command, "columnar") == expected
    assert json.loads(expected.out)["changed"] >= 40
    assert (len(interpreted) < 40) == on_columns
