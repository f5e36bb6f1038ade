"""Syntax expressions in, typed expressions out. A fault gives the invalid type, which silences others."""

from typing import assert_never

from msgspec.structs import replace

from rulelang import limits
from rulelang.checker import calls, csharp, messages
from rulelang.checker.coercion import as_condition, coerce, unify
from rulelang.checker.comparisons import comparison
from rulelang.checker.context import Context
from rulelang.checker.names import read_member, read_name
from rulelang.ir import expressions as ex
from rulelang.source import Span
from rulelang.syntax import nodes
from rulelang.syntax.parser import TOO_DEEP
from rulelang.values.errors import EvalError
from rulelang.values.lookup import type_of
from rulelang.values.patterns import FLAGS, pattern_of
from rulelang.values.settings import spelled
from rulelang.values.types import (
    ANY,
    BOOLEAN,
    INVALID,
    LIST,
    MOMENT,
    NULL,
    NUMBER,
    REGEX,
    TEXT,
    Type,
    list_of,
    widest,
)


def operand(context: Context, node: nodes.Expression) -> ex.Expr:
    """An expression in a place that may also take a regex."""
    match node:
        case nodes.Name():
            return read_name(context, node)
        case nodes.Text():
            return ex.Const(TEXT, node.span, spelled(node.value, context.literal_settings, context.settings))
        case nodes.Invalid():
            return ex.Const(INVALID, node.span, None)
        case nodes.Literal():
            return ex.Const(type_of(node.value), node.span, node.value)
        case nodes.Regex():
            return _regex(context, node)
        case nodes.Now():
            return ex.Now(MOMENT, node.span)
        case nodes.Path():
            return _path(context, node)
        case nodes.Call():
            return _call(context, node)
        case nodes.Group():
            return _group(context, node)
        case nodes.ListLiteral():
            return _list(context, node)
        case nodes.RecordLiteral():
            return _record(context, node)
        case nodes.Negate():
            return calls.negated(context, node.span, value(context, node.operand))
        case nodes.Arithmetic():
            return _arithmetic(context, node)
        case nodes.Fallback():
            return _fallback(context, node)
        case nodes.Comparison():
            return _comparison(context, node)
        case nodes.Not():
            return ex.Not(BOOLEAN, node.span, condition(context, node.operand))
        case nodes.Logic():
            return _logic(context, node)
        case nodes.Conditional():
            return _conditional(context, node)
        case nodes.Loop():
            return _loop(context, node)
        case _:
            assert_never(node)


def value(context: Context, node: nodes.Expression) -> ex.Expr:
    expr = operand(context, node)
    if expr.type is REGEX:
        return context.report(messages.MISPLACED_REGEX, expr.span, text=expr.span.excerpt())
    return expr


def condition(context: Context, node: nodes.Expression) -> ex.Expr:
    return as_condition(context, operand(context, node))


def plain_value(context: Context, node: nodes.Expression, hint: str) -> ex.Expr:
    """A value in a list of them, where `a or b` and comparisons need parentheses."""
    is_open_logic = isinstance(node, nodes.Logic) and not node.braces
    if (
        is_open_logic
        or isinstance(node, nodes.Comparison)
        or (isinstance(node, nodes.Not) and node.span.text[0] != "!")
    ):
        return context.report(messages.LOOSE_VALUE, node.span, operand=node.span.quoted(), hint=hint)
    return value(context, node)


def always(span: Span) -> ex.Expr:
    return ex.Const(BOOLEAN, span, True)


def _regex(context: Context, node: nodes.Regex) -> ex.Expr:
    if unknown := next((flag for flag in node.flags if flag not in FLAGS), None):
        return context.report(messages.BAD_FLAG, node.span, flag=unknown)
    try:
        return ex.Const(REGEX, node.span, pattern_of(node.source, node.flags))
    except EvalError as fault:
        return context.report(messages.BAD_REGEX, node.span, cause=f"this {fault.problem}")


def _path(context: Context, node: nodes.Path) -> ex.Expr:
    steps = node.steps
    if context.intercept and (special := context.intercept(node)):
        return special
    if refused := csharp.refuse_property(context, node):
        return refused
    if csharp.is_static_call(node):
        assert isinstance(steps[0], nodes.Method)
        arguments = [value(context, argument) for argument in steps[0].arguments]
        result, steps = csharp.static_call(context, node.base, steps[0], arguments), steps[1:]
    else:
        result = value(context, node.base)
    for step in steps:
        if isinstance(step, nodes.Member):
            result = read_member(context, result, step.name, step.span)
        elif isinstance(step, nodes.Index):
            result = _item(context, result, step)
        else:
            result = csharp.method(context, result, step, [value(context, each) for each in step.arguments])
    return result


def _item(context: Context, base: ex.Expr, step: nodes.Index) -> ex.Expr:
    index, span, kind = value(context, step.index), base.span.to(step.span), base.type.kind
    if isinstance(index, ex.Const) and index.type == TEXT and kind != "list":
        return read_member(context, base, index.value, step.span)
    if kind == "invalid":
        return base
    if kind not in ("list", "record", "any", "null"):
        hint = "for a part of a text, use `substring`" if kind == "text" else None
        details = {"operand": base.span.quoted(), "found": base.type.phrase, "parts": "items"}
        return context.report(messages.NO_FIELDS, span, hint=hint, **details)
    takes = {"list": NUMBER, "record": TEXT}.get(kind) or (NUMBER, TEXT)
    return ex.Item(
        base.type.item or ANY, span, base, coerce(context, index, takes, messages.OPERAND_TYPE, "[ ]")
    )


