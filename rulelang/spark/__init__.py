"""The same rules on a Spark DataFrame. Each task runs rulelang's own engine, inside `mapInArrow`."""

import pickle
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

try:
    from pyspark.sql import DataFrame, functions
except ImportError as error:
    raise ImportError(
        "rulelang.spark needs the extra `spark` and Java 17: in rulelang's folder, pip install '.[spark]'"
    ) from error

import pyarrow as pa

from rulelang.api import Rules
from rulelang.api.answers import EnsureError, RecordError
from rulelang.diagnostics import Message, RulesError
from rulelang.ir.statements import ERRORS_PORT
from rulelang.runtime.compiled import read_now
from rulelang.runtime.ports.ensures import failure_text
from rulelang.runtime.summary import Summary
from rulelang.spark.counts import summary_of
from rulelang.spark.stages import Stages
from rulelang.spark.tagging import COUNT, COUNTS, KEY, STOP, TAG, PortSchemas
from rulelang.spark.task import SparkJob
from rulelang.spark.types import UnsupportedType, arrow_type_of, reaches_variant

__all__ = ["Result", "run"]

VARIANT = Message(
    "no-column-type",
    "the rules cannot look into `{name}`, which Spark holds as a VARIANT",
    'pass it as JSON text, as in `.withColumn("{column}", to_json("{column}"))`: paths reach into that',
)


@dataclass(frozen=True)
class Result:
    """A DataFrame for each port and one of the errors, all read from one cached run, and its counts."""

    ports: dict[str, DataFrame]
    errors: DataFrame
    summary: dict[str, Any]
    _cached: list[DataFrame] = field(repr=False)

    def unpersist(self) -> None:
        """Free the cache. Using a port after this runs the rules again."""
        for frame in reversed(self._cached):
            frame.unpersist()


def run(
    rules: Rules,
    dataframe: DataFrame,
    *,
    now: datetime | str | None = None,
    params: Mapping[str, Any] | None = None,
) -> Result:
    """Run the rules once over the whole DataFrame.

    Raises RulesError before the job, or RecordError or EnsureError.
    """
    compiled = rules._compiled
    schema = _arrow_schema(dataframe)
    schemas = PortSchemas(compiled, schema)
    _refuse_variants(rules, dataframe, schemas)
    moment = read_now(now, compiled.program.settings)
    job = SparkJob(pickle.dumps(compiled), moment, compiled.params(params), schema)
    stages = Stages(job, schemas, dataframe)
    try:
        tagged = stages.records()
        counts = _counts(tagged)
        totals = stages.totals(tagged)
        for frame in totals.values():
            counts += _counts(frame)
        summary = summary_of(Summary(compiled.program), counts)
        summary.verdicts = list(stages.verdicts(tagged, summary.errors))
        if text := failure_text(summary.verdicts):
            raise EnsureError(text, summary.to_dict())
    except BaseException:
        Result({}, dataframe, {}, stages.cached).unpersist()
        raise

    frames = {port: stages.port(port, totals.get(port, tagged), port in totals) for port in schemas.ports}
    errors = frames.pop(ERRORS_PORT)
    return Result(frames, errors, summary.to_dict(), stages.cached)


def _arrow_schema(dataframe: DataFrame) -> Any:
    if dataframe.isStreaming:
        raise ValueError("rules run on a finished DataFrame: for a stream, call `run` in `foreachBatch`")
    fields = []
    for column in dataframe.schema:
        try:
            fields.append((column.name, arrow_type_of(column.dataType)))
        except UnsupportedType as type:
            raise ValueError(
                f"Spark cannot pass the column `{column.name}` to Python, as it holds the type {type}: "
                "cast it to a string, or drop it"
            ) from None
    return pa.schema(fields)


def _refuse_variants(rules: Rules, dataframe: DataFrame, schemas: PortSchemas) -> None:
    own_types = {each.name: each.dataType for each in dataframe.schema}
    faults = []
    for path, read in rules._compiled.program.reads.items():
        column = schemas.bound.sources.get(path[0], path[0])
        if column in own_types and reaches_variant(own_types[column], path[1:]):
            faults.append(VARIANT.at(read.span, name=".".join(path), column=column))
    if faults:
        raise RulesError(faults)


def _counts(tagged: DataFrame) -> list[tuple[str, int]]:
    """Counts are rows of a task's own result, not accumulators, so a task that is retried counts once."""
    rows = tagged.where(functions.col(TAG).isin(COUNTS, STOP))
    counts = rows.groupBy(TAG, KEY).agg(functions.sum(COUNT)).collect()
    if stops := [pickle.loads(bytes.fromhex(key)) for tag, key, _ in counts if tag == STOP]:
        raise RecordError(*min(stops, key=lambda stop: stop[0])[1:])
    return [(key, count) for _, key, count in counts]
