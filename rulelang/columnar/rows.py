"""Records on their way through the rules, as columns that are gathered only when something looks."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Literal

import polars as pl
from polars import Series

from rulelang.columnar.python_values import constant
from rulelang.columnar.series import INDEX, arange, broadcast, concat, gathered, scalar, where
from rulelang.columnar.sources.base import Unsupported
from rulelang.columnar.vectors import NULL, Values, concatenated, take
from rulelang.values.paths import Record

# As the interpreter's frame has them: what rules see, and what will be written.
Side = Literal["seen", "out"]
# A side of a field, a local's slot, or a declared field inside a record.
Key = tuple[Side, str] | int | tuple[Literal["declared"], tuple[str, ...]]
Lazy = Callable[[], Values]
Lookup = Callable[[Key], Values]

# A local that no program has: the name of a delivered record's port.
PORT = -1

_MOST_KEY_ORDERS = 1_000


class Rows:
    """`origins` are the positions in the batch of the input records. `entry` has their values by position.

    Records from one input record come out in the order of their `turns`, one for each fork on the way.
    """

    def __init__(self, entry: Lookup, origins: Series, is_whole_batch: bool = False) -> None:
        self.origins = origins
        self.turns: list[Series] = []
        self.changes: dict[Key, Lazy] = {}
        self.key_orders: list[Record] = []  # each order that the fields can be in, where a spawn asks
        self._entry = entry
        self._is_whole_batch = is_whole_batch
        self._rest: Lookup | None = None  # fields that are not in `changes`; None while they are the input's
        self._gathered: dict[int, Values] = {}  # by identity, as a field's two sides are often one

    def __len__(self) -> int:
        return len(self.origins)

    def __getitem__(self, key: Key) -> Values:
        if change := self.changes.get(key):
            return change()
        if self._rest:
            return self._rest(key)
        values = self._entry(key)
        if id(values) not in self._gathered:
            self._gathered[id(values)] = values if self._is_whole_batch else take(values, self.origins)
        return self._gathered[id(values)]

    def __setitem__(self, key: Key, values: Values) -> None:
        self.changes[key] = lambda: values

    def is_untouched(self, name: str) -> bool:
        return self._rest is None and ("out", name) not in self.changes

    def lazy(self, key: Key) -> Lazy:
        """The values as they are now, whatever is written later."""
        return self.changes.get(key) or partial(self.copy().__getitem__, key)

    def add_key_orders(self, orders: Iterable[Record]) -> None:
        self.key_orders = list({tuple(order): order for order in (*self.key_orders, *orders)}.values())
        if len(self.key_orders) > _MOST_KEY_ORDERS:  # each field that only some records get doubles them
            raise Unsupported("the records differ in their fields, and a spawn matches those")

    def forget_fields(self) -> None:
        self.changes = {key: lazy for key, lazy in self.changes.items() if isinstance(key, int)}
        self._rest = lambda _: NULL

    def copy(self) -> "Rows":
        other = Rows(self._entry, self.origins, self._is_whole_batch)
        other.turns, other.changes, other.key_orders = self.turns, self.changes.copy(), self.key_orders
        other._rest, other._gathered = self._rest, self._gathered
        return other

    def taken(self, positions: Series) -> "Rows":
        other = Rows(self._entry, positions if self._is_whole_batch else gathered(self.origins, positions))
        other.turns = [gathered(turn, positions) for turn in self.turns]
        other.changes = {key: cache(partial(_taken, lazy, positions)) for key, lazy in self.changes.items()}
        other.key_orders = self.key_orders
        if rest := self._rest:
            other._rest = lambda key: take(rest(key), positions)
        return other

    def within(self, mask: Series) -> "Rows":
        return self.copy() if len(self) and mask.all() else self.taken(where(broadcast(mask, len(self))))

    def fork(self, turn: Series | int) -> None:
        self.turns = [
            *self.turns,
            broadcast(scalar(turn, INDEX), len(self)) if isinstance(turn, int) else turn,
        ]

    def positions(self) -> Series:
        return arange(0, len(self))


def _taken(lazy: Lazy, positions: Series) -> Values:
    return take(lazy(), positions)


def rejoined(ways: Sequence[Rows]) -> Rows:
    """The records of several ways as one, in no order. There must be at least one way."""
    ways = [way for way in ways if len(way)] or ways[:1]
    if len(ways) == 1:
        return ways[0]
    rows = Rows(ways[0]._entry, concat(way.origins for way in ways))
    sizes = [len(way) for way in ways]

    def together(key: Key) -> Values:
        # A local of only some ways is out of scope by now.
        return concatenated(
            [way[key] if not isinstance(key, int) or key in way.changes else NULL for way in ways], sizes
        )

    rows.changes = {key: cache(partial(together, key)) for way in ways for key in way.changes}
    if any(way._rest for way in ways):
        rows._rest = together
    for depth in range(max(len(way.turns) for way in ways)):
        rows.turns.append(
            concat(
                way.turns[depth] if depth < len(way.turns) else broadcast(scalar(0, INDEX), len(way))
                for way in ways
            )
        )
    rows.add_key_orders(order for way in ways for order in way.key_orders)
    return rows


def in_order(deliveries: Mapping[str, list[Rows]], left_out: Series) -> Rows:
    """Delivered records as they come out, each with its PORT. `left_out` is a mask of input records."""
    ways = []
    for port, own in deliveries.items():
        for way in own:
            ways.append(way.copy())
            ways[-1][PORT] = constant(port) or NULL
    rows = rejoined(ways)
    if left_out.any():
        rows = rows.within(~gathered(left_out, rows.origins))
    if rows.turns:
        keys = pl.DataFrame({str(n): key for n, key in enumerate([rows.origins, *rows.turns])})
        return rows.taken(keys.select(pl.arg_sort_by(keys.columns)).to_series())
    return rows if rows.origins.is_sorted() else rows.taken(rows.origins.arg_sort())


def port_names(delivered: Rows) -> Series:
    return broadcast(delivered[PORT][0].data, len(delivered))


def port_counts(delivered: Rows) -> dict[str, int]:
    if not len(delivered):
        return {}
    ports = delivered[PORT][0]
    return {ports.value: len(delivered)} if ports.constant else dict(ports.data.value_counts().iter_rows())
