"""A run from files to files."""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from datetime import datetime

from msgspec import Struct

from rulelang.formats.common.base import HeaderOnly, OutputSchema, Reader
from rulelang.formats.common.streams import Stream
from rulelang.runtime.atomic_outputs import AtomicOutputs, writing
from rulelang.runtime.binding import BoundInput
from rulelang.runtime.compiled import CompiledRules
from rulelang.runtime.engines import LEAST_FILE_BYTES, EngineChoice, EngineUse, choose_engine
from rulelang.runtime.inputs import InputFile
from rulelang.runtime.pipeline import Pipeline
from rulelang.runtime.results import BatchResult
from rulelang.runtime.sinks import Destination, OutputStream
from rulelang.runtime.summary import Summary
from rulelang.runtime.targets import OutputTarget, OutputTargets

# Takes the records read, and the bytes read and to read; the last is None for a pipe.
Progress = Callable[[int, int, int | None], None]


class Job(Struct, frozen=True):
    """What a run over files is asked to do."""

    inputs: Sequence[InputFile]
    targets: OutputTargets
    now: datetime
    summary_file: str | None = None
    max_errors: int | None = None
    escape_formulas: bool = False
    engine: EngineChoice = "auto"


class FileDestination(Destination):
    """The output files of a job."""

    def __init__(self, job: Job, outputs: AtomicOutputs, first: Reader, decimal: str | None) -> None:
        self._job = job
        self._outputs = outputs
        self._delimiter = first.delimiter
        self._decimal = decimal

    @property
    def keeps_errors(self) -> bool:
        return self._job.targets.errors is not None

    def open(self, port: str) -> OutputStream:
        ports, target = self._job.targets.of(port)
        file = self._outputs.open(target.path, target.compression)
        return OutputStream(ports, target.writer, file, self._style(target))

    def _style(self, target: OutputTarget) -> OutputSchema:
        first = self._job.inputs[0]
        delimiter = self._delimiter if target.format is first.format else None
        if self._delimiter is None and target.format.name == "csv":
            delimiter = first.options.delimiter
        return OutputSchema((), delimiter, self._decimal, self._job.escape_formulas)


class FileRun:
    """A run from files to files. It raises FileError, RulesError or Stopped, and then changes no output.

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

    @property
    def started(self) -> bool:
        """Whether any record has been run."""
        return self.summary.read > 0

    def run(self) -> None:
        job, params = self._job, self._compiled.params()
        outputs = AtomicOutputs([*(file.path for file in job.inputs), *self._compiled.files.read_so_far])
        # Spools and spreadsheets pass through the folder for temporary files.
        with ExitStack() as stack, writing("a temporary file"):
            opened = [self._read_header(file, stack, keep_open=file is job.inputs[0]) for file in job.inputs]
            stack.callback(outputs.discard)
            inputs, program = [bound for _, bound in opened], self._compiled.program
            destination = FileDestination(job, outputs, inputs[0].reader, program.settings.decimal)
            pipeline = Pipeline(
                self._compiled.interpreter, job.now, params, inputs, destination, job.max_errors
            )
            self.summary = stack.enter_context(pipeline).summary
            summary_file = outputs.open(job.summary_file) if job.summary_file else None
            self._run_inputs(pipeline, opened, outputs)
            pipeline.finish()
            if summary_file:
                text = json.dumps(self.summary.to_dict(), indent=2, ensure_ascii=False) + "\n"
                summary_file.write(text.encode(errors="backslashreplace"))
            outputs.commit()

    def _read_header(
        self, file: InputFile, stack: ExitStack, keep_open: bool
    ) -> tuple[Stream | None, BoundInput]:
        """Every header is read before any record. A later file is then let go, as there may be thousands."""
        stream, bound = file.bind(self._compiled.program, self._job.targets.format)
        if keep_open or not os.path.isfile(file.path):
            stack.callback(stream.close)
            return stream, bound
        stream.close()
        bound.reader = HeaderOnly(bound.reader)
        return None, bound

    def _run_inputs(
        self, pipeline: Pipeline, opened: Sequence[tuple[Stream | None, BoundInput]], outputs: AtomicOutputs
    ) -> None:
        job = self._job
        sizes = [
            stream.size if stream else os.path.getsize(file.path)
            for (stream, _), file in zip(opened, job.inputs, strict=True)
        ]
        total = None if None in sizes else sum(filter(None, sizes))
        shared = sum(size for size in sizes if size and size >= LEAST_FILE_BYTES)
        done = 0
        for file, (kept, bound), size in zip(job.inputs, opened, sizes, strict=True):
            stream, bound = (kept, bound) if kept else file.bind(self._compiled.program, job.targets.format)
            known = shared if size and size >= LEAST_FILE_BYTES else size
            self.engines.append(
                choose_engine(job.engine, bound.name, file.format.name, known, bool(file.compression))
            )
            with closing(stream):
                for result in pipeline.run_input(bound, self.engines[-1], is_live=size is None):
                    self._on_result(result)
                    outputs.flush()
                    self._progress(self.summary.read, done + stream.position, total)
            done += size or 0
