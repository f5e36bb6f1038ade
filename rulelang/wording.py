"""Helpers for messages: spelling suggestions, counts and lists."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import islice

_MOST_CANDIDATES = 2_000


@lru_cache(maxsize=4_096)
def loose(name: str) -> str:
    """A name without the differences that headers have: letter case, spaces, `_` and `-`."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFC", name).casefold())


def nearest(name: str, candidates: Iterable[str]) -> str | None:
    """The candidate that `name` is probably a typo for. Far-fetched ones are not offered."""
    from difflib import get_close_matches

    by_loose = {loose(other): other for other in islice(candidates, _MOST_CANDIDATES) if other != name}
    close = get_close_matches(loose(name)[:100], by_loose, n=1, cutoff=0.72)
    # In a short name, two swapped letters leave too little for `difflib` to go by.
    close = close or [other for other in _swapped(loose(name)) if other in by_loose]
    return by_loose[close[0]] if close else None


def _swapped(name: str) -> list[str]:
    return [name[1] + name[0] + name[2], name[0] + name[2] + name[1]] if len(name) == 3 else []


def is_slip(name: str, other: str) -> bool:
    """Whether two names differ by a typing slip, and not as `line1` and `line2` do."""
    first, second = loose(name), loose(other)
    if min(len(first), len(second)) < 4 or re.sub(r"\D", "", first) != re.sub(r"\D", "", second):
        return second in _swapped(first) and first.isalpha()
    return _is_within(first[:100], second[:100], 2 if len(first) > 5 and first[:2] == second[:2] else 1)


def _is_within(first: str, second: str, edits: int) -> bool:
    """An edit adds, removes or changes a character, or swaps two."""
    while first and first[0] == second[:1]:
        first, second = first[1:], second[1:]
    if first == second or not edits:
        return first == second
    rests = [(first[1:], second), (first, second[1:]), (first[1:], second[1:])]
    rests += [(first[2:], second[2:])] * (first[:2] == second[:2][::-1])
    return any(_is_within(*rest, edits - 1) for rest in rests)


def did_you_mean(name: str, candidates: Iterable[str]) -> str | None:
    """The hint for a name that is probably a typo."""
    meant = nearest(name, candidates)
    return f"did you mean `{meant}`?" if meant else None


def did_you_mean_field(path: tuple[str, ...], known: Collection[tuple[str, ...]]) -> str | None:
    """The hint for a missing field: a near name beside it, or its very name inside another record."""
    near = nearest(path[-1], [str(other[-1]) for other in known if other[:-1] == path[:-1]])
    meant = (*path[:-1], near) if near else next((other for other in known if other[-1] == path[-1]), None)
    return f"did you mean `{'.'.join(meant)}`?" if meant else None


def cut(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Iterable[str], last: str = "or", most: int = 12) -> str:
    """Names in backticks, as a phrase: `a`, `b` or `c`."""
    quoted = [f"`{name}`" for name in names]
    if len(quoted) > most:
        quoted[most:] = [f"{len(quoted) - most} more"]
    return joined(quoted, last)


def joined(phrases: list[str], last: str = "or") -> str:
    return f"{', '.join(phrases[:-1])} {last} {phrases[-1]}" if len(phrases) > 1 else "".join(phrases)


def list_hint(holder: str, name: str) -> str:
    """The hint for a path that runs into a list."""
    return (
        f"`{holder}` is a list: `update` and `drop` reach its items with `{holder}[*].{name}`, "
        f"and an expression with `each item in {holder} yield item.{name}`"
    )
