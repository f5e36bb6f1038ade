"""Reading and writing moments and dates. Only text of a known shape is read, so nothing is filled in."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import ROUND_FLOOR, ROUND_HALF_EVEN, Decimal
from functools import cache, lru_cache

from rulelang.values.calendar_names import calendar_names, name_key
from rulelang.values.errors import EvalError, MalformedValue, NeedsSetting, NotConvertible
from rulelang.values.nulls import null_hint
from rulelang.values.numbers import EXACT, read_number
from rulelang.values.settings import OwnSpelling, Settings
from rulelang.values.text import SPACES
from rulelang.values.time_formats import EPOCH_FORMATS
from rulelang.values.time_reading import SPREADSHEET_START, by_directives, by_syslog, fits
from rulelang.values.zones import in_named_zone, to_utc
from rulelang.wording import joined

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
FIRST_MILLISECONDS = 100_000_000_000
SPREADSHEET_DAYS = (20_000, 80_000)
_DAY_MILLISECONDS = 86_400_000
_DIGIT_FORMATS = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_FINER_EPOCH_HINT = (
    'an epoch counts seconds or milliseconds, unless it is declared `moment "epoch us"` or "epoch ns"'
)
TIME_ARITHMETIC_HINT = (
    "to shift it, add a unit, as in `+ 3 days`; for the time between two, use `days_between`"
)

_WEEKDAY = r"(?:(?P<weekday>[^\0-@]{2,14})\.?,? +)?"
_MONTH = r"(?P<name>[^\0-@]{2,12})\.?"
_DATE_SHAPES = (
    r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
    r"(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<year>\d{4})",
    rf"{_WEEKDAY}(?P<day>\d\d?)(?:[-/ ]|\. | de ){_MONTH}(?:[-/ ]| de )(?P<year>\d{{4}})",
    rf"{_WEEKDAY}{_MONTH} +(?P<day>\d\d?),? (?P<year>\d{{4}})",
)
_TIMESTAMP = (
    r"(?P<date>.{6,40}?)(?:T|,? +|:)(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,12}))?)?"
    r"(?: ?(?P<half>[ap]m)(?![a-z]+/))? ?(?P<zone>.{0,60})"
)
_OTHER_ISO = (
    r"\d{4}-?(?:\d\d-?\d\d|W\d\d-?\d|\d{3})T\d\d(?::?\d\d){0,2}(?:[.,]\d+)?(?:Z|[-+]\d\d:?(?:\d\d)?)?"
)
_EPOCH_TEXT = r"-?(?:0|[1-9]\d{0,30})(?:\.\d{1,30})?"
_COMMON = r"\d{4}-\d\d-\d\d[T ](?:[01]\d|2[0-3]):\d\d:\d\d(?:\.\d{1,6})?(?:Z|[-+]\d\d:[0-5]\d)"
_is_common = re.compile(_COMMON, re.ASCII).fullmatch


# Formats that a hint offers for a value that fits one of them.
_LIKELY_FORMATS = (
    "%Y%m%d", "%Y%m%d%H%M", "%Y%m%d%H%M%S", "%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%m-%y", "%d-%b-%y",
    "%d %b %y", "%d%b%Y", "%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%b-%Y", "%d %b %Y", "%Y-%m",
    "%b %Y", "%b-%y", "%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M", "%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M",
    "%d/%m/%y %H:%M", "%m/%d/%y %H:%M", "%a %b %d %H:%M:%S %Y", "%a %b %d %H:%M:%S %Z %Y", "syslog",
)  # fmt: skip


@cache
def _compiled(shape: str) -> re.Pattern[str]:
    return re.compile(shape, re.ASCII | re.IGNORECASE)


def _fullmatch(shape: str, text: str) -> re.Match[str] | None:
    return _compiled(shape).fullmatch(text)


def read_date(text: str, settings: Settings) -> date | None:
    """The day that text spells, or None if it is blank."""
    stripped = text.strip(SPACES)
    if not stripped:
        return None
    # Spreadsheets and data frames save a day as its midnight, with no zone.
    day = _day(re.sub(r"[T ]00:00(?::00(?:\.0+)?)?\Z", "", stripped), text, settings)
    if day is None:
        has_time = _fullmatch(_TIMESTAMP, stripped)
        hint = "it has a time of day: read it as a `moment`, and write `date(x)` for its day"
        raise NotConvertible("is not a date", text, hint if has_time else time_hint(text, settings))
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
        names = calendar_names(settings.language)
        if (weekday := name_key(parts.get("weekday") or "mon")) not in names.days and weekday[
            :3
        ] not in names.days:
            return None
        month = names.months.get(name_key(parts["name"]), 0) if "name" in parts else int(parts["month"])
        return _valid_day(year, month, int(parts["day"]))
    first, second = int(parts["first"]), int(parts["second"])
    readings = {"dmy": _valid_day(year, second, first), "mdy": _valid_day(year, first, second)}
    if not any(readings.values()):
        return None
    if settings.date_order is None:
        hint = 'write `date order "dmy"` or `date order "mdy"` at the top of the rules, or pass --date-order'
        raise NeedsSetting("needs the order of day and month", text, hint)
    if readings[settings.date_order] is None:
        other = "mdy" if settings.date_order == "dmy" else "dmy"
        hint = f'if the whole file has the other order, write `date order "{other}"`'
        raise MalformedValue(f'is not a date under `date order "{settings.date_order}"`', text, hint)
    return readings[settings.date_order]


def _valid_day(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None


def read_moment(text: str, settings: Settings) -> datetime | None:
    """The instant that text spells, or None if it is blank."""
    try:
        if _is_common(stripped := text) or _is_common(stripped := text.strip(SPACES)):
            return datetime.fromisoformat(stripped).astimezone(UTC)
        if not stripped:
            return None
        if _fullmatch(_EPOCH_TEXT, stripped):
            return from_epoch(Decimal(stripped), text)
        if written := _timestamp(stripped, text, settings):
            return to_utc(written, text, settings)
    except (ValueError, OverflowError):
        pass
    is_day = any(_fullmatch(shape, stripped) for shape in _DATE_SHAPES)
    raise NotConvertible(
        "is not a moment",
        text,
        "it has no time of day: read it as a `date`" if is_day else time_hint(text, settings),
    )


def _timestamp(stripped: str, text: str, settings: Settings) -> datetime | None:
    if _fullmatch(_OTHER_ISO, stripped):
        from dateutil.parser import isoparse

        if week := re.match(r"(?i)(\d{4})-?W(\d\d)", stripped):
            date.fromisocalendar(int(week[1]), int(week[2]), 1)  # `isoparse` runs on into the next year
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
    return in_named_zone(clock, found["zone"], text, settings) if found["zone"] else clock


def format_in_place_of_epoch(number: Decimal) -> str | None:
    """The format that a number more likely has, if it could be a spreadsheet's day or a date's digits."""
    if SPREADSHEET_DAYS[0] <= number <= SPREADSHEET_DAYS[1]:
        return "spreadsheet"
    if number.adjusted() + 1 not in _DIGIT_FORMATS or number < 0 or number != number.to_integral_value():
        return None
    digits = str(int(number))
    try:
        written = datetime(int(digits[:4]), *(int(digits[at : at + 2] or 0) for at in range(4, 14, 2)))  # type: ignore[arg-type]
    except ValueError:
        return None
    return _DIGIT_FORMATS[len(digits)] if 1900 <= written.year <= 2100 else None


def _by_count(text: str, format: str, settings: Settings) -> datetime | None:
    try:
        number = read_number(text, settings)
    except (NotConvertible, MalformedValue):
        return None
    assert number is not None
    if format == "spreadsheet":
        # A day's fraction is a binary float, which is good to a millisecond.
        milliseconds = int(EXACT.multiply(number, _DAY_MILLISECONDS).to_integral_value(ROUND_HALF_EVEN))
        return SPREADSHEET_START + timedelta(milliseconds=milliseconds)
    microseconds = int(EXACT.scaleb(number, 6 - EPOCH_FORMATS[format]).to_integral_value(ROUND_FLOOR))
    return (EPOCH + timedelta(microseconds=microseconds)).astimezone(settings.zone)


def read_formatted(
    text: str, formats: Sequence[str], settings: Settings, as_date: bool, now: datetime | None = None
) -> date | None:
    """The moment or the day that text spells in the first format that fits. Only "syslog" needs `now`."""
    if not text.strip(SPACES):
        return None
    is_impossible = False
    for format in formats:
        try:
            if format == "syslog":
                assert now is not None
                written = by_syslog(text, settings, now)
            elif format == "spreadsheet" or format in EPOCH_FORMATS:
                written = _by_count(text, format, settings)
            else:
                written = by_directives(text, format, settings)
            if written:
                return written.date() if as_date else to_utc(written, text, settings)
        except (ValueError, OverflowError):
            is_impossible = True
    raise _misfit(text, formats, settings, is_impossible)


def _misfit(text: str, formats: Sequence[str], settings: Settings, is_impossible: bool) -> EvalError:
    quoted = joined([f'"{format}"' for format in formats])
    if is_impossible:
        hint: str | None = (
            "there is no such time, or its parts disagree: correct the value, or the format's order"
        )
    else:
        hint = time_hint(text, settings, formats)
    return NotConvertible(f"does not fit the format {quoted}", text, hint)


def time_hint(text: str, settings: Settings, tried: Sequence[str] = ()) -> str | None:
    """The fix for text that is no date or moment, where its shape shows one. `tried` are its formats."""
    stripped = text.strip(SPACES)
    if hint := null_hint(text):
        return hint
    if formats := _likely_formats(stripped[:60], settings.language):
        if settings.date_order == "mdy":
            formats = sorted(formats, key=lambda format: not format.startswith("%m"))
        kind = "moment" if "%H" in formats[0] or formats[0] == "syslog" else "date"
        chosen = " or ".join(f'"{format}"' for format in (*tried, formats[0]))
        other = f' (or "{formats[1]}")' if len(formats) > 1 else ""
        return f"declare {'its formats' if tried else 'a format'}, as in `due: {kind} {chosen}`{other}"
    if re.search(r"\d:\d\d.* [A-Z]{3,5}\Z", stripped):
        return 'to read a zone\'s abbreviation, write that zone, as in `timezone "Europe/Oslo"` for CET'
    if re.search(r"\d[-./ ]+[^\W\d]{3}", stripped) and not settings.language:
        return 'for the month names of another language, write it, as in `language "es"`'
    return None


@lru_cache(maxsize=1_000)
def _likely_formats(text: str, language: str | None) -> Sequence[str]:
    if _fullmatch(_EPOCH_TEXT, text):
        return list(filter(None, [format_in_place_of_epoch(Decimal(text))]))
    return (
        [format for format in _LIKELY_FORMATS if fits(text, format, language)]
        if re.search("[0-9]", text)
        else []
    )


def from_epoch(number: Decimal, text: str | None = None) -> datetime:
    if likely := format_in_place_of_epoch(number):
        epoch = "epoch" if number < FIRST_MILLISECONDS else "epoch ms"
        kind = "moment" if "%H" in likely else "date"
        hint = f'declare its format, as in `due: {kind} "{likely}"`, or `due: moment "{epoch}"` if it is one'
        raise MalformedValue("could be a date, so it is not taken for an epoch", text or number, hint)
    digits = 6 if number.copy_abs() < FIRST_MILLISECONDS else 3
    try:
        return EPOCH + timedelta(
            microseconds=int(EXACT.scaleb(number, digits).to_integral_value(ROUND_FLOOR))
        )
    except OverflowError:
        raise NotConvertible("is not a moment", number, _FINER_EPOCH_HINT) from None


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
    in_milliseconds = value.microsecond > 0 and value.microsecond % 1000 == 0
    return value.isoformat(timespec="milliseconds" if in_milliseconds else "auto").replace("+00:00", "Z")


def duration_text(count: int, digits: int) -> str:
    """So many units of `10 ** -digits` seconds, as hours, minutes and seconds: `26:00:00`."""
    seconds, fraction = divmod(abs(count), 10**digits)
    places = f".{fraction:0{digits}}" if fraction else ""
    return f"{'-' * (count < 0)}{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{places}"
