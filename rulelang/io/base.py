"""The interfaces of a run's two ends: a Source gives an Input, and a Destination gives Outputs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol, Self

from msgspec import Struct

from rulelang.formats.base import NullWriter, OutputSchema, Reader, Writer
from rulelang.io.manifest import Entry, TableEntry

MakeWriter = Callable[[OutputSchema], Writer]


class Input:
    """An open source, whose header has been read. A `with` closes it."""

    family: str | None = None  # of its format; see `Format.family`
    constants: Mapping[str, str | None] = {}  # fields that all its records have, as from a folder's name
    size: int | None = None  # in the unit of `position`; None if that is not known
    volume: int | None = None  # about how many bytes of text it is worth; None if that is not known
    not_columnar: str | None = None  # why the columnar engine cannot read it
    can_reopen = False  # whether its source gives the same records a second time
    sharing: Hashable = None  # small inputs in which this is the same can share batches

    def __init__(self, name: str, reader: Reader) -> None:
        self.name = name
        self.reader = reader

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def position(self) -> int:
        """How much has been read."""
        return 0

    def is_empty(self) -> bool:
        """Whether it has no bytes at all, not even a header. A pipe is waited for."""
        return False

    def is_flowing(self) -> bool:
        """Whether the next batch will come without a wait."""
        return True

    def entry(self, rows: int | None) -> Entry:
        """For the record of the run. `rows` were read, and it is still open; None if it was not reached."""
        return TableEntry(self.name, rows)

    def is_quiet(self) -> bool:
        """Whether it is a pipe that has given nothing for a second."""
        return False

    def close(self) -> None:
        """Release what it holds open."""


class Source(Protocol):
    """Records that have not been opened: a file, a sheet, a pipe, a database, or data in memory."""

    def open(self, wanted: Sequence[str] = ()) -> Input:
        """`wanted` are the fields that its header must have. Raises FileError."""


class OpenSource(Input):
    """An input that is its own source, as its reader is already there."""

    def open(self, wanted: Sequence[str] = ()) -> Self:
        return self


class Output(Struct, frozen=True):
    """One output: the ports that share it, its writer's class, and its schema without the fields."""

    ports: Sequence[str]
    kind: type[Writer]
    writer: MakeWriter  # called once, when the columns are known
    style: OutputSchema = OutputSchema()
    # Under `files by`, `writer` only lays records out, and this opens the output of one value.
    open_part: Callable[[str | None], AbstractContextManager[MakeWriter]] | None = None
    is_live: bool = False  # it is written under its final name, and kept even if the run stops
    can_restart: bool = False  # `writer` may be called again, and then starts the output afresh


class RunSummary(Protocol):
    """What a destination may ask of a run's summary."""

    def to_dict(self) -> dict[str, Any]:
        """As `--summary` writes it."""


class Destination(ABC):
    """Where a run's records go. A run opens it, and in the end either commits or aborts it."""

    family: str | None = None  # declared fields leave as their type if their input's is another
    fixes_columns = False  # no column's name or type may wait for the records
    appends = False  # it adds to what its outputs hold
    is_all_or_nothing = False  # a run that would end as failed commits nothing

    def open(self, inputs: Sequence[Input]) -> None:  # noqa: B027
        """Get ready for the records of these inputs. Raises FileError."""

    def takes(self, name: str) -> bool:
        """Whether it has an output for `errors`, or for a total."""
        return True

    @abstractmethod
    def output(self, port: str) -> Output:
        """The output of a port, of a total or of `errors`. Raises FileError."""

    def stored(self, port: str) -> Sequence[Source]:
        """Where it `appends`: the records that a port's output already holds, under its headings.

        It is asked of each port with `unique`, after `output` and before any record is written. The records
        need only have the fields of the key, and `_port` if ports share the output. Raises FileError.
        """
        return ()

    def flush(self) -> None:  # noqa: B027
        """Pass on what has been written, where records go out as they come."""

    def prepare(self, summary: RunSummary) -> Sequence[Entry]:
        """Write what remains, and list what `commit` will make final, for the record of the run.

        Every writer has finished. Raises FileError.
        """
        return ()

    def commit(self, summary: RunSummary) -> None:  # noqa: B027
        """Make all outputs final, or none. It follows `prepare`. Raises FileError."""

    def abort(self) -> None:  # noqa: B027
        """Leave all as it was before the run. It also follows an `open` or a `commit` that failed."""


class NullDestination(Destination):
    """A destination that keeps nothing."""

    def output(self, port: str) -> Output:
        return Output([port], NullWriter, NullWriter)
