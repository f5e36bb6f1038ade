"""The hits of a run's arms as a column, for tables too large to count in a dict."""

from collections.abc import Sequence

import polars as pl
from msgspec import Struct
from polars import Series

from rulelang.runtime.arm_hits import ArmHits, Ranking

_MOST_PARTS = 16


class ColumnHits(ArmHits):
    """A count for each arm, and the hits that wait to be added to it."""

    def __init__(self, arms: int) -> None:
        super().__init__(arms)
        self._parts: list[Series] = []
        self._column = pl.zeros(arms, pl.Int64, eager=True)

    def add_columns(self, parts: Sequence[Series]) -> None:
        self._parts += parts
        if len(self._parts) > _MOST_PARTS:
            self._folded()

    def _folded(self) -> Series:
        """The column, with everything counted so far."""
        more = [(Series(list(self._counts), dtype=pl.Int64), Series(list(self._counts.values())))]
        if self._parts:
            # Sorting takes far less memory than grouping.
            runs = pl.concat(self._parts).sort().rle().struct
            more.append((runs.field("value"), runs.field("len")))
        for ids, counts in more:
            if len(ids):
                self._column = self._column.scatter(ids, self._column.gather(ids) + counts)
        self._parts.clear()
        self._counts.clear()
        return self._column

    def of(self, ids: Sequence[int]) -> list[int]:
        column = self._folded()
        return [column[id] for id in ids]

    def taken(self) -> list[tuple[int, int]]:
        column = self._folded()
        return list(zip((column > 0).arg_true(), column.filter(column > 0), strict=True))

    def ranking(self, ids: range, most: int) -> Ranking:
        own = self._folded()[ids.start : ids.stop]
        least = max(min(own.top_k(most), default=0), 1)
        top = [*(own > least).arg_true(), *(own == least).arg_true().head(most)]
        return Ranking(
            int((own > 0).sum()),
            [(ids[at], own[at]) for at in sorted(top, key=lambda at: -own[at])[:most]],
            [ids[at] for at in (own == 0).arg_true().head(most)],
        )


class HitColumns(Struct, frozen=True):
    """The hits of one batch: columns, with an arm's id for each hit."""

    parts: Sequence[Series]

    def added_to(self, hits: ArmHits) -> ArmHits:
        if not isinstance(hits, ColumnHits):
            earlier, hits = hits, ColumnHits(hits.arms)
            hits.add(dict(earlier.taken()))
        hits.add_columns(self.parts)
        return hits
