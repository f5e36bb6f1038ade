import pytest


@pytest.mark.parametrize(
    ("expression", "stored"),
    [
        ("1500.5 * 0.19", 285.095),
        ("100 / 3", 33.3333333333333),
        ("9007199254740993", 9007199254740993),
        ("12345678901234567.89", "12345678901234567.89"),
        ('"007"', "007"),
        ("true", 1),
        ('date("2026-03-05")', "2026-03-05"),
        ('[1.5, "a"]', '[1.5,"a"]'),
    ],
)
def test_what_a_new_column_holds(lite, run, expression, stored):
    done = run(f"set b = {expression}", "in.csv", "a\n1\n", "-o", "shop.db")
    assert repr(lite("SELECT b FROM output")) == repr([(stored,)])
    assert ("stored as text" in done.err) == (expression == stored)


def test_a_number_of_the_data_is_never_rounded(lite, run):
    run("input { a: number }", "in.csv", "a\n0.12345678901234567891\n", "-o", "shop.db")
    assert lite("SELECT a FROM output") == [("0.12345678901234567891",)]


@pytest.mark.parametrize(
    ("type", "cell", "stored"),
    [
        ("DECIMAL", "1.50", 1.5),
        ("DECIMAL", "12345678901234567.89", None),
        ("INTEGER", "007", None),
        ("REAL", "9007199254740993", None),
        ("DATE", "2026-03-05", "2026-03-05"),
        ("TEXT", "007", "007"),
    ],
)
def test_what_a_column_would_change_is_a_record_error(lite, run, type, cell, stored):
    lite(f"CREATE TABLE output (a {type})")
    run("to output", "in.csv", f"a\n{cell}\n", "-o", "shop.db", "--append")
    assert lite("SELECT a FROM output") == ([] if stored is None else [(stored,)])
    assert lite("SELECT a FROM errors") == ([(cell,)] if stored is None else [])


def test_a_table_cannot_drop_a_record_by_its_own_rule_for_conflicts(lite, run):
    lite("CREATE TABLE output (a UNIQUE ON CONFLICT IGNORE)")
    assert run("to output", "in.csv", "a\n1\n1\n", "-o", "shop.db", "--append").status == 1
