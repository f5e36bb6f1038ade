"""Whatever the rules and the data, the columnar engine gives the interpreter's bytes."""

from random import Random

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.columnar import records
from tests.columnar.compare import fallback_counts, same_on_both
from tests.columnar.programs import Programs


def job(seed):
    random = Random(seed)
    programs, format = Programs(random), random.choice(["csv", "csv", "jsonl", "jsonl", "parquet"])
    files = {"r.rules": programs.program(random.choice(records.SETTINGS)), **programs.files}
    files[f"in.{format}"] = records.WRITERS[format](random)
    to = random.choice([format, format, format, "csv", "jsonl", "parquet", "json"])
    flags = random.choice([["-o", "out"], ["-o", f"out/all.{to}", "--errors", "out/errors.csv"]])
    flags += random.choice([[]] * 8 + [["--escape-formulas"], ["--max-errors", "3"]])
    inputs = [f"in.{format}"]
    if random.random() < 0.25:
        other = random.choice(sorted(records.WRITERS))
        files[f"more.{other}"] = records.WRITERS[other](random)
        inputs.append(f"more.{other}")
    return ["r.rules", *inputs, "--to", to, *flags], files


def test_random_rules_on_awkward_data(rulelang):
    counts = []

    @given(seed=st.integers(0, 2**48))
    def compare(seed):
        arguments, files = job(seed)
        done = same_on_both(rulelang, *arguments, files=files)
        assume(done.status != 2)
        counts.append(fallback_counts(done) if "engine ran" in done.err else (0, 0))

    compare()
    # A record that falls back compares the interpreter with itself. The share varies much with the draw.
    fell_back, read = map(sum, zip(*counts, strict=True))
    assert 1 - fell_back / read >= 0.55


@given(seed=st.integers(0, 2**48))
def test_diff_with_one_statement_more(rulelang, seed):
    arguments, files = job(seed)
    programs = Programs(Random(seed + 1))
    files |= {"new.rules": f"{files['r.rules']}\n{programs.statement()}"} | programs.files
    command = ["diff", "r.rules", "new.rules", arguments[1], "--now", "2026-06-01T12:00:00Z"]
    for format in ("text", "json"):
        done = rulelang(*command, "--format", format, "--engine", "interpreter", files=files)
        assume(done.status != 2)
        assert rulelang(*command, "--format", format, "--engine", "columnar") == done


@settings(max_examples=settings().max_examples // 3)
@given(seed=st.integers(0, 2**48))
def test_many_small_batches_and_slices(rulelang, monkeypatch, seed):
    monkeypatch.setattr("rulelang.formats.streams.BLOCK_BYTES", 2_000)
    monkeypatch.setattr("rulelang.columnar.batch_state.MAX_ROWS", 20)
    monkeypatch.setattr("rulelang.columnar.batches._SAMPLE_SHARE", 2)
    monkeypatch.setattr("rulelang.columnar.batches._LEAST_SAMPLE", 1)
    monkeypatch.setattr("rulelang.columnar.choices._PAIRS_AT_ONCE", 20)
    monkeypatch.setattr("rulelang.columnar.batches.FEW_RECORDS", 5)
    arguments, files = job(seed)
    assume(same_on_both(rulelang, *arguments, files=files).status != 2)
