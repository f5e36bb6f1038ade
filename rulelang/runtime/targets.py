"""Which file each port goes to, and in which format."""

import os
from collections.abc import Sequence

from msgspec import Struct

from rulelang.formats import format_of, formats, split_compression
from rulelang.formats.common.base import Format, Writer
from rulelang.formats.common.errors import FileError
from rulelang.formats.common.streams import STANDARD_STREAM
from rulelang.ir.statements import ERRORS_PORT
from rulelang.wording import listed


class OutputTarget(Struct, frozen=True):
    """The path and the format of one output."""

    path: str
    format: Format
    compression: str | None

    @property
    def writer(self) -> type[Writer]:
        assert self.format.writer is not None
        return self.format.writer


class OutputTargets(Struct, frozen=True):
    """The outputs of a run."""

    format: Format
    outputs: list[tuple[Sequence[str], OutputTarget]]  # each with its ports
    errors: OutputTarget | None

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
    return format if format.writer else formats()["jsonl"]


def _is_folder(path: str, told: bool) -> bool:
    if path.endswith(("/", os.sep)) or os.path.isdir(path):
        return True
    if path == STANDARD_STREAM or format_of(path) or (os.path.exists(path) and not os.path.isfile(path)):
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


def choose_targets(
    ports: Sequence[str], output: str | None, told: str | None, errors: str | None, input_format: Format
) -> OutputTargets:
    """From the values of -o, --to and --errors."""
    path = output or STANDARD_STREAM
    name, compression = split_compression(told or "")
    is_folder = _is_folder(path, bool(told))
    format = _writable(formats().get(name) or (None if is_folder else format_of(path)) or input_format)
    errors_target = None
    if errors:
        errors_target = OutputTarget(
            errors, _writable(format_of(errors) or format), split_compression(errors)[1]
        )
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
        )

    def in_folder(port: str) -> OutputTarget:
        file = ".".join(filter(None, (port, format.name, compression)))
        return OutputTarget(os.path.join(path, file), format, compression)

    return OutputTargets(
        format, [([port], in_folder(port)) for port in ports], errors_target or in_folder(ERRORS_PORT)
    )
