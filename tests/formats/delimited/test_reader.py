"""CSV as people save it: each way gives the clean file's result, or a message that names the cause."""

import pytest

from tests.helpers import PASS, records

RULES = "input { name: text  paid_date: date  amount: number }  keep name as n, paid_date as d, amount as a"
RULES += '  set n = concat(n, "")'
CLEAN = 'name,paid_date,amount\n"Lee, Ann",2026-01-05,20\nZoë,2026-01-06,\n'
RESULT = [{"n": "Lee, Ann", "d": "2026-01-05", "a": 20}, {"n": "Zoë", "d": "2026-01-06", "a": None}]


def delimited(mark):
    return CLEAN.replace(",", mark).replace(f"Lee{mark}", "Lee,")


SAME = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CR CR LF": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "semicolons": delimited(";"),
    "tabs": delimited("\t"),
    "bars": delimited("|"),
    "all quoted": '"name","paid_date","amount"\n"Lee, Ann","2026-01-05","20"\n"Zoë","2026-01-06",""\n',
    "spaces after": 'paid_date, name, amount\n2026-01-05, "Lee, Ann", 20\n2026-01-06, Zoë, \n',
    "padded": 'name      ,paid_date ,amount\n"Lee, Ann" ,2026-01-05,    20\nZoë       ,2026-01-06,      \n',
    "blank rows": "\n,,\n" + CLEAN.replace("\n", "\n \n,,\n"),
    "titles": 'Sales, by name\n"Made on\n5 Jan",,\n\n' + CLEAN,
    "sep= line": "\ufeffsep=;\r\n" + delimited(";"),
    "sep= line, another mark": "sep=~\n" + delimited("~"),
    "other spelling": CLEAN.replace("name,paid_date,amount", 'NAME,"Paid\nDate", Amount '),
    "empty trailing columns": CLEAN.replace("\n", ",,\n"),
    "a delimiter ends each record": CLEAN.replace("20\n", "20,\n")[:-1] + ",\n",
    "a delimiter ends the header": CLEAN.replace("amount", "amount,"),
}


@pytest.mark.parametrize("way", SAME)
def test_a_way_to_save_gives_the_clean_result(run, way):
    done = run(RULES, "in.csv", SAME[way], "--to", "jsonl")
    assert (done.status, records(done.out)) == (0, RESULT)


@pytest.mark.parametrize("way", ["byte-order mark", "CR", "semicolons", "titles", "empty trailing columns"])
def test_the_header_is_found_when_the_rules_read_no_field(run, way):
    assert run(PASS, "in.csv", SAME[way], "--to", "tsv").out == delimited("\t").replace('"', "")


@pytest.mark.parametrize(
    ("data", "out"),
    [
        ("Report,2026\nname,zip,n\nx,a,1\n", "name,zip,n\nx,a,1\n"),
        ("a,b\nx,y,z\n", "a,b\n"),
        ("a,b\n1,2,3\n4,5,6\n", "a,b\n"),
    ],
)
def test_a_short_first_row_is_a_title_only_above_what_is_plainly_a_header(run, data, out):
    assert run(PASS, "in.csv", data).out == out


def test_a_title_that_holds_the_one_name_that_the_rules_read_is_no_header(run):
    done = run("require region is not null", "in.csv", "Region;EU\nregion;city;n\nEU;Oslo;1\n")
    assert done.out == "region;city;n\nEU;Oslo;1\n"


def test_a_record_that_holds_the_one_name_that_the_rules_read_is_no_header(run):
    done = run("require total > 0", "in.csv", "item,amount\na,1\nb,2\nTotal,3\n")
    assert done.status == 2
    assert "in.csv has no field `total`" in done.err


@pytest.mark.parametrize(
    ("data", "flags"),
    [
        (CLEAN.encode("cp1252"), ["--encoding", "cp1252"]),
        (delimited("\t").encode("utf-16"), ["--encoding", "utf-16"]),
        (delimited("~"), ["--delimiter", "~"]),
        ("name,paid_date,amount,old\n" + CLEAN, ["--header-row", "2"]),
    ],
)
def test_a_flag_says_how_the_file_is_saved(run, data, flags):
    assert records(run(RULES, "in.csv", data, "--to", "jsonl", *flags).out) == RESULT


def test_with_no_header_the_fields_are_numbered(run):
    assert run("set c3 = c1 + c2", "in.csv", "1,2\n3,4\n", "--no-header").out == "c1,c2,c3\n1,2,3\n3,4,7\n"


