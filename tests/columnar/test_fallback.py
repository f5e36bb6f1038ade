"""Which engine runs, and what goes to the interpreter."""

import re
from decimal import Decimal

import polars as pl
import pytest
from polars.exceptions import ComputeError, PanicException

from rulelang import limits, loads
from rulelang.columnar import fallback, python_values
from rulelang.columnar.kernels import KERNELS
from rulelang.library import FUNCTIONS
from rulelang.library.declaration import Function
from rulelang.runtime import engines
from rulelang.values.types import NUMBER
from tests.columnar.compare import fallback_counts, same_on_both

CAUGHT = fallback.CAUGHT
NUMBERS = "n\n" + "".join(f"{n}\n" for n in range(3_000))


def test_auto_goes_by_the_size_of_a_file_and_leaves_a_pipe_alone(rulelang):
    large = "n\n" + "1234567\n" * (engines.LEAST_BYTES // 8)
    files = {"r.rules": "require n > 0  discard", "small.csv": "n\n1\n", "large.csv": large}
    assert (
        "the interpreter ran, as the input is small"
        in rulelang("run", "r.rules", "small.csv", "-v", files=files).err
    )
    assert (
        "the columnar engine ran, as the input is large" in rulelang("run", "r.rules", "large.csv", "-v").err
    )
    assert (
        "the interpreter ran, as the input is a pipe" in rulelang("run", "r.rules", "-v", stdin='{"n":1}').err
    )


def test_verbose_names_the_lines_that_made_records_fall_back(rulelang):
    data = f"a,b\n1,1\nx,1\n{'9' * 40},1\n2,0\n3\n"
    files = {"r.rules": "set c = a + 1\nset d = 1 / b", "in.csv": data}
    done = same_on_both(rulelang, "r.rules", "in.csv", "--errors", "out/errors.csv", files=files)
    assert done.out == f"a,b,c,d\n1,1,2,1\n{'9' * 40},1,1{'0' * 40},1\n"
    assert done.err.splitlines()[:5] == [
        "in.csv: the columnar engine ran, as --engine says so, and handed over 2 of 5 records",
        "  1: rows that the fast reader does not take",
        "  1: r.rules:1",
        "  Python answered 2 values of `a` at r.rules:1",
        "  Python answered 1 value of `1 / b` at r.rules:2",
    ]


def test_a_zero_divisor_in_an_untaken_branch_causes_no_fallback(rulelang):
    rules = (
        "route { when b != 0 and a / b > 1 { set c = a % b }  else { set c = if b == 0 then 0 else a / b } }"
    )
    done = same_on_both(
        rulelang, "r.rules", "in.csv", files={"r.rules": rules, "in.csv": "a,b\n5,0\n5,2\n1,4\n"}
    )
    assert (done.out, fallback_counts(done)) == ("a,b,c\n5,0,0\n5,2,1\n1,4,0.25\n", (0, 3))


@pytest.mark.parametrize(
    ("rules", "flags", "row"),
    [
        ("on error stop  require n != 2500", [], "2,501"),
        ("require n % 1000 != 999", ["--max-errors", "1"], "2,000"),
    ],
)
def test_a_stop_reports_the_same(rulelang, small_batches, rules, flags, row):
    done = same_on_both(rulelang, "r.rules", "in.csv", *flags, files={"r.rules": rules, "in.csv": NUMBERS})
    assert done.status == 1 and f"stopped at record {row} " in done.err


@pytest.mark.parametrize("damage", [b"\xff\n", b'"never closed\n1\n'])
def test_records_before_a_fault_of_the_file_still_come_out(rulelang, small_batches, damage):
    done = same_on_both(
        rulelang, "r.rules", "in.csv", files={"r.rules": "", "in.csv": NUMBERS.encode() + damage}
    )
    assert done.status == 1 and done.out.startswith("n\n0\n1\n")


def test_past_the_limit_of_spawned_records(rulelang):
    lists = [[1] * size for size in (2, 400, 3)]
    files = {
        "r.rules": "spawn a from each l  spawn b from each l  keep a",
        "in.jsonl": "".join(f'{{"l":{items}}}\n' for items in lists),
    }
    done = same_on_both(rulelang, "r.rules", "in.jsonl", "--errors", "out/errors.jsonl", files=files)
    assert (done.out.count("\n"), fallback_counts(done)) == (13, (1, 3))


@pytest.fixture(params=[ComputeError, PanicException, IndexError])
def fault(request, monkeypatch):
    """Breaks the kernel of `+`, and gives what must be said of it."""

    def broken(*_):
        raise request.param("out of order\nsee the backtrace")

    monkeypatch.setitem(KERNELS, "+", broken)
    monkeypatch.setattr(fallback, "CAUGHT", CAUGHT)
    return f"a fault in the columnar engine ({request.param.__name__}: out of order)"


def test_a_fault_of_the_engine_costs_only_time_and_is_warned_of_once(rulelang, fault, small_batches):
    files = {"r.rules": "set b = n + 1", "in.csv": NUMBERS}
    done = rulelang("run", "r.rules", "in.csv", "--engine", "columnar", files=files)
    assert done.out == rulelang("run", "r.rules", "in.csv", "--engine", "interpreter").out
    assert done.err.count(f"warning: {fault}") == 1
    compared = rulelang("diff", "r.rules", "r.rules", "in.csv", "--engine", "columnar")
    assert (compared.status, compared.err.count(f"warning: {fault}")) == (0, 1)


def test_the_api_warns_of_a_fault_and_its_diff_uses_columns(fault):
    rules, frame = loads("set b = n + 1"), pl.DataFrame({"n": range(10_000)})
    for call in (lambda: rules.run(frame), lambda: rules.diff(rules, frame)):
        with pytest.warns(RuntimeWarning, match=re.escape(fault)) as caught:
            call()
        assert len(caught) == 1


def test_a_batch_of_mostly_fallback_records_goes_whole(rulelang):
    files = {"r.rules": "on error discard  spawn m from n  require n < 100", "in.csv": NUMBERS}
    done = same_on_both(rulelang, "r.rules", "in.csv", files=files)
    assert "  3,000: r.rules:1, for most records of a batch" in done.err


def test_tiny_files_stay_on_the_interpreter_beside_a_large_one(rulelang):
    large = "n\n" + "1234567\n" * (engines.LEAST_BYTES // 8)
    # With another header, it cannot share the large one's batch.
    files = {"r.rules": "discard", "tiny.csv": "m\n1\n", "large.csv": large}
    said = rulelang("run", "r.rules", "tiny.csv", "large.csv", "-v", files=files).err
    assert "tiny.csv: the interpreter ran" in said and "large.csv: the columnar engine ran" in said


def test_records_that_fan_out_are_run_and_written_some_at_a_time(rulelang, monkeypatch):
    monkeypatch.setattr("rulelang.columnar.batches._SLICE_BYTES", 10_000)
    lines = [f'{{"n":{n},"k{n % 7}":1,"l":{[n] * 100}}}\n' for n in range(100)]
    files = {"r.rules": "spawn a from each l { sources: remove }", "in.jsonl": "".join(lines)}
    done = same_on_both(rulelang, "r.rules", "in.jsonl", "--to", "csv", files=files)
    assert (done.out.count("\n"), fallback_counts(done)) == (10_001, (0, 100))

    files["r.rules"] = "on error stop  spawn a from each l  require n < 90"
    done = same_on_both(rulelang, "r.rules", "in.jsonl", files=files)
    fell_back, read = fallback_counts(done)
    assert done.out.count("\n") == 9_000 and fell_back < 20 and read == 91


def test_records_that_each_have_keys_of_their_own(rulelang):
    files = {"r.rules": "set n = n + 1", "in.jsonl": "".join(f'{{"n":1,"k{n}":1}}\n' for n in range(5_000))}
    assert fallback_counts(same_on_both(rulelang, "r.rules", "in.jsonl", files=files)) == (5_000, 5_000)


def test_several_inputs_of_several_formats(rulelang):
    files = {
        "r.rules": "set c = a * 2",
        "a.csv": "a,b\n1,x\n",
        "b.csv": "b,A,e\ny,2,z\n",
        "c.jsonl": '{"f":1,"a":3}\n',
    }
    done = same_on_both(rulelang, "r.rules", "a.csv", "b.csv", "c.jsonl", files=files)
    assert done.out == "a,b,e,f,c\n1,x,,,2\n2,y,z,,4\n3,,,1,6\n"


@pytest.mark.parametrize("start", ["x^", "x\x01", "\x1f", "(", "\ufeff", "#"])
@pytest.mark.parametrize("extension", ["csv", "log"])
def test_a_batch_is_never_taken_for_compressed_or_marked(rulelang, small_batches, start, extension):
    text = "a,b\n" + f"{start}1,2\n" * 500
    done = same_on_both(
        rulelang, "r.rules", f"in.{extension}", files={"r.rules": "", f"in.{extension}": text}
    )
    assert done.status == 0 and fallback_counts(done)[0] == 0


@pytest.mark.parametrize(
    "rules",
    [
        "spawn a from each l  spawn b from each l",
        "input { l: list of number }  spawn a from each l  spawn b from each l",
        "spawn a from each l  spawn b from each (l ?? [a])",
    ],
)
def test_a_record_far_past_the_spawn_limit_is_refused_before_it_is_expanded(rulelang, monkeypatch, rules):
    expanded, items_of = [], python_values.items_of

    def counting(lists):
        found = items_of(lists)
        expanded.append(len(found[0]))
        return found

    monkeypatch.setattr(python_values, "items_of", counting)
    monkeypatch.setattr(limits, "SPAWNED", 2_000)
    files = {"r.rules": f"{rules}  discard", "in.jsonl": f'{{"l":{list(range(1_000))}}}\n'}
    done = same_on_both(rulelang, "r.rules", "in.jsonl", "--errors", "out/errors.jsonl", files=files)
    assert "spawns more than the limit" in done.err and max(expanded) == 1_000


def test_a_function_with_no_arguments(rulelang, monkeypatch):
    answer = Function(lambda: Decimal(42), "answer", (), NUMBER, {})
    monkeypatch.setitem(FUNCTIONS, "answer", answer)
    files = {"r.rules": "set b = a + answer()", "in.csv": "a\n1\n2\n"}
    done = same_on_both(rulelang, "r.rules", "in.csv", files=files)
    assert (done.out, fallback_counts(done)) == ("a,b\n1,43\n2,44\n", (0, 2))
