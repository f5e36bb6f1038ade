"""Records give the same keys and totals on both engines, whichever formats hold them."""

import csv
import io
import json
from datetime import UTC, date, datetime
from decimal import Decimal, localcontext
from itertools import chain, product
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.columnar.compare import same_on_both

FORMATS = ["csv", "jsonl", "json", "parquet"]
KEYS = [
    [1, 7, -3],
    [0.5, 2.25],
    [True, False],
    [date(2026, 3, 5), date(2024, 2, 29)],
    [datetime(2026, 3, 5, 10, tzinfo=UTC), datetime(2026, 3, 5, 10, 0, 1, tzinfo=UTC)],
    ["007", "7", "1.10", "1.1", "é"],
]
LONG_AMOUNTS = [1.4210854715202004e-14, 1e-29, 1e25]
RULES = """port output { unique: k }
total t from output, duplicates by k { n = count() s = sum(a) lo = min(a) hi = max(a) }"""


def cell(value):
    if value is None or value != value:
        return ""
    if isinstance(value, date):
        return value.isoformat().replace("+00:00", "Z")
    return value if isinstance(value, str) else json.dumps(value)


def written(format, rows):
    if format == "parquet":
        pq.write_table(pa.Table.from_pylist(rows), file := io.BytesIO())
        return file.getvalue()
    if format == "csv":
        return "".join(",".join(map(cell, row)) + "\n" for row in [rows[0], *map(dict.values, rows)])
    lines = [json.dumps(row, default=cell) for row in rows]
    return "\n".join(lines) if format == "jsonl" else f"[{','.join(lines)}]"


def random_rows(random, keys):
    amounts = [1.25, 900.25, -3.0] * 10 + [None, float("nan"), random.choice(LONG_AMOUNTS)]
    count = random.choice([1, 5, 40])
    return [{"k": random.choice(keys), "a": random.choice(amounts)} for _ in range(count)]


@settings(max_examples=settings().max_examples // 3)
@given(seed=st.integers(0, 2**48))
def test_keys_and_totals_are_right(rulelang, seed):
    random = Random(seed)
    keys = random.choice(KEYS)
    tables = {f"in{n}.{random.choice(FORMATS)}": random_rows(random, keys) for n in range(3)}
    files = {"r.rules": RULES} | {name: written(name.split(".")[1], rows) for name, rows in tables.items()}
    assert same_on_both(rulelang, *files, "-o", "out", "--to", "csv", files=files).status == 0

    groups = {}
    for row in chain(*tables.values()):
        groups.setdefault(cell(row["k"]), []).append(cell(row["a"]))
    totals = list(csv.reader(Path("out/t.csv").read_text(encoding="utf-8").splitlines()))[1:]
    assert [row[0] for row in totals] == list(groups)
    assert len(Path("out/output.csv").read_bytes().splitlines()) == 1 + len(groups)
    for (_, *found), cells in zip(totals, groups.values(), strict=True):
        amounts = [Decimal(each) for each in cells if each]
        with localcontext(prec=100):
            expected = [len(cells), sum(amounts), min(amounts, default=None), max(amounts, default=None)]
        assert [Decimal(each) if each else None for each in found] == expected


@pytest.mark.parametrize("to", [*FORMATS, "xlsx"])
def test_every_pair_of_formats_into_every_output(rulelang, to):
    rows = [{"k": 1, "a": 1.5}, {"k": 2, "a": float("nan")}]
    for first, second in product(FORMATS, FORMATS):
        more = [*rows, {"k": 3, "a": 2.5}]
        files = {"r.rules": RULES, f"a.{first}": written(first, rows), f"b.{second}": written(second, more)}
        assert same_on_both(rulelang, *files, "-o", "out", "--to", to, files=files).status == 0


def test_nan_in_a_column_that_becomes_text_is_null(rulelang):
    rows = [{"k": 1, "a": 1.5}, {"k": 2, "a": float("nan")}]
    files = {"r.rules": 'route { when k == 1 { set a = "x" } }', "in.parquet": written("parquet", rows)}
    same_on_both(rulelang, *files, "-o", "out", files=files)
    assert pq.read_table("out/output.parquet")["a"].to_pylist() == ["x", None]


@pytest.mark.parametrize(
    ("start", "text", "typed", "groups"),
    [
        ("", "1", "1.0", 1),
        ("", "1", '"1"', 1),
        ("", "007", "7", 2),
        ("", "1.10", "1.1", 2),
        ("", "1", "true", 2),
        ("", "null", "null", 2),
        ('decimal ","', "1,5", "1.50", 1),
        ("input { k: number }", "01.50", "1.5", 1),
    ],
)
def test_which_spellings_are_one_key(rulelang, start, text, typed, groups):
    rules = f"{start} total t from output by k {{ n = count() }}"
    files = {"r.rules": rules, "a.tsv": f"k\ti\n{text}\t1\n", "b.jsonl": f'{{"k":{typed}}}\n'}
    same_on_both(rulelang, *files, "-o", "out", "--to", "jsonl", files=files)
    assert len(Path("out/t.jsonl").read_bytes().splitlines()) == groups


def test_a_key_from_csv_and_from_json_has_one_file(rulelang):
    files = {"r.rules": "port output { files by: k }", "a.csv": "k\n1\n", "b.jsonl": '{"k":1}\n'}
    same_on_both(rulelang, *files, "-o", "out", "--to", "csv", files=files)
    assert {path.name: path.read_text() for path in Path("out/output").glob("*.csv")} == {
        "1.csv": "k\n1\n1\n"
    }
