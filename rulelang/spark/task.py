"""What an executor does with one partition, and how its counts come together again."""

import os
import pickle
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import lru_cache
from itertools import chain
from typing import Any

import pyarrow as pa

from rulelang import limits
from rulelang.formats.common.arrow import ArrowWriter
from rulelang.runtime.compiled import CompiledRules
from rulelang.runtime.engines import EngineUse
from rulelang.runtime.pipeline import Pipeline, Stopped
from rulelang.runtime.sinks import MemoryDestination
from rulelang.runtime.summary import Summary
from rulelang.spark.tagging import COUNT, COUNTS, KEY, STOP, TaggedSchema
from rulelang.values.json_text import error_text

_TOTALS = ("read", "delivered", "discarded", "errors")
_BATCH_ROWS = 65_536
_BATCH_BYTES = 16 << 20


@lru_cache(maxsize=4)
def _compiled(rules: bytes) -> CompiledRules:
    """Once for each worker process, however many tasks it runs."""
    compiled: CompiledRules = pickle.loads(rules)
    return compiled


def run_partition(
    rules: bytes, now: datetime, params: Mapping[str, Any], name: str, batches: Iterator[Any]
) -> Iterator[Any]:
    """The tagged batches for one partition. `rules` is a pickled CompiledRules."""
    # Spark gives each task its share of the cores, and says so in this variable.
    if threads := os.environ.get("OMP_NUM_THREADS"):
        os.environ.setdefault("POLARS_MAX_THREADS", threads)
    if (first := next(batches, None)) is None:
        return
    compiled = _compiled(rules)
    tagged_schema = TaggedSchema(compiled, first.schema, name, _larger(chain([first], batches)))
    pipeline = Pipeline(
        compiled.interpreter, now, params, [tagged_schema.bound], MemoryDestination(ArrowWriter)
    )
    pipeline.schemas.has_raw, pipeline.schemas.errors_settled = tagged_schema.schemas.has_raw, True
    try:
        with pipeline, limits.deep_recursion():
            for _ in pipeline.run_input(tagged_schema.bound, EngineUse(name, is_columnar=True)):
                for port, writer in pipeline.sinks.writers().items():
                    if len(table := writer.table()):
                        columns = dict(zip(tagged_schema.ports[port].values(), table.columns, strict=True))
                        yield from tagged_schema.tagged(port, columns, len(table))
                    writer.tables.clear()
    except Stopped as stop:
        # Raised here, it would make Spark try the task again, and reach the driver only as text.
        details = (len(name), name), error_text(stop.failed.fault), stop.failed.fields, stop.failed.rule
        tag, counts = STOP, {pickle.dumps(details).hex(): 1}
    else:
        tag, counts = COUNTS, _counts(pipeline.summary)
    yield from tagged_schema.tagged(
        tag, {KEY: pa.array(list(counts)), COUNT: pa.array(list(counts.values()))}, len(counts)
    )


def _larger(batches: Iterable[Any]) -> Iterator[Any]:
    """Spark's batches are so small that the engine would spend its time starting on each."""
    held: list[Any] = []
    for batch in batches:
        held.append(batch)
        if sum(map(len, held)) >= _BATCH_ROWS or sum(each.nbytes for each in held) >= _BATCH_BYTES:
            yield pa.concat_batches(held)
            held = []
    yield from [pa.concat_batches(held)] if held else []


def _counts(summary: Summary) -> dict[str, int]:
    counts = {f"total {name}": getattr(summary, name) for name in _TOTALS}
    for group in ("ports", "hits", "unmatched"):
        counts |= {f"{group} {key}": count for key, count in getattr(summary, group).items()}
    return counts | ({f"fault {summary.engine_fault}": 1} if summary.engine_fault else {})


def summary_of(empty: Summary, counts: Mapping[str, int]) -> dict[str, Any]:
    """The summary of the whole run, from the sums of its tasks' counts."""
    for text, count in counts.items():
        group, _, key = text.partition(" ")
        if group == "total":
            setattr(empty, key, count)
        elif group == "fault":
            empty.engine_fault = key
        else:
            getattr(empty, group)[int(key) if group == "hits" else key] = count
    empty.warn()
    return empty.to_dict()
