"""What one piece of work gathers beside its records: the hard ones, and what the arms did."""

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
MOST_ROWS = 600_000

_Plan = TypeVar("_Plan")


class FanOutExceeded(Unsupported):
    """The records fan out too far: fewer of them must be taken at a time."""

    def __init__(self, times: float) -> None:
        super().__init__("one record fans out too far")
        self.times = times


def refuse_too_many(count: int) -> None:
    if count > MOST_ROWS:
        raise FanOutExceeded(count / MOST_ROWS)


class PlanCache:
    """What is the same for every batch of a run, and so is worked out once."""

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
    """Counts are kept by input record, since those of hard records must not count twice."""

    def __init__(self, plans: PlanCache, source: ColumnSource, start: int, end: int) -> None:
        self.plans = plans
        self.source = source
        self.size = source.size
        self.start, self.end = start, end  # of the records that are worked on
        self.hard = mask_of(Series(dtype=INDEX), self.size)
        self.causes: Counter[str] = Counter()  # hard records, by where they were first found so
        self.spawned: list[Series] = []
        self._counted: list[tuple[Series, Callable[[Counters, Series | None], None]]] = []

    def mark_fallback(self, origins: Series, cause: str) -> None:
        before = int(self.hard.sum())
        self.hard = self.hard | mask_of(origins, self.size)
        if added := int(self.hard.sum()) - before:
            self.causes[cause] += added

    def note_hard_in_source(self) -> None:
        """Fields are read when first used, so the source can find hard records at any time."""
        for positions, cause in self.source.hard:
            if len(positions):
                self.mark_fallback(
                    positions.filter((positions >= self.start) & (positions < self.end)), cause
                )

    def count(self, origins: Series, counter: str, key: Callable[..., object], *columns: Series) -> None:
        """Add one to a counter of the tally for each origin, under the key of its values in `columns`."""

        def add(tally: Counters, easy: Series | None) -> None:
            counts = getattr(tally, counter)
            if not columns:
                if count := len(origins) if easy is None else int(easy.sum()):
                    counts[key()] += count
                return
            frame = pl.DataFrame(
                {str(n): broadcast(column, len(origins)) for n, column in enumerate(columns)}
            )
            frame = frame if easy is None else frame.filter(easy)
            for *values, count in frame.group_by(frame.columns).len().iter_rows():
                counts[key(*values)] += count

        if len(origins):
            self._counted.append((origins, add))

    def add_counts(self, tally: Counters) -> None:
        easy = ~self.hard if self.hard.any() else None
        for origins, add in self._counted:
            add(tally, None if easy is None else gathered(easy, origins))
