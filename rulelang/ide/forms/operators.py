"""The operators that give a condition, in words."""

from rulelang.library import ALPHABETICAL, OPERATORS
from rulelang.values.types import BOOLEAN

IS_TRUE = "is true"  # stands for a condition that is only a value
COMPARISONS = {spelling: each for spelling, each in OPERATORS.items() if each.returns == BOOLEAN}
AS_TEXT = " alphabetically"  # an operator of order is listed once more, with this after its spelling
COMPARISONS |= {spelling + AS_TEXT: each for spelling, each in ALPHABETICAL.items()}

_WORDS = {
    "==": "is",
    "!=": "is not",
    "<": "is less than",
    "<=": "is at most",
    ">": "is more than",
    ">=": "is at least",
    "between": "is between",
    "not between": "is not between",
    "< alphabetically": "is alphabetically before",
    "<= alphabetically": "is alphabetically up to",
    "> alphabetically": "is alphabetically after",
    ">= alphabetically": "is alphabetically from",
    "between alphabetically": "is alphabetically between",
    "not between alphabetically": "is not alphabetically between",
    "in": "is one of",
    "not in": "is none of",
    "is null": "has no value",
    "is not null": "has a value",
    "is truthy": "means yes",
    "is not truthy": "does not mean yes",
    "like": "fits the wildcards",
    "not like": "does not fit the wildcards",
    "matches": "matches the regex",
    "does not match": "does not match the regex",
} | {
    f"is {denial}{type}": f"is {denial}{label}"
    for denial in ("", "not ")
    for type, label in {
        "number": "a number",
        "moment": "a moment",
        "date": "a date",
        "boolean": "yes or no",
    }.items()
}
_TIME_WORDS = {"<": "is before", "<=": "is no later than", ">": "is after", ">=": "is no earlier than"}


def in_words(operator: str, type: str = "") -> str:
    """`type` is that of its subject."""
    of_time = _TIME_WORDS.get(operator) if type in ("moment", "date") else None
    return of_time or _WORDS.get(operator, operator)
