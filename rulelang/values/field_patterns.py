"""Which fields a `fields matching` finds, and which it only just misses."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from rulelang.values.errors import NearMiss
from rulelang.values.patterns import Pattern, pattern_of, rewritten
from rulelang.values.text import SPACES

# By the name of a top-level field: its heading in the input, where that is another.
Spellings = Mapping[str, str]
NO_SPELLINGS: Spellings = {}

_words = re.compile(r"[\s_-]+|(?<=[a-z])(?=[A-Z])").split
# In a pattern, one between two letters. That of `/_url$/` stays, or it would nearly match `curl`.
_INNER_SEPARATOR = r"(?<=[^\W_])(?:\\?[-_ ]|\\s)(?=[^\W_])"


def matches_field(pattern: Pattern, name: object, spellings: Spellings = NO_SPELLINGS) -> bool:
    """Whether it is found in the field's name or heading, with or without the spaces around that."""
    name = str(name)
    return _matches(pattern, name) or (name in spellings and _matches(pattern, spellings[name]))


@lru_cache(maxsize=16_384)
def _matches(pattern: Pattern, name: str) -> bool:
    return bool(pattern.search(name) or pattern.search(name.strip(SPACES)))


@lru_cache(maxsize=16_384)
def nearly_matches(pattern: Pattern, name: str) -> bool:
    """Whether it would match, were it not for letter case, spaces, `_` and `-`."""
    sources = {pattern.source, rewritten(pattern.source, _INNER_SEPARATOR, "")}
    names = {name, *(joint.join(_words(name.strip(SPACES))) for joint in ("", "_", "-", " "))}
    return any(pattern_of(source, pattern.flags + "i").search(each) for source in sources for each in names)


def refuse_near_miss(pattern: Pattern, names: Iterable[object], spellings: Spellings) -> None:
    """Raise NearMiss if a pattern that has found no field nearly matches one of these."""
    for name in map(str, names):
        if nearly_matches(pattern, heading := spellings.get(name, name)):
            hint = "change the pattern so that it matches that field, or so that it clearly does not"
            raise NearMiss(f"{pattern!r} matches no field, and only just misses `{heading}`", hint=hint)


def matching_fields(pattern: Pattern, names: Collection[str], spellings: Spellings) -> list[str]:
    """Raises NearMiss."""
    if not (found := [name for name in names if matches_field(pattern, name, spellings)]):
        refuse_near_miss(pattern, names, spellings)
    return found
