import pytest

from tests.helpers import summary


def test_a_key_that_differs_only_in_its_spaces_is_a_near_miss(both):
    found = ["Web      Order", "Acme\xa0Ltd", "AB12", "Acme Ltd\u200b"]
    files = {
        "in.csv": "\n".join(["p", *found, "Other Ltd"]),
        "t.csv": "p,v\nWeb Order,a\nAcme Ltd,b\nAB 12,c\n",
    }
    both('case v using "t.csv" { keys: p  value: v }', files)
    assert {each["found"] for each in summary()["tables"][0]["near_misses"]} == set(found)


@pytest.mark.parametrize(
    ("cell", "found"),
    [
        ("AB1", "ab1"),
        ("ab1", "AB1"),
        ("AB1", "Ab1"),
        ("12", "012"),
        ("012", "12"),
        ("12", "12.0"),
        ("A1", "A 1"),
        ("SS", "ß"),
    ],
)
def test_a_near_miss_among_bare_codes(both, cell, found):
    both(
        'case v using "t.csv" { keys: p  value: v }',
        {"in.csv": f"p\n{found}\n77\n", "t.csv": f"p,v\n{cell},a\n"},
    )
    assert [each["found"] for each in summary()["tables"][0]["near_misses"]] == [found]


def test_the_commonest_of_many_missed_keys_come_first_and_then_the_first_in_order(both):
    keys = [f"x{n * 7 % 12_000:05}" for n in range(12_000)] + ["x11999", "x11999", "x05000"]
    both(
        'case v using "t.csv" { keys: p  value: v }',
        {"in.csv": "\n".join(["p", *keys]), "t.csv": "p,v\na,b\n"},
    )
    missed = [(each["keys"]["p"], each["count"]) for each in summary()["tables"][0]["unmatched_keys"]]
    assert missed == [("x11999", 3), ("x05000", 2), ("x00000", 1), ("x00001", 1), ("x00002", 1)]
