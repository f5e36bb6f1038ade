"""The text functions and operators."""

import hashlib
from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import Any

import polars as pl
from polars import Series

from rulelang.columnar import characters, decimals
from rulelang.columnar.kernels.conversion import written
from rulelang.columnar.kernels.declaration import KernelCall, PartialResult, boolean, kernel, small_constant
from rulelang.columnar.python_values import vector_to_python
from rulelang.columnar.regexes import Translated, as_pattern, escaped, is_small_enough, translated
from rulelang.columnar.series import (
    FALSE,
    broadcast,
    compute,
    gathered,
    greatest,
    is_not_null,
    lit,
    mask,
    scalar,
    scatter,
    true,
)
from rulelang.columnar.vectors import Vector, distinct, take
from rulelang.ir.row_tests import needle
from rulelang.library.text import networks_of, template_parts
from rulelang.values.errors import EvalError
from rulelang.values.patterns import Pattern, pattern_of
from rulelang.values.text import casefold, nfc

# Only longer results could pass the limit of a record's size.
_LONGEST = 4_000


def is_ascii(text: Vector) -> bool:
    return text.is_ascii or text.cached(
        "ascii", lambda: (text.data.str.len_bytes() == text.data.str.len_chars()).all()
    )


def _only_ascii(texts: Series) -> Series:
    return mask(texts, true(texts.str.len_bytes() == texts.str.len_chars()))


def _noted(answer: tuple[Series, int], call: KernelCall | None) -> Series:
    if call and call.note and answer[1]:
        call.note(answer[1])
    return answer[0]


def comparable(text: Vector, ignoring_case: bool, call: KernelCall | None = None) -> Series:
    """The text as comparisons see it."""
    if text.constant:
        return Series([(casefold if ignoring_case else nfc)(text.value)], dtype=pl.String)
    if is_ascii(text):
        return text.cached("folded", text.data.str.to_lowercase) if ignoring_case else text.data
    change = characters.folded if ignoring_case else characters.composed
    return text.cached(change, lambda: _noted(change(text.data), call))


def for_pattern(text: Vector, pattern: Translated) -> tuple[Series, str]:
    """The values on which the pattern means the same to Polars, and its source for those."""
    if is_ascii(text):
        return text.data, pattern.source
    data = text.data
    if (composed := comparable(text, False)) is not data:
        data = mask(data, true(data == composed))
    if not pattern.needs_ascii:
        return data, pattern.source
    if not (pattern.for_unicode and is_small_enough(pattern.for_unicode)):
        return _only_ascii(data), pattern.source
    known = characters.SIMPLE_CASES if pattern.ignores_case else characters.SAME_CLASSES
    return text.cached(known, lambda: mask(data, ~known.misfits(data))), pattern.for_unicode


def _composed(text: Vector, call: KernelCall) -> Vector:
    data = comparable(text, False, call)
    return text if data is text.data else text.cached("composed", lambda: Vector("text", data))


def _by_pattern(patterns: Vector, source_of: Callable[[Any], str | None], text: Series) -> Vector:
    """Whether each text matches its own pattern, as the rows of a table have them."""
    firsts, numbers = distinct([(patterns,)], len(patterns.data))
    own = vector_to_python(take((patterns,), firsts), len(firsts))
    sources = Series([None if each is None else source_of(each) for each in own], dtype=pl.String)
    # Polars keeps only the last few compiled, so equal patterns must follow one another.
    order = numbers.arg_sort()
    texts = gathered(broadcast(text, len(order)), order)
    found = compute(lit(texts).str.contains(lit(gathered(sources, gathered(numbers, order)))))
    return boolean(scatter(order, found, len(order)))


def _text(data: Series, *sources: Vector) -> Vector:
    return Vector("text", data, is_ascii=all(source.is_ascii for source in sources))


