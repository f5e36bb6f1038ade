"""A batch is freed as soon as it is written, without waiting for the cycle collector."""

import gc

import pytest

from rulelang.columnar.batch_state import BatchState
from rulelang.formats.grid import kinds, total_row
from rulelang.wording import loose
from tests.columnar.compare import fallback_counts, same_on_both

CSV = "id,amount\n" + "".join(f"{n},{'n/a' if n % 9 == 0 else n % 7}\n" for n in range(900))
JSON = '{"id":1,"amount":2}\n{"id":2,"amount":}\n{"id":3,"id":4}\n' * 100
TABLE = "id,group\n" + "".join(f"{n},g\n" for n in range(0, 60_000, 2))


def states():
    return sum(type(each) is BatchState for each in gc.get_objects())


@pytest.mark.parametrize(
    ("rules", "name"),
    [
        ("input { amount: number }", "in.csv"),
        ("input { id: date  amount: number }", "in.csv"),
        ("set share = 1 / amount", "in.csv"),
        ("set share = 1 / amount", "in.jsonl"),
        ('case group using "table.csv" { keys: id  value: group }', "in.csv"),
        ("port output { unique: amount }", "in.csv"),
    ],
)
def test_no_cycle_holds_a_batch(rulelang, small_batches, rules, name):
    files = {"r.rules": rules, "in.csv": CSV, "in.jsonl": JSON, "table.csv": TABLE}
    gc.collect()
    before = states()
    gc.disable()
    try:
        done = rulelang("run", "r.rules", name, "-o", "out", "--engine", "columnar", "-v", files=files)
        assert "the columnar engine ran" in done.err
        assert states() == before
    finally:
        gc.enable()


def test_only_the_batch_with_a_huge_record_goes_to_the_interpreter(rulelang, small_batches, monkeypatch):
    monkeypatch.setattr("rulelang.columnar.sources.HUGE_BYTES", 4_000)
    monkeypatch.setattr("rulelang.formats.delimited.dialect.HUGE_BYTES", 4_000)
    row = '5,"' + 'a, ""b"" ' * 1_000 + '"\n'
    files = {"r.rules": "set id = id", "in.csv": CSV + row}
    done = same_on_both(rulelang, "r.rules", "in.csv", files=files)
    assert done.out == CSV + row
    assert 0 < fallback_counts(done)[0] < 200


def test_a_huge_last_cell_is_not_taken_apart_as_a_name(rulelang, monkeypatch):
    lengths = []
    monkeypatch.setattr(kinds, "loose", lambda name: lengths.append(len(name)) or loose(name))
    data = f"id,t\n1,a\n2,{'abc ' * 50_000}\n"
    assert rulelang("run", "r.rules", "in.csv", files={"r.rules": "to output", "in.csv": data}).out == data
    assert max(lengths) == 1_000


def test_only_the_start_of_a_huge_first_cell_is_searched(rulelang, monkeypatch):
    lengths, without_unit = [], total_row._without_unit
    monkeypatch.setattr(kinds, "loose", lambda name: lengths.append(len(name)) or loose(name))
    monkeypatch.setattr(
        total_row, "_without_unit", lambda new, cell: lengths.append(len(cell)) or without_unit(new, cell)
    )
    data = f"id,t\nx,{'abc ' * 50_000}\ny,a\nz,b\n"
    assert rulelang("run", "r.rules", "in.csv", files={"r.rules": "to output", "in.csv": data}).out == data
    assert max(lengths) == 1 << 16
