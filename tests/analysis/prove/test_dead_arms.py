"""Dead arms. In PATHS, `# dead` marks each one that must be found, with the lines that are to blame."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from tests.analysis.prove.proving import findings

TYPED = "input { n: number  m: number  s: text  t: text  at: moment  d: date  f: boolean  l: list of number }"


def route(*conditions, before=""):
    """The first arm stands on line 2."""
    return f"{before} route {{\n" + "".join(f"when {each} to a\n" for each in conditions) + "}"


def verdicts(text, **options):
    found = findings(text, "dead-arm", "undecided", **options)
    return {each.diagnostic.line: each.diagnostic.code for each in found}


HIDDEN = [
    ("n > 100", "n > 1000"),
    ("n >= 0.1", "n between 1 and 2"),
    ("n > 5", "n == 7"),
    ("n < 10", "n >= 10", "n is not null and n != 3 and n > 0"),
    ("n != 5", "n is null"),
    ("not (n > 5)", "n is null"),
    ("n > m", "n > m + 1 and m > 0"),
    ("n + 0.1 > 0.3", "n + 0 > 0.2"),
    ("n > 500", "n / 100 > 5"),
    ("n >= 2.5", "round(n) >= 3"),
    ("n % 2 == 0", "n % 4 == 0"),
    ("n % 3 == 0", "n % 5 == 0", "n % 15 == 0"),
    ("n % 15 == 0", "n % 3 == 0 and n % 5 == 0"),
    ("abs(n) > 3", "n < -4"),
    ("max(n, m) > 3", "n > 5"),
    ("n * m > 0", "n > 1 and m > 1"),
    ("(n ?? 0) < 1", "n is null"),
    ('s in ["DE", "FR"]', 's == "FR"'),
    ('s == "é"', 's == "e\\u0301"'),
    ('s == "straße" ignoring case', 's == "STRASSE"'),
    ('s starts with "HW"', 's starts with "HW-1"'),
    ('s starts with "ab" ignoring case', 's starts with "AB"'),
    ('s starts with "HW"', 's in ["HW-1", "HW-2"]'),
    ('s ends with ".csv"', 's ends with "a.csv"'),
    ('s contains "err"', 's starts with "an error"'),
    ('s starts with "A"', 's like "AB_%"'),
    ("s is not empty", 's contains "x"'),
    ('s starts with "a"', 's == t and t starts with "a"'),
    ("s matches /^a+b/", "n > 1 and s matches /^a+b/"),
    ("s matches /^[A-Z]{2}$/", 's == "UK"'),
    ('lower(s) == "de"', 's == "DE"'),
    ('sha256(s) starts with "a"', 'sha256(s) starts with "a" and n > 1'),
    ("at < now - 7 days", "at < now - 30 days"),
    ("at < now - 1 month", "at < now - 1 year"),
    ('at >= "2026-01-01T00:00:00Z"', 'at > "2026-01-01T01:00:00+01:00"'),
    ('d > "2026-01-01"', 'd >= "2026-01-02"'),
    ("hour(at) < 12", "hour(at) >= 12", "hour(at) is not null"),
    ("f", "f and n > 1"),
    ("any x in l where x > 1", "any y in l where y > 1"),
    ("n > 100", "a.b > 1 and n > 200"),
]
ONLY_WHEN_TYPED = [
    ("n > 5", "n <= 5", "n is not null"),
    ('d < "2026-01-02"', 'd > "2026-01-01"', "d is not null"),
    ('at <= "2026-01-01T00:00:00Z"', 'at >= "2026-01-01T00:00:00.000001Z"', "at is not null"),
    ("f == true", "f == false", "f is not null"),
]
NOT_HIDDEN = [
    ("n > 1000", "n > 100"),
    ("n > 5", "n <= 5", "n != 5"),
    ("n > 1", "n < 1", "n == 1"),
    ("n >= 2", "n <= 1", "n > 0"),
    ("n >= 500", "n / 100 >= 5"),
    ("n % 15 == 0", "n % 3 == 0", "n % 5 == 0", "n % 2 == 1 and n > 100"),
    ("n >= 3", "round(n) >= 3"),
    ('s == "de"', 's == "DE"'),
    ('s == "5"', "s == 5"),
    ('s == "DE"', 'lower(s) == "de"'),
    ('s starts with "HW-1"', 's starts with "HW"'),
    ('s starts with "a"', 's contains "a"'),
    ("s matches /^a/", r"s matches /^\d{3}-[A-Z]+$/"),
    ('concat(s, "-", t) == "x-y"', r'find(s, /id=(\d+)/) == "77"', 'substring(t, 2, 2) == "AB"'),
    ("s starts with t", "s ends with t"),
    ("at < now - 30 days", "at < now - 7 days"),
    ('at < "2020-01-01T00:00:00Z"', "at < now - 20 years"),
    ("weekday(at) < 6", "weekday(at) == 7 and hour(at) == 23"),
    ("any x in l where x > 10", "any x in l where x > 1"),
    ("n * m > 1000", "n * m > 10 and n > m"),
]


def declared(conditions):
    return TYPED.replace("}", "a.b: number }") if "a.b" in "".join(conditions) else TYPED


@pytest.mark.parametrize("conditions", HIDDEN + ONLY_WHEN_TYPED, ids=" | ".join)
def test_the_last_arm_is_hidden(conditions):
    assert verdicts(route(*conditions, before=declared(conditions))) == {len(conditions) + 1: "dead-arm"}


@pytest.mark.parametrize("conditions", NOT_HIDDEN, ids=" | ".join)
@pytest.mark.parametrize("before", [TYPED, ""], ids=["typed", "any"])
def test_each_arm_is_shown_to_be_taken(conditions, before):
    assert verdicts(route(*conditions, before=before)) == {}


@pytest.mark.parametrize(
    "conditions",
    [
        ("n > 100", "n > 1000"),
        ("n >= 100", "n between 200 and 300"),
        ("n > 5", "n == 7"),
        ("n < 10", "n >= 10", "n > 3"),
        ("n > 100", 'n == "n/a"'),
        ('s in ["DE", "FR"]', 's == "FR"'),
        ('s starts with "HW"', 's == "HW-1"'),
        ("s matches /a/", "s matches /a/"),
        ('at > "2026-01-01"', 'at > "2026-06-01"'),
        ("at < now - 7 days", "at < now - 30 days"),
        ("a.b.c > 1", "a.b.c > 2"),
        ("items[0].n > 1", "items[0].n > 2"),
        ("f", "f and n > 1"),
    ],
    ids=" | ".join,
)
def test_a_field_needs_no_declared_type(conditions):
    assert verdicts(route(*conditions)) == {len(conditions) + 1: "dead-arm"}


@pytest.mark.parametrize(
    ("before", "conditions"),
    [
        ("", ("n > 5", "n <= 5", "n is not null")),  # blank text
        ("", ("n == 5", 'n == "5" or n == "x"')),
        ('timezone "UTC"', ("n > 100", "n >= 1000")),  # 1 January 1970, against the day of an epoch
        ("", ('s starts with "w" ignoring case', 's starts with "W"')),  # "W" and a ring fold to "ẘ"
        ("", ("a is not empty and a.b is null", "a.b > 1 and a contains '{'")),  # a record as JSON in a cell
        ("", ('sha256(s) == sha256("K")', 's == "K"')),  # the Kelvin sign
    ],
)
def test_an_arm_that_only_an_odd_record_takes_is_not_dead(before, conditions):
    assert "dead-arm" not in verdicts(route(*conditions, before=before)).values()


PATHS = {
    "set and let": """
        set double = n * 2
        let big = double > 100
        route {
          when big to a
          when n > 60 to b  # dead 6
        }""",
    "a field that was written since": """
        route { when n > 5 to a }
        set n = n + 10
        route {
          when n > 5 and n < 8 to b
          when n > 20 to c  # dead 3
        }""",
    "case": """
        case tier { when n > 100 then "gold" else "plain" }
        route {
          when tier == "gold" to a
          when n > 200 to b  # dead 5
          when tier == "silver" to c  # dead
        }""",
    "case on": """
        case size on s {
          when "S", "M" then 1
          when "L" then 2
          when "M", "L" then 3  # dead 4 5
        }""",
    "require": """
        require n > 0
        route {
          when n < 0 to a  # dead 3
          when n > 0 to b
          else to c  # dead 3 6
        }""",
    "an arm that goes on": """
        route { when n > 5 { set m = 1 } when n > 0 to a }
        route {
          when n > 6 to b
          when n == 3 to c  # dead 3
        }""",
    "nested routes": """
        route {
          when n > 10 {
            route {
              when n < 5 to a  # dead 4
              when n > 20 to b
            }
          }
          when n > 30 {  # dead 4
            route { when m > 1 to c }
          }
        }""",
    "record errors": """
        set ratio = m / n
        route {
          when n == 0 and m > 1 to a  # dead 3
          when n == 0 to b
        }""",
    "route all": """
        route all {
          when n > 1 to a
          when n > 2 to b
          when n > 2 and n < 1 to c  # dead
        }""",
    "keep and rename": """
        route { when n > 5 to a }
        rename n to k
        keep k as inner.value, m as n
        route {
          when inner.value > 6 to b  # dead 3
          when n > 6 to c
        }""",
    "split": """
        split s by "-" into family, model
        route {
          when family is null to a  # dead 3
          when family == "HW" and model starts with "1" to b
        }""",
    "spawn": """
        spawn share from n, m {
          when value > 10 then value
          when source == "m" and value > 20 then 5
          when source == "x" then 1  # dead
        }
        route {
          when share == 5 to a
          when share < 0 to b  # dead 3
        }""",
    "the items of a list": """
        spawn item from each l {
          when value == -1 then value
          when value > 5 and value < 2 then value  # dead
          else 1
        }""",
    "a parent that stays": """
        spawn share from n { parent: keep  when value > 10 then value }
        route { when n < 0 to a }""",
}


@pytest.mark.parametrize("name", PATHS)
def test_what_comes_before_is_followed(name):
    text = f"{TYPED}\n{PATHS[name]}"
    marks = {number: line.split("# dead") for number, line in enumerate(text.split("\n"), 1)}
    expected = {number: parts[1].split() for number, parts in marks.items() if len(parts) > 1}
    found = findings(text, "dead-arm", "undecided")
    assert {
        each.diagnostic.line: sorted(re.findall(r"\d+", each.diagnostic.message)) for each in found
    } == expected


def test_a_field_has_only_the_type_of_the_paths_that_go_on():
    before = 'route { when n == "x" to a else { set n = 1 } } spawn m from m'
    assert verdicts(route("round(n) > 1", 'round(m) > 1 and n == "1"', before=before)) == {2: "dead-arm"}


def test_only_the_arms_that_hide_it_are_named():
    (finding,) = findings(route("n < 10", 's == "a"', "n >= 10", "m > 1", "n > 3", before=TYPED), "dead-arm")
    assert finding.diagnostic.message.endswith("fits one of the arms on lines 2 and 4, which come first")


def test_the_arm_that_hides_it_is_found_among_many():
    conditions = ["n > 5000", *[f'n == {number} or s == "{number}"' for number in range(80)], "n > 6000"]
    (finding,) = findings(route(*conditions, before=TYPED), "dead-arm", "undecided")
    assert finding.diagnostic.message.endswith("the arm on line 2, which comes first")


def test_a_dead_arm_is_not_blamed_for_another():
    found = findings(route(*[f"n > {number}" for number in range(30)], before=TYPED), "dead-arm")
    assert len(found) == 29
    assert all("the arm on line 2," in each.diagnostic.message for each in found)


def test_a_param_may_have_any_value_unless_it_is_fixed():
    text = route("n > limit", "n > 1000", before="param limit: number = 100")
    assert verdicts(text) == {}
    assert verdicts(text, params={"limit": Decimal(100)}) == {3: "dead-arm"}
    assert verdicts(route("n > limit", "n > limit + 1", before=f"{TYPED} param limit: number")) == {
        3: "dead-arm"
    }


def test_now_may_be_any_moment_unless_it_is_fixed():
    text = route("at < now", 'at < "2020-01-01T00:00:00Z"', before=TYPED)
    assert verdicts(text) == {}
    assert verdicts(text, now=datetime(2026, 1, 1, tzinfo=UTC)) == {3: "dead-arm"}


def test_what_is_neither_proved_nor_shown_is_undecided():
    text = route("s matches /a/", "s matches /aa/")
    assert verdicts(text) == {3: "undecided"}
    assert findings(text, dead_only=True) == []


def test_dead_only_gives_nothing_else():
    assert [each.diagnostic.line for each in findings(route("n > 1", "n > 2"), dead_only=True)] == [3]


def test_no_time_gives_no_verdict():
    (finding,) = findings(route("n > 1", "n > 2"), seconds=0)
    assert finding.diagnostic.code == "undecided"
    assert "2 arms may be dead" in finding.diagnostic.message


def test_threads_prove_at_once():
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(lambda low: verdicts(route(f"n > {low}", "n > 3")), range(6)))
    assert found == [{3: "dead-arm"}] * 4 + [{}] * 2
