"""Lists and records that are held as their JSON text, and are taken apart as their shape allows."""

from functools import cached_property, reduce
from typing import Any

import polars as pl
from msgspec import Raw
from msgspec.json import Decoder
from polars import Series

from rulelang.columnar import decimals
from rulelang.columnar.json_shapes import Shape, is_plain_key
from rulelang.columnar.python_values import spelled_numbers
from rulelang.columnar.regexes import escaped
from rulelang.columnar.series import (
    any_of,
    arange,
    as_lines,
    compute,
    empty_as_null,
    fill_null,
    gathered,
    is_not_null,
    lit,
    mask,
    true,
)
from rulelang.columnar.vectors import NULL, Objects, Values, Vector, distinct
from rulelang.values.paths import alike

DECODER = Decoder(float_hook=Raw)
# So many searches for a key take about as long as one regex for a value.
_MOST_SEARCHES = 4


class JsonTexts(Objects):
    """`texts` are compact, and each is null or fits the shape. They are decoded only if Python needs them."""

    def __init__(self, texts: Series, shape: Shape) -> None:
        self.decoded = True
        self.cache = {"json": texts}
        self.texts = texts
        self.shape = shape
        self._key_places: dict[str, Series] = {}

    @cached_property
    def items(self) -> list[Any]:  # type: ignore[override]
        return DECODER.decode_lines(as_lines(self.texts.fill_null("null")))

    def member(self, name: str) -> tuple[Values, Series | None] | None:
        keys = alike(name, self.shape.members) or [name]
        return self.at_key(keys[0]) if len(keys) == 1 else None

    def at_key(self, name: str) -> tuple[Values, Series | None]:
        if name not in self.shape.members:
            return NULL, None
        return values_of(self._json_at(name), self.shape.members[name])

    def with_member(self, name: str, texts: Series, inner: Shape) -> "JsonTexts | None":
        """These records, with that JSON under a key. None unless it has the same place in each."""
        shape, optional = self.shape, self.shape.optional_members
        if not is_plain_key(name) or name in optional or set(alike(name, shape.members)) - {name}:
            return None
        if name in shape.members and shape.is_found_first(name):
            start = self._key_place(name) + len(f'"{name}":')
            end = start + self._json_at(name).str.len_chars()
            pieces = [lit(self.texts.str.head(start)), lit(texts), lit(_sliced(self.texts, end))]
        elif name not in shape.members and len(optional) < len(shape.members):  # so none is empty
            pieces = [lit(self.texts.str.strip_suffix("}")), pl.lit(f',"{name}":'), lit(texts), pl.lit("}")]
        else:
            return None
        return JsonTexts(compute(pl.concat_str(pieces)), shape.with_member(name, inner))

    def key_orders(self) -> tuple[list[tuple[str, ...]], Series | None]:
        """Of records: each order of keys; and, if there are several, the number of each record's."""
        shape = self.shape
        if not (optional := shape.optional_members):
            return [tuple(shape.members)], None
        # A null text stands for a record that falls back, so any order will do for it.
        has = [mask(is_not_null(self._found(name)), is_not_null(self.texts)) for name in optional]
        has = [each.fill_null(strategy="forward").fill_null(strategy="backward") for each in has]
        firsts, numbers = distinct([(Vector("boolean", each),) for each in has], len(self.texts))
        orders = []
        for row in zip(*(gathered(each, firsts) for each in has), strict=True):
            lacking = {name for name, is_there in zip(optional, row, strict=True) if not is_there}
            orders.append(tuple(name for name in shape.members if name not in lacking))
        return orders, numbers if len(orders) > 1 else None

    def _found(self, name: str) -> Series:
        """Null just where a record lacks the key."""
        return self._key_place(name) if self.shape.is_found_first(name) else self._json_at(name)

    def _json_at(self, name: str) -> Series:
        """Null where a record lacks the key."""
        shape, after = self.shape, self.shape.possible_next(name)
        if not shape.is_found_first(name):
            names = list(shape.members)
            earlier = "".join(f"(?:{shape.member_pattern(each)},)?" for each in names[: names.index(name)])
            own = rf'"{escaped(name)}":({shape.members[name].pattern})'
            return self.texts.str.extract(rf"\A\{{{earlier}{own}", 1)
        start = self._key_place(name) + len(f'"{name}":')
        if len(after) > _MOST_SEARCHES or not all(map(shape.is_found_first, after)):
            return _sliced(self.texts, start).str.extract(rf"\A{shape.members[name].pattern}", 0)
        if not after:
            return _sliced(self.texts, start).str.strip_suffix("}")
        # The value ends one character ahead of the next key, or of the end.
        end = reduce(fill_null, map(self._key_place, after))
        if end.null_count() > self.texts.null_count():
            end = fill_null(end, self.texts.str.len_chars())
        return _sliced(self.texts, start, end - start - 1)

    def _key_place(self, name: str) -> Series:
        """Null where a record lacks the key."""
        if name not in self._key_places:
            self._key_places[name] = self.texts.str.find(f'"{name}":', literal=True)
        return self._key_places[name]

    @cached_property
    def _lists(self) -> Series:
        item, inside = self.shape.item, self.texts.str.strip_prefix("[")
        assert item is not None
        if not item.opening or self.texts.str.contains(r"[,\[]null").any():
            return inside.str.extract_all(item.pattern)
        # Compact JSON holds no line break.
        lines = inside.str.strip_suffix("]").str.replace_many([f",{item.opening}"], [f"\n{item.opening}"])
        return empty_as_null(lines).str.split("\n")

    def lengths(self) -> Series:
        return self._lists.list.len().cast(pl.Int64).fill_null(0)

    def items_at(self, positions: Series) -> tuple[Series, Values, Series | None]:
        assert self.shape.item is not None
        lists = pl.DataFrame({"owner": arange(0, len(positions)), "item": gathered(self._lists, positions)})
        every = lists.explode("item").drop_nulls()
        return every["owner"].alias(""), *values_of(every["item"].alias(""), self.shape.item)


