from pathlib import Path

import pytest

from tests.tables.conftest import diagnostics


@pytest.mark.parametrize(
    ("setting", "option", "cells", "out"),
    [
        ('decimal ","', "", ["1.250", "2"], ["1,250", "2"]),
        ('decimal "."', 'decimal: ","', ["1.250,5", "0,30"], ["1250.5", "0.30"]),
        ("", "", ["1.250", "2"], ["1.250", "2"]),
        ('decimal ","', "", ["1.2.3", "1.250"], ["1.2.3", "1.250"]),
        ('decimal ","', "", ["01.10", "1.10"], ["01.10", "1.10"]),
        ('decimal ","', 'decimal: ","', ["4.10", "4.20"], ["4.10", "4.20"]),
    ],
)
def test_a_column_of_numbers_is_written_with_the_mark_of_the_data(both, setting, option, cells, out):
    rules = f'{setting} case R using "t.csv" {{ keys: K  value: V  copy: V as C  {option} }}'
    table = "K|V\na|{}\nb|{}\n".format(*cells)
    both(rules, {"in.csv": "K;N\na;x\nb;y\n", "t.csv": table}, "-o", "out")
    assert Path("out/output.csv").read_text() == "K;N;R;C\na;x;{0};{0}\nb;y;{1};{1}\n".format(*out)


@pytest.mark.parametrize(
    ("rules", "cell"),
    [
        ('case R using "t.csv" { tests: K  value: V  %s }', "[1.000..5.000)"),
        ('input { K: number } case R using "t.csv" { keys: K  value: V  %s }', "1.000"),
    ],
)
def test_a_point_before_three_digits_among_semicolons_is_a_fault(both, rules, cell):
    table = f"K;V\n{cell};hit\n"
    assert [each.code for each in diagnostics(rules % "", table)] == ["ambiguous-table"]
    assert not diagnostics(rules % "", table + "0.5;other\n")
    assert both(rules % 'decimal: ","', {"t.csv": table, "in.csv": "K\n1000\n"}).out == "K,R\n1000,hit\n"
