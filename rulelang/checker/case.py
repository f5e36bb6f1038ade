"""The `case` statement."""

from collections.abc import Hashable

from rulelang.checker import expressions, messages, options
from rulelang.checker.arms import Writes, arm_condition, choice_of, items_of, refuse_after_else
from rulelang.checker.comparisons import any_equal
from rulelang.checker.context import Context
from rulelang.ir import expressions as ex
from rulelang.ir import statements as st
from rulelang.source import Span
from rulelang.syntax import nodes
from rulelang.values.text import nfc
from rulelang.values.types import INVALID, list_of


def check_case(context: Context, node: nodes.Case) -> list[st.Statement]:
    site = context.site(node.span)
    written = items_of(node.body, nodes.ValueArm)
    refuse_after_else(context, written, [not arm.tests for arm in written])
    given = options.Options(context, node.body, "case", options.CASE_TABLE if node.table else {})
    if not written and not node.table:
        context.report(messages.NO_ARMS, node.span, what="case")
    statements: list[st.Statement] = []
    subject = None
    if node.subject and node.table:
        hint = "name what to compare under `keys:`, as in `keys: Region = upper(area)`"
        context.report(messages.MISPLACED, node.subject.span, what="on", where="to written arms", hint=hint)
    elif node.subject:
        value = expressions.value(context, node.subject)
        subject = ex.Local(value.type, value.span, context.new_slot())
        statements.append(st.Bind(site, subject.slot, value))
    writes = Writes(context, node.target, node.body)
    taken: dict[Hashable, Span] | None = None if node.all else {}
    arms: list[st.Arm] = []
    keys: list[ex.Expr] = [subject] if subject else []
    rows = None
    if node.table:
        from rulelang.checker.table import TableRows, refuse_written_arms
        from rulelang.checker.table_columns import rule_columns

        rows = TableRows(context, rule_columns(context, node.table, given), given, writes, node.all)
        written = refuse_written_arms(context, written)
        arms = rows.results
    arms, types = writes.unified(arms + [_arm(context, arm, subject, writes, taken) for arm in written])
    has_else = bool(written) and not written[-1].tests
    if node.all:
        types[node.target.path] = list_of(types[node.target.path])
    writes.bring_into_scope(types, arms, has_else)
    choice = rows.choice(arms, has_else) if rows else choice_of(arms, has_else, node.all, keys)
    must_match = rows is not None and given.word("unmatched") == "error"
    return [*statements, st.Case(site, node.target.path, types[node.target.path], choice, must_match)]


def _arm(
    context: Context,
    node: nodes.ValueArm,
    subject: ex.Expr | None,
    writes: Writes,
    taken: dict[Hashable, Span] | None,
) -> st.Arm:
    id, site = context.new_arm(node.span)
    keys: tuple[tuple[ex.Const, ...] | None, ...] = ()
    if subject is None or not node.tests:
        condition = arm_condition(context, node)
    else:
        hint = "after `case ... on`, separate the values with commas; for conditions, leave out `on`"
        values = [expressions.plain_value(context, test, hint) for test in node.tests]
        condition, keys = any_equal(context, values[0].span.to(values[-1].span), subject, values), (None,)
        if isinstance(condition, ex.OneOf):
            _warn_of_repeats(context, condition.constants, {} if taken is None else taken)
            keys = (condition.constants,)
            condition = expressions.always(node.span)
    return st.Arm(
        id, site, condition, keys, writes.of_arm(expressions.value(context, node.value), node.extras)
    )


def _warn_of_repeats(context: Context, constants: tuple[ex.Const, ...], taken: dict[Hashable, Span]) -> None:
    for constant in constants:
        value = constant.value
        key = (constant.type.kind, nfc(value) if isinstance(value, str) else value)
        first = taken.setdefault(key, constant.span)
        if first is not constant.span and constant.type is not INVALID:
            context.report(
                messages.REPEATED_VALUE, constant.span, operand=constant.span.quoted(), line=first.line
            )
