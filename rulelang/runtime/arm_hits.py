"""How often each arm was taken in a run."""

from collections import Counter
from collections.abc import Mapping, Sequence
from heapq import nsmallest
from itertools import islice
from typing import Protocol

from msgspec import Struct


class Ranking(Struct, frozen=True):
    """Of a range of arms: how many were taken, the busiest with their hits, and the first that had none."""

    taken: int
    busiest: list[tuple[int, int]]
    idle: list[int]


class ArmHits:
    """Hits by the id of their arm."""

    def __init__(self, arms: int) -> None:
        self.arms = arms
        self._counts: Counter[int] = Counter()

    def add(self, counts: Mapping[int, int]) -> None:
        self._counts.update(counts)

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


class BulkHits(Protocol):
    """The hits of a large table's rows, as an engine has them."""

    def added_to(self, hits: ArmHits) -> ArmHits:
        """Both together, which may take another kind of ArmHits to hold."""
