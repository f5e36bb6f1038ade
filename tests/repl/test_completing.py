import pytest

from rulelang.repl.commands import enter
from rulelang.repl.completion import suggestions_for
from rulelang.repl.screen import Screen
from rulelang.repl.session import Session
from rulelang.values.settings import Settings

RECORD = '{"amount": 5, "Paid Date": "x", "gone": 1, "home": {"city": "Oslo"}, "items": [{"sku": "a"}]}'


@pytest.fixture(scope="module")
def session():
    session = Session(Screen(list, pytest.fail), Settings(), {}, None, name_file=None)
    for entry in (f":record {RECORD}", "let doubled = amount * 2", "drop gone", "to output"):
        enter(session, entry)
    return session


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ro", ["round", "round_even", "row_number", "route"]),
        ("paid_d", ["`Paid Date`"]),
        ("`Paid D", ["`Paid Date`"]),
        ("dou", ["doubled"]),
        ("go", []),
        ("home.", ["city"]),
        ("items[0].", ["sku"]),
        ("any item in items where item.", ["sku"]),
        ("home.city sta", ["starts with"]),
        ("amount sta", []),
        ("route {\n  ", ["else", "when"]),
        ("route {\n  when amount > 1 and\n  am", ["amount"]),
        ("amount > 1 and\nro", ["round", "round_even", "row_number"]),
        ("input { amount: number\n  h", ["home"]),
    ],
)
def test_the_data_and_the_working_program_are_completed(session, typed, offered):
    _, found = suggestions_for(session, typed, len(typed))
    assert [each.text for each in found] == offered
