"""Generates texts that a regex is likely to match. The real pattern then checks them."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from rulelang.values.patterns import Pattern

_REPEATS = (1, 0, 2, 4)  # for each variant: how often a repeat goes round, if it may
_MOST_REPEATS = 1_000
_FILLERS = "a1A -_.xé"
_CATEGORIES = {"DIGIT": r"\d", "WORD": r"\w", "SPACE": r"\s"}


def samples(pattern: Pattern, groups: Mapping[Any, str] | None = None) -> Iterator[str]:
    """`groups` gives, by number or by name, the text for some of the pattern's groups."""
    if (tree := pattern.structure()) is None:
        yield from _FILLERS
    else:
        numbered = {tree.state.groupdict.get(key, key): text for key, text in (groups or {}).items()}
        yield from dict.fromkeys(_sample(tree, variant, dict(numbered)) for variant in range(len(_REPEATS)))


def _sample(tree: Any, variant: int, groups: dict[int, str]) -> str:
    text = ""
    for code, detail in tree:
        match str(code):
            case "LITERAL":
                text += chr(detail)
            case "ANY":
                text += _FILLERS[variant % 3]
            case "NOT_LITERAL":
                text += _FILLERS.replace(chr(detail), "")[variant % 3]
            case "IN":
                text += _member(detail, variant)
            case "BRANCH":
                text += _sample(detail[1][variant % len(detail[1])], variant, groups)
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                fewest, most, body = detail
                text += _sample(body, variant, groups) * min(
                    max(fewest, _REPEATS[variant]), most, _MOST_REPEATS
                )
            case "SUBPATTERN" if detail[0] is not None:
                text += groups.setdefault(detail[0], _sample(detail[-1], variant, groups))
            case "SUBPATTERN":
                text += _sample(detail[-1], variant, groups)
            case "ATOMIC_GROUP":
                text += _sample(detail, variant, groups)
            case "GROUPREF":
                text += groups.get(detail, "")
    return text


def _member(items: Any, variant: int) -> str:
    """A character of a class."""
    named, found = "", set()
    for code, detail in items:
        match str(code):
            case "LITERAL":
                named += chr(detail)
            case "RANGE":
                named += chr(detail[0]) + chr(detail[1])
                found |= {each for each in _FILLERS if detail[0] <= ord(each) <= detail[1]}
            case "CATEGORY":
                shorthand = _CATEGORIES[str(detail).rpartition("_")[2]]
                found |= set(re.findall(shorthand.upper() if "NOT" in str(detail) else shorthand, _FILLERS))
    is_negated = str(items[0][0]) == "NEGATE"
    fitting = [
        each for each in dict.fromkeys(_FILLERS + named) if (each in found or each in named) != is_negated
    ]
    return fitting[variant // 2 % len(fitting)] if fitting else ""
