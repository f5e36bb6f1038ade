"""The records of a `total`, worked out and encoded as columns."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from polars import Series

from rulelang.columnar import fields
from rulelang.columnar.batch_state import BatchState, PlanCache
from rulelang.columnar.encoders import Delivered, encoded
from rulelang.columnar.expressions import ColumnEvaluator
from rulelang.columnar.fallback import try_vectorized
from rulelang.columnar.input_columns import InputColumns
from rulelang.columnar.python_values import vector_to_python
from rulelang.columnar.rows import Rows
from rulelang.columnar.series import arange
from rulelang.columnar.sources.base import ColumnSource, Unsupported
from rulelang.columnar.vectors import NULL, Values, Vector
from rulelang.formats.base import BadRecord, OutputChunk, RecordBatch
from rulelang.ir.ports import Total
from rulelang.runtime.ports.held import SomeGroups
from rulelang.runtime.sinks import PortSink
from rulelang.values.paths import Record


class _EmptyRecords(ColumnSource):
    """So many records with no fields."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size, self.names = size, ()

    def out(self, name: str) -> Values:
        return NULL

    def records(self, positions: Series) -> Sequence[Record | BadRecord]:
        return [{} for _ in positions]


class GroupRecords(SomeGroups):
    """Some groups, with their `by` values and the result of each aggregate."""

    def __init__(
        self, plans: PlanCache, total: Total, by: Sequence[Values], results: Sequence[Vector], size: int
    ) -> None:
        self.size = size
        self._plans, self._total, self._by, self._results = plans, total, by, results

    def __iter__(self) -> Iterator[list[Any]]:
        columns = [
            result.data.to_list() if aggregate.name == "count" else vector_to_python((result,), self.size)
            for aggregate, result in zip(self._total.aggregates, self._results, strict=True)
        ]
        columns += [vector_to_python(values, self.size) for values in self._by]
        return map(list, zip(*columns, strict=True) if columns else [()] * self.size)

    def encoded(self, sink: PortSink) -> OutputChunk | None:
        chunk = try_vectorized(partial(self._encoded, sink))
        return None if isinstance(chunk, str) else chunk

    def _encoded(self, sink: PortSink) -> OutputChunk:
        total, source = self._total, _EmptyRecords(self.size)
        state, input = BatchState(self._plans, source, 0, self.size), InputColumns(self._plans, source, False)
        rows = Rows(input, arange(0, self.size), is_whole_batch=True)
        evaluator = ColumnEvaluator(state, rows, total.span.place)
        for aggregate, result in zip(total.aggregates, self._results, strict=True):
            rows[aggregate.slot] = (result,)
        for (path, _), values in zip(total.by, self._by, strict=True):
            fields.write(evaluator, path, values)
        for name, value in total.fields:
            fields.write(evaluator, (name,), evaluator.value(value))
        chunk = encoded(Delivered(state, input, sink, {total.name: [rows]}), RecordBatch([]))
        if state.fallback.any():  # only the interpreter tells the fault
            raise Unsupported(total.span.place)
        return chunk
