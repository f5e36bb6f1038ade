import json
import os
import pickle
from decimal import Decimal
from pathlib import Path

import pytest

import rulelang as api

BALANCE = 'to postings\nensure sum(amount) == 0 from postings by voucher else "a voucher does not balance"\n'
VOUCHERS = "voucher,amount\nV2,5\nV3,1.01\nV2,-5\nV3,-1\n"


def test_a_failure_names_its_line_its_groups_and_their_values(both):
    done = both(BALANCE, VOUCHERS, "-o", "out", "-q")
    assert (done.status, os.listdir("out")) == (1, ["summary.json"])
    assert done.err.endswith(
        "error: a voucher does not balance (r.rules:2)\n"
        "  `sum(amount) == 0` fails for 1 of 2 groups in postings\n"
        '  voucher "V3": sum(amount) is 0.01\n'
        "note: no file was written or changed\n"
    )
    summary = json.loads(Path("out/summary.json").read_text())
    assert summary["ensured"][0]["first"] == [
        {"by": {"voucher": "V3"}, "values": {"sum(amount)": 0.01}, "cause": None}
    ]
    assert "a voucher does not balance" in summary["run"]["reason"]


@pytest.mark.parametrize(
    ("ensure", "data", "says"),
    [
        ("count() > 0 from o", "n\n", "count() is 0"),
        ("count() > 0 from o", "n\n1\n", None),
        ("count() > 5 from o by n", "n\n", None),
        ("average(n) > 2 from o", "n\n1\n2\n", "average(n) is 1.5"),
        ("count() > 1 from o by item in [n, 7]", "n\n1\n2\n", "item 2: count() is 1"),
        ("min(n) > 0 from o", "n\n", "min(n) is null"),
        ("sum(n) / count() > 0 from o", "n\n", "it cannot be worked out"),
        ("count(n is null) <= count() * 0.4 from o", "n,m\n,1\n2,1\n", "count(n is null) is 1, count() is 2"),
        ("count() == 0 from errors", "n\n1\nx\n", "count() is 1"),
        ("count() == 0 from errors", "n\n1\n", None),
        ("count() < 3 from duplicates, errors", "n\n1\n1\nx\ny\n", "count() is 3"),
        ("count() == 1 from o", "n\n1\n1\n", None),
        ("count() <= most from o", "n\n1\n2\n", "count() is 2"),
        ("n > 8 or count() > 1 from o by n", "n\n" + "\n".join("123456789") + "\n", "and 3 more"),
    ],
)
def test_verdicts(both, ensure, data, says):
    rules = "input { n: number }  param most: number = 1  to o  port o { unique: n }  ensure " + ensure
    done = both(rules, data, "-o", "out")
    assert (done.status, os.path.exists("out/o.csv")) == ((1, False) if says else (0, True))
    assert (says or "1 of 1 `ensure` check held") in done.err


def test_groups_reach_over_batches_and_inputs(both, small_batches):
    files = {"in1.csv": "voucher,amount\n" + "".join(f"V{n},{n}\n" for n in range(500))}
    files["in2.csv"] = "voucher,amount\n" + "".join(f"V{n},-{n}\n" for n in range(499))
    assert 'fails for 1 of 500 groups in postings\n  voucher "V499"' in both(BALANCE, files).err


def test_a_pipe_gets_records_only_if_all_holds(run):
    assert run(BALANCE, "in.csv", VOUCHERS).out == ""
    assert run(BALANCE, "in.csv", VOUCHERS.replace("1.01", "1")).out == VOUCHERS.replace("1.01", "1")


def test_rules_that_mask_quote_no_value(both):
    rules = "update name to sha256(name)  ensure max(pay) / count(pay < 0) < 10 from output by town"
    done = both(rules, "name,town,pay\nAda,Oslo,98765\n", "-o", "out")
    said = done.err + Path("out/summary.json").read_text()
    assert (done.status, "Oslo" in said, "98765" in said) == (1, False, False)
    assert "count(pay < 0) is 0" in said


@pytest.mark.parametrize(
    ("rules", "says"),
    [
        ("ensure count() > 0 from outptu", "did you mean `output`"),
        ("ensure n > 0 from output", "to test each record, use `require`"),
        ("ensure sum(n) from output", "condition"),
        ("ensure sum(n) > 0 from errors", "takes only `count()`"),
        ("ensure count() > 0 from output, errors by n", "takes only `count()`"),
        ("total t from output { n = count() }  ensure count() > 0 from t", "`t` is a total"),
        ('stage "s" { ensure count() > 0 from output }', "top"),
        ("ensure count() > 0", "from"),
        ('test "t" { given { n: 1 } expect failure }', "the rules have none"),
    ],
)
def test_mistakes(rulelang, rules, says):
    done = rulelang("check", "r.rules", files={"r.rules": rules})
    assert done.status == 1
    assert says in done.err


def test_the_word_is_still_a_name():
    rules = api.loads("input { ensure: number }  set failure = ensure + 1  to ensure")
    assert rules.apply({"ensure": 1}) == [api.Output("ensure", {"ensure": 1, "failure": 2})]
    assert api.loads('to failure  test "t" { given { n: 1 } expect failure }').test()


def test_python_raises():
    with pytest.raises(api.EnsureError, match=r"does not balance.*V1.*<rules>:2") as raised:
        api.loads(BALANCE).run([{"voucher": "V1", "amount": 2}])
    (verdict,) = pickle.loads(pickle.dumps(raised.value)).summary["ensured"]
    assert verdict["first"][0]["values"] == {"sum(amount)": Decimal(2)}


@pytest.mark.parametrize(
    ("lines", "says"),
    [
        ('given { voucher: "a", amount: 1 } expect postings', None),
        ('given { voucher: "a", amount: 1 } expect failure', None),
        ('given { voucher: "a", amount: 1 } expect postings expect failure "not balance"', None),
        ('given { voucher: "a", amount: 1 } expect nothing expect failure', "expected nothing"),
        ('given { voucher: "a", amount: 1 } expect failure "other"', "but got: a voucher does not"),
        ('given { voucher: "a", amount: 0 } expect failure', "but all hold"),
        ('given { voucher: "a", amount: "x" } expect failure "errors"', None),
        ('expect failure "none came"', None),
    ],
)
def test_a_test_can_expect_the_failure(lines, says):
    more = 'ensure count() == 0 from errors  ensure count() > 0 from postings else "none came"'
    report = api.loads(f'{BALANCE} {more} test "t" {{ {lines} }}').test()
    assert report.failed == (["t"] if says else [])
    assert (says or "") in str(report)


def test_check_with_data_warns(rulelang):
    done = rulelang("check", "r.rules", "--data", "in.csv", files={"r.rules": BALANCE, "in.csv": VOUCHERS})
    assert "a run on in.csv would fail: a voucher does not balance" in done.err


def test_diff_tells_of_a_verdict_that_changes():
    data = [{"voucher": "V1", "amount": 2}]
    strict, loose = api.loads(BALANCE), api.loads(BALANCE.replace("== 0", "< 5"))
    found = loose.diff(strict, data)
    assert (bool(found), found.changed) == (True, 0)
    assert "fails under the new rules only" in str(found)
    assert [(each["old"], each["new"]) for each in strict.diff(loose, data).to_dict()["ensures"]] == [
        (False, True)
    ]
    assert not strict.diff(strict, data)
    assert "both the old and the new" in str(strict.diff(strict, data))
