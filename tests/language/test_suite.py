import pytest

from tests.language import suite


@pytest.mark.parametrize("engine", ["interpreter", "columnar"])
@pytest.mark.parametrize("case", suite.load(), ids=lambda case: case.name)
def test_case(case, engine, rulelang):
    suite.verify(case, rulelang, engine)
