import pytest

from tests.tables.conftest import diagnostics, table

RULES = 'case x using "t.csv" { keys: K  value: V  %s }'


@pytest.mark.parametrize(
    "key", ["61*", "A?", ">= 100", "[1..5)", "A1000..A1999", "<> EU", "-", "'a', 'b'", "NOT(a)"]
)
def test_a_key_like_a_pattern_or_a_test_is_a_fault_until_it_is_called_plain(key):
    content = table(["K", "V"], ["a", 1], [key, 2])
    (fault,) = diagnostics(RULES % "", content)
    assert (fault.code, fault.severity, fault.line) == ("key-as-text", "error", 3)
    assert "`wildcards: false`" in fault.hint
    assert not diagnostics(RULES % "wildcards: false", content)


@pytest.mark.parametrize("key", ["18-25", "<none>", "Notes (old)", "a-b", "wait...", "10%"])
def test_an_ordinary_key_is_none(key):
    assert not diagnostics(RULES % "", table(["K", "V"], [key, 2]))


def test_wildcards_do_not_make_a_test_a_key():
    (fault,) = diagnostics(RULES % "wildcards: true", "K,V\n61*,1\n> 5,2\n")
    assert (fault.code, fault.line) == ("key-as-text", 3)
