"""Vectors: the values of one field or expression for many records."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import polars as pl
from msgspec import Struct
from msgspec.structs import replace
from polars import Series

from rulelang.columnar.series import (
    INDEX,
    any_of,
    arange,
    broadcast,
    concat,
    distinct_rows,
    extremes,
    gathered,
    is_not_null,
    null_of,
    scalar,
)
from rulelang.values.settings import Settings

LARGEST = 10**38 - 1
# What may make a cell need quotes.
SIGNS = frozenset('"\r\n,;\t|')

_Cached = TypeVar("_Cached")


class Objects:
    """Lists, records and other Python values, which a vector holds by position.

    `decoded` ones come straight from the JSON reader, with each fraction still a `msgspec.Raw`.
    """

    def __init__(self, items: list[Any], decoded: bool = False) -> None:
        self.items = items
        self.decoded = decoded
        self.cache: dict[object, Any] = {}  # what has been worked out from them

    def member(self, name: str) -> "tuple[Values, Series | None] | None":
        """As `python_values.member`, for objects that have a quicker way than through `items`."""
        return None

    def items_at(self, positions: Series) -> "tuple[Series, Values, Series | None] | None":
        """Likewise, as `python_values.items_of`."""
        return None

    def lengths(self) -> Series:
        """How many items each list has."""
        return Series([len(item) if type(item) is list else 0 for item in self.items], dtype=pl.Int64)


class Vector(Struct, eq=False):
    """Values of one kind, and nulls. `data` holds:

    text, boolean: the values.  number: 128-bit whole numbers of units of 10 ** -scale.
    moment: microseconds since 1970.  date: days since 1970.
    list, record, other: positions in `objects`.  null: only nulls.
    """

    kind: str
    data: Series
    scale: int = 0
    bound: int = LARGEST  # no number's `data` is farther from zero
    spelling: Series | None = None  # of numbers that are copied as they came
    has_fixed_places: bool = False  # in place of a spelling: they came with every place of the scale
    own: Settings | None = None  # the settings that read this text, where they are not the data's
    is_ascii: bool = False  # where known
    lacks: frozenset[str] = frozenset()  # those of SIGNS that are known to be in none of the texts
    objects: Objects | None = None
    constant: bool = False  # `data` has one value, which stands for every record
    value: Any = None  # of a constant
    cache: dict[object, Any] = {}  # what has been worked out from it

    def changed(self, change: Callable[[Series], Series]) -> "Vector":
        """The same kind of values, for other records."""
        spelling = None if self.spelling is None else change(self.spelling)
        return replace(self, data=change(self.data), spelling=spelling, constant=False, cache={})

    def cached(self, key: object, work: Callable[[], _Cached]) -> _Cached:
        if key not in self.cache:
            self.cache[key] = work()
        result: _Cached = self.cache[key]
        return result

    def largest(self) -> int:
        """How far from zero the numbers' `data` really goes."""
        self.bound = max(map(abs, extremes(self.data)))
        return self.bound

    def fits(self, limit: int) -> bool:
        return self.bound <= limit or self.largest() <= limit


# A field that holds text in one record and a number in another has a vector for each kind.
# At most one of them is not null for any record, and only a lone one can be constant.
Values = tuple[Vector, ...]

NULL_VECTOR = Vector("null", null_of(pl.Boolean), constant=True)
NULL: Values = (NULL_VECTOR,)


def whole(number: int) -> Series:
    return scalar(number, pl.Int128)


def is_constant(values: Values) -> bool:
    return values[0].constant


def not_null(values: Values) -> Series:
    return any_of(is_not_null(part.data) for part in values)


def take(values: Values, positions: Series) -> Values:
    """The values at these positions. A null position gives null."""
    if is_constant(values):
        if values is NULL or not positions.null_count():
            return values
        return choose(is_not_null(positions), values, NULL)
    return tuple([part.changed(lambda series: gathered(series, positions)) for part in values])


def distinct(arguments: Sequence[Values], size: int) -> tuple[Series, Series]:
    """The first position of each distinct set, and for each position the number of its set."""
    varying = [part for values in arguments if not is_constant(values) for part in values]
    if not varying:
        return arange(0, 1), pl.zeros(size, INDEX, eager=True)
    return distinct_rows(
        [each for part in varying for each in (part.data, part.spelling) if each is not None]
    )


def choose(mask: Series, then: Values, otherwise: Values) -> Values:
    if mask.all():
        return then
    if not mask.any():
        return otherwise
    return _combined([then, otherwise], lambda pair: pair[0].zip_with(mask, pair[1]))


def concatenated(pieces: Sequence[Values], sizes: Sequence[int]) -> Values:
    if all(piece is pieces[0] for piece in pieces) and (len(pieces) == 1 or is_constant(pieces[0])):
        return pieces[0]
    return _combined(pieces, lambda each: concat(map(broadcast, each, sizes)))


def _combined(sides: Sequence[Values], combine: Callable[[list[Series]], Series]) -> Values:
    """One vector for each kind among the sides, made by `combine` from one series of each side."""
    groups: dict[object, dict[int, Vector]] = {}
    for side, values in enumerate(sides):
        for part in values:
            if part.kind != "null":
                places = part.scale if part.has_fixed_places else None
                key: tuple[object, ...] = (part.kind, part.own, places, part.objects and part.objects.decoded)
                while side in groups.setdefault(key, {}):
                    key = (*key, "further")
                groups[key][side] = part
    kinds = [alike for group in groups.values() for alike in _alike(group)]
    return tuple([_merged(alike, len(sides), combine) for alike in kinds]) or NULL


def _merged(alike: dict[int, Vector], count: int, combine: Callable[[list[Series]], Series]) -> Vector:
    parts = list(alike.values())
    first, nothing = parts[0], Vector(parts[0].kind, null_of(parts[0].data.dtype))
    sides = [alike.get(side, nothing) for side in range(count)]
    spellings = [null_of(pl.String) if side.spelling is None else side.spelling for side in sides]
    return Vector(
        first.kind,
        combine([side.data for side in sides]),
        scale=first.scale,
        bound=max(part.bound for part in parts),
        spelling=combine(spellings) if any(part.spelling is not None for part in parts) else None,
        has_fixed_places=first.has_fixed_places,
        own=first.own,
        is_ascii=all(part.is_ascii for part in parts),
        lacks=SIGNS.intersection(*[part.lacks for part in parts]),
        objects=first.objects,
    )


def _alike(group: dict[int, Vector]) -> list[dict[int, Vector]]:
    """Vectors of one kind, changed so that the same `data` means the same value in each."""
    parts = list(group.values())
    if parts[0].kind == "number":
        scale = max(part.scale for part in parts)
        if not all(part.fits(LARGEST // 10 ** (scale - part.scale)) for part in parts):
            return [{side: part} for side, part in group.items()]
        return [{side: rescaled(part, scale) for side, part in group.items()}]
    first = parts[0].objects
    if first is None or all(part.objects is first for part in parts):
        return [group]
    shared, starts, moved = Objects([], first.decoded), {}, {}
    for side, part in group.items():
        assert part.objects is not None
        if part.objects not in starts:
            starts[part.objects] = len(shared.items)
            shared.items += part.objects.items
        moved[side] = Vector(part.kind, part.data + scalar(starts[part.objects], INDEX), objects=shared)
    return [moved]


def rescaled(number: Vector, scale: int) -> Vector:
    """The numbers with more places. They must fit."""
    factor = 10 ** (scale - number.scale)
    if factor == 1:
        return number
    data = number.data * whole(factor)
    return Vector("number", data, scale=scale, bound=number.bound * factor, spelling=number.spelling)
