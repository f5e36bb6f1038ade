import csv
import json
from pathlib import Path

import polars as pl
import pytest

import rulelang as api

TABLE = {"t.csv": "K,V\na,1\nb,2\n,3\nb,4\n"}


def records(name="out/output.csv"):
    return list(csv.DictReader(Path(name).read_text().splitlines()))


@pytest.mark.parametrize(
    ("rules", "trails"),
    [
        ("set x = 1", ["", ""]),
        ('case x {\nwhen K == "a" then 1\n}', ["2", ""]),
        ('case x {\nwhen K == "a" then 1\nelse 2\n}\nkeep x', ["2", "3"]),
        ("case all x {\nwhen n > 0 then 1\nwhen n > 1 then 2 with y = 1\n}", ["2", "2 > 3"]),
        ('case x using "t.csv" { keys: K  value: V  where: n > 0 }', ["t:2", "t:3"]),
        ('case x using "t.csv" { keys: K  value: V  match: best }', ["t:2", "t:3"]),
        ('case all x using "t.csv" { keys: K  value: V }', ["t:2 > t:4", "t:3 > t:4 > t:5"]),
        ('case x using "t.csv" { keys: K  value: V  where: n > 1\nelse 0 }', ["2", "t:3"]),
        ("spawn x from n", ["", ""]),
        (
            "spawn x from n {\nwhen value > 0 then 1\nwhen value > 1 then 2\nparent: keep }",
            ["", "2", "", "2", "3"],
        ),
        ('spawn x from n using "t.csv" { keys: K  weight: V }', ["t:2", "t:4", "t:3", "t:4", "t:5"]),
        ("route all {\nwhen n > 0 to output\nwhen n > 1 to output\n}", ["2", "2", "3"]),
        (
            "route {\nwhen n > 1 { case x {\nwhen true then 1 } }\n}\ncase y {\nwhen true then 1 }",
            ["6", "2 > 3 > 6"],
        ),
        ("spawn x from each [1, 2]\nroute {\nwhen x == 1 { set y = 1 }\n}", ["3", "", "3", ""]),
    ],
)
def test_each_record_has_its_own_arms_in_order(both, rules, trails):
    done = both(rules, {"in.csv": "K,n\na,1\nb,2\n", **TABLE}, "-o", "out", "--trace")
    assert "handed over 0" in done.err
    assert [each["_rules"].replace("r.rules:", "").replace("t.csv", "t") for each in records()] == trails


@pytest.mark.parametrize("format", ["csv", "jsonl", "json", "parquet", "xlsx"])
def test_the_fields_come_last_and_an_earlier_trace_is_kept(rulelang, both, format):
    rules = "route {\nwhen n > 1 to output\nelse { set late = 1  to output }\n}"
    both(rules, "n\n1\n2\n", "-o", f"out/one.{format}", "--trace")
    both(
        rules, {f"in.{format}": Path(f"out/one.{format}").read_bytes()}, "-o", f"out/two.{format}", "--trace"
    )
    done = rulelang("run", "plain.rules", f"out/two.{format}", "--to", "csv", files={"plain.rules": "to o"})
    version = api.load("r.rules").version
    assert done.out.splitlines()[::2] == [
        "n,late,__file,__row,__version,__rules,_file,_row,_version,_rules",
        f"2,,in.csv,2,{version},r.rules:2,in.{format},2,{version},r.rules:2",
    ]


def test_rows_count_in_each_input_over_batches_and_records_that_fall_back(both, small_batches):
    many = "n\n" + "".join(f"{'9' * 45 if row % 100 == 0 else row}\n" for row in range(1, 900))
    files = {"in1.csv": "n\n1\n", "in2.csv": "n\n1\n2\n", "in,3.csv": many}
    both("route {\nwhen n + 1 > 2 to output\nelse discard }", files, "-o", "out", "--trace")
    assert [(each["_file"], int(each["_row"]), each["_rules"]) for each in records()] == [
        ("in2.csv", 2, "r.rules:2"),
        *(("in,3.csv", row, "r.rules:2") for row in range(2, 900)),
    ]


def test_each_step_of_an_allocation_adds_its_row(both):
    options = "steps: Step  keys: From = Unit  weight: Share  copy: To as Unit"
    rules = f'spawn Cost from Cost using "s.csv" {{ {options} }}'
    table = "Step,From,To,Share\n2,HR,Shop,1\n1,IT,HR,1\n1,IT,Shop,1\n"
    both(rules, {"in.csv": "Unit,Cost\nIT,10\nShop,1\n", "s.csv": table}, "-o", "out", "--trace")
    assert [each["_rules"] for each in records()] == ["s.csv:3 > s.csv:2", "s.csv:4", ""]


def test_repeats_are_traced_and_totals_and_errors_are_not(both):
    rules = "require n > 0  port output { unique: n }  total t from output { rows = count() }"
    both(rules, "n\n1\n1\n0\n", "-o", "out", "--trace")
    assert [each["_row"] for each in records("out/duplicates.csv")] == ["2"]
    assert (list(records("out/t.csv")[0]), list(records("out/errors.csv")[0])) == (
        ["rows"],
        ["n", "_error", "_rule", "_file", "_row"],
    )


def test_a_corrected_errors_file_is_traced_as_any_input(both):
    both("require n > 0", "n\n1\n0\n", "-o", "out", "--trace")
    fixed = Path("out/errors.csv").read_text().replace("\n0,", "\n5,")
    both("require n > 0", {"in_fixed.csv": fixed}, "-o", "out", "--trace")
    assert [[*each.values()][:3] for each in records()] == [["5", "in_fixed.csv", "1"]]


def test_a_field_of_the_same_name_is_neither_lost_nor_hidden_from_the_rules(both):
    lines = {"in.jsonl": '{"_row":7}\n{"a":1}\n'}
    done = both('set _rules = "mine"  set seen = _row', lines, "--trace")
    first = json.loads(done.out.splitlines()[0])
    assert [first[name] for name in ("__row", "seen", "__rules", "_row", "_rules")] == [7, 7, "mine", 1, ""]


@pytest.mark.parametrize("engine", ["interpreter", "columnar"])
def test_from_python(engine):
    rules = api.loads("route {\nwhen n > 1 to big\n}")
    found = rules.run(pl.DataFrame({"n": [1, 2]}), trace=True, engine=engine).ports["big"]
    assert found.rows() == [(2, "<data>", 2, rules.version, "<rules>:2")]
    assert rules.run([{"n": 1}, {"n": 2}], trace=True, engine=engine).ports["big"] == found.to_dicts()


def test_appending_needs_the_same_choice_each_time(run):
    assert run("to o", "in.csv", "n\n1\n", "-o", "out", "--append", "--trace").status == 0
    assert "pass --trace in every run" in run("to o", "in.csv", "n\n1\n", "-o", "out", "--append").err
