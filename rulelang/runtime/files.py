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

    def __init__(self, loaded: CompiledRules, job: Job, show_errors: ErrorSink, progress: Progress) -> None:
        self.summary = Summary(loaded.program)
        self.engines: list[EngineUse] = []
        self._loaded = loaded
        self._job = job
        self._show_errors = show_errors
        self._progress = progress
        self._writers: list[Writer] = []

    @property
    def started(self) -> bool:
        """Whether any record has been run."""
        return self.summary.read > 0

    def run(self) -> None:
        job, params = self._job, self._loaded.params()
        staging = AtomicOutputs([*(file.path for file in job.inputs), *self._loaded.files.read_so_far])
        # Spools and spreadsheets pass through the folder for temporary files.
        with ExitStack() as stack, writing("a temporary file"):
            opened = [self._look_at(file, stack, keep_open=file is job.inputs[0]) for file in job.inputs]
            stack.callback(staging.discard)
            shapes, outlets, errors = self._open_outputs([feed for _, feed in opened], staging, stack)
            summary_file = staging.open(job.summary_file) if job.summary_file else None
            running = Pipeline(
                self._loaded.interpreter, job.now, params, shapes, outlets, errors, job.max_errors
            )
            self.summary = running.summary
            self._pour(running, opened, staging)
            for writer in self._writers:
                writer.finish()
                self.summary.notes += writer.notes
            self._writers.clear()
            if summary_file:
                text = json.dumps(self.summary.to_dict(), indent=2, ensure_ascii=False) + "\n"
                summary_file.write(text.encode(errors="backslashreplace"))
            staging.commit()

    def _look_at(
        self, file: InputFile, stack: ExitStack, keep_open: bool
    ) -> tuple[Stream | None, BoundInput]:
        """Every header is read before any record. A later file is then let go, as there may be thousands."""
        stream, feed = file.feed(self._loaded.program, self._job.targets.format)
        if keep_open or not os.path.isfile(file.path):
            stack.callback(stream.close)
            return stream, feed
        stream.close()
        feed.input = HeaderOnly(feed.input)
        return None, feed

    def _open_outputs(
        self, feeds: Sequence[BoundInput], staging: AtomicOutputs, stack: ExitStack
    ) -> tuple[OutputSchemas, dict[str, Sink], ErrorSink]:
        shapes = OutputSchemas(self._loaded.program, self._loaded.interpreter.layout, feeds)
        stack.callback(self._abandon_writers)
        targets, typed = self._job.targets, any(feed.typed for feed in feeds)
        files = [staging.open(target.path, target.compression) for _, target in targets.outputs]
        errors: ErrorSink = self._show_errors
        if targets.errors:
            file = staging.open(targets.errors.path, targets.errors.compression)
            errors = outlet = ErrorsSink.open(
                shapes, targets.errors.writer, file, self._style(targets.errors, feeds)
            )
            self._writers.append(outlet.writer)
        outlets: dict[str, Sink] = {}
        for (ports, target), file in zip(targets.outputs, files, strict=True):
            outlets |= dict.fromkeys(
                ports, Sink(shapes, ports, target.writer, file, self._style(target, feeds), typed)
            )
            self._writers.append(outlets[ports[0]].writer)
        return shapes, outlets, errors

    def _abandon_writers(self) -> None:
        for writer in self._writers:
            writer.abandon()

    def _style(self, target: OutputTarget, feeds: Sequence[BoundInput]) -> OutputSchema:
        first = self._job.inputs[0]
        delimiter = feeds[0].input.delimiter if target.format is first.format else None
        if feeds[0].input.delimiter is None and target.format.name == "csv":
            delimiter = first.saved.delimiter
        return OutputSchema((), delimiter, self._loaded.program.settings.decimal, self._job.escape_formulas)

    def _pour(
        self, running: Pipeline, opened: Sequence[tuple[Stream | None, BoundInput]], staging: AtomicOutputs
    ) -> None:
        job = self._job
        sizes = [
            stream.size if stream else os.path.getsize(file.path)
            for (stream, _), file in zip(opened, job.inputs, strict=True)
        ]
        total = None if None in sizes else sum(filter(None, sizes))
        shared = sum(size for size in sizes if size and size >= LEAST_FILE_BYTES)
        done = 0
        for file, (kept, feed), size in zip(job.inputs, opened, sizes, strict=True):
            stream, feed = (kept, feed) if kept else file.feed(self._loaded.program, job.targets.format)
            known = shared if size and size >= LEAST_FILE_BYTES else size
            self.engines.append(
                choose_engine(job.engine, feed.name, file.format.name, known, bool(file.compression))
            )
            with closing(stream):
                for _ in running.run_input(feed, self.engines[-1], is_live=size is None):
                    staging.flush()
                    self._progress(self.summary.read, done + stream.position, total)
            done += size or 0
