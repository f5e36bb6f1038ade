"""Several batches at a time, given back in order."""

import os
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import polars as pl

from rulelang.columnar.batches import BatchRun
from rulelang.columnar.work import Plans, Unsupported
from rulelang.dataflow.interpreting import Interpreting
from rulelang.dataflow.outcome import Outcome
from rulelang.formats.common.base import Batch
from rulelang.formats.common.errors import FileError

# Each worker holds a batch, so this bounds the memory.
_MOST_WORKERS = 4

_Done = tuple[list[Outcome], Counter[str]] | str


class Columnar:
    """`handed_over` counts the records that went to the interpreter, by the rule or the reason."""

    def __init__(self, plans: Plans, interpreting: Interpreting, handed_over: Counter[str]) -> None:
        self._plans = plans
        self._interpreting = interpreting
        self._handed_over = handed_over

    def outcomes(self, errors_allowed: Callable[[], float], is_live: bool) -> Iterator[Outcome]:
        """From a live pipe, no batch is read before the one ahead of it is out."""
        workers = min(_MOST_WORKERS, pl.thread_pool_size(), os.cpu_count() or 1)
        running: deque[tuple[Batch, Future[_Done]]] = deque()
        pool, unreadable = ThreadPoolExecutor(workers), None
        try:
            batches = self._interpreting.feed.batches()
            while True:
                try:
                    batch = next(batches, None)
                except FileError as error:  # the records before it come first
                    batch, unreadable = None, error
                if batch is not None:
                    running.append((batch, pool.submit(self._run, batch)))
                while len(running) > (0 if is_live or batch is None else workers):
                    yield from self._finished(*running.popleft(), errors_allowed)
                if batch is None:
                    break
        finally:
            pool.shutdown(cancel_futures=True)
        if unreadable:
            raise unreadable

    def _run(self, batch: Batch) -> _Done:
        if self._interpreting.feed.was_errors:
            return "the input is an errors file"
        try:
            run = BatchRun(self._plans, self._interpreting, batch)
            return run.outcomes(), run.handed_over
        except Unsupported as reason:
            return str(reason)
        except RecursionError:
            return "the rules are too long"

    def _finished(
        self, batch: Batch, future: Future[_Done], errors_allowed: Callable[[], float]
    ) -> Iterator[Outcome]:
        done = future.result()
        if not isinstance(done, str):
            failures = [failed.policy for outcome in done[0] for failed in outcome.failed]
            if "stop" not in failures and failures.count("send") <= errors_allowed():
                self._handed_over.update(done[1])
                yield from done[0]
                return
            done = "the run stops among them"
        for outcome in self._interpreting.of_batch(batch, errors_allowed):
            self._handed_over[done] += outcome.read
            yield outcome
