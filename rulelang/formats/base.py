"""The interfaces of a format: a Reader that gives batches, and a Writer that takes chunks."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import IO, Any, ClassVar, Literal

from msgspec import Struct

from rulelang.formats.options import ReadOptions
from rulelang.formats.read_log import ReadLog
from rulelang.formats.streams import Stream
from rulelang.values.errors import EvalError
from rulelang.values.json_text import to_text
from rulelang.values.paths import Record, named
from rulelang.values.types import ANY, Type

RAW = "_raw"
ERROR_FIELDS = ("_error", "_rule", "_file", "_row")

# Which cells of CSV get a mark: none, those that a spreadsheet would run, or all that start like one.
Escaping = Literal["none", "live", "all"]


class BadRecord(Struct, frozen=True):
    """A part of an input that is no valid record. `fields` is what the errors file keeps of it."""

    fields: Record
    fault: EvalError

    @classmethod
    def of_text(cls, text: str, fault: EvalError) -> "BadRecord":
        return cls({RAW: text}, fault.without_traceback())


class Batch(ABC):
    """A run of whole records of one input, not yet decoded."""

    sheet_rows: Sequence[int] = ()  # the number of each record's row, where it is a sheet's
    parts: "Sequence[tuple[Any, Batch]]" = ()  # of a batch of several small files: each input with its own

    @property
    def volume(self) -> int:
        """About how many bytes of text it is worth to the columnar engine."""
        return 0

    @abstractmethod
    def records(self) -> Iterator[Record | BadRecord]: ...

    def count(self) -> int:
        """How many records it has."""
        return sum(1 for _ in self.records())

    def passthrough_columns(self, positions: Sequence[int]) -> Any:
        """These records as the input holds them, if it has types of its own that an output can keep."""
        return None


class TextBatch(Batch):
    """A batch of whole lines, as UTF-8. Those of one layout can be joined."""

    data: bytes

    @property
    def volume(self) -> int:
        return len(self.data)

    @property
    @abstractmethod
    def layout(self) -> Hashable | None:
        """What must be the same in another batch of its class for the two to be read as one."""

    def with_data(self, data: bytes) -> "TextBatch":
        other = copy(self)
        other.data = data
        return other


class RecordBatch(Batch):
    """A batch whose records are already decoded."""

    def __init__(self, records: Sequence[Record | BadRecord]) -> None:
        self._records = records

    def records(self) -> Iterator[Record | BadRecord]:
        return iter(self._records)


class Reader(ABC):
    """An open input whose header, if it has one, has been read."""

    columns: tuple[str, ...] | None = None  # None where each record has its own fields
    types: Mapping[str, Type] = {}  # of the columns, where the format tells
    native_types: Mapping[str, Any] = {}  # Arrow's, or a database's
    cells = False  # rules see its text without padding
    delimiter: str | None = None
    labels: Mapping[str, str] = {}  # by column: its heading as it came, where that is repeated or blank
    native_schema: Any = None  # Arrow's, with its metadata

    @cached_property
    def log(self) -> ReadLog:
        return ReadLog()

    @abstractmethod
    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        """The records, with `names` for `columns`. Raises FileError."""


class HeaderOnly(Reader):
    """A copy of another reader's header, which keeps none of its data alive."""

    def __init__(self, reader: Reader) -> None:
        self.columns, self.types, self.native_types = reader.columns, reader.types, reader.native_types
        self.cells = reader.cells
        self.labels, self.native_schema, self.delimiter = (
            reader.labels,
            reader.native_schema,
            reader.delimiter,
        )

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        return iter(())


class OutputField(Struct, frozen=True):
    """A column of an output."""

    heading: str
    type: Type = ANY
    source: str | None = None  # the input column that it is, untouched
    native_type: Any = None  # that column's own type, where the output keeps it
    is_integer: bool = False  # where types matter, it is a column of 64-bit integers
    label: str | None = None  # what a header row shows in place of the heading
    native_field: Any = None  # Arrow's field of that column, where all inputs agree on it
    edited_type: Any = None  # the input's type of a nested column in which the rules change no number
    stored_type: Any = None  # the writer's own type for it, where only its values could tell

    @property
    def shown(self) -> str:
        return self.heading if self.label is None else self.label


class OutputSchema(Struct, frozen=True):
    """The columns and the style of an output, which a writer needs before its first record."""

    fields: tuple[OutputField, ...] = ()
    delimiter: str | None = None
    decimal: str | None = None
    escape_formulas: Escaping = "live"
    lenient: bool = False  # the errors file, which has nowhere to send a value that it cannot hold
    flatten: bool = False
    metadata: Mapping[bytes, bytes] | None = None  # of the input's Arrow schema
    siblings: int = 1  # how many such outputs are open at once
    is_open: bool = False  # the records make its columns, so another run may have fewer


