"""The operators that give true or false."""

from collections.abc import Sequence

from rulelang.checker import messages
from rulelang.checker.coercion import coerce, converted, provenance, unreadable
from rulelang.checker.context import Context
from rulelang.checker.ranges import refuse_backwards
from rulelang.diagnostics import Edit
from rulelang.ir import expressions as ex
from rulelang.ir.hierarchies import hierarchy_of
from rulelang.library import ALPHABETICAL, OPERATORS
from rulelang.library.operators import ORDERED
from rulelang.source import Span
from rulelang.syntax import nodes
from rulelang.syntax.words import written_name
from rulelang.values.compare import ALPHABETICAL_HINT
from rulelang.values.convert import as_number, as_time
from rulelang.values.errors import EvalError, NotConvertible
from rulelang.values.lookup import type_of
from rulelang.values.text import nfc
from rulelang.values.types import ANY, BOOLEAN, MOMENT, TEXT, TIME, Type
from rulelang.values.zones import ZONE_HINT
from rulelang.wording import listed

_TESTS = [name[3:] for name in OPERATORS if name.startswith("is ") and not name.startswith("is not ")]
_COMPARABLE = [{"text", kind} for kind in ("number", "boolean", "moment", "date")]
_COMPARABLE += [{"number", "moment"}, {"moment", "date"}]


def comparison(context: Context, node: nodes.Comparison, operands: list[ex.Expr]) -> ex.Expr:
    spelling, span = node.operator.text, node.span
    function = OPERATORS.get(spelling)
    if function is None:
        return _unknown_test(context, node)
    context.mention(node.operator.span, "operator", spelling, BOOLEAN)
    if node.alphabetically:
        if spelling not in ALPHABETICAL:
            return context.report(messages.NO_ALPHABET, span, operator=spelling)
        function = ALPHABETICAL[spelling]
    if node.ignoring_case and not function.folds:
        context.report(messages.NO_CASE, span, operator=spelling)
    subject, last, reported = operands[0], operands[-1], len(context.diagnostics)
    result: ex.Expr
    if function.name == "in" and isinstance(last, ex.MakeList):
        result = any_equal(context, span, subject, last.items, node.ignoring_case)
    else:
        takes = list(function.takes)
        if function.name == "contains" and subject.type == TEXT:
            takes[1] = TEXT
        operands = [_operand(context, spelling, *pair) for pair in zip(operands, takes, strict=True)]
        if function.name == "==":
            operands = list(equatable(context, operands[0], operands[1]))
        elif takes[0] is ORDERED:
            operands = _orderable(context, operands)
        elif function.name in ("in", "contains"):
            item, items = operands if function.name == "in" else operands[::-1]
            _refuse_unrelated(context, item, ex.Const(items.type.item or ANY, items.span, None))
            name, tree = getattr(item, "value", None), hierarchy_of(items)
            if tree and isinstance(name, str) and not node.ignoring_case and nfc(name) not in tree.positions:
                context.report_missing_node(tree, name, item.span)
        result = ex.Call(BOOLEAN, span, function, tuple(operands), node.ignoring_case)
        if len(context.diagnostics) == reported:
            refuse_backwards(context, result)
    if len(context.diagnostics) == reported:
        _warn(context, node, operands)
    return ex.Not(BOOLEAN, span, result) if spelling == function.opposite else result


def _operand(context: Context, spelling: str, operand: ex.Expr, takes: Type | tuple[Type, ...]) -> ex.Expr:
    return coerce(context, operand, takes, messages.OPERAND_TYPE, spelling)


def _unknown_test(context: Context, node: nodes.Comparison) -> ex.Expr:
    whole = node.operator.span
    word = node.operator.text.rpartition(" ")[2]
    span = Span(whole.source, whole.end - len(word), whole.end)
    if word in ("true", "false"):
        hint = f"write `{'!=' if ' not ' in node.operator.text else '=='} {word}`"
        return context.report(messages.UNKNOWN_TEST, span, name=word, hint=hint)
    return context.report_unknown(messages.UNKNOWN_TEST, span, word, _TESTS, names=listed(_TESTS))


def any_equal(
    context: Context, span: Span, subject: ex.Expr, options: Sequence[ex.Expr], ignoring_case: bool = False
) -> ex.Expr:
    """Whether the subject is `==` to one of the options."""
    subject = _operand(context, "in", subject, ANY)
    options = [beside(context, subject, option) for option in options]
    constants = [option for option in options if isinstance(option, ex.Const)]
    if len(constants) == len(options):
        return ex.OneOf(BOOLEAN, span, subject, tuple(constants), ignoring_case)
    items = ex.MakeList(Type("list", ANY), span, tuple(options))
    return ex.Call(BOOLEAN, span, OPERATORS["in"], (subject, items), ignoring_case)


