"""Warnings for a table's rows: repeated, hidden, under a wildcard, for no source, or not adding up."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from decimal import Decimal
from functools import reduce
from itertools import combinations, islice
from typing import Any

from rulelang.checker import messages
from rulelang.checker.context import Context
from rulelang.checker.options import Options
from rulelang.checker.table_columns import TableColumns
from rulelang.diagnostics import Message
from rulelang.ir.tables import Table
from rulelang.tables.sheet import Sheet, cell_text
from rulelang.values.json_text import shown
from rulelang.values.numbers import EXACT, ONE, normalize
from rulelang.wording import counted, joined, loose

NEAR_TYPE_ID = Message(
    "near-miss",
    "no source has the type id `{found}`, so this row never holds",
    "did you mean `{meant}`?",
    "warning",
)
CLASHING_ROW = Message(
    "duplicate-row",
    "this row has the keys and the condition of row {row}, so under `match: one` their records fail",
    "remove one of them",
    "warning",
)
_MOST_PAIRS = 500
_MOST_OF_A_KIND = 1_000


class TableWarnings:
    """The warnings for one table, whose rows are in the order of its file. `faulty` rows are skipped."""

    def __init__(
        self,
        context: Context,
        sheet: Sheet,
        columns: TableColumns,
        options: Options,
        table: Table,
        faulty: Collection[int],
    ) -> None:
        self._context = context
        self._sheet = sheet
        self._columns = columns
        self._options = options
        self._table = table
        self._positions: Sequence[int] = range(len(sheet.lines))
        if faulty:
            self._positions = [at for at, line in enumerate(sheet.lines) if line not in faulty]
        self._keys = [column.values for column in table.keys]

    def warn(self, every: bool, is_spawn: bool, type_ids: Collection[str], shares: Sequence[Decimal]) -> None:
        columns, given, is_unique = self._columns, self._options.given, self._table.match == "one"
        every &= not is_unique
        if any(
            column.position is None
            for name in ("keys", "type", "tests", "where", "condition")
            for column in columns.all(name)
        ):
            return
        self._duplicates(every)
        if not (every or is_unique or self._table.ranks):
            self._hidden_rows()
        if is_spawn and "match" not in given:
            self._overlap()
        if columns.all("type"):
            self._near_type_ids(type_ids)
        if "balance" in given and shares:
            self._shares(shares)

    def _report(self, message: Message, position: int, **details: Any) -> None:
        self._context.report(message, self._sheet.row_span(position), **details)

    def _cells(self, *options: str) -> list[Sequence[Any]]:
        positions = [column.position for option in options for column in self._columns.all(option)]
        return [self._sheet.cells[position] for position in positions if position is not None]

    def _duplicates(self, every: bool) -> None:
        """Where every row that holds is taken, one is a repeat only if all its cells are, used or not."""
        if any(column.is_distinct for column in self._table.keys):
            return
        patterns = self._cells("keys") if self._options.word("wildcards") == "true" else []
        others = [
            *patterns,
            *self._cells(
                "tests", "where", "condition", *("value", "formula", "weight", "operator", "copy") * every
            ),
        ]
        columns = [*self._keys, *[list(map(cell_text, cells)) for cells in others]]
        repeats = list(
            islice(self._repeats(lambda at: tuple([column[at] for column in columns])), _MOST_OF_A_KIND)
        )
        if repeats and every and len(self._sheet.cells) < len(self._sheet.columns):
            rows, lines = self._sheet.whole_rows(), self._sheet.lines
            repeats = list(islice(self._repeats(lambda at: rows[lines[at]]), _MOST_OF_A_KIND))
        message = messages.DUPLICATE_ROW if every else messages.HIDDEN_ROW
        # Under `weight:` or `balance:` the shares still add up, or their record fails.
        given = self._options.given
        if every and "operator" in given and not ("weight" in given or "balance" in given):
            message = messages.DOUBLING_ROW
        for position, earlier in repeats:
            self._report(
                CLASHING_ROW if self._table.match == "one" else message,
                position,
                row=self._sheet.lines[earlier],
            )

    def _repeats(self, key: Callable[[int], Hashable]) -> Iterator[tuple[int, int]]:
        first: dict[Hashable, int] = {}
        return ((at, earlier) for at in self._positions if (earlier := first.setdefault(key(at), at)) != at)

    def _has_no_tests(self, position: int) -> bool:
        return not any(
            test.templates[test.which[position] if test.which else 0] for test in self._table.tests
        )

    def _hidden_rows(self) -> None:
        if not (self._keys or self._table.tests) or not all(key.has_empty for key in self._table.keys):
            return
        for at in self._positions[:-1]:
            if all(values[at] is None for values in self._keys) and self._has_no_tests(at):
                self._report(messages.HIDES_ALL, at, rows=counted(len(self._sheet.lines) - at - 1, "row"))
                return

    def _near_type_ids(self, type_ids: Collection[str]) -> None:
        """A table may serve other sources too, so only a type id that is nearly one of these is suspect."""
        meant, column = {loose(type_id): type_id for type_id in type_ids}, self._table.keys[-1]
        for found, at in {column.values[at]: at for at in reversed(self._positions)}.items():
            if found and found not in type_ids and loose(found) in meant:
                self._context.report(NEAR_TYPE_ID, column.span_of(at), found=found, meant=meant[loose(found)])

    def _by_pattern(self) -> dict[tuple[bool, ...], list[int]]:
        """The rows, by which of their keys are not empty."""
        by_pattern: dict[tuple[bool, ...], list[int]] = {}
        for at in self._positions:
            by_pattern.setdefault(tuple([values[at] is not None for values in self._keys]), []).append(at)
        return by_pattern

    def _overlap(self) -> None:
        """A type id that is empty makes no row a wildcard, and nor does a pattern in a key."""
        count, cells = len(self._table.key_columns), self._cells("keys")
        if not any(key.has_empty for key in self._table.keys[:count]):
            return
        by_pattern = self._by_pattern()
        pairs = (pair for pair in combinations(sorted(by_pattern), 2) if pair[0][:count] != pair[1][:count])
        for wide, narrow in islice(pairs, _MOST_PAIRS):
            shared = [values for values, both in zip(self._keys, map(min, wide, narrow), strict=True) if both]
            empty = [own for own, named in zip(cells, wide, strict=False) if not named]
            open_rows = [
                at
                for at in reversed(by_pattern[wide])
                if not any(cell_text(own[at]).strip("*") for own in empty)
            ]
            wildcards = {tuple([values[at] for values in shared]): at for at in open_rows}
            for at in by_pattern[narrow]:
                if (wildcard := wildcards.get(tuple([values[at] for values in shared]))) is not None:
                    self._report(messages.WILDCARD_OVERLAP, wildcard, row=self._sheet.lines[at])
                    return

    def _shares(self, numbers: Sequence[Decimal]) -> None:
        """Only where the rows of one key are surely all that its records take."""
        operators, is_best = self._cells("operator"), self._options.word("match") == "best"
        if (
            not operators
            or len(self._positions) < len(self._sheet.lines)
            or ((len(self._by_pattern()) > 1 or self._table.listed) and not is_best)
        ):
            return
        groups: dict[Hashable, list[int]] = {}
        for at in self._positions:
            groups.setdefault(tuple([values[at] for values in self._keys]), []).append(at)
        for rows in groups.values():
            if all(operators[0][at] == "*" and self._has_no_tests(at) for at in rows):
                total: Decimal = reduce(EXACT.add, [numbers[at] for at in rows])
                if abs(total - ONE) > len(rows) * Decimal("1e-18"):
                    lines = [str(self._sheet.lines[at]) for at in rows[:6]] + ["more"] * (len(rows) > 6)
                    which = f"row{'s' * (len(rows) > 1)} {joined(lines, 'and')}"
                    self._report(messages.SHARES_SUM, rows[0], rows=which, sum=shown(normalize(total)))
