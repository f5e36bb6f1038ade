import pytest

from tests.docs.runner import faults


@pytest.fixture
def faults_of(rulelang):
    """Runs a page's examples in a scratch folder, and lists what is wrong with them."""

    def check(text):
        done = rulelang("check", "block.rules", files={"block.rules": text})
        return done.out + done.err if done.status else None

    return lambda markdown: list(faults(markdown, check))
