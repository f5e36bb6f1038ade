"""Opening the input files of a command."""

import os
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from rulelang.formats import format_of, formats, is_other_workbook, split_compression
from rulelang.formats.common.base import Format, Reader, ReadOptions
from rulelang.formats.common.errors import FileError
from rulelang.formats.common.streams import STANDARD_STREAM, Stream
from rulelang.ir.statements import Program
from rulelang.runtime.binding import BoundInput, wanted_fields
from rulelang.wording import listed


class InputFile(Struct, frozen=True):
    """An input that has not been opened: its path, its format and how to read it."""

    path: str
    format: Format
    compression: str | None
    options: ReadOptions

    @classmethod
    def named(cls, path: str, options: ReadOptions, told: str | None = None) -> "InputFile":
        """`told` is the value of --from."""
        name, compression = split_compression(told or "")
        format = formats().get(name) or (formats()["jsonl"] if path == STANDARD_STREAM else format_of(path))
        if os.path.isdir(path):
            raise FileError(
                f"{path} is a folder", f"name the files in it, as in {os.path.join(path, '*.csv')}"
            )
        if format is None:
            Stream.open(path, None).close()  # a file that is not there is the better message
            if is_other_workbook(path):
                raise FileError(f"{path} is a kind of spreadsheet that is not read", "save it as xlsx or CSV")
            raise FileError(
                f"the name {path} does not tell its format", f"pass --from with {listed(formats())}"
            )
        return cls(path, format, compression or split_compression(path)[1], options)

    def open(self, wanted: Sequence[str] = (), decimal: str | None = None) -> tuple[Stream, Reader]:
        stream = Stream.open(self.path, self.compression)
        try:
            return stream, self.format.open(stream, replace(self.options, decimal=decimal), wanted)
        except BaseException:
            stream.close()
            raise

    def bind(self, program: Program, output: Format | None = None) -> tuple[Stream, BoundInput]:
        """The input, held against the rules. Raises FileError or RulesError. The caller closes the stream."""
        stream, reader = self.open(wanted_fields(program), program.settings.decimal)
        typed = output is not None and output.family != self.format.family
        try:
            return stream, BoundInput(program, stream.name, reader, typed)
        except BaseException:
            stream.close()
            raise