def equatable(context: Context, left: ex.Expr, right: ex.Expr) -> tuple[ex.Expr, ex.Expr]:
    if isinstance(left, ex.Const) and left.type == TEXT:
        return beside(context, right, left), right
    return left, beside(context, left, right)


def beside(context: Context, subject: ex.Expr, other: ex.Expr) -> ex.Expr:
    """The other side of an `==`. A text literal is read as the subject's type now."""
    kind = subject.type.kind
    if kind in ("any", other.type.kind):
        return other
    if isinstance(other, ex.Const) and other.type == TEXT and kind in ("number", "boolean", "moment", "date"):
        if not other.value.strip():  # blank text equals no such value, and must not turn into null
            return other
        other = converted(context, other, TIME if kind in ("moment", "date") else subject.type)
    _refuse_unrelated(context, subject, other)
    return other


def _refuse_unrelated(context: Context, left: ex.Expr, right: ex.Expr) -> None:
    kinds: set[str] = {left.type.kind, right.type.kind}
    span = left.span.to(right.span) if _in_order(left.span, right.span) else right.span
    if kinds == {"moment", "date"} and context.settings.timezone is None:
        context.report(messages.NEEDS_ZONE, span, hint=ZONE_HINT)
    elif len(kinds) > 1 and not kinds & {"any", "null", "invalid"} and kinds not in _COMPARABLE:
        context.report(
            messages.NEVER_COMPARES,
            span,
            left=left.span.quoted(),
            first=left.type.phrase,
            right=right.span.quoted(),
            second=right.type.phrase,
            label=provenance(context, left),
            hint="to look among a list's items, use `in` or `contains`" if "list" in kinds else None,
        )


def _in_order(first: Span, second: Span) -> bool:
    return first.source is second.source and 0 <= second.start - first.end < 20


def _orderable(context: Context, operands: list[ex.Expr]) -> list[ex.Expr]:
    typed = next((each.type for each in operands if each.type.kind in ("number", "moment", "date")), None)
    subject, *bounds = [_ordered_literal(context, operand, typed) for operand in operands]
    for bound in bounds:
        _refuse_unrelated(context, subject, bound)
    return [subject, *bounds]


def _ordered_literal(context: Context, operand: ex.Expr, other: Type | None) -> ex.Expr:
    """A literal as the number, moment or date that order will read it as."""
    if not isinstance(operand, ex.Const):
        return operand
    if operand.type.kind == "number" and other == MOMENT:
        return converted(context, operand, MOMENT)
    if operand.type != TEXT:
        return operand
    readers = (as_time,) if other and other.kind != "number" else (as_number, as_time)
    for read in readers:
        try:
            if (value := read(operand.value, context.literal_settings)) is not None:
                return ex.Const(type_of(value), operand.span, value)
        except NotConvertible:
            continue
        except EvalError as fault:
            return unreadable(context, operand, fault)
    problem = f"is not {other.phrase}" if other else "is not a number, a moment or a date"
    return unreadable(context, operand, EvalError(problem, operand.value, ALPHABETICAL_HINT))


def _warn(context: Context, node: nodes.Comparison, operands: list[ex.Expr]) -> None:
    if not context.in_rules or len(operands) != 2:
        return
    left, right = node.operands
    if isinstance(left, nodes.Literal) and isinstance(right, nodes.Literal):
        name = left.value if isinstance(left.value, str) and left.value else None
        fix = Edit(left.span, written_name(name)) if name else None
        state = context.scope.field(name) if name else None
        is_from_sql = left.span.text[0] == '"' and right.span.text[0] == "'"
        if name and (is_from_sql or (state and state.how == "declared")):
            context.report(messages.QUOTED_FIELD, node.span, name=name, fix=fix, hint=_as_field(name, left))
        elif name or node.span.source.cell is None:  # `1 == 1` is how tables say "always"
            context.report(messages.TWO_LITERALS, node.span, fix=fix, hint=_as_field(name, left))
    elif node.operator.text in ("==", "!="):
        for blank, other, type in ((right, left, operands[0].type), (left, right, operands[1].type)):
            if isinstance(blank, nodes.Text) and not blank.value:
                test = " is " if node.operator.text == "==" else " is not "
                test += "empty" if type.kind in ("text", "any") else "null"
                fix = Edit(node.span, other.span.text + test)
                context.report(messages.EMPTY_TEXT, node.span, text=other.span.excerpt() + test, fix=fix)


def _as_field(name: str | None, literal: nodes.Literal) -> str | None:
    written = written_name(name or literal.span.text)
    if name and written == name:
        return f"if a field is meant, write `{name}` with no quotes"
    is_name = name or literal.span.text.isdigit()
    return f"if a field is meant, put its name in backticks: {written}" if is_name else None
