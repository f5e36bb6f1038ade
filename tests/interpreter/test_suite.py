import json
from pathlib import Path

import pytest

from tests.columnar.compare import fallback_counts
from tests.interpreter import suite

# Cases in which the columnar engine hands over records that do not fail.
FALL_BACK = {
    "arithmetic: long numbers: a * a (csv)",  # past 38 digits
    "errors: a slow regex is a record error",
    "functions: update rewrites what is there",
    "errors: mended errors run again",
    "selectors: otherwise it is the value, once the matches inside it have been rewritten",
    "selectors: `everywhere` enters JSON that is held in text, which stays text",
    "selectors: `[*]` never passes over what is no list",
    "selectors: a path never passes over a list",
    "spawn: fields matching takes each JSON record's own keys",
}

each_case = pytest.mark.parametrize("case", suite.load(), ids=lambda case: case.name)


@each_case
def test_on_the_interpreter(case, rulelang):
    suite.verify(case, rulelang, "interpreter")


@each_case
def test_on_columns(case, rulelang):
    done = suite.verify(case, rulelang, "columnar")
    if not case.expected.stops:
        failed = sum(
            cause["count"] for cause in json.loads(Path("summary.json").read_bytes()).get("causes", ())
        )
        assert (fallback_counts(done)[0] > failed) == (case.name in FALL_BACK)
