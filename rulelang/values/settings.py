"""The four settings that say how data is spelled."""

import re
from datetime import UTC, tzinfo

from msgspec import Struct

from rulelang.wording import nearest

# Only a digit beside a mark can be read in two ways.
_depends_on_settings = re.compile(r"[0-9][-/.,]|[.,][0-9]").search


class Settings(Struct, frozen=True, cache_hash=True):
    """The locale of the data: its time zone, decimal mark, date order and currency sign."""

    timezone: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    currency: str | None = None

    @property
    def zone(self) -> tzinfo:
        """The zone of calendar work."""
        return (self.timezone and find_zone(self.timezone)) or UTC

    def for_literals(self) -> "Settings":
        """How text in the rules is spelled: it never depends on the data's `decimal` or `date order`."""
        return Settings(self.timezone, None, None, self.currency)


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


def find_zone(name: str) -> tzinfo | None:
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        return None


def setting_fault(name: str, value: str) -> str | None:
    """What a setting takes, if `value` is not that."""
    if name == "timezone" and find_zone(value) is None:
        from zoneinfo import available_timezones

        zones = sorted(available_timezones())
        city = next((zone for zone in zones if zone.casefold().endswith("/" + value.casefold())), None)
        return f'the name of a time zone, such as "{city or nearest(value, zones) or "Europe/Oslo"}"'
    if name == "decimal" and value not in (".", ","):
        return '"." or ","'
    if name == "date_order" and value not in ("dmy", "mdy"):
        return '"dmy" or "mdy"'
    if name == "currency" and (not value.strip() or any(c in "0123456789+-(), " for c in value)):
        return 'one currency sign, such as "$" or "kr"'
    return None
