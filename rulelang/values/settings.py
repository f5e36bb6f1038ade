"""The settings that say how data is spelled."""

import re
from datetime import UTC, timedelta, timezone, tzinfo
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from rulelang.wording import nearest

# Only a digit beside a mark can be read in two ways.
_depends_on_settings = re.compile(r"[0-9][-/.,]|[.,][0-9]").search


_offset = re.compile(r"(?i)(?:UTC|GMT)? ?([-+−])([01]?[0-9])(?::?([0-5][0-9]))?").fullmatch
# This names the zone of the host, on systems that have such a file.
_HOST_ZONE = "localtime"


class Settings(Struct, frozen=True, cache_hash=True):
    """The locale of the data: its time zone, decimal mark, date order, currency, language and null marks."""

    timezone: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    currency: str | None = None
    language: str | None = None
    nulls: tuple[str, ...] | None = None
    repeated_hour: str | None = None

    @property
    def zone(self) -> tzinfo:
        """The zone of calendar work."""
        return (self.timezone and find_zone(self.timezone)) or UTC

    def for_literals(self) -> "Settings":
        """How text in the rules is spelled: it never depends on the data's `decimal` or `date order`."""
        return replace(self, decimal=None, date_order=None)


class OwnSpelling(str):
    """Text from the rules or a rule table, which is not read by the data's settings."""

    settings: Settings


def spelled(text: str, own: Settings, data: Settings) -> str:
    """The text, marked with its own settings where those of the data could read it otherwise."""
    if own == data or not _depends_on_settings(text):
        return text
    marked = OwnSpelling(text)
    marked.settings = own
    return marked


def fixed_offset(text: str) -> tzinfo | None:
    """The zone that `UTC+1` or `+01:00` plainly means."""
    if not (found := _offset(text)):
        return None
    offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
    return timezone(offset if found[1] == "+" else -offset)


@lru_cache(maxsize=1_000)
def find_zone(name: str) -> tzinfo | None:
    from zoneinfo import ZoneInfo

    try:
        return fixed_offset(name) or (None if name.casefold() == _HOST_ZONE else ZoneInfo(name))
    except (LookupError, ValueError, OSError):
        return None


def setting_fault(name: str, value: str) -> str | None:
    """What a setting takes, if `value` is not that."""
    if name == "timezone" and find_zone(value) is None:
        from zoneinfo import available_timezones

        # The zones in `Etc` have the opposite sign to what their names say.
        zones = sorted(zone for zone in available_timezones() if "/" in zone and not zone.startswith("Etc/"))
        city = next((zone for zone in zones if zone.casefold().endswith("/" + value.casefold())), None)
        meant = city or nearest(value, ["UTC", *zones]) or "Europe/Oslo"
        return f'the name of a time zone, such as "{meant}", or a fixed offset such as "UTC+1"'
    if name == "language":
        from rulelang.values.calendar_names import is_language

        return None if is_language(value) else 'the code of a language, such as "es" or "pt-BR"'
    if name == "decimal" and value not in (".", ","):
        return '"." or ","'
    if name == "date_order" and value not in ("dmy", "mdy"):
        return '"dmy" or "mdy"'
    if name == "repeated_hour" and value not in ("earlier", "later"):
        return '"earlier" or "later"'
    if name == "currency" and (not value.strip() or any(c in "0123456789+-(), " for c in value)):
        return 'one currency sign, such as "$" or "kr"'
    return None