def _test(name: str, test: Callable[[pl.Expr, pl.Expr], pl.Expr]) -> None:
    @kernel(name)
    def evaluate(call: KernelCall, text: Vector, part: Vector) -> PartialResult | None:
        whole, piece = (
            None if side.kind == "null" else written(side, call.settings.decimal) for side in (text, part)
        )
        if whole is None or piece is None:
            return None
        found = compute(test(*(lit(comparable(side, call.ignoring_case, call)) for side in (whole, piece))))
        return PartialResult(
            boolean(true(found)), is_not_null(text.data) & is_not_null(part.data) & ~is_not_null(found)
        )


_test("starts with", lambda text, start: text.str.starts_with(start))
_test("ends with", lambda text, end: text.str.ends_with(end))
_test("contains", lambda text, part: text.str.contains(part, literal=True))


@kernel("like")
def like(call: KernelCall, text: Vector, pattern: Vector) -> Vector | None:
    def source_of(wanted: str) -> str | None:
        parts = [
            {"%": ".*", "_": "."}.get(c) or escaped(c)
            for c in (casefold if call.ignoring_case else nfc)(wanted)
        ]
        return f"(?s)^{''.join(parts)}$" if len(wanted) <= 200 else None

    data = comparable(text, call.ignoring_case, call)
    if not pattern.constant:
        return _by_pattern(pattern, source_of, data)
    return boolean(data.str.contains(source)) if (source := source_of(pattern.value)) else None


@kernel("matches")
def matches(call: KernelCall, text: Vector, regex: Vector) -> Vector | None:
    def translation(own: Pattern) -> Translated | None:
        return translated(pattern_of(own.source, own.flags + "i") if call.ignoring_case else own)

    if not regex.constant:
        data = _only_ascii(text.data)
        return _by_pattern(regex, lambda own: found.source if (found := translation(own)) else None, data)
    if (pattern := translation(regex.value)) is None:
        return None
    data, source = for_pattern(_composed(text, call), pattern)
    required, folds = needle("matches", regex.value, call.ignoring_case)
    if source is pattern.source or not required:
        return boolean(data.str.contains(source))
    # Outside ASCII, a word's boundary is many times slower to find than a literal.
    has_it = comparable(text, folds, call).str.contains(required, literal=True)
    return boolean(has_it & mask(data, true(has_it)).str.contains(source))


def _case(
    name: str, of_ascii: Callable[[Series], Series], of_any: Callable[[Series], tuple[Series, int]]
) -> None:
    @kernel(name)
    def changed(call: KernelCall, text: Vector) -> Vector:
        return _text(of_ascii(text.data) if is_ascii(text) else _noted(of_any(text.data), call), text)


_case("lower", lambda text: text.str.to_lowercase(), characters.lowered)
_case("upper", lambda text: text.str.to_uppercase(), characters.uppered)


@kernel("sha256")
def sha256(call: KernelCall, text: Vector) -> Vector:
    """Polars has no such hash, so this only spares Python the conversion of each value."""
    digest, values = hashlib.sha256, text.data.cast(pl.Binary)
    own = values.unique() if values.head(2_000).n_unique() < 1_900 else values
    digests = Series([digest(each).digest() for each in own.fill_null(b"").to_list()], dtype=pl.Binary)
    found = digests if own is values else values.replace_strict(own, digests, return_dtype=pl.Binary)
    return Vector(
        "text", _noted((mask(found.bin.encode("hex"), is_not_null(values)), len(own)), call), is_ascii=True
    )


@kernel("in_network")
def in_network(call: KernelCall, address: Vector, networks: Vector) -> Vector | None:
    """For IPv4 addresses."""
    if not networks.constant:
        return None
    try:
        wanted = [each for each in networks_of(networks.value) if each.version == 4]
    except EvalError:
        return None
    octet = "(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
    plain = mask(address.data, true(address.data.str.contains(rf"\A{octet}(?:\.{octet}){{3}}\z")))
    number = scalar(0, pl.Int64)
    for part in plain.str.splitn(".", 4).struct.unnest():
        number = number * 256 + part.cast(pl.Int64)
    inside = [
        (number >= int(each.network_address)) & (number <= int(each.broadcast_address)) for each in wanted
    ]
    return boolean(reduce(or_, inside, number < 0))


