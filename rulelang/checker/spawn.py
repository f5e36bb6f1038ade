"""The `spawn` statement."""

from typing import Literal, cast

from msgspec.structs import replace

from rulelang.checker import expressions, messages, options
from rulelang.checker.arms import Writes, arm_condition, choice_of, items_of, refuse_after_else
from rulelang.checker.coercion import coerce
from rulelang.checker.context import Context
from rulelang.checker.names import drop_field, read_target
from rulelang.checker.split import literal_pattern
from rulelang.ir import expressions as ex
from rulelang.ir import statements as st
from rulelang.source import Span
from rulelang.syntax import nodes
from rulelang.values.paths import Path
from rulelang.values.patterns import Pattern
from rulelang.values.types import ANY, INVALID, LIST, NUMBER, TEXT


def check_spawn(context: Context, node: nodes.Spawn) -> st.Statement:
    given = options.Options(context, node.body, "spawn", options.SPAWN_TABLE if node.table else options.SPAWN)
    sources, pattern = _sources(context, node)
    each = isinstance(node.sources, nodes.EachSource)
    value_slot, source_slot, type_slot = context.new_slot(), context.new_slot(), context.new_slot()
    span = node.sources.span
    value: ex.Expr = ex.Convert(NUMBER, span, ex.Local(ANY, span, value_slot))
    if each:
        items = sources[0].value.type
        value = ex.Local(INVALID if items is INVALID else items.item or ANY, span, value_slot)

    context.enter()
    context.define("value", "spawn", span, value)
    context.define("source", "spawn", span, ex.Local(TEXT, span, source_slot))
    writes = Writes(context, node.target, node.body)
    written = items_of(node.body, nodes.ValueArm)
    refuse_after_else(context, written, [not arm.tests for arm in written])
    arms: list[st.Arm] = []
    keys: list[ex.Expr] = []
    table = None
    if node.table:
        from rulelang.checker.table import TableRows, refuse_written_arms

        type_id, type_ids = ex.Local(TEXT, span, type_slot), [source.type_id for source in sources]
        rows = TableRows(context, node.table, given, writes, type_id, value, type_ids)
        written = refuse_written_arms(context, written)
        arms, keys, table = rows.arms(every=True), rows.keys, rows.table
    arms += [_arm(context, arm, writes) for arm in written]
    has_else = not written[-1].tests if written else table is None
    if not written and table is None:
        arms = [st.Arm(None, context.site(node.span), expressions.always(span), writes=writes.of_arm(value))]
    balance = given.places("balance")
    if balance is not None:
        arms = [_as_share(context, arm) for arm in arms]
    arms, types = writes.unified(arms)
    context.leave()

    spawn = st.Spawn(
        context.site(node.span),
        tuple(sources),
        pattern,
        each,
        value_slot,
        source_slot,
        type_slot,
        choice_of(context, arms, has_else, True, keys, table),
        keep_parent=given.word("parent") == "keep",
        remove_sources=given.word("sources") == "remove",
        unmatched=cast(Literal["discard", "keep", "error"], given.word("unmatched")),
        balance=balance,
    )
    parent_goes_on = spawn.keep_parent or spawn.unmatched == "keep"
    children = context.enter() if parent_goes_on else context.scope
    if spawn.remove_sources:
        _remove_sources(context, spawn, given.given["sources"].span)
    writes.bring_into_scope(types, arms, one_always_holds=True)
    if parent_goes_on:
        context.leave()
        context.scope.join([children, context.scope.branch()])
    return spawn


def _sources(context: Context, node: nodes.Spawn) -> tuple[list[st.SpawnSource], Pattern | None]:
    sources = node.sources
    if isinstance(sources, nodes.MatchingSources):
        return [], literal_pattern(context, sources.pattern)
    if isinstance(sources, nodes.EachSource):
        field = expressions.value(context, sources.items)
        path = ex.field_path(field)
        name = ".".join(path) if path else field.span.excerpt()
        return [
            st.SpawnSource(name, name, coerce(context, field, LIST, messages.OPERAND_TYPE, "each"), path)
        ], None
    found: dict[Path, st.SpawnSource] = {}
    for source in sources.fields:
        target, name = source.field, ".".join(source.field.path)
        if first := found.get(target.path):
            context.report(messages.DUPLICATE, target.span, what=f"`{name}`", place=first.value.span.place)
        field = read_target(context, target)
        if field.type.kind == "list":
            hint = f"for a record for each item, write `from each {target.span.text}`"
            details = {"operator": "spawn", "wanted": "a number", "operand": f"`{name}`", "found": "a list"}
            context.report(messages.OPERAND_TYPE, target.span, hint=hint, **details)
        found[target.path] = st.SpawnSource(
            name, source.type_id.text if source.type_id else name, field, target.path
        )
    return list(found.values()), None


def _arm(context: Context, node: nodes.ValueArm, writes: Writes) -> st.Arm:
    id, site = context.new_arm(node.span)
    condition = arm_condition(context, node)
    return st.Arm(
        id, site, condition, writes=writes.of_arm(expressions.value(context, node.value), node.extras)
    )


def _as_share(context: Context, arm: st.Arm) -> st.Arm:
    target, *extras = arm.writes
    share = coerce(context, target.value, NUMBER, messages.OPERAND_TYPE, "balance")
    return arm if share is target.value else replace(arm, writes=(st.Write(target.path, share), *extras))


def _remove_sources(context: Context, spawn: st.Spawn, span: Span) -> None:
    for source in spawn.sources:
        if source.path:
            drop_field(context, source.path, span)
    if spawn.pattern:
        context.scope.drop_matching(spawn.pattern, span)
