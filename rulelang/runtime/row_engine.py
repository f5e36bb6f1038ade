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
        feed: BoundInput,
        outlets: Mapping[str, Sink],
        now: datetime,
        params: Mapping[str, Any],
        unseen: set[Path],
    ) -> None:
        self.interpreter = interpreter
        self.feed = feed
        self.outlets = outlets
        self.now = now
        self.params = params
        self.unseen = unseen

    def outcomes(self, errors_allowed: Callable[[], float]) -> Iterator[BatchResult]:
        for batch in self.feed.batches():
            yield from self.of_batch(batch, errors_allowed)

    def of_batch(
        self, batch: Batch, errors_allowed: Callable[[], float], start: int = 0
    ) -> Iterator[BatchResult]:
        """An outcome ends with a record that stops the run, so none holds a record from after it."""
        outcome, size, records = BatchResult(batch, start), 0, self.feed.records(batch)
        holders = self.unseen_holders()
        for record in islice(records, start):  # already run, but a batch's keys are noted all at once
            if self.feed.columns is None and not isinstance(record, BadRecord):
                note_keys(outcome, record, holders)
        take, allowed = self.taker(outcome), errors_allowed()
        for position, record in enumerate(records, start):
            written = take(position, record)
            size += written or 1
            if written is None:
                policy = outcome.failed[-1].policy
                allowed -= policy == "send"
                size += _OUTCOME_RECORDS * (policy == "stop" or allowed < 0)
            if size >= _OUTCOME_RECORDS:
                yield self.with_natives(outcome)
                outcome, size = BatchResult(batch, position + 1), 0
                take = self.taker(outcome)
        outcome.ends_batch = True
        yield self.with_natives(outcome)

    def unseen_holders(self) -> set[Path]:
        return {path[:-1] for path in self.unseen.copy() if len(path) > 1}

    def with_natives(self, outcome: BatchResult) -> BatchResult:
        for outlet, piece in outcome.pieces.items():
            if outlet.wants_natives and piece.encoded is None:
                piece.passthrough_columns = outcome.batch.passthrough_columns(piece.positions)
        return outcome

    def taker(self, outcome: BatchResult) -> Callable[[int, Record | BadRecord], int | None]:
        """A function that adds one record to the outcome, and says how many came out; None if it failed."""
        run = EvalContext(self.now, self.params, self.feed.input.cells, self.feed.typed)
        run.tally = outcome.tally
        deliveries, outlets = self.interpreter.deliveries, self.outlets
        policy = self.interpreter.program.policy
        has_own_keys = self.feed.columns is None
        holders = self.unseen_holders()

        def take(position: int, record: Record | BadRecord) -> int | None:
            outcome.read += 1
            if isinstance(record, BadRecord):
                is_raw = list(record.fields) == [RAW]
                outcome.failed.append(
                    ErrorRecord(position, record.fields, record.fault, None, policy, is_raw)
                )
                return None
            if has_own_keys:
                note_keys(outcome, record, holders)
            try:
                rows = [(port, outlets[port].row(port, out, record)) for port, out in deliveries(record, run)]
            except RecordFailure as failure:
                failed = ErrorRecord(
                    position, record, _bare(failure.fault), failure.site, failure.site.policy
                )
            except EvalError as fault:
                failed = ErrorRecord(position, record, _bare(fault), None, policy)
            else:
                for port, row in rows:
                    if (piece := outcome.pieces.get(outlets[port])) is None:
                        piece = outcome.pieces[outlets[port]] = OutputChunk()
                    piece.rows.append(row)
                    piece.positions.append(position)
                    outcome.ports[port] += 1
                outcome.delivered += bool(rows)
                outcome.discarded += not rows
                return len(rows)
            outcome.failed.append(failed)
            return None

        return take


def _bare(fault: EvalError) -> EvalError:
    """The fault without its traceback, which would keep every frame of its record alive."""
    fault.__context__ = None
    return fault.with_traceback(None)


def note_keys(outcome: BatchResult, record: Record, holders: set[Path]) -> None:
    if not record.keys() <= outcome.keys.keys():
        outcome.keys |= dict.fromkeys(record)
    for holder in holders:
        if isinstance(inner := value_at(record, holder), dict):
            outcome.paths.update([(*holder, key) for key in inner])
