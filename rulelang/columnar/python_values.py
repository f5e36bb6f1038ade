"""Conversion between vectors and the Python values that the interpreter works on."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from operator import countOf
from typing import Any

import polars as pl
from msgspec import Raw
from msgspec.json import Encoder
from polars import Series

from rulelang.columnar import decimals
from rulelang.columnar.series import (
    INDEX,
    any_of,
    arange,
    fill_null,
    is_not_null,
    mask,
    scatter,
    true,
    where,
)
from rulelang.columnar.timestamps import MICROSECOND
from rulelang.columnar.vectors import NULL, SIGNS, Objects, Values, Vector, is_constant, take, whole
from rulelang.values.columns import Texts, types_in
from rulelang.values.convert import from_python
from rulelang.values.errors import EvalError
from rulelang.values.json_text import to_text
from rulelang.values.moments import EPOCH
from rulelang.values.numbers import NumberText, SpelledNumber, from_digits, places_of
from rulelang.values.paths import own_key
from rulelang.values.patterns import Pattern
from rulelang.values.settings import OwnSpelling

ENCODER = Encoder()
# Polars takes data that starts so for compressed, or strips a byte-order mark from it.
MAGIC_PREFIXES = (b"\xef\xbb\xbf", b"\x1f", b"x", b"(")

_KINDS: dict[type, str] = {
    str: "text",
    OwnSpelling: "text",
    bool: "boolean",
    datetime: "moment",
    date: "date",
}
_KINDS |= dict.fromkeys((int, Decimal, SpelledNumber, NumberText, Raw), "number")
_KINDS |= {list: "list", dict: "record", Pattern: "other", type(None): "null"}
_UNFIT = object()
_FEW_TEXTS = 500
_surrogate = re.compile("[\ud800-\udfff]").search


def lines_of(data: bytes) -> Series:
    """The lines of text that holds no CR."""
    if data.startswith(MAGIC_PREFIXES):
        return lines_of(b"\n" + data)[1:]
    return pl.read_lines(data).to_series() if data else Series(dtype=pl.String)


def text_vector(texts: Texts) -> Vector:
    lacks = frozenset(sign for sign in SIGNS if sign == "\n" or sign not in texts.lines)
    data = Series([texts.lines, None]).str.split("\n").head(1).explode()  # Polars would copy a lone value
    return Vector("text", data, is_ascii=texts.lines.isascii(), lacks=lacks)


def undecoded(value: Any) -> Any:
    """A decoded JSON value as the interpreter's reader would have given it."""
    kind = type(value)
    if kind is dict:
        return {name: item if type(item) is str else undecoded(item) for name, item in value.items()}
    if kind is list:
        return [undecoded(item) for item in value]
    return NumberText(bytes(value).decode()) if kind is Raw else NumberText(value) if kind is int else value


def vector_to_python(values: Values, size: int) -> list[Any]:
    if is_constant(values):
        return [values[0].value] * size
    first, *others = map(_python_of, values)
    for other in others:
        first = [a if b is None else b for a, b in zip(first, other, strict=True)]
    return first


def _python_of(vector: Vector) -> list[Any]:
    if vector.kind == "number":
        texts, make = (
            decimals.plain_text(vector).to_list(),
            Decimal if vector.spelling is None else _spelled_number,
        )
        return [text and make(text) for text in texts]
    items = vector.data.to_list()
    if objects := vector.objects:
        if not objects.decoded:
            return [None if at is None else objects.items[at] for at in items]
        # Once for each object, as the records of a spawn share their parent's.
        made = {at: None if at is None else undecoded(objects.items[at]) for at in set(items)}
        return [made[at] for at in items]
    if vector.kind == "moment":
        return [None if count is None else EPOCH + timedelta(microseconds=count) for count in items]
    if vector.kind == "date":
        first = EPOCH.toordinal()
        return [None if days is None else date.fromordinal(first + days) for days in items]
    if vector.own:
        items = [None if text is None else OwnSpelling(text) for text in items]
        for text in filter(lambda text: text is not None, items):
            text.settings = vector.own
    return items


