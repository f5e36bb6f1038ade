"""Each line that a message names is offered as an edit, and the edit settles what it was offered for."""

import pytest

from rulelang.analysis.sample import MOST_RECORDS
from tests.ui.conftest import write
from tests.ui.test_server import finished

TOTALLED = "a,n\nx,12.50\ny,3.25\nz,4.00\nTotal,19.75\n"
LOOKUP = 'case b using "t.csv" {\n  keys: a\n  value: n\n}\n'


def first_fix(own):
    stop, *_ = own("stops")
    return stop["fixes"][0]


@pytest.mark.parametrize(
    ("rules", "data", "table", "line"),
    [
        ("", TOTALLED, "", "skip: /^Total"),
        ("file { skip: /^#/ }\n", TOTALLED, "", "skip: /^#/, /^Total"),
        ("", "a,b\nJürgen Müller,Größenstraße\n".encode("cp1252"), "", 'encoding: "cp1252"'),
        ("", "a,b\n1,2\n".encode("utf-16-le"), "", 'encoding: "utf-16-le"'),
        ("", "a,b,c\n1,2,3\n4,5,6\n7,8\n", "", "short rows: pad"),
        ("input { n: number }\n", "a;n\nx;1.000\n", "", 'decimal ","'),
        ("input { n: number }\n", "n\n$5\n", "", 'currency "$"'),
        ('nulls "-"\ninput { n: number }\n', "n\ntbd\n", "", 'nulls "-", "tbd"'),
        ("input { t: moment }\n", "t\n2026-03-05 10:00\n", "", 'timezone "'),
        ("input { amount: number }\n", "amounts\n5\n", "", 'amount: number from "amounts"'),
        ("input { a: text  note: text }\n", "a\n5\n", "", "note: text optional"),
        (LOOKUP, "a\nx\n", TOTALLED, "  skip: /^Total"),
        (LOOKUP, "a\nx\n", "a,n\nx,Büro\n".encode("cp1252"), '  encoding: "cp1252"'),
        (LOOKUP, "a\nx\n", "a,n\nx*,1\n", "  wildcards: true"),
    ],
)
def test_the_first_fix_settles_it(session, rules, data, table, line):
    own = session(rules, data, {"t.csv": table} if table else {})
    own("evaluate")
    edit = first_fix(own)["edit"]
    outcome = own("try_fix", edit=edit)
    assert (outcome.get("why"), outcome.get("failed")) == (None, 0)
    assert line in own.edit(**edit)
    assert own("stops") == []


def test_a_preview_leaves_the_counts_as_they_are(session):
    own = session("input { n: number }\n", "n,a\n1,x\n2,y\n3\n")
    before = own("evaluate")
    outcome = own("try_fix", edit=first_fix(own)["edit"])
    assert [row["cells"] for row in outcome["rows"]["rows"]] == [["1", "x"], ["2", "y"], ["3", None]]
    assert own("evaluate") == before


def test_sound_data_needs_nothing(session):
    assert session("input { n: number }\n", "n\n1\n")("stops") == []


def test_what_stops_a_run_past_the_sample_is_offered_until_the_data_changes(session):
    own = session("input { n: number }\non error stop\n", "n\n" + "1\n" * MOST_RECORDS + "$5\n")
    assert own("stops") == []
    own("run", output="out")
    assert finished(own)["state"] == "failed"
    assert first_fix(own)["line"] == 'currency "$"'
    write({"in.csv": "n\n5\n"})
    assert own("stops") == []
