"""The stages of a Spark job: finding repeats, running the rules, merging totals, and reading a port."""

import pickle
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, Window, functions, types

from rulelang.ir.ports import Total
from rulelang.runtime.ports.ensures import SHOWN_GROUPS, Verdict
from rulelang.spark import task
from rulelang.spark.tagging import COUNT, KEY, PARTIAL, RECORDS, TAG, TAGGED, PortSchemas
from rulelang.spark.task import ORDER, PARTITION, SparkJob
from rulelang.spark.types import spark_type_of

_KEYS = f"{PARTITION} int, {TAG} string, {KEY} string"
_TAGGED = types.StructType([types.StructField(each.name, spark_type_of(each.type)) for each in TAGGED])


class Stages:
    """Builds each stage as a DataFrame. `cached` are those that it has persisted."""

    def __init__(self, job: SparkJob, schemas: PortSchemas, dataframe: DataFrame) -> None:
        self.cached: list[DataFrame] = []
        self._job = job
        self._plan = schemas.program.plan
        # Spark takes a dot in a column's name for a path, so the names travel beside the data.
        self._input = dataframe.toDF(*(f"c{number}" for number in range(len(dataframe.columns))))
        self._own_types = {each.name: each.dataType for each in dataframe.schema}
        self._columns = schemas.ports

    def _kept(self, frame: DataFrame) -> DataFrame:
        self.cached.append(frame.persist())
        return frame

    def records(self) -> DataFrame:
        """The tagged table of the ports' records, the errors, the counts and the partial totals."""
        if not (self._plan and self._plan.unique):
            return self._kept(self._input.mapInArrow(partial(_whole_partition, self._job), _TAGGED))
        return self._kept(self._seeded().mapInArrow(partial(task.run_seeded, self._job), _TAGGED))

    def _seeded(self) -> DataFrame:
        """Each partition's records in order, after those of its keys that an earlier partition has too."""
        numbered = self._kept(
            self._input.withColumns(
                {PARTITION: functions.spark_partition_id(), ORDER: functions.monotonically_increasing_id()}
            )
        )
        keys = numbered.mapInArrow(partial(task.find_keys, self._job), _KEYS)
        first = functions.min(PARTITION).over(Window.partitionBy(TAG, KEY))
        seen = keys.withColumn("first", first).where(f"{PARTITION} > first").drop("first")
        both = numbered.unionByName(self._kept(seen), allowMissingColumns=True)
        return both.repartitionByRange(PARTITION).sortWithinPartitions(PARTITION, ORDER)

    def totals(self, tagged: DataFrame) -> dict[str, DataFrame]:
        """For each total, a tagged table of its groups. `count` holds their order."""
        return {
            total.name: self._kept(
                self._merged(tagged, number, total, partial(task.merge_total, self._job, number))
            )
            for number, total in enumerate(self._plan.totals if self._plan else ())
        }

    def verdicts(self, tagged: DataFrame, errors: int) -> Iterator[Verdict]:
        """Of each `ensure`. The executors judge the groups, and only the first failures reach the driver."""
        if self._plan is None:
            return
        for number, ensure in enumerate(self._plan.ensures):
            judge = partial(task.judge_ensure, self._job, number, errors)
            rows = self._merged(tagged, len(self._plan.totals) + number, ensure.total, judge).select(KEY)
            parts = [pickle.loads(bytes.fromhex(key)) for (key,) in rows.collect()]
            first = sorted((each for part in parts for each in part[2]), key=lambda each: each.number)
            groups, failed = (sum(part[at] for part in parts) for at in (0, 1))
            yield Verdict(ensure, groups, failed, first[:SHOWN_GROUPS])

    def _merged(self, tagged: DataFrame, number: int, total: Total, merge: Callable[[Any], Any]) -> DataFrame:
        """What `merge` makes of the partials of each group, which it gets in the order of the input."""
        partials = tagged.where(functions.col(TAG) == f"{PARTIAL}{number}").select(KEY, COUNT, PARTIAL)
        if total.by:
            partials = partials.repartition(KEY)
        else:  # it has its one record even where no partition has any
            nothing = tagged.sparkSession.range(1).select(functions.col("id").alias(COUNT))
            partials = partials.unionByName(nothing, allowMissingColumns=True).repartition(1)
        return partials.sortWithinPartitions(COUNT).mapInArrow(merge, _TAGGED)

    def port(self, name: str, tagged: DataFrame, is_total: bool) -> DataFrame:
        """The records of one port, out of a tagged table."""
        columns = self._columns[name]
        schema = types.StructType().add(COUNT, types.LongType())
        for number, each in enumerate(columns):
            schema.add(
                f"c{number}", self._own_types[each.source] if each.source else spark_type_of(each.type)
            )
        own = tagged.where(functions.col(TAG) == name).select(RECORDS).mapInArrow(task.port_records, schema)
        return (own.orderBy(COUNT) if is_total else own).drop(COUNT).toDF(*(each.heading for each in columns))


def _whole_partition(job: SparkJob, batches: Any) -> Iterator[pa.RecordBatch]:
    from pyspark import TaskContext

    context = TaskContext.get()
    return task.run_partition(job, context.partitionId() if context else 0, batches)
