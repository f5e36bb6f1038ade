"""Typed statements on columns. A route partitions the records, and those that go on are merged again."""

from typing import assert_never

import polars as pl

from rulelang import limits
from rulelang.columnar import fields
from rulelang.columnar.batch_state import BatchState
from rulelang.columnar.choices import ColumnArmSelector
from rulelang.columnar.expressions import ColumnEvaluator
from rulelang.columnar.input_columns import InputColumns
from rulelang.columnar.python_values import lists_of
from rulelang.columnar.rows import Rows, union
from rulelang.columnar.series import TRUE, arange, concat, is_not_null, scatter
from rulelang.columnar.spawn import run_spawn
from rulelang.columnar.split import run_split
from rulelang.columnar.vectors import NULL, Values, concatenated, take
from rulelang.ir import statements as st
from rulelang.values.paths import Path


def run_rules(state: BatchState, input_columns: InputColumns) -> dict[str, list[Rows]]:
    """The records that reach each port, fallback records among them. Raises Unsupported."""
    body = state.plans.program.body
    rows = Rows(
        input_columns, arange(state.start, state.end), is_whole_batch=state.end - state.start == state.size
    )
    if state.plans.of(body, "matches fields", lambda: _matches_fields(body)):
        rows.key_orders = [dict.fromkeys(order) for order in state.source.key_orders()[0]]
    state.collect_source_fallbacks()
    statements = StmtExecutor(state)
    statements.block(body, rows)
    if sum(map(len, state.spawned)) > limits.SPAWNED:
        origin, count = concat(state.spawned).value_counts()
        state.mark_fallback(origin.filter(count > limits.SPAWNED), "too many spawned records")
    return statements.deliveries


def _matches_fields(body: st.Block) -> bool:
    return any(isinstance(each, st.Spawn) and each.pattern for each in st.statements_in(body))


class StmtExecutor:
    """Runs blocks of statements over rows, and collects what is delivered to each port."""

    def __init__(self, state: BatchState) -> None:
        self.deliveries: dict[str, list[Rows]] = {}
        self._state = state

    def block(self, block: st.Block, rows: Rows) -> Rows | None:
        """The records that go on below the block, if any do."""
        for statement in block:
            after = self._statement(statement, rows) if len(rows) else None
            if after is None:
                return None
            rows = after
        return rows

    def _statement(self, statement: st.Statement, rows: Rows) -> Rows | None:
        evaluator = ColumnEvaluator(self._state, rows, statement.site.span.place)
        match statement:
            case st.Assign(write=write):
                fields.write(evaluator, write.path, evaluator.value(write.value))
            case st.Bind(slot=slot, value=value):
                rows[slot] = evaluator.value(value)
            case st.Drop(paths=paths):
                for path in paths:
                    fields.remove(evaluator, path)
            case st.Keep(moves=moves):
                fields.keep(evaluator, moves)
            case st.Rename(old=old, new=new):
                fields.move(evaluator, old, new)
            case st.Require(condition=condition):
                evaluator.mark_fallback(~evaluator.condition(condition))
            case st.Deliver(port=port):
                self.deliveries.setdefault(port, []).append(rows)
                return None
            case st.Discard():
                return None
            case st.Reject():
                evaluator.mark_fallback(TRUE)
                return None
            case st.Route():
                return self._route(statement, rows)
            case st.Case():
                return self._case(statement, evaluator)
            case st.Split():
                run_split(evaluator, statement)
            case st.Spawn():
                return run_spawn(evaluator, statement, self._selector(statement))
            case _:
                assert_never(statement)
        return rows

    def _selector(self, statement: st.Route | st.Case | st.Spawn) -> ColumnArmSelector:
        plans = self._state.plans
        return plans.of(statement, "selector", lambda: ColumnArmSelector(statement, plans.settings))

    def _route(self, route: st.Route, rows: Rows) -> Rows | None:
        pairs, untaken = self._selector(route).matching(self._state, rows)
        branches = [rows.taken(untaken)] if len(untaken) else []
        for (arm,), own in pairs.partition_by("arm", as_dict=True).items():
            taking = rows.taken(own["row"])
            if route.choice.every:
                taking.fork(arm)
            if (going_on := self.block(route.choice.all_arms[arm].body, taking)) is not None:
                branches.append(going_on)
        return union(branches) if branches else None

    def _case(self, case: st.Case, evaluator: ColumnEvaluator) -> Rows:
        rows, selector = evaluator.rows, self._selector(case)
        pairs, _ = selector.matching(self._state, rows)
        by_path: dict[Path, list[tuple[pl.DataFrame, Values]]] = {case.target: []}
        key_orders = []  # arms may write the same new fields in different orders
        for own, _, writes, values in selector.written(self._state, rows, pairs):
            key_orders += [order | dict.fromkeys(w.path[0] for w in writes) for order in rows.key_orders]
            for write, value in zip(writes, values, strict=True):
                by_path.setdefault(write.path, []).append((own, value))
        # With `with` fields inside one record, the order of each arm's own writes shows.
        holders = [path[0] for path in by_path]
        if (
            len(set(holders)) < len(holders)
            and len({id(own) for parts in by_path.values() for own, _ in parts}) > 1
        ):
            evaluator.mark_fallback(TRUE)
        for path, parts in by_path.items():
            _write_case_field(evaluator, case, path, parts or [(pairs, NULL)])
        rows.add_key_orders(key_orders)
        return rows


def _write_case_field(
    evaluator: ColumnEvaluator, case: st.Case, path: Path, parts: list[tuple[pl.DataFrame, Values]]
) -> None:
    """`parts` has the pairs and the values of each group of arms that writes this field."""
    size = len(evaluator.rows)
    written = pl.concat([own for own, _ in parts], rechunk=True)
    value = concatenated([value for _, value in parts], [len(own) for own, _ in parts])
    if case.choice.every:
        written = written.with_row_index().sort("row", "arm")
        if path == case.target:
            fields.write(evaluator, path, lists_of(written["row"], take(value, written["index"]), size))
            return
        written = written.unique("row", keep="last")
        value = take(value, written["index"])
    positions = scatter(written["row"], arange(0, len(written)), size)
    fields.write_some(
        evaluator, path, take(value, positions), TRUE if path == case.target else is_not_null(positions)
    )
