import pytest

from tests.lsp.editor import Editor


@pytest.fixture(scope="package")
def _running():
    editor = Editor()
    yield editor
    editor.leave()


@pytest.fixture
def editor(_running):
    yield _running
    for path in list(_running.texts):
        _running.close(path)


@pytest.fixture
def main(tmp_path):
    """A rules file, in a folder whose name must be escaped in a URI."""
    (tmp_path / "règles 1").mkdir()
    return tmp_path / "règles 1" / "main.rules"
