"""Translation of regexes to Polars' syntax, for the subset that means the same there."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

import polars as pl
from msgspec import Struct

from rulelang.columnar.characters import has_simple_case
from rulelang.values.patterns import Pattern, has_special_syntax
from rulelang.values.text import nfc

_MAX_REPEATS = 1_000
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}


class Translated(Struct, frozen=True):
    """A pattern in Polars' syntax, with what a kernel must know of it."""

    source: str
    needs_ascii: bool  # it means the same only on ASCII text
    can_be_empty: bool
    looks_around: bool
    literal: str | None  # the one text that it matches, if that is all there is to it
    ignores_case: bool = False
    for_unicode: str | None = None  # where it `needs_ascii`: the source for other text, if there is one


class _Untranslatable(Exception):
    """Raised for a pattern outside the subset."""


def escaped(text: str) -> str:
    return "".join(c if c.isascii() and c.isalnum() else rf"\x{{{ord(c):x}}}" for c in text)


@cache
def _category(name: str) -> str:
    pattern = Pattern(_CATEGORIES[name.rpartition("_")[2]])
    members = "".join(
        chr(code) for code in range(128) if bool(pattern.search(chr(code))) != ("_NOT_" in name)
    )
    return escaped(members)


class _Translation:
    """The translation of one parsed pattern."""

    def __init__(self, flags: int, captures: bool, for_unicode: bool = False) -> None:
        self.for_unicode = for_unicode
        self.flags = flags
        self.captures = captures
        self.needs_ascii = bool(flags & re.IGNORECASE)
        self.looks_around = False

    def whole(self, parts: Iterable[tuple[Any, Any]]) -> str:
        return f"(?{'i' * bool(self.flags & re.IGNORECASE)}:{self.sequence(parts)})"

    def sequence(self, parts: Iterable[tuple[Any, Any]], repeated: bool = False) -> str:
        return "".join(self._part(str(operation), detail, repeated) for operation, detail in parts)

    def _part(self, operation: str, detail: Any, repeated: bool) -> str:
        match operation:
            case "LITERAL":
                return self._character(detail)
            case "NOT_LITERAL":
                return f"[^{self._character(detail)}]"
            case "ANY":
                return "(?s:.)" if self.flags & re.DOTALL else r"[^\n]"
            case "IN":
                return "[" + "".join(self._member(str(kind), member) for kind, member in detail) + "]"
            case "BRANCH":
                return "(?:" + "|".join(self.sequence(option, repeated) for option in detail[1]) + ")"
            case "SUBPATTERN":
                group, added, removed, inner = detail
                captures = group is not None and self.captures
                if added or removed or (captures and repeated):
                    raise _Untranslatable
                return f"({'' if captures else '?:'}{self.sequence(inner, repeated)})"
            case "MAX_REPEAT" | "MIN_REPEAT":
                least, most, inner = detail
                endless = str(most) == "MAXREPEAT"
                if not inner.getwidth()[0] or not most or max(least, 0 if endless else most) > _MAX_REPEATS:
                    raise _Untranslatable
                count = f"{{{least},{'' if endless else most}}}{'?' * (operation == 'MIN_REPEAT')}"
                return f"(?:{self.sequence(inner, repeated or most > 1)}){count}"
            case "AT":
                return self._place(str(detail))
        raise _Untranslatable

    def _character(self, code: int) -> str:
        if 0xD800 <= code <= 0xDFFF or (self.flags & re.IGNORECASE and not has_simple_case(chr(code))):
            raise _Untranslatable
        return escaped(chr(code))

    def _member(self, kind: str, member: Any) -> str:
        if kind == "CATEGORY":
            self.needs_ascii = True
            short = _CATEGORIES[str(member).rpartition("_")[2]]
            return (
                (short.upper() if "_NOT_" in str(member) else short)
                if self.for_unicode
                else _category(str(member))
            )
        if kind == "RANGE":
            return f"{self._character(member[0])}-{self._character(member[1])}"
        return "^" if kind == "NEGATE" else self._character(member)

    def _place(self, name: str) -> str:
        self.looks_around = True
        self.needs_ascii |= name == "AT_BOUNDARY"
        start, end = ("(?m:^)", "(?m:$)") if self.flags & re.MULTILINE else (r"\A", r"\z")
        places = {"AT_BEGINNING": start, "AT_END": end, "AT_BEGINNING_STRING": r"\A", "AT_END_STRING": r"\z"}
        places["AT_BOUNDARY"] = r"\b" if self.for_unicode else r"(?-u:\b)"
        if (place := places.get(name)) is None:
            raise _Untranslatable
        return place


@lru_cache(maxsize=2_000)
def is_small_enough(source: str) -> bool:
    """For Polars to compile."""
    try:
        pl.Series([""]).str.contains(source)
    except pl.exceptions.PolarsError:
        return False
    return True


@lru_cache(maxsize=2_000)
def translated(pattern: Pattern, captures: bool = False) -> Translated | None:
    """None for a pattern outside the subset. With `captures`, groups keep their numbers."""
    tree = None if has_special_syntax(pattern.source) else pattern.structure()
    if tree is None or tree.state.flags & (re.VERBOSE | re.ASCII | re.LOCALE):
        return None
    translation = _Translation(tree.state.flags, captures)
    try:
        source, wider = translation.whole(tree), _Translation(tree.state.flags, captures, True).whole(tree)
    except (_Untranslatable, RecursionError):
        return None
    if not is_small_enough(source):
        return None
    is_literal = all(str(operation) == "LITERAL" for operation, _ in tree) and not translation.needs_ascii
    literal = "".join(chr(code) for _, code in tree) if is_literal else None
    return Translated(
        source,
        translation.needs_ascii,
        not tree.getwidth()[0],
        translation.looks_around,
        literal,
        bool(tree.state.flags & re.IGNORECASE),
        wider,
    )


def as_pattern(wanted: Pattern | str) -> Translated | None:
    """A regex, or a text that is taken literally."""
    if isinstance(wanted, str):
        return Translated(escaped(nfc(wanted)), False, not wanted, False, nfc(wanted))
    return translated(wanted)
