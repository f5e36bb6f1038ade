"""The columnar engine. Where it cannot go on, the row engine takes the rest of that batch."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from itertools import repeat
from typing import TypeVar

from msgspec import Struct

from rulelang.columnar.batch_state import PlanCache
from rulelang.columnar.batches import BatchRun, Slice
from rulelang.columnar.fallback import try_vectorized
from rulelang.columnar.sources import ColumnSource, source_of
from rulelang.columnar.sources.adapted import adapted
from rulelang.columnar.sources.delimited import needles_in
from rulelang.columnar.workers import ordered_parallel_map
from rulelang.formats.base import Batch
from rulelang.formats.delimited.reader import DelimitedReader
from rulelang.formats.errors import FileError
from rulelang.runtime.engines import EngineContext, EngineUse
from rulelang.runtime.places import Places
from rulelang.runtime.results import BatchResult
from rulelang.runtime.row_engine import RowEngine
from rulelang.values.errors import RegexTimeout

_BYTES_AHEAD = 32 << 20  # for each batch in work

_Result = TypeVar("_Result")


class _Task(Struct):
    """A batch for a worker. How many records precede it is known once the batch ahead has been read."""

    batch: Batch
    rows_before: Future[int]
    rows_after: Future[int]


class ColumnarEngine:
    """The engine that runs whole batches as columns. It tells `use` what fell back to the interpreter."""

    def __init__(
        self, context: EngineContext, plans: PlanCache, use: EngineUse, may_read_ahead: Callable[[], bool]
    ) -> None:
        self._context = context
        self._plans = plans
        self._use = use
        self._may_read_ahead = may_read_ahead
        self._conceals = plans.program.conceals
        if isinstance(reader := context.bound.reader, DelimitedReader):
            reader.needle_filter = needles_in

    def _try(self, work: Callable[[], _Result]) -> _Result | str:
        return try_vectorized(work, self._conceals)

    def results(self, batches: Iterator[Batch], rows_before: int = 0) -> Iterator[BatchResult]:
        for task, (places, first) in ordered_parallel_map(
            self._first_slice,
            self._tasks(batches, rows_before),
            lambda task: task.batch.volume,
            self._may_read_ahead,
        ):
            yield from self._of_batch(task.batch, places, first)

    def _tasks(self, batches: Iterator[Batch], rows_before: int) -> Iterator[_Task]:
        before: Future[int] = Future()
        before.set_result(rows_before)
        for batch in batches:
            yield (task := _Task(batch, before, Future()))
            before = task.rows_after

    def _first_slice(self, task: _Task) -> tuple[Places, Slice | str]:
        size = 0
        try:
            source = self._source(task.batch)
            with suppress(FileError):  # the row engine meets it again, after the records ahead of it
                size = task.batch.count() if isinstance(source, str) else source.size
        finally:
            task.rows_after.set_result(task.rows_before.result() + size)
        places = self._context.bound.places(task.batch, task.rows_before.result())
        if isinstance(source, str):
            return places, source
        first = self._try(
            lambda: BatchRun(self._context, self._plans, task.batch, source, places).slice_from(0)
        )
        self._run_ahead(first)
        return places, first

    def _run_ahead(self, last: Slice | str) -> None:
        """Work out the slices that follow, as far as there is room. The one main thread does the rest."""
        room = _BYTES_AHEAD
        while isinstance(last, Slice) and last.following and 0 < last.size < room:
            room -= last.size
            following = self._try(last.following)
            last.following = repeat(following).__next__
            last = following

    def _source(self, batch: Batch) -> ColumnSource | str:
        if self._context.bound.is_errors_file:
            return "the input is an errors file"
        used = self._plans.program.visible_fields
        return self._try(lambda: adapted(source_of(batch, used), self._context.bound, batch))

    def _of_batch(self, batch: Batch, places: Places, done: Slice | str) -> Iterator[BatchResult]:
        start = 0
        while isinstance(done, Slice):
            if (
                done.result.count_failed("stop")
                or done.result.count_failed("send") > self._context.errors_allowed()
            ):
                done = "the run stops among them"
                break
            if any(isinstance(failed.fault, RegexTimeout) for failed in done.result.failed):
                done = "a regex passed the time limit"
                break
            self._use.fallbacks.update(done.fallbacks)
            self._use.by_python.update(done.by_python)
            yield done.result
            if done.following is None:
                return
            start += done.result.read
            done = self._try(done.following)
        for result in RowEngine(self._context).of_batch(batch, places, start):
            self._use.fallbacks[done] += result.read
            yield result
