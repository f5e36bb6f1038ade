"""Typed statements on columns. A route parts the records, and those that go on come together again."""

import polars as pl

from rulelang import limits
from rulelang.columnar import fields
from rulelang.columnar.batch_state import BatchState
from rulelang.columnar.choices import ColumnArmSelector
from rulelang.columnar.expressions import ColumnEvaluator
from rulelang.columnar.input_columns import InputColumns
from rulelang.columnar.python_values import lists_of
from rulelang.columnar.rows import Rows, rejoined
from rulelang.columnar.series import TRUE, arange, concat, is_not_null, scatter
from rulelang.columnar.spawn import run_spawn
from rulelang.columnar.split import run_split
from rulelang.columnar.vectors import NULL, Values, concatenated, take
from rulelang.ir import statements as st
from rulelang.values.paths import Path


def run_rules(work: BatchState, entry: InputColumns) -> dict[str, list[Rows]]:
    """The records that reach each port, hard ones among them. Raises TooMany or Unsupported."""
    body = work.plans.program.body
    rows = Rows(entry, arange(work.start, work.end), is_whole_batch=work.end - work.start == work.size)
    if work.plans.of(body, "matches fields", lambda: _matches_fields(body)):
        rows.key_orders = [dict.fromkeys(order) for order in work.source.key_orders()[0]]
    work.note_hard_in_source()
    statements = StmtExecutor(work)
    statements.block(body, rows)
    if sum(map(len, work.spawned)) > limits.SPAWNED:
        origin, count = concat(work.spawned).value_counts()
        work.mark_fallback(origin.filter(count > limits.SPAWNED), "too many spawned records")
    return statements.deliveries


def _matches_fields(body: st.Block) -> bool:
    return any(isinstance(each, st.Spawn) and each.pattern for each in st.statements_in(body))


class StmtExecutor:
    def __init__(self, work: BatchState) -> None:
        self.deliveries: dict[str, list[Rows]] = {}
        self._work = work

    def block(self, block: st.Block, rows: Rows) -> Rows | None:
        """The records that go on below the block, if any do."""
        for statement in block:
            after = self._statement(statement, rows) if len(rows) else None
            if after is None:
                return None
            rows = after
        return rows

    def _statement(self, statement: st.Statement, rows: Rows) -> Rows | None:
        at = ColumnEvaluator(self._work, rows, statement.site.span.place)
        match statement:
            case st.Assign(write=write):
                fields.write(at, write.path, at.value(write.value))
            case st.Bind(slot=slot, value=value):
                rows[slot] = at.value(value)
            case st.Drop(paths=paths):
                for path in paths:
                    fields.remove(at, path)
            case st.Keep(moves=moves):
                fields.keep(at, moves)
            case st.Rename(old=old, new=new):
                fields.move(at, old, new)
            case st.Require(condition=condition):
                at.mark_fallback(~at.holds(condition))
            case st.Deliver(port=port):
                self.deliveries.setdefault(port, []).append(rows)
                return None
            case st.Discard():
                return None
            case st.Reject():
                at.mark_fallback(TRUE)
                return None
            case st.Route():
                return self._route(statement, rows)
            case st.Case():
                return self._case(statement, at)
            case st.Split():
                run_split(at, statement)
            case st.Spawn():
                return run_spawn(at, statement, self._chooser(statement))
        return rows

    def _chooser(self, statement: st.Route | st.Case | st.Spawn) -> ColumnArmSelector:
        plans = self._work.plans
        return plans.of(statement, "chooser", lambda: ColumnArmSelector(statement, plans.settings))

    def _route(self, route: st.Route, rows: Rows) -> Rows | None:
        pairs, untaken = self._chooser(route).holding(self._work, rows)
        ways = [rows.taken(untaken)] if len(untaken) else []
        for (arm,), own in pairs.partition_by("arm", as_dict=True).items():
            taking = rows.taken(own["row"])
            if route.choice.every:
                taking.fork(arm)
            if (going_on := self.block(route.choice.all_arms[arm].body, taking)) is not None:
                ways.append(going_on)
        return rejoined(ways) if ways else None

    def _case(self, case: st.Case, at: ColumnEvaluator) -> Rows:
        rows, chooser = at.rows, self._chooser(case)
        pairs, _ = chooser.holding(self._work, rows)
        by_path: dict[Path, list[tuple[pl.DataFrame, Values]]] = {case.target: []}
        key_orders = []  # arms may write the same new fields in different orders
        for own, _, writes, values in chooser.written(self._work, rows, pairs):
            key_orders += [order | dict.fromkeys(w.path[0] for w in writes) for order in rows.key_orders]
            for write, value in zip(writes, values, strict=True):
                by_path.setdefault(write.path, []).append((own, value))
        # With `with` fields inside one record, the order of each arm's own writes shows.
        holders = [path[0] for path in by_path]
        if (
            len(set(holders)) < len(holders)
            and len({id(own) for parts in by_path.values() for own, _ in parts}) > 1
        ):
            at.mark_fallback(TRUE)
        for path, parts in by_path.items():
            _write_case_field(at, case, path, parts or [(pairs, NULL)])
        rows.add_key_orders(key_orders)
        return rows


def _write_case_field(
    at: ColumnEvaluator, case: st.Case, path: Path, parts: list[tuple[pl.DataFrame, Values]]
) -> None:
    """`parts` has the pairs and the values of each group of arms that writes this field."""
    size = len(at.rows)
    written = pl.concat([own for own, _ in parts], rechunk=True)
    value = concatenated([value for _, value in parts], [len(own) for own, _ in parts])
    if case.choice.every:
        written = written.with_row_index().sort("row", "arm")
        if path == case.target:
            fields.write(at, path, lists_of(written["row"], take(value, written["index"]), size))
            return
        written = written.unique("row", keep="last")
        value = take(value, written["index"])
    positions = scatter(written["row"], arange(0, len(written)), size)
    fields.write_some(
        at, path, take(value, positions), TRUE if path == case.target else is_not_null(positions)
    )
