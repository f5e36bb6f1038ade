"""Values of the wrong kind never reach a function, and a bug in the model is `undecided`."""

import pytest

from tests.analysis.prove.proving import findings


@pytest.mark.parametrize(
    "condition",
    [
        'join(tags, ";") == "a"',
        '"a" in tags',
        'x in tags and join(tags, ";") != "a"',
        "lower(x) in tags and tags != true",
        'join(a.tags, x) contains "b"',
        "sum(tags) > 3",
    ],
)
def test_an_undeclared_list(condition):
    found = findings(f"route {{ when {condition} to a }}")
    assert [each.diagnostic.code for each in found] in (["gap"], ["gap", "undecided"])


@pytest.mark.parametrize("part", ["finder.solutions", "prover.SymbolicExecutor"])
def test_a_bug_in_the_model_is_undecided(monkeypatch, part):
    monkeypatch.setattr("rulelang.analysis.prove.finder.CAUGHT", (Exception,))
    monkeypatch.setattr(f"rulelang.analysis.prove.{part}", lambda *_: 1 / 0)
    found = findings("route { when n * n > 5 to a }")
    assert {each.diagnostic.code for each in found} == {"undecided"}
    assert "bug in `prove`" in found[0].diagnostic.hint
