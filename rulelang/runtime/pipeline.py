"""The pipeline of a run: batches go to an engine, results go to sinks, and then the run finishes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from datetime import datetime
from math import inf
from typing import TYPE_CHECKING, Any

from rulelang.interpreter import Interpreter
from rulelang.runtime.binding import BoundInput
from rulelang.runtime.engines import Engine, EngineContext, EngineUse
from rulelang.runtime.record import ErrorRecord
from rulelang.runtime.results import BatchResult
from rulelang.runtime.row_engine import RowEngine
from rulelang.runtime.schemas import OutputSchemas
from rulelang.runtime.sinks import Destination, Sinks
from rulelang.runtime.summary import Summary

if TYPE_CHECKING:
    from rulelang.columnar.batch_state import PlanCache


class Stopped(Exception):
    """A record error ended the run: under `on error stop`, or as one more than was allowed."""

    def __init__(self, failed: ErrorRecord, file: str, row: int) -> None:
        self.failed = failed
        self.file = file
        self.row = row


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
            for port in self._interpreter.program.ports:
                self.sinks[port]
            self.sinks.open_errors()
            stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self.sinks.abandon()

    def run_input(self, bound: BoundInput, use: EngineUse, is_live: bool = False) -> Iterator[BatchResult]:
        """Run one input, and give each result once it has been written. Raises Stopped or FileError."""
        self.summary.add_input(bound)
        for result in self._engine(bound, use, is_live).results():
            use.read += result.read
            self._accept(result, bound)
            yield result
            last = result.failed[-1] if result.failed else None
            if self._stops and last and (last.policy == "stop" or self.summary.errors > self._max_errors):
                raise Stopped(last, *result.places.of(last.position))
        self.summary.engine_fault = self.summary.engine_fault or use.fault

    def _accept(self, result: BatchResult, bound: BoundInput) -> None:
        """The one place after the engines, where results arrive in the order of the input."""
        self.schemas.add_keys(result.keys, bound)
        self.schemas.has_raw |= any(each.is_raw and each.policy == "send" for each in result.failed)
        self.summary.add(result)
        for sink, chunk in result.chunks.items():
            sink.writer.write(chunk)

    def finish(self) -> None:
        """The step at the end of the input."""
        self.summary.notes += self.sinks.finish()

    def _engine(self, bound: BoundInput, use: EngineUse, is_live: bool) -> Engine:
        context = EngineContext(
            self._interpreter,
            self._now,
            self._params,
            bound,
            self.sinks,
            self.summary.unseen_holders,
            lambda: self._max_errors - self.summary.errors,
        )
        if not use.is_columnar:
            return RowEngine(context)
        from rulelang.columnar.batch_state import PlanCache
        from rulelang.columnar.engine import ColumnarEngine

        self._plans = self._plans or PlanCache(self._interpreter.program, self._now, self._params)
        return ColumnarEngine(context, self._plans, use, is_live)
