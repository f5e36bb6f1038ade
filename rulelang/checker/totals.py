"""The statements `total` and `ensure`, which is a total that is judged."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import cast, get_args

from rulelang.checker import expressions, messages, names
from rulelang.checker.coercion import coerce
from rulelang.checker.context import Context
from rulelang.checker.probes import Ending, Probes
from rulelang.checker.scope import FieldState, Named, Scope
from rulelang.checker.statements import refuse_reserved
from rulelang.ir import expressions as ex
from rulelang.ir.hierarchies import hierarchy_of
from rulelang.ir.ports import Aggregate, AggregateName, Ensure, Total
from rulelang.ir.statements import ERRORS_PORT
from rulelang.library import INTRINSICS, OPERATORS
from rulelang.library.operators import ORDERED
from rulelang.source import Span
from rulelang.syntax import nodes
from rulelang.values.numbers import ZERO
from rulelang.values.types import ANY, BOOLEAN, LIST, NEW_RECORD, NULL, NUMBER, TEXT
from rulelang.wording import listed


def key_of(context: Context, intrinsic: str, span: Span, targets: Sequence[nodes.Target]) -> ex.Expr:
    values = [names.read_target(context, target) for target in targets]
    return ex.Call(TEXT, span, INTRINSICS[intrinsic], tuple(values))


def check_total(
    context: Context,
    node: nodes.Total,
    probes: Probes,
    params: Mapping[str, Named],
    taken: dict[str, nodes.Word],
) -> Total:
    """`taken` has the names of the totals so far, in folded case."""
    name, known = node.name.text, list(context.ports.values())
    refuse_reserved(context, name, node.name.span)
    if name.casefold() in context.ports:
        context.report(
            messages.BAD_PORT,
            node.name.span,
            cause=f"`{name}` is already a port",
            hint="give the total another name",
        )
    elif (first := taken.setdefault(name.casefold(), node.name)) is not node.name:
        context.report_duplicate(node.name.span, f"the total `{name}`", first.span)
    _refuse_unknown(context, node.ports, known)
    if not node.fields and not node.by:
        context.report(
            messages.BAD_PORT,
            node.name.span,
            cause="this total has no fields",
            hint="add one, as in `n = count()`",
        )

    def fields() -> list[tuple[str, ex.Expr]]:
        return [(field.name.text, _field(context, field)) for field in node.fields]

    return _grouped(context, node, name, probes, params, fields)


def check_ensure(
    context: Context, node: nodes.Ensure, probes: Probes, params: Mapping[str, Named], totals: Collection[str]
) -> Ensure:
    """`totals` are their names, in folded case."""
    for port in node.ports:
        if port.text.casefold() in totals:
            hint = "name the ports that it is made from, and repeat its `by`"
            context.report(
                messages.BAD_PORT, port.span, cause=f"`{port.text}` is a total, and no port", hint=hint
            )
    others = [port for port in node.ports if port.text.casefold() not in totals]
    _refuse_unknown(context, others, [*context.ports.values(), ERRORS_PORT])
    calls = [each for each in _aggregates_in(node.condition) if each.function.text not in context.functions]
    beyond = [*node.by, *(call for call in calls if call.arguments)]
    if beyond and any(port.text == ERRORS_PORT for port in node.ports):
        cause = (
            "of `errors`, an `ensure` takes only `count()`, as a record that failed may have no such value"
        )
        context.report(
            messages.BAD_PORT, beyond[0].span, cause=cause, hint="give `errors` an `ensure` of its own"
        )

    def fields() -> list[tuple[str, ex.Expr]]:
        hint = "write `sum({name})` or `count({name} is null)`; to test each record, use `require`"
        condition = _of_group(context, node.condition, expressions.condition, hint)
        return [
            ("", condition),
            *{each.span.excerpt(80): expressions.value(context, each) for each in calls}.items(),
        ]

    total = _grouped(context, node, "", probes, params, fields)
    return Ensure(node.span, total, node.condition.span, node.message.value if node.message else None)


def _refuse_unknown(context: Context, ports: Sequence[nodes.Word], known: Sequence[str]) -> None:
    for port in ports:
        if port.text not in known:
            context.report_unknown(
                messages.UNKNOWN_PORT, port.span, port.text, known, names=listed(known, "and")
            )


def _grouped(
    context: Context,
    node: nodes.Total | nodes.Ensure,
    name: str,
    probes: Probes,
    params: Mapping[str, Named],
    check_fields: Callable[[], list[tuple[str, ex.Expr]]],
) -> Total:
    """`check_fields` is called in the scope of a group."""
    ports = tuple(dict.fromkeys(port.text for port in node.ports))
    endings, scope, by = probes.endings(ports), Scope(), []
    key_slot, _ = probes.add(endings, partial(_group_key, context, node))
    for grouping in node.by:
        slot, type = probes.add(endings, partial(_grouping, context, grouping))
        if isinstance(target := grouping, nodes.ItemGrouping):
            target, type = target.name, type.item or ANY
            if first := scope.fields.get(target.path[0]):
                context.report_duplicate(target.span, target.span.quoted(), first.span or node.span)
        holder = scope.fields[target.path[0]].type if target.path[0] in scope.fields else NEW_RECORD
        scope.fields[target.path[0]] = FieldState(
            holder.with_field(target.path[1:], type), target.span, "written"
        )
        by.append((target.path, slot))
    scope.names = dict(params)
    aggregates = _Aggregates(context, probes, endings)
    outer, context.scope, context.intercept = context.scope, scope, aggregates.of_call
    fields = check_fields()
    context.scope, context.intercept = outer, None
    lists = tuple(at for at, each in enumerate(node.by) if isinstance(each, nodes.ItemGrouping))
    return Total(node.span, name, ports, key_slot, tuple(by), tuple(aggregates.found), tuple(fields), lists)


def _grouping(context: Context, node: nodes.Target | nodes.ItemGrouping) -> ex.Expr:
    if isinstance(node, nodes.Target):
        return names.read_target(context, node)
    return coerce(context, expressions.value(context, node.items), LIST, messages.OPERAND_TYPE, "in")


def _group_key(context: Context, node: nodes.Total | nodes.Ensure) -> ex.Expr:
    """Records are first grouped by their whole lists. That of a hierarchy follows from its node."""
    values = [_grouping(context, each) for each in node.by]
    parts = [ex.children(value)[0] if hierarchy_of(value) else value for value in values]
    return ex.Call(TEXT, node.span, INTRINSICS["group_key"], tuple(parts))


def _field(context: Context, node: nodes.TotalField) -> ex.Expr:
    name, hint = node.name.text, "name it after `by`, or write `sum({name})`, `min(...)` or `max(...)`"
    value = _of_group(context, node.value, expressions.value, hint)
    if (first := context.scope.fields.get(name)) and first.span:
        context.report_duplicate(node.name.span, f"`{name}`", first.span)
    context.scope.fields[name] = FieldState(value.type, node.name.span, "written")
    return value


def _of_group(
    context: Context, node: nodes.Expression, check: Callable[[Context, nodes.Expression], ex.Expr], hint: str
) -> ex.Expr:
    """`hint` is for a field that stands outside the aggregates, and has a place for its `name`."""
    before = len(context.diagnostics)
    value = check(context, node)
    bare = {part.span: part.text for part in _outside_aggregates(node) if isinstance(part, nodes.Name)}
    for at, found in enumerate(context.diagnostics[before:], before):
        if found.code == "unknown-field" and found.span in bare:
            cause = f"a group has no one value of `{bare[found.span]}`"
            fix = hint.format(name=found.span.text)
            context.diagnostics[at] = messages.BAD_PORT.at(found.span, cause=cause, hint=fix)
    if position := next((part for part in ex.walk(value) if isinstance(part, ex.Position)), None):
        context.report(
            messages.MISPLACED,
            position.span,
            what=position.span.excerpt(),
            where="inside `sum`, `min`, `max` or `count`",
        )
    return value


def _is_aggregate(node: nodes.Node) -> bool:
    if not isinstance(node, nodes.Call) or node.function.text not in ("average", *get_args(AggregateName)):
        return False
    return len(node.arguments) == 1 or (node.function.text == "count" and not node.arguments)


def _aggregates_in(node: nodes.Node) -> list[nodes.Call]:
    if isinstance(node, nodes.Call) and _is_aggregate(node):
        return [node]
    return [call for each in nodes.children(node) for call in _aggregates_in(each)]


def _outside_aggregates(node: nodes.Node) -> list[nodes.Node]:
    return (
        []
        if _is_aggregate(node)
        else [node, *(part for each in nodes.children(node) for part in _outside_aggregates(each))]
    )


class _Aggregates:
    """The calls in a total's fields that run across the group."""

    def __init__(self, context: Context, probes: Probes, endings: list[Ending]) -> None:
        self.found: list[Aggregate] = []
        self._context = context
        self._probes = probes
        self._endings = endings
        self._known: dict[str, ex.Local] = {}

    def of_call(self, node: nodes.Path | nodes.Call) -> ex.Expr | None:
        if (
            not isinstance(node, nodes.Call)
            or not _is_aggregate(node)
            or node.function.text in self._context.functions
        ):
            return None
        if node.function.text == "average":
            return self._average(node)
        name = cast(AggregateName, node.function.text)
        if (known := self._known.get(node.span.text)) is None:
            slot, type = self._probes.add(self._endings, partial(self._probe, name, node))
            self.found.append(Aggregate(name, slot))
            known = self._known[node.span.text] = ex.Local(
                type if name in ("min", "max") else NUMBER, node.span, slot
            )
        return ex.Local(known.type, node.span, known.slot)

    def _average(self, node: nodes.Call) -> ex.Expr:
        """The sum over the count of the values that are not null; null if there are none."""

        def number() -> ex.Expr:
            value = expressions.value(self._context, node.arguments[0])
            return coerce(self._context, value, NUMBER, messages.ARGUMENT_TYPE, "average")

        def is_there() -> ex.Expr:
            return ex.Not(BOOLEAN, span, ex.Call(BOOLEAN, span, OPERATORS["is null"], (number(),)))

        span = node.span
        total, count = (
            ex.Local(NUMBER, span, self._probes.add(self._endings, each)[0]) for each in (number, is_there)
        )
        self.found += [Aggregate("sum", total.slot), Aggregate("count", count.slot)]
        has_any = ex.Call(BOOLEAN, span, OPERATORS[">"], (count, ex.Const(NUMBER, span, ZERO)))
        mean = ex.Call(NUMBER, span, OPERATORS["/"], (total, count))
        return ex.If(NUMBER, span, has_any, mean, ex.Const(NULL, span, None))

    def _probe(self, name: AggregateName, node: nodes.Call) -> ex.Expr:
        context = self._context
        if name == "count":
            return (
                expressions.condition(context, node.arguments[0])
                if node.arguments
                else expressions.always(node.span)
            )
        value = expressions.value(context, node.arguments[0])
        if name == "sum":
            self._refuse_copies(value)
            return coerce(context, value, NUMBER, messages.ARGUMENT_TYPE, name)
        value = coerce(context, value, ORDERED, messages.ARGUMENT_TYPE, name)
        type = value.type if value.type.kind in ("number", "moment", "date") else ANY
        return ex.Call(type, value.span, INTRINSICS["ordered"], (value,))

    def _refuse_copies(self, value: ex.Expr) -> None:
        state = self._context.scope.field(value.name) if isinstance(value, ex.Field) else None
        if state and state.copied_at and isinstance(value, ex.Field):
            self._context.report(messages.COPIED_SUM, value.span, name=value.name, line=state.copied_at.line)
