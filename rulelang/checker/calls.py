"""Function calls and arithmetic."""

import re
from collections.abc import Sequence

from rulelang import limits
from rulelang.checker import messages
from rulelang.checker.coercion import coerce, unreadable
from rulelang.checker.context import Context, OwnFunction
from rulelang.diagnostics import Edit
from rulelang.ir import expressions as ex
from rulelang.library import FUNCTIONS, INTRINSICS, OPERATORS, Function
from rulelang.library.text import template_parts
from rulelang.source import Span
from rulelang.syntax import nodes
from rulelang.values.errors import EvalError
from rulelang.values.numbers import ZERO, subtract
from rulelang.values.patterns import Pattern
from rulelang.values.shift import CLOCK_MICROSECONDS
from rulelang.values.time_formats import letters_of
from rulelang.values.types import ANY, DATE, INVALID, MOMENT, NULL, NUMBER, TEXT, TIME, list_of
from rulelang.wording import counted

# What people who come from SQL or a spreadsheet reach for.
_ELSEWHERE = {"len": "length", "substr": "substring", "ceiling": "ceil", "split": "pieces", "strip": "trim"}
_ELSEWHERE |= {"str": "text", "string": "text", "lpad": "pad_left", "rpad": "pad_right", "int": "floor"}
_ELSEWHERE |= {"pow": "power", "concatenate": "concat", "value": "number", "regexp_replace": "substitute"}
_ELSEWHERE |= {"avg": "average", "mean": "average", "truncate": "trunc", "rounddown": "trunc"}
_OPERATOR_FOR = dict.fromkeys(("coalesce", "ifnull", "nvl", "isnull"), "write `a ?? b`")
_OPERATOR_FOR |= dict.fromkeys(("if", "iif"), "write `if c then a else b`")
_OPERATOR_FOR |= dict.fromkeys(
    ("vlookup", "xlookup", "hlookup", "lookup"),
    'look it up in a rule table: `case Name using "table.xlsx" { keys: Id  value: Name }`',
)
_TO_TOTAL = "to add up across records, write `total NAME from PORT { spent = sum(amount) }`"
_OPERATOR_FOR |= dict.fromkeys(("sumif", "sumifs", "countif", "countifs", "count"), _TO_TOTAL)
_OPERATOR_FOR |= {
    "today": "write `date(now)`",
    "ifs": "write `case Name { when c then a  else b }`",
    "iferror": "write `try(a) ?? b`",
    "isblank": "write `a is empty`",
    "isnumber": "write `a is number`",
    "left": "write `substring(text, 0, n)`",
    "right": "write `substring(text, -n)`",
    "mid": "write `substring(text, start, n)`, which counts from 0",
    "eomonth": "write `month_end(day)`, or `month_end(day + 1 month)`",
    "edate": "write `day + n months`",
    "datedif": "write `days_between(start, end)`, `months_between` or `years_between`",
    "mod": "write `a % b`",
    "sqrt": "write `power(a, 0.5)`",
}
_LONGEST_NEST = 16
_SCALARS = ("number", "text", "moment", "date")


def named_call(context: Context, name: nodes.Word, span: Span, arguments: list[ex.Expr]) -> ex.Expr:
    if own := context.functions.get(name.text):
        context.mention(name.span, "own function", name.text, own.body.type, own.span)
        if own.hierarchy:
            return call(context, own.hierarchy, span, [_as_node(each) for each in arguments])
        return _expanded(context, own, span, arguments)
    function = FUNCTIONS.get(name.text)
    if function is None and name.text == context.in_function:
        return context.report(messages.RECURSIVE, name.span, name=name.text)
    if function is not None:
        context.mention(name.span, "function", name.text, function.returns)
        return call(context, function, span, arguments)
    lowered = name.text.lower()
    if lowered in _ELSEWHERE:
        meant = _ELSEWHERE[lowered]
        hint, fix = f"did you mean `{meant}`?", Edit(name.span, meant)
        return context.report(messages.UNKNOWN_FUNCTION, name.span, name=name.text, hint=hint, fix=fix)
    if lowered in _OPERATOR_FOR:
        return context.report(
            messages.UNKNOWN_FUNCTION, name.span, name=name.text, hint=_OPERATOR_FOR[lowered]
        )
    known = [*FUNCTIONS, *context.functions]
    # A typo seldom changes the first letter, and another word often differs in little else.
    near = [other for other in known if other[0].lower() == lowered[0]]
    above = "a function can call only those above it" if context.in_function else None
    return context.report_unknown(messages.UNKNOWN_FUNCTION, name.span, name.text, near, hint=above)


