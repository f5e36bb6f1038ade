"""A run from files to files."""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from datetime import datetime

from msgspec import Struct

from rulelang.formats.common.base import HeaderOnly, OutputSchema, Writer
from rulelang.formats.common.streams import Stream
from rulelang.runtime.atomic_outputs import AtomicOutputs, writing
from rulelang.runtime.binding import BoundInput
from rulelang.runtime.compiled import CompiledRules
from rulelang.runtime.engines import LEAST_FILE_BYTES, Engine, EngineUse, choose_engine
from rulelang.runtime.errors import ErrorSink, ErrorsSink
from rulelang.runtime.inputs import InputFile
from rulelang.runtime.pipeline import Pipeline
from rulelang.runtime.schemas import OutputSchemas
from rulelang.runtime.sinks import Sink
from rulelang.runtime.summary import Summary
from rulelang.runtime.targets import OutputTarget, OutputTargets

# Takes the records read, and the bytes read and to read; the last is None for a pipe.
Progress = Callable[[int, int, int | None], None]


class Job(Struct, frozen=True):
    inputs: Sequence[InputFile]
    targets: OutputTargets
    now: datetime
    summary_file: str | None = None
    max_errors: int | None = None
    escape_formulas: bool = False
    engine: Engine = "auto"


class FileRun:
    """Raises FileError, RulesError or Stopped, and then leaves every output as it was."""

    def __init__(self, compiled: CompiledRules, job: Job, show_errors: ErrorSink, progress: Progress) -> None:
        self.summary = Summary(compiled.program)
        self.engines: list[EngineUse] = []
        self._compiled = compiled
        self._job = job
        self._show_errors = show_errors
        self._progress = progress
        self._writers: list[Writer] = []

    @property
    def started(self) -> bool:
        """Whether any record has been run."""
        return self.summary.read > 0

    def run(self) -> None:
        job, params = self._job, self._compiled.params()
        outputs = AtomicOutputs([*(file.path for file in job.inputs), *self._compiled.files.read_so_far])
        # Spools and spreadsheets pass through the folder for temporary files.
        with ExitStack() as stack, writing("a temporary file"):
            opened = [self._look_at(file, stack, keep_open=file is job.inputs[0]) for file in job.inputs]
            stack.callback(outputs.discard)
            schemas, sinks, errors = self._open_outputs([bound for _, bound in opened], outputs, stack)
            summary_file = outputs.open(job.summary_file) if job.summary_file else None
            running = Pipeline(
                self._compiled.interpreter, job.now, params, schemas, sinks, errors, job.max_errors
            )
            self.summary = running.summary
            self._pour(running, opened, outputs)
            for writer in self._writers:
                writer.finish()
                self.summary.notes += writer.notes
            self._writers.clear()
            if summary_file:
                text = json.dumps(self.summary.to_dict(), indent=2, ensure_ascii=False) + "\n"
                summary_file.write(text.encode(errors="backslashreplace"))
            outputs.commit()

    def _look_at(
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

    def _open_outputs(
        self, inputs: Sequence[BoundInput], outputs: AtomicOutputs, stack: ExitStack
    ) -> tuple[OutputSchemas, dict[str, Sink], ErrorSink]:
        schemas = OutputSchemas(self._compiled.program, self._compiled.interpreter.layout, inputs)
        stack.callback(self._abandon_writers)
        targets, typed = self._job.targets, any(bound.typed for bound in inputs)
        files = [outputs.open(target.path, target.compression) for _, target in targets.outputs]
        errors: ErrorSink = self._show_errors
        if targets.errors:
            file = outputs.open(targets.errors.path, targets.errors.compression)
            errors = sink = ErrorsSink.open(
                schemas, targets.errors.writer, file, self._style(targets.errors, inputs)
            )
            self._writers.append(sink.writer)
        sinks: dict[str, Sink] = {}
        for (ports, target), file in zip(targets.outputs, files, strict=True):
            sinks |= dict.fromkeys(
                ports, Sink(schemas, ports, target.writer, file, self._style(target, inputs), typed)
            )
            self._writers.append(sinks[ports[0]].writer)
        return schemas, sinks, errors

    def _abandon_writers(self) -> None:
        for writer in self._writers:
            writer.abandon()

    def _style(self, target: OutputTarget, inputs: Sequence[BoundInput]) -> OutputSchema:
        first = self._job.inputs[0]
        delimiter = inputs[0].reader.delimiter if target.format is first.format else None
        if inputs[0].reader.delimiter is None and target.format.name == "csv":
            delimiter = first.options.delimiter
        return OutputSchema((), delimiter, self._compiled.program.settings.decimal, self._job.escape_formulas)

    def _pour(
        self, running: Pipeline, opened: Sequence[tuple[Stream | None, BoundInput]], outputs: AtomicOutputs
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
                for _ in running.run_input(bound, self.engines[-1], is_live=size is None):
                    outputs.flush()
                    self._progress(self.summary.read, done + stream.position, total)
            done += size or 0
