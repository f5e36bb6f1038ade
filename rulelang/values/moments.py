"""Reading and writing moments and dates. Only text of a known shape is read, so nothing is filled in."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import ROUND_FLOOR, Decimal

from rulelang.values.errors import EvalError, MalformedValue, NeedsSetting, NeedsZone, NotConvertible
from rulelang.values.numbers import EXACT
from rulelang.values.settings import OwnSpelling, Settings, find_zone
from rulelang.values.text import SPACES

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
FIRST_MILLISECONDS = 100_000_000_000
ZONE_HINT = 'write `timezone "Europe/Oslo"` (with your zone) at the top of the rules, or pass --timezone'
TIME_ARITHMETIC_HINT = (
    "to shift it, add a unit, as in `+ 3 days`; for the time between two, use `days_between`"
)

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for spelling in (name, name[:3])
} | {"sept": 9}
# The zone names of RFC 1123. Other abbreviations mean different zones in different countries.
_ZONE_HOURS = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5}
_ZONE_HOURS |= {"MST": -7, "MDT": -6, "PST": -8, "PDT": -7}

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? +)?"
_DATE_SHAPES = (
    r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
    r"(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<year>\d{4})",
    _WEEKDAY + r"(?P<day>\d\d?)[-/ ](?P<name>[a-z]{3,9})\.?[-/ ](?P<year>\d{4})",
    _WEEKDAY + r"(?P<name>[a-z]{3,9})\.? +(?P<day>\d\d?),? (?P<year>\d{4})",
)
_TIMESTAMP = (
    r"(?P<date>.{6,40}?)(?:T|,? +|:)(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,12}))?)?(?: ?(?P<half>[ap]m))? ?(?P<zone>.{0,60})"
)
_OFFSET = r"(?:UTC|GMT)?(?P<sign>[-+−])(?P<hours>\d\d?)(?::?(?P<minutes>[0-5]\d))?(?:\[[\w/+-]+\]| \(\w+\))?"
_OTHER_ISO = (
    r"\d{4}-?(?:\d\d-?\d\d|W\d\d-?\d|\d{3})T\d\d(?::?\d\d){0,2}(?:[.,]\d+)?(?:Z|[-+]\d\d:?(?:\d\d)?)?"
)
_EPOCH_TEXT = r"-?(?:0|[1-9]\d{0,30})(?:\.\d{1,30})?"
_is_common = re.compile(
    r"\d{4}-\d\d-\d\d[T ](?:[01]\d|2[0-3]):\d\d:\d\d(?:\.\d{1,6})?(?:Z|[-+]\d\d:[0-5]\d)", re.ASCII
).fullmatch


_ends_in_utc = re.compile(r"(?:%[SMf] ?Z| UTC| GMT)\Z").search  # a format that spells its zone out


def _fullmatch(shape: str, text: str) -> re.Match[str] | None:
    return re.fullmatch(shape, text, re.ASCII | re.IGNORECASE)


def read_date(text: str, settings: Settings) -> date | None:
    """The day that text spells, or None if it is blank."""
    stripped = text.strip(SPACES)
    if not stripped:
        return None
    # Spreadsheets and data frames save a day as its midnight, with no zone.
    day = _day(re.sub(r"[T ]00:00(?::00(?:\.0+)?)?\Z", "", stripped), text, settings)
    if day is None:
        short_year = _fullmatch(r"\d\d?[-/.](?:\d\d?|[a-z]{3})[-/.]\d\d", stripped)
        hint = 'for a two-digit year, declare a format, as in `due: date "%d/%m/%y"`'
        raise NotConvertible("is not a date", text, hint if short_year else None)
    return day


def _day(part: str, text: str, settings: Settings) -> date | None:
    """The day that `part` of `text` spells."""
    if type(text) is OwnSpelling:
        settings = text.settings
    found = next(filter(None, (_fullmatch(shape, part) for shape in _DATE_SHAPES)), None)
    if found is None:
        return None
    parts = found.groupdict()
    year = int(parts["year"])
    if "first" not in parts:
        month = _MONTHS.get(parts["name"].lower(), 0) if "name" in parts else int(parts["month"])
        return _valid_day(year, month, int(parts["day"]))
    first, second = int(parts["first"]), int(parts["second"])
    readings = {"dmy": _valid_day(year, second, first), "mdy": _valid_day(year, first, second)}
    if not any(readings.values()):
        return None
    if settings.date_order is None:
        hint = 'write `date order "dmy"` or `date order "mdy"` at the top of the rules, or pass --date-order'
        raise NeedsSetting("needs the order of day and month", text, hint)
    if readings[settings.date_order] is None:
        raise MalformedValue(f'is not a date under `date order "{settings.date_order}"`', text)
    return readings[settings.date_order]


def _valid_day(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None


def read_moment(text: str, settings: Settings) -> datetime | None:
    """The instant that text spells, or None if it is blank."""
    stripped = text.strip(SPACES)
    if not stripped:
        return None
    try:
        if _is_common(stripped):
            return datetime.fromisoformat(stripped).astimezone(UTC)
        if _fullmatch(_EPOCH_TEXT, stripped):
            return from_epoch(Decimal(stripped))
        if written := _timestamp(stripped, text, settings):
            return _to_utc(written, text, settings)
    except (ValueError, OverflowError):
        pass
    is_day = any(_fullmatch(shape, stripped) for shape in _DATE_SHAPES)
    raise NotConvertible(
        "is not a moment", text, "it has no time of day: read it as a `date`" if is_day else None
    )


def _timestamp(stripped: str, text: str, settings: Settings) -> datetime | None:
    if _fullmatch(_OTHER_ISO, stripped):
        from dateutil.parser import isoparse

        return isoparse(stripped.upper())
    found = _fullmatch(_TIMESTAMP, stripped)
    day = found and _day(found["date"], text, settings)
    if not found or not day:
        return None
    hour = int(found["hour"])
    if found["half"]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + (12 if found["half"].lower() == "pm" else 0)
    microsecond = int((found["fraction"] or "").ljust(6, "0")[:6])
    clock = datetime.combine(day, time(hour, int(found["minute"]), int(found["second"] or 0), microsecond))
    if not found["zone"]:
        return clock
    zone = _zone(found["zone"])
    return _in_zone(clock, zone, text) if zone else None


def _zone(name: str) -> tzinfo | None:
    if name.upper() in _ZONE_HOURS:
        return timezone(timedelta(hours=_ZONE_HOURS[name.upper()]))
    if found := _fullmatch(_OFFSET, name):
        offset = timedelta(hours=int(found["hours"]), minutes=int(found["minutes"] or 0))
        return timezone(offset if found["sign"] == "+" else -offset)
    return find_zone(name.strip("[]")) if _fullmatch(r"\[?[a-z]+(?:/[\w+-]+)+\]?", name) else None


def _to_utc(written: datetime, text: str, settings: Settings) -> datetime:
    if written.tzinfo:
        return written.astimezone(UTC)
    if settings.timezone is None:
        raise NeedsZone("has no time zone", text, ZONE_HINT)
    return _in_zone(written, settings.zone, text)


def _in_zone(clock: datetime, zone: tzinfo, text: str) -> datetime:
    early, late = (clock.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
    if early != late:
        change = "repeats" if early < late else "skips"
        raise MalformedValue(f"is a local time that a clock change {change} in {zone}", text)
    return early


def from_epoch(number: Decimal) -> datetime:
    digits = 6 if number.copy_abs() < FIRST_MILLISECONDS else 3
    try:
        return EPOCH + timedelta(
            microseconds=int(EXACT.scaleb(number, digits).to_integral_value(ROUND_FLOOR))
        )
    except OverflowError:
        raise NotConvertible("is not a moment", number, "an epoch counts seconds or milliseconds") from None


def read_formatted(text: str, format: str, settings: Settings, as_date: bool) -> date | None:
    """The moment or the day that text spells in a strptime format."""
    if not text.strip(SPACES):
        return None
    try:
        written = datetime.strptime(text.strip(SPACES), format)
        if written.tzinfo is None and _ends_in_utc(format):
            written = written.replace(tzinfo=UTC)
        return written.date() if as_date else _to_utc(written, text, settings)
    except (ValueError, OverflowError, re.error):
        raise NotConvertible(f'does not fit the format "{format}"', text) from None


def check_format(format: str, reading: bool) -> None:
    """Refuse a format that would guess, or that means different things on different systems."""
    directives = re.findall("%(.?)", format, re.DOTALL)
    known = "aAbBdfGHIjmMpSuUVwWyYz%" + ("" if reading else "DeFRTZ")
    for directive in directives:
        if not directive or directive not in known:
            raise EvalError(
                f"holds `%{directive}`, which is no directive here", format, _directives_hint(known)
            )
        if reading and directive != "%" and directives.count(directive) > 1:
            raise EvalError(f"holds `%{directive}` twice", format)
    if reading and not {"Y", "y", "G"} & set(directives):
        raise EvalError("holds no year", format, "add `%Y`, so that no year is guessed")
    if "\0" in format:
        raise EvalError("holds a null character", format)


def _directives_hint(known: str) -> str:
    return "the directives are " + " ".join(f"%{letter}" for letter in known)


def local(moment: datetime, settings: Settings) -> datetime:
    """The moment on the wall clock of `timezone`, else UTC."""
    try:
        return moment.astimezone(settings.zone)
    except OverflowError:
        raise EvalError("is outside the years 1 to 9999", moment) from None


def day_of(value: date, settings: Settings) -> date:
    return local(value, settings).date() if isinstance(value, datetime) else value


def start_of(value: date, settings: Settings) -> datetime:
    """A moment itself, or the first moment of a day."""
    if isinstance(value, datetime):
        return value
    try:
        return datetime.combine(value, time(), settings.zone).astimezone(UTC)
    except OverflowError:
        raise EvalError("is outside the years 1 to 9999", value) from None


def time_text(value: date) -> str:
    """ISO 8601, with `Z` for UTC and a fraction of 3 or 6 digits only where there is one."""
    if not isinstance(value, datetime):
        return value.isoformat()
    text = value.isoformat(timespec="milliseconds") if _whole_milliseconds(value) else value.isoformat()
    return text.replace("+00:00", "Z")


def _whole_milliseconds(value: datetime) -> bool:
    return value.microsecond > 0 and value.microsecond % 1000 == 0
