import re
from pathlib import Path

import pytest

import rulelang
from rulelang.library import FUNCTIONS, OPERATORS
from rulelang.values.json_text import to_json

DECLARED = list({each.name: each for each in (*FUNCTIONS.values(), *OPERATORS.values())}.values())


@pytest.mark.parametrize("declared", DECLARED, ids=repr)
def test_the_examples_of_a_declaration_hold(declared):
    assert declared.doc and declared.examples
    for expression, result in declared.examples.items():
        assert to_json(rulelang.expression(expression)({})) == result


def test_the_suite_uses_every_function_and_operator():
    cases = "".join(
        path.read_text("utf-8") for path in Path(__file__).parents[1].glob("interpreter/cases/*.toml")
    )
    assert [name for name in FUNCTIONS if not re.search(rf"\b{name}\(", cases)] == []
    spelled = OPERATORS.keys() - {"shift"}  # which reads `+ 3 days`
    assert [name for name in spelled if not re.search(rf" {re.escape(name)}\s", cases)] == []
