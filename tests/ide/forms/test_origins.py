import pytest

from rulelang.ide.forms.document import CardTree
from rulelang.ide.forms.origins import origins
from rulelang.source import Source

A, B, C = "when n > 1 to a", 'when kind == "x" and n < 9 to b', "when n > 3 to c"


def found(old, new):
    return origins(*(CardTree(Source("r.rules", text)) for text in (old, new)))


def route(*arms):
    return "route {\n" + "\n".join(arms) + "\n}\n"


@pytest.mark.parametrize(
    ("arms", "expected"),
    [
        ([C, A, B], [2, 0, 1]),
        ([B, C], [1, 2]),
        (["when n > 7 to new", A, B, C], [None, 0, 1, 2]),
        ([A, A, B, C], [0, None, 1, 2]),
        ([C.replace("3", "4"), B, A.replace("to a", "to z")], [2, 1, 0]),
        (["when n > 7 to other", B, C], [None, 1, 2]),
        ([f"# a note\n{A}", B.replace(" and", "\n  and"), C], [0, 1, 2]),
    ],
)
def test_an_arm_is_known_wherever_it_goes_and_another_in_its_place_is_not(arms, expected):
    own = found(route(A, B, C), "set x = 1\n" + route(*arms))
    assert [own.get(f"file/1/in/{at}") for at in range(len(arms))] == [
        None if at is None else f"file/0/in/{at}" for at in expected
    ]


def test_a_comparison_is_known_in_a_new_group():
    own = found("require a > 1 and b > 2", "require b > 2 and (c == 0 or a > 10)")
    assert [own.get(f"file/0?{id}") for id in (".0", ".1.0", ".1.1")] == ["file/0?.1", None, "file/0?.0"]


def test_a_card_is_known_in_another_list():
    own = found("set x = 1\nto a", 'stage "s" {\n  set x = 1\n}\nto a')
    assert own == {"file/0/in/0": "file/0", "file/1": "file/1"}


def test_the_only_arm_is_not_taken_for_a_wholly_different_one():
    assert found(route(A), route(B)) == {"file/0": "file/0"}
