"""Time formats: their syntax, the checks that rule out a guess, and writing a time in one."""

import re
from collections.abc import Callable
from datetime import date, datetime, time
from functools import lru_cache
from typing import NamedTuple

from rulelang.values.calendar_names import calendar_names
from rulelang.values.errors import EvalError

# By name: how many digits of a second one unit is.
EPOCH_FORMATS = {"epoch": 0, "epoch ms": 3, "epoch us": 6, "epoch ns": 9}
NAMED_FORMATS = ("spreadsheet", *EPOCH_FORMATS, "syslog")
# The directives that are numbers, with their full widths.
WIDTHS = dict.fromkeys("deHImMSUVWy", 2) | {"Y": 4, "G": 4, "j": 3, "f": 6, "u": 1, "w": 1}

_SHORT_FOR = {"D": "%m/%d/%y", "F": "%Y-%m-%d", "R": "%H:%M", "T": "%H:%M:%S"}
_LETTERS = sorted({*WIDTHS, *_SHORT_FOR, *"aAbBpzZ%"}, key=lambda letter: (letter.lower(), letter))
_PARTS = {
    "year": "YyG", "month": "mbB", "day": "de", "day of the year": "j", "week": "UVW", "weekday": "aAuw",
    "hour": "HI", "minute": "M", "second": "S", "fraction": "f", "half of the day": "p",
}  # fmt: skip


class Directive(NamedTuple):
    """One `%` part of a format. With `%-`, it is not padded."""

    letter: str
    padded: bool = True


Piece = str | Directive


@lru_cache(maxsize=512)
def pieces_of(format: str) -> tuple[Piece, ...]:
    """The directives of a format, and the text between them. Raises EvalError."""
    if "\0" in format:
        raise EvalError("holds a null character", format)
    pieces: list[Piece] = []
    for found in re.finditer(r"(?s)%(-?)(.?)|[^%]+", format):
        bare, letter = found.groups()
        if letter is None or found[0] == "%%":
            pieces.append(letter or found[0])
        elif letter not in _LETTERS or (bare and (letter not in WIDTHS or letter == "f")):
            hint = "the directives are " + " ".join(f"%{each}" for each in _LETTERS)
            raise EvalError(f"holds `{found[0]}`, which is no directive here", format, hint)
        else:
            pieces += pieces_of(_SHORT_FOR[letter]) if letter in _SHORT_FOR else [Directive(letter, not bare)]
    return tuple(pieces)


def letters_of(format: str) -> list[str]:
    return [piece.letter for piece in pieces_of(format) if isinstance(piece, Directive)]


@lru_cache(maxsize=512)
def check_readable(format: str) -> None:
    """Raise EvalError for a format that would make the reader guess a part, or ignore one."""
    if format in NAMED_FORMATS:
        return
    letters = letters_of(format)
    if twice := next((letter for letter in letters if letters.count(letter) > 1), None):
        raise EvalError(f"holds `%{twice}` twice", format)
    has = {part: [letter for letter in letters if letter in own] for part, own in _PARTS.items()}
    if not has["year"]:
        named = ", ".join(f'"{name}"' for name in NAMED_FORMATS)
        hint = "add `%Y`, so that no year is guessed" if letters else f"the named formats are {named}"
        raise EvalError(
            "holds no year", format, hint + ('; a log\'s "syslog" needs none' if "b" in letters else "")
        )
    if len(has["hour"]) > 1:
        raise EvalError("holds the hour twice", format)
    has_day = has["day"] or has["day of the year"] or (has["week"] and has["weekday"])
    by_calendar = has["day"] or has["day of the year"]
    gaps = (
        (has["day"] and not has["month"], "a day and no month", "the month is `%m`, and `%M` is the minute"),
        (has["minute"] and not has["hour"], "a minute and no hour", "the month is `%m`, and the hour `%H`"),
        (has["second"] and not has["minute"], "a second and no minute", "the minute is `%M`"),
        (has["fraction"] and not has["second"], "a fraction and no second", "add `%S`"),
        (has["hour"] and not has_day, "an hour and no day", "add `%d`"),
        ("I" in letters and "p" not in letters, "`%I` and no `%p`", "for hours up to 23, write `%H`"),
        ("p" in letters and not has["hour"], "`%p` and no hour", "add `%I`"),
        (has["weekday"] and not has_day, "a weekday and no day or week", "add `%d`, or a week"),
        (has["week"] and has["month"] and not has_day, "a week and a month, but no day", "add `%d`"),
        ("G" in letters and "V" not in letters, "`%G` and no `%V`", "the year of the calendar is `%Y`"),
        (by_calendar and has["year"] == ["G"], "a day and only the year of its week", "write `%Y`"),
        (
            "V" in letters and "G" not in letters and not by_calendar,
            "`%V` and no `%G`",
            "write `%G` for the year",
        ),
    )
    for is_gap, problem, hint in gaps:
        if is_gap:
            raise EvalError(f"holds {problem}", format, hint)


