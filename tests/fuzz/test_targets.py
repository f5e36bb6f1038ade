import pytest

from tests.fuzz.seeds import SEEDS


@pytest.mark.parametrize("target", SEEDS, ids=lambda target: target.__name__)
def test_a_target_takes_its_seeds_whole_and_cut_short(target):
    assert SEEDS[target]
    for seed in SEEDS[target]:
        target(seed)
        target(seed[: len(seed) * 2 // 3])
