"""Nested JSON that is taken apart as text gives what decoding it gives."""

import json
from contextlib import suppress
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulelang.columnar.sources.shaped_json import NotRegular, ShapedJson
from tests.columnar.compare import fallback_counts, python_work, same_on_both

NAMES = ["a", "b", "c", "é", "a.b", ",", "1"]
TEXTS = ["", "x", "5", "é🙂", '"a":1', '","b":', "\\", "[1]", '{"a":2}', "a/b", "\n\x01", "}]", "null"]
SPACED_TEXTS = [": a", "a, ", '": ', ', "', ", ", "a, b", "a: b"]
NUMBERS = ["0", "7", "-12", "1.50", "0.0", "-0.0", "1e-7", "2.5E-3", "9" * 19, "0." + "3" * 22]
ODD = [
    '{"a":1,"a":2}',
    '{"a":-0}',
    "[1]",
    '{"a":1},{"a":2}',
    '{"a":[1,"\x7f",2]}',
    '{"a":"x\ny"}',
    '{"a":[1\n2]}',
    '{"a":1e400}',
    '{"a":1,}',
    '{"a":"\\ud800"}',
    " ",
    '{"z":[]}',
    "{}",
]
USES = [
    "set r = {0}",
    "set r = {0}.{1}  set s = {0}.{1}.{2}",
    "set r = try({0}.{1} * 2)",
    "set r = sum(each x in {0} yield x.{1})",
    "set r = any x in {0} where x.{1} == 7",
    "set r = each x in {0}.{1} yield x",
    "set r = length({0})  set s = {0}.{1} is empty",
    "spawn r from each {0} {{ sources: remove }}  set s = r.{1}",
    "drop {0}.{1}",
    "set {0}.{1} = try({0}.{2} * 2)  set r = {0}.{1}",
    "keep {0}.{1} as r, {2}",
    "input {{ {0}.{1}: text }}  set r = {0}.{1}",
]


def maker(random, depth=0):
    """A function that writes values of one random shape."""
    kind = random.choice(
        ["record"] if not depth else ["text", "number", "mixed", *["record", "list"] * (depth < 3)]
    )
    if kind == "record":
        members = [
            (name, maker(random, depth + 1), random.choice([1, 1, 0.6])) for name in random.sample(NAMES, 3)
        ]
        members += [
            (name, maker(random, depth + 1), 1) for name in "a" if name not in [each[0] for each in members]
        ]
    elif kind == "list":
        item = maker(random, depth + 1)

    def write(space, escapes):
        own = random.choice(["text", "number", "boolean"]) if kind == "mixed" else kind
        if depth and random.random() < 0.1:
            return "null"
        if own == "record":
            written = (
                f'"{name}":{space}{make(space, escapes)}'
                for name, make, share in members
                if random.random() < share
            )
            return "{" + f",{space}".join(written) + "}"
        if own == "list":
            return "[" + f",{space}".join(item(space, escapes) for _ in range(random.randrange(3))) + "]"
        if own == "text":
            return json.dumps(random.choice(TEXTS), ensure_ascii=escapes)
        return random.choice(NUMBERS if own == "number" else ["true", "false"])

    return write


def test_random_shapes(rulelang):
    were_shaped = []

    @given(st.integers(0, 2**32))
    def compare(seed):
        random = Random(seed)
        make, style = maker(random), (random.choice(["", " "]), random.random() < 0.5)
        lines = [make(*style) for _ in range(80)]
        lines.insert(random.randrange(80), random.choice(ODD))
        data = "\n".join(lines) + "\n"
        rules = random.choice(USES).format(*(f"`{random.choice(['a', *NAMES])}`" for _ in range(3)))
        output = f"out/o.{random.choice(['jsonl', 'jsonl', 'csv', 'parquet'])}"
        files = {"r.rules": rules, "in.jsonl": data}
        same_on_both(rulelang, *files, "-o", output, "--errors", "out/e.jsonl", files=files)
        were_shaped.append(False)
        with suppress(NotRegular):
            were_shaped[-1] = ShapedJson(data.encode()).size > 0

    compare()
    assert sum(were_shaped) > len(were_shaped) / 2


