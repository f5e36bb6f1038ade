"""What holds for a whole file, wherever at its top level it stands: settings, `input` and params."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import asdict, replace

from rulelang.checker import expressions, messages
from rulelang.checker.context import Context
from rulelang.checker.scope import FieldState
from rulelang.diagnostics import Diagnostic, Edit
from rulelang.ir import expressions as ex
from rulelang.ir import statements as st
from rulelang.source import Span
from rulelang.syntax import nodes
from rulelang.values.convert import reader
from rulelang.values.errors import EvalError
from rulelang.values.json_text import describe
from rulelang.values.paths import Path
from rulelang.values.settings import Settings, setting_fault, spelled
from rulelang.values.text import SPACES
from rulelang.values.time_formats import check_readable
from rulelang.values.types import INVALID, NAMED, NEW_RECORD, TEXT, Type, list_of
from rulelang.wording import listed

_ELSEWHERE = dict.fromkeys(("int", "integer", "float", "decimal", "double", "numeric"), "number")
_ELSEWHERE |= dict.fromkeys(("string", "str", "varchar"), "text")
_ELSEWHERE |= {
    "bool": "boolean",
    "datetime": "moment",
    "timestamp": "moment",
    "object": "record",
    "array": "list",
}


def settle_settings(context: Context, written: Iterable[nodes.Setting], nulls: Iterable[nodes.Nulls]) -> None:
    """The file's settings, under those that the run gave."""
    found: dict[str, nodes.Setting] = {}
    for node in written:
        name = node.name.replace(" ", "_")
        if wanted := setting_fault(name, node.value.value):
            context.report(messages.BAD_SETTING, node.value.span, name=node.name, wanted=wanted)
            if name == "timezone":  # so that the rules are not also told that they have none
                found.setdefault(name, nodes.Setting(node.span, name, nodes.Text(node.span, "UTC")))
            continue
        first = found.setdefault(name, node)
        agrees = first.value.value == node.value.value and first.span.source is not node.span.source
        if first is not node and not agrees:
            context.report_duplicate(node.span, f"`{node.name}`", first.span)
    given = {name: value for name, value in asdict(context.settings).items() if value is not None}
    stated: dict[str, Any] = {name: node.value.value for name, node in found.items()}
    stated["nulls"] = tuple(text.value.strip(SPACES) for node in nulls for text in node.texts) or None
    context.settings = Settings(**stated | given)
    context.literal_settings = context.settings.for_literals()


def declared_type(context: Context, node: nodes.TypeName) -> Type:
    name, span = node.name.text, node.name.span
    type: Type | None = NAMED.get(name)
    if type is None:
        if meant := _ELSEWHERE.get(name.lower()):
            context.report(
                messages.UNKNOWN_TYPE, span, name=name, hint=f"write `{meant}`", fix=Edit(span, meant)
            )
        else:
            context.report_unknown(messages.UNKNOWN_TYPE, span, name, NAMED, names=listed(NAMED, "and"))
        return INVALID
    if node.exact and type != TEXT:
        context.report(messages.BAD_TYPE_DETAIL, node.span, types="`text`", detail="`exact`")
    for format in node.formats:
        if type.kind not in ("moment", "date"):
            context.report(
                messages.BAD_TYPE_DETAIL, format.span, types="`date` or `moment`", detail="a format"
            )
            break
        try:
            check_readable(format.value)
        except EvalError as fault:
            context.report_fault(messages.BAD_FORMAT, format.span, fault)
    if node.lists > 20:
        context.report(messages.BAD_SETTING, node.span, name="list of", wanted="at most 20 levels")
        return INVALID
    for _ in range(node.lists):
        type = list_of(type)
    return type


