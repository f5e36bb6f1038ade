import pytest

from tests.columnar.compare import fallback_counts

RULES = """
to o
total t from o by k, j { s = sum(a)  n = count()  lo = min(a)  hi = max(a) }
port o { unique: id }
"""


def test_groups_that_grow_over_many_batches_are_the_interpreters(both, small_batches, monkeypatch):
    monkeypatch.setattr("rulelang.columnar.groups._GROUPS_AT_ONCE", 40)
    odd = {700: "1.125", 701: "", 1_200: "1e-35", 1_500: "x"}  # another scale, a null, a fallback, an error
    rows = [
        f"{n % 1_900},k{n * n % 97 + n // 500},{n % 2 or ''},{odd.get(n, f'{n % 31}.5')}\n"
        for n in range(2_000)
    ]
    done = both(RULES, "id,k,j,a\n" + "".join(rows))
    assert "2,000 records read" in done.err


FIELDS = "s = sum(a)  n = count()  mean = round(average(a), 2)  hi = max(a)  twice = s * 2"
# Other scales, nulls, and a row that the interpreter reads.
ROWS = [
    f"k{n % 300},{n % 7 or ''}{'.' + '5' * (n // 400) if n > 400 and n % 7 else ''}\n" for n in range(2_000)
]
ROWS[900] = 'k"3,4\n'


@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet"])
def test_no_group_becomes_a_python_value(both, rulelang, small_batches, monkeypatch, format):
    monkeypatch.setattr("rulelang.columnar.groups._GROUPS_AT_ONCE", 70)
    monkeypatch.setattr("rulelang.columnar.total_records.GroupRecords.__iter__", None)
    done = both(
        f"to o\ntotal t from o by k {{ {FIELDS} }}", "k,a\n" + "".join(ROWS), "-o", "out", "--to", format
    )
    assert fallback_counts(done) == (1, 2_000)


def test_a_group_with_a_fault_keeps_its_place_and_its_warning(both, monkeypatch):
    monkeypatch.setattr("rulelang.columnar.groups._GROUPS_AT_ONCE", 3)
    rows = "".join(f"k{n},{n % 8}\n" for n in range(10))
    done = both("to o\nport o { write: false }\ntotal t from o by k { x = 8 / sum(a) }", "k,a\n" + rows)
    assert done.out.split()[:3] == ["k,x", "k0,", "k1,8"]
    assert "null in 2 groups" in done.err


def test_sums_that_together_pass_38_digits_stay_exact(both, small_batches):
    rows = ["k,999999999999999999\n"] * 100 + ["k,0.0000000000000000000001\n"] * 100
    done = both("to o\nport o { write: false }\ntotal t from o { s = sum(a) }", "k,a\n" + "".join(rows))
    assert done.out.split() == ["s", "99999999999999999900.00000000000000000001"]
