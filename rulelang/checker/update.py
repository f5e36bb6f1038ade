"""The statements that take selectors: `update` and `drop`."""

from collections.abc import Sequence
from itertools import takewhile

from msgspec.structs import replace

from rulelang.checker import expressions, messages, names
from rulelang.checker.context import Context
from rulelang.checker.split import literal_pattern
from rulelang.ir import expressions as ex
from rulelang.ir import statements as st
from rulelang.source import Span
from rulelang.syntax import nodes
from rulelang.values.field_patterns import matches_field, nearly_matches
from rulelang.values.selectors import CONTAINERS, Selector, type_named
from rulelang.values.types import ANY, DROPPED, NULL, TEXT, Type, widest


def check_drop(context: Context, node: nodes.Drop) -> st.Statement:
    site = context.site(node.span)
    plain = [target for target in node.targets if isinstance(target, nodes.Target)]
    selectors = []
    for target in node.targets:
        if isinstance(target, nodes.EveryText):
            context.report(messages.MISPLACED, target.span, what="every text", where="after `update`")
            continue
        selectors.append(selector := _selector(context, target)[0])
        if isinstance(target, nodes.Target):
            names.drop_field(context, target.path, target.span)
        else:
            _retype(context, [selector], DROPPED, target.span)
    if len(plain) == len(node.targets):
        return st.Drop(site, tuple([target.path for target in plain]))
    return st.Update(site, tuple(selectors), context.new_slot(), None)


def check_update(context: Context, node: nodes.Update) -> st.Statement:
    selectors, type, slot = [], NULL, context.new_slot()
    for target in node.targets:
        selector, own = _selector(context, target)
        selectors.append(selector)
        type = widest(type, own)
    context.enter()
    context.define("value", "update", node.span, ex.Local(type, node.span, slot))
    value = expressions.value(context, node.value)
    context.leave()
    if _needs_scalar(value, slot):
        selectors = [replace(each, spreads=each.everywhere) for each in selectors]
    _retype(context, selectors, value.type, node.span)
    return st.Update(context.site(node.span), tuple(selectors), slot, value)


def _needs_scalar(value: ex.Expr, slot: int) -> bool:
    """Whether the expression reads the slot as a type that no list or record can be."""
    slots = {slot}

    def is_it(part: ex.Expr) -> bool:
        return isinstance(part, ex.Local) and part.slot in slots

    for part in ex.walk(value):
        if isinstance(part, ex.Let):  # a function's parameter
            slots.update(own for own, given in zip(part.slots, part.values, strict=True) if is_it(given))
        elif (
            isinstance(part, ex.Convert)
            and is_it(part.operand)
            and part.type.kind not in (*CONTAINERS, "any")
        ):
            return True
    return False


def _selector(context: Context, target: nodes.Selector) -> tuple[Selector, Type]:
    """The selector, and the type of what it names."""
    if isinstance(target, nodes.MatchingFields):
        pattern = literal_pattern(context, target.pattern)
        others = context.other_names.items()
        aliased = [
            name for name, own in others if pattern and any(matches_field(pattern, each) for each in own)
        ]
        return Selector((), pattern, target.everywhere, aliased=frozenset(aliased)), ANY
    if isinstance(target, nodes.EveryText):
        return Selector(every_text=True), TEXT
    holder = tuple(step for step in takewhile(lambda step: step is not None, target.path) if step is not None)
    type = names.read_target(context, nodes.Target(target.span, holder, target.backticks)).type
    if len(holder) < len(target.path) and type.kind not in ("list", "any", "null", "invalid"):
        context.report(
            messages.NO_FIELDS, target.span, operand=f"`{'.'.join(holder)}`", found=type.phrase, parts="items"
        )
    inside = Selector(("", *target.path[len(holder) :]))
    return Selector(target.path), type if len(holder) == len(target.path) else type_named(inside, type)


def _retype(context: Context, selectors: Sequence[Selector], leaf: Type, span: Span) -> None:
    scope = context.scope
    for selector in selectors:
        if selector.pattern and leaf is DROPPED:
            scope.drop_matching(selector.pattern, span)
        for name, state in scope.visible_fields().items():
            type = selector.retyped(name, state.type, leaf)
            if selector.pattern and not selector.names(name) and nearly_matches(selector.pattern, name):
                # The field's heading may be spelled so that it matches.
                type = widest(type or state.type, leaf)
            if type and type != state.type:
                scope.fields[name] = replace(state, type=type, span=span)
