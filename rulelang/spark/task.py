"""What an executor does with one partition."""

import os
import pickle
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct
from msgspec.structs import replace

from rulelang import limits
from rulelang.columnar.backend import ColumnarBackend
from rulelang.formats.arrow.tables import ArrowReader, ArrowWriter, rebatched
from rulelang.interpreter.frame import EvalContext
from rulelang.io.base import OpenSource
from rulelang.io.memory.base import MemoryDestination
from rulelang.ir.statements import ERRORS_PORT
from rulelang.runtime.compiled import CompiledRules
from rulelang.runtime.job import Job
from rulelang.runtime.pipeline import RunOptions, Stopped
from rulelang.runtime.ports.ensures import judge
from rulelang.runtime.ports.totals import Groups
from rulelang.spark.counts import counts_of
from rulelang.spark.tagging import COUNT, COUNTS, KEY, PARTIAL, STOP, TAG, PortSchemas, tagged, unpacked
from rulelang.values.json_text import error_text

# The columns that keep the input's partitions and order through a shuffle.
PARTITION, ORDER = "part", "place"

_BATCH_ROWS = 65_536
_ORDER_BITS = 33


class SparkJob(Struct, frozen=True):
    """What every task needs. `rules` is a pickled CompiledRules, and `schema` is the input's."""

    rules: bytes
    now: datetime
    params: Mapping[str, Any]
    schema: Any


@lru_cache(maxsize=4)
def _compiled(rules: bytes) -> CompiledRules:
    """Once for each worker process, however many tasks it runs."""
    # Spark gives each task its share of the cores, and says so in this variable.
    if threads := os.environ.get("OMP_NUM_THREADS"):
        os.environ.setdefault("POLARS_MAX_THREADS", threads)
    compiled: CompiledRules = pickle.loads(rules)
    return compiled


class _Partition(MemoryDestination):
    """The Arrow tables of one task. Of the totals, it takes only the one that the task merges."""

    fixes_columns = True  # all tasks must agree on them

    def __init__(self, total: str | None) -> None:
        super().__init__(ArrowWriter)
        self._total = total

    def takes(self, name: str) -> bool:
        return name in (ERRORS_PORT, self._total)


class _Run:
    """The run over one partition, whose first columns are the input's."""

    def __init__(self, job: SparkJob, partition: int, batches: Iterable[Any]) -> None:
        names = job.schema.names
        named = (pa.record_batch(batch.columns[: len(names)], names) for batch in batches)
        first = list(islice(named, 1))
        compiled, name = _compiled(job.rules), f"partition {partition}"
        schema = first[0].schema if first else job.schema
        self._partition = partition
        self._schemas = PortSchemas(compiled, schema)
        self._source = OpenSource(name, ArrowReader(name, schema, rebatched(chain(first, named))))
        self._job = Job(
            compiled.interpreter, RunOptions(job.now, job.params, ColumnarBackend(), "columnar", is_part=True)
        )
        self.ports = self._job.ports

    def records(self, total: str | None = None, order: Any = None) -> Iterator[Any]:
        """The tagged records; and those of one total, with their `order`. Raises Stopped."""
        destination = _Partition(total)
        with limits.deep_recursion():
            for _ in self._job.run([self._source], destination):
                yield from self._written(destination)
        yield from self._written(destination, order)

    def _written(self, destination: _Partition, order: Any = None) -> Iterator[Any]:
        for port, writer in destination.writers.items():
            if len(table := writer.table()):
                yield from self._schemas.packed(port, table, order)
            writer.tables.clear()

    def partials(self) -> Iterator[Any]:
        for number, groups in enumerate(self.ports.groups):
            first, size = self._partition << _ORDER_BITS, len(groups.by_key)
            columns = {
                KEY: pa.array(list(groups.by_key), pa.string()),
                COUNT: pa.array(range(first, first + size), pa.int64()),
                PARTIAL: pa.array([pickle.dumps(each).hex() for each in groups.by_key.values()], pa.string()),
            }
            yield from tagged(f"{PARTIAL}{number}", columns, size)

    def counts(self, tag: str = COUNTS, counts: Mapping[str, int] | None = None) -> list[Any]:
        counts = counts or counts_of(self._job.summary, self._partition)
        columns = {KEY: pa.array(list(counts)), COUNT: pa.array(list(counts.values()))}
        return tagged(tag, columns, len(counts))


