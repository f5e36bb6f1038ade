"""The stated limits. Past each one comes a quick, clear refusal."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

NESTING = 200
DIGITS = 1_000
EXPONENT = 1_000
MATCH_SECONDS = 1.0
RECORD_BYTES = 64 * 1024 * 1024
PIPE_COPY_BYTES = 1024 * 1024 * 1024  # of CSV from a pipe, kept so that a total can be added up
SPAWNED = 100_000
STEPS = 100  # of one spawn
HIERARCHY_LEVELS = 1_000
FLAT_COLUMNS = 16_384  # that --flatten makes
FILES_BY_VALUES = 10_000
EXPANDED_CALL = 10_000  # operations, once a call to a function of one's own is written out
EXPANDED_CALLS = 1_000_000  # likewise, for all the calls of one file
REGEX_TIMEOUTS = 5  # in one run
RULES_BYTES = 256 * 1024 * 1024  # a rules file or a rule table
WORKBOOK_BYTES = 1024 * 1024 * 1024  # an xlsx file, unpacked
REQUEST_BYTES = 8 * 1024 * 1024  # the body of a request to the service
REQUEST_RECORDS = 10_000
REQUEST_SECONDS = 5.0
CONNECTION_SECONDS = 10  # that a client may take to send a request, or to read a reply

# A level of nesting costs a walk of the tree up to about 40 Python frames.
FRAMES = NESTING * 50
# Rules that nest no deeper than this run within Python's usual recursion limit.
SHALLOW = 15

_lock = threading.Lock()
_earlier_limits: list[int] = []


@contextmanager
def deep_recursion() -> Iterator[None]:
    """Raise Python's recursion limit far enough for NESTING. The last thread to leave puts it back."""
    with _lock:
        _earlier_limits.append(sys.getrecursionlimit())
        sys.setrecursionlimit(max(FRAMES, _earlier_limits[-1]))
    try:
        yield
    finally:
        with _lock:
            earlier = _earlier_limits.pop()
            if not _earlier_limits and sys.getrecursionlimit() == FRAMES:
                sys.setrecursionlimit(earlier)
