"""Locks that let one run at a time change an output. The system frees one when its run dies."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress


@contextmanager
def locked(path: str, on_wait: Callable[[], None]) -> Iterator[None]:
    """Hold the lock at this path, whose file is there only meanwhile. Raises OSError."""
    from filelock import FileLock, Timeout

    links: list[int] = []
    lock = FileLock(path, thread_local=False, on_acquired=lambda file: links.append(os.fstat(file).st_nlink))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        on_wait()
        lock.acquire()
    while not links[-1]:  # the run before removed the file that this one had opened
        lock.release()
        lock.acquire()
    try:
        yield
    finally:
        with suppress(OSError):
            os.remove(path)
        lock.release()
