"""The `where:` options of a rule table: conditions in which `row.X` is a cell of the row."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress, count, islice

from msgspec.structs import replace

from rulelang.checker import expressions, messages
from rulelang.checker.context import Context
from rulelang.checker.ranges import backwards_test, report_backwards
from rulelang.checker.table_values import TableValues
from rulelang.ir import expressions as ex
from rulelang.ir.tables import RowTest
from rulelang.library.operators import ORDERED
from rulelang.syntax import nodes
from rulelang.values.types import ANY, INVALID, TEXT, TIME, Type
from rulelang.values.zones import ZONE_HINT

_ORDERINGS = ("<", "<=", ">", ">=", "between", "not between")
_MOST_BACKWARDS = 100
_ASKS_FOR_EMPTY = ("is null", "is not null", "is empty", "is not empty")


def cell_name(node: nodes.Node) -> str | None:
    """The column, if the node is `row.X` or `row["X"]`."""
    if not (
        isinstance(node, nodes.Path) and isinstance(node.base, nodes.Name) and node.base.span.text == "row"
    ):
        return None
    step = node.steps[0]
    if isinstance(step, nodes.Index) and isinstance(step.index, nodes.Text):
        return step.index.value
    return step.name if isinstance(step, nodes.Member) else None


def _parts(node: nodes.Expression) -> Iterator[nodes.Expression]:
    if isinstance(node, nodes.Logic) and node.operator == "and":
        for operand in node.operands:
            yield from _parts(operand)
    elif isinstance(node, nodes.Group) and len(node.items) == 1:
        yield from _parts(node.items[0])
    else:
        yield node


def _needed(node: nodes.Expression) -> set[str]:
    """The columns in which an empty cell makes the condition pass."""
    asked: list[nodes.Expression] = []
    for part in nodes.walk(node):
        if isinstance(part, nodes.Fallback):
            asked += part.operands[:-1]
        elif isinstance(part, nodes.Comparison) and part.operator.text in _ASKS_FOR_EMPTY:
            asked += part.operands
    return {name for part in nodes.walk(node) if (name := cell_name(part))} - {
        cell_name(each) for each in asked
    }


def bounds_in(wheres: Sequence[nodes.Where]) -> set[str | None]:
    """The columns that are the end of a range, which an empty cell leaves open."""
    parts = (part for where in wheres for part in nodes.walk(where.condition))
    orderings = (
        part for part in parts if isinstance(part, nodes.Comparison) and part.operator.text in _ORDERINGS
    )
    return {cell_name(inner) for ordering in orderings for inner in nodes.walk(ordering)}


class WhereTests:
    """Checks each part of the `where:` options once. `positions` has each named column that the table has."""

    def __init__(self, context: Context, values: TableValues | None, positions: Mapping[str, int]) -> None:
        self._context = context
        self._values = values
        self._positions = positions
        self._columns: dict[int, int] = {}  # by slot

    def of(self, wheres: Sequence[nodes.Where]) -> list[RowTest]:
        return [self._test(part) for where in wheres for part in _parts(where.condition)]

    def _test(self, node: nodes.Expression) -> RowTest:
        if not (isinstance(node, nodes.Comparison) and node.operator.text == "between"):
            return RowTest([self._template(node), None], self._is_empty(node))
        subject, low, high = node.operands
        above, below = (
            replace(node, operator=replace(node.operator, text=sign), operands=(subject, bound))
            for sign, bound in ((">=", low), ("<=", high))
        )
        before, whole = len(self._context.diagnostics), self._template(node)
        if len(self._context.diagnostics) > before:
            return RowTest([whole])
        self._refuse_backwards(whole)
        which = [
            2 * no_low + no_high
            for no_low, no_high in zip(self._is_empty(above), self._is_empty(below), strict=True)
        ]
        return RowTest([whole, self._template(above), self._template(below), None], which)

    def _refuse_backwards(self, range: ex.Expr) -> None:
        """Report the rows whose two cells are backwards as the ends of a range."""
        if not (self._values and isinstance(range, ex.Call)):
            return
        slots = [each.slot for each in range.arguments[1:] if isinstance(each, ex.Local)]
        ends = [self._values.columns[slot] for slot in slots if slot in self._values.columns]
        if len(ends) == 2:
            lows, highs = ends[0].values, ends[1].values
            found = compress(count(), map(backwards_test(self._context, range.function), lows, highs))
            for at in islice(found, _MOST_BACKWARDS):
                report_backwards(self._context, ends[0].span_of(at), lows[at], highs[at], "two rows")

    def _is_empty(self, node: nodes.Expression) -> list[int]:
        """For each row, 1 if one of the cells that the condition needs is empty."""
        positions = [self._positions[name] for name in _needed(node) if name in self._positions]
        return self._values.any_empty(positions) if self._values else []

    def _template(self, node: nodes.Expression) -> ex.Expr:
        context = self._context
        context.intercept = self._cell
        checked = expressions.condition(context, node)
        context.intercept = None
        return self._typed(checked, ANY)

    def _cell(self, node: nodes.Path | nodes.Call) -> ex.Expr | None:
        if (name := cell_name(node)) is None or not isinstance(node, nodes.Path):
            return None
        if len(node.steps) > 1:
            return self._context.report(
                messages.NO_FIELDS, node.span, operand=f"`row.{name}`", found="a cell", parts="fields"
            )
        if name not in self._positions:  # which has been reported
            return ex.Const(INVALID, node.span, None)
        self._columns[slot := self._context.new_slot()] = self._positions[name]
        return ex.Local(ANY, node.span, slot)

    def _typed(self, expr: ex.Expr, wanted: Type | None) -> ex.Expr:
        """The expression with each cell read as its place needs. None is any ordered type."""
        if isinstance(expr, ex.Local) and expr.slot in self._columns and self._values:
            return self._values.read_as(self._columns[expr.slot], wanted, expr.span)
        if isinstance(expr, ex.Convert):
            operand = self._typed(expr.operand, expr.type)
            return (
                operand
                if isinstance(operand, ex.Local) and operand is not expr.operand
                else replace(expr, operand=operand)
            )
        if not (parts := ex.children(expr)):
            return expr
        inner: list[Type | None] = [wanted if isinstance(expr, ex.Coalesce) else ANY] * len(parts)
        if isinstance(expr, ex.Call) and (expr.function.name == "==" or expr.function.takes[0] is ORDERED):
            typed = [part.type for part in parts if part.type.kind in ("number", "boolean", "moment", "date")]
            other = (TIME if typed[0].kind in ("moment", "date") else typed[0]) if typed else None
            inner = [other or (ANY if expr.function.name == "==" else None)] * len(parts)
        elif isinstance(expr, ex.Call) and expr.function.name == "contains":
            inner = [TEXT, TEXT if parts[0].type.kind != "list" else ANY]
        result = ex.with_children(
            expr, [self._typed(part, type) for part, type in zip(parts, inner, strict=True)]
        )
        if (
            TIME in inner
            and {"moment", "date"} <= {part.type.kind for part in ex.children(result)}
            and not self._context.settings.timezone
        ):
            self._context.report(messages.NEEDS_ZONE, expr.span, hint=ZONE_HINT)
        return result
