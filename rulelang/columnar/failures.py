"""Error records in bulk. The interpreter runs one record for each cause, and the others share its error."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import polars as pl
from msgspec.structs import replace
from polars import Series

from rulelang.columnar.batch_state import BatchState, Failure
from rulelang.columnar.encoders.csv import DeferredRows, spliced
from rulelang.columnar.series import as_lines, broadcast, compute, concat, gathered, lit, scalar
from rulelang.columnar.sources.base import Unsupported
from rulelang.columnar.texts import json_text, text_column
from rulelang.columnar.vectors import Values, Vector, distinct, take
from rulelang.formats.base import ERROR_FIELDS, OutputChunk
from rulelang.formats.delimited.csv import CsvWriter
from rulelang.formats.spool import Spool
from rulelang.interpreter.frame import EvalContext
from rulelang.runtime.engines import EngineContext
from rulelang.runtime.record import ErrorRecord, run_record
from rulelang.runtime.result_builder import ResultBuilder
from rulelang.runtime.sinks import ErrorsSink
from rulelang.values.json_text import SHOWN_LENGTH, error_text, shown, to_json


class _Causes(NamedTuple):
    """Records that fail at one step: the errors of some, and for each record the number of its error."""

    errors: list[ErrorRecord]
    origins: Series
    numbers: Series
    shown: Series | None  # each record's own value, where the one error's message shows that


def add_failures(context: EngineContext, state: BatchState, builder: ResultBuilder) -> None:
    """Add the records that failed to a result which already has those that fell back."""
    result, sink, plan = builder.result, context.sinks.errors, context.interpreter.program.plan
    in_bulk = sink is not None and _takes_columns(sink, state) and not (plan and plan.reconciles)
    scratch = EvalContext(context.now, context.params, context.bound.reader.cells, context.bound.typed)
    scratch.places = result.places.of
    found = [
        each for failure in state.failures for each in _causes(context, scratch, state, failure, in_bulk)
    ]
    if in_bulk:
        if (program := context.interpreter.program).conceals:
            found = [
                each._replace(errors=[error.reported(program) for error in each.errors], shown=None)
                for each in found
            ]
        result.failed += [error for causes in found for error in causes.errors]
        if sink and (sent := [causes for causes in map(_sent, found) if len(causes.origins)]):
            result.chunks[sink] = _chunk(sink, state, sent, result.chunks.get(sink) or OutputChunk())
    else:
        for errors, origins, numbers, _ in found:
            for at, number, record in zip(origins, numbers, state.source.records(origins), strict=True):
                assert isinstance(record, dict)
                builder.fail(replace(errors[number], position=at, fields=record, count=1), record)
        if sink and (chunk := result.chunks.get(sink)):
            order = sorted(range(len(chunk.rows)), key=chunk.positions.__getitem__)
            chunk.rows, chunk.positions = [chunk.rows[at] for at in order], sorted(chunk.positions)
    result.failed.sort(key=lambda failed: failed.position)


def _takes_columns(sink: ErrorsSink, state: BatchState) -> bool:
    if sink.kind.encoding == "json":
        return state.source.compact_lines is not None
    return issubclass(sink.kind, CsvWriter) and isinstance(sink.writer, Spool) and state.source.has_cells


def _causes(
    context: EngineContext, scratch: EvalContext, state: BatchState, failure: Failure, in_bulk: bool
) -> Iterator[_Causes]:
    kept = (~gathered(state.fallback, failure.origins)).arg_true()
    if not len(kept):
        return
    origins, witnesses = gathered(failure.origins, kept), [take(each, kept) for each in failure.witnesses]
    texts = broadcast(json_text(witnesses[0]), len(kept)) if in_bulk and failure.shows_witness else None
    if texts is not None and (texts.str.len_chars() > SHOWN_LENGTH).any():
        texts = None
    order = origins.arg_sort()
    origins, texts = gathered(origins, order), texts if texts is None else gathered(texts, order)
    firsts, numbers = distinct([take(each, order) for each in witnesses if texts is None], len(origins))
    errors, places = [], gathered(origins, firsts)
    counts = numbers.value_counts().sort(numbers.name)["count"]
    for position, record, count in zip(places, state.source.records(places), counts, strict=True):
        error = run_record(context.interpreter, record, scratch, position)
        if not isinstance(error, ErrorRecord):
            raise Unsupported("a record failed only as columns")
        errors.append(replace(error, count=count))
    if texts is not None and shown(errors[0].fault.value) != texts[0]:
        raise Unsupported("an error shows its value otherwise than columns do")
    yield _Causes(errors, origins, numbers, texts)


def _sent(causes: _Causes) -> _Causes:
    is_sent = gathered(Series([error.policy == "send" for error in causes.errors]), causes.numbers)
    texts = causes.shown if causes.shown is None else causes.shown.filter(is_sent)
    return _Causes(causes.errors, causes.origins.filter(is_sent), causes.numbers.filter(is_sent), texts)


def _messages(causes: _Causes) -> Series:
    if causes.shown is None:
        return gathered(text_column([error_text(error.fault) for error in causes.errors]), causes.numbers)
    fault = causes.errors[0].fault
    return compute(
        pl.concat_str(pl.lit(f"{fault.subject}: "), lit(causes.shown), pl.lit(f" {fault.problem}"))
    )


def _chunk(sink: ErrorsSink, state: BatchState, sent: Sequence[_Causes], others: OutputChunk) -> OutputChunk:
    origins = concat(causes.origins for causes in sent)
    order = origins.arg_sort()
    origins, source = gathered(origins, order), state.source
    rules = concat(
        gathered(text_column([error.rule for error in each.errors]), each.numbers) for each in sent
    )
    texts = [(Vector("text", gathered(each, order)),) for each in (concat(map(_messages, sent)), rules)]
    added = dict(zip(ERROR_FIELDS, [*texts, state.files(origins), state.row_numbers(origins)], strict=True))
    is_short = state.plans.program.short_errors
    names = () if is_short else source.names
    if sink.kind.encoding == "json":
        if any(sink.heading(name) != name for name in names):
            raise Unsupported("a field is named as one of an error record's")
        lines = broadcast(scalar("{}", pl.String), source.size) if is_short else source.compact_lines
        data = _json_lines(lines, origins, added)
        return OutputChunk(encoded=spliced(data, origins, others.rows, others.positions))
    columns = {sink.heading(name): take(source.out(name), origins) for name in names} | added
    return OutputChunk(deferred=DeferredRows.of(columns, sink, origins, others))


def _json_lines(lines: Series | None, origins: Series, added: Mapping[str, Values]) -> bytes:
    assert lines is not None
    start = lit(gathered(lines, origins)).str.strip_suffix("}")
    members = [
        pl.concat_str(pl.lit(f"{to_json(name)}:"), lit(json_text(each))) for name, each in added.items()
    ]
    start = pl.when(start == "{").then(start).otherwise(pl.concat_str(start, pl.lit(",")))
    line = pl.concat_str(start, pl.concat_str(members, separator=","), pl.lit("}"))
    return as_lines(compute(line))
