"""A hierarchy on columns. Its lists are made once for a run, and a record holds only its node's position."""

from functools import cached_property
from typing import Any

import polars as pl
from polars import Series

from rulelang.columnar.kernels.text import comparable
from rulelang.columnar.lookups import TextIndex
from rulelang.columnar.series import arange, gathered, indexes
from rulelang.columnar.vectors import Objects, Values, Vector
from rulelang.ir.hierarchies import Hierarchy


class Lineages(Objects):
    """For each node of a hierarchy, the list of it and its ancestors."""

    def __init__(self, hierarchy: Hierarchy) -> None:
        self.decoded, self.cache = False, {}
        self._hierarchy = hierarchy
        self._nodes = Series(hierarchy.nodes, dtype=pl.String)
        self._parents = indexes(hierarchy.parents)
        self._index = TextIndex(comparable(Vector("text", self._nodes), ignoring_case=False))
        self._lengths = self._ancestry(arange(0, len(self._nodes)))["owner"].unique_counts().cast(pl.Int64)

    @cached_property
    def items(self) -> list[Any]:  # type: ignore[override]
        return list(map(self._hierarchy.lineage, range(len(self._nodes))))

    def of(self, nodes: Vector) -> Vector | None:
        """The kernel of the hierarchy's function."""
        if nodes.kind != "text":
            return None
        return Vector("list", self._index.positions(comparable(nodes, ignoring_case=False)), objects=self)

    def lengths(self) -> Series:
        return self._lengths

    def items_at(self, positions: Series) -> tuple[Series, Values, None]:
        found = self._ancestry(positions)
        return found["owner"], (Vector("text", gathered(self._nodes, found["node"])),), None

    def _ancestry(self, positions: Series) -> pl.DataFrame:
        """Each `node` that one of these is or lies under, by `owner` and then the nearest first."""
        levels = [pl.DataFrame({"owner": arange(0, len(positions)), "node": positions}).drop_nulls()]
        while len(levels[-1]):
            levels.append(
                levels[-1].with_columns(node=gathered(self._parents, levels[-1]["node"])).drop_nulls()
            )
        return pl.concat(levels, rechunk=True).sort("owner", maintain_order=True)
