"""Values as the cells of `COPY`. PostgreSQL rounds and cuts without a word, so each is checked first."""

import re
import struct
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from functools import partial
from math import isinf
from typing import Any
from uuid import UUID

from msgspec.structs import replace

from rulelang.formats.databases.postgres.types import ESCAPES, INTEGER_BITS, JSON, NULL, NUMBERS, PostgresType
from rulelang.io.databases.base import Fitter
from rulelang.io.databases.cells import number_in, storable_text, would_change
from rulelang.values import convert, moments
from rulelang.values.errors import EvalError, NeedsZone
from rulelang.values.json_text import to_json, unpacked
from rulelang.values.numbers import EXACT, is_plain, normalize, places_of
from rulelang.values.settings import Settings
from rulelang.values.text import SPACES

TEXTS = ("text", "varchar", "bpchar")

_MOST_BYTES = {"name": 63, "char": 1}
_WIDEN = "shorten it, or widen the column"
_find_escaped = re.compile(f"[{re.escape(''.join(ESCAPES))}]")
_is_special_time = re.compile(r"-?infinity|[0-9]{5,}-[0-9-]{5}.*|[0-9]{4}-[0-9-]{5}.* BC").fullmatch
_is_uuid = re.compile(r"(?i)\{?(?:[0-9a-f]{4}-?){8}\}?").fullmatch
_find_nul_in_json = re.compile(r"(?<!\\)(?:\\\\)*\\u0000").search

# Gives the text that PostgreSQL reads as a value, or None for one that turns out to be null.
_Spelling = Callable[[Any], str | None]


def fitter(type: PostgresType, settings: Settings, lenient: bool) -> Fitter:
    spell = _spelling(type, settings, lenient)

    def fit(value: Any) -> str:
        if value is None or (text := spell(value)) is None:
            return NULL
        return text if text.isalnum() else _find_escaped.sub(lambda found: ESCAPES[found[0]], text)

    return fit


def _spelling(type: PostgresType, settings: Settings, lenient: bool) -> _Spelling:
    if type.base in TEXTS:
        return partial(_text, type, lenient)
    spell = _typed_spelling(type, settings, lenient)
    nulls = ("", *(settings.nulls or ()))

    def unless_blank(value: Any) -> str | None:
        return None if isinstance(value, str) and value.strip(SPACES) in nulls else spell(value)

    # A type that is not built in may be one of text, whose empty value is not null.
    return unless_blank if type.base and type.base not in JSON else spell


def _typed_spelling(type: PostgresType, settings: Settings, lenient: bool) -> _Spelling:
    if type.item:
        return partial(_array, type, _spelling(type.item, settings, lenient))
    if type.base in INTEGER_BITS or type.base in NUMBERS:
        return partial(_number, type, settings)
    if type.base in ("date", "timestamp", "timestamptz"):
        return partial(_time, type, settings)
    if type.base == "bool":
        return partial(_boolean, settings)
    if type.base in JSON:
        return partial(_json, type, lenient)
    return {"bytea": _bytes, "uuid": _uuid}.get(type.base) or partial(_other, type, lenient)


def _text(type: PostgresType, lenient: bool, value: Any) -> str | None:
    if value != value:  # a float's NaN is null
        return None
    if "\0" in (text := storable_text(value, lenient)):
        if not lenient:
            hint = 'take it out with `replace(x, /\\x00/, "")`'
            raise EvalError("holds the character NUL, which PostgreSQL cannot store", value, hint)
        text = text.replace("\0", "\\x00")
    if type.size is not None and len(text) > type.size:
        raise would_change(value, type.name, _WIDEN)
    return text


def _number(type: PostgresType, settings: Settings, value: Any) -> str | None:
    if isinstance(value, float) and isinf(value):
        value = "Infinity" if value > 0 else "-Infinity"
    has_specials = type.base in ("float4", "float8", "numeric")
    if has_specials and (value == "NaN" or (value in ("Infinity", "-Infinity") and type.size is None)):
        return str(value)
    own = convert.from_python(value)
    number = number_in(own, settings, type.name) if isinstance(own, str) else convert.as_number(own, settings)
    if number is None:
        return None
    if not _fits(type, least := normalize(number)):
        raise would_change(value, type.name)
    return format(number if type.base == "numeric" else least, "f").replace(".", type.point)


def _fits(type: PostgresType, number: Decimal) -> bool:
    if bits := INTEGER_BITS.get(type.base):
        return not places_of(number) and -(2 ** (bits - 1)) <= number < 2 ** (bits - 1)
    if type.base == "float8":
        return Decimal(repr(float(number))) == number
    if type.base == "float4":
        return _fits_float4(number)
    if type.size is None or type.places is None or not number:
        return True
    is_exact = not places_of(EXACT.scaleb(number, type.places))
    return is_exact and number.adjusted() < type.size - type.places


