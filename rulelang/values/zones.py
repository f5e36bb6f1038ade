"""The time zone of a written time: the one that it names, or that of the rules."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache

from rulelang.values.errors import MalformedValue, NeedsZone, RepeatedHour
from rulelang.values.settings import Settings, find_zone

ZONE_HINT = 'write `timezone "Europe/Oslo"` (with your zone) at the top of the rules, or pass --timezone'
_REPEATED_HINT = (
    'write `repeated hour "earlier"` or `repeated hour "later"` at the top of the rules, '
    "or pass --repeated-hour"
)

# The zone names of RFC 1123. Other abbreviations mean different zones in different countries.
_ZONE_HOURS = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5}
_ZONE_HOURS |= {"MST": -7, "MDT": -6, "PST": -8, "PDT": -7}

_OFFSET = r"(?:UTC|GMT)?(?P<sign>[-+−])(?P<hours>\d\d?)(?::?(?P<minutes>[0-5]\d))?(?:\[[\w/+-]+\]| \(\w+\))?"


def in_named_zone(clock: datetime, name: str, text: str, settings: Settings) -> datetime | None:
    """A time in the zone that follows it. An abbreviation is first sought in the zone of the rules."""
    if settings.timezone and name.isalpha():
        # The time itself, where the name also settles a repeated hour; then the year's other season.
        seasons = [clock, clock.replace(fold=1), *(datetime(clock.year, month, 15) for month in (1, 7))]
        for own in (each.replace(tzinfo=settings.zone) for each in seasons):
            if own.tzname() == name.upper():
                return clock.replace(tzinfo=timezone(own.utcoffset() or timedelta()))
    if (zone := _zone(name)) is None:
        return None
    return clock.replace(tzinfo=zone) if isinstance(zone, timezone) else _in_zone(clock, zone, text, settings)


@lru_cache(maxsize=512)
def _zone(name: str) -> tzinfo | None:
    if name.upper() in _ZONE_HOURS:
        return timezone(timedelta(hours=_ZONE_HOURS[name.upper()]))
    if found := re.fullmatch(_OFFSET, name, re.ASCII | re.IGNORECASE):
        offset = timedelta(hours=int(found["hours"]), minutes=int(found["minutes"] or 0))
        return timezone(offset if found["sign"] == "+" else -offset)
    return find_zone(name.strip("[]")) if re.fullmatch(r"(?ai)\[?[a-z]+(?:/[\w+-]+)+\]?", name) else None


def to_utc(written: datetime, text: str, settings: Settings) -> datetime:
    if written.tzinfo:
        return written.astimezone(UTC)
    if settings.timezone is None:
        raise NeedsZone("has no time zone", text, ZONE_HINT)
    return _in_zone(written, settings.zone, text, settings)


def _in_zone(clock: datetime, zone: tzinfo, text: str, settings: Settings) -> datetime:
    early, late = (clock.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
    where = f" in {zone}" * (zone is settings.zone)  # any other is a part of the value
    if early > late:
        hint = 'add its offset to the value; if the clock never changes, write one such as `timezone "UTC+1"`'
        raise MalformedValue(f"is a local time that a clock change skips{where}", text, hint)
    if early == late or settings.repeated_hour:
        return late if settings.repeated_hour == "later" else early
    problem = f"is a local time that a clock change repeats{where}"
    if zone is not settings.zone:
        raise MalformedValue(problem, text, _REPEATED_HINT)
    fault = RepeatedHour(problem, text, _REPEATED_HINT)
    fault.earlier = early
    raise fault
