"""Sends a sample through rules on the interpreter, and says what became of each record."""

import time
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import accumulate
from typing import Any

from msgspec import Struct

from rulelang.analysis.sample import Sample
from rulelang.diagnostics import Diagnostic
from rulelang.formats.base import BadRecord
from rulelang.interpreter import Interpreter
from rulelang.interpreter.frame import Counters, EvalContext
from rulelang.ir.statements import Program
from rulelang.runtime.binding import BoundInput
from rulelang.runtime.field_watch import FieldWatch
from rulelang.runtime.ports.ensures import Verdict
from rulelang.runtime.ports.reconciliation import CHANGED, FAILED, IDLE, account_of
from rulelang.runtime.ports.stage import PortStage
from rulelang.runtime.record import ErrorRecord, run_record
from rulelang.values.paths import Record
from rulelang.wording import counted

TIME_LIMIT_SECONDS = 5.0


class SampleResult(Struct, frozen=True):
    """What became of one record of a sample."""

    number: int
    record: Record  # as it came
    delivered: list[tuple[str, Record]]
    failed: ErrorRecord | None
    counters: Counters  # also of a record that failed later


class SampleRun:
    """A run over the samples of some inputs, whose records are numbered as one.

    Raises RulesError if one lacks a field that the rules read.
    """

    def __init__(
        self,
        program: Program,
        samples: Sequence[Sample],
        now: datetime,
        params: Mapping[str, Any],
        interpreter: Interpreter | None = None,
    ) -> None:
        self.samples, spellings = samples, dict[str, str]()
        self.inputs = [
            BoundInput(program, each.name, each, False, each.constants, spellings) for each in samples
        ]
        # The number of each sample's first record.
        self._starts = list(
            accumulate((len(each.records) for each in samples[:-1]), initial=samples[0].first)
        )
        self.interpreter = interpreter or Interpreter(program)
        self.tried = 0
        self._now = now
        self._params = params

    def _index_of(self, number: int) -> int:
        return max(bisect_right(self._starts, number) - 1, 0)

    def input_of(self, number: int) -> BoundInput:
        return self.inputs[self._index_of(number)]

    def place_of(self, number: int) -> tuple[str | None, int]:
        """The input of a record, and its row there."""
        at = self._index_of(number)
        return self.samples[at].name or None, number - self._starts[at] + self.samples[at].first

    def new_context(self, number: int = 0) -> EvalContext:
        context = EvalContext(self._now, self._params, self.input_of(number).reader.cells)
        context.places = self.place_of
        return context

    def records(self) -> Iterator[Record | BadRecord]:
        return (record for each in self.inputs for batch in each.batches() for record in each.records(batch))

    def missing_fields(self) -> list[Diagnostic]:
        """What a run would say of fields that no record has."""
        watch = FieldWatch(self.interpreter.program)
        for bound in self.inputs:
            watch.add_input(bound)
        watch.add_records(self.records())
        watch.inner.add_records(self.records())
        return watch.diagnostics()

    def doubts(self) -> list[str]:
        """What a run would say of how the inputs were read, and of fields that no record has."""
        missing = [
            "a run would stop: " * (each.severity == "error")
            + "; ".join(filter(None, [each.message, each.hint]))
            for each in self.missing_fields()
        ]
        return [*(note for each in self.samples for note in each.log.notes), *missing]

    @property
    def is_whole(self) -> bool:
        """Whether every record of the inputs was tried."""
        size = sum(len(each.records) for each in self.samples)
        return self.tried == size and all(each.is_whole for each in self.samples)

    def __iter__(self) -> Iterator[SampleResult]:
        """Slow rules are tried on fewer records, so that an answer always comes soon."""
        deadline = time.process_time() + TIME_LIMIT_SECONDS
        for result in self.without_deadline():
            self.tried += 1
            yield result
            if time.process_time() > deadline:
                return

    def without_deadline(self) -> Iterator[SampleResult]:
        self.ports, self._errors = PortStage(self.interpreter.program), 0
        return (self._result(*each) for each in enumerate(self.records(), self.samples[0].first))

    def _result(self, number: int, record: Record | BadRecord) -> SampleResult:
        if number in self._starts:
            self.ports.start_input()
        context = self.new_context(number)
        result = run_record(self.interpreter, record, context, number)
        counters = context.counters
        for each in self.ports.reconciliations:
            cause = FAILED if isinstance(result, ErrorRecord) else IDLE if counters.unmatched else CHANGED
            account = account_of(each.reconcile, record, context, self.interpreter.program.settings, cause)
            each.add([account], lambda _: (self.input_of(number).name, self.place_of(number)[1]))
        if isinstance(result, ErrorRecord):
            self._errors += result.policy != "discard"
            return SampleResult(number, result.fields, [], result, counters)
        assert isinstance(record, dict)
        return SampleResult(number, record, self.ports.settled(result, context), None, counters)

    def verdicts(self) -> list[Verdict]:
        """Of each `ensure`, on the records that were tried."""
        return self.ports.verdicts(self.new_context(), self._errors)

    @property
    def extent(self) -> str:
        """The records that were tried, as a phrase."""
        return ("" if self.is_whole else "the first ") + counted(self.tried, "record")
