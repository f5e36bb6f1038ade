"""A rule table as columns. Its rows mean the same as written arms, and become arms on demand."""

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

from msgspec import Struct

from rulelang.ir import expressions as ex
from rulelang.source import Span
from rulelang.values.columns import Texts
from rulelang.values.lookup import type_of
from rulelang.values.numbers import places_of
from rulelang.values.types import NULL, TEXT, Type, widest

# Past this many rows, a table's arms are not kept, and its summary names only the commonest.
LARGE = 20_000


class CellColumn:
    """The values of one column, read for one use. `span_of` gives the cell at a row's position."""

    def __init__(self, values: Sequence[Any], span_of: Callable[[int], Span]) -> None:
        self.values = values
        self.span_of = span_of

    @cached_property
    def is_distinct(self) -> bool:
        """Whether no two values are equal."""
        values = self.values
        return values.are_distinct() if isinstance(values, Texts) else len(set(values)) == len(values)

    @cached_property
    def has_empty(self) -> bool:
        return None in self.values

    @cached_property
    def type(self) -> Type:
        """The one type of the values."""
        if isinstance(self.values, Texts):
            return TEXT
        found = NULL
        for value in dict(zip(map(type, self.values), self.values, strict=True)).values():
            found = widest(found, type_of(value))
        if found.kind != "number":
            return found
        return Type("number", scale=max(places_of(v) for v in set(self.values) if isinstance(v, Decimal)))


class RowTest(Struct, frozen=True):
    """A condition that each row has: the template that `which` gives for it. None always holds."""

    templates: Sequence[ex.Expr | None]
    which: Sequence[int] | None = None  # None where there is one template


class Table(Struct, frozen=True):
    """The rows of a rule table, in the order in which they are tried. Templates read cells from slots."""

    id: int  # its place in `Program.tables`
    name: str
    key_columns: tuple[str, ...]  # of the first keys; a last one beyond these is a spawn's type id
    lines: Sequence[int] = ()  # each row's number, as a spreadsheet shows it
    ids: Sequence[int] = ()  # each row's place in `Program.arms`
    ranks: Sequence[int] | None = None
    keys: tuple[CellColumn, ...] = ()  # None matches anything
    cells: Mapping[int, CellColumn] = {}  # by slot
    tests: tuple[RowTest, ...] = ()  # a row holds if its keys match, and then each of these in turn
    which_result: Sequence[int] | None = None  # each row's place in `Choice.results`
    listed: tuple[int, ...] = ()  # the keys whose value is a list, of which a cell may equal any item
    match: str = "all"  # the word after `match:`
    step: str | None = None  # its number, if these are the rows of one of a spawn's steps

    @property
    def ranks_by_items(self) -> bool:
        """Whether the places of a row's cells in the record's lists come before its own rank."""
        return self.match == "best" and bool(self.listed)
