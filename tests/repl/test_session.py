"""Expressions and statements, from a pipe."""

import json

import pytest

from rulelang.analysis import sample, sample_run


@pytest.mark.parametrize(
    ("entry", "answer"),
    [
        ("amount * 2", "25 : number"),
        ("id", '"001" : text'),
        ("date(paid_date) + 1 day", '"2026-03-02" : date'),
        ("[1.50, 2]", "[1.5,2] : list of number"),
        ('"a" == "a"', "true : boolean"),
        ("1 +\n2", "3 : number"),
        ("(true\n? 1\n:2)", "1 : number"),
        ("# only a comment\n\n1 # and more", "1 : number"),
    ],
)
def test_an_expression_shows_its_value_and_type(repl, entry, answer):
    done = repl(entry)
    assert (done.out, done.err) == (answer + "\n", "")


def test_a_condition_says_where_it_holds_and_where_it_fails(repl):
    assert repl("amount > 100").out.splitlines()[:5] == [
        "false : boolean, for record 1",
        "holds for 2 of 4 records",
        "  #   id  amount  country  Paid Date",
        "  2  002    2500  US       2026-03-02",
        "  3  003     640  FR       null",
    ]
    assert 'record 4 fails: `amount`: "tbd"' in repl("amount > 100").out


def test_a_statement_shows_its_effect_and_joins_the_program(repl):
    done = repl("case size {", '  when amount > 100 then "big"', "", '  else "small"', "}", "upper(size)")
    assert done.out.splitlines()[:9] == [
        "  #  amount  size",
        "  1   12.50  small",
        "  2    2500  big",
        "  3     640  big",
        "",
        "  taken  arm",
        '      2  when amount > 100 then "big"',
        '      1  else "small"',
        "of 4 records: 3 go on, 1 fails",
    ]
    assert done.out.endswith('"SMALL" : text\n')


def test_lets_params_and_declared_types_are_in_scope(repl):
    rules = ("input { amount: number }", "param rate: number = 2", "let twice = amount * rate")
    done = repl(*rules, "twice + 1", "amount", arguments=("--data", "orders.csv", "--param", "rate=4"))
    assert done.out.endswith("50 : number\n51 : number\n12.5 : number\n")


def test_records_that_have_left_are_not_counted(repl):
    done = repl('route { when country == "DE" to de }', "id is not null", "1 + 1", "route { else to de }")
    assert "of 4 records: 2 to de, 2 go on" in done.out
    assert "holds for 2 of the 2 records at this point, from 4 records" in done.out
    assert "2 : number" in done.out
    assert "of the 2 records at this point, from 4 records: 2 to de" in done.out
    assert "record 1 does not get this far: it goes to de" in done.err


def test_spawned_records_are_each_counted(repl):
    done = repl(
        "set parts = [1, 2, 3]", "spawn part from each parts", "part", "route { when part == 2 discard }"
    )
    assert "1, 2, 3 : number" in done.out
    assert "of the 12 records at this point, from 4 records: 8 go on, 4 discarded" in done.out


def test_statements_join_above_an_ending_and_a_new_ending_replaces_it(repl):
    rules = '# the end\nto output\n\ntest "t" { given {} expect errors }\n'
    done = repl(
        "set a = 1",
        "a",
        "route { else to other }",
        ":list",
        arguments=("r.rules", "--data", "orders.csv"),
        files={"r.rules": rules},
    )
    listed = [line[5:] for line in done.out[done.out.index("  1  set") :].splitlines()]
    assert listed == ["set a = 1", "", "route { else to other }", "", 'test "t" { given {} expect errors }']
    assert "1 : number" in done.out
    assert "this takes the place of `to output`" in done.err


