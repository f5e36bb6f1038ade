from xml.etree import ElementTree

import pytest

import rulelang as api

RULES = """\
param limit: number = 100
set double = amount * 2
case size { when amount > 10 then "large"  else "small" }
route {
  when amount > limit to review
  when amount == 0 discard
  when amount < 0 reject "a refund"
}
"""
GOOD = 'test "large" { given { amount: 500 } expect review { double: 1000 } }\n'
BAD = 'test "small" { given { amount: 50 } expect review { size: "small", double: 100, siz: 1 } }\n'


def report(test, rules=RULES):
    return api.loads(f'{rules}\ntest "t" {{ {test} }}').test()


def test_the_whole_text(rulelang):
    done = rulelang("test", "r.rules", "--coverage", files={"r.rules": RULES + GOOD + BAD})
    assert (done.status, done.err) == (1, "")
    assert done.out == EXPECTED


EXPECTED = """\
r.rules
  ✓ large
  ✗ small  r.rules:10
      expected a record in review, but got a record in output
      2 fields differ in the record in output
        field  expected  actual
        size   "small"   "large"
        siz    1         null     there is no such field; did you mean `size`?
      how it came to that:
        3  case size
             ✓ when amount > 10      amount is 50
             · else
             size = "large"
        4  route
        5    ✗ when amount > limit   amount is 50
                                     limit is 100
        6    ✗ when amount == 0      amount is 50
        7    ✗ when amount < 0       amount is 50
             no arm holds, so the record goes on
           the end of the rules: to output

Coverage: the tests took 2 of 5 arms. No test took these:
  r.rules:3  else "small"
  r.rules:6  when amount == 0 discard
  r.rules:7  when amount < 0 reject "a refund"

1 test failed, 1 passed
"""


@pytest.mark.parametrize(
    "test",
    [
        'given { amount: "5.0" } expect output { amount: 5, double: "10.00" }',
        "given { amount: 5 } expect output { other: null }",
        "given { amount: 0 } expect nothing",
        'given { amount: -1 } expect errors "refund"',
        'given { amount: "x" } expect errors',
        "param limit = 1  given { amount: limit + 1 } expect review",
    ],
)
def test_passing(test):
    assert report(test).passed == ["t"]


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("given { amount: 0 } expect output", "expected a record in output, but got nothing"),
        ("given { amount: 1 } expect nothing", "expected nothing, but got a record in output"),
        ("given { amount: 1 } expect errors", "expected an error, but got a record in output"),
        ("given { amount: -1 } expect nothing", "expected nothing, but got an error: a refund"),
        ('given { amount: -1 } expect errors "zero"', 'an error that says "zero", but it says: a refund'),
        ("given { amount: 1 } expect output expect review", "2 records (1 in output, then 1 in review), but"),
        ("given { amuont: 500 } expect review", "`given` has amuont, but the rules read amount"),
        ("given { amount: 1 / 0 } expect output", "division by zero"),
        ('given { amount: 1, n: "1,5" } expect output { n: 1.5 }', "has a decimal comma"),
    ],
)
def test_failing(test, message):
    result = report(test)
    assert (bool(result), result.failed) == (False, ["t"])
    assert message in str(result)


@pytest.mark.parametrize(
    ("policy", "passes"), [("send", "errors"), ("stop", "errors"), ("discard", "nothing")]
)
def test_what_an_error_is_under_each_policy(policy, passes):
    rules = f"on error {policy}  require false"
    assert [end for end in ("errors", "nothing") if report(f"given {{}} expect {end}", rules)] == [passes]


def test_records_are_expected_in_order():
    rules, given = "spawn x from a, b", "given { a: 1, b: 2 }"
    assert report(given + "expect output { x: 1 } expect output { x: 2 }", rules)
    assert "record 2 of 2" in str(report(given + "expect output { x: 1 } expect output { x: 1 }", rules))
    assert "but got 2 records in output" in str(report(given + "expect output { x: 1 }", rules))


