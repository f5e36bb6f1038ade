"""Regular expressions, with `$` at the very end and a time limit on matching."""

import re
from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import compress, count, groupby
from typing import TYPE_CHECKING, Any, TypeVar

from rulelang import limits
from rulelang.values.errors import EvalError, RegexTimeout
from rulelang.values.text import Composed, nfc

if TYPE_CHECKING:
    from regex import Match

FLAGS = "imsx"

_Result = TypeVar("_Result")
_CLASS = r"\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*+\]"
_PROPERTY = r"\\[pP]\{[^}]*\}"
_UNTIMED_STEPS = 10_000_000
_LONGEST_PATTERN = 1_000_000
_MOST_REPEATS = 100_000
# What `regex` reads otherwise than the standard parser: POSIX classes, and braces that are no count.
has_special_syntax = re.compile(r"\[[\^]?\[|\[:|(?<!\\)(?:\\\\)*\{(?!\d+(?:,\d*)?\})|\(\?#").search


class Pattern:
    """A compiled regular expression. Raises EvalError for text that is none."""

    def __init__(self, source: str, flags: str = "") -> None:
        import regex

        self.source = source
        self.flags = flags
        outline = re.sub(rf"(?s)\\[^1-9gkX]|{_CLASS}", "a", source)
        _refuse_huge(source, outline)
        multiline = "m" in flags or re.search(r"\(\?[a-z]*m", outline)
        text = source if multiline else rewritten(source, r"\$", r"\Z")
        try:
            # Full case folding is that of `ignoring case`, by which `ß` is `ss`.
            options = sum(getattr(regex, flag.upper()) for flag in set(flags)) | regex.FULLCASE
            self._compiled = regex.compile(text, options)
            self._ignores_case = bool(self._compiled.flags & regex.IGNORECASE)
            if self._ignores_case and not text.isascii():
                self._compiled = regex.compile(rewritten(text, "[ıİ]", "i"), options)
        except (regex.error, RecursionError, OverflowError, ValueError, LookupError) as error:
            reason = getattr(error, "msg", "it is too deeply nested or too large")
            raise EvalError(f"is not a regular expression: {reason}", source) from None
        self.group_count: int = self._compiled.groups
        self.group_numbers: dict[str, int] = dict(self._compiled.groupindex)
        self.group_names = sorted(self._compiled.groupindex, key=self._compiled.groupindex.__getitem__)
        self._untimed_length = _untimed_length(outline)

    def __reduce__(self) -> tuple[Any, ...]:
        return Pattern, (self.source, self.flags)

    def __repr__(self) -> str:
        return f"/{self.source}/{self.flags}"

    def _subject(self, text: str) -> str:
        """The text that is searched: composed, and without the two letters that `regex` folds unevenly."""
        return nfc(text).replace("ı", "I").replace("İ", "i") if self._ignores_case else nfc(text)

    def search(self, text: str) -> "Match[str] | None":
        """The first match. Its places are those of the composed text."""
        text = text if text.isascii() else self._subject(text)
        if len(text) <= self._untimed_length:
            return self._compiled.search(text)
        return self._timed(text, lambda limit: self._compiled.search(text, timeout=limit))

    def find_all(self, text: str) -> "list[Match[str]]":
        text = text if text.isascii() else self._subject(text)
        return self._timed(text, lambda limit: list(self._compiled.finditer(text, timeout=limit)))

    def split(self, text: str, most: int | None = None, empty_matches: bool = False) -> list[str]:
        """The pieces between matches; the last keeps the rest after `most` cuts. Groups add none."""
        composed, pieces, start = Composed(text), [], 0
        for found in [found for found in self.find_all(text) if empty_matches or found[0]][:most]:
            pieces.append(composed.part(start, found.start()))
            start = found.end()
        return [*pieces, composed.part(start, len(composed.text))]

    def _timed(self, text: str, match: Callable[[float | None], _Result]) -> _Result:
        try:
            return match(None if len(text) <= self._untimed_length else limits.MATCH_SECONDS)
        except (TimeoutError, MemoryError):
            hint = "avoid a repeat inside a repeat, such as `(a+)+`"
            raise RegexTimeout(f"takes {self!r} past the time limit of a second", text, hint) from None

    def structure(self) -> Any:
        """The pattern as the standard library's parser sees it, or None if it goes beyond that syntax."""
        return _parsed(self.source, self.flags)

    @cached_property
    def required_text(self) -> str:
        """The longest literal text that every match holds; empty if none is known."""
        tree = None if "i" in self.flags or has_special_syntax(self.source) else self.structure()
        if tree is None or tree.state.flags & (re.IGNORECASE | re.VERBOSE):
            return ""
        runs = groupby(tree, lambda part: str(part[0]) == "LITERAL")
        return max(
            ["", *("".join(chr(code) for _, code in run) for is_text, run in runs if is_text)], key=len
        )

    def matching_positions(self, texts: list[str]) -> list[int]:
        """The positions of the texts in which it is found."""
        is_quick = max(map(len, texts), default=0) <= self._untimed_length and all(map(str.isascii, texts))
        return list(compress(count(), map(self._compiled.search if is_quick else self.search, texts)))

    def can_match_nothing(self) -> bool:
        tree = _parsed(rewritten(rewritten(self.source, r"\(\?P?<\w+>", "("), _PROPERTY, "a"), self.flags)
        return self.search("") is not None or (tree is not None and tree.getwidth()[0] == 0)


