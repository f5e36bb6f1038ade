import re

import pytest

from tests.helpers import workbook
from tests.tables.conftest import diagnostics

RULES = 'spawn A from T using "%s" { weight: W  copy: D  balance: 2  %s }  keep D, A'


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("D,W\na,60\nb,40\n,100\n", 4),
        ("N;D;W\nx;a;0.6\nx;b;0.4\nx;;1\n", 4),
        ("D,W\na,3\nb,2\nTotal,4\n", 4),
        ('W,D\n3,a\n2,b\n4,"Sum:"\n', 4),
        (workbook(S=[["N", "D", "W"], [1, "a", 3], [1, "b", 2], [1, None, 5]]), 4),
    ],
    ids=range(5),
)
def test_a_total_among_shares_is_a_fault_and_the_line_that_is_named_leaves_it_out(both, content, line):
    name = "t.xlsx" if isinstance(content, bytes) else "t.csv"
    (fault,) = diagnostics(RULES % (name, ""), content, name)
    assert (fault.code, fault.line) == ("ambiguous-table", line)
    skip, keep = re.findall("`(skip: .*?)`", fault.hint)
    files = {name: content, "in.csv": "T\n10\n"}
    assert both(RULES % (name, skip), files).out == "D,A\na,6\nb,4\n"
    assert both(RULES % (name, keep), files).out.count("\n") == 4


@pytest.mark.parametrize(
    "content",
    ["D,W\na,3\nb,1\nc,4\n", "D,W\na,3\n,3\n", "D,W\na,3\nb,1\n,5\n", "D,W\na,1\nb,3\nTotal Oil,2\n"],
)
def test_an_ordinary_share_is_none(content):
    assert not diagnostics(RULES % ("t.csv", ""), content)


def test_nor_is_a_default_that_is_a_small_sum_by_chance():
    assert not diagnostics('case R using "t.csv" { keys: K  value: V }', "K,V\nEU,0.19\nUS,0.06\n,0.25\n")
