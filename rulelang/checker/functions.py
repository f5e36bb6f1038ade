"""Functions of one's own. A body is checked once, and each call becomes a `Let` around it."""

from collections.abc import Iterable, Mapping

from rulelang import limits
from rulelang.checker import expressions, messages
from rulelang.checker.context import Context, OwnFunction
from rulelang.checker.declarations import declared_type
from rulelang.checker.scope import Named, Scope
from rulelang.ir import expressions as ex
from rulelang.syntax import nodes
from rulelang.values.types import ANY


def declare_functions(
    context: Context, written: Iterable[nodes.Function], params: Mapping[str, Named]
) -> None:
    outer = context.scope
    for node in written:
        name, span = node.name.text, node.name.span
        context.scope, context.in_function = Scope(), name
        context.scope.names = dict(params)
        parameters = {}
        for each in node.parameters:
            word, type = each.name, declared_type(context, each.type) if each.type else ANY
            if word.text in parameters:
                context.report_duplicate(word.span, f"the parameter `{word.text}`", span)
            parameters[word.text] = word.text, type, (slot := context.new_slot())
            context.define(word.text, "parameter", word.span, ex.Local(type, word.span, slot))
        before, body = context.expanded, expressions.value(context, node.body)
        size = context.expanded - before + sum(1 for _ in nodes.walk(node.body))
        if size > limits.EXPANDED_CALL or ex.depth(body) > limits.NESTING:
            most = f"{limits.EXPANDED_CALL:,} operations or {limits.NESTING} levels"
            body, size = context.report(messages.TOO_LARGE, span, what=f"`{name}`", most=most), 0
        context.expanded = before
        if first := context.functions.get(name):
            context.report_duplicate(span, f"the function `{name}`", first.span)
        else:
            context.functions[name] = OwnFunction(node.span, name, tuple(parameters.values()), body, size)
        context.mention(span, "own function", name, body.type, span)
    context.scope, context.in_function = outer, None
