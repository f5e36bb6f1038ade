import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulelang.values import columns

KEYS = st.lists(st.integers(0, 120).map("K{}".format), min_size=1, max_size=30)


@given(KEYS, st.sampled_from([None, str, lambda key: int(key[1:])]), st.integers(1, 40))
def test_texts_are_distinct_in_any_order_and_across_runs(keys, order, run_length):
    keys = sorted(keys, key=order) if order else keys
    texts = columns.Texts("\n".join(keys), len(keys))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(columns, "_RUN_LENGTH", run_length)
        assert texts.are_distinct() == (len(set(keys)) == len(keys))
    assert list(texts) == keys
