"""`spawn` on columns."""

import polars as pl
from polars import Series

from rulelang.columnar import fields
from rulelang.columnar.balance import balanced
from rulelang.columnar.batch_state import refuse_too_many
from rulelang.columnar.choices import ColumnArmSelector
from rulelang.columnar.expressions import ColumnEvaluator
from rulelang.columnar.python_values import constant, vector_from_python
from rulelang.columnar.rows import Rows, rejoined
from rulelang.columnar.series import INDEX, arange, concat, gathered, mask_of, where
from rulelang.columnar.sources.base import Unsupported
from rulelang.columnar.vectors import NULL, Values, concatenated, take
from rulelang.ir import statements as st


def run_spawn(at: ColumnEvaluator, spawn: st.Spawn, chooser: ColumnArmSelector) -> Rows:
    work, parents = at.work, at.rows
    matching = _matching(spawn, parents)
    owners, turns = _turns(at, spawn, matching)
    pairs, unmatched = chooser.holding(work, turns) if len(turns) else (None, owners)
    without_turns = where(~mask_of(owners, len(parents))) if spawn.each or not len(turns) else owners.clear()
    idle = concat([gathered(turns.origins, unmatched), gathered(parents.origins, without_turns)])
    work.count(idle, "unmatched", lambda: spawn.site.rule)
    if spawn.unmatched == "error":
        work.mark_fallback(idle, at.cause)

    ways, fruitful = [], owners.clear()
    if pairs is not None and len(pairs):
        fruitful = gathered(owners, pairs["row"])
        work.spawned.append(gathered(parents.origins, fruitful))
        ways = _children(ColumnEvaluator(work, turns, at.cause), spawn, chooser, pairs, matching)
    if spawn.keep_parent or spawn.unmatched == "keep":
        # With no turn of its own, a parent comes out before its records.
        ways.append(parents if spawn.keep_parent else parents.within(~mask_of(fruitful, len(parents))))
    return rejoined(ways or [parents.taken(owners.clear())])


def _matching(spawn: st.Spawn, rows: Rows) -> list[str]:
    if spawn.pattern is None:
        return []
    orders = {tuple([name for name in order if spawn.pattern.search(name)]) for order in rows.key_orders}
    if len(orders) != 1:
        raise Unsupported(f"{spawn.site.span.place}: the records differ in the fields that match")
    return list(orders.pop())


def _turns(at: ColumnEvaluator, spawn: st.Spawn, matching: list[str]) -> tuple[Series, Rows]:
    """A record for each source of each parent, and the position of that parent."""
    parents, size = at.rows, len(at.rows)
    names = [source.name for source in spawn.sources] + matching
    type_ids = [source.type_id for source in spawn.sources] + matching
    if spawn.each:
        owners, values = at.items(spawn.sources[0].value)
    else:
        refuse_too_many(size * len(names))
        each = [at.value(source.value) for source in spawn.sources] + [
            parents["seen", name] for name in matching
        ]
        owners = concat([parents.positions()] * len(names)) if names else parents.origins.clear()
        values = concatenated(each, [size] * len(names)) if names else NULL
    turns = parents.copy() if len(names) == 1 and not spawn.each else parents.taken(owners)
    numbers = arange(0, len(owners))
    turns.fork(numbers + 1)
    turns[spawn.value_slot] = values
    for slot, texts in ((spawn.source_slot, names), (spawn.type_slot, type_ids)):
        turns[slot] = _by_source(texts, numbers // size)
    return owners, turns


def _by_source(texts: list[str], sources: Series) -> Values:
    return (
        (constant(texts[0]) or NULL) if len(set(texts)) == 1 else take(vector_from_python(texts)[0], sources)
    )


def _children(
    at: ColumnEvaluator, spawn: st.Spawn, chooser: ColumnArmSelector, pairs: pl.DataFrame, matching: list[str]
) -> list[Rows]:
    groups = list(chooser.written(at.work, at.rows, pairs))
    if spawn.balance is not None:
        sizes = [len(own) for own, *_ in groups]
        shares = concatenated([values[0] for *_, values in groups], sizes)
        shares = balanced(
            at, pl.concat([own for own, *_ in groups]), shares, at.rows[spawn.value_slot], spawn.balance
        )
        start = 0
        for size, (*_, values) in zip(sizes, groups, strict=True):
            values[0], start = take(shares, arange(start, start + size)), start + size
    removed = [source.path for source in spawn.sources if source.path] + [(name,) for name in matching]
    for own, children, writes, values in groups:
        children.fork(own["arm"].cast(INDEX))
        child = ColumnEvaluator(at.work, children, at.cause)
        for path in removed if spawn.remove_sources else ():
            fields.remove(child, path)
        for write, value in zip(writes, values, strict=True):
            fields.write(child, write.path, value)
    return [children for _, children, *_ in groups]
