import json
from decimal import Decimal

import pytest

import rulelang as api

OLD = """\
set vat = round(amount * 0.19, 2)
route { when amount > 1000 to review  when amount == 0 discard  else to standard }
"""
NEW = """\
require amount >= 0 else "a refund"
set vat = round(amount * (if country == "DE" then 0.2 else 0.19), 2)
route { when amount > 500 to review  else to standard }
"""
DATA = "id,amount,country\n1,100,DE\n2,600,US\n3,0,US\n4,-5,US\n5,abc,US\n6,2000.50,DE\n7,10,US\n"


@pytest.fixture
def diff(rulelang):
    def run(old, new, data, *flags, name="d.csv"):
        files = {"old.rules": old, "new.rules": new, name: data}
        done = rulelang("diff", "old.rules", "new.rules", name, "--format", "json", *flags, files=files)
        assert done.status in (0, 1), done.err
        found = json.loads(done.out, parse_float=Decimal)
        assert done.status == bool(found["changed"] or found["columns"])
        return found

    return run


def compared(old, new, *records, **context):
    return api.loads(old).diff(api.loads(new), records, **context)


def test_the_whole_text(rulelang):
    done = rulelang(
        "diff", "old.rules", "new.rules", "d.csv", files={"old.rules": OLD, "new.rules": NEW, "d.csv": DATA}
    )
    assert (done.status, done.err) == (1, "")
    assert done.out == EXPECTED


EXPECTED = """\
5 of 7 records in d.csv would change (71.4%).

Records that move
  standard → review: 1 record
      record 2  id "2", amount "600", country "US"
  nothing (discarded) → standard: 1 record
      record 3  id "3", amount "0", country "US"
  standard → errors: 1 record
      record 4  id "4", amount "-5", country "US"
                error: a refund

Records in each port
                       old  new  change
  review                 1    2      +1
  standard               4    3      -1
  errors                 1    2      +1
  nothing (discarded)    1    0      -1

Fields that change
  vat: 2 records
      record 1  19 → 20        id "1", amount "100", country "DE"
      record 6  380.1 → 400.1  id "6", amount "2000.50", country "DE"

How the totals shift
  vat  +21.95  the values that differ add up to 398.15 → 420.10

1 record fails under both the old and the new rules
  record 5  `amount`: "abc" is not a number
"""


def test_json(diff):
    found = diff(OLD, NEW, DATA)
    assert (found["read"], found["changed"], found["failing"]) == (7, 5, 1)
    assert found["moves"] == [
        {"from": "standard", "to": "review", "count": 1},
        {"from": "nothing", "to": "standard", "count": 1},
        {"from": "standard", "to": "errors", "count": 1},
    ]
    assert found["fields"] == [{"field": "vat", "count": 2}]
    assert [(each["field"], each["shift"]) for each in found["totals"]] == [("vat", Decimal("21.95"))]


def test_no_difference(rulelang):
    files = {"old.rules": OLD, "new.rules": "# the same\n" + OLD}
    done = rulelang("diff", "old.rules", "new.rules", "-", "--from", "csv", files=files, stdin=DATA)
    assert done.status == 0
    assert done.out.startswith("All 7 records would come out the same.")
    assert "1 record fails under both" in done.out


def test_both_have_the_same_now():
    assert not compared("set t = now", "set t = now + 0 seconds", *[{}] * 50)


def test_rules_that_read_other_fields_or_spell_them_otherwise(diff):
    data = "Report\n\nPaid Amount,Country\n 5 ,DE\n50,US\n1,2,3\n"
    old, new = (
        "set paid_amount = paid_amount * 2",
        'set `Paid Amount` = `Paid Amount` * (if country == "DE" then 2 else 3)',
    )
    found = diff(old, new, data)
    assert (found["read"], found["changed"], found["columns"]) == (3, 1, [])
    assert found["fields"] == [{"field": "Paid Amount", "count": 1}]
    assert found["examples"][0]["record"] == {"Paid Amount": "50", "Country": "US"}


def test_a_field_that_the_input_lacks(rulelang):
    files = {"old.rules": OLD, "new.rules": "set x = amont", "d.csv": DATA, "d.jsonl": '{"amount": 1}'}
    done = rulelang("diff", "old.rules", "new.rules", "d.csv", files=files)
    assert (done.status, done.out) == (2, "")
    assert "did you mean `amount`?" in done.err
    assert "did you mean `amount`?" in rulelang("diff", "old.rules", "new.rules", "d.jsonl").err


def test_each_param_goes_to_the_rules_that_have_it(diff, rulelang):
    old, new = "param a: number = 1  set x = a", "param b: number  set x = b"
    assert diff(old, new, "k\n1\n", "--param", "a=5", "--param", "b=5")["changed"] == 0
    assert diff(old, new, "k\n1\n", "--param", "b=5")["changed"] == 1
    assert rulelang("diff", "old.rules", "new.rules", "d.csv").status == 2
    assert rulelang("diff", "old.rules", "new.rules", "d.csv", "--param", "b=5", "--param", "c=1").status == 2


