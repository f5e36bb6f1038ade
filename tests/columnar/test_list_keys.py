"""`keys: COLUMN in LIST` and `match: one` on both engines, against their definition in plain Python."""

import json
import random

import pytest

from tests.helpers import records
from tests.tables.conftest import diagnostics, table

NODES = "abcdefg"
PARENTS = dict(zip(NODES, ["", "a", "a", "b", "b", "d", ""], strict=True))


def lineage(node):
    return [node, *lineage(PARENTS[node])] if node else []


def rows_for(rows, lists, record, match, has_others):
    holding = [
        row
        for row in rows
        if all(row[key] in ("", *items) for key, items in lists.items())
        and (not has_others or (row["K"] in ("", record["K"]) and record["n"] >= row["Least"]))
    ]

    def rank(row):
        places = [items.index(row[key]) if row[key] else 99 for key, items in lists.items()]
        return *places, sum(row[key] == "" for key in (*lists, *"K" * has_others))

    best = min(map(rank, holding), default=None)
    return [row["V"] for row in holding if match != "best" or rank(row) == best]


@pytest.mark.parametrize("match", ["all", "best", "one"])
@pytest.mark.parametrize("has_others", [False, True])
@pytest.mark.parametrize("keys", [["U"], ["T"], ["T", "U"]], ids="".join)
def test_the_rows_that_count(both, match, has_others, keys):
    pick = random.Random(len(keys) + has_others).choice
    rows = [
        {
            "U": pick([*NODES, ""]),
            "T": pick([*"xyz", ""]),
            "K": pick([*"pq", ""]),
            "Least": pick(range(6)),
            "V": str(n),
        }
        for n in range(4 if match == "one" else 16)
    ]
    if match == "all" and not has_others:  # a row that takes every record would hide those below it
        rows = [row for row in rows if any(row[key] for key in keys)]
    data = [
        {
            "id": n,
            "u": pick([*NODES, None]),
            "tags": [pick("xyzw") for _ in range(n % 4)],
            "K": pick("pqr"),
            "n": n % 7,
        }
        for n in range(90)
    ]
    written = [{"U": "U in org(u)", "T": "T in tags"}[key] for key in keys]
    block = f"keys: {', '.join(written)}{', K  where: n >= row.Least' * has_others}  value: V  match: {match}"
    files = {
        "org.csv": table(["N", "P"], *PARENTS.items()),
        "t.csv": table(list(rows[0]), *[row.values() for row in rows]),
        "in.jsonl": "".join(json.dumps(each) + "\n" for each in data),
    }
    rules = 'hierarchy org using "org.csv" { node: N  parent: P }'
    rules += f'case first using "t.csv" {{ {block} }}  case all every using "t.csv" {{ {block} }}'
    done = both(rules, files, "--max-errors", "100")
    assert done.status < 2, done.err
    wanted = {}
    for each in data:
        lists = {key: lineage(each["u"]) if key == "U" else each["tags"] for key in keys}
        found = rows_for(rows, lists, each, match, has_others)
        if match != "one" or len(found) < 2:
            wanted[each["id"]] = (found[0] if found else None), found
    assert {each["id"]: (each["first"], each["every"]) for each in records(done.out)} == wanted


def test_items_are_compared_as_by_equals(both):
    files = {"t.csv": "K,V\n2,two\n1.0,one\n", "in.jsonl": '{"a":[1,2]}\n{"a":["2",null]}\n{"a":null}\n'}
    done = both('case v using "t.csv" { keys: K in a  value: V  match: best }', files)
    assert [each["v"] for each in records(done.out)] == ["one", "two", None]


def test_several_rows_under_match_one_are_named(both):
    files = {"t.csv": "A,R\n>1000,10\n>500,5\n<=500,0\n>0,1\n", "in.csv": "A\n1500\n-1\n"}
    for statement in ("case R", "spawn R from A"):
        done = both(statement + ' using "t.csv" { tests: A  value: R  match: one }', files)
        assert done.out == "A,R\n-1,0\n"
        assert '`A`: "1500" matches rows 2, 3 and 5 of t.csv' in done.err


@pytest.mark.parametrize(
    ("block", "fault"),
    [
        ("keys: K in 5", "`in` needs a list"),
        ("tests: K in a", "`tests` takes the names of columns"),
        ("keys: K in a  wildcards: true", "a pattern cannot be looked up in a list"),
    ],
)
def test_a_misuse_is_a_fault(block, fault):
    found = diagnostics(f'case v using "t.csv" {{ {block}  value: V }}', "K,V\na*,1\n")
    assert any(fault in each.message for each in found)


def test_prove_and_explain_show_the_rows_that_clash_under_match_one(rulelang):
    rules = 'case R using "t.csv" { tests: A  value: R  match: one }'
    files = {"r.rules": rules, "t.csv": "A,R\n>1000,10\n>500,5\n", "in.csv": "A\n1500\n"}
    done = rulelang("prove", "r.rules", files=files)
    assert "under `match: one`, it fails" in done.out + done.err
    shown = rulelang("explain", "r.rules", "in.csv", "--record", "1").out
    assert "matches rows 2 and 3" in shown
    assert "no row holds" not in shown


def test_prove_calls_no_row_dead_that_an_earlier_item_lets_win(rulelang):
    rules = 'require "a" in tags  require K == "k" '
    rules += 'case R using "t.csv" { keys: T in tags, K  value: R  match: best }'
    done = rulelang("prove", "r.rules", files={"r.rules": rules, "t.csv": "T,K,R\na,k,1\nb,,2\n"})
    assert "2 arms" in done.out + done.err
    assert "dead-arm" not in done.out + done.err
