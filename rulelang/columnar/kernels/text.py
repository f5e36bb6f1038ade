"""The text functions and operators."""

from collections.abc import Callable

import polars as pl
from polars import Series

from rulelang.columnar import decimals
from rulelang.columnar.kernels.conversion import written
from rulelang.columnar.kernels.declaration import KernelCall, PartialResult, boolean, kernel, small_constant
from rulelang.columnar.regexes import Translated, as_pattern, escaped, translated
from rulelang.columnar.series import FALSE, compute, greatest, is_not_null, lit, mask, true
from rulelang.columnar.vectors import Vector
from rulelang.values.patterns import pattern_of
from rulelang.values.text import casefold, nfc

# Letters and signs that neither are, nor join with, a combining mark: text of only these is composed.
COMPOSED_RANGES = [(0, 0x2FF), (0x391, 0x3CE), (0x400, 0x482), (0x2010, 0x2027), (0x20A0, 0x20BF)]
COMPOSED_RANGES += [(0x3041, 0x3096), (0x30A1, 0x30FC), (0x4E00, 0x9FFF), (0xAC00, 0xD7A3)]

_MAYBE_DECOMPOSED = "[^" + "".join(f"{escaped(chr(a))}-{escaped(chr(b))}" for a, b in COMPOSED_RANGES) + "]"
# Only longer results could pass the limit of a record's size.
_LONGEST = 4_000


def ascii_only(text: Vector) -> Series:
    """Outside ASCII, Polars' idea of letter case and of classes is not quite Python's."""
    if text.is_ascii:
        return text.data
    return text.cached(
        "ascii", lambda: mask(text.data, true(text.data.str.len_bytes() == text.data.str.len_chars()))
    )


def comparable(text: Vector, ignoring_case: bool) -> Series:
    """The text as comparisons see it."""
    if text.constant:
        return Series([(casefold if ignoring_case else nfc)(text.value)], dtype=pl.String)
    if ignoring_case:
        return text.cached("folded", lambda: ascii_only(text).str.to_lowercase())
    if ascii_only(text).null_count() == text.data.null_count():
        return text.data
    return text.cached("composed", lambda: mask(text.data, ~true(text.data.str.contains(_MAYBE_DECOMPOSED))))


def for_pattern(text: Vector, pattern: Translated) -> Series:
    return ascii_only(text) if pattern.needs_ascii else text.data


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
        found = compute(test(*(lit(comparable(side, call.ignoring_case)) for side in (whole, piece))))
        return PartialResult(
            boolean(true(found)), is_not_null(text.data) & is_not_null(part.data) & ~is_not_null(found)
        )


_test("starts with", lambda text, start: text.str.starts_with(start))
_test("ends with", lambda text, end: text.str.ends_with(end))
_test("contains", lambda text, part: text.str.contains(part, literal=True))


@kernel("like")
def like(call: KernelCall, text: Vector, pattern: Vector) -> Vector | None:
    if not pattern.constant or len(pattern.value) > 200:
        return None
    parts = [{"%": ".*", "_": "."}.get(c) or escaped(c) for c in comparable(pattern, call.ignoring_case)[0]]
    return boolean(comparable(text, call.ignoring_case).str.contains(f"(?s)^{''.join(parts)}$"))


@kernel("matches")
def matches(call: KernelCall, text: Vector, regex: Vector) -> Vector | None:
    if not regex.constant:
        return None
    pattern = translated(
        pattern_of(regex.value.source, regex.value.flags + "i") if call.ignoring_case else regex.value
    )
    if pattern is None:
        return None
    return boolean(
        (ascii_only(text) if pattern.needs_ascii else comparable(text, False)).str.contains(pattern.source)
    )


@kernel("lower")
def lower(call: KernelCall, text: Vector) -> Vector:
    return Vector("text", ascii_only(text).str.to_lowercase(), is_ascii=True)


@kernel("upper")
def upper(call: KernelCall, text: Vector) -> Vector:
    return Vector("text", ascii_only(text).str.to_uppercase(), is_ascii=True)


@kernel("trim")
def trim(call: KernelCall, text: Vector) -> Vector:
    return _text(text.data.str.strip_chars(), text)


@kernel("length")
def length(call: KernelCall, value: Vector) -> Vector | None:
    if value.kind == "list" and value.objects:
        lengths = [len(item) if type(item) is list else 0 for item in value.objects.items]
        return decimals.counts(Series(lengths, dtype=pl.UInt32).gather(value.data))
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
    data = for_pattern(text, pattern)
    data = mask(data, ~_too_long(data))
    return _text(data.str.replace_all(pattern.source, by.value.replace("$", "$$")), text, by)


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
    data = for_pattern(text, pattern)
    found = data.str.extract(pattern.source, min(regex.value.group_count, 1))
    return PartialResult(_text(found, text), is_not_null(text.data) & ~is_not_null(data))
