import pytest

from rulelang.checker import check
from rulelang.ir.number_fields import number_fields
from rulelang.source import Source


@pytest.mark.parametrize(
    "rules",
    [
        "input { a: number }",
        "input { a: text }  set x = number(a)",
        "set x = (a ?? b) * 2",
        "require a > b",
        "require a == 1",
        "require a in [1, 2]",
        'case x on a { when 1 then "one" }',
        "set x = a  set y = x + 1",
        "rename a to x  set y = x + 1",
        "let x = a  set y = -x",
        "update a to value * 2",
        "set x = max(b, a)",
        "set x = number(trim(a))",
        'let t = replace(a, " €", "")  set x = number(t)',
        "spawn x from a { else value / 2 }",
        "total t from output { s = sum(a) }",
        "reconcile a with a",
    ],
)
def test_a_field_that_may_be_read_as_a_number(rules):
    assert "a" in number_fields(check(Source("r", rules)).sound())


@pytest.mark.parametrize(
    "rules",
    [
        "input { a: text }",
        "set x = a",
        "keep a",
        'let t = a  require t starts with "1"',
        "set x = upper(a)",
        'require a == "1.000"',
        "require a is not null",
        "set x = length(a) + 1",
        "total t from output by a { n = count() }",
        "port output { unique: a }",
    ],
)
def test_a_field_that_is_only_text(rules):
    assert "a" not in number_fields(check(Source("r", rules)).sound())
