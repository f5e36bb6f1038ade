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
        schemas: OutputSchemas,
        sinks: Mapping[str, Sink],
        errors: ErrorSink,
        max_errors: int | None = None,
    ) -> None:
        self.summary = Summary(interpreter.program)
        self._interpreter = interpreter
        self._now = now
        self._params = params
        self._schemas = schemas
        self._sinks = sinks
        self._errors = errors
        self._plans: Any = None
        self._max_errors = inf if max_errors is None else max_errors

    def run_input(self, bound: BoundInput, use: EngineUse, is_live: bool = False) -> Iterator[None]:
        """Run one input, and yield each time that records have been written. Raises Stopped or FileError."""
        summary = self.summary
        summary.notes += bound.reader.notes
        if bound.columns:
            summary.unseen.clear()
        rows_before = 0
        for result in self._outcomes(bound, use, is_live):
            use.read += result.read
            self._schemas.add_keys(result.keys, bound)
            summary.add(result)
            for sink, chunk in result.chunks.items():
                sink.writer.write(chunk)
            for failed in result.failed:
                summary.add_failed(failed, bound.name, rows_before + failed.position + 1)
            if sent := [failed for failed in result.failed if failed.policy == "send"]:
                self._errors(sent, result.batch, bound.name, rows_before)
            yield
            if result.failed and (result.failed[-1].policy == "stop" or summary.errors > self._max_errors):
                raise Stopped(result.failed[-1], bound.name, rows_before + result.failed[-1].position + 1)
            rows_before += result.start + result.read if result.ends_batch else 0

    def _outcomes(self, bound: BoundInput, use: EngineUse, is_live: bool) -> Iterator[BatchResult]:
        engine = RowEngine(
            self._interpreter, bound, self._sinks, self._now, self._params, self.summary.unseen
        )
        if not use.is_columnar:
            return engine.results(self._errors_allowed)
        from rulelang.columnar.batch_state import PlanCache
        from rulelang.columnar.engine import ColumnarEngine

        self._plans = self._plans or PlanCache(self._interpreter.program, self._now, self._params)
        return ColumnarEngine(self._plans, engine, use.fallbacks).results(self._errors_allowed, is_live)

    def _errors_allowed(self) -> float:
        return self._max_errors - self.summary.errors
