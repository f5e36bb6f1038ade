"""The `split` statement."""

from typing import Literal

from rulelang.checker import expressions, messages, options
from rulelang.checker.coercion import coerce
from rulelang.checker.context import Context
from rulelang.checker.names import drop_field, write_field, write_target
from rulelang.ir import expressions as ex
from rulelang.ir import statements as st
from rulelang.syntax import nodes
from rulelang.values.paths import Path
from rulelang.values.patterns import Pattern
from rulelang.values.types import INVALID, REGEX, TEXT, list_of


def check_split(context: Context, node: nodes.Split) -> st.Statement:
    by_groups = node.targets is None
    field = expressions.value(context, node.source)
    source = coerce(context, field, TEXT, messages.OPERAND_TYPE, "split")
    separator = _groups(context, node) if by_groups else _separator(context, node)
    for item in node.body.items if node.body else ():
        if not isinstance(item, nodes.Option | nodes.Where):
            word = item.span.excerpt().split()[0]
            context.report(messages.MISPLACED, item.span, what=word, where="in a `case` or a `spawn`")
    block, known = ("split ... matching", options.SPLIT_MATCHING) if by_groups else ("split", options.SPLIT)
    given = options.Options(context, node.body, block, known)
    removed = None
    if given.word("original") == "remove":
        if removed := ex.field_path(field):
            drop_field(context, removed, given.given["original"].span)
        elif field.type is not INVALID:
            given.refuse("original", "`keep` here, as what is split is no field")
    too_many, rest = ("last", None) if by_groups else _too_many(given)
    targets: list[Path] = [target.path for target in node.targets or ()]
    _write(context, [*(node.targets or ()), *([rest] if rest else [])], rest)
    if by_groups and isinstance(separator, Pattern):
        targets = [(name,) for name in separator.group_names]
        for path in targets:
            write_field(context, path, node.pattern.span, TEXT)
    elif by_groups:
        context.scope.open = True  # the groups are unknown, so later names may be among them
    return st.Split(
        context.site(node.span),
        source,
        separator,
        by_groups,
        tuple(targets),
        allow_few=given.word("too few") == "continue",
        too_many=too_many,
        rest=rest.path if rest else None,
        removed=removed,
        trim=given.word("trim") == "true",
    )


def _too_many(given: options.Options) -> tuple[Literal["last", "list", "error"], nodes.Target | None]:
    values = given.given["too many"].values if "too many" in given.given else ()
    if len(values) == 1 and isinstance(values[0], nodes.ListOption):
        return "list", values[0].target
    return "error" if given.word("too many") == "error" else "last", None


def _write(context: Context, targets: list[nodes.Target], rest: nodes.Target | None) -> None:
    seen: dict[Path, nodes.Target] = {}
    for target in targets:
        if (first := seen.setdefault(target.path, target)) is not target:
            context.report_duplicate(target.span, target.span.quoted(), first.span)
        write_target(context, target, list_of(TEXT) if target is rest else TEXT)


def _separator(context: Context, node: nodes.Split) -> Pattern | str:
    separator = expressions.operand(context, node.pattern)
    if not isinstance(separator, ex.Const) or separator.type not in (TEXT, REGEX):
        if separator.type is not INVALID:
            context.report(
                messages.NOT_CONSTANT, separator.span, what="a separator", hint='write "text" or a /regex/'
            )
        return ""
    found: Pattern | str = separator.value
    if found.can_match_nothing() if isinstance(found, Pattern) else not found:
        hint = None if found else "for parts of a fixed width, use `substring`"
        context.report(messages.EMPTY_SEPARATOR, separator.span, hint=hint)
    return found


def literal_pattern(context: Context, node: nodes.Expression) -> Pattern | None:
    """The regex after `matching`."""
    pattern = coerce(context, expressions.operand(context, node), REGEX, messages.OPERAND_TYPE, "matching")
    if isinstance(pattern, ex.Const) and isinstance(pattern.value, Pattern):
        return pattern.value
    if pattern.type is not INVALID:
        context.report(messages.NOT_CONSTANT, node.span, what="the regex after `matching`")
    return None


def _groups(context: Context, node: nodes.Split) -> Pattern | str:
    pattern = literal_pattern(context, node.pattern)
    if pattern and not pattern.group_names:
        context.report(messages.NO_GROUPS, node.pattern.span)
    return pattern or ""
