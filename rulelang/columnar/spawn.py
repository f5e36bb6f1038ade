"""`spawn` on columns."""

from collections.abc import Callable

import polars as pl
from polars import Series

from rulelang.columnar import calls, fields, trace
from rulelang.columnar.balance import balanced, in_proportion
from rulelang.columnar.batch_state import BatchState, check_fan_out
from rulelang.columnar.choices import ColumnArmSelector
from rulelang.columnar.expressions import ColumnEvaluator
from rulelang.columnar.python_values import constant, vector_from_python
from rulelang.columnar.rows import IS_EXTRA, Rows, union
from rulelang.columnar.series import (
    INDEX,
    TRUE,
    any_of,
    arange,
    broadcast,
    concat,
    gathered,
    mask_of,
    true,
    where,
)
from rulelang.columnar.sources.base import Unsupported
from rulelang.columnar.vectors import NULL, Values, concatenated, not_null, take, whole
from rulelang.ir import statements as st
from rulelang.values.errors import NearMiss
from rulelang.values.field_patterns import Spellings, matching_fields


def run_spawn(evaluator: ColumnEvaluator, spawn: st.Spawn, selector: ColumnArmSelector) -> Rows:
    state, parents = evaluator.state, evaluator.rows
    state.has_forked, matching = True, _matching(spawn, parents, evaluator.state.source.spellings)
    owners, iterations = _iterations(evaluator, spawn, matching)
    pairs, unmatched = selector.matching(state, iterations) if len(iterations) else (None, owners)
    without_sources = (
        where(~mask_of(owners, len(parents))) if spawn.each or not len(iterations) else owners.clear()
    )
    idle = concat([gathered(iterations.origins, unmatched), gathered(parents.origins, without_sources)])
    if spawn.step:
        _pass_step(evaluator, spawn.step, gathered(owners, unmatched))
    else:
        state.count(idle, "unmatched", lambda: spawn.site.rule)
    if spawn.unmatched == "error":
        state.mark_fallback(idle, evaluator.cause)
    elif spawn.unmatched == "error for an amount" and len(unmatched):
        state.mark_fallback(_with_amounts(iterations.taken(unmatched), spawn, state), evaluator.cause)

    branches, spawning = [], owners.clear()
    if pairs is not None and len(pairs):
        spawning = gathered(owners, pairs["row"])
        state.spawned.append(gathered(parents.origins, spawning))
        branches = _children(
            ColumnEvaluator(state, iterations, evaluator.cause), spawn, selector, pairs, matching
        )
    if spawn.keep_parent or spawn.unmatched == "keep":
        # With no sort key of its own, a parent comes out before its records.
        branches.append(
            parents.copy() if spawn.keep_parent else parents.within(~mask_of(spawning, len(parents)))
        )
        if spawn.keep_parent:
            branches[-1][IS_EXTRA] = constant(True) or NULL
    return union(branches or [parents.taken(owners.clear())])


def _pass_step(evaluator: ColumnEvaluator, step: st.SpawnStep, unmatched: Series) -> None:
    """`unmatched` are the positions of the records that have no row in this step."""
    rows = evaluator.rows
    if step.is_first:
        rows[step.slot] = NULL
    if step.needs_a_row:
        evaluator.mark_fallback(mask_of(unmatched, len(rows)) & ~not_null(rows[step.slot]))


def _with_amounts(sources: Rows, spawn: st.Spawn, state: BatchState) -> Series:
    """The origins of the sources that are neither null nor zero."""
    everyone = broadcast(TRUE, len(sources))
    numbers, failed = calls.as_numbers(sources[spawn.value_slot], state.plans.settings, everyone)
    amounts = [true(part.data != whole(0)) for part in numbers if part.kind == "number"]
    return sources.origins.filter(everyone & any_of([failed, *amounts]))


def _matching(spawn: st.Spawn, rows: Rows, spellings: Spellings) -> list[str]:
    if spawn.pattern is None:
        return []
    try:
        orders = {tuple(matching_fields(spawn.pattern, order, spellings)) for order in rows.key_orders}
    except NearMiss as miss:
        raise Unsupported(miss.problem) from None
    if len(orders) != 1:
        raise Unsupported(f"{spawn.site.span.place}: the records differ in the fields that match")
    return list(orders.pop())


