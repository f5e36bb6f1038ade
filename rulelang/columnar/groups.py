"""The groups of a `total` as columns. They become Python values once, however many batches add to them."""

from collections.abc import Iterator, Sequence

import polars as pl
from msgspec import Struct
from polars import Series

from rulelang.columnar.python_values import vector_to_python
from rulelang.columnar.series import arange, concat, gathered
from rulelang.columnar.vectors import LARGEST, Values, Vector, concatenated, take
from rulelang.ir.ports import Total
from rulelang.runtime.ports.held import Partial, Partials

# The sum of so many terms of at most LARGEST_TERM stays within 38 digits.
_MOST_TERMS = 1 << 24
LARGEST_TERM = LARGEST // _MOST_TERMS
_LEAST_TO_JOIN = 1 << 18
_GROUPS_AT_ONCE = 10_000


class GroupRows(Struct, frozen=True):
    """Records or groups: for each its position, its key, its `by` values and its aggregates."""

    positions: Series
    keys: Series
    by: Sequence[Values]
    aggregates: Sequence[Series]

    def __len__(self) -> int:
        return len(self.keys)


class GroupColumns(Partials):
    """The groups of one batch or of several. `kinds` are vectors of the kind and scale of each aggregate."""

    def __init__(self, total: Total, kinds: Sequence[Vector], records: GroupRows) -> None:
        self._names = [each.name for each in total.aggregates]
        self._kinds = [(each.kind, each.scale) for each in kinds]
        self._terms = len(records)
        self._parts = [self._grouped(records)]

    def absorb(self, later: Partials) -> bool:
        if not isinstance(later, GroupColumns) or later._kinds != self._kinds:
            return False
        # A list or a record would keep all those of its batch alive.
        has_objects = any(each.objects for rows in later._parts for values in rows.by for each in values)
        if has_objects or self._terms + later._terms > _MOST_TERMS:
            return False
        self._terms += later._terms
        self._parts += later._parts
        if sum(map(len, self._parts[1:])) > max(len(self._parts[0]), _LEAST_TO_JOIN):
            self._joined()
        return True

    def __iter__(self) -> Iterator[Partial]:
        groups = self._joined()
        for start in range(0, len(groups), _GROUPS_AT_ONCE):
            at = arange(start, min(start + _GROUPS_AT_ONCE, len(groups)))
            by = [vector_to_python(take(values, at), len(at)) for values in groups.by]
            values = [
                gathered(data, at).to_list()
                if name == "count"
                else vector_to_python((Vector(kind, gathered(data, at), scale=scale),), len(at))
                for name, (kind, scale), data in zip(self._names, self._kinds, groups.aggregates, strict=True)
            ]
            by_group = [zip(*columns, strict=True) if columns else [()] * len(at) for columns in (by, values)]
            positions, keys = (gathered(each, at).to_list() for each in (groups.positions, groups.keys))
            yield from zip(positions, keys, *by_group, strict=True)

    def _joined(self) -> GroupRows:
        if len(parts := self._parts) > 1:
            sizes = list(map(len, parts))
            rows = GroupRows(
                concat(each.positions for each in parts),
                concat(each.keys for each in parts),
                [concatenated(own, sizes) for own in zip(*[each.by for each in parts], strict=True)],
                [concat(own) for own in zip(*[each.aggregates for each in parts], strict=True)],
            )
            self._parts = [self._grouped(rows)]
        return self._parts[0]

    def _grouped(self, rows: GroupRows) -> GroupRows:
        """In the order in which they first appear, each with the `by` values of its first."""
        columns = {str(at): data for at, data in enumerate(rows.aggregates)}
        steps = [
            getattr(pl.col(str(at)), "sum" if name == "count" else name)()
            for at, name in enumerate(self._names)
        ]
        frame = pl.DataFrame({"key": rows.keys, "first": arange(0, len(rows)), **columns})
        keys, firsts, *results = frame.group_by("key").agg(pl.col("first").min(), *steps).sort("first")
        return GroupRows(
            gathered(rows.positions, firsts), keys, [take(each, firsts) for each in rows.by], results
        )
