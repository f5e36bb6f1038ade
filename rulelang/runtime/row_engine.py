"""The row engine: the interpreter, over the batches of one input."""

from collections.abc import Iterator
from functools import cached_property
from itertools import count, islice

from rulelang.formats.base import BadRecord, Batch
from rulelang.formats.delimited.reader import CellBlock, DelimitedBatch
from rulelang.interpreter.cell_blocks import BlockEntry
from rulelang.runtime.block_builder import BlockBuilder, block_entry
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
        if isinstance(batch, DelimitedBatch) and not (start or batch.parts) and self._entry:
            for block in batch.cell_blocks():
                for done in self._of_block(result, self._entry, block):
                    yield done
                    result = done.following()
        else:
            records, holders = context.bound.records(batch), context.unseen_holders()
            for record in islice(records, start):  # already run, but a batch's keys are noted all at once
                if context.bound.columns is None and not isinstance(record, BadRecord):
                    result.note_keys(record, holders)
            while self._add_records(result, records):
                yield result
                result = result.following()
        result.ends_batch = True
        yield result

    @cached_property
    def _entry(self) -> BlockEntry | None:
        return block_entry(self._context)

    def _of_block(self, result: BatchResult, entry: BlockEntry, block: CellBlock) -> Iterator[BatchResult]:
        while block.size:  # a result can end early, as after a large spawn
            builder = BlockBuilder(self._context, result, entry, block)
            try:
                builder.finish(self._run(result, builder.counts())[0])
            except UnicodeEncodeError:  # written one by one, only the record at fault fails
                result = BatchResult(result.batch, result.places, result.start)
                self._add_records(result, map(block.record, range(block.size)))
            yield result
            block, result = block.after(result.read), result.following()

    def _add_records(self, result: BatchResult, records: Iterator[Record | BadRecord]) -> bool:
        """Whether the result ended before the records did."""
        add = ResultBuilder(self._context, result).add
        _, is_full = self._run(result, map(add, count(result.start), records))
        result.add_passthrough_columns()
        return is_full

    def _run(self, result: BatchResult, counts: Iterator[int | None]) -> tuple[int, bool]:
        """Run records until the result is full or the run stops. Gives how many, and whether that was so."""
        read, size, allowed = 0, 0, self._context.errors_allowed()
        for read, written in enumerate(counts, 1):
            size += written or 1
            if written is None:
                failed = result.failed[-1]
                allowed -= failed.policy == "send"
                if failed.policy == "stop" or allowed < 0 or isinstance(failed.fault, RegexTimeout):
                    return read, True
            if size >= _RESULT_RECORDS:
                return read, True
        return read, False
