"""Comparisons that give one answer for every record."""

import pytest


@pytest.mark.parametrize(
    ("rules", "name", "status"),
    [
        ('set x = a != ""', "in.csv", 2),
        ('set x = a != ""', "in.jsonl", 0),
        ('set x = a == "" or a is null', "in.csv", 0),
        ('set x = (a ?? "") == ""', "in.csv", 0),
        ('set a = a ?? ""  set x = a == ""', "in.csv", 0),
        ("""set x = "a" = 'b'""", "in.csv", 2),
        ('input { a: text }  set x = "a" == "b"', "in.csv", 2),
        ('set x = "a" == "b"', "in.csv", 0),
    ],
)
def test_a_comparison_that_cannot_tell_records_apart_is_refused(run, rules, name, status):
    assert run(rules, name, "a,n\n,1\n" if name == "in.csv" else '{"a":""}\n').status == status
