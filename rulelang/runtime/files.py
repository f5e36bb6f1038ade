"""A run from files to files."""

import io
import os
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from copy import copy
from datetime import datetime
from decimal import Decimal
from itertools import groupby
from typing import IO, Any

from msgspec import Struct
from msgspec.json import Encoder
from msgspec.json import format as format_json

from rulelang.diagnostics import Refused, RulesError
from rulelang.formats.base import HeaderOnly, OutputSchema, Reader
from rulelang.formats.errors import changed
from rulelang.formats.read_log import DataWarning
from rulelang.formats.streams import Stream
from rulelang.io.files.atomic_outputs import AtomicOutputs, writing
from rulelang.io.files.inputs import InputFile
from rulelang.io.files.targets import OutputTarget, OutputTargets
from rulelang.io.files.value_files import ValueNames
from rulelang.io.files.workbook import Workbook
from rulelang.ir.statements import ERRORS_PORT, Program
from rulelang.runtime.binding import BoundInput
from rulelang.runtime.compiled import CompiledRules
from rulelang.runtime.engines import EngineChoice, EngineUse, choose_engine
from rulelang.runtime.pipeline import Pipeline
from rulelang.runtime.results import BatchResult
from rulelang.runtime.shared_batches import SMALL_BYTES, SharedReader, likeness
from rulelang.runtime.sinks import Destination, OutputStream
from rulelang.runtime.summary import Summary
from rulelang.wording import counted

# Takes the records read, and the bytes read and to read; the last is None for a pipe.
Progress = Callable[[int, int, int | None], None]


_LEAST_INPUT_BYTES = 32 << 10


class Job(Struct, frozen=True):
    """What a run over files is asked to do."""

    inputs: Sequence[InputFile]
    targets: OutputTargets
    now: datetime
    summary_file: str | None = None
    max_errors: int | None = None
    escape_formulas: bool = False
    engine: EngineChoice = "auto"
    max_error_share: Decimal | None = None  # in percent
    flatten: bool = False
    strict: bool = False
    notes: Sequence[str] = ()


class Failed(Refused):
    """A run that has read records, and must change no output: under --strict, or for its share of errors."""


class FileDestination(Destination):
    """The output files of a job."""

    def __init__(self, job: Job, outputs: AtomicOutputs, first: Reader, program: Program) -> None:
        self._job = job
        self._outputs = outputs
        self._delimiter = first.delimiter
        self._decimal = program.settings.decimal
        self.workbook = Workbook(outputs.open(job.targets.workbook)) if job.targets.workbook else None

    @property
    def keeps_errors(self) -> bool:
        return self._job.targets.errors is not None

    def open(self, port: str) -> OutputStream:
        ports, target = self._job.targets.of(port)
        style = self._style(target, port)
        if self.workbook and target.path == self._job.targets.workbook:
            return self.workbook.sheet(port, style)
        if not target.is_folder:
            return OutputStream(
                ports, target.writer, self._outputs.open(target.path, target.compression), style
            )
        folder, names = self._outputs.open_folder(target.path), ValueNames()
        extension = ".".join(filter(None, (target.format.name, target.compression)))

        def open_part(value: str | None) -> AbstractContextManager[IO[bytes]]:
            return folder.open(f"{names.of(value)}.{extension}", target.compression)

        return OutputStream(ports, target.writer, io.BytesIO(), style, open_part)

    def _style(self, target: OutputTarget, port: str) -> OutputSchema:
        first = self._job.inputs[0]
        delimiter = self._delimiter if target.format is first.format else None
        if self._delimiter is None and target.format.name == "csv":
            delimiter = first.options.delimiter or (first.block.delimiter if first.block else None)
        job = self._job
        flatten = job.flatten and port != ERRORS_PORT and target.format.family in ("delimited", "xlsx")
        return OutputSchema(
            (),
            delimiter,
            self._decimal,
            job.escape_formulas,
            flatten=flatten,
            siblings=len(job.targets.outputs),
        )


class _Opened(Struct, frozen=True):
    """An input whose header has been read. `stream` is None if it has been let go."""

    file: InputFile
    stream: Stream | None
    bound: BoundInput
    size: int | None


