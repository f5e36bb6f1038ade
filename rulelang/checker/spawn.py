"""The `spawn` statement."""

from decimal import Decimal
from typing import TYPE_CHECKING, cast

from msgspec.structs import replace

from rulelang.checker import expressions, messages, options
from rulelang.checker.arms import Writes, arm_condition, choice_of, items_of, refuse_after_else
from rulelang.checker.coercion import coerce
from rulelang.checker.context import Context
from rulelang.checker.names import drop_field, read_target
from rulelang.checker.split import literal_pattern
from rulelang.ir import expressions as ex
from rulelang.ir import statements as st
from rulelang.library import FUNCTIONS, INTRINSICS
from rulelang.source import Span
from rulelang.syntax import nodes
from rulelang.values.paths import Path
from rulelang.values.patterns import Pattern
from rulelang.values.types import ANY, INVALID, LIST, NUMBER, TEXT

if TYPE_CHECKING:
    from rulelang.checker.table_columns import TableColumns


def check_spawn(context: Context, node: nodes.Spawn) -> list[st.Statement]:
    given = options.Options(context, node.body, "spawn", options.SPAWN_TABLE if node.table else options.SPAWN)
    if not node.table:
        return [_spawn(context, node, given)]
    from rulelang.checker.steps import steps_of
    from rulelang.checker.table_columns import rule_columns

    columns = rule_columns(context, node.table, given)
    if "steps" not in given.given:
        return [_spawn(context, node, given, columns)]
    # Each step is checked in turn, as it sees the fields that those before it wrote.
    return [_spawn(context, node, given, *step) for step in steps_of(context, node, given, columns)]


def _spawn(
    context: Context,
    node: nodes.Spawn,
    given: options.Options,
    columns: "TableColumns | None" = None,
    number: str | None = None,
    step: st.SpawnStep | None = None,
) -> st.Spawn:
    sources, pattern = _sources(context, node)
    each = isinstance(node.sources, nodes.EachSource)
    value_slot, source_slot, type_slot = context.new_slot(), context.new_slot(), context.new_slot()
    span = node.sources.span
    value: ex.Expr = ex.Convert(NUMBER, span, ex.Local(ANY, span, value_slot))
    if each:
        items = sources[0].value.type
        value = ex.Local(INVALID if items is INVALID else items.item or ANY, span, value_slot)

    elif not _counts_with_value(node) and not (
        sources and all(each.value.type == NUMBER for each in sources)
    ):
        value = ex.Call(ANY, span, INTRINSICS["carried"], (ex.Local(ANY, span, value_slot),))
    context.enter()
    context.define("value", "spawn", span, value)
    context.define("source", "spawn", span, ex.Local(TEXT, span, source_slot))
    writes = Writes(context, node.target, node.body)
    written = items_of(node.body, nodes.ValueArm)
    refuse_after_else(context, written, [not arm.tests for arm in written])
    arms: list[st.Arm] = []
    rows = None
    if columns:
        from rulelang.checker.table import TableRows, refuse_written_arms

        type_id, type_ids = ex.Local(TEXT, span, type_slot), [source.type_id for source in sources]
        rows = TableRows(context, columns, given, writes, True, type_id, value, type_ids, number)
        written = refuse_written_arms(context, written)
        arms = list(rows.results)
    arms += [_arm(context, arm, writes) for arm in written]
    has_else = not written[-1].tests if written else rows is None
    if not written and rows is None:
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
        rows.choice(arms, has_else) if rows else choice_of(arms, has_else, True),
        keep_parent=given.word("parent") == "keep",
        remove_sources=given.word("sources") == "remove",
        unmatched="keep" if step else _unmatched(given),
        balance=balance,
        carries=isinstance(value, ex.Call),
        weighted="weight" in given.given,
        step=step,
    )
    parent_goes_on = spawn.keep_parent or spawn.unmatched == "keep"
    children = context.enter() if parent_goes_on else context.scope
    if spawn.remove_sources:
        _remove_sources(context, spawn, given.given["sources"].span)
    if each or pattern or len(sources) > 1 or spawn.keep_parent or len(spawn.choice.arms) > 1:
        for name in context.probed_fields:
            if state := context.scope.field(name):
                context.scope.fields[name] = replace(state, copied_at=node.span)
    writes.bring_into_scope(types, arms, one_always_holds=True)
    if parent_goes_on:
        context.leave()
        context.scope.join([children, context.scope.branch()])
    return spawn


def _unmatched(given: options.Options) -> st.Unmatched:
    """Shares promise to add up to their source, so by default no amount may be left out."""
    if "unmatched" not in given.given and ("weight" in given.given or "balance" in given.given):
        return "error for an amount"
    return cast(st.Unmatched, given.word("unmatched"))


def _counts_with_value(node: nodes.Spawn) -> bool:
    """Whether the spawn works with amounts, so that a source which is no number is an error."""

    def is_numeric(part: nodes.Node) -> bool:
        if isinstance(part, nodes.Call):
            return part.function.text in FUNCTIONS and FUNCTIONS[part.function.text].takes[:1] == (NUMBER,)
        is_order = isinstance(part, nodes.Comparison) and part.operator.text in (
            "<",
            "<=",
            ">",
            ">=",
            "between",
        )
        return is_order or isinstance(part, nodes.Arithmetic | nodes.Negate)

    def has_value(part: nodes.Node) -> bool:
        return any(isinstance(inner, nodes.Name) and inner.span.text == "value" for inner in nodes.walk(part))

    parts = list(nodes.walk(node.body)) if node.body else []
    results = [part for arm in items_of(node.body, nodes.ValueArm) for part in nodes.walk(arm.value)]
    return (
        node.table is not None
        or any(option.name.text == "balance" for option in items_of(node.body, nodes.Option))
        or any(isinstance(part, nodes.Literal) and isinstance(part.value, Decimal) for part in results)
        or any(is_numeric(part) and has_value(part) for part in parts)
    )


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
            context.report_duplicate(target.span, f"`{name}`", first.value.span)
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