@pytest.mark.parametrize("text", SPACED_TEXTS)
def test_spaces_inside_texts_stay(rulelang, text):
    for record in ({"a": text, "b": 1}, {"b": 1, "a": text}, {"a": 1, text: 2}):
        files = {"r.rules": "set s = a", "in.jsonl": f"{json.dumps(record)}\n" * 3}
        done = same_on_both(rulelang, *files, files=files)
        assert json.loads(done.out.splitlines()[0]) == record | {"s": record["a"]}


def test_orders_need_no_decoding(rulelang, monkeypatch):
    monkeypatch.setattr("rulelang.columnar.json_texts.DECODER", None)
    monkeypatch.setattr("rulelang.columnar.sources.any_json._decode", None)
    order = '{"id":%d,"buyer":{"id":2},"items":[{"id":1,"price":1.50},{"id":2,"price":2}]}\n'
    files = {
        "r.rules": "set x = sum(each item in items yield item.price * item.id)  set b = buyer.id + id",
        "in.jsonl": "".join(order % n for n in range(100)),
    }
    done = same_on_both(rulelang, *files, files=files)
    assert done.out.endswith('"x":5.5,"b":101}\n')
    assert (fallback_counts(done), python_work(done)) == ((0, 100), [])


def test_a_field_inside_the_text_of_a_flat_line_is_seen(rulelang):
    files = {"r.rules": "set s = a.b", "in.jsonl": '{"a": "x"}\n{"a": "{\\"b\\":2}"}\n'}
    assert "no record had" not in same_on_both(rulelang, *files, "-o", "out", files=files).err


@pytest.mark.parametrize("last", ['{"é":"z","n":3}', "null"])
def test_values_are_found_behind_wide_characters_and_likenesses_of_keys(rulelang, last):
    items = [{"é": ',{"é":', "n": 1}, {"é": '🙂,"n":9},{', "n": 2}, json.loads(last)]
    records = [{"ü": "🙂" * n, "items": items[: n % 4], "n": n} for n in range(80)]
    lines = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    files = {"r.rules": "spawn i from each items { with t = value.`é`, m = value.n + n }", "in.jsonl": lines}
    done = same_on_both(rulelang, *files, files=files)
    assert (done.status, fallback_counts(done)) == (0, (0, 80))
    assert json.loads(done.out.splitlines()[2]) == records[2] | {"i": items[1], "t": items[1]["é"], "m": 4}


def _orders():
    items = [{"é": "🙂", "n": 1.5, "of": {"n": 1}}, {"é": '"n":', "n": None, "note": "x", "of": None}]
    records = [{"n": n, "by": {"Name": "é", "n": n} if n else None, "items": items} for n in range(40)]
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


@pytest.mark.parametrize(
    ("target", "value"),
    [(target, "n / 7") for target in ("i.new", "i.n", "i.`é`", "i.of", "i.note", "by.name", 'by.`a"b`')]
    + [("by.n", value) for value in ("i.`é`", "null", "now", "n * 1e30", "n > 9", "i.n ?? i.note")],
)
def test_a_field_is_set_inside_a_record(rulelang, target, value):
    rules = f"spawn i from each items  set {target} = {value}  set r = {target}  set s = i.n ?? by.n"
    files = {"r.rules": rules, "in.jsonl": _orders()}
    assert same_on_both(rulelang, *files, files=files).status == 0


def test_setting_a_field_of_an_item_needs_no_python(rulelang):
    rules = "spawn i from each items  set i.twice = n * 2  set i.n = i.twice + 1  set by.x = by.n > 1"
    files = {"r.rules": rules, "in.jsonl": _orders()}
    done = same_on_both(rulelang, *files, files=files)
    assert done.out.endswith('"i":{"é":"\\"n\\":","n":79,"note":"x","of":null,"twice":78}}\n')
    assert (fallback_counts(done), python_work(done)) == ((1, 40), [])


@pytest.mark.parametrize(
    "then", ["", "update every text to upper(value)", "spawn s from fields matching /by/"]
)
def test_a_field_is_set_inside_a_record_that_no_rule_reads(rulelang, then):
    files = {"r.rules": f"set by.y = 1  case by.x {{ when n > 9 then n }}  {then}", "in.jsonl": _orders()}
    assert same_on_both(rulelang, *files, files=files).out.count('"y":1') >= 40
