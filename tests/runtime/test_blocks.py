"""From CSV to CSV the interpreter takes rows in blocks. That gives what it gives one record at a time."""

import csv
import shutil
from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulelang.runtime.block_builder import BlockBuilder
from tests.columnar import records
from tests.columnar.programs import Programs


@pytest.fixture
def both_ways(rulelang, monkeypatch):
    """Asserts that a run gives the same either way. Returns its files, and how many blocks it had."""
    monkeypatch.setattr("rulelang.formats.delimited.reader._BLOCK_BYTES", 200)
    monkeypatch.setattr("rulelang.formats.delimited.reader._BLOCK_ROWS", 7)
    monkeypatch.setattr("rulelang.runtime.row_engine._RESULT_RECORDS", 11)
    blocks, counts = [], BlockBuilder.counts
    monkeypatch.setattr(BlockBuilder, "counts", lambda self: blocks.append(1) or counts(self))

    def run(flags, files):
        shutil.rmtree("out", ignore_errors=True)
        fixed = ["--engine", "interpreter", "--now", "2026-06-01T12:00:00Z", "--summary", "out/summary.json"]
        done = rulelang("run", "r.rules", "in.csv", *fixed, *flags, files=files)
        return done, {path.name: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}

    def compare(*flags, files):
        blocks.clear()
        with monkeypatch.context() as patch:
            patch.setattr("rulelang.runtime.row_engine.block_entry", lambda _: None)
            expected = run(flags, files)
        assert not blocks
        assert run(flags, files) == expected
        return expected[1], len(blocks)

    return compare


def test_random_rules_on_awkward_data(both_ways):
    in_blocks = []

    @given(seed=st.integers(0, 2**48))
    def compare(seed):
        random = Random(seed)
        programs = Programs(random)
        files = {"r.rules": programs.program(random.choice(records.SETTINGS)), **programs.files}
        files["in.csv"] = records.WRITERS["csv"](random)
        flags = random.choice([["-o", "out"], ["-o", "out/all.csv", "--errors", "out/errors.csv"]])
        flags += random.choice([[]] * 4 + [["--escape-formulas"], ["--max-errors", "3"]])
        in_blocks.append(both_ways(*flags, files=files)[1] > 0)

    compare()
    assert sum(in_blocks) > len(in_blocks) / 2


NUMBERS = ["0", "-0", "-0.0", "007", "1.50", "100", "-2.25", "1e3", "1,000.5", " 4 ", "", "x", "NA", '"1\n2"']
MOMENTS = ["2026-03-05T10:00:00Z", "2026-03-05 23:30:00.5-02:00", "2026-02-30T10:00:00Z", "1700000000", ""]
MOMENTS += ["0001-01-01T00:00:00+01:00", "2026-03-05T24:00:00Z", " 2026-03-05T10:00:00Z"]
TEXTS = ["a", " a", "a\xa0", "\x1ca", " ", "", "NA", " NA "]


@given(st.data(), st.sampled_from(["", 'nulls "NA"', 'decimal ","']), st.sampled_from(["", "exact"]))
def test_declared_fields_are_read_as_they_are_one_by_one(both_ways, data, setting, exact):
    few = [
        data.draw(st.lists(st.sampled_from(each), min_size=1, max_size=2))
        for each in (NUMBERS, MOMENTS, TEXTS)
    ]
    rows = data.draw(st.lists(st.tuples(*map(st.sampled_from, few)), min_size=1, max_size=8))
    rules = f"{setting} input {{ n: number  m: moment  t: text {exact} }} set read = [n, m, t]"
    text = "id;n;m;t\n" + "".join(f"1;{';'.join(row)}\n" for row in rows)
    assert both_ways("-o", "out", files={"r.rules": rules, "in.csv": text})[1]


def test_a_record_that_cannot_be_written_fails_alone(both_ways):
    text = 'id,cell\n1,"{""a"":""x""}"\n2,"{""a"":""\\ud800""}"\n3,"{""a"":""y""}"\n'
    written, _ = both_ways("-o", "out", files={"r.rules": "set a = cell.a  drop cell", "in.csv": text})
    assert written["output.csv"] == b"id,a\n1,x\n3,y\n"
    assert b"half of a surrogate pair" in written["errors.csv"]


@pytest.mark.parametrize(
    "change",
    ["drop b", "rename b to d", "keep a", 'split b by "-" into d, e { original: remove }', "set b = 0"],
)
def test_a_field_that_only_some_records_lose_is_not_copied_from_the_input(both_ways, change):
    files = {"r.rules": f"route {{ when a == 1 {{ {change} }} }}", "in.csv": "a,b\n1,x-y\n2,v-w\n"}
    written, blocks = both_ways("-o", "out", files=files)
    assert blocks
    rows = csv.DictReader(written["output.csv"].decode().splitlines())
    assert [row["b"] for row in rows] == ["0" if change.startswith("set") else "", "v-w"]