def run_partition(
    job: SparkJob, partition: int, batches: Iterable[Any], seeds: Iterable[Any] = ()
) -> Iterator[Any]:
    """The tagged batches for one partition. `seeds` are the keys that earlier partitions have claimed."""
    run = _Run(job, partition, batches)
    for batch in seeds:
        for port, keys in run.ports.keys.items():
            keys.add(batch[KEY].filter(pc.equal(batch[TAG], port)).to_pylist())
    try:
        yield from run.records()
    except Stopped as stop:
        # Raised here, it would make Spark try the task again, and reach the driver only as text.
        details = partition, error_text(stop.failed.fault), stop.failed.fields, stop.failed.rule
        yield from run.counts(STOP, {pickle.dumps(details).hex(): 1})
    else:
        yield from run.partials()
        yield from run.counts()


def find_keys(job: SparkJob, batches: Iterable[Any]) -> Iterator[Any]:
    """Each key that a partition's records claim, with its port."""
    for partition, own in _by_partition(batches):
        run = _Run(job, partition, own)
        with suppress(Stopped):  # the second pass meets it too, and reports it
            deque(run.records(), 0)
        for port, keys in run.ports.keys.items():
            each = iter(keys)
            while part := list(islice(each, _BATCH_ROWS)):
                numbers = pa.repeat(pa.scalar(partition, pa.int32()), len(part))
                yield pa.record_batch(
                    [numbers, pa.repeat(port, len(part)), pa.array(part)], [PARTITION, TAG, KEY]
                )


def run_seeded(job: SparkJob, batches: Iterable[Any]) -> Iterator[Any]:
    """As `run_partition`, for whole partitions that each start with their seeds."""
    for partition, own in _by_partition(batches):
        seeds, records = [], []
        for batch in own:
            count = batch[ORDER].null_count
            seeds.append(batch.slice(0, count))
            if count < len(batch):
                records = [batch.slice(count)]
                break
        yield from run_partition(job, partition, chain(records, own), seeds)


def merge_total(job: SparkJob, number: int, batches: Iterable[Any]) -> Iterator[Any]:
    """The records of some groups of a total, from all their partials in the order of the input."""
    run = _Run(job, 0, ())
    groups = run.ports.groups[number]
    if (order := _merged(groups, batches)) is not None:
        yield from run.records(groups.total.name, pa.array(order, pa.int64()))
        yield from run.counts()


def judge_ensure(job: SparkJob, number: int, errors: int, batches: Iterable[Any]) -> Iterator[Any]:
    """The counts and the first failures of some groups of an `ensure`, as the key of one row."""
    program = _compiled(job.rules).program
    assert program.plan is not None
    groups = Groups((ensure := program.plan.ensures[number]).total, program.settings)
    if (order := _merged(groups, batches)) is not None:
        with limits.deep_recursion():
            found = judge(
                ensure, groups, errors, program.settings, EvalContext(job.now, job.params), program.conceals
            )
        part = found.groups, found.failed, [replace(each, number=order[each.number]) for each in found.first]
        yield from tagged(COUNTS, {KEY: pa.array([pickle.dumps(part).hex()])}, 1)


def _merged(groups: Groups, batches: Iterable[Any]) -> list[int] | None:
    """Add the partials to the groups, and give each group's place in the input; None if there is no row."""
    order, has_rows, count = dict[str, int](), False, len(groups.total.aggregates)
    for batch in batches:
        has_rows = True
        for key, place, partial in zip(
            *(batch[name].to_pylist() for name in (KEY, COUNT, PARTIAL)), strict=True
        ):
            if partial is not None:
                values = pickle.loads(bytes.fromhex(partial))
                groups.add_groups([(order.setdefault(key, place), key, values[count:], values[:count])])
    return (list(order.values()) or [0]) if has_rows else None


def port_records(batches: Iterable[Any]) -> Iterator[Any]:
    return rebatched(unpacked(batches))


def _by_partition(batches: Iterable[Any]) -> Iterator[tuple[int, Iterator[Any]]]:
    def pieces() -> Iterator[tuple[int, Any]]:
        for batch in batches:
            runs, start = pc.run_end_encode(batch[PARTITION]), 0
            for partition, end in zip(runs.values.to_pylist(), runs.run_ends.to_pylist(), strict=True):
                yield partition, batch.slice(start, end - start)
                start = end

    return ((partition, map(itemgetter(1), own)) for partition, own in groupby(pieces(), itemgetter(0)))
