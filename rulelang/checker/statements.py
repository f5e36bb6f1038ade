"""Blocks, routes and the simple statements. Types flow through them by way of the scope."""

from collections.abc import Iterable
from typing import assert_never, cast, get_args

from rulelang.checker import expressions, messages, names
from rulelang.checker.arms import choice_of, refuse_after_else
from rulelang.checker.case import check_case
from rulelang.checker.context import Context
from rulelang.checker.scope import Scope
from rulelang.checker.spawn import check_spawn
from rulelang.checker.split import check_split
from rulelang.checker.update import check_drop, check_update
from rulelang.diagnostics import Edit
from rulelang.ir import expressions as ex
from rulelang.ir import statements as st
from rulelang.library import OPERATORS
from rulelang.source import Span
from rulelang.syntax import nodes
from rulelang.values.paths import Path
from rulelang.values.types import BOOLEAN
from rulelang.wording import listed

# What holds for the whole file, wherever at its top level it stands.
Declaration = (
    nodes.Setting | nodes.Input | nodes.Param | nodes.OnError | nodes.Test | nodes.Nulls | nodes.FileOptions
    | nodes.Function | nodes.PortOptions | nodes.Total | nodes.Ensure | nodes.Reconcile | nodes.Hierarchy
)  # fmt: skip
_GoingOn = (
    nodes.Set | nodes.Let | nodes.Drop | nodes.Update | nodes.Keep | nodes.Rename | nodes.Require
    | nodes.Needs | nodes.Case | nodes.Split | nodes.Spawn
)  # fmt: skip

_RESERVED_PORTS = {"errors": 'to send a record there, write `reject "why"`', "nothing": "write `discard`"}


def check_block(context: Context, statements: Iterable[nodes.Statement]) -> tuple[list[st.Statement], bool]:
    """The typed statements, and whether every way through them ends."""
    block: list[st.Statement] = []
    end: Span | None = None
    reported = False
    for statement in statements:
        if end and not reported:
            last = Span(end.source, end.end - 1, end.end)
            context.report(messages.UNREACHABLE, statement.span, line=last.line)
            reported = True
        checked, ends = _statement(context, statement)
        block += checked
        end = end or (statement.span if ends else None)
    return block, end is not None


def _statement(context: Context, node: nodes.Statement) -> tuple[list[st.Statement], bool]:
    site = context.site(node.span)
    match node:
        case nodes.Deliver(port=port):
            return [note_ending(context, st.Deliver(site, note_port(context, port.text, port.span)))], True
        case nodes.Discard():
            return [note_ending(context, st.Discard(site))], True
        case nodes.Reject(message=message):
            return [st.Reject(st.Site(node.span, context.stage, "send"), message.value)], True
        case nodes.Route():
            return _route(context, node)
        case nodes.Stage():
            return _stage(context, node)
    if isinstance(node, Declaration | nodes.Include):
        _refuse_misplaced(context, node)
        return [], False
    return _going_on(context, node, site), False


def _going_on(context: Context, node: _GoingOn, site: st.Site) -> list[st.Statement]:
    match node:
        case nodes.Set(target=target):
            value = expressions.value(context, node.value)
            names.write_target(context, target, value.type)
            return [st.Assign(site, st.Write(target.path, value))]
        case nodes.Let():
            return _let(context, node, site)
        case nodes.Drop():
            return [check_drop(context, node)]
        case nodes.Update():
            return [check_update(context, node)]
        case nodes.Keep():
            return [_keep(context, node, site)]
        case nodes.Rename(old=old, new=new):
            type = names.read_target(context, old).type
            names.drop_field(context, old.path, old.span, new.span.text)
            names.write_target(context, new, type, exact=True)
            return [st.Rename(site, old.path, new.path)]
        case nodes.Require(message=message):
            return [
                st.Require(
                    site, expressions.condition(context, node.condition), message.value if message else None
                )
            ]
        case nodes.Needs(fields=fields):
            return [_needs(context, field) for field in fields]
        case nodes.Case():
            return check_case(context, node)
        case nodes.Split():
            return [check_split(context, node)]
        case nodes.Spawn():
            return check_spawn(context, node)
        case _:
            assert_never(node)


def _refuse_misplaced(context: Context, node: nodes.Statement) -> None:
    where = "at the top level of a file" + (" or a `stage`" if isinstance(node, nodes.OnError) else "")
    what = "on error" if isinstance(node, nodes.OnError) else node.span.excerpt().replace("{", " ").split()[0]
    context.report(messages.MISPLACED, node.span, what=what, where=where)


def note_ending(context: Context, statement: st.Deliver | st.Discard) -> st.Statement:
    """Remember the fields where a record's way ends, as ports and totals are checked against them later."""
    scope = Scope()
    scope.fields = {name: state for name in context.probed_fields if (state := context.scope.field(name))}
    context.endings.append((statement, scope))
    return statement


