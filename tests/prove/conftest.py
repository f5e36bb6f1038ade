import pytest


@pytest.fixture(autouse=True)
def model_errors_raise(monkeypatch):
    """A bug in the model fails the test, though a user would get `undecided`."""
    monkeypatch.setattr("rulelang.analysis.prove.finder.CAUGHT", ())
