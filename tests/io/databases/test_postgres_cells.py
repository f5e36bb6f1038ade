import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulelang.formats.databases.postgres.types import PostgresType, cell_reader
from rulelang.io.databases.postgres_cells import fitter
from rulelang.values.settings import Settings

REFUSED = None
# For each type: values as JSON, with the text that the column then holds.
CASES = {
    "numeric(5,2)": {"1.25": "1.25", "1.005": REFUSED, "1000": REFUSED, "-999.990": "-999.99"},
    "numeric(3,-1)": {"120": "120", "125": REFUSED},
    "numeric": {'"1.50"': "1.50", '"007"': REFUSED, '"NaN"': "NaN", '"x"': REFUSED, "true": REFUSED},
    "smallint": {"-32768": "-32768", "32768": REFUSED, "1.5": REFUSED, "2.0": "2"},
    "integer": {'"12"': "12", '"1.5"': REFUSED, '"3000000000"': REFUSED},
    "real": {"0.1": "0.1", "16777217": REFUSED, "1e60": REFUSED},
    "float8": {"0.30000000000000004": "0.30000000000000004", "9007199254740993": REFUSED},
    "money": {"1.5": "$1.50", "1.005": REFUSED},
    "varchar(3)": {'"éé\\t"': "éé\t", '"abc "': REFUSED, '""': "", '"\\u0000"': REFUSED, "1.5": "1.5"},
    "boolean": {'"yes"': "true", "2": REFUSED},
    "date": {'"2026-03-05"': "2026-03-05", '"2026-03-05T10:00:00Z"': REFUSED, '"today"': REFUSED},
    "timestamp(0)": {
        '"2026-03-05T10:00:00+01:00"': "2026-03-05 09:00:00",
        '"2026-03-05 10:00:00.5"': REFUSED,
    },
    "timestamptz": {'"2026-03-05 10:00"': REFUSED, '"2026-03-05T10:00:00.0000001Z"': REFUSED},
    "time(0)": {'"10:00"': "10:00:00", '"10:00:00.5"': REFUSED, '"10:00+02"': REFUSED},
    "numeric(3,1)[]": {"[1.5, null]": "{1.5,NULL}", "[1.55]": REFUSED, "[[1], [1, 2]]": REFUSED},
    "text[]": {'["a\\"\\\\", "NULL"]': '{"a\\"\\\\","NULL"}', '"a"': REFUSED},
    "jsonb": {'{"a": 1.50}': '{"a": 1.50}', '"a"': '"a"', '["\\u0000"]': REFUSED},
    "uuid": {'"7"': REFUSED},
}


@pytest.mark.parametrize("engine", ["interpreter", "columnar"])
@pytest.mark.parametrize("type", CASES)
def test_a_value_is_stored_whole_or_is_a_record_error(pg, run, type, engine):
    pg(f"CREATE TABLE output (a {type})")
    lines = "".join(f'{{"a": {value}}}\n' for value in CASES[type])
    done = run("keep a", "in.jsonl", lines, "-o", pg.name, "--append", "--engine", engine)
    assert done.status == 0, done.err
    expected = list(CASES[type].values())
    assert [text for (text,) in pg("SELECT a::text FROM output")] == [
        each for each in expected if each is not None
    ]
    assert pg("SELECT _row FROM errors") == [(n,) for n, each in enumerate(expected, 1) if each is None]


@pytest.mark.parametrize("engine", ["interpreter", "columnar"])
def test_an_export_goes_back_into_its_types(pg, run, engine):
    pg(
        "CREATE TABLE output (n numeric(4, 2), b boolean, d date, t timestamp, z timestamptz)",
        "SET TimeZone = UTC",
    )
    row = "1.50,t,2026-03-05,2026-03-05 10:00:00.5,2026-02-{} 10:00:00+01\n".format
    run(
        "to output", "in.csv", f"n,b,d,t,z\n{row(28)}{row(30)}", "-o", pg.name, "--append", "--engine", engine
    )
    stored = '(1.50,t,2026-03-05,"2026-03-05 10:00:00.5","2026-02-28 09:00:00+00")'
    assert pg("SELECT output::text FROM output") == [(stored,)] and pg("SELECT _row FROM errors") == [(2,)]


def test_text_is_read_by_the_settings_of_the_rules(pg, run):
    pg("CREATE TABLE output (n numeric, d date, t timestamp)")
    rules = 'decimal ","  date order "dmy"  timezone "Europe/Berlin"  nulls "-"  to output'
    run(rules, "in.csv", "n;d;t\n1.500;02.03.2026;2026-03-05T10:00:00Z\n-;-;-\n", "-o", pg.name, "--append")
    assert pg("SELECT output::text FROM output") == [('(1500,2026-03-02,"2026-03-05 11:00:00")',), ("(,,)",)]


texts = st.text(st.sampled_from('\\N\t\n\r\b"{},é a'))


@given(texts | st.none(), st.lists(texts | st.none()))
def test_text_and_arrays_read_back_as_they_were_written(text, items):
    of_text = PostgresType("text", "text")
    for value, type in [(text, of_text), (items, PostgresType("text[]", "_text", item=of_text))]:
        assert cell_reader(type)(fitter(type, Settings(), False)(value)) == value