def test_given_is_spelled_as_the_data_is():
    rules = 'decimal ","  date order "dmy"  input { n: number  d: date }  set m = month(d)  set k = n * 2'
    assert report('given { n: "1,5", d: "05/03/2026" } expect output { m: 3, k: 3, n: 1.5 }', rules)


def test_long_values_show_where_they_differ():
    text = "x" * 200
    assert "xxxb" in str(report(f'given {{ a: "{text}a" }} expect output {{ a: "{text}b" }}', ""))


def test_a_tests_own_context_overrides_the_flags(rulelang):
    rules = """param n: number  set x = n  set y = year(now)
    test "own" { now "2020-01-01T00:00:00Z"  param n = 1  given {} expect output { x: 1, y: 2020 } }
    test "flags" { given {} expect output { x: 2, y: 2030 } }"""
    files = {"a.rules": rules, "b.rules": RULES + GOOD}
    assert rulelang("test", ".", "--param", "n=2", "--now", "2030-01-01T00:00:00Z", files=files).status == 0
    without = rulelang("test", ".")
    assert (without.status, without.out.count("✗")) == (1, 1)
    assert "--param" in without.out
    assert rulelang("test", ".", "--param", "m=2").status == 2


@pytest.mark.parametrize("files", [{"rules/a.rules": RULES}, {"rules/notes.txt": ""}])
def test_no_tests_is_a_failure(rulelang, files):
    done = rulelang("test", "rules", files=files)
    assert done.status == 1
    assert "there are no tests in rules" in done.err
    assert not api.loads(RULES).test()


def test_a_file_that_does_not_check_blocks_no_other(rulelang, folder):
    files = {"a.rules": "set = ", "sub/b.rules": RULES + GOOD}
    done = rulelang("test", ".", "gone.rules", "--junit", "out/report.xml", files=files)
    assert done.status == 2
    assert "1 test passed" in done.out
    assert "error[syntax]" in done.err and "cannot read gone.rules" in done.err
    root = ElementTree.parse(folder / "out/report.xml").getroot()
    assert [root.get(count) for count in ("tests", "failures", "errors")] == ["3", "0", "2"]


def test_coverage_joins_the_tests_of_files_that_share_arms(rulelang):
    files = {
        "common.rules": 'case v using "t.csv" { keys: k  value: v }\n'
        "route {\nwhen k == 1 to p\nwhen k == 9 to q }",
        "t.csv": "k,v\n" + "".join(f"{n},x\n" for n in range(1, 41)),
        "a.rules": 'include "common.rules" test "a" { given { k: 1 } expect p }',
        "sub/b.rules": 'include "../common.rules" test "b" { given { k: 5 } expect output }',
    }
    done = rulelang("test", ".", "--coverage", files=files)
    assert done.status == 0
    assert "took 1 of 2 arms and 2 of 40 table rows" in done.out
    assert "38 rows: 3-5, 7-41" in done.out
    assert api.load("a.rules").test().untaken[:2] == ["common.rules:4", "t.csv:3"]


def test_junit_is_valid_whatever_the_text(rulelang, folder):
    test = 'test "<&\\"\\u0001\\uffff]]>é" { given { a: "\\u0000]]><x>\\ufffe" } expect output { a: "b" } }'
    done = rulelang("test", "r&.rules", "--junit", "r.xml", files={"r&.rules": RULES + GOOD + test})
    assert done.status == 1
    suite = ElementTree.parse(folder / "r.xml").find("testsuite")
    assert [suite.get(key) for key in ("name", "tests", "failures")] == ["r&.rules", "2", "1"]
    assert suite[1].get("name") == '<&"\ufffd\ufffd]]>é'
    assert "]]><x>" in suite[1].find("failure").text


@pytest.mark.parametrize("target", ["other.rules", "t.csv"])
def test_junit_never_overwrites_rules_or_a_table(rulelang, folder, target):
    files = {"r.rules": 'case v using "t.csv" { value: v }', "other.rules": RULES, "t.csv": "v\n1\n"}
    assert rulelang("test", "--junit", target, "r.rules", files=files).status == 2
    assert (folder / target).read_text() == files[target]
