import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulelang.columnar.memo import Memo
from rulelang.columnar.series import compacted, distinct_rows

TEXTS = st.sampled_from([None, "", "a", "é", "a text of more than twelve bytes"])


@given(st.lists(st.tuples(TEXTS, st.none() | st.integers(0, 9)), min_size=1, max_size=80))
def test_distinct_rows_are_numbered_as_they_first_appear(rows):
    texts, numbers = zip(*rows, strict=True)
    firsts, found = distinct_rows([pl.Series(texts, dtype=pl.String), pl.Series(numbers, dtype=pl.Int128)])
    distinct = list(dict.fromkeys(rows))
    assert firsts.to_list() == list(map(rows.index, distinct))
    assert found.to_list() == list(map(distinct.index, rows))


@pytest.mark.parametrize("dtype", [pl.String, pl.Binary])
def test_compacted_text_lets_go_of_the_rest(dtype):
    texts = pl.Series([None, *(f"a text of more than twelve bytes {n}" for n in range(20_000))]).cast(dtype)
    few = compacted(texts[[0, 5, 15_000]])
    assert few.to_list() == [None, texts[5], texts[15_000]]
    buffers = few.to_arrow(compat_level=pl.CompatLevel.newest()).buffers()
    assert sum(each.size for each in buffers if each) < 1_000


@pytest.mark.parametrize(("most", "expected"), [(10, ["a", "bb", "ccc"]), (1, ["a", "bb", "ccc", "a"])])
def test_a_memo_asks_once_until_it_is_full(monkeypatch, most, expected):
    monkeypatch.setattr("rulelang.columnar.memo._MOST_REMEMBERED", most)
    asked = []
    memo = Memo(lambda text: asked.append(text) or len(text))
    assert memo(pl.Series(["a", None, "bb", "a"])).to_list() == [1, None, 2, 1]
    assert memo(pl.Series(["ccc", "a"])).to_list() == [3, 1]
    assert asked == expected
