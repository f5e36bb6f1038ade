"""The destination of a run that writes files, or standard output."""

import io
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from rulelang.formats.base import Escaping, FileWriter, OutputSchema, Writer
from rulelang.formats.errors import FileError
from rulelang.io.base import Destination, Input, MakeWriter, Output, RunSummary, Source
from rulelang.io.databases.source import DatabaseInput
from rulelang.io.files.atomic_outputs import AtomicOutputs, is_special
from rulelang.io.files.earlier import Addition, EarlierFile, has_content, refuse_other_format
from rulelang.io.files.inputs import FileInput
from rulelang.io.files.output_folders import OutputFolders
from rulelang.io.files.targets import OutputTarget, OutputTargets
from rulelang.io.files.value_files import ValueNames
from rulelang.io.manifest import Entry
from rulelang.ir.statements import ERRORS_PORT, Program
from rulelang.values.text import nfc

if TYPE_CHECKING:
    from rulelang.io.files.workbook import Workbook


class WriteOptions(Struct, frozen=True):
    """The flags that say how files are written."""

    digests: bool = False  # for the record of the run
    escape_formulas: Escaping = "live"
    flatten: bool = False
    append: bool = False


class FileDestination(Destination):
    """The files of `targets`. It never replaces an input, nor one of `rule_files`.

    `on_wait` hears of an output that another run holds. Raises FileError.
    """

    _first: Input

    def __init__(
        self,
        program: Program,
        rule_files: Iterable[str],
        targets: OutputTargets,
        options: WriteOptions | None = None,
        on_wait: Callable[[str], None] = lambda _: None,
    ) -> None:
        self._options = options = options or WriteOptions()
        self.family = targets.format.family
        self.appends = self.is_all_or_nothing = options.append
        self.removed: Sequence[str] = ()  # the files of ports that the rules no longer have
        self._program, self._targets, self._on_wait = program, targets, on_wait
        self._outputs = AtomicOutputs(rule_files, options.digests, options.append)
        self._folders: OutputFolders | None = None
        self._workbook: Workbook | None = None
        self._held_back: dict[IO[bytes], IO[bytes]] = {}  # by temporary file, the pipe that it is for
        self._earlier: dict[str, list[EarlierFile]] = {}  # by port
        self._additions: list[Addition] = []
        self._unjoined: list[Addition] = []
        if self.appends and any(is_special(target.path) for _, target in targets.outputs):
            raise FileError("--append needs files to add to", "name a file or a folder with -o")

    def open(self, inputs: Sequence[Input]) -> None:
        self._first, targets = inputs[0], self._targets
        files = [each.file for each in inputs if isinstance(each, FileInput)]
        self._outputs.protect(file.path for file in files)
        self._outputs.protect(each.path for each in inputs if isinstance(each, DatabaseInput))
        folders = {file.folder for file in files if file.folder}
        self._folders = OutputFolders(self._program, targets, self._outputs, folders, self._on_wait)
        self._folders.open(keeps_lock=self.appends)
        if targets.workbook:
            from rulelang.io.files.workbook import Workbook

            earlier = self._earlier_file(OutputTarget(targets.workbook, targets.format, None), OutputSchema())
            self._workbook = Workbook(self._outputs.open(targets.workbook), earlier)
            self._additions += filter(None, [self._workbook.addition])

    def takes(self, name: str) -> bool:
        return name != ERRORS_PORT or self._targets.errors is not None

    def output(self, port: str) -> Output:
        ports, target = self._targets.of(port)
        kind, style = target.writer, self._style(target, port)
        if self._workbook and target.path == self._targets.workbook:
            return self._workbook.sheet(port, style)
        if self.appends and self._targets.folder and port != ERRORS_PORT:
            refuse_other_format(target)
        if target.is_folder:
            return self._folder_output(port, target, style)
        is_live = port == ERRORS_PORT and self._targets.is_stream
        file = self._outputs.open(target.path, target.compression, is_live)
        # A pipe cannot take back what it has passed on, so it waits for the verdict.
        if (plan := self._program.plan) and plan.ensures and port != ERRORS_PORT and is_special(target.path):
            pipe, file = file, tempfile.TemporaryFile()  # noqa: SIM115
            self._held_back[file] = pipe
        if earlier := self._earlier_file(target, style):
            self._earlier |= {each: [earlier] for each in ports}
            self._additions.append(addition := Addition(earlier, file))
            self._unjoined.append(addition)
            return Output(ports, kind, addition.writer, style)
        if is_live and target.format.has_lines and not (target.compression or is_special(target.path)):
            return Output(ports, kind, partial(_restarted, kind, file), style, is_live=True, can_restart=True)
        return Output(ports, kind, partial(kind, file), style, is_live=is_live)

    def _earlier_file(self, target: OutputTarget, style: OutputSchema) -> EarlierFile | None:
        return EarlierFile(target, style) if self.appends and has_content(target.path) else None

    def _folder_output(self, port: str, target: OutputTarget, style: OutputSchema) -> Output:
        assert self._folders is not None
        with self._folders.steady():  # half of a commit would look like files that no run wrote
            folder = self._outputs.open_folder(target.path)
        kind, ending = target.writer, f".{target.extension}"
        names = ValueNames(name.removesuffix(ending) for name in folder.earlier)
        earlier = {
            key: found
            for key, name in folder.earlier.items()
            if (found := self._earlier_file(replace(target, path=os.path.join(target.path, name)), style))
        }
        self._earlier[port] = list(earlier.values())

        def writer(file: IO[bytes], schema: OutputSchema) -> Writer:
            """A new value's file must have the columns of the others, unless the records make those."""
            if earlier and not schema.is_open:
                self._earlier[port][0].refuse_other_columns(schema)
            return kind(file, schema)

        @contextmanager
        def open_part(value: str | None) -> Iterator[MakeWriter]:
            name = names.of(value) + ending
            with folder.open(name, target.compression) as file:
                if own := earlier.get(nfc(name)):
                    self._additions.append(addition := Addition(own, file))
                    yield addition.writer
                    addition.finish()
                else:
                    yield partial(writer, file)

        return Output([port], kind, partial(writer, io.BytesIO()), style, open_part)

    def stored(self, port: str) -> Sequence[Source]:
        return self._workbook.stored(port) if self._workbook else self._earlier.get(port, ())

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
        for addition in self._unjoined:
            addition.finish()
        self._outputs.close()
        return self._outputs.entries()

    def commit(self, summary: RunSummary) -> None:
        assert self._folders is not None
        for addition in self._additions:
            addition.verify()
        self.removed = self._folders.commit(removes_stale=not self.appends)

    def abort(self) -> None:
        if self._workbook:
            self._workbook.close()
        for file in (*self._held_back, *(each.added for each in self._additions)):
            with suppress(OSError):
                file.close()
        self._outputs.discard(self._folders.release if self._folders else lambda: None)


def _restarted(kind: type[FileWriter], file: IO[bytes], schema: OutputSchema) -> Writer:
    file.seek(0)
    file.truncate()
    return kind(file, schema)
