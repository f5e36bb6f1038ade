"""Adding records to a batch's result through the interpreter, as both engines do."""

from rulelang.formats.common.base import BadRecord
from rulelang.interpreter.frame import EvalContext
from rulelang.runtime.engines import EngineContext
from rulelang.runtime.record import ErrorRecord, run_record, without_traceback
from rulelang.runtime.results import BatchResult
from rulelang.values.errors import EvalError
from rulelang.values.paths import Record


class ResultBuilder:
    """Runs records one at a time, and adds their rows, errors and counts to a result."""

    def __init__(self, engine: EngineContext, result: BatchResult) -> None:
        self.result = result
        self._interpreter = engine.interpreter
        self._sinks = engine.sinks
        self._context = EvalContext(engine.now, engine.params, engine.bound.reader.cells, engine.bound.typed)
        self._context.counters = result.counters
        self._holders = engine.unseen_holders() if engine.bound.columns is None else None

    def add(self, position: int, record: Record | BadRecord) -> int | None:
        """How many records came out; None if it failed."""
        result = self.result
        result.read += 1
        deliveries = run_record(self._interpreter, record, self._context, position)
        if self._holders is not None and not isinstance(record, BadRecord):
            result.note_keys(record, self._holders)
        if isinstance(deliveries, ErrorRecord):
            self._fail(deliveries)
            return None
        assert not isinstance(record, BadRecord)
        sinks = self._sinks
        try:
            rows = [sinks[port].row(port, fields, record) for port, fields in deliveries]
        except EvalError as fault:
            policy = self._interpreter.program.policy
            self._fail(ErrorRecord(position, record, without_traceback(fault), None, policy))
            return None
        for (port, _), row in zip(deliveries, rows, strict=True):
            result.add_row(sinks[port], row, position)
            result.ports[port] += 1
        if rows:
            result.delivered += 1
        else:
            result.discarded += 1
        return len(rows)

    def _fail(self, failed: ErrorRecord) -> None:
        self.result.failed.append(failed)
        if failed.policy == "send" and (sink := self._sinks.errors):
            row = sink.error_row(failed, *self.result.places.of(failed.position))
            self.result.add_row(sink, row, failed.position)
