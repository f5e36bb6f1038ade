"""Finding out whether Polars can work in this process. Its threads do not survive a fork."""

import os
import sys
import threading
from functools import cache

_PATIENCE_SECONDS = 3.0
_FIRST_PROCESS = os.getpid()


def polars_hangs() -> bool:
    """Whether this process was forked from one that had already used Polars."""
    processes = sys.modules.get("multiprocessing")
    may_be_forked = os.getpid() != _FIRST_PROCESS or bool(processes and processes.parent_process())
    return may_be_forked and "polars" in sys.modules and _hangs(os.getpid())


@cache
def _hangs(process: int) -> bool:
    polars = sys.modules["polars"]
    query = polars.LazyFrame({"a": [2, 1], "b": [1, 2]}).sort("a")
    probe = threading.Thread(target=query.collect, daemon=True)
    probe.start()
    probe.join(_PATIENCE_SECONDS)
    return probe.is_alive()
