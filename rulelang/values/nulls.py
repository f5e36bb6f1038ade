"""The texts that exports write in place of no value."""

from collections.abc import Container, Iterable
from typing import Any

from rulelang.values.text import SPACES

USUAL_NULLS = frozenset(
    "null nil none n/a n.a. na nan nat #n/a - -- – — . ? \\n unknown missing undefined".split()
)


def null_hint(text: Any) -> str | None:
    """The fix for a value that cannot be read, if it looks like a mark for null."""
    if not isinstance(text, str) or (mark := text.strip(SPACES)).lower() not in USUAL_NULLS:
        return None
    literal = mark.replace("\\", "\\\\")
    return f'if it stands for no value, write `nulls "{literal}"` at the top of the rules, or pass --null'


def with_nulls(value: Any, nulls: Container[str]) -> Any:
    """The value as rules see it, with null for each of these texts at any depth."""
    if type(value) is dict:
        return {name: with_nulls(item, nulls) for name, item in value.items()}
    if type(value) is list:
        return [with_nulls(item, nulls) for item in value]
    return None if isinstance(value, str) and value.strip(SPACES) in nulls else value


def null_marks(texts: Iterable[str] | None) -> tuple[str, ...] | None:
    """The value of the setting `nulls` for these texts."""
    return None if texts is None else tuple(text.strip(SPACES) for text in texts)
