"""Lines, indents and replacements in the text of rules."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from rulelang.syntax.words import FIELD_PATTERN

INDENT = "  "


class Change(NamedTuple):
    """A replacement of a range of the text."""

    start: int
    end: int
    text: str


class Changed(NamedTuple):
    """A new text. What the edit wrote or moved lies from `start` to `end`."""

    text: str
    start: int
    end: int


def applied(text: str, main: Change, others: Iterable[Change] = ()) -> Changed:
    """The changes must not overlap."""
    pieces, at, start = [], 0, 0
    for change in sorted([main, *others], key=lambda each: each[:2]):
        pieces += [text[at : change.start], change.text]
        at = change.end
        if change is main:
            start = sum(map(len, pieces[:-1]))
    return Changed("".join(pieces) + text[at:], start, start + len(main.text))


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def indent_at(text: str, offset: int) -> str:
    """The indent of the line that holds the offset."""
    line = text[line_start(text, offset) : offset + 1]
    return line[: len(line) - len(line.lstrip(" \t"))]


def reindented(text: str, old: str, new: str) -> str:
    """The lines after the first, with another indent. A name that holds a line break must stay as it is."""
    if old == new or any("\n" in name for name in re.findall(FIELD_PATTERN, text)):
        return text
    return re.sub(rf"\n(?:{old})?(?=[^\n])", lambda _: f"\n{new}", text)
