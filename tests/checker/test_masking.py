import pytest

from rulelang.checker import check
from rulelang.source import Source


def masks(text):
    return check(Source("r.rules", text)).sound().masks


@pytest.mark.parametrize(
    "text",
    [
        "update email to sha256(value)",
        'update a, b[*].c to concat("x", sha256(value))',
        'update fields matching /mail/ to "X"',
        "update age to 0",
        "update emails to []",
        "update every text to trim(value)",
        'let hidden = "X" update email to hidden',
        "set email = sha256(email)",
        "set user.email = sha256(lower(user.email))",
        "function hide(t) = sha256(t) set email = hide(email)",
        "let hash = sha256(email) set email = hash",
        "set hash = sha256(email) set email = hash",
        'case email { when kind == "person" then sha256(email) else email }',
        'route { when kind == "person" { update email to "X" } }',
    ],
)
def test_rules_that_mask(text):
    assert masks(text)


@pytest.mark.parametrize(
    "text",
    [
        "to output",
        "set id = sha256(email)",
        "set user.id = sha256(user.email)",
        'set status = "new"',
        "update name to trim(value)",
        "set id = sha256(email) set email = lower(email)",
        "drop fields matching /mail/",
    ],
)
def test_rules_that_do_not(text):
    assert not masks(text)
