"""The interpreter, over the batches of one input."""

from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from itertools import islice
from typing import Any

from rulelang.formats.common.base import RAW, BadRecord, Batch, OutputChunk
from rulelang.interpreter import Interpreter
from rulelang.interpreter.frame import EvalContext, RecordFailure
from rulelang.runtime.binding import BoundInput
from rulelang.runtime.results import BatchResult, ErrorRecord
from rulelang.runtime.sinks import Sink
from rulelang.values.errors import EvalError
from rulelang.values.paths import Path, Record, value_at

# An outcome ends at this many records in or out, so that a spawn cannot make one huge.
_OUTCOME_RECORDS = 5_000


class RowEngine:
    """`unseen` holds the paths that no record has had so far. The run takes them out as they are seen."""

    def __init__(
        self,
        interpreter: Interpreter,
        bound: BoundInput,
        sinks: Mapping[str, Sink],
        now: datetime,
        params: Mapping[str, Any],
        unseen: set[Path],
    ) -> None:
        self.interpreter = interpreter
        self.bound = bound
        self.sinks = sinks
        self.now = now
        self.params = params
        self.unseen = unseen

    def results(self, errors_allowed: Callable[[], float]) -> Iterator[BatchResult]:
        for batch in self.bound.batches():
            yield from self.of_batch(batch, errors_allowed)

    def of_batch(
        self, batch: Batch, errors_allowed: Callable[[], float], start: int = 0
    ) -> Iterator[BatchResult]:
        """An outcome ends with a record that stops the run, so none holds a record from after it."""
        result, size, records = BatchResult(batch, start), 0, self.bound.records(batch)
        holders = self.unseen_holders()
        for record in islice(records, start):  # already run, but a batch's keys are noted all at once
            if self.bound.columns is None and not isinstance(record, BadRecord):
                note_keys(result, record, holders)
        take, allowed = self.taker(result), errors_allowed()
        for position, record in enumerate(records, start):
            written = take(position, record)
            size += written or 1
            if written is None:
                policy = result.failed[-1].policy
                allowed -= policy == "send"
                size += _OUTCOME_RECORDS * (policy == "stop" or allowed < 0)
            if size >= _OUTCOME_RECORDS:
                yield self.with_passthrough(result)
                result, size = BatchResult(batch, position + 1), 0
                take = self.taker(result)
        result.ends_batch = True
        yield self.with_passthrough(result)

    def unseen_holders(self) -> set[Path]:
        return {path[:-1] for path in self.unseen.copy() if len(path) > 1}

    def with_passthrough(self, result: BatchResult) -> BatchResult:
        for sink, chunk in result.chunks.items():
            if sink.wants_passthrough and chunk.encoded is None:
                chunk.passthrough_columns = result.batch.passthrough_columns(chunk.positions)
        return result

    def taker(self, result: BatchResult) -> Callable[[int, Record | BadRecord], int | None]:
        """A function that adds one record to the outcome, and says how many came out; None if it failed."""
        run = EvalContext(self.now, self.params, self.bound.reader.cells, self.bound.typed)
        run.tally = result.tally
        deliveries, sinks = self.interpreter.deliveries, self.sinks
        policy = self.interpreter.program.policy
        has_own_keys = self.bound.columns is None
        holders = self.unseen_holders()

        def take(position: int, record: Record | BadRecord) -> int | None:
            result.read += 1
            if isinstance(record, BadRecord):
                is_raw = list(record.fields) == [RAW]
                result.failed.append(ErrorRecord(position, record.fields, record.fault, None, policy, is_raw))
                return None
            if has_own_keys:
                note_keys(result, record, holders)
            try:
                rows = [(port, sinks[port].row(port, out, record)) for port, out in deliveries(record, run)]
            except RecordFailure as failure:
                failed = ErrorRecord(
                    position, record, _bare(failure.fault), failure.site, failure.site.policy
                )
            except EvalError as fault:
                failed = ErrorRecord(position, record, _bare(fault), None, policy)
            else:
                for port, row in rows:
                    if (chunk := result.chunks.get(sinks[port])) is None:
                        chunk = result.chunks[sinks[port]] = OutputChunk()
                    chunk.rows.append(row)
                    chunk.positions.append(position)
                    result.ports[port] += 1
                result.delivered += bool(rows)
                result.discarded += not rows
                return len(rows)
            result.failed.append(failed)
            return None

        return take


def _bare(fault: EvalError) -> EvalError:
    """The fault without its traceback, which would keep every frame of its record alive."""
    fault.__context__ = None
    return fault.with_traceback(None)


def note_keys(result: BatchResult, record: Record, holders: set[Path]) -> None:
    if not record.keys() <= result.keys.keys():
        result.keys |= dict.fromkeys(record)
    for holder in holders:
        if isinstance(inner := value_at(record, holder), dict):
            result.paths.update([(*holder, key) for key in inner])
