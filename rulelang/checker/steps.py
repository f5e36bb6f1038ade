"""The option `steps:`, which makes a spawn of the rows of each step, to run one after another."""

from decimal import Decimal

from rulelang import limits
from rulelang.checker.arms import items_of
from rulelang.checker.context import Context
from rulelang.checker.options import Options
from rulelang.checker.table_columns import TableColumns
from rulelang.checker.table_values import TableValues
from rulelang.diagnostics import Message
from rulelang.ir.statements import SpawnStep
from rulelang.syntax import nodes

NOT_WITH_STEPS = Message("bad-option", "`{what}` does not go with `steps:`")
OTHER_TARGET = Message(
    "bad-option",
    "with `steps:`, the target must be the one source, as each step shares what the one before it gave",
    "write `spawn {name} from {name}`; to keep the amount as it came, first `set Original = {name}`",
)
_ONLY_WITHOUT = {
    ("parent", "keep"): "the amount would count again at each step",
    ("sources", "remove"): "the source is also the target",
    ("unmatched", "discard"): "a record with no row in any step passes; `unmatched: error` refuses it",
}


def steps_of(
    context: Context, node: nodes.Spawn, options: Options, columns: TableColumns
) -> list[tuple[TableColumns, str | None, SpawnStep]]:
    """For each step, the lowest first: its rows, its number and its place. There is at least one."""
    _refuse_misuse(context, node, options)
    rows: dict[Decimal, list[int]] = {}
    if columns.sheet and (at := columns.position("steps")) is not None:
        for position, number in enumerate(TableValues(context, columns.sheet, columns.decimal).numbers(at)):
            if number is not None:
                rows.setdefault(number, []).append(position)
    if len(rows) > limits.STEPS:
        wanted = f"a column with no more different numbers than the limit of {limits.STEPS}"
        options.refuse("steps", wanted)
        rows = {}
    parts: list[tuple[TableColumns, str | None]] = [
        (columns.only(rows[number]), format(number, "f")) for number in sorted(rows)
    ] or [(columns, None)]
    slot, last = context.new_slot(), len(parts) - 1 if options.word("unmatched") == "error" else None
    return [(*part, SpawnStep(slot, at == 0, at == last)) for at, part in enumerate(parts)]


def _refuse_misuse(context: Context, node: nodes.Spawn, options: Options) -> None:
    sources = node.sources.fields if isinstance(node.sources, nodes.NamedSources) else ()
    if [source.field.path for source in sources] != [node.target.path]:
        name = (sources[0].field if sources else node.target).span.text
        context.report(OTHER_TARGET, node.target.span.to(node.sources.span), name=name)
    for (name, word), hint in _ONLY_WITHOUT.items():
        if name in options.given and options.word(name) == word:
            context.report(NOT_WITH_STEPS, options.given[name].span, what=f"{name}: {word}", hint=hint)
    for arm in items_of(node.body, nodes.ValueArm):
        if not arm.tests:
            context.report(NOT_WITH_STEPS, arm.span, what="else", hint="give a step a row with empty keys")
