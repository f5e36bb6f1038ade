"""Tables as people lay them out: bands, unary tests, patterns and weights."""

import io
import json
from decimal import Decimal
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rulelang as package
from tests.columnar.compare import same_on_both
from tests.helpers import records, workbook


@pytest.fixture
def results(rulelang):
    """The field `x` of each record that comes out, on both engines."""

    def run(statement, options, table, data):
        files = {"r.rules": f'{statement} using "t.csv" {{ {options} }}', "in.csv": data, "t.csv": table}
        done = same_on_both(rulelang, "r.rules", "in.csv", "--to", "jsonl", files=files)
        assert done.status < 2, done.err
        return [each["x"] for each in records(done.out)]

    return run


def codes(rulelang, statement, options, table):
    files = {"r.rules": f'{statement} using "t.csv" {{ {options} }}', "t.csv": table}
    return [
        each["code"] for each in json.loads(rulelang("check", "r.rules", "--format", "json", files=files).out)
    ]


@pytest.mark.parametrize(
    ("test", "passing", "failing"),
    [
        (">= 100", "100", "99.9"),
        ("[1..100)", "1", "100"),
        ("]1..100]", "100", "1"),
        ('"A","B"', "B", "b"),
        ("gold, silver", "silver", "bronze"),
        ('not("A")', "B", "A"),
        ('< date("2026-01-01")', "2025-12-31", "2026-01-01"),
        ("5", "5.0", "6"),
        ("< 0, > 10", "11", "5"),
    ],
)
def test_a_unary_test(results, test, passing, failing):
    cell = '"' + test.replace('"', '""') + '"'
    assert results(
        "case x", "tests: a  value: V", f"a,V\n{cell},yes\n-,no\n", f"a\n{passing}\n{failing}\n"
    ) == ["yes", "no"]


def test_an_empty_cell_passes_unless_the_condition_asks_for_it(results):
    table, data = "Low,High,V\n,5,small\n5,,large\n", "a\n-9\n5\n99\n"
    assert results("case x", "where: a between row.Low and row.High  value: V", table, data) == [
        "small",
        "small",
        "large",
    ]
    assert results("case x", "where: a >= (row.Low ?? 0)  value: V", table, data) == [None, "small", "small"]


def test_wildcards_and_the_best_match(results):
    options, table = "keys: a  wildcards: true  match: best  value: V", "a,V\n*,any\n61*,starts\n?.0,dot\n"
    assert results("case x", options, table, "a\n610\n1.0\n100\n") == ["starts", "dot", "any"]


def test_an_open_range_is_no_default_for_one_that_ends(results):
    options = "keys: k  match: best  where: day <= row.Until  weight: W"
    table = "k,Until,W\na,,1\na,2026-06-30,3\n,,9\n"
    assert results("spawn x from n", options, table, "k,day,n\na,2026-01-01,8\na,2026-07-01,8\n") == [2, 6, 8]


def test_weights_are_balanced_from_the_exact_fractions(results):
    table = "k,W\na,1\na,1\na,1\nz,0\n"
    assert results("spawn x from n", "keys: k  weight: W  balance: 2", table, "k,n\na,1\nz,1\n") == [
        0.34,
        0.33,
        0.33,
    ]


@settings(max_examples=25)
@given(seed=st.integers(0, 2**32))
def test_an_index_on_ranges_finds_what_trying_each_row_does(results, seed):
    random = Random(seed)
    bands = [(low := random.randrange(100), low + random.randrange(1, 9)) for _ in range(60)]
    table = "Low,High,a,C,V\n" + "".join(
        f"{a},{b},[{a}..{b}),a >= {a} and a < {b},{n}\n" for n, (a, b) in enumerate(bands)
    )
    values = [random.randrange(220) / 2 for _ in range(40)]
    expected = [
        next((str(n) for n, (low, high) in enumerate(bands) if low <= each < high), None) for each in values
    ]
    for tests in ("where: a >= row.Low and a < row.High", "tests: a", "condition: C"):
        assert (
            results("case x", f"{tests}  value: V", table, "a\n" + "".join(f"{each}\n" for each in values))
            == expected
        )


