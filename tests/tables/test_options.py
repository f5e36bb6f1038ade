"""What each option of a table does, and the ways that a table can be saved and found."""

import io
import json
import pickle
from datetime import date

import openpyxl
import pytest

import rulelang as api
from rulelang.formats import streams
from tests.helpers import workbook
from tests.tables.conftest import diagnostics, table


@pytest.mark.parametrize(
    ("options", "content", "out"),
    [
        ("value: V", "V\n5\n", ["1,10,5", "2,20,5"]),
        (
            "keys: K  value: V  operator: O",
            "K,V,O\n1,4,=\n1,4,+\n1,4,-\n1,4,*\n1,4,/\n",
            [f"1,10,{x}" for x in (4, 14, 6, 40, 2.5)],
        ),
        ("keys: Twice = K * 2  value: V", "Twice,V\n4.0,5\n", ["2,20,5"]),
        ("keys: K  value: V  match: all", "K,V\n,5\n1,6\n", ["1,10,5", "1,10,6", "2,20,5"]),
        ("keys: K  value: V  match: best", "K,V\n,5\n1,6\n1,7\n", ["1,10,6", "1,10,7", "2,20,5"]),
        (
            "keys: K  value: V  condition: C  match: best",
            "K,V,C\n,5,\n1,6,value > 10\n",
            ["1,10,5", "2,20,5"],
        ),
        ("type: T  value: V", "T,V\nS,5\nOther,6\n,7\n", ["1,10,5", "1,10,7", "2,20,5", "2,20,7"]),
        ("formula: V", "V\nvalue / 4 + K\n", ["1,10,3.5", "2,20,7"]),
        ("keys: K  value: V  copy: A  with B = source", "K,V,A\n1,5, 007 \n", ["1,10,5,007,S"]),
        ("keys: K  value: V  else 0", "K,V\n1,5\n", ["1,10,5", "2,20,0"]),
        ("keys: K  value: V  parent: keep", "K,V\n1,5\n", ["1,10,", "1,10,5", "2,20,"]),
        ("keys: K  value: V  unmatched: keep", "K,V\n1,5\n", ["1,10,5", "2,20,"]),
        ("keys: K  value: V  sources: remove", "K,V\n1,5\n", ["1,5"]),
        (
            "keys: K  formula: V  balance: 2  unmatched: discard",
            "K,V\n" + "1,value * 0.3333\n" * 2 + "1,value * 0.3334\n",
            ["1,10,3.33", "1,10,3.33", "1,10,3.34"],
        ),
        ('keys: K  value: V  decimal: ","', "K;V\n1;1.234,5\n", ["1,10,1234.5"]),
        ('keys: K  formula: V  decimal: ","', "K;V\n1;1.234,5\n1;value * 0.5\n", ["1,10,1234.5", "1,10,5"]),
        ('keys: K  value: V  copy: A  encoding: "cp1252"', "K,V,A\n1,5,é\n".encode("cp1252"), ["1,10,5,é"]),
        (
            "keys: K  value: `the value`",
            "\ufeffShares 2026\r\n;\r\n k ;The_Value;\r\n 1 ; 5 ;\r\n;;\r\n",
            ["1,10,5"],
        ),
        ("keys: K  value: V", "K,V,Remark\n,,Products\n1,5,\n", ["1,10,5"]),
    ],
)
def test_a_spawn(run, options, content, out):
    done = run(f'spawn X from S using "t.csv" {{ {options} }}', content, "K,S\n1,10\n2,20\n")
    assert done.out.splitlines()[1:] == out


@pytest.mark.parametrize(
    ("statement", "options", "content", "out"),
    [
        ("case", "value: V", "K,V\n1,0.50\n1,6\n", ['"0.50"', "null"]),
        ("case", "value: V", "K,V\n1,one\n,any\n", ['"one"', '"any"']),
        ("case", "value: V  match: best", "K,V\n,any\n1,one\n", ['"one"', '"any"']),
        ("case", "formula: V  else 0", "K,V\n1,K + 1\n", ["2", "0"]),
        ("case all", "value: V", "K,V\n1,a\n1,b\n", ['["a","b"]', "[]"]),
        ("case", 'value: V  else "none"', "K,V,Remark\n,,Europe\n1,a,\n", ['"a"', '"none"']),
    ],
)
def test_a_case(run, statement, options, content, out):
    rules = f'{statement} X using "t.csv" {{ keys: K  {options} }}  keep X'
    assert run(rules, content, "K\n1\n2\n", "--to", "jsonl").out.split() == [f'{{"X":{x}}}' for x in out]


def test_a_source_that_matches_no_row_can_be_an_error(run):
    rules = 'spawn X from S using "t.csv" { keys: K  value: V  unmatched: error }'
    assert "1 delivered, 0 discarded, 1 error" in run(rules, "K,V\n1,5\n", "K,S\n1,1\n2,2\n", "-o", "out").err


