"""The context of a syntax error: what was read, what came next and what could have."""

import re
import unicodedata

from rulelang.diagnostics import Diagnostic, Edit
from rulelang.source import Span
from rulelang.syntax.lexer import END, OPTION_TOKENS, Token, still_open
from rulelang.wording import joined

COMPARISONS = {"==", "=", "!=", "<", "<=", ">", ">="}
_OPERATORS = COMPARISONS | set(
    "and or contains matches like between starts ends does ignoring alphabetically in is not "
    "? ?? + - * / % . [ (".split()
)
_PHRASES = {"TEXT": "text in quotes", "NAME": "a name", "WORD": "a name", "OPTION": "an option"}
_PHRASES |= {"TOTAL_FIELD": "`name = value`", "REGEX": "a /regex/"}
_NEAR = 200  # how far along its line a known mistake is looked for


class ParseErrorContext:
    """The parser's state at a syntax error: the tokens so far, the one found and those expected."""

    def __init__(self, tokens: list[Token], token: Token, wanted: set[str]) -> None:
        span = token.span
        if token.type in OPTION_TOKENS:  # no option can stand here, so its colon belongs to something else
            span = Span(span.source, span.start, span.start + len(span.text[:-1].split()[0]))
        self.tokens = tokens
        self.wanted = wanted
        self.span = span
        self.at_end = token.type == END
        self.found = span.text
        self.rest = span.source.text[span.start :].partition("\n")[0]
        self.last = tokens[-1] if tokens else token
        self.starts_line = not tokens or "\n" in span.source.text[self.last.span.end : span.start]
        self.wants_value = {"REGEX", "NUMBER"} <= wanted
        self.after_value = "??" in wanted or "and" in wanted
        self.open = still_open(tokens)

    def ahead(self, length: int) -> Span:
        return Span(self.span.source, self.span.start, self.span.start + length)

    def insert(self, text: str) -> Edit:
        return Edit(Span(self.span.source, self.last.span.end, self.last.span.end), text)

    def within(self, pattern: str) -> re.Match[str] | None:
        """A match on this line that covers the error's position."""
        text, place = self.span.source.text, self.span.start
        start = max(text.rfind("\n", 0, place) + 1, place - _NEAR)
        matches = re.compile(pattern).finditer(text, start, place + min(len(self.rest), _NEAR))
        return next((found for found in matches if found.start() <= place < found.end() + self.at_end), None)

    @property
    def found_phrase(self) -> str:
        if self.at_end:
            return "the end"
        if len(self.found) == 1 and not (self.found.isascii() and self.found.isprintable()):
            name = unicodedata.name(self.found, "invisible").lower()
            return f"the character U+{ord(self.found):04X} ({name})"
        return self.span.quoted()

    def unexpected(self, hint: str | None = None, fix: Edit | None = None) -> Diagnostic:
        return syntax_error(
            self.span, f"expected {self._expected()}, but found {self.found_phrase}", hint, fix
        )

    def _expected(self) -> str:
        if self.wants_value:
            return "a value"
        phrases, wanted = [], set(self.wanted)
        if self.after_value:
            phrases.append("an operator")
            wanted -= _OPERATORS - ({"and"} if "or" not in wanted else set())
            wanted = {word for word in wanted if f"{word.removesuffix('s')}s" not in wanted}  # the units
        if "set" in wanted:
            return joined([*phrases, "a statement"])
        if {"NAME", "WORD"} & wanted:
            wanted = {word for word in wanted if not word.islower()}
        phrases += dict.fromkeys(phrase for name, phrase in _PHRASES.items() if name in wanted)
        marks = [word for word in sorted(wanted, reverse=True) if not word.isupper() and word != "."]
        phrases += [f"`{word}`" for word in sorted(marks, key=str.isalpha, reverse=True)]
        return joined([*phrases, "the end"] if END in wanted else phrases)


def syntax_error(span: Span, message: str, hint: str | None = None, fix: Edit | None = None) -> Diagnostic:
    return Diagnostic("error", "syntax", message, span, hint, fix=fix)
