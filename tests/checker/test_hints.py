"""A likely mistake is answered with its cause."""

import pytest

YEARS = {"in.csv": "name,2014,2015\na,0,100\n"}
NESTED = {"in.jsonl": '{"type":"Feature","properties":{"mag":4.7,"time":1517966773840},"id":"q1"}\n'}
NO_MATCH = "spawn x from fields matching /^FY/"
SHARES = "spawn x from `2015` { when true then value * 0.8  when true then value * 0.15  balance: 0 }"


@pytest.mark.parametrize(
    ("rules", "command", "says"),
    [
        ("set x = `2015` / `2014`", "run r.rules in.csv", ": `2015` / `2014`: division by zero"),
        ("set x = sum(`2015`)", "run r.rules in.csv", "across records, write `total"),
        (SHARES, "run r.rules in.csv", "they add up to 95"),
        (NO_MATCH, "run r.rules in.csv", "no field matches /^FY/"),
        (NO_MATCH, "check r.rules --data in.csv", "no field of in.csv matches /^FY/"),
        (NO_MATCH, "check r.rules --data in.jsonl", "no field of in.jsonl matches /^FY/"),
        ("set x = properties.magg", "run r.rules in.jsonl", "did you mean `properties.mag`?"),
        ("to output", "run r.rules in.csv out", "write `-o out`"),
        ("to output", "check r.rules in.csv", "pass it with --data"),
        ("", "rnu", "did you mean `rulelang run`?"),
        ("", "help run", "did you mean `rulelang run --help`?"),
        ("", "init in.jsonl", "perhaps milliseconds since 1970"),
        ("set x = 1", "diff r.rules plain.rules in.jsonl", 'id "q1"'),
        (
            "route all { when true to a  when true to b }",
            "diff plain.rules r.rules in.csv",
            "was 1 in output;",
        ),
    ],
)
def test_a_hint(rulelang, rules, command, says):
    done = rulelang(*command.split(), files={"r.rules": rules, "plain.rules": "set x = 2", **YEARS, **NESTED})
    assert says in done.out + done.err


@pytest.mark.parametrize(
    ("data", "typed", "says"),
    [
        ("in.csv", "2015 > 1000", "in backticks: `2015`"),
        ("in.jsonl", "mag", "did you mean `properties.mag`?"),
    ],
)
def test_a_hint_in_the_repl(rulelang, data, typed, says):
    assert says in rulelang("repl", "--data", data, files=YEARS | NESTED, stdin=typed).err