def _as_node(code: ex.Expr) -> ex.Expr:
    """Nodes are text, and their codes are often numbers."""
    return ex.Call(TEXT, code.span, FUNCTIONS["text"], (code,)) if code.type.kind == "number" else code


def _miscounted(
    context: Context, callee: Function | OwnFunction, span: Span, wanted: str, found: int
) -> ex.Expr:
    return context.report(
        messages.ARGUMENT_COUNT,
        span,
        name=callee.name,
        wanted=wanted,
        found=found,
        signature=callee.signature,
    )


def _expanded(context: Context, function: OwnFunction, span: Span, arguments: list[ex.Expr]) -> ex.Expr:
    if len(arguments) != len(function.parameters):
        wanted = counted(len(function.parameters), "argument")
        return _miscounted(context, function, span, wanted, len(arguments))
    if function.body.type is INVALID:
        return ex.Const(INVALID, span, None)
    context.expanded += function.size
    if context.expanded > limits.EXPANDED_CALLS:
        most = f"{limits.EXPANDED_CALLS:,} operations"
        return context.report(messages.TOO_LARGE, span, what="the rules up to this call", most=most)
    values = [
        coerce(context, argument, type, messages.ARGUMENT_TYPE, function.name)
        for argument, (_, type, _) in zip(arguments, function.parameters, strict=True)
    ]
    slots = [slot for *_, slot in function.parameters]
    # A later argument may call the same function, which would overwrite the slots of the earlier ones.
    if any(isinstance(part, ex.Let) for value in values[1:] for part in ex.walk(value)):
        held = [ex.Local(value.type, value.span, context.new_slot()) for value in values]
        slots, values = [*(each.slot for each in held), *slots], [*values, *held]
    return ex.Let(function.body.type, span, tuple(slots), tuple(values), function.body, function.name)


def call(context: Context, function: Function, span: Span, arguments: list[ex.Expr]) -> ex.Expr:
    if function.gathers and arguments and (len(arguments) > 1 or arguments[0].type.kind in _SCALARS):
        if len(arguments) == 1 and function.name in ("sum", "min", "max", "average") and context.in_rules:
            context.report(messages.NOT_ACROSS_RECORDS, span, call=span.quoted(), hint=_TO_TOTAL)
        arguments = [ex.MakeList(list_of(ANY), span, tuple(arguments))]
    takes = function.takes * len(arguments) if function.variadic and arguments else function.takes
    if not function.required <= len(arguments) <= len(takes):
        wanted = counted(len(takes), "argument")
        if function.variadic or function.gathers:
            wanted = "at least 1 argument"
        elif function.required < len(takes):
            wanted = f"{function.required} or {wanted}"
        return _miscounted(context, function, span, wanted, len(arguments))
    checked = [
        _checked_literal(
            context,
            function,
            position,
            coerce(context, argument, wanted, messages.ARGUMENT_TYPE, function.name),
        )
        for position, (argument, wanted) in enumerate(zip(arguments, takes, strict=False))
    ]
    if function.name == "try":
        return ex.Try(checked[0].type, span, checked[0])
    if function.name in ("file_name", "row_number"):
        return ex.Position(function.returns, span, "file" if function.name == "file_name" else "row")
    if function.name in ("replace", "substitute"):
        _check_template(context, function, *checked[1:])
    if context.settings.timezone and not context.settings.repeated_hour and _is_local(function, checked):
        checked = list(map(_on_wall_clock, checked))
    if function.takes_now and len(checked) > 1 and getattr(checked[1], "value", "syslog") == "syslog":
        checked.append(ex.Now(MOMENT, span))
    returns = function.returns
    if returns is TIME:
        items = arguments[0].items if isinstance(arguments[0], ex.MakeList) else ()
        types = {item.type for item in items} - {NULL} or {arguments[0].type.item or ANY}
        returns = types.pop() if types in ({DATE}, {MOMENT}) else ANY
    result = ex.Call(returns, span, function, tuple(checked))
    return _folded(context, result) if function.makes_literal else result


def _is_local(function: Function, arguments: list[ex.Expr]) -> bool:
    """Whether the call reads only the day and the time of day of its times."""
    if function.name != "format_time":
        return function.local
    format = getattr(arguments[1], "value", None)
    return isinstance(format, str) and {"z", "Z"}.isdisjoint(letters_of(format))


def _on_wall_clock(argument: ex.Expr) -> ex.Expr:
    if not (isinstance(argument, ex.Convert) and argument.type in (TIME, MOMENT)):
        return argument
    kind = ex.Const(TEXT, argument.span, argument.type.kind)
    return ex.Call(argument.type, argument.span, INTRINSICS["wall_clock"], (argument.operand, kind))


