"""Ways that the columnar engine takes only for many records or many arms."""

import polars as pl
import pytest

from rulelang.columnar import batches, decimals
from rulelang.columnar.vectors import Vector
from tests.columnar.compare import fallback_counts

ODD_NUMBERS = [
    *"1.005 0.001 -0.00 +1.5 .5 5. 007 1e2 1E-2 1e-400 1e400 inf -Infinity nan 0x10 1_000 n/a - ١٢".split(),
    *"9999999999999.9 99999999999999.99 0.1000000000000001 9223372036854775808 0.00000000000001".split(),
    *["", " 1.5", "1.5 ", " 7", "1 000"],
]


def test_numbers_are_short_after_many_empty_cells():
    cells = Vector("text", pl.Series([*[None] * 100, "1.25", "3.5"]))
    assert decimals.short_numbers(cells).data.to_list()[99:] == [None, 125, 350]


@pytest.mark.parametrize("ending", ["", ".5", ".25"])
@pytest.mark.parametrize("rules", ["set b = a * 3", "input { a: number }\nset b = a > 1"])
def test_odd_numbers_among_short_ones(both, ending, rules):
    cells = [*(f"{n * n % 9_973}{ending}" for n in range(400)), *ODD_NUMBERS]
    done = both(rules, "id,a\n" + "".join(f"r{n},{cell}\n" for n, cell in enumerate(cells)), "-o", "out")
    assert fallback_counts(done)[0] < len(ODD_NUMBERS)


WORDS = ["tea", "steam", "Café", "rent", "parent", "STRASSE", "a.b", "fuel", "el", "bus"]


@pytest.mark.parametrize(
    "test",
    [
        'memo contains "{0}"',
        'memo contains "{0}" ignoring case',
        'memo contains "{0}" or memo contains "{1}"',
        'memo contains "{0}" or id contains "7"',
        'memo contains "{0}" and n > 2',
        'n > 2 and memo contains "{0}"',
        "memo matches /\\b{0}\\b/i",
        'memo like "%{0}"',
    ],
)
def test_many_arms_that_search_one_text(both, test):
    arms = [f'  when {test.format(word, word[::-1])} then "k{n}"\n' for n, word in enumerate(WORDS)]
    memos = [*WORDS, "", "cafe\u0301", "straße", "axb", "aet", "nothing"]
    pairs = [f"{first} {second}".strip() for first in memos for second in memos]
    rows = [f"r{n},{memo},{'x' if n % 40 == 0 else n % 5}\n" for n, memo in enumerate(pairs)]
    done = both(f'case kind {{\n{"".join(arms)}  else "other"\n}}', "id,memo,n\n" + "".join(rows))
    assert ",k3\n" in done.out


@pytest.mark.parametrize("room", [1, 20_000, 1 << 30])
def test_slices_keep_their_order_however_far_they_run_ahead(both, monkeypatch, room):
    monkeypatch.setattr("rulelang.columnar.engine._BYTES_AHEAD", room)
    monkeypatch.setattr("rulelang.columnar.batches._MOST_IN_A_SLICE", 500)
    rows = "".join(f"r{n}{f',{n}' * 30}\n" for n in range(600))
    heading = f"id,{','.join(map(str, range(1990, 2020)))}\n"
    done = both("spawn amount from fields matching /^\\d+$/ { sources: remove }", heading + rows)
    assert done.out.split() == ["id,amount", *(f"r{n},{n}" for n in range(600) for _ in range(30))]
    assert fallback_counts(done)[0] == 0


@pytest.mark.parametrize(
    "last", ["", "reconcile a with share", "port o { files by: team }", "port o { unique: team }"]
)
def test_a_sample_spares_the_work_on_a_batch_that_is_too_large(both, monkeypatch, last):
    sizes, run_rules = [], batches.run_rules
    monkeypatch.setattr(batches, "_LEAST_SAMPLE", 10)
    monkeypatch.setattr(
        batches,
        "run_rules",
        lambda state, input: sizes.append(state.end - state.start) or run_rules(state, input),
    )
    arms = "".join(f'when true then value / 5 with team = "t{n}"\n' for n in range(5))
    rules = f"spawn share from a {{ {arms} }}\nto o\ntotal t from o by team {{ s = sum(share) }}\n{last}"
    done = both(rules, "id,a\n" + "".join(f"r{n},{n % 9}.5\n" for n in range(960)), "-o", "out")
    assert (done.status, fallback_counts(done)[0]) == (0, 0)
    assert (sizes[0], sum(sizes[1:])) == (30, 960)


def test_keys_that_look_like_tagged_ones_stay_apart(both):
    keys = ["!-", "", "!s!-", "!s", "!", "#1", "$", "-", "!l", "s"]
    rows = "".join(f"r{n},{key}\n" for n, key in enumerate(keys * 2))
    done = both("to o\nport o { write: false }\ntotal t from o by k { n = count() }", "id,k\n" + rows)
    assert done.out.split() == ["k,n", *(f"{key},2" for key in keys)]


def test_error_rows_take_the_columns_of_a_later_file(both, small_batches):
    rows = "".join(f'r{n},{"x" if n % 3 == 0 else n},"=A1, ""b"""\n' for n in range(300))
    files = {"in1.csv": "id,a,note\n" + rows, "in2.csv": "more,id,a\nm,r300,y\n"}
    both("set b = a * 2", files, "-o", "out")
    with open("out/errors.csv", encoding="utf-8") as file:
        heading, first, *_, last = file
    assert heading.startswith("id,a,note,more,")
    assert first.startswith('r0,x,"\'=A1, ""b""",,')
    assert last.startswith("r300,y,,m,")
