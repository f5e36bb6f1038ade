"""Whether Polars can work in this process. Its threads do not survive a fork."""

import os
import sys


def _is_forked_worker() -> bool:
    processes = sys.modules.get("multiprocessing")
    return bool(processes and processes.parent_process() and processes.get_start_method() == "fork")


# A worker may load rulelang only after its fork. Polars is then taken to be the parent's, if it is loaded.
_has_parents_polars = "polars" in sys.modules and _is_forked_worker()


def _note_fork() -> None:
    global _has_parents_polars
    _has_parents_polars = "polars" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def polars_hangs() -> bool:
    """Whether this process was forked from one that had loaded Polars."""
    return _has_parents_polars
