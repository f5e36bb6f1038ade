"""The groups of a `total`, which grow batch by batch and become records at the end."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from itertools import chain, product
from typing import Any

from rulelang.formats.read_log import DataWarning
from rulelang.interpreter.expressions import ExprCompiler
from rulelang.interpreter.frame import EvalContext, Frame
from rulelang.ir.ports import Total
from rulelang.library.intrinsics import group_key
from rulelang.runtime.ports.held import HeldRecord, Partial, Partials, SomeGroups
from rulelang.values.convert import from_python
from rulelang.values.errors import EvalError
from rulelang.values.json_text import describe
from rulelang.values.lookup import kind_of
from rulelang.values.numbers import EXACT, ZERO, normalize
from rulelang.values.paths import Record, put
from rulelang.values.settings import Settings
from rulelang.wording import counted

# In place of the least or the greatest of values that have no order among them.
_MIXED = ...
_MOST_LISTS = 100_000


def _extreme(pick: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda first, second: (
        pick(first, second) if first is not _MIXED and kind_of(first) == kind_of(second) else _MIXED
    )


_MERGES: dict[str, Callable[[Any, Any], Any]] = {
    "sum": EXACT.add,
    "count": int.__add__,
    "min": _extreme(min),
    "max": _extreme(max),
}


def partial_of(total: Total, position: int, probes: Mapping[int, Any]) -> Partial:
    values = [
        int(bool(probes[each.slot])) if each.name == "count" else probes[each.slot]
        for each in total.aggregates
    ]
    return position, probes[total.key_slot], [probes[slot] for _, slot in total.by], values


def partials_of(total: Total, records: Iterable[HeldRecord]) -> list[Partial]:
    return [partial_of(total, each.position, each.probes) for each in records if each.port in total.ports]


class Groups:
    """The groups so far, as they first appeared: by key, the aggregates and then the `by` values."""

    def __init__(self, total: Total, settings: Settings) -> None:
        self.total = total
        self._settings = settings
        self._by_key: dict[str, list[Any]] = {}
        self._by_lists: dict[str, list[Any]] = {}  # likewise, records that are yet to count for each item
        self._waiting: Partials | None = None  # the latest records, as their engine holds them
        self._failures: dict[str, tuple[str, int]] = {}  # by field: its first fault, and in how many groups
        self._merges = [_MERGES[each.name] for each in total.aggregates]

    @property
    def by_key(self) -> dict[str, list[Any]]:
        self.add(())
        self._spread_lists()
        return self._by_key

    def add(self, partials: Iterable[Partial]) -> None:
        """Add records. Those that share a list, as one node's do, are added up before it is spread."""
        later = partials if isinstance(partials, Partials) else None
        if later and self._waiting and self._waiting.absorb(later):
            return
        ready, self._waiting = chain(self._waiting or (), () if later else partials), later
        self._merge(self._by_lists if self.total.listed else self._by_key, ready)
        if len(self._by_lists) > _MOST_LISTS:
            self._spread_lists()

    def add_groups(self, groups: Iterable[Partial]) -> None:
        """Add the groups that another part of the run has found."""
        self._merge(self.by_key, groups)

    def _spread_lists(self) -> None:
        if self._by_lists:
            whole, self._by_lists = self._by_lists, {}
            self._merge(self._by_key, self._for_each_item(whole.values()))

    def _for_each_item(self, groups: Iterable[list[Any]]) -> Iterator[Partial]:
        count, listed = len(self.total.aggregates), self.total.listed
        of_texts: dict[str, str] = {}

        def distinct(items: Iterable[Any]) -> dict[str, Any]:
            found: dict[str, Any] = {}
            for item in items:
                if type(item) is not str or (key := of_texts.get(item)) is None:
                    key = group_key(self._settings, item := from_python(item))
                    key = f"{len(key)}:{key}"
                    if type(item) is str:
                        of_texts[item] = key
                found.setdefault(key, item)
            return found

        for group in groups:
            values = group[:count]
            each = [distinct(by or () if at in listed else [by]) for at, by in enumerate(group[count:])]
            for keys, by in zip(product(*each), product(*map(dict.values, each)), strict=True):
                yield 0, "".join(keys), by, values

    def _merge(self, groups: dict[str, list[Any]], partials: Iterable[Partial]) -> None:
        merges = list(enumerate(self._merges))
        for _, key, by, values in partials:
            if (group := groups.get(key)) is None:
                groups[key] = [*values, *by]
                continue
            for at, merge in merges:
                if (value := values[at]) is not None:
                    group[at] = value if group[at] is None else merge(group[at], value)

    def pieces(self) -> Iterator[SomeGroups] | None:
        """All the groups, if their engine holds them all."""
        return self._waiting.pieces() if self._waiting and not (self._by_key or self.total.listed) else None

    def _groups(self) -> Iterable[list[Any]]:
        if pieces := self.pieces():  # then they need no dict
            return chain.from_iterable(pieces)
        return self.by_key.values() if self.by_key or self.total.by else [[None] * len(self.total.aggregates)]

    def frames(
        self, context: EvalContext, errors: int = 0, some: SomeGroups | None = None
    ) -> Iterator[tuple[list[Any], Frame]]:
        """For each group, its `by` values and the frame of its expressions. `errors` add to its counts."""
        total, count = self.total, len(self.total.aggregates)
        places = {each.slot: (at, each.name) for at, each in enumerate(total.aggregates)}
        for group in some or self._groups():
            record: Record = {}
            for (path, _), value in zip(total.by, by := group[count:], strict=True):
                put(record, path, value)
            values = [(each or 0) + errors for each in group] if errors else group
            yield by, Frame(record, record, context, _Results(places, values), [])

    def records(
        self, context: EvalContext, conceals: bool = False, some: SomeGroups | None = None
    ) -> Iterator[Record]:
        """Of all groups, or of `some`. A field that cannot be worked out is null, with a warning."""
        compiler = ExprCompiler(self._settings)
        fields = [(name, compiler.compile(value)) for name, value in self.total.fields]
        for _, frame in self.frames(context, some=some):
            record = frame.out
            for name, evaluate in fields:
                try:
                    record[name] = evaluate(frame)
                except EvalError as fault:
                    first = describe(fault.concealed() if conceals else fault)
                    cause, earlier = self._failures.get(name, (first, 0))
                    record[name], self._failures[name] = None, (cause, earlier + 1)
            yield record

    @property
    def warnings(self) -> list[DataWarning]:
        """Of the records that have been made."""
        return [
            DataWarning(
                "null-total",
                f"`{name}` of the total `{self.total.name}` is null in {counted(groups, 'group')}: {cause}",
                "if that is meant, put it in `try(...)`",
            )
            for name, (cause, groups) in self._failures.items()
        ]


class _Results(dict[int, Any]):
    """The value of each aggregate of a group, by its slot. Each is made when it is first read."""

    __slots__ = ("_group", "_places")

    def __init__(self, places: Mapping[int, tuple[int, str]], group: list[Any]) -> None:
        self._places, self._group = places, group

    def __missing__(self, slot: int) -> Any:
        at, name = self._places[slot]
        value = self._group[at]
        if value is _MIXED:
            raise EvalError(f"`{name}` has met values of several types, which have no order")
        if name == "count":
            return Decimal(value or 0)
        return normalize(value or ZERO) if name == "sum" else value
