import re

import pandas as pd
import polars as pl
import pytest

import rulelang

RULES = rulelang.loads("route { when n % 2 == 0 to even  else to odd }")
RECORDS = [{"n": n, "<i>": "<script>" + "x" * 500} for n in range(1_000)]


@pytest.mark.parametrize("kind", [list, pl.DataFrame, pd.DataFrame])
def test_a_result_shows_its_counts_and_first_records_as_text(kind):
    result = RULES.run(kind(RECORDS), engine="columnar")
    html = result._repr_html_()
    assert "<td>even</td><td>500</td>" in html
    assert re.findall(r"<td>(\w+)</td><td>(\d)</td><td>&lt;script", html) == [
        (("even", "odd")[n % 2], str(n)) for n in range(5)
    ]
    assert "<i>" not in html and len(html) < 2_000
    assert (
        repr(result)
        == "<Result of 1,000 records read: 1,000 delivered, 0 discarded, 0 errors; even 500, odd 500>"
    )
