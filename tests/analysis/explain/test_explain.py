import json

import pytest

import rulelang as api

RULES = """\
input { id: text  amount: number  country: text  email: text }
param limit: number = 1000
case tier { when amount >= 2000 then "gold"  else "plain" }
route {
  when amount > limit and (email is empty or email ends with ".test") to review
  when country != "DE" discard
  else to eu
}
"""
DATA = "ID,Amount,country,email\n1,20, DE ,a@b.c\n\n2,1500.00,US,\n3,abc,US,\n4,5\n5,7,US,\n"
FILES = {"r.rules": RULES, "d.csv": DATA}


def explained(rules, record, **context):
    return api.loads(rules, **context).explain(record, now="2026-06-01T00:00:00Z")


def lines(explanation):
    return [" ".join(line.split()) for line in str(explanation).splitlines()]


def has(explanation, *wanted):
    """Whether lines that end in these stand in this order."""
    remaining = iter(lines(explanation))
    return all(any(line.endswith(text) for line in remaining) for text in wanted)


def test_the_whole_text(rulelang):
    done = rulelang("explain", "r.rules", "d.csv", "--record", 2, files=FILES)
    assert (done.status, done.err) == (0, "")
    assert done.out == EXPECTED


EXPECTED = """\
Record 2 of d.csv goes to review.

It came in as
  id       "2"        from the column `ID`
  amount   "1500.00"  read as the number 1500; from the column `Amount`
  country  "US"
  email    null

Its way through r.rules   ✓ true   ✗ false   · not evaluated
  3  case tier
       ✗ when amount >= 2000   amount is 1500
       ✓ else
       tier = "plain"
  4  route
  5    ✓ when all of
         ✓ amount > limit      amount is 1500
                               limit is 1000
         ✓ any of
           ✓ email is empty    email is null
           · email ends with ".test"
         to review
  6    · when country != "DE"
  7    · else

It comes out in review, with
  tier  "plain"
"""


def test_json_has_the_tree_and_the_result(rulelang):
    found = json.loads(
        rulelang("explain", "r.rules", "d.csv", "--record", 2, "--format", "json", files=FILES).out
    )
    assert (found["row"], found["error"]) == (2, None)
    record = {"ID": "2", "Amount": "1500.00", "country": "US", "email": None, "tier": "plain"}
    assert found["outputs"] == [{"port": "review", "record": record}]
    assert {"name": "amount", "value": "1500.00", "read_as": "number", "read": 1500} in found["values"]
    arms = found["steps"][1]["steps"]
    assert [(arm["rule"], arm["result"]) for arm in arms] == [
        ("r.rules:5", "true"),
        ("r.rules:6", "not evaluated"),
        ("r.rules:7", "not evaluated"),
    ]
    assert arms[0]["steps"][0]["values"] == [
        {"name": "amount", "value": 1500},
        {"name": "limit", "value": 1000},
    ]


def test_record_numbers_are_those_of_the_errors_file(rulelang, folder):
    rulelang("run", "r.rules", "d.csv", "-o", "out", "--to", "jsonl", files=FILES)
    errors = [json.loads(line) for line in (folder / "out/errors.jsonl").read_text().splitlines()]
    assert len(errors) == 2
    for error in errors:
        done = rulelang("explain", "r.rules", "d.csv", "--record", error["_row"], "--format", "json")
        assert done.status == 0
        assert json.loads(done.out)["error"] == {
            "cause": error["_error"],
            "rule": error["_rule"],
            "policy": "send",
        }


def test_an_errors_file_is_explained_as_it_would_run(rulelang):
    rulelang("run", "r.rules", "d.csv", "-o", "out", files=FILES)
    done = rulelang("explain", "r.rules", "out/errors.csv", "--where", "id == 3")
    assert '"abc" is not a number' in done.out
    assert "_error" not in done.out


@pytest.mark.parametrize(
    ("where", "row"),
    [
        ('country == "DE"', 1),  # without its padding
        ('amount == "1500"', 2),  # as a number, since it is declared one
        ("Amount > limit", 2),  # the file's spelling, and a param
        ('id == "3"', 3),  # though another of its fields cannot be read
        ('amount == "abc"', 3),
        ("amount < 10", 5),  # past records for which it cannot be decided
    ],
)
def test_where_sees_fields_as_the_rules_do(rulelang, where, row):
    done = rulelang("explain", "r.rules", "d.csv", "--where", where, files=FILES)
    assert done.out.startswith(f"Record {row} of d.csv ")


def test_where_reads_a_declared_format_and_a_column_that_the_rules_do_not(rulelang):
    files = {
        "r.rules": 'input { due: date "%d.%m.%Y" }',
        "d.csv": "Order ID,due\n a ,01.02.2026\n b ,01.03.2026\n c ,02.03.2026\n",
    }
    where = 'due > "2026-02-15" and order_id != "b"'
    assert rulelang("explain", "r.rules", "d.csv", "--where", where, files=files).out.startswith("Record 3 ")


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ([], 2, "either --record N or --where COND"),
        (["--record", 1, "--where", "true"], 2, "either --record N or --where COND"),
        (["--record", 0], 2, "--record"),
        (["--record", 6], 1, "d.csv has 5 records, so there is no record 6"),
        (["--where", "amount >"], 2, "error[syntax]"),
        (["--where", "amount + 1"], 2, "needs a condition"),
        (["--where", "cuntry == 1"], 2, "did you mean `country`?"),
        (["--where", "amount > 9999"], 1, "cannot be decided for record 3"),
    ],
)
def test_no_record_to_explain(rulelang, flags, status, message):
    done = rulelang("explain", "r.rules", "d.csv", *flags, files=FILES)
    assert (done.status, done.out) == (status, "")
    assert message in done.err