class FileRun:
    """A run from files to files. If it raises, it changes no output.

    `on_result` sees each result once it has been written.
    """

    def __init__(
        self, compiled: CompiledRules, job: Job, on_result: Callable[[BatchResult], None], progress: Progress
    ) -> None:
        self.summary = Summary(compiled.program)
        self.engines: list[EngineUse] = []
        self._compiled = compiled
        self._job = job
        self._on_result = on_result
        self._progress = progress
        self._spellings: dict[str, str] = {}
        self._done = 0  # bytes, of the inputs that have been read

    @property
    def started(self) -> bool:
        """Whether any record has been run."""
        return self.summary.read > 0

    def run(self) -> None:
        job, params = self._job, self._compiled.params()
        outputs = AtomicOutputs([*(file.path for file in job.inputs), *self._compiled.files.read_so_far])
        # Spools and spreadsheets pass through the folder for temporary files.
        with ExitStack() as stack, writing("a temporary file"):
            opened = [self._read_header(file, stack) for file in job.inputs]
            stack.callback(outputs.discard)
            inputs, program = [each.bound for each in opened], self._compiled.program
            destination = FileDestination(job, outputs, inputs[0].reader, program)
            if destination.workbook:
                stack.enter_context(destination.workbook.files)
            pipeline = Pipeline(
                self._compiled.interpreter, job.now, params, inputs, destination, job.max_errors
            )
            self.summary = summary = stack.enter_context(pipeline).summary
            summary.notes += job.notes
            summary.rule_warnings = [
                DataWarning(each.code, f"{each.message} ({each.span.place})", each.hint)
                for each in self._compiled.warnings
            ]
            summary_file = outputs.open(job.summary_file) if job.summary_file else None
            self._run_inputs(pipeline, opened, outputs)
            pipeline.finish()
            self._judge(summary.all_warnings())
            if (share := job.max_error_share) is not None and summary.errors * 100 > share * summary.read:
                raise Failed(
                    f"{summary.errors:,} of {counted(summary.read, 'record')} failed, "
                    f"and --max-errors allows {share}%"
                )
            if destination.workbook:
                destination.workbook.finish(summary)
            if summary_file:
                summary_file.write(summary_json(summary))
            outputs.commit()

    def _judge(self, warnings: Sequence[DataWarning]) -> None:
        if self._job.strict and warnings:
            raise Failed(f"stopped under --strict: {warnings[0].message}", warnings[0].hint)

    def _bind(self, file: InputFile) -> tuple[Stream, BoundInput]:
        return file.bind(self._compiled.program, self._job.targets.format, self._spellings)

    def _read_header(self, file: InputFile, stack: ExitStack) -> _Opened:
        """Every header is read before any record. A file is then let go, as there may be thousands."""
        stream, bound = self._bind(file)
        size = stream.size
        if len(self._job.inputs) == 1 or not os.path.isfile(file.path):
            stack.callback(stream.close)
            return _Opened(file, stream, bound, size)
        stream.close()
        bound.reader = HeaderOnly(bound.reader)
        return _Opened(file, None, bound, size)

    def _again(self, first: _Opened) -> tuple[Stream, BoundInput]:
        if first.stream:
            return first.stream, first.bound
        try:
            stream, bound = self._bind(first.file)
        except RulesError:
            raise changed(first.bound.name) from None
        same_types = bound.reader.native_types == first.bound.reader.native_types
        if bound.names != first.bound.names or not same_types or (stream.size or 0) < (first.size or 0):
            stream.close()
            raise changed(bound.name)
        return stream, bound

    def _run_inputs(self, pipeline: Pipeline, opened: Sequence[_Opened], outputs: AtomicOutputs) -> None:
        job, sizes = self._job, [each.size for each in opened]
        total = None if None in sizes else sum(filter(None, sizes))
        for is_shared, group in groupby(opened, _sharing):
            files = list(group)
            for first in files[:1] if is_shared else files:
                # The inputs share the cost of loading Polars, but a tiny batch is not worth it.
                own = sum(each.size or 0 for each in files) if is_shared else first.size
                known = total if total and own and own >= _LEAST_INPUT_BYTES else own
                stream, bound = (None, self._shared(files)) if is_shared else self._again(first)
                name = (
                    f"{bound.name} and {len(files) - 1:,} more"
                    if is_shared and len(files) > 1
                    else bound.name
                )
                self.engines.append(
                    choose_engine(
                        job.engine, name, first.file.format.name, known, bool(first.file.compression)
                    )
                )
                with closing(stream) if stream else nullcontext():
                    for result in pipeline.run_input(bound, self.engines[-1], stream):
                        self._judge(
                            [*self.summary.data_warnings, *bound.reader.log.warnings] if job.strict else ()
                        )
                        self._on_result(result)
                        outputs.flush()
                        self._progress(
                            self.summary.read, self._done + (stream.position if stream else 0), total
                        )
                self._done += 0 if is_shared else first.size or 0

    def _shared(self, files: Sequence[_Opened]) -> BoundInput:
        def on_end(stream: Stream, bound: BoundInput) -> None:
            self.summary.add_input(bound)
            self.summary.add_log(bound.reader.log)
            self._done += stream.size or 0

        bound = copy(files[0].bound)
        bound.reader = SharedReader(bound.reader, map(self._again, files), on_end)
        return bound


def _sharing(opened: _Opened) -> Hashable:
    """None for an input that has its own batches."""
    file, options = opened.file, opened.file.options.over(opened.file.block or opened.file.options)
    is_small = opened.stream is None and (opened.size or 0) * (10 if file.compression else 1) < SMALL_BYTES
    can_share = (
        file.format.is_text
        and file.format.name != "json"
        and not (options.starts and file.format.name == "lines")
    )
    return (file.format.name, likeness(opened.bound)) if is_small and can_share else None


def summary_json(summary: Summary) -> bytes:
    text = Encoder(decimal_format="number", enc_hook=str).encode(_printable(summary.to_dict()))
    return format_json(text, indent=2) + b"\n"


def _printable(value: Any) -> Any:
    """Half of a surrogate pair, as in the name of a file, becomes its escape."""
    if isinstance(value, dict):
        return {_printable(name): _printable(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [_printable(item) for item in value]
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
