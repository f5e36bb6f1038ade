"""`init`, and `check --data`: the two commands that look at data and write none."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import workbook


@pytest.fixture
def init(rulelang):
    """The starter for an input, once it has run on that input with no error."""

    def init(name, data, *flags):
        done = rulelang("init", name, *flags, files={name: data})
        ran = rulelang(
            "run", "r.rules", name, "-o", "out", "--to", "jsonl", *flags, files={"r.rules": done.out}
        )
        assert (done.status, ran.status) == (0, 0)
        assert " 0 errors" in ran.err
        assert "warning" not in ran.err
        return done

    return init


def column(*cells):
    return "n;x\n" + "".join(f"1;{cell}\n" for cell in cells)


@pytest.mark.parametrize(
    ("cells", "type", "settings"),
    [
        (["1", "-2.5", "", "(3)"], "number", []),
        (["12", "007"], "text", []),
        (["7340129856473829121"], "text", []),
        (["12E45", "3"], "text", []),
        (["+4722334455"], "text", []),
        (["1", "NA"], "text", []),
        (["1.234,50", "2"], "number", ['decimal ","']),
        (["1,234", "1,234,567"], "number", ['decimal "."']),
        (["1,234"], "text", []),
        (["$5", "6"], "number", ['currency "$"']),
        (["$5", "6 €"], "text", []),
        (["yes", "No"], "boolean", []),
        (["N", "N"], "text", []),
        (["2026-01-05", "5 Mar 2026"], "date", []),
        (["2026-01-05", "2026-02-30"], "text", []),
        (["01/02/2026", "13/02/2026"], "date", ['date order "dmy"']),
        (["01/02/2026"], "text", []),
        (["2026-01-05T10:00:00Z"], "moment", []),
        (["2026-01-05 10:00"], "text", []),
        ([""], "any", []),
    ],
)
def test_the_type_and_the_settings_are_those_that_the_data_proves(init, cells, type, settings):
    text = init("in.csv", column(*cells)).out
    assert re.search(r"  x: (\w+)", text)[1] == type
    assert re.findall(r'(?m)^[a-z ]+ ".+"$', text) == settings


CELLS = ["", "1", "1,5", "1.5", "1,234", "1.234", "$2", "3 €", "1e999999", "01/02/2026", "13/02/2026"]
CELLS += ["02/13/2026", "2026-01-01", "2026-01-01T00:00Z", "13.02.2026 10:00 +01:00", "true", "0", "x"]


@given(rows=st.lists(st.lists(st.sampled_from(CELLS), min_size=3, max_size=3), max_size=3))
def test_the_starter_runs_on_any_mix_of_spellings(init, rows):
    assert "  c: " in init("in.csv", "a;b;c\n" + "".join(";".join(row) + "\n" for row in rows)).out


def test_a_doubt_is_a_comment_that_names_the_setting(init):
    assert re.search(r"x: text +# a date, once `date order", init("in.csv", column("01/02/2026")).out)


def test_names_are_written_as_rules_need_them(init):
    text = init("in.csv", 'Sales\n,"Paid\nDate", amount ,when,a b,a  b\nx,,1,x,x,x\n').out
    assert re.findall(r"(?m)^  (.+?): ", text) == ["c1", "`Paid Date`", "amount", "`when`", "`a b`", "`a  b`"]


def test_json_is_declared_down_to_its_nested_fields(init):
    data = '{"a":{"b":1,"c":[]},"id":12345678901234567890,"n":"5","m":1,"\\u001b":1}\n{"a":null,"m":true}\n'
    text = init("in.jsonl", data).out
    declared = dict(re.findall(r"(?m)^  (\S+): (\w+)", text))
    assert declared == {"a.b": "number", "a.c": "list", "id": "text", "n": "text", "m": "any"}
    assert "\x1b" not in text


def test_a_workbook_and_the_flags_that_it_needs(init):
    text = init("in.xlsx", workbook(A=[], B=[[1.5, (7, "000")]]), "--sheet", "B", "--no-header").out
    assert text.startswith('# Rules for in.xlsx\n\nfile {\n  header: none\n  sheet: "B"\n}\n')
    assert re.findall(r"(c\d): (\w+)", text) == [("c1", "number"), ("c2", "text")]


def test_a_first_row_that_looks_like_a_record_is_no_header(init):
    assert "header: none" in init("in.csv", "Ann,12.5\nBob,3\n").out
    assert "header" not in init("in.csv", "name,2026\nBob,3\n").out


@pytest.mark.parametrize(
    ("rules", "status", "found"),
    [
        ("set b = amount", 0, []),
        ("set b = amuont", 1, [("missing-field", "in.csv has no field `amuont`")]),
        ('reject "on purpose"', 0, []),
        (
            "set b = amount * 2",
            0,
            [
                (
                    "record-error",
                    '2 of 3 records of in.csv would fail, as record 2 does: `amount`: "x" is not a number',
                )
            ],
        ),
    ],
)
def test_check_checks_the_rules_against_the_data(rulelang, folder, rules, status, found):
    files = {"r.rules": rules, "in.csv": "Amount\n1\nx\ny\n"}
    done = rulelang("check", "r.rules", "--data", "in.csv", "--format", "json", files=files)
    assert (done.status, [(each["code"], each["message"]) for each in json.loads(done.out)]) == (
        status,
        found,
    )
    assert {path.name for path in folder.iterdir()} == set(files)


def test_an_encoding_is_proposed_with_a_word_to_confirm(init):
    text = "Name,Ort\nBäckerei Müller,Köln\nGetränke Schäfer,Gießen für 12 €\nBüro Süd,München\n"
    done = init("in.csv", text.encode("cp1252"))
    assert ('encoding: "cp1252"' in done.out, '"Bäckerei"' in done.out, "confirm" in done.err) == (True,) * 3


def test_western_text_with_no_euro_sign_is_cp1252_so_that_a_later_one_is_read(init):
    text = "Buchungstag;Empfänger;Verwendungszweck;Betrag (EUR)\r\n"
    text += "01.03.2026;Müller GmbH;Miete März;-1.250,00\r\n"
    assert 'encoding: "cp1252"' in init("in.csv", text.encode("cp1252")).out


@pytest.mark.parametrize("last", ["D,,", "Acme Trading Ltd,,", "Total,,", "Total,40.00,"])
def test_no_skip_takes_a_record(init, last):
    assert "skip" not in init("in.csv", f"Name,Amount,Ref\nA,5.00,1\nB,6.00,2\nC,7.00,3\n{last}\n").out
