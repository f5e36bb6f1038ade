import threading

import pytest

import rulelang
from rulelang import limits

NESTED = {
    "parentheses": lambda n: "set x = " + "(" * n + "a" + ")" * n,
    "not": lambda n: "set x = " + "not " * n + "a",
    "minus": lambda n: "set x = " + "- " * n + "a",
    "lists": lambda n: "set x = " + "[" * n + "a" + "]" * n,
    "records": lambda n: "set x = " + "{a:" * n + "a" + "}" * n,
    "calls": lambda n: "set x = " + "abs(" * n + "a" + ")" * n,
    "all of": lambda n: "set x = " + "all of {" * n + "a" + "}" * n,
    "else if": lambda n: "set x = " + "if a == 0 then 1 else " * n + "2",
    "path": lambda n: "set x = a" + ".b" * n,
    "target": lambda n: "set x" + ".b" * n + " = 1",
    "short sums": lambda n: "set x = " + "(" * n + "a" + "*1*1*1*1+1+1+1+1)" * n,
    "routes": lambda n: "route { when a { spawn b from a " * n + "}}" * n,
    "route all": lambda n: "route all { when a {" * n + "to output" + "} else discard }" * n,
    "stages": lambda n: 'stage "s" {' * n + "}" * n,
    "statements": lambda n: "set a = [a] " * n,
}


def refusal(text):
    with pytest.raises(rulelang.RulesError) as raised:
        rulelang.loads(text)
    return [(each.code, each.message) for each in raised.value.diagnostics]


def result(text, **record):
    (output,) = rulelang.loads(text).apply(record)
    return output.error or output.record["x"]


@pytest.mark.parametrize("nested", NESTED.values(), ids=NESTED)
def test_nesting_runs_up_to_the_limit_and_is_refused_past_it(nested):
    ports = []
    thread = threading.Thread(
        target=lambda: ports.extend(o.port for o in rulelang.loads(nested(200)).apply({"a": 1}))
    )
    thread.start()
    thread.join()
    assert ports == ["output"]
    for depth in (201, 1_000):
        assert set(refusal(nested(depth))) == {("limit", "this is nested past the limit of 200 levels")}


def test_nesting_far_past_the_limit_is_refused_before_it_is_all_read():
    assert refusal("set x = " + "(" * 1_000_000)[0][0] == "limit"


def test_long_sums_inside_each_other_count_as_deeper():
    def nested(n):
        return "set x = " + "(" * n + "a" + ("*1" * 15 + "+1" * 15 + ")") * n

    assert result(nested(66), a=0) == 66 * 15
    assert refusal(nested(200))[0][0] == "limit"


def test_a_flat_sum_of_100_000_terms():
    assert result("set x = a" + "+1" * 100_000, a=1) == 100_001


# Longer than Python's stack is deep, so whatever recursed on them would fail. The benchmarks go to 100,000.
FLAT = 12_000


@pytest.mark.parametrize(
    ("start", "part", "end"),
    [
        ("set x = if false", " or a == {}", " then a else 0"),
        ("set x = if a in [", "{},", "] then a else 0"),
        ("set x = null", "??b", "??a"),
        ("case x on a {", " when {0} then {0}", "}"),
        ("route {", " when a == {} {{ set x = a }}", "}"),
        ("", "spawn x from a\n", ""),
    ],
)
def test_flat_lists_do_not_nest(start, part, end):
    assert result(start + "".join(map(part.format, range(FLAT))) + end, a=FLAT - 1) == FLAT - 1


def test_digits_and_exponents():
    longest = "7" * limits.DIGITS
    assert result("set x = a + 0", a=longest) == int(longest)
    assert result("set x = a * 1", a="1e1000") == 10**1000
    for number in (longest + "7", "1e1001", "1e-1001", "1e" + "9" * 50, "9" * 1_000_000):
        assert "past the limit of 1,000 digits" in result("set x = a + 0", a=number)
        assert refusal(f"set x = {number}")[0][0] == "limit"
    assert "past the limit" in result("set x = a * a", a=longest)


def test_a_number_past_the_limit_passes_through_unread():
    assert result("set b = 1", x="9" * 5_000) == "9" * 5_000


def test_like_takes_no_time_over_many_wildcards():
    assert result('set x = a like "' + "%a" * 50 + '%b"', a="a" * 10_000) is False


def test_spawns_count_together_towards_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "SPAWNED", 100)
    assert "spawns more than the limit" in result("spawn x from a, b " * 40, a=1, b=2)


def test_a_counted_repeat_over_long_text_has_the_time_limit(monkeypatch):
    monkeypatch.setattr(limits, "MATCH_SECONDS", 0.01)
    assert "time limit" in result("set x = a matches /[ab]{5000}[cd]/", a="a" * 1_000_000)
