"""Fields that no JSON record had."""

from pathlib import Path

import pytest

import rulelang as package

DATA = {
    "in.jsonl": '{"email":"a","line1":"x","count":1,"user.name":"b","items":[{"sku":1}],"to":{"city":"c"}}\n'
}


@pytest.mark.parametrize(
    ("rules", "says"),
    [
        ("update emial to lower(value)", "some had `email`"),
        ("drop emails", "some had `email`"),
        ("set x = to.ctiy", "some had `to.city`"),
        ("set x = user.name", "backticks: `user.name`"),
        ("drop user.name", "backticks: `user.name`"),
        ("update items.sku to 0", "items[*].sku"),
    ],
)
def test_a_field_that_the_records_spell_otherwise_stops_every_command(both, rulelang, rules, says):
    done = both(rules, DATA, "-o", "o.jsonl")
    assert (done.status, says in done.err, Path("o.jsonl").exists()) == (1, True, False)
    for command in ("check r.rules --data", "diff r.rules r.rules", "explain r.rules --record 1"):
        other = rulelang(*command.split(), "in.jsonl")
        assert (other.status > 0, says in other.err) == (True, True)


@pytest.mark.parametrize(
    "rules",
    [
        "set x = coupon",
        "set x = line2",
        "set x = discount",
        "set x = emails ?? email",
        "input { emial: any optional }",
    ],
)
def test_a_field_that_is_only_absent_is_null(both, rules):
    assert both(rules, DATA).status == 0


def test_the_api_raises():
    with pytest.raises(package.RulesError, match="some had `amount`"):
        package.loads("set x = amuont").run([{"amount": 1}])
