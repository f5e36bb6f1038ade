"""The destination of a run that writes files, or standard output."""

import io
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO

from msgspec import Struct

from rulelang.formats.base import OutputSchema
from rulelang.io.base import Destination, Input, MakeWriter, Output, RunSummary
from rulelang.io.databases.source import DatabaseInput
from rulelang.io.files.atomic_outputs import AtomicOutputs, is_direct
from rulelang.io.files.inputs import FileInput
from rulelang.io.files.targets import OutputTarget, OutputTargets
from rulelang.io.files.value_files import ValueNames
from rulelang.io.files.workbook import Workbook
from rulelang.io.manifest import Entry
from rulelang.ir.statements import ERRORS_PORT, Program


class WriteOptions(Struct, frozen=True):
    """The flags that say how files are written."""

    digests: bool = False  # for the record of the run
    escape_formulas: bool = False
    flatten: bool = False


class FileDestination(Destination):
    """The files of `targets`. It never replaces an input, nor one of `rule_files`."""

    _first: Input

    def __init__(
        self,
        program: Program,
        rule_files: Iterable[str],
        targets: OutputTargets,
        options: WriteOptions | None = None,
    ) -> None:
        self.family = targets.format.family
        self._program = program
        self._targets = targets
        self._options = options or WriteOptions()
        self._outputs = AtomicOutputs(rule_files, self._options.digests)
        self._workbook: Workbook | None = None
        self._held_back: dict[IO[bytes], IO[bytes]] = {}  # by temporary file, the pipe that it is for

    def open(self, inputs: Sequence[Input]) -> None:
        self._first = inputs[0]
        self._outputs.protect(each.file.path for each in inputs if isinstance(each, FileInput))
        self._outputs.protect(each.path for each in inputs if isinstance(each, DatabaseInput))
        if self._targets.workbook:
            self._workbook = Workbook(self._outputs.open(self._targets.workbook))

    def takes(self, name: str) -> bool:
        return name != ERRORS_PORT or self._targets.errors is not None

    def output(self, port: str) -> Output:
        ports, target = self._targets.of(port)
        kind, style = target.writer, self._style(target, port)
        if self._workbook and target.path == self._targets.workbook:
            return self._workbook.sheet(port, style)
        if not target.is_folder:
            file = self._outputs.open(target.path, target.compression)
            # A pipe cannot take back what it has passed on, so it waits for the verdict.
            if (
                (plan := self._program.plan)
                and plan.ensures
                and port != ERRORS_PORT
                and is_direct(target.path)
            ):
                pipe, file = file, tempfile.TemporaryFile()  # noqa: SIM115
                self._held_back[file] = pipe
            return Output(ports, kind, partial(kind, file), style)
        folder, names = self._outputs.open_folder(target.path), ValueNames()
        extension = ".".join(filter(None, (target.format.name, target.compression)))

        @contextmanager
        def open_part(value: str | None) -> Iterator[MakeWriter]:
            with folder.open(f"{names.of(value)}.{extension}", target.compression) as file:
                yield partial(kind, file)

        return Output(ports, kind, partial(kind, io.BytesIO()), style, open_part)

    def _style(self, target: OutputTarget, port: str) -> OutputSchema:
        delimiter, options = None, self._options
        if isinstance(first := self._first, FileInput):
            file = first.file
            delimiter = first.reader.delimiter if target.format is file.format else None
            if first.reader.delimiter is None and target.format.name == "csv":
                delimiter = file.options.delimiter or (file.block.delimiter if file.block else None)
        return OutputSchema(
            (),
            delimiter,
            self._program.settings.decimal,
            options.escape_formulas,
            flatten=options.flatten and port != ERRORS_PORT and target.format.family in ("delimited", "xlsx"),
            siblings=len(self._targets.outputs),
        )

    def flush(self) -> None:
        self._outputs.flush()

    def prepare(self, summary: RunSummary) -> Sequence[Entry]:
        if self._workbook:
            self._workbook.finish(self._program.span.source.name, summary.to_dict())
        for file, pipe in self._held_back.items():
            with file:
                file.seek(0)
                shutil.copyfileobj(file, pipe)
        self._outputs.close()
        return self._outputs.entries()

    def commit(self, summary: RunSummary) -> None:
        self._outputs.commit()

    def abort(self) -> None:
        if self._workbook:
            self._workbook.close()
        for file in self._held_back:
            with suppress(OSError):
                file.close()
        self._outputs.discard()
