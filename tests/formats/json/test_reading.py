import pytest

from tests.helpers import PASS, records


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("in.jsonl", '\ufeff{"a": 1.10}\r\n\r\n  {"a": "\\u00e9"}'),
        ("in.json", '\ufeff[\r\n\t{"a": 1.10},\r\n\t{"a": "é"}\r\n]'),
        ("in.json", '{\n"a": 1.10\n}\n{\n"a": "é"\n}\n'),
        ("in.json", '[{"a": 1.10}]\n[]\n[{"a": "é"}]'),
    ],
)
def test_layout_does_not_matter_and_numbers_keep_their_text(run, name, data):
    assert run(PASS, name, data, "--to", "jsonl").out == '{"a":1.10}\n{"a":"é"}\n'


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("[1]", "this is not a JSON object"),
        ('{"a":1,"a":2}', "stands twice"),
        ('{"a":' + "[" * 300 + "]" * 300 + "}", "nested past the limit of 200"),
    ],
)
@pytest.mark.parametrize(("name", "layout"), [("in.jsonl", '%s\n{"a":1}\n'), ("in.json", '[%s, {"a":1}]')])
def test_a_bad_record_goes_to_errors_and_the_run_goes_on(run, folder, name, layout, bad, cause):
    assert run(PASS, name, layout % bad, "--to", "jsonl", "--errors", "e.jsonl").out == '{"a":1}\n'
    (error,) = records((folder / "e.jsonl").read_text())
    assert error["_raw"] == bad
    assert cause in error["_error"]


@pytest.mark.parametrize(
    ("data", "says"),
    [
        ('[{"a":1},\n {"a":}]', "line 2, column 7 is not valid JSON: expecting value"),
        ('[{"a":1} {"a":2}]', "line 1, column 10 is not valid JSON: expecting ',' or ']'"),
        ('[{"a":1},', "in.json ends before its array does"),
    ],
)
def test_a_broken_array_is_refused_at_its_place(run, folder, data, says):
    done = run(PASS, "in.json", data, "-o", "out.json")
    assert done.status != 0
    assert says in done.err
    assert not (folder / "out.json").exists()


@pytest.mark.parametrize("data", ['[{"a":1}]\n', '{\n  "a": 1\n}\n'])
def test_other_json_under_the_name_of_json_lines_names_the_flag(run, data):
    assert "pass --from json" in run(PASS, "in.jsonl", data).err


def test_a_document_that_wraps_the_records_stops_the_run(run):
    data = '{"count":1,"data":{"items":[{"amount":1}]}}'
    assert "file { records: data.items }" in run("set b = amount", "in.json", data).err
    assert run("set b = count", "in.json", data).status == 0


def test_no_records_are_an_empty_array(run):
    assert run("discard", "in.json", '[{"a":1}]').out == "[]\n"