def test_a_table_does_not_take_the_decimal_mark_of_the_data(run):
    rules = 'decimal ","  case Rate using "t.csv" { value: V }  set Tax = S * Rate'
    assert run(rules, "V\n0.25\n", "K;S\n1;2,4\n").out.endswith(";0,6\n")


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("CurrentPeriodValue<decimal>() * 0.3m", "-0.75"),
        ("CurrentPeriodValue<double?>() + CurrentPeriodValue()", "-5"),
        ("CurrentPeriodValueNotNullOr<int>(7)", "-2.5"),
        ("Math.Round(value)", "-2"),
        ("Math.Round(0.125M, 2)", "0.12"),
        ("Math.Max(Math.Abs(value), Math.Min(1, 2))", "2.5"),
        ("Math.Floor(value) * 10 + Math.Ceiling(value)", "-32"),
        ('K.StartsWith("a") && K.EndsWith("c") && !K.Contains("x") ? 1 : 0', "1"),
    ],
)
def test_a_cell_takes_these_forms_of_csharp(run, cell, value):
    done = run('spawn X from S using "t.csv" { formula: V }', table(["V"], [cell]), "K,S\nabc,-2.5\n")
    assert done.out == f"K,S,X\nabc,-2.5,{value}\n"


def test_the_cells_of_a_workbook(run):
    rows = [["Rates"], [], ["K", "When", "Rate", "From"], [51, True, (0.19, "0%"), date(2026, 1, 5)]]
    content = workbook(Old=[rows[2], [51, None, 1]], **{"2026": [*rows, [(7, "000"), None, "n/a"]]})
    rules = 'case X using "t.xlsx" { sheet: "2026"  keys: K  condition: When  value: Rate  copy: From }'
    assert run(rules, content, "K\n51\n051\n007\n", "--to", "jsonl", name="t.xlsx").out.split() == [
        '{"K":"51","X":0.19,"From":"2026-01-05"}',
        '{"K":"051","X":null,"From":null}',
        '{"K":"007","X":"n/a","From":null}',
    ]


def test_a_merged_key_holds_in_each_of_its_rows(run):
    book = openpyxl.load_workbook(io.BytesIO(workbook(S=[["K", "V"], [1, 5], [None, 6], [2, 7]])))
    book.active.merge_cells("A2:A3")
    book.save(file := io.BytesIO())
    rules = 'spawn X from K using "t.xlsx" { keys: K  value: V }'
    assert run(rules, file.getvalue(), "K\n1\n2\n", name="t.xlsx").out == "K,X\n1,5\n1,6\n2,7\n"


@pytest.mark.parametrize("block", range(5, 12))
def test_rows_keep_their_numbers_wherever_a_block_ends(monkeypatch, block):
    monkeypatch.setattr(streams, "BLOCK_BYTES", block)
    (fault,) = diagnostics('spawn X from S using "t.csv" { value: V }', "V\r\n1\r\n2\r\n3\r\n4\r\nx\r\n")
    assert fault.line == 6


def test_loads_finds_tables_from_its_base_and_a_pickle_carries_them(folder):
    (folder / "rules/more").mkdir(parents=True)
    (folder / "rules/more/rates.rules").write_text('case X using "t.csv" { keys: K  value: V }')
    (folder / "rules/more/t.csv").write_text("K,V\n1,found\n")
    pickled = pickle.dumps(api.loads('include "more/rates.rules"', base="rules"))
    (folder / "rules").rename("gone")
    assert pickle.loads(pickled).apply({"K": 1})[0].record == {"K": 1, "X": "found"}


def test_the_summary_counts_hits_and_shows_the_keys_that_missed(run, folder):
    rules = 'case X using "t.csv" { keys: K  value: V }'
    data = "K\n" + "EU\n" * 3 + "US\n" + "051\n" * 3 + "eu\n" * 2 + "51.0\n"
    done = run(rules, "K,V\nUS,1\nEU,2\n51,3\nJP,4\n", data, "--summary", "s.json")
    assert done.err.splitlines()[2:] == [
        "t.csv: 2 of 4 rows held",
        "  most hits: row 3 (3), row 2 (1)",
        "  no hits: rows 4, 5",
        '  no row held for `K` "051" (3 times)',
        '  no row held for `K` "eu" (2 times)',
        '  no row held for `K` "51.0" (1 time)',
        '  near miss: `K` "051" differs from the table\'s "51" only by leading zeros (row 4; 3 times)',
        '  near miss: `K` "eu" differs from the table\'s "EU" only by letter case (row 3; 2 times)',
        '  near miss: `K` "51.0" differs from the table\'s "51" only by trailing zeros (row 4; 1 time)',
    ]
    summary = json.loads((folder / "s.json").read_text())
    assert summary["arms"] == [{"rule": f"t.csv:{row}", "hits": n} for row, n in enumerate([1, 3, 0, 0], 2)]
    assert summary["tables"][0]["unmatched_keys"][0] == {"keys": {"K": "051"}, "count": 3}
    assert summary["tables"][0]["near_misses"][0] == {
        "column": "K",
        "found": "051",
        "table": "51",
        "count": 3,
    }


def test_the_summary_shows_a_list_that_missed_as_a_list(run):
    done = run('case X using "t.csv" { keys: K in [A, "top"]  value: V }', "K,V\nUS,1\n", "A\nEU\n")
    assert '  no row held for `K` ["EU","top"] (1 time)' in done.err.splitlines()


def test_check_with_data_points_out_a_near_miss_that_a_wildcard_would_hide(rulelang):
    files = {"r.rules": 'case X using "t.csv" { keys: K  value: V }', "t.csv": "K,V\nEU,1\n,0\n"}
    files["in.jsonl"] = '{"K":"EU "}\n'
    done = rulelang("check", "r.rules", "--data", "in.jsonl", "--format", "json", files=files)
    (found,) = json.loads(done.out)
    assert (found["code"], found["file"], found["line"]) == ("near-miss", "t.csv", 2)
    assert found["message"].endswith("only by spaces")
