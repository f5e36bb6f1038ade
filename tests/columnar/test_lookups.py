import polars as pl
import pytest

from rulelang.columnar.lookups import TextIndex


@pytest.mark.parametrize("count", [0, 1, 300, 60_000])
def test_an_index_finds_each_of_its_texts_and_no_other(count):
    index = TextIndex(pl.Series([None, *(f"key {n}" for n in range(count))], dtype=pl.String))
    found = index.positions(pl.Series([None, "", *(f"key {n}" for n in range(2 * count))]))
    assert found.to_list() == [None, None, *range(1, count + 1), *[None] * count]
    assert not index.has_repeats


def test_a_repeat_is_seen_whichever_text_holds_its_slot():
    texts = pl.Series([f"key {n}" for n in range(30_000)])
    assert all(TextIndex(pl.concat([texts[at : at + 1], texts])).has_repeats for at in range(40))
