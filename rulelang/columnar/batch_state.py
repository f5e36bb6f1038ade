"""The state of a run and of one batch: cached plans, the records that fall back, and the counters."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from threading import RLock
from typing import Any, NamedTuple, TypeVar

import polars as pl
from polars import Series

from rulelang.columnar import decimals
from rulelang.columnar.series import INDEX, arange, broadcast, gathered, mask_of, where
from rulelang.columnar.sources.base import ColumnSource, Unsupported
from rulelang.columnar.vectors import SIGNS, Values, Vector, take
from rulelang.interpreter.frame import Counters
from rulelang.ir.statements import Program, Spawn, statements_in
from rulelang.runtime.places import Places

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
        self.slice_records: int | None = None  # how many the last batch that fanned out too far was cut to
        self.needs_sample = any(isinstance(each, Spawn) for each in statements_in(program.body))
        self._lock = RLock()  # the index of a large table is worth waiting for
        self._made: dict[tuple[int, object], tuple[object, Any]] = {}

    def of(self, node: object, purpose: object, make: Callable[[], _Plan]) -> _Plan:
        """Nodes are told apart by identity, since hashing one would walk all that is in it."""
        if (id(node), purpose) not in self._made:
            with self._lock:
                if (id(node), purpose) not in self._made:
                    self._made[id(node), purpose] = node, make()
        plan: _Plan = self._made[id(node), purpose][1]
        return plan


class Failure(NamedTuple):
    """Input records whose first error comes at one step. Equal `witnesses` mean an equal error."""

    origins: Series
    witnesses: list[Values]
    shows_witness: bool  # the errors differ only in the one witness, which they show as their value
    counts_before: int


class BatchState:
    """The records that fall back or fail, and the pending counts, of one slice of a batch.

    Counts are kept by input record, since a record that falls back is counted by the interpreter.
    Without `places`, one that fails falls back too.
    """

    def __init__(
        self,
        plans: PlanCache,
        source: ColumnSource,
        start: int,
        end: int,
        places: Places | None = None,
        typed: bool = False,
    ) -> None:
        self.plans = plans
        self.source = source
        self.size = source.size
        self.start, self.end = start, end  # of the records that are worked on
        self.is_whole = end - start == self.size
        self.typed = typed
        self.fallback = self.failed = mask_of(Series(dtype=INDEX), self.size)
        self.failures: list[Failure] = []
        # Once a record may be several, only the interpreter knows which of them fails first.
        self.has_forked = places is None
        self.causes: Counter[str] = Counter()  # fallback records, by their first cause
        self.by_python: Counter[str] = Counter()  # values that no kernel answered, by expression
        self.spawned: list[Series] = []
        self.bulk_hits: list[Series] = []
        self._places = places
        self._counted: list[tuple[Series, Callable[[Counters, Series | None], None]]] = []

    @property
    def left_out(self) -> Series:
        """The input records of which nothing is delivered as columns."""
        return self.fallback | self.failed if self.failures else self.fallback

    def mark_fallback(self, origins: Series, cause: str, even_if_failed: bool = False) -> None:
        """A record that has failed would not have come this far, unless it was misread."""
        marked, before = mask_of(origins, self.size), int(self.fallback.sum())
        if not self.is_whole:
            marked &= mask_of(arange(self.start, self.end), self.size)
        self.fallback = self.fallback | (marked if even_if_failed else marked & ~self.failed)
        if added := int(self.fallback.sum()) - before:
            self.causes[cause] += added

    def mark_failed(
        self, origins: Series, witnesses: Sequence[Values], cause: str, shows_witness: bool = False
    ) -> None:
        if self.has_forked:
            self.mark_fallback(origins, cause)
        elif len(
            new := where(~gathered(self.left_out, origins) & (origins >= self.start) & (origins < self.end))
        ):
            origins, own = gathered(origins, new), [take(each, new) for each in witnesses]
            self.failures.append(Failure(origins, own, shows_witness, len(self._counted)))
            self.failed = self.failed | mask_of(origins, self.size)

    def collect_source_fallbacks(self) -> None:
        """Fields are read when first used, so the source can mark records at any time."""
        for positions, cause in self.source.fallbacks:
            if len(positions):
                self.mark_fallback(positions, cause, even_if_failed=True)

    def _parts(self, origins: Series) -> tuple[Series, Series]:
        assert self._places is not None
        starts = Series(self._places.starts, dtype=INDEX)
        return starts, starts.search_sorted(origins, side="right") - 1

    def files(self, origins: Series) -> Values:
        places = self._places
        assert places is not None
        try:
            names = Series(places.files, dtype=pl.String)
        except (UnicodeError, TypeError):
            raise Unsupported("the name of a file is not Unicode") from None
        lacks = SIGNS.difference(*places.files)
        if len(names) == 1:
            return (Vector("text", names, lacks=lacks, constant=True, value=places.files[0]),)
        return (Vector("text", gathered(names, self._parts(origins)[1]), lacks=lacks),)

    def row_numbers(self, origins: Series) -> Values:
        places = self._places
        assert places is not None
        if len(places.files) > 1:
            origins = origins - gathered(*self._parts(origins))
        return (decimals.counts(origins.cast(pl.Int64) + (places.rows_before + 1)),)

    def count(self, origins: Series, counter: str, key: Callable[..., object], *columns: Series) -> None:
        """Add one to the named counter for each origin, under the key of its values in `columns`."""

        def add(counters: Counters, counted: Series | None) -> None:
            counts = getattr(counters, counter)
            if not columns:
                if count := len(origins) if counted is None else int(counted.sum()):
                    counts[key()] += count
                return
            frame = pl.DataFrame(
                {str(n): broadcast(column, len(origins)) for n, column in enumerate(columns)}
            )
            frame = frame if counted is None else frame.filter(counted)
            for *values, count in frame.group_by(frame.columns).len().iter_rows():
                own = key(*values)
                counts[own] = counts.get(own, 0) + count

        self.count_by(origins, add)

    def count_in_bulk(self, origins: Series, ids: Series) -> None:
        """Count the hits of a large table, which stay columns."""
        hits = self.bulk_hits  # `add` must not hold the state: a cycle would keep the batch in memory

        def add(counters: Counters, counted: Series | None) -> None:
            hits.append(ids if counted is None else ids.filter(counted))

        self.count_by(origins, add)

    def count_by(self, origins: Series, add: Callable[[Counters, Series | None], None]) -> None:
        """In the end `add` is told which of the origins count, or None if all do."""
        if len(origins):
            self._counted.append((origins, add))

    def add_counts(self, counters: Counters) -> None:
        gone, failures = self.fallback, self.failures[::-1]
        for step, (origins, add) in enumerate(self._counted):
            while failures and failures[-1].counts_before <= step:
                gone = gone | mask_of(failures.pop().origins, self.size)
            add(counters, ~gathered(gone, origins) if gone.any() else None)
