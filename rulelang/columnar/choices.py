"""Arm selection: the matching arms, as pairs of a record's position (`row`) and an arm's (`arm`)."""

from collections.abc import Iterator
from functools import cached_property

import polars as pl
from polars import Series

from rulelang.columnar.batch_state import MAX_ROWS, BatchState, check_fan_out
from rulelang.columnar.expressions import ColumnEvaluator
from rulelang.columnar.lookups import SEVERAL, ColumnLookup
from rulelang.columnar.parameterize import ArmGroups
from rulelang.columnar.rows import Rows
from rulelang.columnar.series import (
    INDEX,
    TRUE,
    arange,
    broadcast,
    gathered,
    greatest,
    is_not_null,
    mask_of,
    scalar,
    true,
    where,
)
from rulelang.columnar.texts import cell_text
from rulelang.columnar.vectors import Values, take
from rulelang.ir import statements as st
from rulelang.ir.expressions import Const
from rulelang.ir.keys import KeyIndex
from rulelang.values.settings import Settings

NO_PAIRS = pl.DataFrame(schema={"row": INDEX, "arm": INDEX})
_PAIRS_AT_ONCE = 200_000


def _pairs(rows: Series, arm: int) -> pl.DataFrame:
    return pl.DataFrame({"row": rows, "arm": broadcast(scalar(arm, INDEX), len(rows))})


def _count_unknown_keys(
    evaluator: ColumnEvaluator, key: tuple[int, int], values: Values, numbers: Series
) -> None:
    """Count the texts that no row names, for one key of one table."""
    for part in values:
        if part.kind == "text" and numbers.null_count():
            unknown = is_not_null(part.data) & ~is_not_null(numbers)
            texts = broadcast(part.data, len(evaluator.rows)).filter(unknown)
            evaluator.state.count(
                evaluator.rows.origins.filter(unknown), "stray_keys", lambda text: (*key, text), texts
            )


