"""Reading the rest of an input, so that a look at some of its records stops where a run would."""

import time
from collections.abc import Callable, Iterator
from math import inf

from rulelang.formats.base import Batch, Reader


def read_rest(
    reader: Reader,
    batches: Iterator[Batch],
    is_quiet: Callable[[], bool] = lambda: False,
    seconds: float = inf,
) -> bool:
    """Raises FileError. False if the time was too short, or a pipe fell quiet."""
    if reader.columns is not None and not reader.cells:  # it has a schema, so its layout is not in doubt
        return True
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and not is_quiet():
        if next(batches, None) is None:
            return True
    return False
