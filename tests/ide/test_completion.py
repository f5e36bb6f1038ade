import pytest

from rulelang.checker import check
from rulelang.ide.completion import completions
from rulelang.ide.cursor import Cursor
from rulelang.ide.signature import open_call
from rulelang.library import OPERATORS
from rulelang.source import Source
from rulelang.values.types import BOOLEAN, NAMED

INPUT = """\
input { amount: number  name: text  at: moment  ok: boolean  tags: list of text  home.city: text }
param most: number = 5
"""


def cursor(text, known=None):
    return Cursor(Source("/rules/main.rules", text.replace("¦", "")), text.index("¦"), known or {})


def offered(text, known=None):
    return [each.text for each in completions(cursor(text, known))]


@pytest.mark.parametrize(
    ("text", "wanted", "unwanted"),
    [
        ("¦", "route, on error, date order, input", "amount, when, date"),
        ("set x = 1\nro¦", "route", "and, +"),
        ("set x = ¦", "amount, most, round, all of, now", "route, x"),
        ("let big = ok\nset y = 1\nset z = b¦", "big, y", "z"),
        ("drop name\nset x = ¦", "amount", "name"),
        ("route { when ok { let inner = 1 } }\nset x = ¦", "amount", "inner"),
        ("require amount ¦", ">, between, is null, *", "starts with, is empty, is number, and, route"),
        ("require name ¦", "starts with, does not match, is empty, is number", "and"),
        ("require at ¦", "<, +", "*, contains"),
        ("require ok ¦", "==, and", "<, +"),
        ("require tags ¦", "contains, is empty", "starts with, >"),
        ("require tags[0] ¦", "starts with", ""),
        ("require length(name) ¦", ">", "starts with"),
        ("require ok and amount * 2 ¦", ">", "is empty"),
        ("require any tag in tags where tag ¦", "like", "and"),
        ("require name does ¦", "not contain, not start with", "contains, null"),
        ("require amount is n¦", "null, not null", "empty, not empty"),
        ("require name is not ¦", "null, empty", "not null"),
        ("require at > now - 3 ¦", "days", "ignoring case"),
        ('require name == "a" ¦', "ignoring case, and", "=="),
        ("require all ¦", "of", ""),
        ("require home.¦", "city", "amount"),
        ("set home.c¦", "city", "amount"),
        ("set r = [{a: 1}]\nrequire r[0].¦", "a", "city"),
        ("drop ¦", "amount", "most, round"),
        ("case ¦", "all, name", "round"),
        ("case x { when ok ¦", "then, and", "to"),
        ('case x on name { when "a" ¦', "then", "=="),
        ("route {\n when ok ¦\n}", "to, discard", "then"),
        ("route { when ok {\n ¦", "set, to", "input, test, on error"),
        ('stage "s" {\n ¦', "on error", "input"),
        ("route { when ok to big\n when ok to ¦\n else to rest }", "big, rest", "errors"),
        ('split name by "," into a, b { trim: true\n ¦', "too few:, too many:", "trim:, when, parent:"),
        ('split name by "," into a, b { too few: ¦', "continue, error", "last"),
        ("spawn x from amount {\n ¦", "when, balance:", "keys:"),
        ("spawn x from amount { when ¦", "value, source", ""),
        ("let name = 1\nset x = ¦", "name, `name`", ""),
        ("on error ¦", "send, stop", "text"),
        ("input { a: list of ¦", "text, moment", "amount"),
        ('test "t" { given { ¦', "amount", "round"),
        ('to a\ntest "t" { given {} expect ¦', "a, errors, nothing", "amount"),
    ],
)
def test_what_is_offered(text, wanted, unwanted):
    found = set(offered(INPUT + text))
    assert set(wanted.split(", ")) <= found
    assert not set(unwanted.split(", ")) & found


@pytest.mark.parametrize(
    "text", ['set x = "a¦"', 'set x = "a¦', "# a¦", "require name matches /a¦/", "set x = 1¦", "let ¦"]
)
def test_where_no_word_is_offered(text):
    assert offered(INPUT + text) == []


@pytest.mark.parametrize(
    "above",
    [
        "set y =",
        "foo bar",
        "route {\n when ok to a",
        "route al {\n when ok to a\n}",
        'set y = "open',
        "set y = f(1,",
        "}",
    ],
)
def test_a_fault_above_hides_no_other_name(above):
    found = offered(f"{INPUT}set first = 1\n{above}\nset second = 2\nset x = ¦\nset later = )")
    assert {"amount", "first", "second"} <= set(found)


def test_declarations_below_count():
    assert "starts with" not in offered(f"require amount ¦\n{INPUT}")


def test_an_ensure_is_offered_its_aggregates_and_ports():
    assert "count" in offered("to paid\nensure ¦")
    ports = offered("to paid\nport paid { unique: id }\nensure count() > 0 from ¦")
    assert {"paid", "duplicates", "errors"} <= set(ports)
    assert "amount" in offered(f"{INPUT}\nto paid\nensure sum(¦) > 0 from paid")
    assert "from" not in offered("require a > 0 ¦")


def test_without_an_input_block_the_fields_that_were_read_are_offered():
    assert offered("require `Order ID` > total\nset x = ¦")[:2] == ["`Order ID`", "total"]


def test_names_from_an_include_even_if_it_is_broken_or_another_is_missing():
    known = {"/rules/common.rules": b"let shared = 1\nset y ="}
    assert "shared" in offered('include "common.rules"\ninclude "gone.rules"\nset x = ¦', known)


def test_the_columns_of_a_rule_table():
    known = {"/rules/rates.csv": b"Region,Net Rate\nnorth,1\n"}
    assert offered('case r using "rates.csv" { keys: Region  value: ¦', known) == ["Region", "`Net Rate`"]
    assert offered('case r using "gone.csv" { value: ¦') == []


@pytest.mark.parametrize("type", NAMED)
def test_conditions_are_offered_exactly_where_the_checker_takes_them(type):
    declared = f"input {{ a: {type}  b: any }}\nrequire a "
    found = offered(declared + "¦")
    for spelling, operator in OPERATORS.items():
        is_idle = operator.name.removeprefix("is ") in NAMED and type not in ("text", "any")
        if operator.returns == BOOLEAN and not is_idle:
            right = ("", " b", " b and b")[len(operator.takes) - 1]
            is_taken = check(Source("", declared + spelling + right)).result is not None
            assert (spelling in found) == is_taken, spelling


@pytest.mark.parametrize(
    ("text", "name", "position"),
    [
        ("round(¦", "round", 0),
        ("round(max(1, 2), ¦", "round", 1),
        ("round(lower([1, ¦", "lower", 0),
        ("concat(a, b, c, ¦", "concat", 0),
    ],
)
def test_the_open_call(text, name, position):
    function, active = open_call(cursor(f"set x = {text}"))
    assert (function.name, active) == (name, position)
