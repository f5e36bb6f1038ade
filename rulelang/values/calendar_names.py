"""The names of months and weekdays, in English or from CLDR. The host's locale plays no part."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from msgspec import Struct

from rulelang.values.text import casefold

_MONTHS = "January February March April May June July August September October November December".split()
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()


class CalendarNames(Struct, frozen=True):
    """The names in one language. Months count from 1, and weekdays from 1 for Monday."""

    written: Mapping[str, list[str]]  # by the letter of a directive, in order
    alone: list[str]  # months with no day beside them, which some languages inflect otherwise
    months: Mapping[str, int]  # every spelling that is read, as `name_key` gives it
    days: Mapping[str, int]


def name_key(name: str) -> str:
    return casefold(name).removesuffix(".")


def _numbered(*lists: Iterable[str]) -> dict[str, int]:
    return {name_key(name): number for names in lists for number, name in enumerate(names, 1)}


def _locale(language: str) -> Any:
    from babel import Locale

    return Locale.parse(language.replace("-", "_"))


def is_language(language: str) -> bool:
    from babel import UnknownLocaleError

    try:
        _locale(language)
    except (ValueError, TypeError, UnknownLocaleError, OSError):
        return False
    return True


@cache
def calendar_names(language: str | None) -> CalendarNames:
    """English names are read in every language, unless they are names of its own."""
    if language is None:
        short_months, short_days = [name[:3] for name in _MONTHS], [name[:3] for name in _DAYS]
        written = {"B": _MONTHS, "b": short_months, "A": _DAYS, "a": short_days}
        months = _numbered(_MONTHS, short_months) | {"sept": 9}
        return CalendarNames(written, _MONTHS, months, _numbered(_DAYS, short_days))
    locale, english = _locale(language), calendar_names(None)

    def forms(names: Any) -> list[list[str]]:
        tables = [names[use][width] for use in ("format", "stand-alone") for width in ("wide", "abbreviated")]
        return [[table[number] for number in sorted(table)] for table in tables]

    def read(own: list[list[str]]) -> dict[str, int]:
        # Exports often cut a name at three letters, where CLDR has four.
        cut = [name[:3] for name in own[2]]
        return _numbered(*([cut] if len(set(cut)) == len(cut) else []), *own)

    own_months, own_days = forms(locale.months), forms(locale.days)
    written = {"B": own_months[0], "b": own_months[1], "A": own_days[0], "a": own_days[1]}
    return CalendarNames(
        written, own_months[2], {**english.months, **read(own_months)}, {**english.days, **read(own_days)}
    )