class Tally(Struct, frozen=True):
    """Something that writers count, for one note on all outputs."""

    noun: str
    text: str  # follows the count and the noun


class OutputChunk(Struct):
    """Records for one writer: as its `row` made them, or already in its `encoding`."""

    rows: list[Any] = []
    positions: list[int] = []  # of each row's input record in its batch
    passthrough_columns: Any = None
    encoded: Any = None
    encoded_positions: Any = None  # as `positions`, for an Arrow table
    labels: Sequence[str | None] = ()  # under `files by`: the value of each record
    deferred: Any = None  # for a Spool: rows, with a method `encoded` that takes the final writer

    def parts(self, groups: Iterable[list[int]]) -> "Iterator[OutputChunk]":
        """A chunk for each list of the numbers of its records."""
        for numbers in groups:
            if self.encoded is not None:
                yield OutputChunk(encoded=self.encoded.take(numbers))
            else:
                own = None if self.passthrough_columns is None else self.passthrough_columns.take(numbers)
                yield OutputChunk([self.rows[number] for number in numbers], passthrough_columns=own)


class Writer(ABC):
    """An open output, which encodes records and writes them in chunks."""

    # What `schema.fields` must tell. Where that is known only at the end, a Spool stands in front.
    needs: ClassVar[Literal["nothing", "names", "types"]] = "names"
    # What it takes as `OutputChunk.encoded`: the bytes of CSV rows or of JSON lines, or an Arrow table.
    encoding: ClassVar[Literal["csv", "json", "arrow"] | None] = None
    keeps_native_types: ClassVar[bool] = False  # whether an untouched column can keep its input's type
    notes: Sequence[str] = ()

    def __init__(self, schema: OutputSchema) -> None:
        self.schema = schema
        self.tally: Counter[Tally] = Counter()

    @abstractmethod
    def row(self, record: Record) -> Any:
        """The record made ready to write. Raises EvalError. It changes nothing, so any thread may call it."""

    @abstractmethod
    def write(self, chunk: OutputChunk) -> None: ...

    def finish(self) -> None:  # noqa: B027 - most formats have no ending
        """Write what follows the last record."""

    def abandon(self) -> None:  # noqa: B027
        """Release the resources of an unfinished output."""

    @classmethod
    def validate(cls, record: Record) -> None:
        """Raise EvalError for a record that this format cannot store under any schema."""
        for name, value in record.items():
            try:
                to_text(value).encode()
            except UnicodeEncodeError:
                problem = "holds half of a surrogate pair, which only JSON can store"
                raise EvalError(problem, subject=named((name,))) from None

    @classmethod
    def read_back(cls, value: Any, schema: OutputSchema) -> Any:
        """A value as a reader gives it once it has been written, where that may differ.

        `schema` has only the value's column, or none where the columns are not known.
        """
        return value

    @classmethod
    def knows_types(cls, schema: OutputSchema) -> bool:
        return True

    @classmethod
    def fitted(cls, schema: OutputSchema, records: Iterator[Record]) -> tuple[OutputSchema, list[str]]:
        """A schema that holds all of these records, which it may scan; and notes on what that took."""
        return schema, []


class FileWriter(Writer):
    """A writer of bytes."""

    def __init__(self, file: IO[bytes], schema: OutputSchema) -> None:
        super().__init__(schema)
        self.file = file

    @classmethod
    def read_options(cls, written: Stream, schema: OutputSchema) -> ReadOptions:
        """The options that read a file which an earlier run wrote."""
        return ReadOptions(header=1, keeps_rest=True)

    @classmethod
    @abstractmethod
    def append(cls, earlier: Stream, added: Stream, file: IO[bytes], schema: OutputSchema) -> None:
        """Write an earlier file's records, then those just written with `schema`. Raises FileError."""


class NullWriter(Writer):
    """A writer that keeps nothing."""

    needs = "nothing"

    def row(self, record: Record) -> None:
        return None

    def write(self, chunk: OutputChunk) -> None:
        return None


class Format(Struct, frozen=True):
    """The declaration of a file format."""

    name: str
    extensions: tuple[str, ...]
    # Takes the stream, the options, and the fields that the header must have.
    open: Callable[[Stream, ReadOptions, Sequence[str]], Reader]
    writer: type[FileWriter] | None
    family: str  # within a family, a field that no statement wrote leaves as it came, declared or not
    is_text: bool = True
    # How many bytes of text a byte of it is worth. None if it is read one record at a time.
    density: int | None = None
    has_lines: bool = False  # its records are lines, so that small files can be joined