def _call(context: Context, node: nodes.Call) -> ex.Expr:
    if context.intercept and (special := context.intercept(node)):
        return special
    arguments = [operand(context, argument) for argument in node.arguments]
    if node.function.text.startswith("CurrentPeriodValue"):
        return csharp.current_value(context, node, arguments)
    return calls.named_call(context, node.function, node.span, arguments)


def _group(context: Context, node: nodes.Group) -> ex.Expr:
    if len(node.items) != 1:
        return context.report(messages.BARE_LIST, node.span, text=node.span.excerpt().strip("()"))
    return replace(operand(context, node.items[0]), span=node.span)


def _list(context: Context, node: nodes.ListLiteral | nodes.Group) -> ex.Expr:
    items = [value(context, item) for item in node.items]
    item_type = NULL
    for item in items:
        item_type = widest(item_type, item.type)
    built = ex.MakeList(list_of(item_type), node.span, tuple(items))
    return _within_nesting(context, built)


def _record(context: Context, node: nodes.RecordLiteral) -> ex.Expr:
    values: dict[str, ex.Expr] = {}
    for entry in node.entries:
        if first := values.get(entry.key.text):
            context.report_duplicate(entry.key.span, f"`{entry.key.text}`", first.span)
        values[entry.key.text] = value(context, entry.value)
    type = Type("record", fields=tuple([(name, each.type) for name, each in values.items()]), closed=True)
    return _within_nesting(context, ex.MakeRecord(type, node.span, tuple(values), tuple(values.values())))


def _within_nesting(context: Context, built: ex.Expr) -> ex.Expr:
    """Statements such as `set a = [a]` nest a value one level at a time."""
    level = [built.type]
    for _ in range(limits.NESTING + 1):
        inner = [part for each in level for part in (each.item, *dict(each.fields).values()) if part]
        if not (level := list({id(part): part for part in inner}.values())):
            return built
    return context.report(TOO_DEEP, built.span, hint="build a flatter value")


def _arithmetic(context: Context, node: nodes.Arithmetic) -> ex.Expr:
    first = value(context, node.first)
    return calls.arithmetic(context, first, [(term, value(context, term.operand)) for term in node.terms])


def _fallback(context: Context, node: nodes.Fallback) -> ex.Expr:
    if any(isinstance(each, nodes.Arithmetic) for each in node.operands):
        parts = [
            f"({n.span.excerpt()})" if isinstance(n, nodes.Arithmetic) else n.span.excerpt()
            for n in node.operands[:5]
        ]
        context.report(messages.LOOSE_FALLBACK, node.span, text=" ?? ".join(parts))
    type, operands = unify(context, [value(context, each) for each in node.operands])
    return ex.Coalesce(type, node.span, tuple(operands))


def _comparison(context: Context, node: nodes.Comparison) -> ex.Expr:
    last = node.operands[-1]
    if node.operator.text in ("in", "not in") and isinstance(last, nodes.Group):
        subject, items = operand(context, node.operands[0]), _list(context, last)
        if isinstance(items, ex.MakeList) and [item.type.kind for item in items.items] == ["list"]:
            items = items.items[0]
        return comparison(context, node, [subject, items])
    return comparison(context, node, [operand(context, each) for each in node.operands])


def _joins_text(node: nodes.Logic) -> bool:
    """Whether this is SQL's `first || ' ' || last`."""
    kinds = {type(each) for each in node.operands}
    if node.braces or nodes.Text not in kinds or nodes.Comparison in kinds:
        return False
    return "||" in node.span.source.text[node.operands[0].span.end : node.operands[1].span.start]


def _logic(context: Context, node: nodes.Logic) -> ex.Expr:
    if _joins_text(node):
        return context.report(messages.JOINS_TEXT, node.span)
    operands = [condition(context, each) for each in node.operands]
    return ex.Logic(BOOLEAN, node.span, node.operator == "and", tuple(operands))


def _conditional(context: Context, node: nodes.Conditional) -> ex.Expr:
    test = condition(context, node.condition)
    type, (then, otherwise) = unify(context, [value(context, node.then), value(context, node.otherwise)])
    return ex.If(type, node.span, test, then, otherwise)


def _loop(context: Context, node: nodes.Loop) -> ex.Expr:
    items = coerce(context, value(context, node.items), LIST, messages.OPERAND_TYPE, f"{node.keyword} ... in")
    item_type = INVALID if items.type is INVALID else items.type.item or ANY
    slot = context.new_slot()
    context.enter()
    context.define(
        node.variable.text, "item", node.variable.span, ex.Local(item_type, node.variable.span, slot)
    )
    where = condition(context, node.where) if node.where else always(node.span)
    result = value(context, node.result) if node.result else None
    context.leave()
    return ex.Loop(
        list_of(result.type) if result else BOOLEAN, node.span, node.keyword, slot, items, where, result
    )
