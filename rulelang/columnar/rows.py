"""The records at one point of the rules, as columns that are gathered lazily."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from functools import partial
from typing import Any, Literal

from polars import Series

from rulelang.columnar.python_values import constant
from rulelang.columnar.series import (
    INDEX,
    arange,
    broadcast,
    concat,
    gathered,
    scalar,
    scatter,
    sort_order,
    where,
)
from rulelang.columnar.sources.base import Unsupported
from rulelang.columnar.vectors import NULL, Values, concatenated, take
from rulelang.values.paths import Record

# As the interpreter's frame has them: what rules see, and what will be written.
Side = Literal["seen", "out"]
# A side of a field, a local's slot, or a declared field inside a record. "input" is a field as it was read,
# even one that is hidden from expressions.
Key = tuple[Side | Literal["input"], str] | int | tuple[Literal["declared"], tuple[str, ...]]
Lazy = Callable[[], Values]
Lookup = Callable[[Key], Values]

# A local that no program has: the name of a delivered record's port.
PORT = -1
# Another: whether it is a kept parent, or a later copy of a `route all`.
IS_EXTRA = -2
# From this one down: under `--trace`, the places of the arms that it took at each statement.
FIRST_TRAIL = -3

_MAX_KEY_ORDERS = 1_000
_FIRST = scalar(0, INDEX)


class Rows:
    """A selection of records, with the fields and locals that the rules have written so far.

    `origins` are the positions in the batch of their input records, whose values `input_columns` has.
    Records from one input record come out in the order of their `sort_keys`, one for each fork.
    """

    def __init__(self, input_columns: Lookup, origins: Series, is_whole_batch: bool = False) -> None:
        self.origins = origins
        self.sort_keys: list[Series] = []
        self.changes: dict[Key, Lazy] = {}
        self.key_orders: list[Record] = []  # each order that the fields can be in, where a spawn asks
        self._input_columns = input_columns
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
        values = self._input_columns(key)
        if id(values) not in self._gathered:
            self._gathered[id(values)] = values if self._is_whole_batch else take(values, self.origins)
        return self._gathered[id(values)]

    def from_input(self, name: str) -> Values:
        """A field of each record's input record, whatever the rules have written."""
        values = self._input_columns(("input", name))
        return values if self._is_whole_batch else take(values, self.origins)

    def __setitem__(self, key: Key, values: Values) -> None:
        self.changes[key] = lambda: values

    def is_untouched(self, name: str) -> bool:
        return self._rest is None and ("out", name) not in self.changes

    def lazy(self, key: Key) -> Lazy:
        """The values as they are now, whatever is written later."""
        return self.changes.get(key) or partial(self.copy().__getitem__, key)

    def add_key_orders(self, orders: Iterable[Record]) -> None:
        self.key_orders = list({tuple(order): order for order in (*self.key_orders, *orders)}.values())
        if len(self.key_orders) > _MAX_KEY_ORDERS:  # each field that only some records get doubles them
            raise Unsupported("the records differ in their fields, and a spawn matches those")

    def forget_fields(self) -> None:
        self.changes = {key: lazy for key, lazy in self.changes.items() if isinstance(key, int)}
        self._rest = lambda _: NULL

    def copy(self) -> "Rows":
        other = copy(self)
        other.changes = self.changes.copy()
        return other

    def taken(self, positions: Series) -> "Rows":
        other = Rows(
            self._input_columns, positions if self._is_whole_batch else gathered(self.origins, positions)
        )
        other.sort_keys = [gathered(sort_key, positions) for sort_key in self.sort_keys]
        other.changes = {key: _Once(_taken, lazy, positions) for key, lazy in self.changes.items()}
        other.key_orders = self.key_orders
        if rest := self._rest:
            other._rest = lambda key: take(rest(key), positions)
        return other

    def within(self, mask: Series) -> "Rows":
        return self.copy() if len(self) and mask.all() else self.taken(where(broadcast(mask, len(self))))

    def fork(self, sort_key: Series) -> None:
        self.sort_keys = [*self.sort_keys, sort_key]

    def positions(self) -> Series:
        return arange(0, len(self))


class _Once:
    """A call that is made when its result is first wanted. There are so many that `cache` would be slow."""

    __slots__ = ("_arguments", "_function", "_values")

    def __init__(self, function: Callable[..., Values], *arguments: Any) -> None:
        self._function, self._arguments = function, arguments
        self._values: Values = ()

    def __call__(self) -> Values:
        self._values = self._values or self._function(*self._arguments)
        return self._values


def _taken(lazy: Lazy, positions: Series) -> Values:
    return take(lazy(), positions)


def union(branches: Sequence[Rows]) -> Rows:
    """The records of several branches as one, in no order. There must be at least one branch."""
    branches = [branch for branch in branches if len(branch)] or branches[:1]
    if len(branches) == 1:
        return branches[0]
    rows = Rows(branches[0]._input_columns, concat(branch.origins for branch in branches))
    sizes = [len(branch) for branch in branches]

    def together(key: Key) -> Values:
        # A local of only some branches is out of scope by now.
        return concatenated(
            [
                branch[key] if not isinstance(key, int) or key in branch.changes else NULL
                for branch in branches
            ],
            sizes,
        )

    rows.changes = {key: _Once(together, key) for branch in branches for key in branch.changes}
    if any(branch._rest for branch in branches):
        rows._rest = together
    for depth in range(max(len(branch.sort_keys) for branch in branches)):
        own = (each.sort_keys[depth] if depth < len(each.sort_keys) else _FIRST for each in branches)
        rows.sort_keys.append(concat(map(broadcast, own, sizes)))
    rows.add_key_orders(order for branch in branches for order in branch.key_orders)
    return rows


def in_order(deliveries: Mapping[str, list[Rows]], left_out: Series) -> Rows:
    """Delivered records as they come out, each with its PORT. `left_out` is a mask of input records."""
    branches = []
    for port, own in deliveries.items():
        for branch in own:
            branches.append(branch.copy())
            branches[-1][PORT] = constant(port) or NULL
    rows = union(branches)
    if left_out.any():
        rows = rows.within(~gathered(left_out, rows.origins))
    if rows.sort_keys:
        order = sort_order([rows.origins, *rows.sort_keys])
        return rows if order.is_sorted() else rows.taken(order)
    if rows.origins.is_sorted():
        return rows
    if len(rows) < len(left_out):
        return rows.taken(rows.origins.arg_sort())
    # Each input record came out once, so the input's own columns are in order as they are.
    rows = rows.taken(scatter(rows.origins, rows.positions(), len(rows)))
    rows._is_whole_batch = True
    return rows


def port_names(delivered: Rows) -> Series:
    return broadcast(delivered[PORT][0].data, len(delivered))


def port_counts(delivered: Rows) -> dict[str, int]:
    if not len(delivered):
        return {}
    ports = delivered[PORT][0]
    return {ports.value: len(delivered)} if ports.constant else dict(ports.data.value_counts().iter_rows())
