"""Misspelt names in lists, in structs and in JSON that a cell holds."""

import io
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rulelang as package

LINES = {"in.jsonl": '{"id":1,"items":[{"email":"a","price":2,"ship.to":"b"}]}\n'}
CELLS = {"in.csv": 'id,user\n1,"{""email"":""a""}"\n'}


def structs():
    pq.write_table(pa.table({"user": [{"email": "a"}]}), data := io.BytesIO())
    return {"in.parquet": data.getvalue()}


@pytest.mark.parametrize(
    ("rules", "data", "says"),
    [
        ("update items[*].emial to sha256(value)", LINES, "some had `items[*].email`"),
        ("drop items[*].emial", LINES, "some had `items[*].email`"),
        ("drop items[*].ship.city, items[*].ship.to", LINES, "backticks: `ship.to`"),
        ("set x = sum(each item in items yield item.prise)", LINES, "some had `items[*].price`"),
        ("let all = items  set x = any item in all where item.prise > 1", LINES, "`items[*].price`"),
        ("spawn item from each items  set x = item.prise", LINES, "some had `items[*].price`"),
        ("drop user.emial", CELLS, "some had `user.email`"),
        ("drop user.emial", structs(), "some had `user.email`"),
    ],
)
def test_a_misspelt_inner_name_stops_every_command(both, rulelang, rules, data, says):
    done = both(rules, data, "-o", "o.jsonl")
    assert (done.status, says in done.err, Path("o.jsonl").exists()) == (1, True, False)
    for command in ("check r.rules --data", "diff r.rules r.rules", "explain r.rules --record 1"):
        other = rulelang(*command.split(), *data)
        assert (other.status > 0, says in other.err) == (True, True)


@pytest.mark.parametrize(
    ("rules", "data"),
    [
        ("drop items[*].coupon, items[*].ship", LINES),
        ("drop items[*].emails, items[*].email", LINES),
        ("input { items: any optional }  drop items[*].emial", LINES),
        ("input { user.emial: any optional }  drop user.emial", CELLS),
        ("set items = each i in items yield {prices: i.price}  drop items[*].prices", LINES),
        ("set user.emails = 1  set x = user.emails", CELLS),
        ("drop items[*].emails", {"in.jsonl": LINES["in.jsonl"] * 1_500 + '{"items":[{"Emails":1}]}\n'}),
    ],
)
def test_a_name_that_is_absent_or_made_or_comes_late_does_not(both, rules, data):
    assert both(rules, data).status == 0


@pytest.mark.parametrize(
    ("rules", "data"),
    [
        ("set x = id  drop items[*].emial", LINES),
        ("set x = id  set y = user.email  set z = user.phone  set v = itemz", LINES),
        ("set x = id  set y = user.name  drop user.emial", CELLS),
    ],
)
def test_the_block_that_the_stop_names_works(both, rules, data):
    block = both(rules, data).err.partition("write `")[2].partition("`")[0]
    assert both(f"{block}\n{rules}", data).status == 0


def test_looking_inside_counts_no_row_twice(run):
    done = run("file { skip: /^#/ }  drop user.phone", "in.csv", CELLS["in.csv"] + "# end\n")
    assert "1 record read" in done.err
    assert "1 row" in done.err


def test_the_api_raises():
    with pytest.raises(package.RulesError, match=r"some had `items\[\*\].price`"):
        package.loads("drop items[*].prise").run([{"items": [{"price": 1}]}])
