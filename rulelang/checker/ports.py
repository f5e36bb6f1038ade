"""The statements `port` and `reconcile`, and the plan that holds them with the totals."""

from collections.abc import Mapping, Sequence
from functools import partial

from rulelang.checker import messages, names, options
from rulelang.checker.coercion import coerce
from rulelang.checker.context import Context
from rulelang.checker.probes import Probes
from rulelang.checker.scope import Named, Scope
from rulelang.checker.statements import note_port
from rulelang.checker.totals import check_ensure, check_total, key_of
from rulelang.ir import expressions as ex
from rulelang.ir import statements as st
from rulelang.ir.ports import PortPlan, Reconcile, Unique
from rulelang.library import FUNCTIONS
from rulelang.syntax import nodes
from rulelang.values.numbers import ZERO
from rulelang.values.paths import Path
from rulelang.values.types import NULL, NUMBER, TEXT, Type, widest
from rulelang.wording import listed

ACROSS_RECORDS = (nodes.PortOptions, nodes.Total, nodes.Ensure, nodes.Reconcile)
REPEATS_PORT = "duplicates"


def probed_fields(statements: Sequence[nodes.Statement]) -> list[str]:
    """Every name in these statements that could be a field."""
    found: dict[str, None] = {}
    for node in (
        part for each in statements if isinstance(each, ACROSS_RECORDS) for part in nodes.walk(each)
    ):
        if isinstance(node, nodes.Target):
            found[node.path[0]] = None
        elif isinstance(node, nodes.Name | nodes.OptionValue):
            found[node.text if isinstance(node, nodes.Name) else node.word.text] = None
    return list(found)


def check_plan(
    context: Context,
    statements: Sequence[nodes.Statement],
    body: st.Block,
    start: Scope,
    params: Mapping[str, Named],
) -> tuple[PortPlan | None, st.Block]:
    """The plan, and the body with its probes. `start` has the fields as they are read."""
    if not any(isinstance(node, ACROSS_RECORDS) for node in statements):
        return None, body
    blocks = _blocks(context, [node for node in statements if isinstance(node, nodes.PortOptions)])
    repeats = _repeats(context, blocks)
    probes = Probes(context, params, repeats, start.open)
    unique, files_by = {}, {}
    for port, (node, given) in blocks.items():
        if port not in context.ports.values():
            known = list(context.ports.values())
            context.report_unknown(
                messages.UNKNOWN_PORT, node.port.span, port, known, names=listed(known, "and")
            )
        if targets := _targets(given, "unique"):
            slot, fields = _unique_key(context, probes, node, targets)
            unique[port] = Unique(slot, repeats[port], fields, given.word("same input") == "keep")
        if len(targets := _targets(given, "files by")) > 1:
            given.refuse("files by", 'one field; for two, first write `set both = concat(a, "-", b)`')
        elif targets:
            files_by[port], _ = probes.add(probes.endings([port]), partial(_file_text, context, targets[0]))
    unwritten = frozenset(port for port, (_, given) in blocks.items() if given.word("write") == "false")
    taken: dict[str, nodes.Word] = {}
    totals = [
        check_total(context, node, probes, params, taken)
        for node in statements
        if isinstance(node, nodes.Total)
    ]
    reconciles = [
        _reconcile(context, node, probes, start) for node in statements if isinstance(node, nodes.Reconcile)
    ]
    ensures = [
        check_ensure(context, node, probes, params, taken)
        for node in statements
        if isinstance(node, nodes.Ensure)
    ]
    plan = PortPlan(unique, files_by, unwritten, tuple(totals), tuple(reconciles), tuple(ensures))
    return plan, probes.attached(body)


_Blocks = dict[str, tuple[nodes.PortOptions, options.Options]]


def _blocks(context: Context, written: Sequence[nodes.PortOptions]) -> _Blocks:
    blocks: _Blocks = {}
    for node in written:
        given = options.Options(context, nodes.Body(node.span, node.options), "port", options.PORT)
        first, _ = blocks.setdefault(node.port.text, (node, given))
        if first is not node:
            context.report_duplicate(node.port.span, f"`port {node.port.text}`", first.span)
    return blocks


def _repeats(context: Context, blocks: _Blocks) -> dict[str, str]:
    """The port for the repeats of each port that has `unique`."""
    repeats, delivered = {}, dict(context.ports)
    for port, (node, given) in blocks.items():
        word = given.single("repeats", ("word", "field", "text"), "the name of a port")
        span, name = (word.span, word.text) if word else (node.port.span, REPEATS_PORT)
        if "unique" not in given.given:
            for option in [each for each in ("repeats", "same input") if each in given.given]:
                context.report(
                    messages.BAD_PORT,
                    span,
                    cause=f"`{option}` needs `unique`",
                    hint="name the fields, as in `unique: id`",
                )
            continue
        if not word and REPEATS_PORT in delivered:
            cause = f"repeats would go to `{REPEATS_PORT}`, to which the rules deliver themselves"
            context.report(
                messages.BAD_PORT,
                span,
                cause=cause,
                hint=f"write `repeats: {REPEATS_PORT}`, or name another port",
            )
        elif name in blocks and "unique" in blocks[name][1].given:
            context.report(
                messages.BAD_PORT,
                span,
                cause=f"`{name}` has `unique`, so it cannot take repeats",
                hint="name another port",
            )
        elif not name.isidentifier():
            given.refuse("repeats", "the name of a port")
        repeats[port] = note_port(context, name, span)
    return repeats


def _targets(given: options.Options, name: str) -> list[nodes.Target]:
    values = given.several(name, ("word", "field", "text"), "the names of fields")
    return [
        nodes.Target(value.span, (value.word.text, *value.steps), value.kind != "word") for value in values
    ]


def _unique_key(
    context: Context, probes: Probes, node: nodes.PortOptions, targets: Sequence[nodes.Target]
) -> tuple[int, tuple[tuple[Path, Type], ...]]:
    """The slot of a port's key, and each field of the key with its type."""
    types = [NULL] * len(targets)

    def key() -> ex.Expr:
        call = key_of(context, "unique_key", node.span, targets)
        types[:] = map(widest, types, [each.type for each in ex.children(call)])
        return call

    slot, _ = probes.add(probes.endings([node.port.text]), key)
    return slot, tuple(zip([each.path for each in targets], types, strict=True))


def _file_text(context: Context, target: nodes.Target) -> ex.Expr:
    return ex.Call(TEXT, target.span, FUNCTIONS["text"], (names.read_target(context, target),))


def _reconcile(context: Context, node: nodes.Reconcile, probes: Probes, start: Scope) -> Reconcile:
    def amount(target: nodes.Target) -> ex.Expr:
        return coerce(context, names.read_target(context, target), NUMBER, messages.OPERAND_TYPE, "reconcile")

    def discarded() -> ex.Expr | None:
        state = context.scope.field(node.after.path[0])
        if not state or state.span is None or state.how not in ("written", "perhaps written"):
            return None
        zero = [ex.Const(NUMBER, node.span, ZERO)] * (state.how == "written")
        return ex.Coalesce(NUMBER, node.after.span, (amount(node.after), *zero))

    outer, context.scope = context.scope, start
    amount(node.before)
    context.scope = outer
    slot, _ = probes.add(probes.endings(list(context.ports.values())), partial(amount, node.after))
    probes.add([ending for ending in context.endings if isinstance(ending[0], st.Discard)], discarded, slot)
    return Reconcile(node.span, node.before.path, node.after.path, slot)