def test_a_typed_test_is_run(repl):
    done = repl(
        "set a = 1", 'test "good" { given {} expect output {a: 1} }', 'test "bad" { given {} expect nothing }'
    )
    assert (done.out.count("✓ good"), done.out.count("✗ bad")) == (1, 1)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("1 +* 2", "error[syntax]"),
        ("1 +\n", "expected a value"),
        ("rout { else to a }", "did you mean `route`?"),
        ("route {\n when ) to a\n else to b\n}", "error[syntax]"),
        ("round(1,\n:type 1", "never closed"),
        ("set x = amont", "did you mean `amount`?"),
        ("set x = lowr(id)", "--> <typed>:1:9"),
        ("id + lowr(id)", "--> <typed>:1:6"),
        ("1 / 0", "division by zero"),
        ("number(country)", '"DE" is not a number'),
        ("param p: number", "has no value"),
        ('include "gone.rules"', "cannot read `gone.rules`"),
        ("(" * 5000 + "1" + ")" * 5000, "limit"),
        ("\x00", "error[syntax]"),
    ],
    ids=lambda value: value[:20].strip("\0"),
)
def test_a_mistake_is_told_once_and_changes_nothing(repl, mistake, message):
    done = repl(mistake, ":list")
    assert message in done.err
    assert done.err.count("error") == 1
    assert (done.status, done.out.splitlines()[-1]) == (0, "there are no statements yet")


def test_a_block_that_the_input_leaves_open(repl):
    assert "never closed" in repl("route {", "when true to a").err


def test_slips_that_are_no_errors_get_a_note(repl):
    assert "start with `set`" in repl('country = "FR"').err
    assert "every field is null" in repl("amount", arguments=()).err
    assert (
        "did you mean `home.city`?"
        in repl(':record {"home": {"city": "Oslo"}}', "home.citty", arguments=()).err
    )


def test_tables_fit_the_screen_and_keep_the_named_fields(repl):
    record = {f"field{n}": "漢" * 50 for n in range(100)} | {"deep": {"er": {"n": 5}}, "bell": "\x1b[2J\na"}
    done = repl(
        "deep.er.n > 1 and bell is not null",
        arguments=("--data", "w.jsonl"),
        files={"w.jsonl": json.dumps(record)},
    )
    heading, row, rest = done.out.splitlines()[3:]
    assert heading.split() == ["#", "field0", "deep.er.n", "bell"]
    assert len(row) + row.count("漢") < 80
    assert row.endswith("5  \ufffd[2J\\na")
    assert rest == "  and 99 more fields"


def test_of_large_data_it_takes_the_first_records_and_says_so(repl):
    count = sample.MOST_RECORDS + 50
    files = {"n.csv": "n\n" + "".join(f"{n}\n" for n in range(1, count + 1))}
    done = repl(
        "n > 9990",
        f":record {count}",
        "n",
        f":record {count + 1}",
        arguments=("--data", "n.csv"),
        files=files,
    )
    assert done.out.startswith("n.csv: the first 10,000 records, 1 field\n")
    assert "holds for 10 of the first 10,000 records" in done.out
    assert f'"{count}" : text' in done.out
    assert "ends before record 10,051" in done.err


def test_heavy_records_and_slow_rules_shorten_the_sample(repl, monkeypatch):
    monkeypatch.setattr(sample_run, "TIME_LIMIT_SECONDS", -1)
    assert "holds for 1 of the first 1 record" in repl("id is not null").out
    monkeypatch.setattr(sample, "_MOST_WEIGHT", 400)
    assert repl().out.startswith("orders.csv: the first 2 records")


def test_rows_that_cannot_be_read_are_records_that_fail(repl):
    done = repl(
        "a",
        ":run",
        ":explain",
        ":fields",
        arguments=("--data", "bad.jsonl"),
        files={"bad.jsonl": 'oops\n{"a": 1}\n'},
    )
    assert "record 1 does not get this far: it fails: this is not a JSON object" in done.err
    assert "of 2 records: 1 to output, 1 fails" in done.out


def test_a_real_pipe_with_a_byte_order_mark_and_crlf(rulelang):
    done = rulelang(
        "repl", "--now", "2026-06-01T00:00:00Z", stdin="\ufeffupper('é')\r\nyear(now)\r\n:quit\r\n1\r\n"
    )
    assert (done.status, done.out, done.err) == (0, '"É" : text\n2026 : number\n', "")


def test_the_bare_command_prints_the_help_on_a_pipe(rulelang):
    done = rulelang(stdin="1 + 1")
    assert (done.status, done.out) == (0, rulelang("--help").out)
