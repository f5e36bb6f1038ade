"""How often each arm was taken in a run."""

from collections import Counter
from collections.abc import Mapping, Sequence
from heapq import nsmallest
from itertools import islice
from typing import Any

from msgspec import Struct


class Ranking(Struct, frozen=True):
    """Of a range of arms: how many were taken, the busiest with their hits, and the first that had none."""

    taken: int
    busiest: list[tuple[int, int]]
    idle: list[int]


class ArmHits:
    """Hits by the id of their arm."""

    def __init__(self, arms: int) -> None:
        self._arms = arms
        self._counts: Counter[int] = Counter()

    def added(self, counts: Mapping[int, int], bulk: Sequence[Any] = ()) -> "ArmHits":
        """These hits and more. `bulk` are the columnar engine's columns, with an id for each hit."""
        self._counts.update(counts)
        if not bulk:
            return self
        from rulelang.columnar.arm_hits import ColumnHits

        return ColumnHits(self._arms).added(self._counts, bulk)

    def of(self, ids: Sequence[int]) -> list[int]:
        return [self._counts[id] for id in ids]

    def taken(self) -> list[tuple[int, int]]:
        """The id and the hits of each arm that had any."""
        return list(self._counts.items())

    def ranking(self, ids: range, most: int) -> Ranking:
        """Each list has at most `most` arms. Of two with the same hits, the earlier comes first."""
        taken = {id: count for id, count in self._counts.items() if count and id in ids}
        busiest = nsmallest(most, taken.items(), key=lambda each: (-each[1], each[0]))
        return Ranking(len(taken), busiest, list(islice((id for id in ids if id not in taken), most)))