class ColumnArmSelector:
    """Finds the matching arms of a `route`, `case` or `spawn`, and evaluates what they write."""

    def __init__(self, statement: st.Route | st.Case | st.Spawn, settings: Settings) -> None:
        self.choice = choice = statement.choice
        self.cause = statement.site.span.place
        self._settings = settings
        self._ids = Series([arm.id for arm in choice.all_arms], dtype=INDEX)
        self._ranks = Series([arm.rank for arm in choice.arms], dtype=INDEX)
        self._has_conditions = not all(
            isinstance(arm.condition, Const) and arm.condition.value for arm in choice.arms
        )

    @cached_property
    def _index(self) -> tuple[list[ColumnLookup], list[pl.DataFrame]]:
        """A lookup for each key, and for each pattern of empty keys the numbers of the values of its arms."""
        index = KeyIndex(self.choice, self._settings)
        patterns = []
        for named, filed in index.arms.items():
            rows = [(*numbers, position) for numbers, positions in filed.items() for position in positions]
            columns = zip([*map(str, named), "arm"], zip(*rows, strict=True), strict=True)
            patterns.append(pl.DataFrame({name: Series(values, dtype=INDEX) for name, values in columns}))
        return [ColumnLookup(values, self._settings) for values in index.values], patterns

    @cached_property
    def _conditions(self) -> ArmGroups:
        return ArmGroups([(None, [arm.condition]) for arm in self.choice.arms])

    @cached_property
    def _writes(self) -> ArmGroups:
        return ArmGroups(
            [
                (tuple([w.path for w in arm.writes]), [w.value for w in arm.writes])
                for arm in self.choice.all_arms
            ]
        )

    def matching(self, state: BatchState, rows: Rows) -> tuple[pl.DataFrame, Series]:
        """The pairs, in no order, with those of `else`; and the positions of the records with none."""
        choice, keys = self.choice, None
        if choice.table and not choice.keys and not choice.every:
            pairs = self._first_of_many(state, rows)
        elif choice.keys or choice.table:
            evaluator = ColumnEvaluator(state, rows, self.cause)
            keys = [evaluator.value(key) for key in choice.keys]
            pairs = self._best(self._tested(state, rows, self._candidates(evaluator, keys)))
        else:
            pairs = self._in_sequence(state, rows)
        took_all = not choice.every and len(pairs) == len(rows)
        untaken = rows.origins.clear() if took_all else where(~mask_of(pairs["row"], len(rows)))
        if keys and (table := choice.table) and table.key_columns and len(untaken):
            texts = [cell_text(take(key, untaken), None) for key in keys[: len(table.key_columns)]]
            state.count(
                gathered(rows.origins, untaken),
                "missed_keys",
                lambda *found: (table.id, tuple([t or "" for t in found])),
                *texts,
            )
        if choice.otherwise:
            pairs = pl.concat([pairs, _pairs(untaken, len(choice.arms))], rechunk=True)
            untaken = untaken.clear()
        if not self._ids.null_count():
            state.count(gathered(rows.origins, pairs["row"]), "hits", int, gathered(self._ids, pairs["arm"]))
        return pairs, untaken

    def _in_sequence(self, state: BatchState, rows: Rows) -> pl.DataFrame:
        found, positions = [NO_PAIRS], None
        left = broadcast(TRUE, len(rows))
        for position, arm in enumerate(self.choice.arms):
            if (count := left.sum()) * 4 < len(left):  # few are left, so leave the others behind
                if not count:
                    break
                kept = where(left)
                positions = kept if positions is None else gathered(positions, kept)
                rows, left = rows.taken(kept), left.filter(left)
            evaluator = ColumnEvaluator(state, rows, arm.site.span.place)
            evaluator.live = left
            matches = evaluator.condition(arm.condition) & left
            if matches.any():
                found.append(
                    _pairs(where(matches) if positions is None else positions.filter(matches), position)
                )
                check_fan_out(sum(map(len, found)) if self.choice.every else 0)
            left = left if self.choice.every else left & ~matches
        return pl.concat(found, rechunk=True)

    def _first_of_many(self, state: BatchState, rows: Rows) -> pl.DataFrame:
        """Some arms at a time, each time on the records that none before them took."""
        found, left, start = [NO_PAIRS], rows.positions(), 0
        while len(left) and start < len(self.choice.arms):
            end = min(len(self.choice.arms), start + max(1, _PAIRS_AT_ONCE // len(left)))
            pairs = left.to_frame("row").join(arange(start, end).to_frame("arm"), how="cross")
            found.append(self._best(self._tested(state, rows, pairs)))
            left, start = left.filter(~gathered(mask_of(found[-1]["row"], len(rows)), left)), end
        return pl.concat(found, rechunk=True)

    def _candidates(self, evaluator: ColumnEvaluator, keys: list[Values]) -> pl.DataFrame:
        """The pairs whose keys match: one join for each pattern of empty keys."""
        (lookups, patterns), rows, table = self._index, evaluator.rows, self.choice.table
        numbers = {"row": rows.positions()}
        for key, (lookup, values) in enumerate(zip(lookups, keys, strict=True)):
            numbers[str(key)], undecided = lookup.positions(values, evaluator.live)
            evaluator.mark_fallback(undecided | true(numbers[str(key)] == SEVERAL))
            if table and key < len(table.key_columns):
                _count_unknown_keys(evaluator, (table.id, key), values, numbers[str(key)])
        records, found = pl.DataFrame(numbers), [NO_PAIRS]
        for pattern in patterns:
            named = pattern.columns[:-1]
            check_fan_out(sum(map(len, found)) + self._most_pairs(records, pattern))
            pairs = (
                records.join(pattern, on=named) if named else records.select("row").join(pattern, how="cross")
            )
            found.append(pairs.select("row", "arm"))
        return pl.concat(found, rechunk=True)

    @staticmethod
    def _most_pairs(records: pl.DataFrame, pattern: pl.DataFrame) -> int:
        """Found before a join, which cannot be stopped once it has begun to fill the memory."""
        named = pattern.columns[:-1]
        if not named:
            return len(records) * len(pattern)
        sizes = pattern.group_by(named).len()
        if len(records) * greatest(sizes["len"]) <= MAX_ROWS:
            return 0
        return int(records.join(sizes, on=named)["len"].cast(pl.Int64).sum())

    def _tested(self, state: BatchState, rows: Rows, pairs: pl.DataFrame) -> pl.DataFrame:
        if not self._has_conditions:
            return pairs
        found = [NO_PAIRS]
        for group, own, members in self._conditions.split(pairs):
            parameters, unfit = group.parameters(members)
            evaluator = ColumnEvaluator(state, rows.taken(own["row"]), self.cause, parameters)
            evaluator.mark_fallback(unfit)
            found.append(own.filter(evaluator.condition(self.choice.arms[group.first].condition)))
        return pl.concat(found, rechunk=True)

    def _best(self, pairs: pl.DataFrame) -> pl.DataFrame:
        if not self.choice.every:
            return (
                pairs
                if pairs["row"].n_unique() == len(pairs)
                else pairs.group_by("row").agg(pl.col("arm").min())
            )
        if not self._ranks.max():
            return pairs
        rank = pl.col("rank")
        return (
            pairs.with_columns(rank=gathered(self._ranks, pairs["arm"]))
            .filter(rank == rank.min().over("row"))
            .drop("rank")
        )

    def written(
        self, state: BatchState, rows: Rows, pairs: pl.DataFrame
    ) -> Iterator[tuple[pl.DataFrame, Rows, list[st.Write], list[Values]]]:
        """For each group of like arms: its pairs, their records, its writes and their values."""
        for group, own, members in self._writes.split(pairs):
            arm = self.choice.all_arms[group.first]
            parameters, unfit = group.parameters(members)
            cause = self.cause if self.choice.table or parameters else arm.site.span.place
            evaluator = ColumnEvaluator(state, rows.taken(own["row"]), cause, parameters)
            evaluator.mark_fallback(unfit)
            yield (
                own,
                evaluator.rows,
                list(arm.writes),
                [evaluator.value(write.value) for write in arm.writes],
            )
