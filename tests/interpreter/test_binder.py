"""A record's own keys are found as the columns of a header are, on both engines and at every entry."""

import json

import pyarrow as pa
import pytest

from rulelang import RecordError, expression, loads

ROUTE = "route { when amount > 1000 to review else to ok }"
NESTED = {"Customer": {"First Name": "Ann", "id": 1}, "Items": [{"Unit-Price": 7}]}
INNER = NESTED["Customer"]


def lines(*records):
    return {"in.jsonl": "".join(json.dumps(record) + "\n" for record in records)}


@pytest.mark.parametrize(
    ("rules", "record", "expected"),
    [
        ("set b = paid_date", {"Paid Date": 1}, {"Paid Date": 1, "b": 1}),
        ("set b = a", {"A": 1, "a": 2}, {"A": 1, "a": 2, "b": 2}),
        ("set b = [ab, AB]", {"AB": 1, "ab": 2}, {"AB": 1, "ab": 2, "b": [2, 1]}),
        ("set a = a + 1", {"A": 1, "z": 0}, {"A": 2, "z": 0}),
        ("drop secret", {"Secret": 1, "z": 0}, {"z": 0}),
        ("keep a", {"A": 1, "z": 0}, {"A": 1}),
        ("rename z to a", {"A": 1, "Z": 0}, {"A": 1, "a": 0}),
        ('input { a: number from "old name" } set b = a', {"OLD_NAME": 1}, {"a": 1, "b": 1}),
        ("set b = customer.first_name", NESTED, NESTED | {"b": "Ann"}),
        ("input { customer.first_name: text } set b = customer.first_name", NESTED, NESTED | {"b": "Ann"}),
        ("set b = items[0].unit_price", NESTED, NESTED | {"b": 7}),
        ("drop customer.first_name", NESTED, NESTED | {"Customer": {"id": 1}}),
        ("drop items[*].unit_price", NESTED, NESTED | {"Items": [{}]}),
        ('set customer.first_name = "x"', NESTED, NESTED | {"Customer": INNER | {"First Name": "x"}}),
        ("rename customer.first_name to customer.n", NESTED, NESTED | {"Customer": {"n": "Ann", "id": 1}}),
        ("set c.name = c.Name  drop c.Name", {"c": {"Name": 1}}, {"c": {"name": 1}}),
        ("keep c.name", {"c": {"Name": 1, "z": 0}}, {"c": {"name": 1}}),
    ],
)
def test_a_key_is_found_and_keeps_its_spelling(both, rules, record, expected):
    done = both(rules, lines(record, record))
    assert [json.loads(line) for line in done.out.splitlines()] == [expected] * 2
    assert "warning" not in done.err
    loaded = loads(rules)
    assert loaded.apply(record)[0].record == expected
    assert loaded.explain(record).outputs[0].record == expected
    assert loaded.run([record]).ports["output"] == [expected]


def test_records_may_each_have_another_spelling(both):
    files = lines({"Amount": 1}, {"AMOUNT": 2}, {"amount": 3})
    assert both("set amount = amount * 2", files).out == '{"Amount":2}\n{"AMOUNT":4}\n{"amount":6}\n'
    assert both("set amount = amount * 2", files, "--to", "csv").out == "Amount\n2\n4\n6\n"


def test_a_write_alone_finds_its_key_with_a_warning(both):
    done = both('set email = "x"', lines({"Email": "a@b"}))
    assert done.out == '{"Email":"x"}\n'
    assert "writes `email` into the column `Email`" in done.err


@pytest.mark.parametrize(
    ("rules", "record"),
    [
        ("set b = ab", {"Ab": 1, "AB": 2}),
        ("set b = c.ab", {"c": {"Ab": 1, "AB": 2}}),
        ("drop c.ab", {"c": {"Ab": 1, "AB": 2}}),
        ("set c.ab = 1", {"c": {"Ab": 1, "AB": 2}}),
        ("input { c.ab: number } to o", {"c": {"Ab": 1, "AB": 2}}),
    ],
)
def test_a_name_that_could_be_two_keys_is_an_error(both, folder, rules, record):
    both(rules, lines(record), "-o", "out")
    failed = json.loads((folder / "out/errors.jsonl").read_text())
    assert "could be `Ab` or `AB`" in failed["_error"]
    assert record.items() <= failed.items()


def test_an_error_record_has_its_own_keys(both, folder):
    both(ROUTE, lines({"Amount": "lots"}), "-o", "out")
    assert (folder / "out/errors.jsonl").read_text().startswith('{"Amount":"lots","_error"')
    assert loads(ROUTE).apply({"Amount": "lots"})[0].record["Amount"] == "lots"


@pytest.mark.parametrize("engine", ["interpreter", "columnar"])
def test_a_field_of_a_struct_is_found(engine):
    result = loads("set b = customer.first_name").run(pa.Table.from_pylist([NESTED]), engine=engine)
    assert result.ports["output"]["b"].to_pylist() == ["Ann"]


def test_an_expression_finds_keys(rulelang):
    assert expression("amount + c.n")({"Amount": 1, "C": {"N": 2}, 5: 0}) == 3
    with pytest.raises(RecordError, match="`Ab` or `AB`"):
        expression("ab")({"Ab": 1, "AB": 2})
    assert rulelang("eval", "amount", "--record", '{"Amount": 5}').out == "5\n"


def test_a_test_block_finds_keys():
    tests = 'test "a" { given { Amount: 5000 } expect review { amount: 5000 } }'
    assert loads(f"{ROUTE} {tests}").test().passed


def test_explain_finds_a_record_by_any_spelling(rulelang):
    files = {"r.rules": ROUTE, **lines({"Amount": 1, "ID": 1}, {"Amount": 5000, "ID": 2})}
    done = rulelang("explain", "r.rules", "in.jsonl", "--where", "id == 2", files=files)
    assert "goes to review" in done.out
    assert "from the column `Amount`" in done.out


@pytest.mark.parametrize("engine", ["interpreter", "columnar"])
def test_diff_finds_keys(rulelang, engine):
    files = {"a.rules": ROUTE, "b.rules": ROUTE.replace("1000", "10"), **lines({"Amount": 50})}
    files["c.rules"] = ROUTE.replace("amount", "Amount")
    assert rulelang("diff", "a.rules", "b.rules", "in.jsonl", "--engine", engine, files=files).status == 1
    assert rulelang("diff", "a.rules", "c.rules", "in.jsonl", "--engine", engine).status == 0


def test_the_repl_finds_keys(rulelang):
    typed = "amount + c.n\nset amount = amount * 2\n:fields\n:explain\n"
    done = rulelang("repl", "--data", "in.jsonl", files=lines({"Amount": 5000, "C": {"N": 1}}), stdin=typed)
    assert "5001 : number" in done.out
    assert "warning" not in done.out + done.err
    assert "from the column `Amount`" in done.out
