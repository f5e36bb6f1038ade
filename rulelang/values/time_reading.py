"""Reading a time by a format. Every part of the text must count, and agree with the others."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache

from rulelang.values.calendar_names import calendar_names, name_key
from rulelang.values.errors import EvalError
from rulelang.values.settings import Settings
from rulelang.values.text import SPACES, casefold
from rulelang.values.time_formats import NUMBERS, WIDTHS, Directive, Piece, pieces_of
from rulelang.values.zones import in_named_zone

SPREADSHEET_START = datetime(1899, 12, 30)
SYSLOG_FORMATS = ("%Y %b %d %H:%M:%S", "%Y %b %d %H:%M:%S.%f")
# A format that spells its zone out.
ends_in_utc = re.compile(r"(?:%[SMf] ?Z|%T ?Z| UTC| GMT)\Z").search

_YEARS_BETWEEN_LEAP_DAYS = 8
_OTHERS = {"p": r"[ap]m", "z": r"z|[-+][0-9]{2}(?::?[0-5][0-9]){0,2}", "Z": r"[a-z][\w/+:-]{0,40}"}


def _is_digit(piece: Piece, end: int) -> bool:
    return piece.letter in WIDTHS if isinstance(piece, Directive) else piece[end].isdigit()


def needs_full_width(pieces: Sequence[Piece], at: int) -> bool:
    """Whether a number touches another, so that only its width tells where it ends."""
    touches = (at > 0 and _is_digit(pieces[at - 1], -1)) or (
        at + 1 < len(pieces) and _is_digit(pieces[at + 1], 0)
    )
    return touches or (isinstance(piece := pieces[at], Directive) and piece.letter in "YGy")


@lru_cache(maxsize=512)
def _pattern(format: str, language: str | None) -> re.Pattern[str]:
    """It matches text in folded case."""
    pieces, names, parts = pieces_of(format.strip(SPACES)), calendar_names(language), []
    for at, piece in enumerate(pieces):
        if isinstance(piece, str):
            parts.append(r"\s+".join(map(re.escape, re.split(r"\s+", casefold(piece)))))
            continue
        if (letter := piece.letter) == "f":
            shape = "[0-9]{1,9}"
        elif letter in WIDTHS:
            width = WIDTHS[letter]
            shape = f"[0-9]{{{width}}}" if needs_full_width(pieces, at) else f"[0-9]{{1,{width}}}"
            shape += "| [0-9]" * (letter in "de")
        elif letter in "aAbB":
            known = sorted(names.months if letter in "bB" else names.days, key=len, reverse=True)
            shape = rf"(?:{'|'.join(map(re.escape, known))})\.?"
        else:
            shape = _OTHERS[letter]
        parts.append(f"(?P<{letter}>{shape})")
    return re.compile("".join(parts))


def _day(numbers: dict[str, int]) -> date:
    """Finer parts that the format lacks start at their beginning. Raises ValueError."""
    short = numbers.get("y", 0)
    year = numbers.get("Y", short + (2000 if short < 69 else 1900))
    if "d" in numbers or "e" in numbers:
        return date(year, numbers["m"], numbers.get("d") or numbers.get("e") or 0)
    if "j" in numbers:
        return date(year, 1, 1) + timedelta(days=numbers["j"] - 1)
    weekday = numbers.get("u") or (numbers["w"] or 7 if "w" in numbers else None)
    if "V" in numbers:
        return date.fromisocalendar(numbers["G"], numbers["V"], weekday or 1)
    if "U" in numbers or "W" in numbers:
        first_weekday, week = (7, numbers["U"]) if "U" in numbers else (1, numbers["W"])
        new_year = date(year, 1, 1)
        start = new_year + timedelta(days=(first_weekday - new_year.isoweekday()) % 7, weeks=week - 1)
        return start + timedelta(days=(weekday - first_weekday) % 7) if weekday else max(start, new_year)
    return date(year, numbers.get("m", 1), 1)


def _offset(text: str) -> tzinfo:
    digits = text[1:].replace(":", "").ljust(6, "0")
    offset = timedelta(hours=int(digits[:2]), minutes=int(digits[2:4]), seconds=int(digits[4:]))
    return timezone(-offset if text[0] == "-" else offset)


def by_directives(text: str, format: str, settings: Settings) -> datetime | None:
    """The time on its own clock, or None if the text does not fit. Raises ValueError if it is no time."""
    stripped = text.strip(SPACES)
    if not (found := _pattern(format, settings.language).fullmatch(casefold(stripped))):
        return None
    parts, names = found.groupdict(), calendar_names(settings.language)
    numbers = {letter: int(part) for letter, part in parts.items() if letter in WIDTHS}
    for letter in parts.keys() & set("aAbB"):
        key, known = ("m", names.months) if letter in "bB" else ("u", names.days)
        if numbers.setdefault(key, known[name_key(parts[letter])]) != known[name_key(parts[letter])]:
            raise ValueError
    if "f" in parts:
        numbers["f"] = int(parts["f"].ljust(6, "0")[:6])
    hour = numbers.get("H", numbers.get("I", 0))
    if "p" in parts:
        is_late = parts["p"] == "pm"
        if (hour > 12 and not is_late) or (hour == 0 and is_late):
            raise ValueError
        hour = hour if hour > 12 else hour % 12 + 12 * is_late
        numbers.pop("H", None)
    clock = time(hour, numbers.get("M", 0), numbers.get("S", 0), numbers.get("f", 0))
    written = datetime.combine(_day(numbers), clock)
    if any(NUMBERS[letter](written) != number for letter, number in numbers.items()):
        raise ValueError
    if "z" in parts:
        return written.replace(tzinfo=_offset(parts["z"]))
    if "Z" in parts:
        name = re.search(f"(?i){re.escape(parts['Z'])}", stripped)
        return in_named_zone(written, name[0], text, settings) if name else None
    return written.replace(tzinfo=UTC) if ends_in_utc(format) else written


def by_syslog(text: str, settings: Settings, now: datetime) -> datetime | None:
    latest = now.astimezone(settings.zone).replace(tzinfo=None) + timedelta(days=1)
    for year in range(latest.year, latest.year - _YEARS_BETWEEN_LEAP_DAYS - 1, -1):
        try:
            written = by_directives(
                f"{year:04} {text.strip(SPACES)}", SYSLOG_FORMATS[text.count(".") > 0], settings
            )
        except ValueError:
            continue
        if written is None or written <= latest:
            return written
    raise ValueError


def fits(text: str, format: str, language: str | None) -> bool:
    settings = Settings(language=language)
    try:
        if format == "syslog":
            return by_syslog(text, settings, datetime(1970, 1, 1, tzinfo=UTC)) is not None
        return by_directives(text, format, settings) is not None
    except (ValueError, OverflowError, EvalError):
        return False