def test_each_side_has_its_own_settings(diff):
    found = diff('decimal "."  set x = n + 0', 'decimal ","  set x = n + 0', "n;k\n1,234;a\n7;b\n")
    assert found["totals"] == [
        {"field": "x", "old": 1234, "new": Decimal("1.234"), "shift": Decimal("-1232.766")}
    ]


@pytest.mark.parametrize(
    ("old", "new", "in_csv", "in_json"),
    [
        ("5", '"5"', 0, 1),
        ("1", "true", 1, 1),
        ("1.5", "fixed(1.5, 2)", 1, 1),
        ("null", '""', 0, 1),
        ("[1]", "[true]", 1, 1),
    ],
)
def test_values_differ_if_the_output_would(diff, old, new, in_csv, in_json):
    old, new = f"set x = {old}", f"set x = {new}"
    assert diff(old, new, "k\n1\n")["changed"] == in_csv
    assert diff(old, new, '{"k": 1}', name="d.jsonl")["changed"] == in_json


def test_other_columns_are_a_difference_of_the_port(diff):
    found = diff("set a = 1", "set a = 1  route { when k == 2 { set b = 1 } }", "k\n1\n")
    assert (found["changed"], found["columns"]) == (
        0,
        [{"port": "output", "old": ["k", "a"], "new": ["k", "a", "b"]}],
    )
    assert "in another order" in str(compared("keep a, b", "keep b, a", {"a": 1, "b": 2}))


def test_totals_are_exact():
    big = 10**40
    difference = compared("set x = n", "set x = n + 0.01", *[{"n": big + n} for n in range(300)])
    assert difference.shifts == {"x": 3}
    assert difference.to_dict()["totals"][0]["old"] == 300 * big + sum(range(300))


def test_codes_and_ids_have_no_total():
    difference = compared(
        'set c = "007"', 'set c = "008"  route { when id == 2 discard }', {"id": 1}, {"id": 2}
    )
    assert (difference.fields, difference.shifts) == ({"c": 1}, {})


def test_a_nested_field_goes_by_its_path():
    assert compared("", "set a.b = 2", {"a": {"b": 1, "c": 1}}).fields == {"a.b": 1}


def test_one_more_copy_is_one_move():
    old = "route all { when a > 0 to p  when a > 5 to r }"
    new = "route all { when a > 0 to q  when a > 0 to p  when a > 5 to r }"
    difference = compared(old, new, {"a": 1}, {"a": 9}, {"a": 0})
    assert (difference.changed, difference.moves, difference.fields) == (2, {("nothing", "q"): 2}, {})
    assert "more come out in q: 2 records" in str(difference)


@pytest.mark.parametrize("count", [3, 500])
def test_a_spawned_record_that_is_gone_does_not_shift_the_others(count):
    old = "spawn x from each ns  drop ns"
    difference = compared(old, old + "  route { when x == 1 discard }", {"ns": list(range(count))})
    assert (difference.moves, difference.fields, difference.shifts) == (
        {("output", "nothing"): 1},
        {},
        {"x": -1},
    )


def test_spawned_records_are_paired_by_likeness():
    one, two = 'when true then 1 with k = "a", l = "a"', 'when true then {} with k = "b", l = "b"'
    old = f"spawn x from n {{ {one} {two.format(2)} }}"
    assert compared(old, f"spawn x from n {{ {two.format(3)} {one} }}", {"n": 0}).fields == {"x": 1}
    swapped = compared(old, f"spawn x from n {{ {two.format(2)} {one} }}", {"n": 0})
    assert (swapped.changed, swapped.fields, swapped.to_dict()["reordered"]) == (1, {}, 1)


def test_a_record_that_spawned_many_moves_once():
    difference = compared("spawn x from a, b", 'reject "no"', {"a": 1, "b": 2})
    assert (difference.moves, difference.shifts) == ({("output", "errors"): 1}, {"x": -3})


def test_errors_under_each_policy():
    fails = 'require false else "a"'
    assert compared(fails, "on error discard " + fails, {}).moves == {("errors", "nothing"): 1}
    assert not compared("discard", "on error discard " + fails, {})
    assert compared(fails, 'reject "b"', {}).fields == {"_error": 1}
    stopping = compared(fails, "on error stop " + fails, {}, {})
    assert (stopping.changed, stopping.to_dict()["stops"]) == (2, 2)
    assert "stops the new rules: a" in str(stopping)


def test_the_report_stays_small_however_many_fields_change():
    records = ({"a": 1, f"k{n}": 1} for n in range(3000))
    difference = api.loads("").diff(api.loads("keep a"), records)
    assert (difference.changed, len(difference.fields)) == (3000, 1000)
    assert len(str(difference).splitlines()) < 70


def test_the_new_rules_come_first():
    with pytest.raises(TypeError, match="new rules"):
        api.loads("").diff([{}], api.loads(""))
