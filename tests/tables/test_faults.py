"""Each fault of a table, with its place and its wording."""

import pytest

from rulelang.checker.csharp import SUPPORTED
from tests.helpers import workbook
from tests.tables.conftest import diagnostics, table

SPAWN = 'input { K: number  Text: text  Sum: number }\nspawn X from Sum using "%s" { %s }'


def said(options, content, name="t.csv"):
    found = diagnostics(SPAWN % (name, options), content, name)
    return [
        f"{each.span.place} {each.code}: {each.message}; {each.hint}".removesuffix("; None") for each in found
    ]


@pytest.mark.parametrize(
    ("options", "content", "words"),
    [
        (
            "value: Valeu",
            "Title\nValue,K\n1,1\n",
            "the header of t.csv (row 2) has no column `Valeu`; did you mean `Value`?",
        ),
        (
            "value: V",
            "A,B\n1,2\n",
            "missing-column: the header of t.csv (row 1) has no column `V`; it has `A` and `B`",
        ),
        ("value: v_1", "V 1,V-1\n1,2\n", "did you mean `V 1` or `V-1`?"),
        ("value: V", "", "it has no header"),
        ("value: V", "V\n", "no-arms: t.csv has no rows"),
        ("keys: K", "K\n1\n", "bad-option: a rule table needs `value:` or `formula:`"),
        ("value: V  formula: V", "V\n1\n", "a rule table takes `value:` or `formula:`, not both"),
        ("formula: V  operator: O", "V,O\n1,^\n", "ignored-option: `operator` is ignored"),
        ("value: V, W", "V,W\n1,2\n", "`value` takes the name of one column"),
        ("value: V  copy: A = 1", "V,A\n1,2\n", "`copy` takes the names of columns"),
        ("value: V  copy: X", "V,X\n1,2\n", "`X` stands twice"),
        ("value: V  keys: Q", "V,Q\n1,2\n", "there is no field `Q`"),
        ("value: V  match: some", "V\n1\n", "`match` takes `all`, `best` or `one`"),
        ('value: V  decimal: ";"', "V\n1\n", '`decimal` takes "." or ","'),
        ('value: V  encoding: "x"', "V\n1\n", "`encoding` takes the name of an encoding"),
        ("value: V  when K > 1 then 2", "V\n1\n", "`when` belongs in the table, as a row"),
        (
            "value: V",
            b"V\n\xe9",
            'line 2 is not in the encoding UTF-8; name its encoding in the block, as in `encoding: "cp1252"`',
        ),
        ("value: V", 'V\n"1\n', "t.csv: the quote that opens a cell on line 2 never closes"),
        ("value: V", "V,V\n1,2\n", "has no column `V`; it has `V (1)` and `V (2)`"),
    ],
)
def test_a_fault_of_the_whole_table_is_reported_at_its_block(options, content, words):
    (fault,) = said(options, content)
    assert fault.startswith("r.rules:2 ")
    assert words in fault


ROWS = [
    ("1,1,*", None, None),
    ("2,1,x", 3, "`x` is no operator; the operators are = + - * and /"),
    ("2,1,x", 3, "`x` is no operator; the operators are = + - * and /"),
    ("3,1,", 3, "the operator is missing; the operators are = + - * and /"),
    ("4,0,/", 2, "this row divides by zero"),
    ("5,,=", 2, "this value is empty, and a number is needed; fill it in, or remove the row"),
    ("6,n/a,=", 2, '"n/a" is not a number; for no value, leave the cell empty'),
    ("7,30%,*", 2, '"30%" is not a number; write a share as a number: 30% is 0.3'),
    ("8,K*2,=", 2, "for cells that hold expressions, write `formula:` in place of `value:`"),
    ('9,"1,5",=', 2, 'write `decimal: ","` or `decimal: "."` in its block'),
    ("#N/A,1,=", 1, "this cell holds the spreadsheet error #N/A; fix its formula"),
    ("10,#WERT!,=", 2, "this cell holds the spreadsheet error #WERT!; fix its formula"),
    ("ten,1,=", 1, '"ten" is not a number'),
    (
        "11,1,5,=",
        1,
        "the row has 4 cells, but the header has 3; put quotes around a cell that holds the delimiter",
    ),
]


