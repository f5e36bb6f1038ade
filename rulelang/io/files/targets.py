"""Which file each port goes to, and in which format."""

import os
from collections.abc import Sequence

from msgspec import Struct

from rulelang.formats import format_named, format_of, formats, split_compression
from rulelang.formats.base import FileWriter, Format
from rulelang.formats.errors import FileError
from rulelang.formats.streams import STANDARD_STREAM
from rulelang.io.files.atomic_outputs import is_special
from rulelang.io.files.value_files import is_device
from rulelang.ir.statements import ERRORS_PORT, Program
from rulelang.wording import listed

SUMMARY_SHEET = "summary"
_STANDARD_OUTPUT = ("/dev/stdout", "/dev/fd/1", "/proc/self/fd/1")


class OutputTarget(Struct, frozen=True):
    """The path and the format of one output."""

    path: str
    format: Format
    compression: str | None
    is_folder: bool = False  # it has a file for each value

    @property
    def writer(self) -> type[FileWriter]:
        assert self.format.writer is not None
        return self.format.writer

    @property
    def extension(self) -> str:
        return ".".join(filter(None, (self.format.name, self.compression)))


class OutputTargets(Struct, frozen=True):
    """The outputs of a run."""

    format: Format
    outputs: list[tuple[Sequence[str], OutputTarget]]  # each with its ports
    errors: OutputTarget | None
    workbook: str | None = None  # the file of --sheets
    folder: str | None = None  # that of -o DIR
    is_stream: bool = False  # records go to standard output as they come, even if the run then stops

    def of(self, port: str) -> tuple[Sequence[str], OutputTarget]:
        """The output of a port or of `errors`, with all the ports that share it."""
        if port == ERRORS_PORT and self.errors:
            return [port], self.errors
        return next(output for output in self.outputs if port in output[0])

    @property
    def files(self) -> dict[str, str]:
        """The path of each port that goes to a file."""
        every = [*self.outputs, *([([ERRORS_PORT], self.errors)] if self.errors else [])]
        return {
            port: target.path for ports, target in every for port in ports if target.path != STANDARD_STREAM
        }


def _writable(format: Format) -> Format:
    return format if format.writer else format_named("jsonl")


def _is_folder(path: str, told: bool) -> bool:
    if path.endswith(("/", os.sep)) or os.path.isdir(path):
        return True
    if format_of(path) or is_special(path):
        return False
    extension = os.path.splitext(path)[1][1:]
    if extension.isalpha() and not told:
        known = listed([name for name, format in formats().items() if format.writer])
        raise FileError(
            f"the name {path} does not tell a format", f"pass --to with {known}, or end a folder with /"
        )
    if not extension.isalpha() and os.path.isfile(path) and not told:
        raise FileError(
            f"{path} is a file, so it cannot be the folder for the ports", "to replace it, pass --to"
        )
    return not extension.isalpha() and not os.path.isfile(path)


def _workbook(ports: Sequence[str], path: str, errors: OutputTarget | None) -> OutputTargets:
    if (format := format_of(path)) is None or format.name != "xlsx" or split_compression(path)[1]:
        raise FileError("--sheets writes one workbook", "name it, as in -o report.xlsx")
    if taken := next((port for port in ports if port.casefold() == SUMMARY_SHEET), None):
        raise FileError(
            f"with --sheets, `{taken}` is the name of the last sheet", "give the port another name"
        )
    target = OutputTarget(path, format, None)
    return OutputTargets(format, [([port], target) for port in ports], errors or target, path)


def choose_targets(
    program: Program,
    output: str | None,
    told: str | None,
    errors: str | None,
    input_format: Format,
    sheets: bool = False,
) -> OutputTargets:
    """From the values of -o, --to, --errors and --sheets."""
    ports, path = program.outputs, output or STANDARD_STREAM
    path = STANDARD_STREAM if path in _STANDARD_OUTPUT else path
    errors = STANDARD_STREAM if errors in _STANDARD_OUTPUT else errors
    name, compression = split_compression(told or "")
    if name and not format_named(name).writer:
        raise FileError(f"the format {name} is only read", "pass --to jsonl, or --to csv after `keep line`")
    is_folder = _is_folder(path, bool(told))
    format = _writable(
        (name and format_named(name)) or (None if is_folder else format_of(path)) or input_format
    )
    errors_target = None
    if errors:
        errors_target = OutputTarget(
            errors, _writable(format_of(errors) or format), split_compression(errors)[1]
        )
    if sheets:
        return _workbook(ports, path, errors_target)
    if not is_folder:
        if path == STANDARD_STREAM and not format.is_text and os.isatty(1):
            raise FileError(f"{format.name} is not for a terminal", "name a file with -o, or pass --to csv")
        if errors == path == STANDARD_STREAM:
            raise FileError(
                "the records and the errors cannot both go to standard output", "name a file for one"
            )
        return OutputTargets(
            format,
            [(ports, OutputTarget(path, format, compression or split_compression(path)[1]))],
            errors_target,
            is_stream=path == STANDARD_STREAM and not (program.plan and program.plan.ensures),
        )

    def in_folder(port: str) -> OutputTarget:
        if is_device(port) and os.name == "nt":
            raise FileError(
                f"the port `{port}` cannot have a file, as that name is a device on Windows",
                "give it another name",
            )
        if program.plan and port in program.plan.files_by:
            return OutputTarget(os.path.join(path, port), format, compression, is_folder=True)
        file = ".".join(filter(None, (port, format.name, compression)))
        return OutputTarget(os.path.join(path, file), format, compression)

    return OutputTargets(
        format,
        [([port], in_folder(port)) for port in ports],
        errors_target or in_folder(ERRORS_PORT),
        folder=path,
    )
