"""Rules text in; every diagnostic, and a typed program if there is no error, out.

A program that leaves here needs no further name resolution, and no engine can meet a type it does not expect.
"""

from typing import Generic, TypeVar

from msgspec import Struct

from rulelang import limits
from rulelang.checker import expressions, messages
from rulelang.checker.blank_tests import blank_tests
from rulelang.checker.context import Context, Observer
from rulelang.checker.declarations import declare_fields, declare_params, settle_settings
from rulelang.checker.file_block import check_file_block
from rulelang.checker.files import Files
from rulelang.checker.functions import declare_functions
from rulelang.checker.includes import Includes
from rulelang.checker.masking import masks
from rulelang.checker.ports import check_plan, probed_fields
from rulelang.checker.scope import Scope
from rulelang.checker.statements import Declaration, check_block, note_ending, note_port, policy_of
from rulelang.checker.tests import check_test
from rulelang.diagnostics import Diagnostic, RulesError, distinct
from rulelang.ir import statements as st
from rulelang.ir.expressions import Expr
from rulelang.source import Source, Span
from rulelang.syntax import nodes
from rulelang.syntax.parser import Parsed, parse_expression, parse_file
from rulelang.values.settings import Settings

_Result = TypeVar("_Result")
_NO_SETTINGS = Settings()


class Checked(Struct, Generic[_Result], frozen=True):
    """The result of a check, with its diagnostics."""

    result: _Result | None  # None if a diagnostic is an error
    diagnostics: list[Diagnostic]

    def sound(self) -> _Result:
        """The result. Raises RulesError if there is none."""
        if self.result is None:
            raise RulesError(self.diagnostics)
        return self.result


@limits.deep_recursion()
def check(
    source: Source,
    settings: Settings = _NO_SETTINGS,
    files: Files | None = None,
    observer: Observer | None = None,
    parsed: Parsed[nodes.File] | None = None,
) -> Checked[st.Program]:
    """Check a rules file. `settings` override those in it. A caller that has parsed it passes `parsed`."""
    parsed = parsed or parse_file(source)
    if parsed.tree is None:
        return Checked(None, parsed.diagnostics)
    context = Context(settings, files or Files(), observer)
    context.diagnostics += parsed.diagnostics
    includes = Includes(context)
    statements = includes.expand(source, parsed.tree)
    return _checked(context, source, _program(context, source, statements) if includes.whole else None)


@limits.deep_recursion()
def check_expression(source: Source, settings: Settings = _NO_SETTINGS) -> Checked[Expr]:
    """Check an expression that stands alone, where any name is a field."""
    parsed = parse_expression(source)
    if parsed.tree is None:
        return Checked(None, parsed.diagnostics)
    context = Context(settings, Files(folder="."))
    context.in_rules = False
    context.diagnostics += parsed.diagnostics
    return _checked(context, source, expressions.value(context, parsed.tree))


def _program(context: Context, source: Source, statements: list[nodes.Statement]) -> st.Program:
    settle_settings(
        context,
        [node for node in statements if isinstance(node, nodes.Setting)],
        [node for node in statements if isinstance(node, nodes.Nulls)],
    )
    context.policy = context.file_policy = policy_of(context, statements) or "send"
    inputs = [node for node in statements if isinstance(node, nodes.Input)]
    context.scope = Scope(open=not inputs)
    declared = declare_fields(context, inputs)
    context.other_names = {field.path[0]: field.other_names for field in declared if len(field.path) == 1}
    params = declare_params(context, [node for node in statements if isinstance(node, nodes.Param)])
    param_names = dict(context.scope.names)
    if hierarchies := [node for node in statements if isinstance(node, nodes.Hierarchy)]:
        from rulelang.checker.hierarchies import declare_hierarchies

        declare_hierarchies(context, hierarchies)
    declare_functions(context, [node for node in statements if isinstance(node, nodes.Function)], param_names)
    file = check_file_block(context, [node for node in statements if isinstance(node, nodes.FileOptions)])
    start, context.probed_fields = Scope(open=not inputs), probed_fields(statements)
    start.fields = dict(context.scope.fields)

    body, ends = check_block(context, [node for node in statements if not isinstance(node, Declaration)])
    end = Span(source, len(source.text.rstrip()), len(source.text.rstrip()))
    if not ends:
        body.append(
            note_ending(context, st.Deliver(context.site(end), note_port(context, st.DEFAULT_PORT, end)))
        )
    _warn_of_field_as_port(context, body)
    plan, probed = check_plan(context, statements, tuple(body), start, param_names)
    for named in context.definitions:
        if not named.used and named.span.source is source:
            context.report(messages.UNUSED, named.span, kind=named.kind, name=named.name)

    context.scope, context.in_test = Scope(), True
    context.scope.names = param_names
    tests = [check_test(context, node, params, plan) for node in statements if isinstance(node, nodes.Test)]
    is_masking = masks(probed)
    forms = [node.form.text for node in statements if isinstance(node, nodes.OnError) and node.form]
    return st.Program(
        source.whole(),
        context.settings,
        context.file_policy,
        params,
        tuple(declared) if inputs else None,
        context.reads,
        probed,
        tuple(context.ports.values()) or (st.DEFAULT_PORT,),
        context.arms,
        tuple(context.tables),
        tuple(tests),
        context.writes,
        file,
        plan,
        frozenset(context.nested),
        tuple(each.hierarchy for each in context.functions.values() if each.hierarchy),
        masks=is_masking,
        short_errors="reference" in forms if forms else is_masking,
        blank_tests=blank_tests(probed)
        if any(each.code == "empty-text" for each in context.diagnostics)
        else {},
        table_files=frozenset(context.files.table_files),
    )


def _warn_of_field_as_port(context: Context, body: list[st.Statement]) -> None:
    """As the only port, the name of a field is probably meant for its value."""
    last = body[-1]
    if isinstance(last, st.Deliver) and len(context.ports) == 1 and last.site.span.text:
        state = context.scope.field(last.port)
        if state and state.how != "dropped" and (state.span or (last.port,) in context.reads):
            context.report(messages.PORT_IS_FIELD, last.site.span, name=last.port)


def _checked(context: Context, source: Source, result: _Result | None) -> Checked[_Result]:
    diagnostics = sorted(
        distinct(context.diagnostics),
        key=lambda each: (
            each.file != source.name,
            each.span.source.shown,
            each.line,
            each.column,
            each.span.start,
        ),
    )
    return Checked(None if any(each.severity == "error" for each in diagnostics) else result, diagnostics)
