"""The run of one batch: as columns, with the fallback records run by the interpreter and merged in."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial

from msgspec import Struct
from polars import Series

from rulelang.columnar.arm_hits import HitColumns
from rulelang.columnar.batch_state import BatchState, FanOutExceeded, PlanCache
from rulelang.columnar.encoders import Delivered, encoded, merged
from rulelang.columnar.failures import add_failures
from rulelang.columnar.held import Accounts, PortColumns
from rulelang.columnar.input_columns import InputColumns
from rulelang.columnar.rows import Rows
from rulelang.columnar.series import arange, concat, gathered, mask_of, where
from rulelang.columnar.sources.base import ColumnSource, Unsupported
from rulelang.columnar.statements import run_rules
from rulelang.formats.base import Batch, OutputChunk
from rulelang.runtime.engines import EngineContext
from rulelang.runtime.places import Places
from rulelang.runtime.result_builder import ResultBuilder
from rulelang.runtime.results import BatchResult

# A slice gives at most this many batches' worth of records, which bounds the memory of a spawn.
_MAX_FAN_OUT = 3
_SLICE_BYTES = 4 << 20
_MOST_IN_A_SLICE = 250_000
# This few records are cheap on either engine.
FEW_RECORDS = 2_000
# After so many slices that were not too large, a larger one is tried.
_SLICES_BEFORE_GROWING = 8
# The sample that shows the fan-out has one record in so many, if that makes enough to tell.
_SAMPLE_SHARE = 32
_LEAST_SAMPLE = 500


class Slice(Struct):
    """The result of part of a batch. That is the whole batch, unless its records fan out."""

    result: BatchResult
    fallbacks: Counter[str]
    by_python: Counter[str]
    following: Callable[[], "Slice | str"] | None  # text says why the rest falls back
    size: int = 0  # the bytes that it holds, if it has nothing but encoded records and groups


def _size(chunk: OutputChunk) -> int:
    """Zero for a chunk of Python values."""
    return len(chunk.encoded) if isinstance(chunk.encoded, bytes) else getattr(chunk.encoded, "nbytes", 0)


class BatchRun:
    """Runs the rules over one batch as columns, and merges in the records that fell back.

    Raises Unsupported if the whole batch must go to the interpreter.
    """

    def __init__(
        self, context: EngineContext, plans: PlanCache, batch: Batch, source: ColumnSource, places: Places
    ) -> None:
        self._context = context
        self._plans = plans
        self._batch = batch
        self._source = source
        self._places = places
        self._input_columns = InputColumns(plans, source, context.bound.typed)
        self._step = min(source.size, plans.slice_records or source.size)
        self._slices_at_step = 0
        self._most_records = 0  # in a slice, as far as their size is known to allow it

    def slice_from(self, start: int) -> Slice:
        size = self._source.size
        if self._slices_at_step == _SLICES_BEFORE_GROWING:
            self._step, self._slices_at_step = self._step * 2, 0
        while True:
            state = self._state(start, min(start + self._step, size))
            try:
                if self._plans.needs_sample and state.is_whole and size >= _SAMPLE_SHARE * _LEAST_SAMPLE:
                    self._try_fan_out()
                result = self._result(state, *self._chunks(state))
                break
            except FanOutExceeded as error:
                if state.end - start == 1:
                    raise
                self._step = max(1, int((state.end - start) / error.times * 0.75))
                self._slices_at_step, self._plans.slice_records = 0, self._step
        self._slices_at_step += 1
        if state.end < size:
            result.keys = {}  # those of its fallback records alone would come out of order
            following = partial(self.slice_from, state.end)
            return Slice(result, state.causes, state.by_python, following, self._bytes_in(result))
        self._note_keys(result)
        result.ends_batch = True
        return Slice(result, state.causes, state.by_python, None)

    def _state(self, start: int, end: int) -> BatchState:
        return BatchState(self._plans, self._source, start, end, self._places, self._context.bound.typed)

    def _try_fan_out(self) -> None:
        """On the first records. Otherwise a batch shows that it is too large only when its work is done."""
        endings = run_rules(self._state(0, self._source.size // _SAMPLE_SHARE), self._input_columns)
        count = sum(len(rows) for port, own in endings.items() if port is not None for rows in own)
        self._plans.needs_sample = False
        if (times := count * _SAMPLE_SHARE / (_MAX_FAN_OUT * self._source.size)) > 1:
            raise FanOutExceeded(times)

    def _bytes_in(self, result: BatchResult) -> int:
        plan, sizes = self._plans.program.plan, list(map(_size, result.chunks.values()))
        return sum(sizes) if all(sizes) and not (plan and plan.needs_records) else 0

    def _chunks(self, state: BatchState) -> tuple[PortColumns, dict[Delivered, OutputChunk]]:
        endings, plan = run_rules(state, self._input_columns) if state.size else {}, self._plans.program.plan
        deliveries = {port: rows for port, rows in endings.items() if port is not None}
        reconciles = plan.reconciles if plan else ()
        accounts = {each.slot: Accounts(each, state, self._input_columns, endings) for each in reconciles}
        on_trial: dict[str, list[Rows]] = {}
        for port, rows in deliveries.items():
            if trial := plan.trial_port(port) if plan else port:
                on_trial.setdefault(trial, []).extend(rows)
        most_records, fallback_count = max(_MAX_FAN_OUT * state.size, FEW_RECORDS, self._most_records), None
        state.collect_source_fallbacks()
        while fallback_count != state.fallback.sum():  # encoding can mark more records, and is then repeated
            fallback_count = state.fallback.sum()
            if fallback_count > max((state.end - state.start) // 2, FEW_RECORDS):
                raise Unsupported(f"{state.causes.most_common(1)[0][0]}, for most records of a batch")
            outputs = self._outputs(state, on_trial)
            if (count := sum(len(output.rows) for output in outputs)) > most_records:
                raise FanOutExceeded(count / most_records)
            chunks = {output: encoded(output, self._batch) for output in outputs}
            state.collect_source_fallbacks()
        if state.end < state.size and count:
            self._allow_more(count, chunks.values())
        return PortColumns(state, deliveries, accounts), chunks

    def _allow_more(self, count: int, chunks: Iterable[OutputChunk]) -> None:
        """Where the records that come out are small, as in an unpivot, a slice can have many more."""
        sizes = list(map(_size, chunks))
        if all(sizes) and not self._most_records:
            self._most_records = min(count * _SLICE_BYTES // sum(sizes), _MOST_IN_A_SLICE)
            self._step = max(self._step, self._step * self._most_records * 3 // (4 * count))

    def _outputs(self, state: BatchState, deliveries: dict[str, list[Rows]]) -> list[Delivered]:
        sinks = dict.fromkeys(self._context.sinks[port] for port in deliveries)
        outputs = [Delivered(state, self._input_columns, sink, deliveries) for sink in sinks]
        return [output for output in outputs if len(output.rows)]

    def _result(
        self, state: BatchState, ports: PortColumns, chunks: dict[Delivered, OutputChunk]
    ) -> BatchResult:
        result, fallback = BatchResult(self._batch, self._places, state.start), where(state.fallback)
        builder = ResultBuilder(self._context, result)
        records = self._source.records(fallback) if len(fallback) else ()
        for position, record in zip(fallback.to_list(), records, strict=True):
            builder.add(position, record)
        if state.failures:
            add_failures(self._context, state, builder)
        delivered = int(mask_of(self._merge(result, state, ports, chunks), state.size).sum())
        result.read = state.end - state.start
        result.delivered += delivered
        result.discarded += result.read - int(state.left_out.sum()) - delivered
        state.add_counts(result.counters)
        result.bulk_hits = HitColumns(state.bulk_hits) if state.bulk_hits else None
        if result.held and (plan := self._plans.program.plan):

            def write_again() -> None:
                builder.write_again()
                written = {
                    port: rows for port, rows in ports.deliveries.items() if port not in plan.unwritten
                }
                self._merge(
                    result,
                    state,
                    ports,
                    {each: encoded(each, self._batch) for each in self._outputs(state, written)},
                )

            result.held.columns, result.held.write_again = ports, write_again
            if not plan.needs_records:
                ports.group([*plan.totals, *(each.total for each in plan.ensures)], result.held.records)
        return result

    def _merge(
        self, result: BatchResult, state: BatchState, ports: PortColumns, chunks: dict[Delivered, OutputChunk]
    ) -> Series:
        """Add the vectorized records to those from the interpreter, and give their origins."""
        for output, chunk in chunks.items():
            interpreted = result.chunks.get(output.sink)
            result.chunks[output.sink] = (
                merged(output, chunk, interpreted, self._batch) if interpreted else chunk
            )
        result.add_passthrough_columns()
        found, kept = [arange(0, 0)], ~state.left_out
        for port, branches in ports.deliveries.items():
            origins = concat(rows.origins for rows in branches)
            found.append(origins if kept.all() else origins.filter(gathered(kept, origins)))
            result.ports[port] += len(found[-1])
        return concat(found)

    def _note_keys(self, result: BatchResult) -> None:
        source = self._source
        if not source.is_json:
            return
        result.keys = {name: source.headings.get(name) for name in source.names}
        if holders := self._context.unseen_holders():
            for record in source.nested_records():
                result.note_keys(record, holders)
