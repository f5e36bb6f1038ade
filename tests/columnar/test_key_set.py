import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulelang.columnar import key_set
from rulelang.runtime.ports.key_set import KeySet

KEYS = st.sampled_from([None, "sa", "sb", "sé", "s\ud800", "s" * 20, *[f"s{n}" for n in range(20)]])
BATCHES = st.lists(st.lists(st.tuples(st.integers(0, 6), KEYS), max_size=12), max_size=8)


@pytest.mark.parametrize("hashes", [3, 1 << 60])
@given(BATCHES)
def test_it_finds_what_the_plain_set_does_even_if_hashes_collide(hashes, batches):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(key_set, "_hashes", lambda keys: keys.hash() % hashes)
        columns, plain = key_set.ColumnKeySet(["sa"]), KeySet()
        plain.add(["sa"])
        for number, batch in enumerate(batches):
            positions, keys = sorted(at for at, _ in batch), [key for _, key in batch]
            assert columns.known(keys) == [at for at in plain.known(keys) if keys[at]]
            if number % 3:
                found = columns.repeated(key_set.key_column(keys), pl.Series(positions, dtype=pl.UInt32))
            else:
                found = columns.repeats(keys, positions)
            assert list(found) == plain.repeats(keys, positions)
        assert sorted(columns) == sorted(plain)


def test_kept_keys_let_go_of_their_batch():
    batch = key_set.key_column(f"a key of more than twelve bytes {n // 5_000}" for n in range(20_000))
    keys = key_set.ColumnKeySet(())
    numbers, is_new = keys.numbered(batch)
    assert (numbers.unique().to_list(), is_new.arg_true().to_list()) == (
        [0, 1, 2, 3],
        [0, 5_000, 10_000, 15_000],
    )
    (run,) = keys._runs
    assert (
        sum(each.size for each in run.to_arrow(compat_level=pl.CompatLevel.newest()).buffers() if each)
        < 1_000
    )