@pytest.mark.parametrize(
    ("statement", "options", "table", "expected"),
    [
        ("case x", "keys: a  value: V", "a,V\n*,1\n", ["key-as-text"]),
        ("case x", "keys: a  value: V  wildcards: false", "a,V\n*,1\n", []),
        ("case x", "keys: a  value: V", "a,V\n,1\nk,2\n", ["hidden-rows"]),
        (
            "spawn x from n",
            "keys: a  value: V  operator: O  balance: 2",
            "a,V,O\nk,0.5,*\nk,0.4,*\n",
            ["shares-sum"],
        ),
        ("spawn x from n", "weight: W", "Team,W\nSales,5\nSupport,5\n", []),
        ("case x", "tests: a  value: V", 'a,V\n"1,5",1\n[1..,2\n', ["bad-cell", "bad-cell"]),
        ("case x", "where: a matches row.R  value: V", "R,V\n(,1\n", ["bad-regex"]),
    ],
)
def test_what_check_says(rulelang, statement, options, table, expected):
    assert codes(rulelang, statement, options, table) == expected


def test_a_table_can_be_parquet_json_lines_a_frame_or_another_file(rulelang):
    pq.write_table(frame := pa.table({"k": ["a"], "V": [2]}), file := io.BytesIO())
    files = {
        "r.rules": 'case x using "t.csv" { keys: k  value: V }',
        "in.csv": "k\na\n",
        "t.csv": "k,V\na,1\n",
    }
    files |= {"t.parquet": file.getvalue(), "t.jsonl": '{"k":"a","V":2}\n'}
    for other in ("t.parquet", "t.jsonl"):
        assert (
            rulelang("run", "r.rules", "in.csv", "--table", f"t.csv={other}", files=files).out == "k,x\na,2\n"
        )
        assert rulelang("diff", "r.rules", "r.rules", "in.csv", "--new-table", f"t.csv={other}").status == 1
    assert package.load("r.rules", tables={"t.csv": frame}).apply({"k": "a"})[0].record["x"] == Decimal(2)
    assert "name no table" in rulelang("check", "r.rules", "--table", "u.csv=t.csv").err


def test_the_rows_of_two_sheets_have_their_own_places(rulelang):
    rows = [["k", "V"], ["a", 1], ["b", 2]]
    rules = "".join(f'case {name} using "t.xlsx" {{ sheet: "{name}"  keys: k  value: V }}\n' for name in "AB")
    files = {
        "r.rules": rules + 'test "t" { given { k: "a" } expect output }',
        "t.xlsx": workbook(A=rows, B=rows),
    }
    out = rulelang("test", "r.rules", "--coverage", files=files).out
    assert ("2 of 4" in out, "t.xlsx[A]:3" in out, "t.xlsx[B]:3" in out) == (True, True, True)


def findings(rulelang, rules, table):
    files = {"r.rules": rules, "t.csv": table}
    return [
        each["code"] for each in json.loads(rulelang("prove", "r.rules", "--format", "json", files=files).out)
    ]


def test_prove_finds_gaps_and_overlaps_between_bands(rulelang):
    rules = (
        'input { a: number }  needs a  case x using "t.csv" { where: a >= row.L  where: a < row.H  value: V }'
    )
    assert findings(rulelang, rules, "L,H,V\n,10,1\n10,,2\n") == []
    assert findings(rulelang, rules, "L,H,V\n,10,1\n11,,2\n") == ["gap"]
    assert findings(rulelang, rules, "L,H,V\n,10,1\n9,,2\n") == ["overlap"]


def test_prove_takes_no_share_for_an_overlap_and_no_row_of_a_table_used_twice_for_dead(rulelang):
    assert findings(rulelang, 'spawn x from n using "t.csv" { keys: k  weight: W }', "k,W\na,1\na,2\n") == []
    lookup = 'case %s using "t.csv" { keys: k  value: V }'
    rules = f'input {{ k: text }}  {lookup % "x"}  require k == "a"  {lookup % "y"}'
    assert findings(rulelang, rules, "k,V\na,1\nb,2\n") == ["gap"]


def test_explain_shows_a_rows_tests_with_its_cells(rulelang):
    files = {
        "r.rules": 'case x using "t.csv" { where: a >= row.Low  value: V }',
        "in.csv": "a\n7\n",
        "t.csv": "Low,V\n50,1\n5,2\n",
    }
    out = rulelang("explain", "r.rules", "in.csv", "--record", "1", files=files).out
    assert ("row.Low is 50" in out, "row.Low is 5\n" in out) == (True, True), out


def test_an_empty_amount_is_pointed_out(rulelang):
    files = {
        "r.rules": 'spawn x from n using "t.csv" { weight: W  balance: 2 }',
        "in.csv": "k,n\na,\n",
        "t.csv": "W\n1\n2\n",
    }
    assert "had no amount" in same_on_both(rulelang, "r.rules", "in.csv", files=files).err
