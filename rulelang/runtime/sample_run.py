"""Sends a sample through rules on the interpreter, and says what became of each record."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from msgspec import Struct

from rulelang.formats.common.base import BadRecord
from rulelang.interpreter import Interpreter
from rulelang.interpreter.frame import EvalContext
from rulelang.ir.statements import Program
from rulelang.runtime.binding import BoundInput
from rulelang.runtime.ports.by_record import RecordPorts
from rulelang.runtime.ports.reconciliation import CHANGED, FAILED, IDLE, Reconciliation, account_of
from rulelang.runtime.record import ErrorRecord, run_record
from rulelang.runtime.sample import Sample
from rulelang.values.paths import Record
from rulelang.wording import counted

TIME_LIMIT_SECONDS = 5.0


class SampleResult(Struct, frozen=True):
    """What became of one record of a sample."""

    number: int
    record: Record  # as it came
    delivered: list[tuple[str, Record]]
    failed: ErrorRecord | None
    hits: Counter[int]  # by arm


class SampleRun:
    """A run over a sample, record by record. Raises RulesError if it lacks a field that the rules read."""

    def __init__(
        self,
        program: Program,
        sample: Sample,
        now: datetime,
        params: Mapping[str, Any],
        interpreter: Interpreter | None = None,
    ) -> None:
        self.sample = sample
        self.bound = BoundInput(program, sample.name, sample)
        self.interpreter = interpreter or Interpreter(program)
        self.tried = 0
        self._plan = program.plan
        self._now = now
        self._params = params

    def new_context(self) -> EvalContext:
        context = EvalContext(self._now, self._params, self.sample.cells)
        context.places = lambda row: (self.sample.name or None, row)
        return context

    def records(self) -> Iterator[Record | BadRecord]:
        return (record for batch in self.bound.batches() for record in self.bound.records(batch))

    def __iter__(self) -> Iterator[SampleResult]:
        """Slow rules are tried on fewer records, so that an answer always comes soon."""
        deadline = time.process_time() + TIME_LIMIT_SECONDS
        for result in self.without_deadline():
            self.tried += 1
            yield result
            if time.process_time() > deadline:
                return

    def without_deadline(self) -> Iterator[SampleResult]:
        self.ports = RecordPorts(self.interpreter.program)
        self.reconciliations = [
            Reconciliation(each) for each in (self._plan.reconciles if self._plan else ())
        ]
        return (self._result(*each) for each in enumerate(self.records(), self.sample.first))

    def _result(self, number: int, record: Record | BadRecord) -> SampleResult:
        context = self.new_context()
        result = run_record(self.interpreter, record, context, number)
        cause = FAILED if isinstance(result, ErrorRecord) else IDLE if context.counters.unmatched else CHANGED
        for each in self.reconciliations:
            account = account_of(each.reconcile, record, context, self.interpreter.program.settings, cause)
            each.add([account], lambda row: (self.sample.name, row))
        if isinstance(result, ErrorRecord):
            return SampleResult(number, result.fields, [], result, Counter())
        assert not isinstance(record, BadRecord)
        return SampleResult(
            number, record, self.ports.settled(result, context), None, Counter(context.counters.hits)
        )

    @property
    def extent(self) -> str:
        """The records that were tried, as a phrase."""
        is_all = self.sample.is_whole and self.tried == len(self.sample.records)
        return ("" if is_all else "the first ") + counted(self.tried, "record")
