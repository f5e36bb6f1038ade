"""`test` blocks."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from rulelang.checker import expressions, messages
from rulelang.checker.coercion import converted
from rulelang.checker.context import Context
from rulelang.checker.declarations import param_literal
from rulelang.ir import expressions as ex
from rulelang.ir import statements as st
from rulelang.ir.ports import PortPlan
from rulelang.syntax import nodes
from rulelang.values.types import MOMENT, TEXT
from rulelang.wording import listed

FAILURE = "failure"


def check_test(
    context: Context, node: nodes.Test, params: Mapping[str, st.Parameter], plan: PortPlan | None
) -> st.Test:
    """The scope must hold no fields: a test's values are made of literals, params and `now`."""
    now: datetime | None = None
    values: dict[str, Any] = {}
    givens: list[ex.Expr] = []
    expectations: list[st.Expectation] = []
    failures: list[str] = []
    totals = [total.name for total in plan.totals] if plan else []
    for line in node.lines:
        if isinstance(line, nodes.TestNow):
            moment = converted(context, ex.Const(TEXT, line.moment.span, line.moment.value), MOMENT)
            now = moment.value if isinstance(moment, ex.Const) else None
        elif isinstance(line, nodes.TestParam) and line.name.text in params:
            values[line.name.text] = param_literal(
                context, line.name.text, params[line.name.text].type, line.value
            )
        elif isinstance(line, nodes.TestParam):
            context.report_unknown(messages.UNKNOWN_PARAM, line.name.span, line.name.text, params)
        elif isinstance(line, nodes.Given):
            givens.append(expressions.value(context, line.record))
        elif _is_failure(line, [*context.ports.values(), *totals]):
            failures.append(line.detail.value if isinstance(line.detail, nodes.Text) else "")
            if not (plan and plan.ensures):
                cause = "`expect failure` is for an `ensure`, and the rules have none"
                context.report(
                    messages.BAD_TEST, line.span, cause=cause, hint="for a record, write `expect errors`"
                )
        else:
            expectations.append(_expectation(context, line, totals))
    if not (failures or (givens and expectations)):
        cause = "a test needs a `given` record and at least one `expect`"
        context.report(messages.BAD_TEST, node.name.span, cause=cause)
    alone = next((each for each in expectations if each.port in ("errors", "nothing")), None)
    of_records = [each for each in expectations if each.port not in totals]
    if alone and len(of_records) > 1 and (len(givens) < 2 or alone.port == "nothing"):
        cause = f"`expect {alone.port}` stands alone, as a record succeeds or fails whole"
        context.report(messages.BAD_TEST, alone.span, cause=cause)
    return st.Test(
        node.span, node.name.value, now, values, tuple(givens), tuple(expectations), tuple(failures)
    )


def _is_failure(node: nodes.Expect, ports: Sequence[str]) -> bool:
    """A port may have the same name. Its `expect` takes no text."""
    is_bare = node.detail is None and FAILURE not in ports
    return node.port.text == FAILURE and (is_bare or isinstance(node.detail, nodes.Text))


def _expectation(context: Context, node: nodes.Expect, totals: Sequence[str]) -> st.Expectation:
    port, detail = node.port.text, node.detail
    ports = [*context.ports.values(), *totals]
    if port not in (*ports, "errors", "nothing"):
        known = [*ports, "errors", "nothing"]
        context.report_unknown(messages.UNKNOWN_PORT, node.port.span, port, known, names=listed(ports, "and"))
    takes: Any = {"errors": nodes.Text, "nothing": type(None)}.get(port, nodes.RecordLiteral)
    if detail and not isinstance(detail, takes):
        wanted = {"errors": "text that the cause must contain", "nothing": "nothing more"}.get(
            port, "`{ fields }`"
        )
        context.report(messages.BAD_TEST, detail.span, cause=f"`expect {port}` takes {wanted}")
    fields = expressions.value(context, detail) if isinstance(detail, nodes.RecordLiteral) else None
    return st.Expectation(node.span, port, fields, detail.value if isinstance(detail, nodes.Text) else None)