def declare_fields(context: Context, blocks: Iterable[nodes.Input]) -> list[st.Declared]:
    declared: dict[Path, st.Declared] = {}
    for node in [declaration for block in blocks for declaration in block.declarations]:
        path = node.target.path
        field = st.Declared(
            context.site(node.span),
            path,
            declared_type(context, node.type),
            tuple(format.value for format in node.type.formats),
            node.type.exact,
            tuple(name.value for name in node.other_names if name.value != path[-1]),
            node.optional,
        )
        first = declared.setdefault(path, field)
        agrees = replace(first, site=field.site) == field
        if first is not field and not (agrees and first.site.span.source is not node.span.source):
            context.report_duplicate(node.target.span, node.target.span.quoted(), first.site.span)
        context.mention(node.target.span, "field", ".".join(path), field.type, node.target.span)
        for read in (path[:1], path):
            if read not in context.reads or not (context.reads[read].required or node.optional):
                context.reads[read] = st.InputRead(node.target.span, not node.optional)
    _refuse_shared_names(context, declared)
    # An outer field comes before those inside it.
    fields = sorted(declared.values(), key=lambda field: len(field.path))
    for field in fields:
        outer = [declared[field.path[:n]] for n in range(1, len(field.path)) if field.path[:n] in declared]
        if scalar := next(
            (each for each in outer if each.type.kind not in ("record", "any", "invalid")), None
        ):
            operand, found = f"`{'.'.join(scalar.path)}`", scalar.type.phrase
            context.report(messages.NO_FIELDS, field.site.span, operand=operand, found=found, parts="fields")
            continue
        state = context.scope.fields.get(field.path[0])
        type = (state.type if state else NEW_RECORD).with_field(field.path[1:], field.type)
        span = context.reads[field.path[:1]].span
        context.scope.fields[field.path[0]] = FieldState(type, span, "declared")
    return fields


def _refuse_shared_names(context: Context, declared: dict[Path, st.Declared]) -> None:
    """A column can be only one field."""
    owners = dict(declared)
    for field in declared.values():
        for name in field.other_names:
            if (first := owners.setdefault((*field.path[:-1], name), field)) is not field:
                context.report_duplicate(field.site.span, f"`{name}`", first.site.span)


def declare_params(context: Context, written: Iterable[nodes.Param]) -> dict[str, st.Parameter]:
    params: dict[str, st.Parameter] = {}
    for node in written:
        name, span = node.name.text, node.name.span
        type = declared_type(context, node.type)
        default = node.default and param_literal(context, name, type, node.default)
        if name in params:
            context.report_duplicate(span, f"the param `{name}`", params[name].span)
            continue
        params[name] = st.Parameter(span, type, node.default is None, default)
        named = context.define(name, "param", span, ex.Param(type, span, name))
        if name in context.scope.fields:
            named.used = True
            context.report(messages.PARAM_IS_FIELD, span, name=name)
    return params


def param_literal(context: Context, name: str, type: Type, node: nodes.Expression) -> Any:
    """The value of a literal for a param."""
    before = len(context.diagnostics)
    expr = expressions.value(context, node)
    if len(context.diagnostics) > before and expr.type is INVALID:
        return None
    try:
        return param_value(type, _constant(expr), context.settings)
    except _NotConstant:
        context.report(messages.NOT_CONSTANT, node.span, what="the value of a param")
    except EvalError as fault:
        context.diagnostics.append(bad_param(name, type, node.span, fault))
    return None


def param_value(type: Type, value: Any, settings: Settings) -> Any:
    """A param's value, read as its type. Like any literal, it does not depend on the data's spelling."""
    own = settings.for_literals()
    if type == list_of(TEXT) and isinstance(value, str) and not value.lstrip().startswith("["):
        value = [piece.strip() for piece in value.split(",") if piece.strip()]
    read = reader(type, own)(value)
    return spelled(read, own, settings) if isinstance(read, str) else read


def bad_param(name: str, type: Type, span: Span, fault: EvalError) -> Diagnostic:
    return messages.BAD_PARAM.at(span, name=name, wanted=type.phrase, cause=describe(fault))


class _NotConstant(Exception):
    """Raised for an expression that is no literal."""


def _constant(expr: ex.Expr) -> Any:
    match expr:
        case ex.Const(value=value):
            return value
        case ex.MakeList(items=items):
            return [_constant(item) for item in items]
        case ex.MakeRecord(names=names, values=values):
            return {name: _constant(value) for name, value in zip(names, values, strict=True)}
    raise _NotConstant
