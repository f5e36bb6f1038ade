"""The run of one batch: as columns, with the fallback records run by the interpreter and merged in."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from msgspec import Struct

from rulelang.columnar.batch_state import BatchState, FanOutExceeded, PlanCache
from rulelang.columnar.encoders import Delivered, encoded, merged
from rulelang.columnar.input_columns import InputColumns
from rulelang.columnar.rows import port_counts
from rulelang.columnar.series import concat, mask_of, where
from rulelang.columnar.sources.base import ColumnSource, Unsupported
from rulelang.columnar.sources.json_lines import JsonLinesSource
from rulelang.columnar.statements import run_rules
from rulelang.formats.common.base import Batch, OutputChunk
from rulelang.runtime.engines import EngineContext
from rulelang.runtime.places import Places
from rulelang.runtime.result_builder import ResultBuilder
from rulelang.runtime.results import BatchResult

# A slice gives at most this many batches' worth of records, which bounds the memory of a spawn.
_MAX_FAN_OUT = 3
# This few records are cheap on either engine.
FEW_RECORDS = 2_000
# After so many slices that were not too large, a larger one is tried.
_SLICES_BEFORE_GROWING = 8


class Slice(Struct):
    """The result of part of a batch. That is the whole batch, unless its records fan out."""

    result: BatchResult
    fallbacks: Counter[str]
    following: Callable[[], "Slice"] | None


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
        self._step = self._source.size
        self._slices_at_step = 0

    def slice_from(self, start: int) -> Slice:
        size = self._source.size
        if self._slices_at_step == _SLICES_BEFORE_GROWING:
            self._step, self._slices_at_step = self._step * 2, 0
        while True:
            state = BatchState(self._plans, self._source, start, min(start + self._step, size))
            try:
                result = self._result(state, self._chunks(state) if size else {})
                break
            except FanOutExceeded as error:
                if state.end - start == 1:
                    raise
                self._step = max(1, int((state.end - start) / error.times * 0.75))
                self._slices_at_step = 0
        self._slices_at_step += 1
        if state.end < size:
            result.keys = {}  # those of its fallback records alone would come out of order
            return Slice(result, state.causes, partial(self.slice_from, state.end))
        self._note_keys(result)
        result.ends_batch = True
        return Slice(result, state.causes, None)

    def _chunks(self, state: BatchState) -> dict[Delivered, OutputChunk]:
        deliveries = run_rules(state, self._input_columns)
        sinks = dict.fromkeys(self._context.sinks[port] for port in deliveries)
        most_records = max(_MAX_FAN_OUT * state.size, FEW_RECORDS)
        fallback_count = None
        while fallback_count != state.fallback.sum():  # encoding can mark more records, and is then repeated
            fallback_count = state.fallback.sum()
            if fallback_count > max((state.end - state.start) // 2, FEW_RECORDS):
                raise Unsupported(f"{state.causes.most_common(1)[0][0]}, for most records of a batch")
            outputs = [Delivered(state, self._input_columns, sink, deliveries) for sink in sinks]
            if (count := sum(len(output.rows) for output in outputs)) > most_records:
                raise FanOutExceeded(count / most_records)
            chunks = {output: encoded(output, self._batch) for output in outputs if len(output.rows)}
            state.collect_source_fallbacks()
        return chunks

    def _result(self, state: BatchState, chunks: dict[Delivered, OutputChunk]) -> BatchResult:
        result, fallback, count = (
            BatchResult(self._batch, self._places, state.start),
            where(state.fallback),
            state.end - state.start,
        )
        add = ResultBuilder(self._context, result).add
        records = self._source.records(fallback) if len(fallback) else ()
        for position, record in zip(fallback.to_list(), records, strict=True):
            add(position, record)
        for output, chunk in chunks.items():
            interpreted = result.chunks.get(output.sink)
            result.chunks[output.sink] = (
                merged(output, chunk, interpreted, self._batch) if interpreted else chunk
            )
            result.ports.update(port_counts(output.rows))
        delivered = (
            int(mask_of(concat(output.rows.origins for output in chunks), state.size).sum()) if chunks else 0
        )
        result.delivered += delivered
        result.discarded += count - len(fallback) - delivered
        result.read = count
        state.add_counts(result.counters)
        result.add_passthrough_columns()
        return result

    def _note_keys(self, result: BatchResult) -> None:
        source = self._source
        if not isinstance(source, JsonLinesSource):
            return
        result.keys = dict.fromkeys(source.names)
        if holders := self._context.unseen_holders():
            for record in source.nested_records():
                result.note_keys(record, holders)
