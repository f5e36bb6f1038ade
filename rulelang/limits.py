"""The stated limits. Past each one comes a quick, clear refusal."""

import sys

NESTING = 200
DIGITS = 1_000
EXPONENT = 1_000
MATCH_SECONDS = 1.0
RECORD_BYTES = 64 * 1024 * 1024
SPAWNED = 100_000
RULES_BYTES = 256 * 1024 * 1024  # a rules file or a rule table
WORKBOOK_BYTES = 1024 * 1024 * 1024  # an xlsx file, unpacked

# A level of nesting costs a walk of the tree up to about 40 Python frames.
_FRAMES = NESTING * 50


def allow_deepest_nesting() -> None:
    """Raise Python's recursion limit far enough to walk anything within NESTING."""
    if sys.getrecursionlimit() < _FRAMES:
        sys.setrecursionlimit(_FRAMES)
