"""A rule table as columns. Its rows mean the same as written arms, and become arms on demand."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from rulelang.ir import expressions as ex
from rulelang.ir.statements import Arm, Site, Write
from rulelang.source import Source, Span
from rulelang.values.lookup import type_of
from rulelang.values.numbers import places_of
from rulelang.values.types import BOOLEAN, NULL, Type, widest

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
        return len(set(self.values)) == len(self.values)

    @cached_property
    def type(self) -> Type:
        """The one type of the values."""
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
    results: Sequence[Arm] = ()  # templates of what a row writes
    which_result: Sequence[int] | None = None


class _LazySequence(Sequence[Any]):
    """A sequence whose items are made when they are asked for."""

    def _item(self, position: int) -> Any:
        raise NotImplementedError

    def __getitem__(self, at: Any) -> Any:
        positions = range(len(self))[at]
        return (
            [self._item(each) for each in positions]
            if isinstance(positions, range)
            else self._item(positions)
        )

    def __iter__(self) -> Iterator[Any]:
        return map(self._item, range(len(self)))


class TableArms(_LazySequence):
    """The rows of a table as arms. `site_of` gives the row at a position."""

    def __init__(self, table: Table, site_of: Callable[[int], Site]) -> None:
        self._table = table
        self._site_of = site_of
        self._made: dict[int, Arm] = {}

    def __len__(self) -> int:
        return len(self._table.lines)

    def _item(self, position: int) -> Arm:
        if position not in self._made:
            if len(self._made) > LARGE:
                self._made = {}
            return self._made.setdefault(position, self._arm(position))
        return self._made.get(position) or self._arm(position)

    def _arm(self, position: int) -> Arm:
        table, site = self._table, self._site_of(position)
        templates = [test.templates[test.which[position] if test.which else 0] for test in table.tests]
        tests = [self._filled(template, position) for template in templates if template]
        condition: ex.Expr = ex.Logic(BOOLEAN, site.span, True, tuple(tests))
        if len(tests) < 2:
            condition = tests[0] if tests else ex.Const(BOOLEAN, site.span, True)
        keys = [
            None
            if (value := column.values[position]) is None
            else (ex.Const(type_of(value), column.span_of(position), value),)
            for column in table.keys
        ]
        result = table.results[table.which_result[position] if table.which_result else 0]
        writes = [Write(write.path, self._filled(write.value, position)) for write in result.writes]
        rank = table.ranks[position] if table.ranks else 0
        return Arm(table.ids[position], site, condition, tuple(keys), tuple(writes), rank=rank)

    def _filled(self, template: ex.Expr, position: int) -> ex.Expr:
        def cell(part: ex.Expr) -> ex.Expr | None:
            if isinstance(part, ex.Local) and (column := self._table.cells.get(part.slot)):
                span = part.span if part.span.text.startswith("row") else column.span_of(position)
                return ex.Const(part.type, span, column.values[position])
            return None

        filled = ex.transform(template, cell) if self._table.cells else template
        if template.span.source.cell and template.span.text.endswith(CELL_MARK):
            cell_span = ex.children(filled)[-1].span
            text = template.span.text.removesuffix(CELL_MARK) + cell_span.text
            return replace(filled, span=Source(cell_span.source.name, text, cell_span.source.cell).whole())
        return filled


# At the end of a template's text, this stands for the text of its last operand, which is a cell.
CELL_MARK = "\0"


class ArmSites(_LazySequence):
    """The place of each arm of a program, by its id."""

    def __init__(self) -> None:
        self._starts = [0]
        self._parts: list[Callable[[int], Site]] = []

    def __len__(self) -> int:
        return self._starts[-1]

    def add(self, count: int, site_of: Callable[[int], Site]) -> range:
        """Take so many arms, and give their ids."""
        self._starts.append(len(self) + count)
        self._parts.append(site_of)
        return range(self._starts[-2], self._starts[-1])

    def _item(self, position: int) -> Site:
        part = bisect_right(self._starts, position) - 1
        return self._parts[part](position - self._starts[part])
