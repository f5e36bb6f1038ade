"""What the readers of all databases share."""

from abc import abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from msgspec import Struct

from rulelang.formats.base import Batch, Reader
from rulelang.formats.errors import FileError
from rulelang.formats.grid.header import without_repeats
from rulelang.values.types import Type
from rulelang.wording import did_you_mean, listed

# A database and a table of it, each in a form that is the same under all its names.
TableId = tuple[Hashable, Hashable]


class Column(Struct, frozen=True):
    """A column of a table. `type` is the database's own."""

    name: str
    type: Any
    has_default: bool = False
    is_generated: bool = False


class TableBatch(Batch):
    """Rows of a database."""

    names: Sequence[str]

    @abstractmethod
    def passthrough_columns(self, positions: Sequence[int]) -> dict[str, Sequence[Any]]:
        """The cells of these rows by name, just as a database of the same kind takes them."""


class TableReader(Reader):
    """A table or the result of a query, in a read-only transaction. `native_types` are the database's."""

    columns: tuple[str, ...]
    family: str
    name: str
    tables: frozenset[TableId]  # all that it reads, also through a view
    volume: int  # about how many bytes of text its first batch is worth

    def _describe(self, headings: Sequence[str], natives: Sequence[Any], types: Sequence[Type]) -> None:
        self.columns, self.labels = without_repeats(headings)
        self.native_types = dict(zip(self.columns, natives, strict=True))
        self.types = dict(zip(self.columns, types, strict=True))

    @abstractmethod
    def close(self) -> None: ...


def query_name(database: str) -> str:
    return f"{database} (query)"


def bare_query(query: str) -> str:
    """The query as it can stand in parentheses: without a last `;`, and with a last comment ended."""
    return query.rstrip("; \t\r\n") + "\n"


def no_table(database: str, name: str | None, tables: Iterable[str]) -> FileError:
    """The error for a table that is missing, or that was not named."""
    tables = list(tables)
    has = f"it has {listed(tables, 'and')}" if tables else "it has no tables"
    if name is None:
        example = f"{database}#{tables[0] if tables else 'TABLE'}"
        return FileError(f"{database} is a database: name a table of it, as in {example}", has)
    return FileError(f"{database} has no table `{name}`", did_you_mean(name, tables) or has)
