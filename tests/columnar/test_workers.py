import pytest

from rulelang.columnar.workers import ordered_parallel_map


@pytest.mark.parametrize(
    ("cores", "megabytes", "ahead"), [(2, 4, 3), (8, 4, 9), (64, 1, 16), (64, 16, 4), (8, 70, 0)]
)
def test_the_batches_in_work_follow_the_cores_within_a_bound(monkeypatch, cores, megabytes, ahead):
    monkeypatch.setattr("polars.thread_pool_size", lambda: cores)
    batches = iter(range(40))
    results = ordered_parallel_map(str, batches, lambda _: megabytes << 20)
    assert next(results) == (0, "0")
    assert next(batches) == ahead + 1
    results.close()
