"""The `hierarchy` statement: a table read as a tree, and the faults that keep it from being one."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from rulelang import limits
from rulelang.checker.context import Context, OwnFunction
from rulelang.checker.options import HIERARCHY, Options
from rulelang.checker.table_columns import TableColumns, column_name, column_names
from rulelang.checker.table_values import TableValues
from rulelang.diagnostics import Message
from rulelang.ir import expressions as ex
from rulelang.ir.hierarchies import Hierarchy
from rulelang.source import Span
from rulelang.syntax import nodes
from rulelang.tables.sheet import Sheet
from rulelang.values.json_text import shown
from rulelang.values.near_misses import difference, roughly
from rulelang.values.text import nfc
from rulelang.values.types import ANY, INVALID, TEXT, list_of
from rulelang.wording import counted, joined

BAD_HIERARCHY = Message("bad-hierarchy", "{cause}")
NO_TOP_LEVEL = Message(
    "no-top-level",
    "this row has no `{column}`, so {node} stands at the top of the hierarchy{others}",
    "fill in every level in each row; CSV keeps a merged cell only in the first of its rows",
    "warning",
)
NO_SHAPE = Message(
    "bad-option",
    "a hierarchy takes either `node:` and `parent:`, or `levels:`",
    "name the columns, as in `node: Unit  parent: Parent` or `levels: Class, Group, Account`",
)
_SHOWN_OF_A_CYCLE = 8


def declare_hierarchies(context: Context, written: Iterable[nodes.Hierarchy]) -> None:
    for node in written:
        name, span = node.name.text, node.name.span
        hierarchy = _hierarchy(context, node)
        if first := context.functions.get(name):
            context.report_duplicate(span, f"the hierarchy `{name}`", first.span)
            continue
        result = ex.Const(list_of(TEXT) if hierarchy else INVALID, span, None)
        parameters = (("node", ANY, context.new_slot()),)
        context.functions[name] = OwnFunction(node.span, name, parameters, result, 1, hierarchy)
        context.mention(span, "parameter", "node", TEXT, span)
        context.mention(span, "own function", name, result.type, span)


def _hierarchy(context: Context, node: nodes.Hierarchy) -> Hierarchy | None:
    """None if it has a fault, which has been reported."""
    before = len(context.diagnostics)

    def is_sound() -> bool:
        return all(each.severity != "error" for each in context.diagnostics[before:])

    options = Options(context, nodes.Body(node.span, node.options), "hierarchy", HIERARCHY)
    named = {name: column_name(options, name) for name in ("node", "parent")}
    named["levels"] = column_names(options, "levels")
    if named.keys() & options.given.keys() not in ({"node", "parent"}, {"levels"}):
        context.report(NO_SHAPE, node.table.span)
    # The top of a tree is often called Total, and its figures are the sums of the others.
    columns = TableColumns(context, node.table, options, named, may_have_totals=True)
    if not columns.sheet or not is_sound():
        return None
    tree = _Tree(context, columns.sheet)
    positions = [column.position or 0 for name in named for column in columns.all(name)]
    values = TableValues(context, columns.sheet, None)
    cells = [values.texts(position) for position in positions]
    if is_sound():
        (tree.add_levels if named["levels"] else tree.add_parents)(positions, cells)
        tree.refuse_cycles()
    lines = [columns.sheet.lines[row] for row in tree.rows]
    return (
        Hierarchy(node.name.text, columns.sheet.shown, tree.nodes, tree.parents, lines)
        if is_sound()
        else None
    )


class _Tree:
    """The nodes so far, each with its parent's position and that of the row which says so."""

    def __init__(self, context: Context, sheet: Sheet) -> None:
        self.nodes: list[str] = []
        self.parents: list[int | None] = []
        self.rows: list[int] = []
        self._positions: dict[str, int] = {}
        self._context = context
        self._sheet = sheet

    def add_parents(self, columns: Sequence[int], cells: Sequence[Sequence[str | None]]) -> None:
        """From a column of nodes and one of their parents."""
        own = [self._position(node, row) if node else None for row, node in enumerate(cells[0])]
        near: dict[str, str] = {}
        for row, (position, parent) in enumerate(zip(own, cells[1], strict=True)):
            above = self._positions.get(nfc(parent)) if parent else None
            if position is None:
                span = self._sheet.cell_span(columns[0], row)
                self._report(span, "this row has a parent, but no node", "fill it in, or remove the row")
            elif parent and above is None:
                near = near or {roughly(node): node for node in self.nodes}
                hint = "give it a row of its own; a node at the top has an empty parent"
                if meant := near.get(roughly(parent)):
                    hint = f"it differs from the node {shown(meant)} only by {difference(parent, meant)}"
                self._report(
                    self._sheet.cell_span(columns[1], row), f"the parent {shown(parent)} is no node", hint
                )
            elif self.rows[position] == row:
                self.parents[position] = above
            elif self.parents[position] != above:
                self._refuse_second_parent(position, above, columns[1], row)

    def add_levels(self, columns: Sequence[int], cells: Sequence[Sequence[str | None]]) -> None:
        """From a column for each level. A name that is repeated to fill the levels below it counts once."""
        tops = {}
        for row, path in enumerate(zip(*cells, strict=True)):
            above = None
            filled = [(self._position(name, row), at) for name, at in zip(path, columns, strict=True) if name]
            for position, same in groupby(filled, key=lambda each: each[0]):
                if above is not None and self.parents[position] is None:
                    self.parents[position], self.rows[position] = above, row
                elif above not in (None, self.parents[position]):
                    self._refuse_second_parent(position, above, next(same)[1], row)
                above = position
            if path[0] is None:
                tops[filled[0][0]] = row
        named_first = {self._positions[nfc(name)] for name in cells[0] if name}
        loose = [at for at in tops if self.parents[at] is None and at not in named_first]
        if loose and named_first:
            self._context.report(
                NO_TOP_LEVEL,
                self._sheet.row_span(tops[loose[0]]),
                column=self._sheet.columns[columns[0]],
                node=shown(self.nodes[loose[0]]),
                others=f", like {counted(len(loose) - 1, 'other node')}" if loose[1:] else "",
            )

    def refuse_cycles(self) -> None:
        """And a tree past the limit of levels. Each node is visited once."""
        depths: dict[int | None, int] = {None: 0}
        for start in range(len(self.nodes)):
            path: dict[int, None] = {}
            at: int | None = start
            while at is not None and at not in depths and at not in path:
                path[at], at = None, self.parents[at]
            if at is not None and at in path:
                self._refuse_cycle(list(path)[list(path).index(at) :])
            depths |= {each: depth for depth, each in enumerate(reversed(path), depths.get(at, 0) + 1)}
        deepest = max(depths, key=depths.__getitem__)
        if deepest is not None and depths[deepest] > limits.HIERARCHY_LEVELS:
            cause = f"this node lies deeper than the limit of {limits.HIERARCHY_LEVELS:,} levels"
            self._report(self._sheet.row_span(self.rows[deepest]), cause, None)

    def _position(self, node: str, row: int) -> int:
        if (position := self._positions.setdefault(nfc(node), len(self.nodes))) == len(self.nodes):
            self.nodes.append(node)
            self.parents.append(None)
            self.rows.append(row)
        return position

    def _refuse_second_parent(self, position: int, other: int | None, column: int, row: int) -> None:
        here, there = (
            "none" if at is None else shown(self.nodes[at]) for at in (other, self.parents[position])
        )
        line = self._sheet.lines[self.rows[position]]
        cause = f"{shown(self.nodes[position])} has two parents: {here} here, and {there} in row {line}"
        self._report(
            self._sheet.cell_span(column, row), cause, "if they are two nodes, give each its own name"
        )

    def _refuse_cycle(self, cycle: list[int]) -> None:
        first, more = cycle[:_SHOWN_OF_A_CYCLE], len(cycle) > _SHOWN_OF_A_CYCLE
        names = [*(shown(self.nodes[at]) for at in first), *["…"] * more, shown(self.nodes[cycle[0]])]
        lines = list(dict.fromkeys(str(self._sheet.lines[self.rows[at]]) for at in first)) + ["more"] * more
        rows = f"row{'s' * (len(lines) > 1)} {joined(lines, 'and')}"
        cause = f"the parents make a cycle: {' → '.join(names)} ({rows})"
        hint = "correct one of them; a node at the top has an empty parent"
        self._report(self._sheet.row_span(self.rows[cycle[0]]), cause, hint)

    def _report(self, span: Span, cause: str, hint: str | None) -> None:
        self._context.report(BAD_HIERARCHY, span, cause=cause, hint=hint)