def test_every_faulty_cell_is_reported_in_one_pass_at_its_row_and_column():
    content = "Shares\n\nK,V,O\n" + "".join(f"{row}\n" for row, _, _ in ROWS)
    found = diagnostics(SPAWN % ("t.csv", "keys: K  value: V  operator: O"), content)
    expected = [(row, column, words) for row, (_, column, words) in enumerate(ROWS, 4) if words]
    assert [(each.file, each.line, each.column) for each in found] == [
        ("t.csv", r, c) for r, c, _ in expected
    ]
    for each, (_, _, words) in zip(found, expected, strict=True):
        assert f"{each.message}; {each.hint}".removesuffix("; None").endswith(words)


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("Txet == 'a'", "unknown-field: there is no field `Txet`; did you mean `Text`?"),
        ("K + 1", "not-boolean"),
        ("Text == “a”", "typographic quote"),
        ("=K > 1", "a cell holds a whole expression with no `=` in front"),
        ("> 5", "as in `amount > 5`"),
        *(
            (cell, SUPPORTED)
            for cell in [
                "K >",
                "K > 1;",
                "K > 1.5d",
                "(decimal)K > 1",
                "Text.Any(c => c == 'a')",
                "Text.ToUpper() == 'A'",
                "Text.Length > 1",
                "Text.StartsWith('a', StringComparison.Ordinal)",
                "DateTime.Now > 1",
                "Math.Pow(K, 2) > 1",
                "Math.Round(K, 2, MidpointRounding.AwayFromZero) > 1",
                "CurrentPeriodValue<string>() == 1",
                "__import__('os')",
            ]
        ),
    ],
)
def test_a_bad_condition(cell, words):
    (fault,) = said("value: V  condition: C", table(["V", "C"], [1, "K > 0"], [1, cell]))
    assert fault.startswith("t.csv:3 ")
    assert words in fault


@pytest.mark.parametrize(
    ("options", "content", "words"),
    [
        ("keys: K", "K,V\n1,5\n1.0,5\n", ["t.csv:3 duplicate-row: this row repeats row 2"]),
        ("keys: K", "K,V\n1,5\n1,6\n", []),
        (
            "keys: K",
            "K,V\n1,5\n,6\n",
            ["t.csv:3 wildcard-overlap: this row's empty key also matches the records of row 2"],
        ),
        ("keys: K  match: all", "K,V\n1,5\n,6\n", []),
        ("keys: K, Text", "K,Text,V\n1,a,5\n,b,6\n", []),
        ("type: T", "T,V\nSum,5\n,6\nOther,7\n", []),
        (
            "type: T",
            "T,V\nsum,5\n",
            ["t.csv:2 near-miss: no source has the type id `sum`"],
        ),
    ],
)
def test_rows_that_are_probably_not_meant(options, content, words):
    assert [each.split(", so ")[0] for each in said(f"value: V  {options}", content)] == words


def test_a_row_that_would_double_a_share_is_an_error():
    (found,) = diagnostics(SPAWN % ("t.csv", "value: V  operator: O"), "O,V\n*,0.5\n*,0.5\n")
    assert (found.code, found.severity) == ("duplicate-row", "error")


def test_a_row_of_a_case_that_an_earlier_one_hides():
    (found,) = diagnostics('case X using "t.csv" { keys: K  value: V }', "K,V\na,1\na,2\n")
    assert (found.line, found.message) == (
        3,
        "this row has the keys and the condition of row 2, which comes first",
    )


def test_an_empty_formula():
    assert said("keys: K  formula: V", "K,V\n1,\n") == [
        "t.csv:2 bad-cell: this formula is empty; write `null` for no value"
    ]


@pytest.mark.parametrize(
    ("name", "options", "content", "words"),
    [
        (
            "t.xlsx",
            "",
            workbook(A=[["V"], ["#DIV/0!"]]),
            "t.xlsx[A]:2 bad-cell: this cell holds the spreadsheet error",
        ),
        (
            "t.xlsx",
            "",
            workbook(A=[["V"], ["=1+1"]]),
            "t.xlsx[A]:2 bad-cell: this is a formula with no stored result",
        ),
        ("t.xlsx", 'sheet: "B"', workbook(A=[["V"]]), "t.xlsx has no sheet `B`; it has `A`"),
        (
            "t.xlsx",
            "",
            workbook(A=[["V"], [1]], B=[["V"]], C=[]),
            "the sheet `A` of t.xlsx is read, but `B` could be meant too",
        ),
        ("t.xlsx", "", "V\n1\n", "cannot read t.xlsx as xlsx"),
        ("t.ods", "", "", "t.ods is neither CSV nor xlsx"),
    ],
    ids=range(6),
)
def test_a_fault_of_a_workbook(name, options, content, words):
    (fault,) = said(f"value: V  {options}", content, name)
    assert words in fault


def test_a_missing_table_is_one_fault_and_no_record_runs(rulelang):
    rules = 'let limit = 5  case X using "t.csv" { value: V  copy: A }  set y = A'
    done = rulelang("run", "r.rules", "in.csv", files={"r.rules": rules, "in.csv": "a\n1\n"})
    assert (done.status, done.out, done.err.count("-->")) == (2, "", 1)
    assert "cannot read `t.csv`" in done.err
