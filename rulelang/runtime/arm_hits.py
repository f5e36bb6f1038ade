"""How often each arm was taken in a run."""

from collections import Counter
from collections.abc import Mapping, Sequence
from heapq import nsmallest
from itertools import islice
from typing import TYPE_CHECKING

from msgspec import Struct

if TYPE_CHECKING:
    from polars import Series

_MOST_PARTS = 16


class Ranking(Struct, frozen=True):
    """Of a range of arms: how many were taken, the busiest with their hits, and the first that had none."""

    taken: int
    busiest: list[tuple[int, int]]
    idle: list[int]


class ArmHits:
    """Hits by the id of their arm. Once the columnar engine has counted any in bulk, they are a column."""

    def __init__(self, arms: int) -> None:
        self._arms = arms
        self._counts: Counter[int] = Counter()
        self._parts: list[Series] = []  # an id for each hit
        self._column: Series | None = None  # a count for each arm

    def add(self, counts: Mapping[int, int], parts: "Sequence[Series]") -> None:
        self._counts.update(counts)
        self._parts += parts
        if len(self._parts) > _MOST_PARTS:
            self._folded()

    def _folded(self) -> "Series | None":
        """The column, with everything counted so far; None if nothing came in bulk."""
        if self._column is None and not self._parts:
            return None
        import polars as pl

        column = pl.zeros(self._arms, pl.Int64, eager=True) if self._column is None else self._column
        more = [(pl.Series(list(self._counts), dtype=pl.Int64), pl.Series(list(self._counts.values())))]
        if self._parts:
            # Sorting takes far less memory than grouping.
            runs = pl.concat(self._parts).sort().rle().struct
            more.append((runs.field("value"), runs.field("len")))
        for ids, counts in more:
            if len(ids):
                column = column.scatter(ids, column.gather(ids) + counts)
        self._column, self._parts, self._counts = column, [], Counter()
        return column

    def of(self, ids: Sequence[int]) -> list[int]:
        column = self._folded()
        return [self._counts[id] if column is None else column[id] for id in ids]

    def taken(self) -> list[tuple[int, int]]:
        """The id and the hits of each arm that had any."""
        if (column := self._folded()) is None:
            return list(self._counts.items())
        return list(zip((column > 0).arg_true(), column.filter(column > 0), strict=True))

    def ranking(self, ids: range, most: int) -> Ranking:
        """Each list has at most `most` arms. Of two with the same hits, the earlier comes first."""
        if (column := self._folded()) is None:
            taken = {id: count for id, count in self._counts.items() if count and id in ids}
            busiest = nsmallest(most, taken.items(), key=lambda each: (-each[1], each[0]))
            return Ranking(len(taken), busiest, list(islice((id for id in ids if id not in taken), most)))
        own = column[ids.start : ids.stop]
        least = max(min(own.top_k(most), default=0), 1)
        top = [*(own > least).arg_true(), *(own == least).arg_true().head(most)]
        return Ranking(
            int((own > 0).sum()),
            [(ids[at], own[at]) for at in sorted(top, key=lambda at: -own[at])[:most]],
            [ids[at] for at in (own == 0).arg_true().head(most)],
        )
