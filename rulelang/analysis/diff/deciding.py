"""The input fields that decided a change, which the examples of `diff` show first."""

from collections.abc import Iterable, Iterator

from rulelang.analysis.diff import Side, respelled
from rulelang.interpreter.frame import EvalContext
from rulelang.ir import expressions as ex
from rulelang.ir import statements as st
from rulelang.runtime.record import run_record
from rulelang.values.paths import Record

# A field by its name, or a local by its slot.
Name = str | int


def _names(expressions: Iterable[ex.Expr]) -> list[Name]:
    parts = (part for expr in expressions for part in ex.walk(expr))
    return [
        part.name if isinstance(part, ex.Field) else part.slot
        for part in parts
        if isinstance(part, ex.Field | ex.Local)
    ]


class _Dependencies:
    """What each written field and each local of one program is made from."""

    def __init__(self, side: Side) -> None:
        self.side = side
        self.made_from: dict[Name, list[Name]] = {}
        self.rules: dict[str, list[Name]] = {}  # by the text of an expression
        self._choices: list[st.Choice] = []
        for statement in st.statements_in(side.program.body):
            expressions = st.expressions_of(statement)
            self.rules |= {expr.span.text: _names([expr]) for expr in expressions}
            for path in st.paths_written(statement):
                self.made_from.setdefault(path[0], []).extend(_names(expressions))
            if isinstance(statement, st.Bind):
                self.made_from[statement.slot] = _names(expressions)
            elif isinstance(statement, st.Route | st.Case | st.Spawn):
                self._choices.append(statement.choice)
            if isinstance(statement, st.Spawn):
                self.made_from[statement.value_slot] = _names(source.value for source in statement.sources)

    def taken(self, record: Record) -> dict[str, list[Name]]:
        """By the text of each arm that a record takes: what that arm tests."""
        side, found = self.side, {}
        context = EvalContext(side.now, side.params, side.bound.reader.cells)
        names = {column: name for name, column in side.bound.sources.items()}
        run_record(side.interpreter, side.bound.adapted(respelled(record, names)), context)
        hits = context.counters.hits
        for choice in self._choices:
            ids = choice.table.ids if choice.table else [arm.id for arm in choice.arms]
            for arm in [choice.arms[ids.index(id)] for id in hits if id in ids]:
                found[arm.site.span.text] = _names([choice.whole_condition(arm)])
        return found

    def inputs(self, names: Iterable[Name]) -> Iterator[str]:
        """The fields that these are made from, the nearest first, as the input spells them."""
        found = list(dict.fromkeys(names))
        for name in found:
            found += [other for other in dict.fromkeys(self.made_from.get(name, ())) if other not in found]
        return (self.side.bound.headings.get(name, name) for name in found if isinstance(name, str))


class DecidingFields:
    """Ranks the fields of an example by how directly they bear on its change."""

    def __init__(self, old: Side, new: Side) -> None:
        self._sides = _Dependencies(new), _Dependencies(old)

    def of(self, record: Record, changed: str | None) -> list[str]:
        """`changed` is the output field that differs; None for a move."""
        sides = self._sides
        taken = [side.taken(record) for side in sides]
        found: list[str] = []
        # First the arms that the record takes on one side alone, then the rules that only one side has.
        for rules in (taken, [side.rules for side in sides]):
            for side, own, other in zip(sides, rules, rules[::-1], strict=True):
                found += side.inputs(
                    name for text, names in own.items() if text not in other for name in names
                )
        if changed:
            sources = [
                name for side in sides for name in side.inputs([changed.partition(".")[0]]) if name != changed
            ]
            found = [name for name in found if name in sources] + sources + found
        found += [name for side in sides for name in side.inputs(path[0] for path in side.side.program.reads)]
        return list(dict.fromkeys(found))
