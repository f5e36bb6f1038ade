import pytest


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr("rulelang.formats.common.streams.BLOCK_BYTES", 1_000)
