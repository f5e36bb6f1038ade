"""An output of an earlier run, to which this run appends."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import IO

from msgspec import Struct
from msgspec.structs import replace

from rulelang.formats import format_of
from rulelang.formats.appending import cannot_append, matched_columns
from rulelang.formats.base import OutputSchema, Reader, Writer
from rulelang.formats.delimited.formulas import unmarked
from rulelang.formats.streams import Stream
from rulelang.io.files.inputs import FileInput, InputFile
from rulelang.io.files.paths import stamp
from rulelang.io.files.targets import OutputTarget


def has_content(path: str) -> bool:
    return os.path.isfile(path) and os.path.getsize(path) > 0


def refuse_other_format(target: OutputTarget) -> None:
    """A port's file follows the input's format, so a change of that would start a second history."""
    folder, name = os.path.split(target.path)
    port, inside = name.partition(".")[0], target.is_folder and os.path.isdir(target.path)
    beside = [] if os.path.lexists(target.path) or not os.path.isdir(folder) else os.listdir(folder)
    others = [
        os.path.join(folder, each)
        for each in beside
        if (each == port and os.path.isdir(os.path.join(folder, each)))
        or (
            each.partition(".")[0] == port
            and each.count(".") <= 1 + each.endswith((".gz", ".zst"))
            and format_of(each)
        )
    ]
    others += [
        os.path.join(target.path, each)
        for each in (os.listdir(target.path) if inside else ())
        if format_of(each) and not each.endswith(f".{target.extension}")
    ]
    if others:
        cause = f"the earlier records of the port `{port}` are in {min(others)}"
        raise cannot_append(target.path, cause, "write it as before, as with --to; or move that away")


def _headings(reader: Reader) -> list[str]:
    """In JSON, the keys of the first record."""
    if reader.columns is not None:
        return [unmarked(reader.labels.get(each, each)) for each in reader.columns]
    first = next((record for batch in reader.batches(()) for record in batch.records()), None)
    return list(first) if isinstance(first, dict) else []


class EarlierFile(Struct, frozen=True):
    """A file, or one sheet of it, as a source."""

    target: OutputTarget
    style: OutputSchema
    sheet: str | None = None

    def stream(self) -> Stream:
        return Stream.open(self.target.path, self.target.compression)

    def open(self, wanted: Sequence[str] = ()) -> FileInput:
        target = self.target
        with closing(self.stream()) as stream:
            options = target.writer.read_options(stream, self.style)
        file = InputFile(target.path, target.format, target.compression, options)
        sheets = (self.sheet,) if self.sheet else tuple(file.sheet_titles()[:1])
        return replace(file, options=replace(options, sheets=sheets or None)).open()

    def has_records(self) -> bool:
        """Any other sheet counts as records."""
        with self.open() as input:
            batches = input.reader.batches(input.reader.columns or ())
            return any(batch.count() for batch in batches) or len(input.file.sheet_titles()) > 1

    def refuse_other_columns(self, schema: OutputSchema) -> None:
        """So that a run need not reach its end to be refused."""
        if schema.fields and not schema.lenient:
            with self.open() as input:
                found = _headings(input.reader)
            matched_columns(
                self.target.path, found, [unmarked(field.shown) for field in schema.fields], schema
            )


class Addition:
    """This run's records for an earlier file, which wait in a temporary one. `file` will get both."""

    def __init__(self, earlier: EarlierFile, file: IO[bytes]) -> None:
        self.added = tempfile.TemporaryFile()  # noqa: SIM115
        self._earlier, self._file = earlier, file
        self._schema = earlier.style
        self._replaces = False
        self._stamp = stamp(earlier.target.path)

    def writer(self, schema: OutputSchema) -> Writer:
        # Where the records make the columns, a file without records has none that count.
        self._replaces = schema.is_open and not self._earlier.has_records()
        if not self._replaces:
            self._earlier.refuse_other_columns(schema)
        self._schema = schema
        return self._earlier.target.writer(self.added, schema)

    @contextmanager
    def streams(self) -> Iterator[tuple[Stream, Stream, IO[bytes]]]:
        """The earlier file, the added one, and the file for both."""
        size = self.added.seek(0, os.SEEK_END)
        self.added.seek(0)
        with self.added, closing(self._earlier.stream()) as earlier:
            yield earlier, Stream("a temporary file", self.added, size), self._file

    def finish(self) -> None:
        with self.streams() as streams:
            if self._replaces:
                shutil.copyfileobj(self.added, self._file)
            else:
                self._earlier.target.writer.append(*streams, self._schema)

    def verify(self) -> None:
        """Raise FileError if something that knows no lock, such as an editor, has saved the file."""
        if stamp(path := self._earlier.target.path) != self._stamp:
            raise cannot_append(path, "it changed during the run", "run again once nothing else writes to it")
