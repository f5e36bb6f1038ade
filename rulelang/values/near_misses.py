"""Keys that differ only in their spelling: in letter case, spaces or zeros."""

import re

from rulelang.values.text import SPACES, casefold

BLANKS = SPACES + "\u200b\ufeff"  # the last two have no width
BLANK = f"[{BLANKS}]"
_without_blanks = re.compile(BLANK).sub
_without_zeros = re.compile(r"^0+(?=[^.])|(?<=[0-9])\.0+$").sub


def _unspaced(key: str) -> str:
    return casefold(_without_blanks("", key))


def roughly(key: str) -> str:
    """Without what spreadsheets and exports add to a code, or take from it."""
    return _without_zeros("", _unspaced(key))


def difference(key: str, other: str) -> str:
    """In words, what sets apart two keys that are roughly the same."""
    if _unspaced(key) != _unspaced(other):
        return "trailing zeros" if key.partition(".")[2] != other.partition(".")[2] else "leading zeros"
    if casefold(key) == casefold(other):
        return "letter case"
    return "a no-break or other unusual space" if set(key + other) & set(BLANKS) - {" "} else "spaces"
