"""One run: it feeds an engine, writes what comes out, counts it, and stops when it must."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from math import inf
from typing import Any

from rulelang.interpreter import Interpreter
from rulelang.runtime.binding import BoundInput
from rulelang.runtime.engines import EngineUse
from rulelang.runtime.errors import ErrorSink
from rulelang.runtime.results import BatchResult, ErrorRecord
from rulelang.runtime.row_engine import RowEngine
from rulelang.runtime.schemas import OutputSchemas
from rulelang.runtime.sinks import Sink
from rulelang.runtime.summary import Summary


class Stopped(Exception):
    """A record error ended the run: under `on error stop`, or as one more than was allowed."""

    def __init__(self, failed: ErrorRecord, file: str, row: int) -> None:
        self.failed = failed
        self.file = file
        self.row = row


class Pipeline:
    def __init__(
        self,
        interpreter: Interpreter,
        now: datetime,
        params: Mapping[str, Any],
        shapes: OutputSchemas,
        outlets: Mapping[str, Sink],
        errors: ErrorSink,
        max_errors: int | None = None,
    ) -> None:
        self.summary = Summary(interpreter.program)
        self._interpreter = interpreter
        self._now = now
        self._params = params
        self._shapes = shapes
        self._outlets = outlets
        self._errors = errors
        self._plans: Any = None
        self._max_errors = inf if max_errors is None else max_errors

    def run_input(self, feed: BoundInput, use: EngineUse, is_live: bool = False) -> Iterator[None]:
        """Run one input, and yield each time that records have been written. Raises Stopped or FileError."""
        summary = self.summary
        summary.notes += feed.input.notes
        if feed.columns:
            summary.unseen.clear()
        rows_before = 0
        for outcome in self._outcomes(feed, use, is_live):
            use.read += outcome.read
            self._shapes.add_keys(outcome.keys, feed)
            summary.add(outcome)
            for outlet, piece in outcome.pieces.items():
                outlet.writer.write(piece)
            for failed in outcome.failed:
                summary.add_failed(failed, feed.name, rows_before + failed.position + 1)
            if sent := [failed for failed in outcome.failed if failed.policy == "send"]:
                self._errors(sent, outcome.batch, feed.name, rows_before)
            yield
            if outcome.failed and (outcome.failed[-1].policy == "stop" or summary.errors > self._max_errors):
                raise Stopped(outcome.failed[-1], feed.name, rows_before + outcome.failed[-1].position + 1)
            rows_before += outcome.start + outcome.read if outcome.ends_batch else 0

    def _outcomes(self, feed: BoundInput, use: EngineUse, is_live: bool) -> Iterator[BatchResult]:
        engine = RowEngine(
            self._interpreter, feed, self._outlets, self._now, self._params, self.summary.unseen
        )
        if not use.is_columnar:
            return engine.outcomes(self._errors_allowed)
        from rulelang.columnar.batch_state import PlanCache
        from rulelang.columnar.engine import ColumnarEngine

        self._plans = self._plans or PlanCache(self._interpreter.program, self._now, self._params)
        return ColumnarEngine(self._plans, engine, use.handed_over).outcomes(self._errors_allowed, is_live)

    def _errors_allowed(self) -> float:
        return self._max_errors - self.summary.errors