def test_standard_input_and_flags(rulelang):
    flags = ["--where", "id == 2", "--param", "limit=5000", "--from", "csv", "--decimal", "."]
    done = rulelang("explain", "r.rules", "-", *flags, files=FILES, stdin=DATA)
    assert done.out.startswith("Record 2 of <stdin> is discarded.")


@pytest.mark.parametrize(
    ("condition", "value", "fact"),
    [
        ("x > 5", "1,234.50", 'x is "1,234.50", read as the number 1234.50'),
        ("x == 5", "5", 'x is "5", read as a number'),
        ('x == "5"', "5", 'x is "5"'),
        ("x in [1, 2]", "02", 'x is "02", read as the number 2'),
        ("x < now", 1772698200, "x is 1772698200, read as the moment 2026-03-05T08:10:00Z"),
        ('x between "2026-01-01" and "2026-12-31"', "5 Mar 2026", "read as the date 2026-03-05"),
        ("x", "Yes", 'x is "Yes", read as true'),
        ("x + 1 > 0", " ", 'x is " ", read as null'),
        ("x < now - 2 days", None, "now - 2 days is 2026-05-30T00:00:00Z"),
        ("x.y[0] == 1", {"y": [1]}, "x.y[0] is 1"),
    ],
)
def test_how_a_value_was_read(condition, value, fact):
    assert has(explained(f"route {{ when {condition} to p }}", {"x": value}), fact)


def test_a_loop_shows_the_item_that_decided():
    explanation = explained("require any n in ns where n > 40", {"ns": list(range(100))})
    assert has(explanation, "✗ item 1: n > 40 n is 0", "38 more items: false", "✓ item 42: n > 40 n is 41")


@pytest.mark.parametrize(
    ("policy", "verdict"),
    [("send", "goes to errors."), ("discard", "is discarded on an error."), ("stop", "stops the run.")],
)
def test_an_error_is_shown_where_it_came_about(policy, verdict):
    rules = f'on error {policy}\nstage "s" {{ route {{ when a > 0 and 1 / b > 0 to p }} }}'
    explanation = explained(rules, {"a": 1, "b": 0})
    assert explanation.error == "`1 / b`: division by zero"
    assert has(
        explanation, verdict, 'stage "s"', "! when all of", "✓ a > 0 a is 1", "It fails at <rules>:2 (s)"
    )


def test_each_copy_and_each_spawned_record_has_its_own_path():
    rules = """
    route { when true { spawn x from a, b { when value > 1 then value * 2  parent: keep } } }
    route all { when x > 0 { set y = x + 1  to p }  when true to q }
    """
    assert has(
        explained(rules, {"a": 1, "b": 2}),
        "the record itself goes on",
        "✗ when x > 0 x is null",
        "to q",
        "from a value is 1",
        "no arm holds, so nothing is spawned",
        "from b value is 2",
        "new record 1",
        "x = 4",
        "y = 5",
        "to p",
        "to q",
    )


def test_balanced_records_show_the_values_that_they_got():
    rules = "spawn x from a { balance: 0  when true then value / 2  when true then value / 2 }"
    assert has(explained(rules, {"a": 5}), "new record 1", "x = 3", "new record 2", "x = 2")


def test_thousands_of_spawned_records_stay_readable():
    rules = "spawn x from each ns  route { when x == 999 to rare }"
    explanation = explained(rules, {"ns": list(range(2000))})
    assert len(lines(explanation)) < 100
    assert has(explanation, "new record 1,000", "to rare", "2,000 new records in all")


def test_the_spawned_record_that_fails_is_shown_however_late():
    explanation = explained("spawn x from each ns  set y = 1 / x", {"ns": [1] * 500 + [0]})
    assert has(explanation, "new record 501", "x = 0", "! `1 / x`: division by zero")


def test_any_number_of_spawns_in_a_row():
    explanation = explained("spawn a from a\n" * 300, {"a": 1})
    assert len(explanation.outputs) == 1
    assert has(explanation, "nested too deeply to show")


def test_a_large_table_shows_the_row_that_matched(folder):
    rows = "".join(f"{n % 100},amount < {n},{n}\n" for n in range(10_000))
    (folder / "t.csv").write_text("K,When,V\n" + rows)
    rules = api.loads("""
        case a using "t.csv" { condition: When  value: V }
        case b using "t.csv" { keys: K  condition: When  value: V }
    """)
    explanation = rules.explain({"K": "7", "amount": 5000})
    assert len(lines(explanation)) < 45
    assert has(
        explanation,
        "4,996 more rows: false",
        "✓ row 5003 when amount < 5001 amount is 5000",
        '100 of 10,000 rows fit the keys K is "7"',
        "✓ row 5009 (7) when amount < 5007 amount is 5000",
    )
    assert has(rules.explain({"K": "007", "amount": 1}), "only by leading zeros", "no row holds")


def test_lines_of_an_included_file_name_it(folder):
    (folder / "common.rules").write_text("\nset a = 1")
    assert has(explained('include "common.rules"\nto p', {}), "common.rules:2 set a = 1", "2 to p")


def test_data_cannot_steer_the_terminal_or_forge_a_line(rulelang):
    files = {"r.rules": "to p", "d.jsonl": json.dumps({"a\nb\x1b[2J": "\x1b[31m\n\ud800\x9b"})}
    out = rulelang("explain", "r.rules", "d.jsonl", "--record", 1, files=files).out
    assert "\x1b" not in out and "\x9b" not in out
    assert out.split("It came in as\n")[1].split("\n")[1] == ""
