import pytest

import rulelang


@pytest.mark.parametrize(
    ("option", "table", "fix"),
    [
        ("tests: A = a", "A,V\n[1..2],x\n[3..3],y\n(22..5],z\n", "`> 22, <= 5`"),
        (
            "condition: C",
            "C,V\na between 1 and 2,x\na between 3 and 3,y\na between 22 and 5,z\n",
            "`a >= 22 or a <= 5`",
        ),
        ("where: a between row.L and row.H", "L,H,V\n9,10,x\n3,,y\n22,5,z\n", "two rows"),
        ("where: a between row.L and row.H alphabetically", "L,H,V\n10,9,x\nA,,y\nB,A,z\n", "two rows"),
    ],
)
def test_a_backwards_range_in_a_rule_table_is_a_fault_of_its_row(folder, option, table, fix):
    (folder / "t.csv").write_text(table)
    with pytest.raises(rulelang.RulesError) as raised:
        rulelang.loads(f'case v using "t.csv" {{ {option}  value: V }}')
    (found,) = raised.value.diagnostics
    assert (found.code, found.line) == ("backwards-range", 4)
    assert found.hint.endswith(fix)
