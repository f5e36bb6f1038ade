"""The interface of a database that is written, which SQLite and PostgreSQL each implement."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, ClassVar

from msgspec import Struct

from rulelang.formats.base import OutputField
from rulelang.formats.databases.address import Address
from rulelang.formats.databases.base import Column
from rulelang.formats.errors import FileError
from rulelang.io.base import Input
from rulelang.ir.statements import Program
from rulelang.values.types import Type
from rulelang.wording import loose

# Makes a value into what the database takes for one column. It raises EvalError where that would change it.
Fitter = Callable[[Any], Any]


class Table(Struct, frozen=True):
    """A table that is there. `parts` are the second halves of the TableIds under which it can be read."""

    name: str
    columns: Sequence[Column]
    parts: frozenset[Hashable] = frozenset()


class Database(ABC):
    """One transaction on the database of an output. Every method may raise FileError."""

    family: ClassVar[str]
    needs_types: ClassVar[bool]  # whether a column holds only values of one type
    identity: Hashable  # the first half of a TableId
    longest_name: int | None = None  # in bytes

    def __init__(self, address: Address, program: Program) -> None:
        self.address = address
        self.settings = program.settings
        self.declared = {loose(field.path[0]) for field in program.declared or ()}
        self.notes: dict[str, None] = {}
        self.inserted = Counter[str]()  # rows by table, which is whole after `prepare`

    @abstractmethod
    def begin(self, inputs: Sequence[Input], on_wait: Callable[[], None]) -> None:
        """Start the transaction, once no other run writes here."""

    def prepare(self) -> None:  # noqa: B027
        """Finish all but the commit."""

    @abstractmethod
    def commit(self) -> None: ...

    @abstractmethod
    def close(self) -> None:
        """Undo whatever was not committed. It never raises."""

    def shown(self, table: str) -> str:
        """The name by which a table of it would be read."""
        return f"{self.address.database}#{'.'.join(filter(None, (self.address.part, table)))}"

    def folded(self, name: str) -> str:
        """A name as the database compares it."""
        return name

    @abstractmethod
    def find(self, name: str) -> Table | None: ...

    @abstractmethod
    def new_type(self, field: OutputField) -> Any:
        """The type for a new column. For a field of any type, it holds any value."""

    @abstractmethod
    def create(self, table: Table) -> None: ...

    @abstractmethod
    def add_column(self, table: str, column: Column) -> None: ...

    @abstractmethod
    def cascades(self, table: Table) -> list[str]:
        """The tables in which rows would change if this one's were deleted."""

    @abstractmethod
    def clear(self, tables: Sequence[Table]) -> None:
        """Delete all their rows."""

    @abstractmethod
    def fitter(self, field: OutputField, type: Any, lenient: bool = False) -> Fitter: ...

    def holds_as_is(self, native: Any, type: Any) -> bool:
        """Whether a column takes the cells of an input's column of the type `native` unchanged."""
        return bool(native == type)

    @abstractmethod
    def insert(self, table: str, columns: Sequence[str], rows: Any) -> None:
        """`rows` are sequences of what fitters give, or else a writer's `encoded`."""

    @abstractmethod
    def select(self, table: str, columns: Sequence[Column]) -> Iterator[Sequence[Sequence[Any]]]:
        """The values of these columns, in batches of rows."""

    @abstractmethod
    def key_type(self, type: Any) -> Type:
        """What a value of a key is read as, before it is compared with those of such a column."""

    @abstractmethod
    def key_form(self, value: Any, types: Sequence[Any]) -> Any:
        """A value of a key whose columns have these types, in one form for all that are stored alike."""


def not_a_table(shown: str) -> FileError:
    return FileError(f"cannot write {shown}: it is not a table", "give the port another name")