@lru_cache(maxsize=512)
def check_writable(format: str) -> None:
    """Raise EvalError for a format that would write the wrong year in the days around New Year."""
    letters = set(letters_of(format))
    if "V" in letters and letters & set("Yy") and not letters & set("Gdej"):
        hint = 'write `%G` for the year of the week, as in "%G-W%V"'
        raise EvalError("holds the week `%V` beside the year of the calendar", format, hint)
    if "G" in letters and letters & set("mbBdejUW") and not letters & set("VYy"):
        raise EvalError("holds `%G` and no `%V`", format, "the year of the calendar is `%Y`")


def _week(day: date, first_weekday: int) -> int:
    """The week of the year, where the days before the first `first_weekday` are week 0."""
    return (day.timetuple().tm_yday + 6 - (day.isoweekday() - first_weekday) % 7) // 7


NUMBERS: dict[str, Callable[[datetime], int]] = {
    "Y": lambda at: at.year,
    "y": lambda at: at.year % 100,
    "G": lambda at: at.isocalendar().year,
    "m": lambda at: at.month,
    "d": lambda at: at.day,
    "e": lambda at: at.day,
    "j": lambda at: at.timetuple().tm_yday,
    "U": lambda at: _week(at, 7),
    "W": lambda at: _week(at, 1),
    "V": lambda at: at.isocalendar().week,
    "u": lambda at: at.isoweekday(),
    "w": lambda at: at.isoweekday() % 7,
    "H": lambda at: at.hour,
    "I": lambda at: at.hour % 12 or 12,
    "M": lambda at: at.minute,
    "S": lambda at: at.second,
    "f": lambda at: at.microsecond,
}


def names_written(letter: str, format: str, language: str | None) -> list[str]:
    """The names that `%a`, `%A`, `%b` or `%B` writes in this format."""
    names = calendar_names(language)
    return (
        names.alone if letter == "B" and not {"d", "e"} & set(letters_of(format)) else names.written[letter]
    )


def write_time(value: date, format: str, language: str | None) -> str:
    """A date, or a moment on its own clock, as text."""
    at = value if isinstance(value, datetime) else datetime.combine(value, time())
    texts = []
    for piece in pieces_of(format):
        if isinstance(piece, str):
            texts.append(piece)
        elif (letter := piece.letter) in NUMBERS:
            width = WIDTHS[letter] * piece.padded
            texts.append(str(NUMBERS[letter](at)).rjust(width, " " if letter == "e" else "0"))
        elif letter in "aAbB":
            texts.append(
                names_written(letter, format, language)[at.month - 1 if letter in "bB" else at.weekday()]
            )
        else:
            texts.append(("AM", "PM")[at.hour > 11] if letter == "p" else at.strftime(f"%{letter}"))
    return "".join(texts)
