"""The row engine: the interpreter, over the batches of one input."""

from collections.abc import Iterator
from itertools import islice

from rulelang.formats.base import BadRecord, Batch
from rulelang.runtime.engines import EngineContext
from rulelang.runtime.places import Places
from rulelang.runtime.result_builder import ResultBuilder
from rulelang.runtime.results import BatchResult
from rulelang.values.errors import RegexTimeout
from rulelang.values.paths import Record

# A result ends at this many records in or out, so that a spawn cannot make one huge.
_RESULT_RECORDS = 5_000


class RowEngine:
    """The engine that runs one record at a time."""

    def __init__(self, context: EngineContext) -> None:
        self._context = context

    def results(self, batches: Iterator[Batch], rows_before: int = 0) -> Iterator[BatchResult]:
        bound = self._context.bound
        for batch in batches:
            for result in self.of_batch(batch, bound.places(batch, rows_before)):
                rows_before += result.read
                yield result

    def of_batch(self, batch: Batch, places: Places, start: int = 0) -> Iterator[BatchResult]:
        """The results from a position on. One ends with a record that stops the run."""
        context, result = self._context, BatchResult(batch, places, start)
        records, holders = context.bound.records(batch), context.unseen_holders()
        for record in islice(records, start):  # already run, but a batch's keys are noted all at once
            if context.bound.columns is None and not isinstance(record, BadRecord):
                result.note_keys(record, holders)
        while True:
            is_full = self._fill(result, records)
            result.add_passthrough_columns()
            result.ends_batch = not is_full
            yield result
            if not is_full:
                return
            result = result.following()

    def _fill(self, result: BatchResult, records: Iterator[Record | BadRecord]) -> bool:
        """Run records until the result is full or the run stops. False if the records end first."""
        builder = ResultBuilder(self._context, result)
        size, allowed = 0, self._context.errors_allowed()
        for position, record in enumerate(records, result.start):
            written = builder.add(position, record)
            size += written or 1
            if written is None:
                failed = result.failed[-1]
                allowed -= failed.policy == "send"
                if failed.policy == "stop" or allowed < 0 or isinstance(failed.fault, RegexTimeout):
                    return True
            if size >= _RESULT_RECORDS:
                return True
        return False
