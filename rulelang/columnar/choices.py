"""Arm selection: the matching arms, as pairs of a record's position (`row`) and an arm's (`arm`)."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property, partial

import polars as pl
from polars import Series

from rulelang.columnar.batch_state import BatchState, check_fan_out
from rulelang.columnar.candidates import NO_PAIRS, Candidates
from rulelang.columnar.expressions import ColumnEvaluator
from rulelang.columnar.parameterize import ArmGroups
from rulelang.columnar.python_values import text_vector, vector_from_python
from rulelang.columnar.rows import Rows
from rulelang.columnar.series import (
    INDEX,
    TRUE,
    arange,
    broadcast,
    concat,
    gathered,
    indexes,
    mask_of,
    scalar,
    where,
)
from rulelang.columnar.table_counts import count_missed
from rulelang.columnar.vectors import Values, Vector, take
from rulelang.interpreter.frame import Counters
from rulelang.ir import expressions as ex
from rulelang.ir import statements as st
from rulelang.ir.tables import LARGE, CellColumn
from rulelang.values.columns import Texts

_PAIRS_AT_ONCE = 200_000
# A pass for each of this many arms is quicker than grouping.
_FEW_ARMS = 16


def _pairs(rows: Series, arm: int) -> pl.DataFrame:
    return pl.DataFrame({"row": rows, "arm": broadcast(scalar(arm, INDEX), len(rows))})


def _add_hits(ids: Series, arms: set[int], counters: Counters, counted: Series | None) -> None:
    ids = ids if counted is None else ids.filter(counted)
    for arm in arms:
        if count := int((ids == arm).sum()):
            counters.hits[arm] = counters.hits.get(arm, 0) + count


def _numbers(numbers: Sequence[int | None] | None, count: int) -> Series:
    """None stands for zeros."""
    return indexes(numbers) if numbers else pl.zeros(count, INDEX, eager=True)


class _Templates:
    """Lists of expressions, and for each arm the number of its own. They may read its cells from slots."""

    def __init__(self, templates: Sequence[tuple[Hashable, Sequence[ex.Expr]]], which: Series) -> None:
        self.expressions = [expressions for _, expressions in templates]
        self.groups = ArmGroups(templates)
        self.which = which


class ColumnArmSelector:
    """Finds the matching arms of a `route`, `case` or `spawn`, and evaluates what they write."""

    def __init__(self, statement: st.Route | st.Case | st.Spawn) -> None:
        self.choice = choice = statement.choice
        self.cause = statement.site.span.place
        table, count = choice.table, len(choice.arms)
        ids = _numbers(table.ids if table else [arm.id for arm in choice.arms], count)
        self._ids = concat([ids, scalar(choice.otherwise.id, INDEX)]) if choice.otherwise else ids
        self._ranks = _numbers(table.ranks if table else [arm.rank for arm in choice.arms], count)

    @cached_property
    def _tests(self) -> list[_Templates]:
        choice, count = self.choice, len(self.choice.arms)
        if choice.table:
            return [
                _Templates(
                    [(None, [each] if each else []) for each in test.templates], _numbers(test.which, count)
                )
                for test in choice.table.tests
            ]
        if all(isinstance(arm.condition, ex.Const) and arm.condition.value for arm in choice.arms):
            return []
        return [_Templates([(None, [arm.condition]) for arm in choice.arms], arange(0, count))]

    @cached_property
    def _writes(self) -> _Templates:
        choice, arms = self.choice, self.choice.templates
        which = arange(0, len(arms))
        if choice.table:
            which = concat([_numbers(choice.table.which_result, len(choice.arms)), which.tail(1)])
        return _Templates(
            [(tuple([w.path for w in arm.writes]), [w.value for w in arm.writes]) for arm in arms], which
        )

    def _evaluators(
        self, state: BatchState, rows: Rows, pairs: pl.DataFrame, templates: _Templates
    ) -> Iterator[tuple[int, pl.DataFrame, ColumnEvaluator]]:
        """For each group of like templates: the first's number, the pairs, and their evaluator."""
        cells = self.choice.table.cells if self.choice.table else {}
        for group, own, members in templates.groups.split(pairs, templates.which):
            parameters, unfit = group.parameters(members)
            evaluator = ColumnEvaluator(state, rows.taken(own["row"]), self.cause, parameters)
            evaluator.mark_fallback(unfit)
            parts = (part for expr in templates.expressions[group.first] for part in ex.walk(expr))
            for slot in {part.slot for part in parts if isinstance(part, ex.Local)} & cells.keys():
                column = cells[slot]
                values, unfit = state.plans.of(column, "cells", partial(_cell_vector, column))
                evaluator.rows[slot] = take(values, own["arm"])
                evaluator.mark_fallback(None if unfit is None else gathered(unfit, own["arm"]))
            yield group.first, own, evaluator

    def matching(self, state: BatchState, rows: Rows) -> tuple[pl.DataFrame, Series]:
        """The pairs, in no order, with those of `else`; and the positions of the records with none."""
        choice, table = self.choice, self.choice.table
        candidates = state.plans.of(self, "candidates", lambda: Candidates(choice, state.plans.settings))
        evaluator = ColumnEvaluator(state, rows, self.cause)
        keys = [evaluator.value(key) for key in choice.keys]
        if keys or candidates.index or (table and choice.tries_all):
            pairs = candidates.matching(evaluator, keys, partial(self._tested, state, rows))
            if choice.is_unique:
                evaluator.mark_fallback(mask_of(pairs["row"].filter(pairs["row"].is_duplicated()), len(rows)))
            pairs = self._best(pairs)
        else:
            pairs = (self._first_of_many if table else self._in_sequence)(state, rows)
        took_all = not choice.every and len(pairs) == len(rows)
        untaken = rows.origins.clear() if took_all else where(~mask_of(pairs["row"], len(rows)))
        if table and table.key_columns and table.step is None and len(untaken):
            count_missed(state, table, rows, keys, untaken)
        if choice.otherwise:
            pairs = pl.concat([pairs, _pairs(untaken, len(choice.arms))], rechunk=True)
            untaken = untaken.clear()
        if not self._ids.null_count():
            origins, ids = gathered(rows.origins, pairs["row"]), gathered(self._ids, pairs["arm"])
            if len(choice.arms) > LARGE:
                state.count_in_bulk(origins, ids)
            elif len(choice.arms) > _FEW_ARMS:
                state.count(origins, "hits", int, ids)
            else:
                state.count_by(origins, partial(_add_hits, ids, set(self._ids)))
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
            evaluator.live, evaluator.is_in_order = left, not self.choice.every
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

    def _tested(self, state: BatchState, rows: Rows, pairs: pl.DataFrame) -> pl.DataFrame:
        for test in self._tests if len(pairs) else ():
            found = [NO_PAIRS]
            for first, own, evaluator in self._evaluators(state, rows, pairs, test):
                conditions = test.expressions[first]
                found.append(own.filter(evaluator.condition(conditions[0])) if conditions else own)
            pairs = pl.concat(found, rechunk=True)
        return pairs

    def _best(self, pairs: pl.DataFrame) -> pl.DataFrame:
        if not self.choice.every:
            is_unique = pairs["row"].n_unique() == len(pairs)
            return pairs if is_unique else pairs.group_by("row").agg(pl.col("arm").min())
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
        for first, own, evaluator in self._evaluators(state, rows, pairs, self._writes):
            arm = self.choice.templates[first]
            evaluator.is_in_order, evaluator.arms = not self.choice.every, (Vector("date", own["arm"]),)
            if not self.choice.table and own["arm"].n_unique() == 1:
                evaluator.cause = self.choice.arm_at(own["arm"][0]).site.span.place
            yield (
                own,
                evaluator.rows,
                list(arm.writes),
                [evaluator.value(write.value) for write in arm.writes],
            )


def _cell_vector(column: CellColumn) -> tuple[tuple[Vector, ...], Series | None]:
    if isinstance(column.values, Texts):
        return (text_vector(column.values),), None
    return vector_from_python(column.values if isinstance(column.values, list) else list(column.values))
