import pytest


@pytest.fixture(autouse=True)
def raise_engine_faults(monkeypatch):
    """A fault of the engine's own fails the test, though a user would get the interpreter's result."""
    monkeypatch.setattr("rulelang.columnar.fallback.CAUGHT", ())


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr("rulelang.formats.common.streams.BLOCK_BYTES", 1_000)
