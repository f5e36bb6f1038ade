import pytest

from tests.tables.conftest import diagnostics, table

RULES = 'case Hit using "t.csv" { tests: X  value: V }'


@pytest.mark.parametrize(
    ("cell", "fix"),
    [
        ("'GB','US'", "double quotes, as in"),
        ("GB','US'", "double quotes, as in"),
        ("‘GB’", "double quotes, as in"),
        ("10 - 3", "[3..10]"),
        ("10–20", "[3..10]"),
        ("1 to 5", "[3..10]"),
        ("between 1 and 5", "[3..10]"),
        ("18-25", "[18..25]"),
        ("> 2 * 5", "no arithmetic"),
        ("65+", ">= 65"),
        ("gold or silver", "commas"),
        ("gold; silver", "commas"),
        ("not gold", 'not("A")'),
        ("61*", "no wildcards"),
        ("30%", "0.3"),
    ],
)
def test_what_is_not_understood_is_a_fault_and_quotes_make_it_text(run, cell, fix):
    (fault,) = diagnostics(RULES, table(["X", "V"], [cell, "y"]))
    assert (fault.code, fault.line) == ("bad-cell", 2)
    assert fix in fault.hint
    done = run(RULES, table(["X", "V"], [f'"{cell}"', "y"]), table(["X"], [cell], ["5"]), "--to", "jsonl")
    assert ['"Hit":"y"' in line for line in done.out.splitlines()] == [True, False]


@pytest.mark.parametrize(
    "cell",
    [
        "O'Brien",
        "R&D",
        "A+",
        "C++",
        "2026-01",
        "A-1",
        "01-02",
        "New York",
        "n/a",
        "Notary",
        "Trinidad and Tobago",
    ],
)
def test_an_ordinary_word_is_text(run, cell):
    done = run(RULES, table(["X", "V"], [cell, "y"]), table(["X"], [cell]))
    assert done.out.endswith(",y\n")


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ('"≥ 65"', "≥ 65"),
        ('"a “b” c"', "a “b” c"),
        ("“≠ 1”, “b”", "≠ 1"),
        (r'"a\tb"', "a\tb"),
        (r'"a\u00a0b"', "a\xa0b"),
        (r'"5\" disk"', '5" disk'),
        (r'"C:\\new"', r"C:\new"),
        (r'"C:\data"', r"C:\data"),
        ("≥ 65", "65"),
    ],
)
def test_quoted_text_keeps_its_characters_and_has_escapes(run, cell, text):
    done = run(RULES, table(["X", "V"], [cell, "y"]), table(["X"], [text]))
    assert done.out.endswith(",y\n")
