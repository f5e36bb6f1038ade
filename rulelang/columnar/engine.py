"""The columnar engine. Where it cannot go on, the interpreter takes the rest of that batch."""

from collections import Counter
from collections.abc import Callable, Iterator

from rulelang.columnar.batch_state import PlanCache
from rulelang.columnar.batches import BatchRun, Slice
from rulelang.columnar.fallback import try_vectorized
from rulelang.columnar.workers import ordered_parallel_map
from rulelang.formats.common.base import Batch
from rulelang.runtime.results import BatchResult
from rulelang.runtime.row_engine import RowEngine


class ColumnarEngine:
    """Runs the batches of one input as columns.

    `fallbacks` counts the records that went to the interpreter, by the rule or the reason.
    """

    def __init__(self, plans: PlanCache, interpreting: RowEngine, fallbacks: Counter[str]) -> None:
        self._plans = plans
        self._interpreting = interpreting
        self._fallbacks = fallbacks

    def results(self, errors_allowed: Callable[[], float], is_live: bool) -> Iterator[BatchResult]:
        for batch, first in ordered_parallel_map(
            self._first_slice, self._interpreting.bound.batches(), is_live
        ):
            yield from self._of_batch(batch, first, errors_allowed)

    def _first_slice(self, batch: Batch) -> Slice | str:
        if self._interpreting.bound.is_errors_file:
            return "the input is an errors file"
        return try_vectorized(lambda: BatchRun(self._plans, self._interpreting, batch).slice_from(0))

    def _of_batch(
        self, batch: Batch, done: Slice | str, errors_allowed: Callable[[], float]
    ) -> Iterator[BatchResult]:
        start = 0
        while isinstance(done, Slice):
            policies = [failed.policy for failed in done.result.failed]
            if "stop" in policies or policies.count("send") > errors_allowed():
                done = "the run stops among them"
                break
            self._fallbacks.update(done.fallbacks)
            yield done.result
            if done.following is None:
                return
            start += done.result.read
            done = try_vectorized(done.following)
        for result in self._interpreting.of_batch(batch, errors_allowed, start):
            self._fallbacks[done] += result.read
            yield result
