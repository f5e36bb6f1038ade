"""A hierarchy: a tree of named nodes, as the function that gives a node and its ancestors."""

from collections.abc import Sequence
from functools import cached_property

from rulelang.ir import expressions as ex
from rulelang.library import Function
from rulelang.values.errors import EvalError
from rulelang.values.near_misses import difference, roughly
from rulelang.values.text import nfc
from rulelang.values.types import TEXT, list_of


class Hierarchy(Function):
    """The nodes in the order of their table, each with its parent's position and its row. It has no cycle."""

    def __init__(
        self,
        title: str,
        table: str,
        nodes: Sequence[str],
        parents: Sequence[int | None],
        lines: Sequence[int],
    ) -> None:
        def lineage(node: str) -> list[str]:
            if (position := self.positions.get(nfc(node))) is None:
                raise EvalError(f"is no node of {table}", node, self.near_miss(node) or "add a row for it")
            return self.lineage(position)

        # No function of the library has a space in its name, so no back end takes it for one.
        super().__init__(lineage, f"hierarchy {title}", (TEXT,), list_of(TEXT), {})
        self.title = title
        self.table = table
        self.nodes = nodes
        self.parents = parents
        self.lines = lines
        self.positions = {nfc(node): position for position, node in enumerate(nodes)}

    @property
    def signature(self) -> str:
        return f"{self.title}(node)"

    def lineage(self, position: int | None) -> list[str]:
        """A node and then its ancestors, the nearest first."""
        found = []
        while position is not None:
            found.append(self.nodes[position])
            position = self.parents[position]
        return found

    def near_miss(self, name: str) -> str | None:
        """A hint, if a node differs from this name only in its spelling."""
        node = self._by_rough_name.get(roughly(name))
        return node and f'it differs from the node "{node}" only by {difference(name, node)}'

    @cached_property
    def _by_rough_name(self) -> dict[str, str]:
        return {roughly(node): node for node in self.nodes}


def hierarchy_of(expr: ex.Expr) -> Hierarchy | None:
    """The hierarchy, if the expression is a call to one."""
    return expr.function if isinstance(expr, ex.Call) and isinstance(expr.function, Hierarchy) else None
