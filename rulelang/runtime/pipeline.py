"""The pipeline of a run: batches go to an engine, results go to sinks, and then the run finishes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from datetime import datetime
from itertools import chain, islice, takewhile
from math import inf
from typing import TYPE_CHECKING, Any

from rulelang import limits
from rulelang.formats.base import Batch, OutputChunk, TextBatch
from rulelang.formats.errors import FileError
from rulelang.formats.streams import Stream
from rulelang.interpreter import Interpreter
from rulelang.interpreter.frame import EvalContext
from rulelang.runtime.binding import BoundInput
from rulelang.runtime.engines import FAST_PIPE_BYTES, EngineContext, EngineUse
from rulelang.runtime.places import Places
from rulelang.runtime.ports.stage import PortStage
from rulelang.runtime.ports.totals import Groups
from rulelang.runtime.record import ErrorRecord
from rulelang.runtime.results import BatchResult
from rulelang.runtime.row_engine import RowEngine
from rulelang.runtime.schemas import OutputSchemas
from rulelang.runtime.sinks import Destination, Sinks
from rulelang.runtime.summary import Summary
from rulelang.values.errors import EvalError, RegexTimeout
from rulelang.values.json_text import describe

if TYPE_CHECKING:
    from rulelang.columnar.batch_state import PlanCache


_TOTALS_AT_ONCE = 10_000


class Stopped(Exception):
    """Raised when a record error ends the run: under `on error stop`, or as one too many."""

    def __init__(self, failed: ErrorRecord, places: Places) -> None:
        self.failed = failed
        self.file, self.row = places.of(failed.position)
        self.place = places.shown(failed.position)


class Pipeline:
    """One run, whatever its inputs and its destination. Use it in a `with`, which ends in `finish`.

    `inputs` are all that will be run, as the outputs' columns follow from their headers. Without
    `stops`, the run goes on even under `on error stop`.
    """

    def __init__(
        self,
        interpreter: Interpreter,
        now: datetime,
        params: Mapping[str, Any],
        inputs: Sequence[BoundInput],
        destination: Destination,
        max_errors: int | None = None,
        stops: bool = True,
    ) -> None:
        self.summary = Summary(interpreter.program)
        self.schemas = OutputSchemas(interpreter.program, interpreter.layout, inputs)
        self.sinks = Sinks(self.schemas, destination)
        plan = interpreter.program.plan
        self.ports = PortStage(plan, self.sinks) if plan else None
        self.summary.reconciliations = self.ports.reconciliations if self.ports else []
        self._timeouts = 0
        self._interpreter = interpreter
        self._now = now
        self._params = params
        self._plans: PlanCache | None = None
        self._stops = stops
        self._max_errors = inf if max_errors is None else max_errors

    def __enter__(self) -> "Pipeline":
        # An output that cannot be written is refused before any record is read.
        with ExitStack() as stack:
            stack.callback(self.sinks.abandon)
            for port in self._interpreter.program.outputs:
                self.sinks[port]
            self.sinks.open_errors()
            stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self.sinks.abandon()

    def run_input(
        self, bound: BoundInput, use: EngineUse, stream: Stream | None = None
    ) -> Iterator[BatchResult]:
        """Run one input, and give each result once it has been written. Raises Stopped or FileError."""
        self.summary.add_input(bound)
        try:
            for result in self._results(bound, use, stream):
                use.read += result.read
                self._accept(result, bound)
                yield result
                if self._stops and result.failed and self._stops_at(last := result.failed[-1]):
                    raise Stopped(last, result.places)
        finally:
            self.summary.add_log(bound.reader.log)
        self.summary.engine_fault = self.summary.engine_fault or use.fault

    def _stops_at(self, failed: ErrorRecord) -> bool:
        self._timeouts += isinstance(failed.fault, RegexTimeout)
        return (
            failed.policy == "stop"
            or self.summary.errors > self._max_errors
            or self._timeouts >= limits.REGEX_TIMEOUTS
        )

    def _accept(self, result: BatchResult, bound: BoundInput) -> None:
        """The one place after the engines, where results arrive in the order of the input."""
        self.schemas.add_keys(result.keys, bound)
        self.schemas.has_raw |= any(each.is_raw and each.policy == "send" for each in result.failed)
        if self.ports:
            self.ports.settle(result)
            result.held = None  # it refers back to the result, and would keep the batch in memory
        self.summary.add(result)
        for sink, chunk in result.chunks.items():
            sink.write(chunk)

    def finish(self) -> None:
        """The step at the end of the input."""
        for groups in self.ports.groups if self.ports else ():
            self.write_total(groups)
        self.summary.notes += self.sinks.finish()

    def write_total(self, groups: Groups) -> None:
        name, settings = groups.total.name, self._interpreter.program.settings
        sink, records = self.sinks[name], groups.records(settings, EvalContext(self._now, self._params))
        self.summary.totals[name] = 0
        while part := list(islice(records, _TOTALS_AT_ONCE)):
            try:
                sink.write(OutputChunk([sink.row(name, record, {}) for record in part]))
            except EvalError as fault:
                raise FileError(f"cannot write the total `{name}`: {describe(fault)}", fault.hint) from None
            self.summary.totals[name] += len(part)
        self.summary.add_warnings(groups.warnings)

    def _results(self, bound: BoundInput, use: EngineUse, stream: Stream | None) -> Iterator[BatchResult]:
        context = EngineContext(
            self._interpreter,
            self._now,
            self._params,
            bound,
            self.sinks,
            self.summary.unseen_holders,
            lambda: self._max_errors - self.summary.errors,
        )
        batches = bound.batches()
        if not use.is_columnar:
            waiting: list[Batch] = []

            def is_slow(batch: Batch) -> bool:
                if use.may_switch and isinstance(batch, TextBatch) and len(batch.data) >= FAST_PIPE_BYTES:
                    waiting.append(batch)
                return not waiting

            yield from RowEngine(context).results(takewhile(is_slow, batches))
            if not waiting:
                return
            batches, use.is_columnar, use.why = chain(waiting, batches), True, "the pipe is fast"
        from rulelang.columnar.batch_state import PlanCache
        from rulelang.columnar.engine import ColumnarEngine

        self._plans = self._plans or PlanCache(self._interpreter.program, self._now, self._params)
        may_read_ahead = stream.is_flowing if stream else lambda: True
        yield from ColumnarEngine(context, self._plans, use, may_read_ahead).results(batches, use.read)
