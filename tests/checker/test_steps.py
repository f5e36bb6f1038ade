import pytest

from tests.helpers import summary, workbook
from tests.tables.conftest import diagnostics

RULES = """spawn Cost from Cost using "t.csv" {
  steps: Step  keys: From = Unit  weight: W  copy: To as Unit  balance: 2  %s
}"""
STEPS = "Step,From,To,W\n10,HR,Sales,1\n10,HR,Works,1\n9,IT,HR,1\n9,IT,Sales,2\n10.0,Sales,Shop,1\n"
FILES = {"t.csv": STEPS, "in.csv": "Unit,Cost\nIT,100\nWorks,5.00\nHR,-0.01\n"}


def test_what_one_step_gives_meets_the_rows_of_the_next_and_no_others(both):
    done = both(RULES % "" + " reconcile Cost with Cost", FILES)
    assert done.out.split()[1:] == [
        "Sales,16.67",
        "Works,16.66",
        "Shop,66.67",
        "Works,5.00",
        "Sales,-0.01",
        "Works,0",
    ]
    assert "t.csv, step 9: 2 of 2 rows held" in done.err
    assert not {"unmatched", "tables"} & summary().keys()


def test_unmatched_error_refuses_only_a_record_with_no_row_in_any_step(both):
    files = FILES | {"t.csv": STEPS + "9,Cars,Works,1\n", "in.csv": "Unit,A,B\nCars,1,2\nWorks,1,2\nHR,2,\n"}
    done = both("spawn Cost from A, B  keep Unit, Cost " + RULES % "unmatched: error", files)
    assert done.out.split()[1:] == ["Works,1", "Works,2", "Sales,1", "Works,1", "Sales,", "Works,"]
    assert '`From`: "Works" has no row in t.csv at any step' in done.err


def test_a_step_reads_the_fields_as_the_one_before_wrote_them(both):
    book = workbook(Steps=[["Step", "From", "To", "W"], [1, 100, 200, 1], [2, 200, 300, 1]])
    rules = "input { Unit: text  Cost: number }" + RULES.replace("t.csv", "t.xlsx") % ""
    assert both(rules, {"t.xlsx": book, "in.csv": "Unit,Cost\n100,7\n"}).out == "Unit,Cost\n300,7\n"


def test_explain_shows_the_way_of_an_amount(rulelang):
    done = rulelang("explain", "r.rules", "in.csv", "--record", "1", files=FILES | {"r.rules": RULES % ""})
    wanted = ["step 9", "Cost = 33.33", "step 10", "Cost = 16.67", "Cost = 66.67", "step 10", "Shop"]
    rest = done.out
    for text in wanted:
        assert text in rest, done.out
        rest = rest.partition(text)[2]


@pytest.mark.parametrize(
    ("rules", "content", "fault"),
    [
        (RULES.replace("spawn Cost", "spawn Share") % "", STEPS, "the target must be the one source"),
        (RULES.replace("from Cost", "from Cost, B") % "", STEPS, "the target must be the one source"),
        (RULES % "parent: keep", STEPS, "`parent: keep` does not go with `steps:`"),
        (RULES % "unmatched: discard", STEPS, "`unmatched: discard` does not go"),
        (RULES % "else value", STEPS, "`else` does not go"),
        (RULES % "", STEPS + ",a,b,1\n", "this value is empty"),
        (RULES % "", STEPS + "last,a,b,1\n", '"last" is not a number'),
        (RULES % "", STEPS + "".join(f"{n},a,b,1\n" for n in range(101)), "the limit of 100"),
        (RULES % "with x = nosuch(1)", STEPS, "there is no function"),
    ],
)
def test_a_fault_is_reported_once(rules, content, fault):
    (found,) = [each for each in diagnostics(rules, content) if each.severity == "error"]
    assert fault in found.message