@pytest.mark.parametrize(
    ("data", "says"),
    [
        (CLEAN.encode("cp1252"), ["line 3 is not in the encoding UTF-8", "--encoding"]),
        (CLEAN.replace("amount", "amonut"), ["has no field `amount`", "did you mean `amonut`?"]),
        (CLEAN.replace("amount", "amount,name"), ["`name (1)`", "`name (2)`"]),
        (CLEAN.replace("paid_date", "Paid Date,PAID-DATE"), ["could be `Paid Date` or `PAID-DATE`"]),
        (CLEAN.replace("Zoë", '"Zoë'), ["the quote that opens a cell on line 3 never closes"]),
        ('name,paid_date,amount\n"a,,1\nb,,2\n"c",,3\n', ["on line 2 never closes"]),
        (delimited("~"), ["has no field `name`", "--delimiter"]),
    ],
)
def test_an_ambiguous_file_is_refused_with_its_cause(run, folder, data, says):
    done = run(RULES, "in.csv", data, "-o", "out")
    assert done.status == 2
    assert [words for words in says if words not in done.err] == []
    assert not (folder / "out").exists()


def test_an_exact_name_wins_and_the_output_keeps_the_spelling_of_the_file(run):
    done = run("set a_b = a_b + 1  set c = c + 1", "in.csv", "A B,a_b,C\n1,2,3\n")
    assert done.out == "A B,a_b,C\n1,3,4\n"


def test_a_stray_quote_is_text(run):
    done = run(PASS, "in.csv", 'a,b\n5" disk,"Big" disk\n', "--to", "jsonl")
    assert records(done.out) == [{"a": '5" disk', "b": '"Big" disk'}]


def test_a_ragged_row_goes_to_errors_whole(run, folder):
    assert run(PASS, "in.csv", "a,b\n1,2\n3\n4,5,6\n7,8,\n", "--errors", "e.jsonl").out == "a,b\n1,2\n"
    errors = records((folder / "e.jsonl").read_text())
    assert [(error["_raw"], error["_row"]) for error in errors] == [("3", 2), ("4,5,6", 3), ("7,8,", 4)]
    assert errors[0]["_error"].startswith("the row has 1 cell, but the header has 2; ")


@pytest.mark.parametrize(
    ("cell", "setting", "flag", "read"),
    [
        ("1.234,50", 'decimal ","', "--decimal", "1234.5"),
        ("$12", 'currency "$"', "--currency", "12"),
        ("05/03/2026", 'date order "dmy"', "--date-order", '"2026-03-05"'),
        ("2026-01-01 10:00", 'timezone "Europe/Oslo"', "--timezone", '"2026-01-01T09:00:00Z"'),
    ],
)
def test_a_missing_setting_is_said_once_with_a_count_an_example_and_the_fix(run, cell, setting, flag, read):
    type = {"--date-order": "date", "--timezone": "moment"}.get(flag, "number")
    rules, data = f"input {{ x: {type} }}", "n;x\n" + f"1;{cell}\n" * 40
    told = run(rules, "in.csv", data, "-o", "out").err
    assert "40 errors at r.rules:1, first in record 1 of in.csv" in told
    assert (told.count(f'"{cell}"'), told.count(flag)) == (1, 1)
    expected = f'{{"n":"1","x":{read}}}\n' * 40
    assert run(f"{setting}\n{rules}", "in.csv", data, "--to", "jsonl").out == expected
    assert run(rules, "in.csv", data, "--to", "jsonl", flag, setting.split('"')[1]).out == expected


@pytest.mark.parametrize("rules", ["\ufeff# a\r\nset b =\ta + 1\r\n", "# a\rset b = a + 1\r"])
def test_a_rules_file_may_be_saved_in_any_way_too(run, rules):
    assert run(rules, "in.csv", "a\n1\n").out == "a,b\n1,2\n"


@pytest.mark.parametrize(
    ("rules", "says"), [("set b = “x”", "quote"), ('set b = "é"'.encode("cp1252"), "UTF-8")]
)
def test_a_rules_file_from_a_word_processor_gets_a_message(run, rules, says):
    done = run(rules, "in.csv", "a\n1\n")
    assert done.status == 2
    assert says in done.err


@pytest.mark.parametrize("engine", ["interpreter", "columnar"])
@pytest.mark.parametrize(
    "odd", ["Total,9000", "TOTAAL,9000", "Summe,9000", "Somme,9000", "Gesamt,9000", ",9000", "NAME,AMOUNT"]
)
def test_an_odd_row_deep_in_a_large_chunk_stops_both_engines(rulelang, engine, odd):
    rows = [f"item {n},1" for n in range(9_000)]
    files = {"r.rules": "set x = amount", "in.csv": "\n".join(["name,amount", *rows, odd, *rows[:50], ""])}
    done = rulelang("run", "r.rules", "in.csv", "-o", "out.csv", "--engine", engine, files=files)
    assert done.status != 0 and "9,002" in done.err, done.err
