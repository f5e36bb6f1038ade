"""Reading columns as another type, for the spellings that whole files have. Any other is null: unanswered."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import lru_cache, partial

import polars as pl
from polars import Series

from rulelang.columnar import decimals, timestamps
from rulelang.columnar.clocks import TimeReader
from rulelang.columnar.regexes import escaped
from rulelang.columnar.series import (
    fill_null,
    for_distinct,
    gathered,
    is_not_null,
    mask,
    scatter,
    true,
    where,
)
from rulelang.columnar.vectors import Vector, whole
from rulelang.values.convert import BOOLEANS, reader
from rulelang.values.moments import EPOCH, FIRST_MILLISECONDS, SPREADSHEET_DAYS
from rulelang.values.settings import Settings
from rulelang.values.time_formats import EPOCH_FORMATS
from rulelang.values.time_reading import SPREADSHEET_START
from rulelang.values.types import NAMED

# Reads the text that has one spelling, and gives null for the rest.
Spelling = Callable[[Series], Series]

_DIRECTIVES = {"Y": "[12][0-9]{3}", "m": "[01][0-9]", "d": "[0-3][0-9]", "H": "(?:[01][0-9]|2[0-3])"}
_DIRECTIVES |= {"M": "[0-5][0-9]", "S": "[0-5][0-9]"}
_CLOCK = "{Y}-{m}-{d}[T ]{H}:{M}:{S}".format(**_DIRECTIVES)
_ZONE = "(?:Z| ?[-+]{H}(?::?{M})?)".format(**_DIRECTIVES)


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

    yield lambda text: with_point(_having(text, rf"-?[0-9]{{1,18}}(?:[{mark}][0-9]{{1,22}})?"))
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
        fitting = _having(text, rf" *(?:[-+]?{digits}|\({digits}\)) *")
        if fitting.null_count() == len(fitting):
            return fitting
        return with_point(fitting.str.replace("(", "-", literal=True).str.replace_all(f"[^-0-9{mark}]+", ""))

    yield decorated


def _iso(text: Series) -> Series:
    """Microseconds since 1970 of timestamps with an offset, as ISO 8601 and databases write them."""
    return timestamps.from_iso(_having(text, rf"{_CLOCK}(?:\.[0-9]{{1,9}})?{_ZONE}"))


def _from_epoch(numbers: Vector) -> Series:
    """Null for a number that could be a spreadsheet's day, or the digits of a date."""
    count = decimals.within(decimals.exactly_at(numbers, 6), 10**21).data
    for low, high in (SPREADSHEET_DAYS, *[(1900 * 10**rest, 2101 * 10**rest) for rest in (4, 8, 10)]):
        count = mask(count, true((count < whole(low * 10**6)) | (count > whole(high * 10**6))))
    are_seconds = true(count.abs() < whole(FIRST_MILLISECONDS * 10**6))
    return count.zip_with(are_seconds, count // whole(1000)).cast(pl.Int64)


@lru_cache(maxsize=64)
def _time_reader(kind: str, formats: tuple[str, ...], settings: Settings, now: datetime | None) -> TimeReader:
    return TimeReader(reader(NAMED[kind], settings, formats, now), kind == "moment")


def _moment_spellings(text: Series, settings: Settings) -> Iterator[Spelling]:
    """A few values show which are worth a pass over all."""
    sample = text.gather_every(len(text) // 50 + 1)
    if sample.str.contains(f"^{_CLOCK}[.0-9]*{_ZONE}$").any():
        yield _iso
    if sample.str.contains("^[0-9]+$").any():
        yield lambda text: _from_epoch(decimals.from_plain(_having(text, "[1-9][0-9]{0,13}")))
    yield _time_reader("moment", (), settings, None)


def _by_count(numbers: Vector, format: str, kind: str, settings: Settings) -> Vector | None:
    if format in EPOCH_FORMATS:
        scaled = decimals.number(numbers.data, numbers.scale + EPOCH_FORMATS[format], numbers.bound)
        excess = whole(10 ** max(scaled.scale - 6, 0))
        count = decimals.at_scale(decimals.number(scaled.data // excess, min(scaled.scale, 6)), 6, 10**18)
        times = timestamps.moments(count.data.cast(pl.Int64))
        return times if kind == "moment" else timestamps.dates(timestamps.days_of(times, settings))
    product = decimals.multiply(numbers, decimals.number(whole(timestamps.DAY // 1000), 0, 10**8))
    if not (rounded := product and decimals.rounded(product, 0, decimals.half_even)):
        return None
    start = (SPREADSHEET_START.date() - EPOCH.date()).days * timestamps.DAY
    clock = decimals.within(rounded, 10**15).data.cast(pl.Int64) * 1000 + start
    if kind == "date":
        return timestamps.dates(clock // timestamps.DAY)
    return timestamps.from_wall_clock(timestamps.moments(clock).data, settings) if settings.timezone else None


def formatted(
    vector: Vector, formats: tuple[str, ...], kind: str, settings: Settings, now: datetime | None
) -> Vector | None:
    if vector.own or vector.kind not in ("text", "number"):
        return None
    if formats[0] == "spreadsheet" or formats[0] in EPOCH_FORMATS:
        numbers = read_as(vector, "number", settings)
        found = numbers and _by_count(numbers, formats[0], kind, settings)
        if len(formats) == 1 or not found or found.data.null_count() == vector.data.null_count():
            return found
        if vector.kind != "text":
            return found
        rest = mask(vector.data, ~is_not_null(found.data))
        return Vector(kind, fill_null(found.data, _read_times(rest, kind, formats, settings, now)))
    if vector.kind == "number" and vector.scale:
        return None
    text = vector.data if vector.kind == "text" else decimals.plain_text(vector)
    return Vector(kind, _read_times(text, kind, formats, settings, now))


def _read_times(
    text: Series, kind: str, formats: tuple[str, ...], settings: Settings, now: datetime | None
) -> Series:
    counts = _time_reader(kind, formats, settings, now if "syslog" in formats else None)(text)
    return (timestamps.moments if kind == "moment" else timestamps.dates)(counts).data


def _read_numbers(vector: Vector, settings: Settings) -> Vector:
    text, short = vector.data, decimals.short_numbers(vector)
    if short is None or (short.scale and settings.decimal == ","):
        return decimals.from_plain(_first_of(text, _number_spellings(settings)))
    if short.data.null_count() == text.null_count():
        return short
    rest = where(is_not_null(text) & ~is_not_null(short.data))
    others = decimals.from_plain(_first_of(gathered(text, rest), _number_spellings(settings)))
    short, others = decimals.aligned(short, others)
    data = fill_null(short.data, scatter(rest, others.data, len(text)))
    return decimals.number(data, short.scale, max(short.bound, others.bound))


def _read_text(vector: Vector, kind: str, settings: Settings) -> Vector:
    text = vector.data
    if kind == "number":
        return _read_numbers(vector, settings)
    if kind == "boolean":
        words = {
            spell(word): value for word, value in BOOLEANS.items() for spell in (str, str.upper, str.title)
        }
        return Vector(kind, text.replace_strict(words, default=None, return_dtype=pl.Boolean))
    if kind == "moment":
        return timestamps.moments(_first_of(text, _moment_spellings(text, settings)))
    spellings: list[Spelling] = [_iso_days, _time_reader(kind, (), settings, None)]
    return timestamps.dates(for_distinct(text, partial(_first_of, spellings=spellings)))


def _iso_days(text: Series) -> Series:
    days = _having(text, "{Y}-{m}-{d}".format(**_DIRECTIVES)).str.to_date(
        "%Y-%m-%d", strict=False, cache=False
    )
    return days.to_physical().cast(pl.Int64)


def read_as(vector: Vector, kind: str, settings: Settings) -> Vector | None:
    """As a number, a boolean, a moment or a date. None where no value of the vector's kind is read here."""
    if vector.kind == kind:
        return vector
    if vector.kind == "number" and kind == "moment":
        return timestamps.moments(_from_epoch(vector))
    if vector.kind != "text":
        return None
    return vector.cached(kind, lambda: _read_text(vector, kind, vector.own or settings))


def read_time(vector: Vector, settings: Settings) -> Vector | None:
    """As moments or as dates, whichever more of the values are."""
    if vector.kind != "text":
        return vector if vector.kind == "date" else read_as(vector, "moment", settings)
    sample = vector.data.drop_nulls().head(9).to_list()
    if 2 * sum(":" not in text and not text.isdigit() for text in sample) <= len(sample):
        return read_as(vector, "moment", settings)
    # A midnight with no zone can be read as either, and then the moment comes first.
    days, has_clock = read_as(vector, "date", settings), true(vector.data.str.contains(":", literal=True))
    return days and Vector("date", mask(days.data, ~has_clock))
