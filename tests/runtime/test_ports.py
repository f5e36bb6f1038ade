"""Repeats, a file for each value, totals and reconciliations."""

import json
import os
import resource
import sqlite3
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rulelang as package
from rulelang import limits
from rulelang.io.files.value_files import ValueNames
from rulelang.runtime.ports import key_set
from tests.helpers import summary

BY = "port output { files by: a }"


def listing(folder="out/output"):
    return sorted(name for name in os.listdir(folder) if not name.startswith("."))


@given(
    st.lists(
        st.none()
        | st.text(max_size=4)
        | st.sampled_from(
            ["..", "a/b", "NUL", "con.txt", "A", "a", "é", "é", "a ", "(null)", "_a", "x" * 400]
        ),
        unique=True,
    )
)
def test_no_value_names_another_place_or_collides(values):
    from unicodedata import normalize

    names = list(map(ValueNames().of, values))
    assert len({normalize("NFD", name).casefold() for name in names}) == len(values)
    for name in names:
        assert name and name[0] not in "._" and name[-1] not in ". " and len(name.encode()) < 240
        assert not set(name) & set('/\\:*?"<>|\0') and name.partition(".")[0].upper() not in ("NUL", "CON")


def test_the_folder_of_a_port_is_replaced_whole_or_not_at_all(run):
    run(BY, "in.csv", "a,b\nx,1\n,2\n", "-o", "out")
    assert listing() == ["(null).csv", "x.csv"]
    assert run(f"on error stop  require b < 2  {BY}", "in.csv", "a,b\ny,1\nz,2\n", "-o", "out").status == 1
    assert (listing(), listing("out")) == (["(null).csv", "x.csv"], ["errors.csv", "output"])
    run(BY, "in.csv", "a\ny\n", "-o", "out")
    assert listing() == ["y.csv"]
    Path("out/output/mine.txt").write_text("kept")
    assert run(BY, "in.csv", "a\nz\n", "-o", "out").status == 2
    assert listing() == ["mine.txt", "y.csv"]


def test_files_by_works_under_a_limit_of_open_files(folder):
    Path("r.rules").write_text(BY)
    Path("in.csv").write_text("a\n" + "".join(f"{n % 600}\n" for n in range(1_200)))
    command = [sys.executable, "-m", "rulelang", "run", "r.rules", "in.csv", "-o", "out", "-q"]
    subprocess.run(
        command, check=True, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
    )
    assert (len(listing()), Path("out/output/7.csv").read_text()) == (600, "a\n7\n7\n")


def test_too_many_values_are_refused(run, monkeypatch):
    monkeypatch.setattr(limits, "FILES_BY_VALUES", 2)
    assert "the limit of 2 values" in run(BY, "in.csv", "a\n1\n2\n3\n", "-o", "out").err


@given(st.lists(st.lists(st.none() | st.text("ab", min_size=1, max_size=3), max_size=8)))
def test_packed_keys_find_the_same_repeats(batches):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(key_set, "_MOST_IN_A_SET", 3)
        patch.setattr(key_set, "_KEYS_PER_BUCKET", 4)
        keys, seen = key_set.KeySet(), set()
        for batch in batches:
            expected = [at for at, key in enumerate(batch) if key and (key in seen or seen.add(key))]
            assert keys.repeats(batch, range(len(batch))) == expected
        assert set(keys) == seen


def test_repeats_are_found_over_all_inputs_and_not_within_one_record(both):
    rules = "spawn v from each pieces(k, ' ')  keep v  port output { unique: v  repeats: again }"
    done = both(rules, {"in1.csv": "k\na a\n", "in2.csv": "k\nb a\n"})
    assert done.out == "_port,v\noutput,a\noutput,a\noutput,b\nagain,a\n"


def test_differences_that_cancel_out_still_fail(both):
    done = both("set b = a + d  reconcile a with b", "a,d\n5,1\n5,-1\n5,0\n", "-o", "out/o", "--quiet")
    (found,) = summary()["reconciled"]
    assert (done.status, found["difference"], found["records"]) == (1, 0, 2)
    assert Path("out/o/output.csv").exists()


def test_a_difference_has_its_causes(both):
    arms = "when value == 4 then 3  when value > 4 then value"
    rules = f"require a != 1  spawn b from a {{ {arms} }}  reconcile a with b"
    both(rules, "a\n1\n2\n4\n8\n", "-o", "out/o")
    causes = {
        each["cause"]: (each["difference"], each["first"][0]["row"])
        for each in summary()["reconciled"][0]["causes"]
    }
    assert causes == {
        "errors": (1, 1),
        "sources that spawned nothing": (2, 2),
        "amounts that changed": (1, 3),
    }


def test_only_the_first_copy_counts_and_a_discard_is_accounted_for(both):
    rules = "route all { when a > 1 to x  when a > 2 to y  else discard }  reconcile a with a"
    assert both(rules, "a\n1\n3\n").status == 0
    assert [summary()["reconciled"][0][key] for key in ("in", "out", "discarded")] == [4, 3, 1]


def test_diff_compares_totals_and_splits_its_shifts(rulelang):
    rules = "set fee = n * %s  total fees from output by k { fee = sum(fee) }"
    files = {
        "old.rules": rules % 1,
        "new.rules": rules % "(if k == 'a' then 2 else 1)",
        "in.csv": "k,n\na,1\nb,2\na,3\n",
    }
    done = rulelang("diff", *files, "--by", "k", files=files)
    assert (done.status, "fees" in done.out, "4 → 8" in done.out, '"b"' in done.out) == (1, True, True, False)
    assert json.loads(rulelang("diff", *files, "--format", "json").out)["groups"]


def test_totals_in_the_api_the_repl_and_for_database_rows(rulelang):
    text = "port output { unique: n }\ntotal sums from output { s = sum(n) }\n"
    rules, database = package.loads(text), sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    rows = database.execute("select 2 n union all select 2 union all select 3")
    assert rules.run(rows).ports["sums"] == [{"s": Decimal(5)}]
    assert rules.run(pa.table({"n": [2, 2, 3]}).to_reader()).ports["sums"].to_pylist() == [{"s": 5}]
    assert [each.port for each in rules.apply({"n": 1})] == ["output"]
    files = {"r.rules": text, "in.csv": "n\n20\n20\n3\n"}
    assert "23" in rulelang("repl", "r.rules", "--data", "in.csv", stdin=":run\n", files=files).out


def test_flatten(both):
    assert (
        both("to output", {"in.jsonl": '{"a":{"b":1,"c":{"d":[2]}}}\n'}, "--flatten", "--to", "csv").out
        == "a.b,a.c.d\n1,[2]\n"
    )


def test_a_path_into_a_list_gets_a_warning(both):
    assert "[*]" in both("drop items.url", {"in.jsonl": '{"items":[{"url":1}]}\n'}).err


def test_a_function_that_explodes_is_refused():
    text = "function f0(x) = x + 1\n" + "".join(
        f"function f{n + 1}(x) = f{n}(x) + f{n}(x)\n" for n in range(60)
    )
    with pytest.raises(package.RulesError, match="too-large"):
        package.loads(text + "set a = f60(1)")
