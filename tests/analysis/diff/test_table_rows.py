import pytest

import rulelang as api

RULES = 'case V using "t.csv" { keys: R  value: V }'
OLD = "R,V,Note\nEU,1,\nUS,2,\nJP,3,\n"


def compared(rulelang, new, old=OLD, rules=RULES):
    files = {"r.rules": rules, "t.csv": old, "new.csv": new, "in.csv": "R\nEU\n"}
    done = rulelang("diff", "r.rules", "r.rules", "in.csv", "--new-table", "t.csv=new.csv", files=files)
    table = next((each for each in done.out.split("\n\n") if each.startswith("The table")), "")
    return [" ".join(line.split()) for line in table.splitlines()[1:]]


@pytest.mark.parametrize(
    ("new", "lines"),
    [
        (OLD.replace("\n", "\r\n"), []),
        ("Note,V,R\n,1,EU\n,2,US\n,3,JP\n", []),
        ("R,V,Note\nNO,5,\nEU,1,\nUS,2,\nJP,3,\n", ['new.csv:2 added R "NO", V "5"']),
        ("R,V,Note\nEU,1,\nJP,3,\n", ['t.csv:3 removed R "US", V "2"']),
        ("R,V,Note\nEU,1,\nUS,9,new\nJP,3,\n", ['new.csv:3 changed R "US": V "2" → "9", Note "" → "new"']),
        ("R,V,Note\nJP,3,\nEU,1,\nUS,2,\n", ['new.csv:2 moved from row 4 R "JP", V "3"']),
        ("R,V\nEU,1\nUS,2\nJP,3\n", ["it loses the column `Note`"]),
        (OLD + "EU,1,\n", ['new.csv:5 added R "EU", V "1"']),
    ],
)
def test_rows(rulelang, new, lines):
    assert compared(rulelang, new) == lines


def test_rows_with_one_key_or_none_are_paired_by_likeness(rulelang):
    old, new = "R,Low,V\nEU,0,1\nEU,10,2\n", "R,Low,V\nEU,5,7\nEU,10,3\nEU,0,1\n"
    for options in ("keys: R  value: V", "value: V"):
        found = compared(rulelang, new, old, f'case all V using "t.csv" {{ {options} }}')
        assert found == ['new.csv:2 added R "EU", Low "5", V "7"', 'new.csv:3 changed R "EU": V "2" → "3"']


def test_a_workbook_and_tables_that_come_and_go(rulelang):
    for name, text in (("a", OLD), ("b", OLD.replace("2", "5"))):
        rulelang(
            "run", "copy.rules", "t.csv", "-o", f"{name}.xlsx", files={"copy.rules": "to o", "t.csv": text}
        )
    old, new = (api.loads(RULES.replace("t.csv", name)) for name in ("a.xlsx", "b.xlsx"))
    (table,) = old.diff(new, []).to_dict()["tables"]
    assert [(row["change"], row["new"]["row"], row["new"]["cells"]["V"]) for row in table["rows"]] == [
        ("changed", 3, "5")
    ]
    assert "is no longer used" in str(old.diff(api.loads("set V = 1"), []))
    assert "is new" in str(api.loads("set V = 1").diff(new, []))


def test_a_long_list_is_cut(rulelang):
    lines = compared(rulelang, OLD + "".join(f"K{n},1,\n" for n in range(60)))
    assert (len(lines), lines[-1]) == (51, "and 10 more, which the JSON form lists")
