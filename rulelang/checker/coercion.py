"""Making an expression the type that its place needs, with an explicit conversion or a diagnostic."""

from collections.abc import Sequence

from rulelang.checker import messages
from rulelang.checker.context import Context
from rulelang.diagnostics import Edit, Message
from rulelang.ir import expressions as ex
from rulelang.library.declaration import Takes
from rulelang.values.convert import reader
from rulelang.values.errors import EvalError
from rulelang.values.lookup import type_of
from rulelang.values.moments import TIME_ARITHMETIC_HINT
from rulelang.values.patterns import pattern_of
from rulelang.values.types import ANY, BOOLEAN, INVALID, NULL, REGEX, TEXT, Type, common
from rulelang.wording import joined

# Besides `any`: the kinds that are read as each kind, and those that are one already.
_READ_FROM = {
    "number": {"text"},
    "boolean": {"text", "number"},
    "moment": {"text", "number"},
    "date": {"text"},
    "time": {"text", "number"},
    "regex": {"text"},
}
_PART_OF = {"time": {"moment", "date"}}


def coerce(context: Context, expr: ex.Expr, takes: Takes, message: Message, operator: str) -> ex.Expr:
    """The expression as an operand of `operator`."""
    kind = expr.type.kind
    if kind in ("invalid", "null"):
        return expr
    if isinstance(takes, tuple):
        if kind == "any" or any(kind == option.kind for option in takes):
            return expr
    elif takes.kind == "list":
        if kind in ("list", "any"):
            return _as_list(context, expr, takes, message, operator)
    elif kind == takes.kind or kind in _PART_OF.get(takes.kind, ()) or (takes is ANY and kind != "regex"):
        return expr
    elif kind == "any" or kind in _READ_FROM.get(takes.kind, ()):
        return converted(context, expr, takes)
    return mismatch(context, expr, takes, message, operator)


def _as_list(context: Context, expr: ex.Expr, wanted: Type, message: Message, operator: str) -> ex.Expr:
    item, found = wanted.item or ANY, expr.type.item or ANY
    if isinstance(expr, ex.MakeList) and item != ANY:
        items = [coerce(context, each, item, message, operator) for each in expr.items]
        return ex.MakeList(wanted, expr.span, tuple(items))
    if item == ANY and expr.type.kind == "list":  # the conversion only adopts the items
        return ex.Convert(expr.type, expr.span, expr) if found.kind in ("any", "record", "list") else expr
    if found.kind in ("any", "null", "invalid", item.kind) or found.kind in _READ_FROM.get(item.kind, ()):
        return ex.Convert(wanted, expr.span, expr)
    return mismatch(context, expr, wanted, message, operator)


def converted(context: Context, expr: ex.Expr, wanted: Type) -> ex.Expr:
    """The expression read as a type. A literal is read now, so that a bad one never starts a run."""
    if not isinstance(expr, ex.Const) or expr.value is None:
        return ex.Convert(wanted, expr.span, expr)
    try:
        if wanted is REGEX:
            return ex.Const(REGEX, expr.span, pattern_of(reader(TEXT, context.settings)(expr.value)))
        value = reader(wanted, context.literal_settings)(expr.value)
    except EvalError as fault:
        return unreadable(
            context, expr, fault, messages.BAD_REGEX if wanted is REGEX else messages.UNREADABLE
        )
    return ex.Const(type_of(value), expr.span, value)


def unreadable(
    context: Context, literal: ex.Expr, fault: EvalError, message: Message = messages.UNREADABLE
) -> ex.Expr:
    if fault.hint and "--decimal" in fault.hint:
        fault.hint = "numbers in rules have a decimal point and no separators, as in `1234.5`"
    elif fault.hint and "--date-order" in fault.hint:
        fault.hint = 'dates in rules start with the year, as in "2026-03-05"'
    return context.report_fault(message, literal.span, fault)


def mismatch(context: Context, expr: ex.Expr, takes: Takes, message: Message, operator: str) -> ex.Expr:
    if expr.type.kind == "regex":
        return context.report(messages.MISPLACED_REGEX, expr.span, text=expr.span.excerpt())
    options = takes if isinstance(takes, tuple) else (takes,)
    hint, fix, text = None, None, expr.span.excerpt()
    if operator in ("is empty", "is not empty"):
        hint = f"write `{text} {operator.replace('empty', 'null')}`"
    elif options[0] == TEXT and expr.type.kind in ("number", "boolean", "moment", "date"):
        parts = "digits" if expr.type.kind == "number" else "text"
        hint, fix = f"to use its {parts}, write `text({text})`", Edit(expr.span, f"text({expr.span.text})")
        if isinstance(expr, ex.Const) and text[0].isdigit():
            hint, fix = f'put it in quotes: `"{text}"`', Edit(expr.span, f'"{expr.span.text}"')
        if message is messages.OPERAND_TYPE:
            message = messages.TEXT_OPERATOR
    elif operator in ("+", "-") and expr.type.kind in ("moment", "date"):
        hint = TIME_ARITHMETIC_HINT
    elif expr.type.kind == "list" and options[0] == TEXT:
        hint = f"to test its items, write `any item in {text} where ...`"
    return context.report(
        message,
        expr.span,
        operator=operator,
        wanted=joined(["a regex" if option is REGEX else option.phrase for option in options]),
        operand=expr.span.quoted(),
        found=expr.type.phrase,
        label=provenance(context, expr),
        hint=hint,
        fix=fix,
    )


def provenance(context: Context, expr: ex.Expr) -> str | None:
    """Where a field got its type."""
    path = ex.field_path(expr)
    state = path and context.scope.field(path[0])
    if not state or state.span is None:
        return None
    place = (
        f"on line {state.span.line}" if state.span.source is expr.span.source else f"at {state.span.place}"
    )
    return f"{'declared' if state.how == 'declared' else 'written'} as {expr.type.phrase} {place}"


def as_condition(context: Context, expr: ex.Expr) -> ex.Expr:
    kind = expr.type.kind
    if kind in ("boolean", "null", "invalid"):
        return expr
    if kind == "any":
        return converted(context, expr, BOOLEAN)
    text = expr.span.excerpt()
    hint = f"compare it with something, or write `{text} is truthy`"
    if isinstance(expr, ex.Const):
        hint = f"compare a field with it, as in `x {'matches' if kind == 'regex' else '=='} {text}`"
    return context.report(
        messages.NOT_BOOLEAN,
        expr.span,
        operand=expr.span.quoted(),
        found=expr.type.phrase,
        label=provenance(context, expr),
        hint=hint,
    )


def unify(context: Context, options: Sequence[ex.Expr]) -> tuple[Type, list[ex.Expr]]:
    """The one type of the values that a branch may give. Text literals beside dates or moments are read."""
    timed = next((option.type for option in options if option.type.kind in ("moment", "date")), None)
    result, unified = NULL, []
    for option in options:
        if timed and isinstance(option, ex.Const) and option.type == TEXT:
            option = converted(context, option, timed)
        shared = common(result, option.type)
        if shared is None:
            before = {"text": "text"}.get(result.kind, f"{result.kind}s")
            hint = "convert one side, as with `text(...)`, or use `null` for no value"
            found = option.type.phrase
            context.report(
                messages.MIXED_TYPES,
                option.span,
                operand=option.span.quoted(),
                found=found,
                before=before,
                hint=hint,
            )
        result = shared or INVALID
        unified.append(option)
    return result, unified