@kernel("unaccent")
def unaccent(call: KernelCall, text: Vector) -> Vector:
    """Text that is all ASCII has no accents."""
    return Vector("text", _only_ascii(text.data), is_ascii=True)


@kernel("trim")
def trim(call: KernelCall, text: Vector) -> Vector:
    return _text(text.data.str.strip_chars(), text)


@kernel("length")
def length(call: KernelCall, value: Vector) -> Vector | None:
    if value.kind == "list" and value.objects:
        return decimals.counts(value.objects.lengths().gather(value.data))
    text = written(value, call.settings.decimal)
    return decimals.counts(text.data.str.len_chars()) if text else None


def _too_long(data: Series) -> Series:
    lengths = data.str.len_bytes()
    return true(lengths > _LONGEST) if greatest(lengths) > _LONGEST else FALSE


@kernel("concat")
def concat(call: KernelCall, *values: Vector) -> PartialResult | None:
    texts = [text for value in values if (text := written(value, call.settings.decimal))]
    if len(texts) < len(values):
        return None
    data = compute(pl.concat_str([lit(text.data) for text in texts], ignore_nulls=True))
    return PartialResult(_text(data, *texts), _too_long(data))


@kernel("substring")
def substring(call: KernelCall, text: Vector, start: Vector, count: Vector | None = None) -> Vector | None:
    first, most = small_constant(start, -(2**30), 2**30), small_constant(count, 0, 2**30, absent=2**30)
    if first is None or most is None:
        return None
    # Polars would count the part of a slice that lies before the text's start.
    rest = text.data.str.slice(first) if first >= 0 else text.data.str.tail(-first)
    return _text(rest if count is None else rest.str.head(most), text)


@kernel("replace")
def replace(call: KernelCall, text: Vector, old: Vector, by: Vector) -> Vector | None:
    if not (old.constant and by.constant) or len(by.value) > _LONGEST:
        return None
    pattern = as_pattern(old.value) if old.kind in ("text", "other") else None
    if pattern is None or pattern.can_be_empty:
        return None
    data, source = for_pattern(text, pattern)
    return _text(mask(data, ~_too_long(data)).str.replace_all(source, by.value.replace("$", "$$")), text, by)


@kernel("substitute")
def substitute(call: KernelCall, text: Vector, regex: Vector, template: Vector) -> Vector | None:
    pattern = translated(regex.value, captures=True) if regex.constant and template.constant else None
    if pattern is None or pattern.can_be_empty or len(template.value) > _LONGEST:
        return None
    try:
        parts = template_parts(template.value, regex.value)
    except EvalError:
        return None
    by = "".join(part.replace("$", "$$") if isinstance(part, str) else f"${{{part}}}" for part in parts)
    data, source = for_pattern(text, pattern)
    return _text(mask(data, ~_too_long(data)).str.replace_all(source, by), text, template)


def _padding(name: str, pad: Callable[[Series, int, str], Series]) -> None:
    @kernel(name)
    def padded(call: KernelCall, text: Vector, width: Vector, fill: Vector) -> Vector | None:
        count = small_constant(width, 0, _LONGEST)
        if count is None or not fill.constant or len(fill.value) != 1:
            return None
        return _text(pad(text.data, count, fill.value), text, fill)


_padding("pad_left", lambda text, width, fill: text.str.pad_start(width, fill))
_padding("pad_right", lambda text, width, fill: text.str.pad_end(width, fill))


@kernel("find")
def find(call: KernelCall, text: Vector, regex: Vector) -> PartialResult | None:
    if not regex.constant or (pattern := translated(regex.value, captures=True)) is None:
        return None
    data, source = for_pattern(text, pattern)
    found = data.str.extract(source, min(regex.value.group_count, 1))
    return PartialResult(_text(found, text), is_not_null(text.data) & ~is_not_null(data))