def _fits_float4(number: Decimal) -> bool:
    """Whether the shortest spelling of the nearest float of 32 bits is this number."""
    with suppress(OverflowError):
        stored = struct.pack("<f", float(number))
        spellings = (f"{struct.unpack('<f', stored)[0]:.{digits}g}" for digits in range(1, 10))
        return Decimal(next(each for each in spellings if struct.pack("<f", float(each)) == stored)) == number
    return False


def _boolean(settings: Settings, value: Any) -> str | None:
    return {True: "t", False: "f", None: None}[convert.as_boolean(convert.from_python(value), settings)]


def wall_clock(value: Any, settings: Settings) -> datetime | None:
    """What a column of timestamps with no zone holds: a moment is on the clock of `timezone`, else UTC."""
    try:
        found = convert.as_time(value := convert.from_python(value), replace(settings, timezone=None))
    except NeedsZone:
        found, settings = convert.as_time(value, replace(settings, timezone="UTC")), Settings()
    if isinstance(found, datetime):
        return moments.local(found, settings).replace(tzinfo=None)
    return None if found is None else datetime.combine(found, time())


def _time(type: PostgresType, settings: Settings, value: Any) -> str | None:
    if isinstance(value, str) and _is_special_time(value):
        return value
    if isinstance(value, str) and re.search(r":[0-9]{2}[.,][0-9]{6}0*[1-9]", value):
        raise would_change(value, type.name, "it holds no more than microseconds")
    found: date | None
    if type.base == "date":
        found = convert.as_date(convert.from_python(value), settings)
    elif type.base == "timestamp":
        found = wall_clock(value, settings)
    else:
        found = convert.as_time(convert.from_python(value), settings)
        found = found and moments.start_of(found, settings)
    if (
        isinstance(found, datetime)
        and type.places is not None
        and found.microsecond % 10 ** (6 - type.places)
    ):
        raise would_change(value, type.name, "give the column more places")
    return None if found is None else found.isoformat()


def _json(type: PostgresType, lenient: bool, value: Any) -> str:
    """Text that holds a list or a record as JSON, as a cell of CSV does, is that list or record."""
    text = storable_text(to_json(unpacked(value)), lenient)
    if type.base == "jsonb" and _find_nul_in_json(text):
        raise EvalError("holds the character NUL, which PostgreSQL cannot store", value)
    return text


def _array(type: PostgresType, spell: _Spelling, value: Any) -> str:
    nests = type.item and type.item.base not in JSON

    def of_list(items: list[Any]) -> str:
        if nests and len({len(each) if isinstance(each, list) else None for each in items}) > 1:
            raise would_change(value, type.name, "the lists inside an array must have one length")
        return "{" + ",".join(map(of_item, items)) + "}"

    def of_item(item: Any) -> str:
        if nests and isinstance(item, list):
            return of_list(item)
        text = None if item is None else spell(item)
        return "NULL" if text is None else '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'

    if not isinstance(items := unpacked(value), list):
        raise EvalError("is not a list", value, 'a cell holds one as JSON, as in ["a", "b"]')
    return of_list(items)


def _bytes(value: Any) -> str:
    try:
        return "\\x" + (value if isinstance(value, bytes) else bytes.fromhex(value.removeprefix("\\x"))).hex()
    except (ValueError, AttributeError):
        raise EvalError("is not bytes in hex digits", value) from None


def _uuid(value: Any) -> str:
    if not _is_uuid(text := str(value).strip(SPACES)):
        raise EvalError("is not a UUID", value)
    return str(UUID(text))


def _other(type: PostgresType, lenient: bool, value: Any) -> str | None:
    """The server reads it, and stops the run if it cannot."""
    text = _text(type, lenient, value) or ""
    places = 6 if type.places is None else type.places
    if type.base in ("time", "timetz", "interval") and re.search(rf":[0-9]+\.[0-9]{{{places}}}0*[1-9]", text):
        raise would_change(value, type.name, "give the column more places")
    if type.base == "time" and re.search("[-+Z]", text):
        raise would_change(value, type.name, "it holds no date and no zone")
    if len(text.encode()) > _MOST_BYTES.get(type.base, len(text) * 4):
        raise would_change(value, type.name, _WIDEN)
    return text


def key_form(value: Any, bases: set[str], settings: Settings) -> Any:
    """One form for the spellings of a value that columns of these types store alike."""
    if "timestamp" in bases and (isinstance(value, date) or (isinstance(value, str) and not is_plain(value))):
        with suppress(EvalError):
            return wall_clock(value, settings)
    if not isinstance(value, str):
        return value
    if "uuid" in bases and _is_uuid(value.strip(SPACES)):
        return _uuid(value)
    if "time" in bases and ":" in value:
        with suppress(ValueError):
            return time.fromisoformat(re.sub(r"\A\s*([0-9]:)", r"0\1", value).strip(SPACES)).isoformat()
    return value.rstrip(" ") if "bpchar" in bases and value.endswith(" ") else value
