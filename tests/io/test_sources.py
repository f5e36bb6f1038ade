"""Which files are the inputs of a run."""

from tests.helpers import PASS, workbook

LOOK_UP = 'case rate using "t.csv" { keys: area  value: rate }'
FOLDER = {"d/r.rules": LOOK_UP, "d/t.csv": "area,rate\nEU,1\n", "d/in.csv": "area,n\nEU,5\n"}


def test_a_rule_table_in_an_input_folder_is_no_input(rulelang):
    done = rulelang("run", "d/r.rules", "d", files=FOLDER)
    assert (done.out, "d/t.csv is a rule table" in done.err) == ("area,n,rate\nEU,5,1\n", True)
    other = rulelang(
        "run", "d/r.rules", "d", "--table", "t.csv=d/u.csv", files={"d/u.csv": "area,rate\nEU,2\n"}
    )
    assert other.out == "area,n,rate\nEU,5,2\n"


def test_a_rule_table_among_named_inputs_is_refused_and_alone_it_is_read(rulelang):
    assert rulelang("run", "d/r.rules", "d/in.csv", "d/t.csv", files=FOLDER).status == 2
    assert rulelang("run", "d/r.rules", "d/t.csv").out == "area,rate\nEU,1\n"


def test_a_sheet_that_is_a_rule_table_is_not_one_of_all_sheets(rulelang):
    book = workbook(Jan=[["area"], ["EU"]], Rates=[["area", "rate"], ["EU", 1]])
    rules = 'file { sheet: all }  case rate using "b.xlsx" { sheet: "Rates"  keys: area  value: rate }'
    done = rulelang("run", "r.rules", "b.xlsx", "--to", "csv", files={"r.rules": rules, "b.xlsx": book})
    assert (done.out, "`Rates`" in done.err) == ("area,rate\nEU,1\n", True)


def test_a_file_that_is_given_twice_counts_once(rulelang):
    done = rulelang(
        "run", "r.rules", "d/a.csv", "d", "./d/a.csv", files={"r.rules": PASS, "d/a.csv": "n\n1\n"}
    )
    assert (done.out, "given twice" in done.err) == ("n\n1\n", True)
