"""The pipeline of a run: batches go to an engine, results go to sinks, and then the run finishes."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from itertools import chain, islice, takewhile
from math import inf
from typing import Any

from msgspec import Struct

from rulelang import limits
from rulelang.formats.base import Batch, OutputChunk
from rulelang.formats.errors import FileError, ValueFault
from rulelang.interpreter import Interpreter
from rulelang.interpreter.frame import EvalContext
from rulelang.io.base import Destination, Input
from rulelang.runtime.binding import BoundInput
from rulelang.runtime.engines import FAST_PIPE_BYTES, Backend, EngineChoice, EngineContext, EngineUse
from rulelang.runtime.places import Places
from rulelang.runtime.ports.held import Held
from rulelang.runtime.ports.stage import PortStage
from rulelang.runtime.ports.totals import Groups
from rulelang.runtime.ports.written_keys import WrittenKeys
from rulelang.runtime.record import ErrorRecord
from rulelang.runtime.results import BatchResult
from rulelang.runtime.row_engine import RowEngine
from rulelang.runtime.schemas import OutputSchemas
from rulelang.runtime.sinks import Sinks
from rulelang.runtime.summary import Summary
from rulelang.values.errors import EvalError, OnlyReference, RegexTimeout

_TOTALS_AT_ONCE = 10_000
_RERUN_HINT = (
    "correct the records that `_file` and `_row` name, and run that input; "
    "for error records that hold the data, write `on error send original`"
)


class Stopped(Exception):
    """Raised when a record error ends the run: under `on error stop`, or as one too many."""

    def __init__(self, failed: ErrorRecord, places: Places) -> None:
        self.failed = failed
        self.file, self.row = places.of(failed.position)
        self.place = places.shown(failed.position)


class RunOptions(Struct, frozen=True):
    """What a run is given besides its rules, its sources and its destination."""

    now: datetime
    params: Mapping[str, Any]
    backend: Backend | None = None  # without one, the interpreter runs
    engine: EngineChoice = "auto"
    max_errors: int | None = None
    max_error_share: Decimal | None = None  # in percent
    stops: bool = True  # if not, the run goes on even under `on error stop`
    strict: bool = False
    is_part: bool = False  # it has only some of the records, so no `ensure` is judged
    # For a run that replaces results: an input of no bytes fails it, and so do errors in most records.
    refuses_empty: bool = False
    refuses_most_errors: bool = False


class Pipeline:
    """The stages of a run. `inputs` are all that will be run, as the outputs' columns follow from them."""

    def __init__(
        self,
        interpreter: Interpreter,
        options: RunOptions,
        inputs: Sequence[BoundInput],
        destination: Destination,
        ports: PortStage,
        summary: Summary,
    ) -> None:
        self.summary = summary
        self.schemas = OutputSchemas(
            interpreter.program, interpreter.layout, inputs, destination.fixes_columns
        )
        self.sinks = Sinks(self.schemas, destination)
        self._ports = ports
        self._timeouts = 0
        self._interpreter = interpreter
        self._options = options
        self._max_errors = inf if options.max_errors is None else options.max_errors

    def seed_keys(self, destination: Destination, cells: bool) -> None:
        """Read the keys that the ports with `unique` already hold. Raises FileError."""
        program, now = self._interpreter.program, self._options.now
        for repeats in self._ports.repeats:
            if (port := repeats.port) not in program.outputs:
                raise FileError(
                    f"cannot append: the port `{port}` has `write: false`, so nothing holds its earlier keys",
                    "write the port, or take its `unique` away",
                )
            repeats.seed(WrittenKeys(program, port, self.sinks[port], destination.stored(port), now, cells))

    def run_input(self, bound: BoundInput, use: EngineUse, input: Input | None) -> Iterator[BatchResult]:
        """Run one input, and give each result once it has been written. Raises Stopped or FileError."""
        self.summary.add_input(bound)
        try:
            for result in self._results(bound, use, input):
                use.read += result.read
                self._accept(result, bound)
                yield result
                if self._options.stops and result.failed and self._stops_at(last := result.failed[-1]):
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
        if result.read and result.read == sum(
            isinstance(each.fault, OnlyReference) for each in result.failed
        ):
            raise FileError(f"{bound.name} holds short error records, which cannot be run again", _RERUN_HINT)
        self.schemas.add_keys(result.keys, bound)
        self.schemas.has_raw |= any(each.is_raw and each.policy == "send" for each in result.failed)
        if held := result.held:
            # Finding where the inputs of a shared batch begin takes a pass over it.
            counts = any(each.unique.keeps_same_input for each in self._ports.repeats)
            self._ports.settle(held, result.places.of, result.input_starts() if counts else ())
            self._label(result, held)
            result.held = None  # it refers back to the result, and would keep the batch in memory
        self.summary.add(result)
        for sink, chunk in result.chunks.items():
            sink.write(chunk)

    def _label(self, result: BatchResult, held: Held) -> None:
        """Under `files by`, tell each record's file."""
        plan = self._interpreter.program.plan
        for port, slot in plan.files_by.items() if plan else ():
            if (sink := self.sinks.get(port)) and sink.is_partitioned and (chunk := result.chunks.get(sink)):
                chunk.labels = held.probe(port, slot)[1]

    def finish(self) -> None:
        """The step at the end of the input."""
        for groups in self._ports.groups:
            if groups.total.name in self.sinks:
                self._write_total(groups)
        self.summary.notes += self.sinks.finish()

    def _write_total(self, groups: Groups) -> None:
        name = groups.total.name
        sink, context = self.sinks[name], EvalContext(self._options.now, self._options.params)
        self.summary.totals[name] = 0
        for piece in groups.pieces() or [None]:
            if piece and (chunk := piece.encoded(sink)):
                sink.write(chunk)
                self.summary.totals[name] += piece.size
                continue
            records = groups.records(context, self._interpreter.program.conceals, piece)
            while part := list(islice(records, _TOTALS_AT_ONCE)):
                try:
                    sink.write(OutputChunk([sink.row(name, record, {}) for record in part]))
                except EvalError as fault:
                    raise ValueFault(f"cannot write the total `{name}`", fault) from None
                self.summary.totals[name] += len(part)
        self.summary.add_warnings(groups.warnings)

    def _results(self, bound: BoundInput, use: EngineUse, input: Input | None) -> Iterator[BatchResult]:
        context = EngineContext(
            self._interpreter,
            self._options.now,
            self._options.params,
            bound,
            self.sinks,
            self.summary.fields.holders,
            lambda: self._max_errors - self.summary.errors,
        )
        batches = self.summary.fields.watching_inside(bound, bound.batches())
        if not use.is_columnar:
            waiting: list[Batch] = []

            def is_slow(batch: Batch) -> bool:
                if use.may_switch and batch.volume >= FAST_PIPE_BYTES:
                    waiting.append(batch)
                return not waiting

            yield from RowEngine(context).results(takewhile(is_slow, batches))
            if not waiting:
                return
            batches, use.is_columnar, use.why = chain(waiting, batches), True, "the pipe is fast"
        assert self._options.backend is not None
        engine = self._options.backend.engine(context, use, input.is_flowing if input else lambda: True)
        yield from engine.results(batches, use.read)