def group_of(found: "Match[str]", group: int | str, text: Composed) -> str | None:
    """A group of a match as the text has it; None if it took no part."""
    start, end = found.span(group)
    return None if start < 0 else text.part(start, end)


def rewritten(source: str, syntax: str, new: str) -> str:
    """The source with `new` for each match of `syntax` that is not escaped, in a class or in a comment."""
    tokens = rf"(?s)({syntax})|\\.|{_CLASS}|\(\?#[^)]*\)"
    return re.sub(tokens, lambda found: new if found[1] else found[0], source)


def _standard_parser_warns(source: str, flags: str) -> bool:
    """Whether it may warn of syntax that it reserves. Silencing it would affect every thread."""
    plain = re.sub(r"(?s)\\.", "a", source)
    # A bracket in a comment opens no class.
    has_comments = "#" in plain and ("x" in flags or re.search(r"\(\?(?:#|[a-zA-Z]*x)", plain))
    classes = [plain] if has_comments else re.findall(r"\[\^?\]?[^\]]*", plain)
    return "(?(" in plain or any(re.search(r"\[\[|--|&&|~~|\|\|", each) for each in classes)


def _parsed(source: str, flags: str) -> Any:
    from re import _parser

    if _standard_parser_warns(source, flags):
        return None
    source = rewritten(source, r"\(\?<(?![=!])", "(?P<")
    try:
        return _parser.parse(source, sum(getattr(re, flag.upper()) for flag in set(flags)))
    except (re.error, RecursionError, OverflowError, ValueError):
        return None


def _refuse_huge(source: str, outline: str) -> None:
    """`regex` unrolls counted repeats when it compiles, with no time limit."""
    sizes = [0]
    last = 1
    for token in re.finditer(r"(?s)\{(\d{1,12})[\d,]*\}|.", outline[:_LONGEST_PATTERN]):
        if token[1]:
            sizes[-1] += last * max(int(token[1]) - 1, 0)
        elif token[0] == "(":
            sizes.append(0)
        else:
            last = sizes.pop() if token[0] == ")" and len(sizes) > 1 else 1
            sizes[-1] += last
    if len(source) > _LONGEST_PATTERN or sum(sizes) > _MOST_REPEATS + len(source):
        raise EvalError("is too large a regular expression", source)


def _untimed_length(outline: str) -> int:
    """The longest text that cannot make the pattern slow. Timing costs several times a short match."""
    plain = re.sub(r"\(\?(?:P?<\w+>|:)", "(", outline)
    if re.search(r"\)\s*[*+{]|\\|\(\?|#|\{[^\d,]", plain):
        return -1
    repeats = len(re.findall(r"[*+]|\{\d*,", plain))
    steps = _UNTIMED_STEPS >> min(plain.count("?") + plain.count("|"), 64)
    steps //= max([1, *map(int, re.findall(r"\{(\d{1,12})", plain))])  # `.{5000}` costs that at each place
    return int(steps ** (1 / (repeats + 1))) - 1


@lru_cache(maxsize=512)
def pattern_of(source: str, flags: str = "") -> Pattern:
    return Pattern(nfc(source), flags)
