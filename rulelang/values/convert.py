"""Type conversions: reading a value as a type. Null, and blank text, read as null."""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

from rulelang.values import moments
from rulelang.values.errors import EvalError, NotConvertible
from rulelang.values.json_text import from_numpy, to_text, unpacked
from rulelang.values.nulls import null_hint
from rulelang.values.numbers import NumberText, SpelledNumber, from_digits, from_json, normalize, read_number
from rulelang.values.settings import OwnSpelling, Settings
from rulelang.values.text import SPACES
from rulelang.values.types import ANY, Type

Reader = Callable[[Any], Any]

BOOLEANS = dict.fromkeys(("true", "yes", "y", "t", "1"), True)
BOOLEANS |= dict.fromkeys(("false", "no", "n", "f", "0"), False)

_NATIVE = frozenset({str, OwnSpelling, bool, type(None), SpelledNumber, date, list, dict})
_SMALL = 10**100


def from_python(value: Any) -> Any:
    """A value of the data as one of the language's own. What a list or record holds is left as it is."""
    kind = type(value)
    if kind in _NATIVE:
        return value
    if kind is int and -_SMALL < value < _SMALL:
        return Decimal(value)
    if kind is Decimal and value.is_finite() and -100 < value.adjusted() < 100:
        return value
    if kind is NumberText:
        return from_json(value)
    if kind is float and 1e-4 <= abs(value) < 1e15:  # its shortest spelling has no exponent
        return Decimal(repr(value).removesuffix(".0"))
    if kind is datetime and value.tzinfo is UTC:
        return value
    if isinstance(value, Decimal | int | float):
        return _number_from_python(value)
    if isinstance(value, datetime):
        return _datetime_from_python(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, list | tuple):
        return list(value)
    if hasattr(value, "tolist"):
        return from_python(from_numpy(value))
    return None if kind.__name__ == "NAType" else str.__str__(to_text(value))


def to_python(value: Any) -> Any:
    """A value for a Python caller: in plain types, and sharing no list or record with the rules."""
    try:
        return _copied(value)
    except RecursionError:  # it holds itself or nearly so, which only the caller's own value can
        return value.copy()


def _copied(value: Any) -> Any:
    kind = type(value)
    if kind is list:
        return [_copied(item) for item in value]
    if kind is dict:
        return {name: _copied(item) for name, item in value.items()}
    if kind is NumberText or kind is SpelledNumber:
        return Decimal(value)
    return str(value) if kind is OwnSpelling else value


def _number_from_python(value: Decimal | int | float) -> Decimal | None:
    number = Decimal(float.__repr__(value) if isinstance(value, float) else value)
    if number.is_nan():
        return None
    if number.is_infinite():
        raise EvalError("is not a finite number", value)
    return normalize(number) if isinstance(value, float) else from_digits(str(number))


def _datetime_from_python(value: datetime) -> datetime | str | None:
    if value != value:  # pandas' NaT
        return None
    if value.tzinfo is None:
        # As text, it needs `timezone` just as any other timestamp with no zone does.
        return moments.time_text(value)
    utc = moments.local(value, Settings())
    return datetime.combine(utc.date(), utc.time(), UTC)


def as_text(value: Any, settings: Settings) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        raise NotConvertible("is not text", value)
    if isinstance(value, Decimal) and settings.decimal == ",":
        return to_text(value).replace(".", ",")
    return to_text(value)


def as_number(value: Any, settings: Settings) -> Decimal | None:
    if isinstance(value, str):
        return read_number(value, settings)
    if value is None or isinstance(value, Decimal):
        return value
    raise NotConvertible("is not a number", value)


def as_boolean(value: Any, settings: Settings) -> bool | None:
    if value is None or value is True or value is False:
        return value
    if isinstance(value, Decimal) and value in (0, 1):
        return value == 1
    if isinstance(value, str):
        word = value.strip(SPACES).lower()
        if not word or word in BOOLEANS:
            return BOOLEANS.get(word)
    raise NotConvertible("is not true or false", value, null_hint(value))


def as_moment(value: Any, settings: Settings) -> datetime | None:
    if isinstance(value, str):
        return moments.read_moment(value, settings)
    if value is None or isinstance(value, datetime):
        return value
    if isinstance(value, Decimal):
        return moments.from_epoch(value)
    raise NotConvertible("is not a moment", value)


def as_date(value: Any, settings: Settings) -> date | None:
    if isinstance(value, str):
        return moments.read_date(value, settings)
    if value is None or type(value) is date:
        return value
    hint = moments.time_hint(to_text(value), settings) if isinstance(value, Decimal) else None
    if isinstance(value, datetime):
        hint = "read it as a `moment`, and write `date(x)` for its day"
    raise NotConvertible("is not a date", value, hint)


def as_time(value: Any, settings: Settings) -> date | None:
    """A moment where the value spells one, else a date."""
    try:
        return as_moment(value, settings)
    except NotConvertible:
        try:
            return as_date(value, settings)
        except NotConvertible as error:
            raise NotConvertible("is not a moment or a date", value, error.hint) from None


SCALAR_READERS: dict[str, Callable[[Any, Settings], Any]] = {
    "text": as_text,
    "number": as_number,
    "boolean": as_boolean,
    "moment": as_moment,
    "date": as_date,
    "time": as_time,
}


def as_formatted(
    value: Any, formats: Sequence[str], settings: Settings, as_date: bool, now: datetime | None = None
) -> date | None:
    if value is None or (isinstance(value, date) and isinstance(value, datetime) != as_date):
        return value
    return moments.read_formatted(as_text(value, settings) or "", formats, settings, as_date, now)


def _container(value: Any, kind: type, phrase: str) -> Any:
    """A list or a record, which a cell holds as JSON."""
    if value is None or (isinstance(value, str) and not value.strip(SPACES)):
        return None
    if isinstance(parsed := unpacked(str(value) if isinstance(value, str) else value), kind):
        return parsed
    raise NotConvertible(f"is not {phrase}", value)


def reader(
    wanted: Type, settings: Settings, formats: Sequence[str] = (), now: datetime | None = None
) -> Reader:
    """The function that reads a runtime value as a type, or raises EvalError."""
    if wanted.kind == "list":
        read_item = reader(wanted.item or ANY, settings, formats, now)

        def read_list(value: Any) -> list[Any] | None:
            items = _container(value, list, "a list")
            return None if items is None else [read_item(from_python(item)) for item in items]

        return read_list
    if wanted.kind == "record":
        return lambda value: _container(value, dict, "a record")
    if formats:
        return lambda value: as_formatted(value, formats, settings, wanted.kind == "date", now)
    if wanted.kind == "number":

        def read_as_number(value: Any) -> Decimal | None:
            number = as_number(value, settings)
            return None if number is None else normalize(number)

        return read_as_number
    read = SCALAR_READERS.get(wanted.kind)
    return (lambda value: read(value, settings)) if read else (lambda value: value)
