"""A thread pool that maps over batches and keeps their order."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import polars as pl

from rulelang.formats.errors import FileError
from rulelang.formats.streams import BLOCK_BYTES

# These bound the memory: a batch in work takes several times its own size.
_MOST_WORKERS = 16
_MOST_BYTES = _MOST_WORKERS * BLOCK_BYTES

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")


def ordered_parallel_map(
    work: Callable[[_Task], _Result],
    batches: Iterator[_Task],
    volume_of: Callable[[_Task], int],
    may_read_ahead: Callable[[], bool] = lambda: True,
) -> Iterator[tuple[_Task, _Result]]:
    """Each batch with its result, in order. From a quiet pipe, none is read ahead."""
    workers = min(_MOST_WORKERS, pl.thread_pool_size() + 1)  # as one is often waiting for Polars' own pool
    running: deque[tuple[_Task, Future[_Result]]] = deque()
    pool, unreadable = ThreadPoolExecutor(workers), None
    try:
        while True:
            try:
                batch = next(batches, None)
            except FileError as error:  # the records before it come first
                batch, unreadable = None, error
            if batch is not None:
                running.append((batch, pool.submit(work, batch)))
            most = workers if batch is not None and may_read_ahead() else 0
            while len(running) > most or sum(volume_of(each) for each, _ in running) > _MOST_BYTES:
                oldest, future = running.popleft()
                yield oldest, future.result()
            if batch is None:
                break
    finally:
        pool.shutdown(cancel_futures=True)
    if unreadable:
        raise unreadable
