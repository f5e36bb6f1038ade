"""The same rules on a Spark DataFrame. Each task runs rulelang's own engine, inside `mapInArrow`."""

import pickle
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any

try:
    from pyspark.sql import DataFrame, functions, types
    from pyspark.sql.pandas.types import from_arrow_type, to_arrow_schema
except ImportError as error:
    raise ImportError(
        "rulelang.spark needs the extra `spark` and Java 17: in rulelang's folder, pip install '.[spark]'"
    ) from error

from rulelang.api import RecordError, Rules
from rulelang.ir.statements import ERRORS_PORT
from rulelang.runtime.compiled import read_now
from rulelang.runtime.summary import Summary
from rulelang.spark.tagging import COUNT, KEY, STOP, TAG, TaggedSchema
from rulelang.spark.task import run_partition, summary_of

__all__ = ["Result", "run"]


@dataclass(frozen=True)
class Result:
    """A DataFrame for each port and one of the errors, all read from one cached run, and its counts."""

    ports: dict[str, DataFrame]
    errors: DataFrame
    summary: dict[str, Any]
    _cached: DataFrame = field(repr=False)

    def unpersist(self) -> None:
        """Free the cache. Using a port after this runs the rules again."""
        self._cached.unpersist()


def run(
    rules: Rules,
    dataframe: DataFrame,
    *,
    now: datetime | str | None = None,
    params: Mapping[str, Any] | None = None,
) -> Result:
    """Run the rules once over the whole DataFrame. Raises RulesError before the job, or RecordError."""
    compiled = rules._compiled
    tagged_schema = TaggedSchema(compiled, to_arrow_schema(dataframe.schema, timezone="UTC"))
    own_types = {each.name: each.dataType for each in dataframe.schema}
    columns = [
        types.StructField(
            column.name, own_types[column.source] if column.source else from_arrow_type(column.type)
        )
        for column in tagged_schema.columns
    ]
    job = pickle.dumps(compiled), read_now(now, compiled.program.settings), compiled.params(params)
    tagged = dataframe.mapInArrow(partial(_task, *job), types.StructType(columns)).persist()
    try:
        summary = _summary(tagged, Summary(compiled.program))
    except BaseException:
        tagged.unpersist()
        raise
    frames = {
        port: tagged.where(functions.col(TAG) == port).select(
            *(tagged[name].alias(own) for own, name in names.items())
        )
        for port, names in tagged_schema.ports.items()
    }
    errors = frames.pop(ERRORS_PORT)
    return Result(frames, errors, summary, tagged)


def _task(rules: bytes, now: datetime, params: Mapping[str, Any], batches: Any) -> Any:
    from pyspark import TaskContext

    context = TaskContext.get()
    return run_partition(rules, now, params, f"partition {context.partitionId() if context else 0}", batches)


def _summary(tagged: DataFrame, empty: Summary) -> dict[str, Any]:
    """Counts are rows of a task's own result, not accumulators, so a task that is retried counts once."""
    counts = (
        tagged.where(functions.col(KEY).isNotNull()).groupBy(TAG, KEY).agg(functions.sum(COUNT)).collect()
    )
    if stops := [pickle.loads(bytes.fromhex(key)) for tag, key, _ in counts if tag == STOP]:
        raise RecordError(*min(stops, key=lambda stop: stop[0])[1:])
    return summary_of(empty, {key: count for _, key, count in counts})