def _check_template(context: Context, function: Function, regex: ex.Expr, template: ex.Expr) -> None:
    pattern, text = getattr(regex, "value", None), getattr(template, "value", None)
    if not (isinstance(pattern, Pattern) and isinstance(text, str)):
        return
    if function.name == "substitute":
        try:
            template_parts(text, pattern)
        except EvalError as fault:
            context.report_fault(messages.ARGUMENT_VALUE, template.span, fault)
    elif pattern.group_count and (found := re.search(r"\$[1-9]|\$\{\w+\}", text)):
        context.report(messages.LITERAL_GROUP, template.span, group=found[0])


def _checked_literal(context: Context, function: Function, position: int, argument: ex.Expr) -> ex.Expr:
    check = function.checks.get(position)
    if check and isinstance(argument, ex.Const) and argument.value is not None:
        try:
            check(argument.value)
        except EvalError as fault:
            return context.report_fault(messages.ARGUMENT_VALUE, argument.span, fault)
    return argument


def _folded(context: Context, conversion: ex.Call) -> ex.Expr:
    """`date("...")` of a literal is a literal, so a bad one is caught now."""
    values = [argument.value for argument in conversion.arguments if isinstance(argument, ex.Const)]
    if len(values) < len(conversion.arguments) or None in values:
        return conversion
    try:
        return ex.Const(
            conversion.type, conversion.span, conversion.function.bound(context.literal_settings)(*values)
        )
    except EvalError as fault:
        return unreadable(context, conversion.arguments[0], fault)


def negated(context: Context, span: Span, operand: ex.Expr) -> ex.Expr:
    number = coerce(context, operand, NUMBER, messages.OPERAND_TYPE, "-")
    if isinstance(number, ex.Const) and number.type == NUMBER and number.value is not None:
        return ex.Const(NUMBER, span, subtract(ZERO, number.value))
    return ex.Call(NUMBER, span, OPERATORS["-"], (ex.Const(NUMBER, span, ZERO), number))


def arithmetic(context: Context, first: ex.Expr, terms: Sequence[tuple[nodes.Term, ex.Expr]]) -> ex.Expr:
    result, steps = first, []
    slot = context.new_slot() if len(terms) > _LONGEST_NEST else None
    for position, (term, operand) in enumerate(terms, 1):
        span = first.span.to(term.span)
        if term.unit:
            result = _shift(context, span, result, term, operand)
        else:
            result = operation(context, term.operator, span, result, operand)
        if slot is not None and position % _LONGEST_NEST == 0:
            steps.append(result)
            result = ex.Local(result.type, span, slot)
    return (
        result
        if slot is None
        else ex.Let(result.type, result.span, (slot,) * len(steps), tuple(steps), result)
    )


def operation(context: Context, operator: str, span: Span, left: ex.Expr, right: ex.Expr) -> ex.Expr:
    return ex.Call(
        NUMBER,
        span,
        OPERATORS[operator],
        (_number(context, operator, left), _number(context, operator, right)),
    )


def _number(context: Context, operator: str, operand: ex.Expr) -> ex.Expr:
    if operand.type is NUMBER:
        return operand
    before = len(context.diagnostics)
    number = coerce(context, operand, NUMBER, messages.OPERAND_TYPE, operator)
    if operator == "+" and operand.type == TEXT and len(context.diagnostics) > before:
        cause = context.diagnostics.pop().message
        context.report(
            messages.UNREADABLE, operand.span, cause=cause, hint="`+` never joins text: use `concat(a, b)`"
        )
    return number


def _shift(context: Context, span: Span, start: ex.Expr, term: nodes.Term, count: ex.Expr) -> ex.Expr:
    written = f"{term.operator} ... {term.unit}"
    start = coerce(context, start, TIME, messages.OPERAND_TYPE, written)
    count = coerce(context, count, NUMBER, messages.OPERAND_TYPE, written)
    if start.type == DATE and term.unit in CLOCK_MICROSECONDS:
        return context.report(
            messages.NO_CLOCK, span, operand=start.span.quoted(), unit=term.unit, text=start.span.excerpt()
        )
    literal = count.value if isinstance(count, ex.Const) else None
    if term.unit not in CLOCK_MICROSECONDS and literal and literal != literal.to_integral_value():
        fault = EvalError(f"is not a whole number of {term.unit}", literal)
        return context.report_fault(messages.ARGUMENT_VALUE, count.span, fault)
    if term.operator == "-":
        count = negated(context, count.span, count)
    arguments = (start, count, ex.Const(TEXT, term.span, term.unit))
    return ex.Call(ANY if start.type == TIME else start.type, span, OPERATORS["shift"], arguments)