def _spelled_number(text: str) -> Decimal:
    number = SpelledNumber(text)
    number.spelling = text
    return number


def constant(value: Any) -> Values | None:
    """None for a value that no vector can hold."""
    if value is None:
        return NULL
    if isinstance(value, Decimal):  # by far the commonest, and much quicker so
        scale = places_of(value)
        top, bottom = value.as_integer_ratio()
        if scale > decimals.MAX_PLACES or abs(units := top * 10**scale // bottom) >= 10**38:
            return None
        values: Values = (Vector("number", whole(units), scale, abs(units), Series([to_text(value)])),)
    else:
        values, unfit = vector_from_python([value])
        if unfit is not None:
            return None
    values[0].constant, values[0].value = True, value
    if isinstance(value, str):
        values[0].lacks = SIGNS.difference(value)
    return values


def vector_from_python(
    items: list[Any], decoded: bool = False, raw: bool = False
) -> tuple[Values, Series | None]:
    """The values as rules see them, and a mask of those that no vector can hold, if there are any.

    With `raw`, they are the values as they will be written, and the odd ones are kept as they are.
    """
    types = types_in(items)
    original = items
    if not types <= _KINDS.keys() or datetime in types:
        items = [item if _is_own(item) else _UNFIT if raw else _converted(item) for item in items]
        types = set(map(type, items))
    kinds = {_KINDS.get(each, "unfit") for each in types} - {"null"}
    if len(kinds) > 1 or OwnSpelling in types:
        keys = [(_KINDS.get(type(item), "unfit"), getattr(item, "settings", None)) for item in items]
        groups = {
            key: [item if own == key else None for item, own in zip(items, keys, strict=True)]
            for key in dict.fromkeys(keys)
            if key[0] != "null"
        }
    else:
        groups = {(kind, None): items for kind in kinds}
    vectors, unfit = [], []
    for (kind, own), group in groups.items():
        vector = (
            Vector("boolean", Series([None] * len(group), dtype=pl.Boolean))
            if kind == "unfit"
            else _vector(kind, group, decoded)
        )
        vector.own = own
        if vector.data.null_count() and countOf(map(type, group), type(None)) != vector.data.null_count():
            unfit.append(Series([item is not None for item in group]) & ~is_not_null(vector.data))
        vectors += [vector] if vector.data.null_count() < len(group) else []
    if unfit and raw:
        vectors.append(
            Vector("other", mask(arange(0, len(items)), any_of(unfit)), objects=Objects(original, decoded))
        )
    return tuple(vectors) or NULL, any_of(unfit) if unfit and not raw else None


def _is_own(item: Any) -> bool:
    return type(item) in _KINDS and (type(item) is not datetime or item.tzinfo is UTC)


def _converted(item: Any) -> Any:
    try:
        return from_python(item)
    except EvalError:
        return _UNFIT


def _vector(kind: str, items: list[Any], decoded: bool) -> Vector:
    if kind == "text":
        with suppress(UnicodeError, TypeError):  # half of a surrogate pair
            # Those of a few arms are written for many records, which is quicker if they need no quotes.
            lacks = SIGNS.difference(*filter(None, items)) if len(items) <= _FEW_TEXTS else frozenset()
            return Vector(kind, Series(items, dtype=pl.String), lacks=lacks)
        return Vector(
            kind, Series([None if text and _surrogate(text) else text for text in items], dtype=pl.String)
        )
    if kind == "boolean":
        return Vector(kind, Series(items, dtype=pl.Boolean))
    if kind == "number":
        return _numbers(items, decoded)
    if kind == "moment":
        return Vector(
            kind, Series([item and (item - EPOCH) // MICROSECOND for item in items], dtype=pl.Int64)
        )
    if kind == "date":
        return Vector(kind, Series(items, dtype=pl.Date).to_physical().cast(pl.Int64))
    positions = Series([None if item is None else at for at, item in enumerate(items)], dtype=INDEX)
    return Vector(kind, positions, objects=Objects(items, decoded))


def _numbers(items: list[Any], decoded: bool) -> Vector:
    if decoded:
        spelling = lines_of(ENCODER.encode_lines(items))
        spelling = mask(spelling, spelling != "null")
    else:
        spelling = Series([None if item is None else str(to_text(item)) for item in items], dtype=pl.String)
    return spelled_numbers(spelling)


def spelled_numbers(spelling: Series, are_floats: bool = False) -> Vector:
    """Numbers in JSON's notation, which keep it. Of a float's own text, only an exponent can be odd."""
    is_plain = (
        ~spelling.str.contains("e", literal=True)
        if are_floats
        else spelling.str.contains(r"^-?[0-9]{1,38}(?:\.[0-9]{1,38})?$")
    )
    plain = mask(spelling, true(is_plain))
    if plain.null_count() > spelling.null_count():
        odd = where(is_not_null(spelling) & ~is_not_null(plain))
        digits = Series([_plain_digits(text) for text in spelling.gather(odd).to_list()], dtype=pl.String)
        plain = fill_null(plain, scatter(odd, digits, len(plain)))
    vector = decimals.from_plain(plain)
    vector.spelling = mask(spelling, is_not_null(vector.data))
    return vector


def _plain_digits(text: str) -> str | None:
    try:
        number = from_digits(text)
    except EvalError:
        return None
    return format(number, "f") if number.is_finite() and abs(number.adjusted()) < 40 else None


def member(values: Values, name: str, raw: bool = False) -> tuple[Values, Series | None]:
    """A field of those values that are records, as `from_python` gives it."""
    found: list[Vector] = []
    unfit: list[Series] = []
    for part in values:
        if part.kind == "text":  # it may hold a record as JSON
            unfit.append(true(part.data.str.contains(r"^\s*\{")))
        if part.kind != "record" or not (objects := part.objects):
            continue
        if (name, raw) not in objects.cache and (quick := objects.member(name)) and quick[1] is None:
            objects.cache[name, raw] = quick
        if (name, raw) not in objects.cache:
            objects.cache[name, raw] = _decoded_member(objects, name, raw)
        inner, odd = objects.cache[name, raw]
        found += [] if inner is NULL else take(inner, part.data)
        unfit += [] if odd is None else [true(odd.gather(part.data))]
    return tuple(found) or NULL, any_of(unfit) if unfit else None


def _decoded_member(objects: Objects, name: str, raw: bool) -> tuple[Values, Series | None]:
    """A record in which the name finds several keys is unfit, so that the interpreter names them."""
    fields = [item.get(name) if type(item) is dict else None for item in objects.items]
    in_doubt = set()
    for at in [at for at, field in enumerate(fields) if field is None]:
        if type(item := objects.items[at]) is dict:
            try:
                fields[at] = item.get(own_key(item, name))
            except EvalError:
                in_doubt.add(at)
    values, unfit = vector_from_python(fields, objects.decoded, raw)
    if in_doubt:
        doubts = Series([at in in_doubt for at in range(len(fields))])
        unfit = doubts if unfit is None else doubts | unfit
    return values, unfit


def items_of(lists: Vector) -> tuple[Series, Values, Series | None]:
    """Every item of every list, in order: the position of its list, its value, and whether it is unfit."""
    assert lists.objects is not None
    if found := lists.objects.items_at(lists.data):
        return found
    objects = lists.objects.items
    each: Sequence[list[Any]] = [[] if at is None else objects[at] for at in lists.data.to_list()]
    owners = Series([owner for owner, items in enumerate(each) for _ in items], dtype=INDEX)
    return owners, *vector_from_python([item for items in each for item in items], lists.objects.decoded)


def lists_of(owners: Series, items: Values, size: int) -> Values:
    """The inverse of `items_of`: for each of `size` records, the list of the items that it owns."""
    lists: list[list[Any]] = [[] for _ in range(size)]
    for owner, item in zip(owners.to_list(), vector_to_python(items, len(owners)), strict=True):
        lists[owner].append(item)
    return (Vector("list", arange(0, size), objects=Objects(lists)),)