def _iterations(evaluator: ColumnEvaluator, spawn: st.Spawn, matching: list[str]) -> tuple[Series, Rows]:
    """A record for each source of each parent, and the position of that parent."""
    parents, size = evaluator.rows, len(evaluator.rows)
    names = [source.name for source in spawn.sources] + matching
    type_ids = [source.type_id for source in spawn.sources] + matching
    if spawn.each:
        owners, values = evaluator.items(spawn.sources[0].value)
    else:
        check_fan_out(size * len(names))
        each = [evaluator.value(source.value) for source in spawn.sources] + [
            fields.matched(evaluator, name) for name in matching
        ]
        owners = concat([parents.positions()] * len(names)) if names else parents.origins.clear()
        values = concatenated(each, [size] * len(names)) if names else NULL
    iterations = parents.copy() if len(names) == 1 and not spawn.each else parents.taken(owners)
    numbers = arange(0, len(owners))
    iterations.fork((numbers if spawn.each else numbers // size) + 1)
    iterations[spawn.value_slot] = values
    for slot, texts in ((spawn.source_slot, names), (spawn.type_slot, type_ids)):
        iterations[slot] = _by_source(texts, numbers // size)
    return owners, iterations


def _by_source(texts: list[str], sources: Series) -> Values:
    return (
        (constant(texts[0]) or NULL) if len(set(texts)) == 1 else take(vector_from_python(texts)[0], sources)
    )


def _share(
    evaluator: ColumnEvaluator,
    spawn: st.Spawn,
    groups: list[tuple[pl.DataFrame, Rows, list[st.Write], list[Values]]],
    method: Callable[..., Values],
) -> None:
    """Replace the first value of each group with its share of the source."""
    if not groups or (method is balanced and spawn.balance is None):
        return
    sizes, pairs = [len(own) for own, *_ in groups], pl.concat([own for own, *_ in groups])
    shares = concatenated([values[0] for *_, values in groups], sizes)
    shares, start = method(evaluator, pairs, shares, evaluator.rows[spawn.value_slot], spawn.balance), 0
    for size, (*_, values) in zip(sizes, groups, strict=True):
        values[0], start = take(shares, arange(start, start + size)), start + size


def _children(
    evaluator: ColumnEvaluator,
    spawn: st.Spawn,
    selector: ColumnArmSelector,
    pairs: pl.DataFrame,
    matching: list[str],
) -> list[Rows]:
    groups = list(selector.written(evaluator.state, evaluator.rows, pairs))
    if spawn.weighted:  # `else` is always alone, and has an amount in place of a weight
        rows = [group for group in groups if group[0]["arm"][0] < len(spawn.choice.arms)]
        others = [group for group in groups if group[0]["arm"][0] >= len(spawn.choice.arms)]
        _share(evaluator, spawn, rows, in_proportion)
        _share(evaluator, spawn, others, balanced)
    else:
        _share(evaluator, spawn, groups, balanced)
    sources = evaluator.rows[spawn.value_slot]
    if not (spawn.each or spawn.carries) and (is_empty := ~not_null(sources)).any():
        filled = concat(
            own["row"].filter(broadcast(not_null(values[0]), len(own))) for own, *_, values in groups
        )
        size = len(evaluator.rows)
        is_empty = is_empty & mask_of(pairs["row"], size) & ~mask_of(filled, size)
        evaluator.state.count(evaluator.rows.origins.filter(is_empty), "empty", lambda: spawn.site.rule)
    removed = [source.path for source in spawn.sources if source.path] + [(name,) for name in matching]
    for own, children, writes, values in groups:
        children.fork(own["arm"].cast(INDEX))
        if evaluator.state.plans.program.trace:
            trace.note_arms(evaluator.state, spawn, children, own["arm"])
        if spawn.step:
            children[spawn.step.slot] = constant(True) or NULL
        child = ColumnEvaluator(evaluator.state, children, evaluator.cause)
        for path in removed if spawn.remove_sources else ():
            fields.remove(child, path)
        for write, value in zip(writes, values, strict=True):
            fields.write(child, write.path, value)
    return [children for _, children, *_ in groups]
