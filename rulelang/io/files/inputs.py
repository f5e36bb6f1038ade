"""The input files of a command, as sources."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from urllib.parse import unquote

from msgspec import Struct
from msgspec.structs import replace

from rulelang.formats import format_named, format_of, formats, is_other_workbook, split_compression
from rulelang.formats.base import ERROR_FIELDS, Format, Reader
from rulelang.formats.errors import FileError, Misread, Remedy, cannot_read
from rulelang.formats.grid.cells import Grid, with_sheet
from rulelang.formats.options import RULES_OPTIONS, ReadOptions
from rulelang.formats.streams import BLOCK_BYTES, QUIET_SECONDS, STANDARD_STREAM, STDIN_NAME, Stream
from rulelang.io.base import Input
from rulelang.io.files.atomic_outputs import identity
from rulelang.io.files.written_list import WrittenList
from rulelang.io.manifest import FileEntry
from rulelang.ir.number_fields import number_fields
from rulelang.ir.statements import ERRORS_PORT, Program
from rulelang.syntax.words import text_literal
from rulelang.wording import listed, loose

_HEAD_BYTES = 1 << 16
_SMALL_BYTES = BLOCK_BYTES // 4
_COMPRESSION = 5  # a usual ratio
_HIGH_COMPRESSION = 10
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_find_error_heading = re.compile(
    rb'\A(?:\[\s*)?[^\n]*?_error(?:"\s*:[^\n]*|(.))_rule[^\n]+_file[^\n]+_row'
).match


class InputFile(Struct, frozen=True):
    """A file as a source: its path, its format, and how flags and the rules say to read it."""

    path: str
    format: Format
    compression: str | None
    options: ReadOptions
    block: ReadOptions | None = None  # the `file` block, under those flags
    constants: Mapping[str, str | None] = {}  # from the names of its folders
    names_sheet: bool = False  # it is one of several inputs from a workbook
    folder: str | None = None  # the input that it was found below
    shown_as: str | None = None  # the name of the pipe that it is a copy of
    notes: tuple[str, ...] = ()  # on what was left out beside it
    table_sheets: tuple[str, ...] = ()  # the titles of its sheets that are rule tables
    digests: bool = False  # for the record of the run

    @classmethod
    def named(cls, path: str, options: ReadOptions, told: str | None = None) -> "InputFile":
        """`told` is the value of --from."""
        name, compression = split_compression(told or "")
        format = format_named(name or "jsonl") if name or path == STANDARD_STREAM else format_of(path)
        if os.path.isdir(path):
            raise FileError(f"{path} is a folder", "name one of the files in it")
        if format is None:
            Stream.open(path, None).close()  # a file that is not there is the better message
            if is_other_workbook(path):
                raise FileError(f"{path} is a kind of spreadsheet that is not read", "save it as xlsx or CSV")
            raise FileError(
                f"the name {path} does not tell its format", f"pass --from with {listed(formats())}"
            )
        return cls(path, format, compression or split_compression(path)[1], options)

    def for_rules(self, *programs: Program) -> "InputFile":
        """With what these rules know of their input. The last goes first."""
        declared = {
            field.path[0]: field for each in programs for field in each.declared or () if len(field.path) == 1
        }
        options = replace(
            self.options,
            decimal=next(filter(None, [each.settings.decimal for each in reversed(programs)]), None),
            other_names={name: field.other_names for name, field in declared.items() if field.other_names},
            may_be_numbers=tuple(field for each in programs for field in number_fields(each)),
        )
        block = next(filter(None, [each.file for each in reversed(programs)]), None)
        return replace(self, options=options, block=block, table_sheets=self._table_sheets(programs))

    def _table_sheets(self, programs: Sequence[Program]) -> tuple[str, ...]:
        tables = [choice.table for each in programs for choice in each.tables if self.format.name == "xlsx"]
        places = [re.fullmatch(r"(.*)\[(.*)\]", table.name) for table in tables if table]
        return tuple(found[2] for found in places if found and identity(found[1]) == identity(self.path))

    def sheet_titles(self, are_visible: bool = True) -> list[str]:
        """Those of the visible sheets or of the hidden ones, if it is a workbook."""
        if self.format.name != "xlsx":
            return []
        from rulelang.formats.xlsx.package import Package

        with closing(Stream.open(self.path, self.compression)) as stream:
            sheets = Package(stream.name, stream.seekable()).sheets
        return [title for title, sheet in sheets.items() if sheet.is_visible == are_visible]

    def by_sheet(self) -> list["InputFile"]:
        """An input for each sheet that is named; otherwise, just this one."""
        sheets = self.options.sheets or (self.block and self.block.sheets)
        if self.format.name != "xlsx" or not sheets:
            return [self]
        if self.path == STANDARD_STREAM or not os.path.isfile(self.path):
            if sheets == "all" or len(sheets) > 1:
                raise FileError("several sheets cannot be read from a pipe", "name the workbook's file")
            return [self]
        if not self.options.sheets and self._is_workbook_of_errors():
            return [replace(self, block=None)]
        notes = self.notes
        if sheets == "all":
            titles, is_one = [title for title in self.sheet_titles() if title not in self.table_sheets], False
            for kind, others in (("hidden", self.sheet_titles(False)), ("a rule table", self.table_sheets)):
                notes += tuple(
                    f"{self.path}: left out the sheet `{title}`, which is {kind}" for title in others
                )
            if not titles:
                raise FileError(f"{self.path} has no visible sheet with records", "name one with `sheet:`")
        else:
            titles, is_one = list(sheets), len(sheets) == 1 and bool(self.options.sheets)
        return [
            replace(
                self,
                options=replace(self.options, sheets=(title,)),
                names_sheet=not is_one,
                notes=() if at else notes,
            )
            for at, title in enumerate(titles)
        ]

    def _is_workbook_of_errors(self) -> bool:
        with closing(Stream.open(self.path, self.compression)) as stream, suppress(Misread):
            return set(ERROR_FIELDS) <= set(self.format.open(stream, ReadOptions(), ()).columns or ())
        return False

    def _options_for(self, stream: Stream) -> ReadOptions:
        """An errors file is laid out as rulelang writes it, so the block is not for it."""
        if (
            self.format.is_text
            and b"_" in (head := stream.peek()[:_HEAD_BYTES])  # one byte is found much sooner
            and b"_error" in head
            and (found := _find_error_heading(head))
        ):
            delimiter = found[1] and found[1].decode("latin-1")
            return self.options.over(
                replace(self.options, delimiter=delimiter, quotes="double", keeps_rest=True)
            )
        if self.block is None:
            return self.options
        if (
            self.format.name == "xlsx"
            and os.path.isfile(self.path)
            and not self.names_sheet
            and self._is_workbook_of_errors()
        ):
            return replace(self.options, keeps_rest=True)
        return self.options.over(
            replace(self.block, **{name: getattr(self.options, name) for name in RULES_OPTIONS})
        )

    def open(self, wanted: Sequence[str] = ()) -> "FileInput":
        if (
            (self.options.sheets or (self.block and self.block.sheets))
            and not self.names_sheet
            and len(self.by_sheet()) > 1
        ):
            raise FileError(f"{self.path}: this command reads one sheet", "name it with --sheet")
        stream = Stream.open(self.path, self.compression, self.digests)
        stream.name = self.shown_as or stream.name
        try:
            own = [name for name in wanted if loose(name) not in map(loose, self.constants)]
            reader = self.format.open(stream, options := self._options_for(stream), own)
            stream.name = with_sheet(stream.name, self.options.sheet if self.names_sheet else None)
            reader.log.notes += self.notes
            if isinstance(reader, Grid) and not options.sheets:
                self._refuse_sheets_alike(stream.name, reader)
            return FileInput(self, options, stream, reader)
        except BaseException:
            stream.close()
            raise

    def _refuse_sheets_alike(self, name: str, reader: Grid) -> None:
        """With a sheet for each month, the first alone would pass for the year."""
        titles = [title for title in reader.sheets_alike() if title not in self.table_sheets]
        if len(titles) > 1:
            remedies = [
                Remedy("to read them all", "sheet", ", ".join(map(text_literal, titles))),
                Remedy("for just the first", "sheet", text_literal(titles[0])),
            ]
            raise Misread(
                "which-sheet", name, f"the sheets {listed(titles, 'and')} have the same header", remedies
            )


class FileInput(Input):
    """An open file or pipe."""

    def __init__(self, file: InputFile, options: ReadOptions, stream: Stream, reader: Reader) -> None:
        super().__init__(stream.name, reader)
        self.file, self.stream, format = file, stream, file.format
        self.family, self.constants, self.size = format.family, file.constants, stream.size
        self.can_reopen = os.path.isfile(file.path)
        if format.density is None:
            self.not_columnar = f"{format.name} is read one record at a time"
        if self.size is not None:
            self.volume = self.size * (format.density or 1) * (_COMPRESSION if file.compression else 1)
            is_small = self.size * (_HIGH_COMPRESSION if file.compression else 1) < _SMALL_BYTES
            spans_lines = options.starts and format.name == "lines"
            self.sharing = format.name if is_small and format.has_lines and not spans_lines else None

    @property
    def position(self) -> int:
        return self.stream.position

    def is_empty(self) -> bool:
        """A port with no records is such a file in JSON Lines, and is no failed export."""
        folder, name = os.path.split(self.file.path)
        return (
            self.file.format.is_text
            and self.stream.is_empty()
            and name.partition(".")[0] != ERRORS_PORT
            and not WrittenList(folder).lists(name)
        )

    def is_flowing(self) -> bool:
        return self.stream.is_flowing()

    def is_quiet(self) -> bool:
        return not self.stream.has_more_within(QUIET_SECONDS)

    def entry(self, rows: int | None) -> FileEntry:
        name = STDIN_NAME if self.file.path == STANDARD_STREAM else self.file.path
        digest = None if rows is None else self.stream.digest()
        return FileEntry(name, digest.size, digest.text) if digest else FileEntry(name, self.size, None)

    def close(self) -> None:
        self.stream.close()


def input_files(
    path: str, options: ReadOptions, told: str | None, is_output: Callable[[str], bool], notes: list[str]
) -> list[InputFile]:
    """A file; or the data files below a folder, by name. `notes` is told of the others."""
    if not os.path.isdir(path):
        return [InputFile.named(path, options, told)]
    found, others = [], []
    for inside in files_below(path, (), is_output):
        name = os.path.join(path, *inside)
        if told or format_of(name):
            pairs = [folder.split("=", 1) for folder in inside[:-1] if "=" in folder[1:]]
            constants = {
                unquote(key): None if value in ("", _NULL_PARTITION) else unquote(value)
                for key, value in pairs
            }
            found.append(replace(InputFile.named(name, options, told), constants=constants, folder=path))
        else:
            others.append(os.path.join(*inside))
    if not found:
        raise FileError(
            f"the folder {path} holds no data file",
            "for files with other extensions, pass --from" if others else None,
        )
    if others:
        notes.append(f"{path}: skipped {listed(others, 'and', 5)}, as the extension tells no format")
    return found


def files_below(
    folder: str, inside: tuple[str, ...], is_output: Callable[[str], bool]
) -> Iterator[tuple[str, ...]]:
    here = os.path.join(folder, *inside)
    try:
        entries = sorted(os.scandir(here), key=lambda entry: entry.name)
    except OSError as error:
        raise cannot_read(here, error) from None
    for entry in entries:
        if entry.name.startswith((".", "_", "~$")) or is_output(entry.path):
            continue
        if not entry.is_dir():
            yield (*inside, entry.name)
        elif not (os.path.realpath(here) + os.sep).startswith(
            os.path.realpath(entry.path) + os.sep
        ):  # a link to above
            yield from files_below(folder, (*inside, entry.name), is_output)
