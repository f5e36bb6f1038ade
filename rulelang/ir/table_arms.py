"""The rows of a rule table as arms, which are made when they are asked for."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from rulelang.ir import expressions as ex
from rulelang.ir.statements import Arm, Site, Write
from rulelang.ir.tables import LARGE, Table
from rulelang.source import Source
from rulelang.values.lookup import type_of
from rulelang.values.types import BOOLEAN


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

    def __init__(self, table: Table, results: Sequence[Arm], site_of: Callable[[int], Site]) -> None:
        self._table = table
        self._results = results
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
        result = self._results[table.which_result[position] if table.which_result else 0]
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
