"""Reading, writing and removing fields, and resolving every other name."""

from msgspec.structs import replace

from rulelang.checker import messages
from rulelang.checker.context import Context
from rulelang.checker.scope import FieldState
from rulelang.ir import expressions as ex
from rulelang.ir import statements as st
from rulelang.source import Span
from rulelang.syntax import nodes
from rulelang.syntax.words import written_name
from rulelang.values.paths import Path
from rulelang.values.types import ANY, DROPPED, NEW_RECORD, Type
from rulelang.wording import did_you_mean, list_hint


def read_name(context: Context, name: nodes.Name) -> ex.Expr:
    if context.observer:
        context.observer.name(name.span, context.scope)
    named = None if name.backticks else context.scope.named(name.text)
    if named is None:
        return read_field(context, name.text, name.span)
    if named.kind in ("spawn", "update") and not named.used:
        hidden = context.scope.field(name.text)
        if hidden and hidden.how == "declared":
            meaning = "the spawn's source field" + ("'s name" if name.text == "source" else "")
            meaning = "the value that is updated" if named.kind == "update" else meaning
            context.report(messages.HIDDEN_FIELD, name.span, name=name.text, meaning=meaning)
    named.used = True
    context.mention(name.span, named.kind, name.text, named.value.type, named.span)
    return replace(named.value, span=name.span)


def read_field(context: Context, name: str, span: Span) -> ex.Expr:
    state = context.scope.field(name)
    if state is None and context.in_test:
        return context.report(messages.FIELD_IN_TEST, span, name=name)
    if state is None and context.in_function:
        hint = did_you_mean(name, context.scope.visible_names())
        return context.report(messages.FIELD_IN_FUNCTION, span, name=name, hint=hint)
    if state is None:
        known = [*context.scope.visible_fields(), *context.scope.visible_names()]
        return context.report_unknown(messages.UNKNOWN_FIELD, span, name, known, written_name)
    if state.how == "dropped":
        message = messages.RENAMED_FIELD if state.renamed_to else messages.DROPPED_FIELD
        return context.report(
            message, span, name=name, line=state.span and state.span.line, new=state.renamed_to
        )
    context.note_read((name,), span, state)
    context.mention(span, "field", name, state.type, state.span)
    return ex.Field(state.type, span, name)


def read_member(context: Context, base: ex.Expr, name: str, step: Span) -> ex.Expr:
    span = base.span.to(step)
    name_span = Span(step.source, step.start + 1, step.end) if step.text.startswith(".") else step
    if base.type.kind == "invalid":
        return base
    if base.type.kind not in ("record", "any", "null"):
        hint = list_hint(base.span.excerpt(), name) if base.type.kind == "list" else None
        details = {"operand": base.span.quoted(), "found": base.type.phrase, "parts": "fields"}
        return context.report(messages.NO_FIELDS, span, hint=hint, **details)
    fields = dict(base.type.fields)
    if name not in fields and base.type.closed:
        return context.report_unknown(
            messages.UNKNOWN_MEMBER, name_span, name, fields, written_name, base=base.span.quoted()
        )
    member = ex.Member(fields.get(name, ANY), span, base, name)
    path = ex.field_path(member)
    state = path and context.scope.field(path[0])
    if member.type.kind == "dropped":
        line = state.span.line if state and state.span else step.line
        return context.report(messages.DROPPED_FIELD, span, name=span.excerpt(), line=line)
    if path and state:
        context.nested.add(path)
        context.note_read(path, span, state)
        context.mention(name_span, "field", ".".join(path), member.type, state.span)
    return member


def read_target(context: Context, target: nodes.Target) -> ex.Expr:
    """The value of a field that a statement names."""
    if context.observer:
        context.observer.name(target.span, context.scope)
    if not _is_field(context, target):
        return ex.Const(ANY, target.span, None)
    value = read_field(context, target.path[0], target.span)
    for name in target.path[1:]:
        value = read_member(context, value, name, target.span)
    return value


def _is_field(context: Context, target: nodes.Target) -> bool:
    named = None if target.backticks else context.scope.named(target.path[0])
    if named is None or named.kind == "spawn":
        return True
    named.used = True
    context.report(messages.NOT_A_FIELD, target.span, name=named.name, kind=f"`{named.kind}`")
    return False


def write_target(context: Context, target: nodes.Target, type: Type, exact: bool = False) -> None:
    if _is_field(context, target):
        write_field(context, target.path, target.span, type, exact)


def write_field(context: Context, path: Path, span: Span, type: Type, exact: bool = False) -> None:
    """With `exact`, the name is a new one, and finds no column by another spelling."""
    context.mention(span, "field", ".".join(path), type, span)
    if exact or path[0] not in context.writes:
        context.writes[path[0]] = st.FieldWrite(span, exact)
    if len(path) > 1:
        context.nested.add(path)
        state = context.scope.field(path[0])
        holder = state.type if state and state.how != "dropped" else NEW_RECORD
        if state and state.how != "dropped":  # the rest of the record is kept, so the rules must see it
            context.note_read(path[:1], span, FieldState(holder, span, "perhaps written"))
        _refuse_scalar_holder(context, holder, path, span)
        type = holder.with_field(path[1:], type)
    context.scope.fields[path[0]] = FieldState(type, span, "written")


def _refuse_scalar_holder(context: Context, holder: Type, path: Path, span: Span) -> None:
    for depth, name in enumerate(path[1:], 1):
        if holder.kind not in ("record", "any", "null", "dropped", "invalid"):
            operand = f"`{'.'.join(path[:depth])}`"
            context.report(messages.NO_FIELDS, span, operand=operand, found=holder.phrase, parts="fields")
            return
        holder = dict(holder.fields).get(name, ANY)


def drop_field(context: Context, path: Path, span: Span, renamed_to: str | None = None) -> None:
    state = context.scope.field(path[0])
    if len(path) == 1:
        context.scope.fields[path[0]] = FieldState(DROPPED, span, "dropped", renamed_to)
    elif state and state.type.kind in ("record", "any"):
        context.scope.fields[path[0]] = FieldState(state.type.with_field(path[1:], DROPPED), span, state.how)
