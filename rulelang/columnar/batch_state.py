"""The state of a run and of one batch: cached plans, the records that fall back, and the counters."""

from collections import Counter
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, TypeVar

import polars as pl
from polars import Series

from rulelang.columnar.series import INDEX, broadcast, gathered, mask_of
from rulelang.columnar.sources.base import ColumnSource, Unsupported
from rulelang.interpreter.frame import Counters
from rulelang.ir.statements import Program

# More records than this at one statement would take too much memory.
MAX_ROWS = 600_000

_Plan = TypeVar("_Plan")


class FanOutExceeded(Unsupported):
    """Raised when records fan out too far, so that fewer of them must be taken at a time."""

    def __init__(self, times: float) -> None:
        super().__init__("one record fans out too far")
        self.times = times


def check_fan_out(count: int) -> None:
    if count > MAX_ROWS:
        raise FanOutExceeded(count / MAX_ROWS)


class PlanCache:
    """The program and the plans made from its nodes, which every batch of a run shares."""

    def __init__(self, program: Program, now: datetime, params: Mapping[str, Any]) -> None:
        self.program = program
        self.settings = program.settings
        self.now = now
        self.params = params
        self._made: dict[tuple[int, object], tuple[object, Any]] = {}

    def of(self, node: object, purpose: object, make: Callable[[], _Plan]) -> _Plan:
        """Nodes are told apart by identity, since hashing one would walk all that is in it."""
        if (id(node), purpose) not in self._made:
            self._made[id(node), purpose] = node, make()
        plan: _Plan = self._made[id(node), purpose][1]
        return plan


class BatchState:
    """The fallback mask and the pending counts of one slice of a batch.

    Counts are kept by input record, since a record that falls back is counted by the interpreter.
    """

    def __init__(self, plans: PlanCache, source: ColumnSource, start: int, end: int) -> None:
        self.plans = plans
        self.source = source
        self.size = source.size
        self.start, self.end = start, end  # of the records that are worked on
        self.fallback = mask_of(Series(dtype=INDEX), self.size)
        self.causes: Counter[str] = Counter()  # fallback records, by their first cause
        self.spawned: list[Series] = []
        self._counted: list[tuple[Series, Callable[[Counters, Series | None], None]]] = []

    def mark_fallback(self, origins: Series, cause: str) -> None:
        before = int(self.fallback.sum())
        self.fallback = self.fallback | mask_of(origins, self.size)
        if added := int(self.fallback.sum()) - before:
            self.causes[cause] += added

    def collect_source_fallbacks(self) -> None:
        """Fields are read when first used, so the source can mark records at any time."""
        for positions, cause in self.source.fallbacks:
            if len(positions):
                self.mark_fallback(
                    positions.filter((positions >= self.start) & (positions < self.end)), cause
                )

    def count(self, origins: Series, counter: str, key: Callable[..., object], *columns: Series) -> None:
        """Add one to the named counter for each origin, under the key of its values in `columns`."""

        def add(counters: Counters, vectorized: Series | None) -> None:
            counts = getattr(counters, counter)
            if not columns:
                if count := len(origins) if vectorized is None else int(vectorized.sum()):
                    counts[key()] += count
                return
            frame = pl.DataFrame(
                {str(n): broadcast(column, len(origins)) for n, column in enumerate(columns)}
            )
            frame = frame if vectorized is None else frame.filter(vectorized)
            for *values, count in frame.group_by(frame.columns).len().iter_rows():
                counts[key(*values)] += count

        if len(origins):
            self._counted.append((origins, add))

    def add_counts(self, counters: Counters) -> None:
        vectorized = ~self.fallback if self.fallback.any() else None
        for origins, add in self._counted:
            add(counters, None if vectorized is None else gathered(vectorized, origins))