def _sliced(texts: Series, start: Series, count: Series | None = None) -> Series:
    """Null where the start is."""
    return mask(texts, is_not_null(start)).str.slice(start, count)


def values_of(texts: Series, shape: Shape) -> tuple[Values, Series | None]:
    """The values that the texts spell, and where a number has too many digits for a column."""
    rest, vectors, unfit = mask(texts, true(texts != "null")), [], None
    for kind, starts in (("record", "{"), ("list", "["), ("text", '"'), ("boolean", "tf"), ("number", "")):
        if kind not in shape.kinds or rest.null_count() == len(rest):
            continue
        own = rest
        if starts and len(shape.kinds) > 1:
            is_own = any_of(true(rest.str.starts_with(start)) for start in starts)
            own, rest = mask(rest, is_own), mask(rest, ~is_own)
        if own.null_count() < len(own):
            vectors.append(vector := _vector(kind, own, shape))
            if vector.data.null_count() > own.null_count():
                unfit = is_not_null(own) & ~is_not_null(vector.data)
    return tuple(vectors) or NULL, unfit


def _vector(kind: str, texts: Series, shape: Shape) -> Vector:
    if kind == "text":
        return Vector(kind, _unquoted(texts))
    if kind == "boolean":
        return Vector(kind, texts == "true")
    if kind == "number":
        return _numbers(texts)
    return Vector(kind, mask(arange(0, len(texts)), is_not_null(texts)), objects=JsonTexts(texts, shape))


def _numbers(texts: Series) -> Vector:
    # A cast that fails is slow, and the first few mostly show that it would.
    if not texts.head(32).str.contains(".", literal=True).any():
        whole = texts.cast(pl.Int64, strict=False)
        if whole.null_count() == texts.null_count():
            return decimals.counts(whole)
    return spelled_numbers(texts)


def _unquoted(texts: Series) -> Series:
    has_escapes = true(texts.str.contains("\\", literal=True))
    plain = texts.str.strip_chars('"')
    return (
        fill_null(mask(texts, has_escapes).str.json_decode(pl.String), plain) if has_escapes.any() else plain
    )