def refuse_reserved(context: Context, name: str, span: Span) -> bool:
    if name.casefold() in _RESERVED_PORTS:
        context.report(messages.RESERVED_PORT, span, name=name, hint=_RESERVED_PORTS[name.casefold()])
    return name.casefold() in _RESERVED_PORTS


def note_port(context: Context, name: str, span: Span) -> str:
    if (
        not refuse_reserved(context, name, span)
        and (other := context.ports.setdefault(name.casefold(), name)) != name
    ):
        context.report(messages.PORT_CASE, span, name=name, other=other, fix=Edit(span, other))
    return name


def _let(context: Context, node: nodes.Let, site: st.Site) -> list[st.Statement]:
    name, span = node.name.text, node.name.span
    value = expressions.operand(context, node.value)
    if first := context.scope.names.get(name):
        first.used = True
        context.report_duplicate(span, f"the name `{name}`", first.span)
        return []
    if (hidden := context.scope.field(name)) and hidden.how == "declared":
        context.report(messages.HIDDEN_FIELD, span, name=name, meaning="this `let`")
    if isinstance(value, ex.Const):
        context.define(name, "let", span, value)
        return []
    slot = context.new_slot()
    context.define(name, "let", span, ex.Local(value.type, span, slot))
    return [st.Bind(site, slot, value)]


def _keep(context: Context, node: nodes.Keep, site: st.Site) -> st.Statement:
    types = [names.read_target(context, kept.source).type for kept in node.fields]
    context.scope.drop_all(node.span)
    targets: dict[Path, nodes.Target] = {}
    for kept, type in zip(node.fields, types, strict=True):
        target = kept.alias or kept.source
        if (first := targets.setdefault(target.path, target)) is not target:
            context.report_duplicate(target.span, target.span.quoted(), first.span)
        names.write_field(context, target.path, target.span, type, exact=bool(kept.alias))
    return st.Keep(
        site, tuple([(kept.source.path, (kept.alias or kept.source).path) for kept in node.fields])
    )


def _needs(context: Context, node: nodes.Expression) -> st.Statement:
    is_null = ex.Call(BOOLEAN, node.span, OPERATORS["is null"], (expressions.value(context, node),))
    site = st.Site(node.span, context.stage, context.file_policy)
    return st.Require(
        site, ex.Not(BOOLEAN, node.span, is_null), f"{node.span.quoted()} is needed, but it is null"
    )


def policy_of(context: Context, statements: Iterable[nodes.Statement]) -> st.Policy | None:
    """The policy that the one `on error` among these statements names."""
    first, policies = None, get_args(st.Policy)
    for node in statements:
        if not isinstance(node, nodes.OnError):
            continue
        if first:
            context.report_duplicate(node.span, "`on error`", first.span)
        elif node.policy.text not in policies:
            context.report(messages.BAD_SETTING, node.policy.span, name="on error", wanted=listed(policies))
        elif node.form and node.policy.text != "send":
            context.report(
                messages.MISPLACED, node.form.span, what=node.form.text, where="after `on error send`"
            )
        elif node.form and context.stage is not None:
            where = "in the `on error` of the whole file, as all error records have one form"
            context.report(messages.MISPLACED, node.form.span, what=node.form.text, where=where)
        else:
            first = node
    return cast(st.Policy, first.policy.text) if first else None


def _stage(context: Context, node: nodes.Stage) -> tuple[list[st.Statement], bool]:
    outer = context.stage, context.policy
    statements = node.block.statements
    context.stage = node.name.value
    context.policy = policy_of(context, statements) or context.policy
    branch = context.enter()
    block, ends = check_block(context, [each for each in statements if not isinstance(each, nodes.OnError)])
    context.leave()
    context.scope.join([branch])
    context.stage, context.policy = outer
    return block, ends


def _route(context: Context, node: nodes.Route) -> tuple[list[st.Statement], bool]:
    refuse_after_else(context, node.arms, [arm.condition is None for arm in node.arms])
    if not node.arms:
        context.report(messages.NO_ARMS, node.span, what="route")
    arms: list[st.Arm] = []
    going_on: list[Scope] = []
    for arm in node.arms:
        id, site = context.new_arm(arm.span)
        condition = (
            expressions.condition(context, arm.condition) if arm.condition else expressions.always(arm.span)
        )
        branch = context.enter()
        body, ends = check_block(
            context, arm.action.statements if isinstance(arm.action, nodes.Block) else [arm.action]
        )
        context.leave()
        if not ends:
            going_on.append(branch)
            if node.all:
                context.report(messages.OPEN_ARM, arm.span)
        arms.append(st.Arm(id, site, condition, body=tuple(body)))
    has_else = bool(node.arms) and node.arms[-1].condition is None
    if not has_else:
        going_on.append(context.scope.branch())
    context.scope.join(going_on)
    return [st.Route(context.site(node.span), choice_of(arms, has_else, node.all))], not going_on
