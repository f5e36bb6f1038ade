"""Settings that only a process of our own may make, for the sake of speed."""

import atexit
import gc
import os

# Records make few cycles, and at Python's default a run spends up to a fifth of its time looking for them.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
# Just under the most that glibc learns to keep.
_LARGE_BLOCK_BYTES = 30 << 20


def tune_process() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # so that the last collection has nothing to look through
    # The rest lets each batch have the memory of the one before. Fresh pages take a quarter of a plain job.
    bytes(_LARGE_BLOCK_BYTES)  # once it has freed a block this large, glibc keeps smaller ones
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # By default each of Polars' threads frees into an arena of its own.
    os.environ.setdefault("_RJEM_MALLOC_CONF", f"narenas:{max((os.cpu_count() or 1) // 2, 1)}")
