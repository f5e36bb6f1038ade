"""Gaps and overlaps, and the records that show them."""

from decimal import Decimal

import pytest

from tests.analysis.prove.proving import findings


def gap(text):
    (finding,) = findings(text, "gap", "undecided")
    return finding


@pytest.mark.parametrize(
    ("text", "example"),
    [
        ("input { n: number } route { when n > 100 to a when n <= 100 to b }", {"n": None}),
        ("input { n: number } route { when n > 100 to a when n < 100 to b }", {"n": 100}),
        ("route { when n >= 0.3 to a when n <= 0.2 to b }", {"n": Decimal("0.25")}),
        ("route { when n >= 250 to a when n < 200 to b }", {"n": 200}),
        ('case x on s { when "a" then 1 when "b" then 2 }', {"s": "other"}),
        ("case all x { when f then 1 }", {"f": False}),
        ("spawn x from each l case k { when x != -3 then 1 }", {"l": [-3]}),
        ("route { when a.b != 7 to a }", {"a": {"b": 7}}),
        ("route { when every i in items where i.n != 7 to a }", {"items": [{"n": 7}]}),
        ('input { d: date "%d.%m.%Y" } route { when d != "2026-03-05" to a }', {"d": "05.03.2026"}),
        (
            'input { t: moment } route { when t != "2026-03-05T10:00:00Z" to a }',
            {"t": "2026-03-05T10:00:00Z"},
        ),
        ('split s by "-" into a, b route { when a != "HW" or b != "7" to a }', {"s": "HW-7"}),
        ('route { when not (s starts with "a" and s ends with "z") to a }', {"s": "az"}),
        ("route { when m > 1 to a else { set k = 1 } } route { when n != 1 to b else to c }", None),
    ],
)
def test_the_example_of_a_gap_is_plain(text, example):
    assert [each.example for each in findings(text)] == ([example] if example else [])


def test_a_field_that_does_not_matter_is_left_out():
    text = (
        "input { n: number  m: number  s: text } route { when m > 1 to a else {} } route { when n != 5 to b }"
    )
    assert gap(text).example == {"n": 5}


def test_an_example_is_no_record_error_later_if_that_can_be_helped():
    assert gap('case x { when n != 5 then 1 } require s == "a"').example == {"n": 5, "s": "a"}
    assert gap("case x { when n != 5 then 1 } require x == 1").example == {"n": 5}


def test_arms_that_take_everything_leave_no_gap():
    assert (
        findings("input { n: number } route { when n > 1 to a when n <= 1 to b when n is null to c }") == []
    )
    assert findings("route { when s matches /a/ to a when s does not match /a/ to b }") == []


def test_a_record_error_is_no_gap():
    arms = "when n is null then 0 when 1 / n > 0 or n > 0 then 1 when n < 0 then 2"
    assert findings(f"input {{ n: number }} case x {{ {arms} }}") == []


def test_an_example_names_the_params_that_it_needs():
    assert gap("param p: number = 7 route { when n != p to a }").to_dict()["example"] == {"n": 7}
    finding = gap("param p: number route { when n != 7 or p != 3 to a }")
    assert (finding.example, finding.params) == ({"n": 7}, {"p": 3})


def test_arms_of_a_route_all_overlap():
    (finding,) = findings("route all {\nwhen n >= 5 to a\nwhen n < 5 to b\nwhen n == 7 to c\nelse to d }")
    assert (finding.diagnostic.code, finding.diagnostic.line, finding.example) == ("overlap", 4, {"n": 7})
    assert "the arm on line 2" in finding.diagnostic.message


def test_written_arms_of_which_the_first_wins_do_not_overlap():
    assert findings("route { when n > 5 to a when n > 1 to b else to c }") == []


ROWS = (
    "Region,Tier,When,Rate\nEU,gold,n > 100,1\nUS,gold,n > 0,2\nEU,gold,n > 50,3\nEU,gold,n > 200,4\nEU,,,5\n"
)


def of_table(folder, statement, rows=ROWS):
    (folder / "rates.csv").write_text(rows)
    found = findings(statement % 'using "rates.csv" { keys: Region, Tier  condition: When  value: Rate')
    return [
        (each.diagnostic.code, each.diagnostic.line) for each in found if each.diagnostic.file == "rates.csv"
    ]


def test_rows_of_a_case(folder):
    assert of_table(folder, "case x %s }") == [("overlap", 4), ("dead-arm", 5), ("overlap", 6)]


def test_a_hole_within_a_key_is_shown_before_an_unknown_key(folder):
    statement = 'case x using "rates.csv" { keys: Region  condition: When  value: Rate }'
    (folder / "rates.csv").write_text("Region,When,Rate\nEU,,1\nUS,n != 7,2\n")
    assert gap(statement).example == {"Region": "US", "n": 7}
    (folder / "rates.csv").write_text("Region,When,Rate\nEU,,1\n")
    assert gap(statement).example == {"Region": "other"}


def test_each_row_of_a_spawn_is_taken(folder):
    assert of_table(folder, "spawn x from m %s match: all }") == [
        ("overlap", 4),
        ("overlap", 5),
        ("overlap", 6),
    ]


def test_rank_decides_under_match_best(folder):
    rows = "Region,Tier,When,Rate\nEU,,n > 1,1\nEU,gold,,2\n,,Tier == 'gold' and Region == 'EU',3\n"
    assert of_table(folder, "spawn x from m %s match: best }", rows) == [("dead-arm", 4)]


def test_rows_of_other_keys_do_not_overlap(folder):
    rows = "Region,Tier,When,Rate\n" + "".join(
        f"R{n // 2},a,n {'<' if n % 2 else '>='} {n // 2},1\n" for n in range(400)
    )
    assert of_table(folder, "case x %s }", rows) == []


def test_overlaps_are_listed_only_so_far():
    found = findings("route all {" + "".join(f"\nwhen n > {n} to a" for n in range(55)) + "}", "overlap")
    assert len(found) == 50
    assert "not listed" in found[-1].diagnostic.hint
