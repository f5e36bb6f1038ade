"""The row engine: the interpreter, over the batches of one input."""

from collections.abc import Iterator
from itertools import islice

from rulelang.formats.common.base import BadRecord, Batch
from rulelang.runtime.engines import EngineContext
from rulelang.runtime.places import Places
from rulelang.runtime.result_builder import ResultBuilder
from rulelang.runtime.results import BatchResult
from rulelang.values.errors import RegexTimeout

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
        context = self._context
        result, size, records = BatchResult(batch, places, start), 0, context.bound.records(batch)
        holders = context.unseen_holders()
        for record in islice(records, start):  # already run, but a batch's keys are noted all at once
            if context.bound.columns is None and not isinstance(record, BadRecord):
                result.note_keys(record, holders)
        add, allowed = ResultBuilder(context, result).add, context.errors_allowed()
        for position, record in enumerate(records, start):
            written = add(position, record)
            size += written or 1
            if written is None:
                policy = result.failed[-1].policy
                allowed -= policy == "send"
                size += _RESULT_RECORDS * (
                    policy == "stop" or allowed < 0 or isinstance(result.failed[-1].fault, RegexTimeout)
                )
            if size >= _RESULT_RECORDS:
                result.add_passthrough_columns()
                yield result
                result, size = BatchResult(batch, places, position + 1), 0
                add = ResultBuilder(context, result).add
        result.ends_batch = True
        result.add_passthrough_columns()
        yield result
