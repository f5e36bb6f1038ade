"""Reading columns as another type, for the spellings that whole files have. Any other is null: unanswered."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import polars as pl
from polars import Series

from rulelang.columnar import decimals, timestamps
from rulelang.columnar.regexes import escaped
from rulelang.columnar.series import (
    compute,
    fill_null,
    gathered,
    greatest,
    is_not_null,
    mask,
    scatter,
    true,
    where,
)
from rulelang.columnar.vectors import Vector, whole
from rulelang.values.convert import BOOLEANS
from rulelang.values.moments import FIRST_MILLISECONDS
from rulelang.values.settings import Settings

# Reads the text that has one spelling, and gives null for the rest.
Spelling = Callable[[Series], Series]

_DIRECTIVES = {"Y": "[12][0-9]{3}", "m": "[01][0-9]", "d": "[0-3][0-9]", "H": "(?:[01][0-9]|2[0-3])"}
_DIRECTIVES |= {"M": "[0-5][0-9]", "S": "[0-5][0-9]"}
_CLOCK = "{Y}-{m}-{d}[T ]{H}:{M}:{S}".format(**_DIRECTIVES)
_ZONE = "(?:Z|[-+]{H}:{M})".format(**_DIRECTIVES)


def _having(text: Series, pattern: str) -> Series:
    return mask(text, true(text.str.contains(f"^(?:{pattern})$")))


def _first_of(text: Series, spellings: Iterable[Spelling]) -> Series:
    """Each spelling is tried only on what those before it could not read."""
    found = None
    for spelling in spellings:
        if found is None or found.null_count() == len(found):
            found = spelling(text)
        else:
            rest = where(is_not_null(text) & ~is_not_null(found))
            found = fill_null(found, scatter(rest, spelling(gathered(text, rest)), len(text)))
        if found.null_count() == text.null_count():
            break
    assert found is not None
    return found


def _number_spellings(settings: Settings) -> Iterator[Spelling]:
    mark, group = (",", ".") if settings.decimal == "," else (".", ",")
    fraction = rf"[{mark}][0-9]{{1,18}}"

    def with_point(text: Series) -> Series:
        return text if mark == "." else text.str.replace(",", ".", literal=True)

    yield lambda text: with_point(_having(text, rf"-?[0-9]{{1,18}}(?:{fraction})?"))
    groups = [
        rf"[1-9][0-9]{{0,2}}(?:[{each}][0-9]{{3}}){{1,5}}(?:{fraction})?"
        for each in (" ", "\xa0", "\u202f", group)
    ]
    if settings.decimal is None:  # `1,234` could be either
        groups[-1] = rf"[1-9][0-9]{{0,2}}(?:(?:,[0-9]{{3}}){{2,5}}(?:{fraction})?|,[0-9]{{3}}{fraction})"
    digits = rf"(?:[0-9]{{1,18}}(?:{fraction})?|{'|'.join(groups)})"
    # A sign such as "kr." holds a mark, which would be taken for the number's own.
    if settings.currency and not set(settings.currency) & set(".eE−"):
        sign = escaped(settings.currency)
        digits = f"(?:{sign} ?{digits}|{digits}(?: ?{sign})?)"

    def decorated(text: Series) -> Series:
        fitting = _having(text, rf" *(?:[-+]?{digits}|\({digits}\)) *").str.replace("(", "-", literal=True)
        return with_point(fitting.str.replace_all(f"[^-0-9{mark}]+", ""))

    yield decorated


def _by_format(format: str) -> Spelling | None:
    """Microseconds on the clock, for a strptime format whose parts all have their full width."""
    parts = re.findall("(?s)%?.", format)
    if not {"%Y", "%m", "%d"} <= set(parts) or not all(p[1:] in _DIRECTIVES or p in "-/.:T " for p in parts):
        return None
    if (
        format != format.strip()
        or ("%H" in parts) != ("%M" in parts)
        or ("%S" in parts and "%H" not in parts)
    ):
        return None
    pattern = "".join(_DIRECTIVES.get(part[1:]) or escaped(part) for part in parts)
    return lambda text: _clock(_having(text, pattern), format)


def _clock(text: Series, format: str) -> Series:
    if text.null_count() == len(text):
        return text.cast(pl.Int64)
    return text.str.to_datetime(format, time_unit="us", strict=False, cache=False).to_physical()


def _date_formats(settings: Settings) -> list[str]:
    first = {"dmy": "%d{0}%m{0}%Y", "mdy": "%m{0}%d{0}%Y"}.get(settings.date_order or "")
    return [*(first.format(mark) for mark in "/.-" if first), "%Y-%m-%d", "%Y/%m/%d"]


def _iso(text: Series, zone: str) -> Series:
    """Microseconds since 1970 of ISO timestamps. With no zone, those on their own clock."""
    text = _having(text, rf"{_CLOCK}(?:\.[0-9]{{1,9}})?{zone}")
    if text.null_count() == len(text):
        return text.cast(pl.Int64)
    microseconds = _first_of(
        text.str.slice(0, 19), [partial(_clock, format=f"%Y-%m-%d{t}%H:%M:%S") for t in "T "]
    )
    if greatest(text.str.len_bytes()) <= len("2026-03-05T10:00:00Z"):
        return microseconds
    rest = pl.lit(text).str.slice(19)
    has_offset = rest.str.contains(":", literal=True)
    minutes = rest.str.slice(-5, 2).cast(pl.Int64, strict=False) * 60 + rest.str.slice(-2).cast(
        pl.Int64, strict=False
    )
    offset = pl.when(has_offset).then(
        minutes * pl.when(rest.str.contains("-", literal=True)).then(-1).otherwise(1)
    )
    digits = pl.when(has_offset).then(rest.str.head(-6)).otherwise(rest.str.strip_suffix("Z"))
    fraction = digits.str.slice(1, 6).str.pad_end(6, "0").cast(pl.Int64)
    return microseconds + compute(fraction - offset.fill_null(0) * 60_000_000)


def _from_epoch(numbers: Vector) -> Series:
    in_microseconds = decimals.within(decimals.exactly_at(numbers, 6), 10**21).data
    are_seconds = true(in_microseconds.abs() < whole(FIRST_MILLISECONDS * 10**6))
    return in_microseconds.zip_with(are_seconds, in_microseconds // whole(1000)).cast(pl.Int64)


def _moment_spellings(settings: Settings) -> Iterator[Spelling]:
    yield partial(_iso, zone=_ZONE)
    yield lambda text: _from_epoch(decimals.from_plain(_having(text, "[1-9][0-9]{0,13}")))
    if settings.timezone:
        yield partial(_in_zone, partial(_iso, zone=""), settings)
        formats = [f"{day} {clock}" for day in _date_formats(settings) for clock in ("%H:%M", "%H:%M:%S")]
        for spelling in filter(None, map(_by_format, formats)):
            yield partial(_in_zone, spelling, settings)


def _in_zone(spelling: Spelling, settings: Settings, text: Series) -> Series:
    return timestamps.from_wall_clock(spelling(text), settings).data


def formatted(text: Series, format: str, kind: str, settings: Settings) -> Vector | None:
    if (spelling := _by_format(format)) is None or (kind == "moment" and settings.timezone is None):
        return None
    clock = spelling(text)
    return (
        timestamps.dates(clock // timestamps.DAY)
        if kind == "date"
        else timestamps.from_wall_clock(clock, settings)
    )


def _read_text(text: Series, kind: str, settings: Settings) -> Vector:
    if kind == "number":
        return decimals.from_plain(_first_of(text, _number_spellings(settings)))
    if kind == "boolean":
        words = {
            spell(word): value for word, value in BOOLEANS.items() for spell in (str, str.upper, str.title)
        }
        return Vector(kind, text.replace_strict(words, default=None, return_dtype=pl.Boolean))
    if kind == "moment":
        return timestamps.moments(_first_of(text, _moment_spellings(settings)))
    return timestamps.dates(
        _first_of(text, filter(None, map(_by_format, _date_formats(settings)))) // timestamps.DAY
    )


def read_as(vector: Vector, kind: str, settings: Settings) -> Vector | None:
    """As a number, a boolean, a moment or a date. None where no value of the vector's kind is read here."""
    if vector.kind == kind:
        return vector
    if vector.kind == "number" and kind == "moment":
        return timestamps.moments(_from_epoch(vector))
    if vector.kind != "text":
        return None
    return vector.cached(kind, lambda: _read_text(vector.data, kind, vector.own or settings))


def read_time(vector: Vector, settings: Settings) -> Vector | None:
    """As moments or as dates, whichever more of the values are."""
    if vector.kind != "text":
        return vector if vector.kind == "date" else read_as(vector, "moment", settings)
    sample = vector.data.drop_nulls().head(9).to_list()
    are_dates = 2 * sum(len(text) == 10 and not text.isdigit() for text in sample) > len(sample)
    return read_as(vector, "date" if are_dates else "moment", settings)
