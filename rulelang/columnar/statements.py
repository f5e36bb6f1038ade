"""Typed statements on columns. A route partitions the records, and those that go on are merged again."""

from typing import assert_never

import polars as pl

from rulelang import limits
from rulelang.columnar import calls, fields, trace
from rulelang.columnar.batch_state import BatchState
from rulelang.columnar.choices import ColumnArmSelector
from rulelang.columnar.expressions import ColumnEvaluator
from rulelang.columnar.input_columns import InputColumns
from rulelang.columnar.python_values import lists_of
from rulelang.columnar.rows import IS_EXTRA, Rows, union
from rulelang.columnar.series import INDEX, TRUE, arange, concat, is_not_null, mask_of, scatter
from rulelang.columnar.spawn import run_spawn
from rulelang.columnar.split import run_split
from rulelang.columnar.update import run_drop, run_update
from rulelang.columnar.vectors import NULL, Values, Vector, concatenated, take
from rulelang.interpreter.choices import shown_subjects
from rulelang.interpreter.statements import shown_paths
from rulelang.ir import statements as st
from rulelang.values.paths import Path


def run_rules(state: BatchState, input_columns: InputColumns) -> dict[str | None, list[Rows]]:
    """The records that reach each port or, under None, a `discard`.

    Those that fail or fall back are among them. Raises Unsupported.
    """
    body = state.plans.program.body
    rows = Rows(input_columns, arange(state.start, state.end), state.is_whole)
    rows[IS_EXTRA] = NULL
    if state.plans.of(body, "matches fields", lambda: _matches_fields(body)):
        rows.key_orders = [dict.fromkeys(order) for order in state.source.key_orders()[0]]
    state.collect_source_fallbacks()
    input_columns.mark_failures(state)
    statements = StmtExecutor(state)
    statements.block(body, rows)
    if sum(map(len, state.spawned)) > limits.SPAWNED:
        origin, count = concat(state.spawned).value_counts()
        state.mark_fallback(origin.filter(count > limits.SPAWNED), "too many spawned records")
    return statements.deliveries


def _matches_fields(body: st.Block) -> bool:
    return any(
        not all(selector.path for selector in each.selectors) if isinstance(each, st.Update) else each.pattern
        for each in st.statements_in(body)
        if isinstance(each, st.Update | st.Spawn)
    )


class StmtExecutor:
    """Runs blocks of statements over rows, and collects what is delivered to each port."""

    def __init__(self, state: BatchState) -> None:
        self.deliveries: dict[str | None, list[Rows]] = {}
        self._state = state
        self._trace = state.plans.program.trace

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
        evaluator.is_in_order = not isinstance(statement, st.Update | st.Spawn)
        match statement:
            case st.Assign(write=write):
                fields.write(evaluator, write.path, evaluator.value(write.value))
            case st.Bind(slot=slot, value=value):
                rows[slot] = evaluator.value(value)
            case st.Drop():
                run_drop(evaluator, statement)
            case st.Update():
                run_update(evaluator, statement)
            case st.Keep(moves=moves):
                fields.keep(evaluator, moves)
            case st.Rename(old=old, new=new):
                fields.move(evaluator, old, new)
            case st.Require():
                _require(evaluator, statement)
            case st.Deliver() | st.Discard():
                for slot, probe in statement.probes:
                    rows[slot] = evaluator.value(probe)
                if self._trace and isinstance(statement, st.Deliver):
                    trace.write_trace(self._state, rows, self._trace)
                self.deliveries.setdefault(
                    statement.port if isinstance(statement, st.Deliver) else None, []
                ).append(rows)
                return None
            case st.Reject():
                evaluator.mark_failed(TRUE, [])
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
        return plans.of(statement, "selector", lambda: ColumnArmSelector(statement))

    def _route(self, route: st.Route, rows: Rows) -> Rows | None:
        pairs, untaken = self._selector(route).matching(self._state, rows)
        branches = [rows.taken(untaken)] if len(untaken) else []
        if route.choice.every:
            self._state.has_forked = True
            pairs = pairs.with_columns(is_later=pl.col("arm") > pl.col("arm").min().over("row"))
        for (arm,), own in pairs.partition_by("arm", as_dict=True).items():
            taking = rows.taken(own["row"])
            if self._trace:
                trace.note_arm(self._state, route, taking, arm)
            if route.choice.every:
                taking.fork(own["arm"].cast(INDEX))
                taking[IS_EXTRA] = (Vector("boolean", own["is_later"] | calls.mask(taking[IS_EXTRA])),)
            if (going_on := self.block(route.choice.arm_at(arm).body, taking)) is not None:
                branches.append(going_on)
        return union(branches) if branches else None

    def _case(self, case: st.Case, evaluator: ColumnEvaluator) -> Rows:
        rows, selector = evaluator.rows, self._selector(case)
        pairs, untaken = selector.matching(self._state, rows)
        if case.must_match and len(untaken):
            with evaluator.only_for(mask_of(untaken, len(rows))):
                evaluator.is_in_order = False  # the message leaves out a value that fails
                subjects = [evaluator.value(each) for each in shown_subjects(case.choice).values()]
                evaluator.is_in_order = not case.choice.every
                evaluator.mark_failed(TRUE, subjects)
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
        if self._trace:
            trace.note_pairs(self._state, case, rows, pairs)
        return rows


def _require(evaluator: ColumnEvaluator, require: st.Require) -> None:
    if not (failing := ~evaluator.condition(require.condition)).any():
        return
    paths = shown_paths(require)
    if any(len(path) > 1 for path in paths):
        evaluator.mark_fallback(failing)
        return
    # The message shows a field as it came, unless it is declared or written.
    values = [evaluator.rows["seen", name] for (name,) in paths]
    is_exact = evaluator.state.source.has_cells or evaluator.state.source.is_json
    evaluator.mark_failed(
        failing, values, shows_witness=len(paths) == 1 and is_exact and not values[0][0].objects
    )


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
