"""The keys for which no row of a rule table held, and those that miss a row only narrowly."""

from collections import Counter
from collections.abc import Mapping
from functools import cache
from heapq import nsmallest
from typing import Any, TypeVar

from msgspec import Struct

from rulelang.interpreter.frame import Counters
from rulelang.ir.expressions import Const
from rulelang.ir.statements import Choice, Program
from rulelang.ir.tables import Table
from rulelang.values.near_misses import difference, roughly
from rulelang.values.types import TEXT

SHOWN = 5
# Memory must not grow with the input, so rare keys are forgotten. A count is then a lower bound.
REMEMBERED = 1_000

_Key = TypeVar("_Key", bound=tuple[Any, ...])


class NearMiss(Struct, frozen=True):
    """A key of the data that differs from a table's only in its spelling."""

    column: str
    found: str
    cell: Const
    count: int

    def __str__(self) -> str:
        found, cell = self.found, self.cell.value
        return (
            f'`{self.column}` "{found}" differs from the table\'s "{cell}" only by {difference(found, cell)}'
        )


def _commonest(counts: Mapping[_Key, int], most: int) -> list[tuple[_Key, int]]:
    return nsmallest(most, counts.items(), key=lambda entry: (-entry[1], entry[0]))


class TableKeys:
    """The keys of a run that found no row, for each rule table."""

    def __init__(self, program: Program) -> None:
        self._tables = program.tables
        self._missed: list[Counter[tuple[str, ...]]] = [Counter() for _ in self._tables]
        self._in_batch: list[Counter[tuple[str, ...]]] = [Counter() for _ in self._tables]
        self._near: list[Counter[tuple[int, str]]] = [Counter() for _ in self._tables]
        self._cells = cache(self._rough_cells)

    def _rough_cells(self, table: int, key: int) -> dict[str, int]:
        """The position of the first row that has each key, roughly."""
        values = self._table(table).keys[key].values
        return {roughly(values[at]): at for at in reversed(range(len(values))) if isinstance(values[at], str)}

    def _table(self, id: int) -> Table:
        table = self._tables[id].table
        assert table is not None
        return table

    def add(self, counters: Counters, ends_batch: bool) -> None:
        for (table, keys), count in counters.missed_keys.items():
            self._in_batch[table][keys] += count
        for (table, key, found), count in counters.stray_keys.items():
            if roughly(found) in self._cells(table, key):
                self._near[table][key, found] += count
        # Only between batches, which are the same for both engines.
        for table, missed in enumerate(self._missed) if ends_batch else ():
            latest = self._in_batch[table]
            missed.update(latest if len(latest) <= REMEMBERED else dict(_commonest(latest, REMEMBERED)))
            latest.clear()
            if len(missed) > 2 * REMEMBERED:
                self._missed[table] = Counter(dict(_commonest(missed, REMEMBERED)))

    def missed(self, choice: Choice) -> list[tuple[dict[str, str], int]]:
        """The commonest keys for which no row held, each with how often."""
        assert choice.table is not None
        commonest = _commonest(self._missed[choice.table.id] + self._in_batch[choice.table.id], SHOWN)
        return [(dict(zip(choice.table.key_columns, keys, strict=True)), count) for keys, count in commonest]

    def near_misses(self, choice: Choice) -> list[NearMiss]:
        assert choice.table is not None
        id, columns = choice.table.id, choice.table.key_columns
        misses = []
        for (key, found), count in _commonest(self._near[id], SHOWN):
            column, at = choice.table.keys[key], self._cells(id, key)[roughly(found)]
            misses.append(
                NearMiss(columns[key], found, Const(TEXT, column.span_of(at), column.values[at]), count)
            )
        return misses

    def to_dict(self, choice: Choice) -> dict[str, Any]:
        return {
            "unmatched_keys": [{"keys": keys, "count": count} for keys, count in self.missed(choice)],
            "near_misses": [
                {
                    "column": miss.column,
                    "found": miss.found,
                    "table": str(miss.cell.value),
                    "count": miss.count,
                }
                for miss in self.near_misses(choice)
            ],
        }
