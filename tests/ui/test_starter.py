"""The editor's starter declares the type that most of a column's cells have."""

import pytest


@pytest.mark.parametrize(
    ("cells", "declared"),
    [
        ("1500.00 2 3 tbd", 'number  # "tbd" is no number, so its record goes to errors'),
        ("1500.00 2 3 n/a", 'number  # "n/a" is no number'),
        ("2026-03-05 2026-03-06 2026-03-07 soon", 'date  # "soon" is no date'),
        ("1.5 2 x y", "text"),
        ("12 14 16 12A", "text"),
        ("1.1 1002 0003 A4", "text"),
        ("05/03/2026 06/03/2026", "text"),
    ],
)
def test_the_type_of_a_column(session, cells, declared):
    own = session(None, "k,a\n" + "".join(f"x,{cell}\n" for cell in cells.split()))
    assert f"  a: {declared}" in own.state["text"]
    assert own("view")["problems"] == []


def test_a_clicked_value_is_spelled_as_rules_spell_it(session):
    own = session(None, "n;d\n1.250,50;13.01.2026\n")
    assert [own("column", field=name)["literals"][0]["text"] for name in "nd"] == ["1250.5", "2026-01-13"]
