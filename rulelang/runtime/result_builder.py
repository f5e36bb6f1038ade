"""Adding records to a batch's result through the interpreter, as both engines do."""

from collections import Counter

from rulelang.formats.base import BadRecord
from rulelang.interpreter.binder import as_it_came
from rulelang.interpreter.frame import EvalContext
from rulelang.runtime.engines import EngineContext
from rulelang.runtime.ports.held import Held
from rulelang.runtime.ports.reconciliation import CHANGED, FAILED, IDLE, account_of
from rulelang.runtime.record import ErrorRecord, run_record
from rulelang.runtime.results import BatchResult
from rulelang.runtime.sinks import Sink
from rulelang.values.errors import EvalError
from rulelang.values.paths import Record


def input_for(sink: Sink, record: Record) -> Record:
    """A bound record as a sink takes it. Only where there are no columns can each keep its own keys."""
    return as_it_came(record) if sink.kind.needs == "nothing" else record


class ResultBuilder:
    """Runs records one at a time, and adds their rows, errors and counts to a result."""

    def __init__(self, engine: EngineContext, result: BatchResult) -> None:
        self.result = result
        self._interpreter = engine.interpreter
        self._sinks = engine.sinks
        self._context = EvalContext(engine.now, engine.params, engine.bound.reader.cells, engine.bound.typed)
        self._context.counters, self._context.places = result.counters, result.places.of
        self._holders = engine.unseen_holders() if engine.bound.columns is None else None
        self._plan = plan = engine.interpreter.program.plan
        result.held = Held(len(plan.reconciles), self.write_again) if plan else None

    def add(self, position: int, record: Record | BadRecord) -> int | None:
        """How many records came out; None if it failed."""
        result, plan = self.result, self._plan
        result.read += 1
        idle = sum(result.counters.unmatched.values()) if plan else 0
        deliveries = run_record(self._interpreter, record, self._context, position)
        if self._holders is not None and not isinstance(record, BadRecord):
            result.note_keys(record, self._holders)
        if isinstance(deliveries, ErrorRecord):
            self.fail(deliveries, record)
            return None
        assert isinstance(record, dict)
        rows = []
        try:
            for port, fields in deliveries:
                if trial := plan.trial_port(port) if plan else port:
                    rows.append(
                        (sink := self._sinks[trial], sink.row(trial, fields, input_for(sink, record)))
                    )
        except EvalError as fault:
            policy = self._interpreter.program.policy
            self.fail(ErrorRecord(position, record, fault.without_traceback(), None, policy), record)
            return None
        for sink, row in rows:
            result.add_row(sink, row, position)
        for port, _ in deliveries:
            result.ports[port] += 1
        if result.held:
            result.held.add(deliveries, record, self._context)
            self._account(record, IDLE if sum(result.counters.unmatched.values()) > idle else CHANGED)
        if deliveries:
            result.delivered += 1
        else:
            result.discarded += 1
        return len(deliveries)

    def fail(self, failed: ErrorRecord, record: Record | BadRecord) -> None:
        self.result.failed.append(failed := failed.reported(self._interpreter.program))
        self._context.position = failed.position
        self._account(record, FAILED)
        if failed.policy == "send" and (sink := self._sinks.errors):
            own = failed.as_it_came() if sink.kind.needs == "nothing" else failed
            row = sink.error_row(own, *self.result.places.of(failed.position))
            self.result.add_row(sink, row, failed.position)

    def _account(self, record: Record | BadRecord, cause: str) -> None:
        if self._plan and self.result.held:
            settings = self._interpreter.program.settings
            for reconcile, accounts in zip(self._plan.reconciles, self.result.held.accounts, strict=True):
                accounts.append(account_of(reconcile, record, self._context, settings, cause))

    def write_again(self) -> None:
        """Make the rows of the held records afresh, as some now have another port."""
        result, sinks = self.result, self._sinks
        assert self._plan is not None and result.held is not None
        result.chunks = {sink: chunk for sink, chunk in result.chunks.items() if sink is sinks.errors}
        result.ports = Counter(record.port for record in result.held.records)
        for each in result.held.records:
            if each.port not in self._plan.unwritten:
                result.add_row(
                    sinks[each.port],
                    sinks[each.port].row(each.port, each.fields, input_for(sinks[each.port], each.input)),
                    each.position,
                )
        result.add_passthrough_columns()
