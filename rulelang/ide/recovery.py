"""Syntax error recovery: makes incomplete rules parse, so that the checker can still resolve their names.

Whatever stays keeps its offset: broken lines turn into spaces, and what is missing comes after the end.
"""

import re
from collections.abc import Iterator

from rulelang.checker.files import Files
from rulelang.formats import format_of
from rulelang.ide.brackets import open_brackets, scan
from rulelang.source import Source
from rulelang.syntax.lexer import END, Token
from rulelang.syntax.parser import parse_file, terminals, wanted_after
from rulelang.syntax.words import CLOSERS

PLACEHOLDER = "_"

_MAX_REPAIRS = 20
_MAX_ADDED_TOKENS = 200
# Of the tokens that may come next, the first in this order leads to the end soonest.
_CLOSING_ORDER = (
    ") ] } discard then yield where else into by from : NAME WORD { to TEXT "
    "and in contain not with of error order case matching ="
).split()
_DUMMY_TEXTS = {"NAME": PLACEHOLDER, "WORD": PLACEHOLDER, "TEXT": '""'}
_STATEMENT_KEYWORDS = {"set", "let", "route", "split", "spawn", "stage", "test", "input", "require", "ensure"}
_gap = re.compile(r"(?:\s|#.*+)*+").match


class ParsedPrefix:
    """The longest prefix of a text that parses as the start of a rules file."""

    def __init__(self, text: str) -> None:
        parsed = parse_file(Source("", text))
        self.text = text
        self.tree = parsed.tree
        self.tokens = parsed.tokens
        self.read_to = self.tokens[-1].span.end if self.tokens else 0
        self.stop = len(text) if parsed.tree else next_token_at(text, self.tokens)

    @property
    def can_go_on(self) -> bool:
        """No token is out of place, though more may be needed."""
        return self.stop == len(self.text)


def next_token_at(text: str, tokens: list[Token]) -> int:
    gap = _gap(text, tokens[-1].span.end if tokens else 0)
    assert gap is not None
    return gap.end()


def end_of_line(text: str, offset: int) -> int:
    end = text.find("\n", offset)
    return len(text) if end < 0 else end


def is_keyword(token: Token) -> bool:
    """Whether the token is one of the grammar's own words or signs, and not a name that is spelled so."""
    return terminals().get(token.text) == token.type


def last_statement(tokens: list[Token]) -> list[Token]:
    """The tokens from a late top-level statement on. What may follow depends on no earlier one."""
    depth = start = 0
    for position, token in enumerate(tokens):
        depth += (token.text in CLOSERS) - (token.text in CLOSERS.values())
        if depth == 0 and token.text in _STATEMENT_KEYWORDS and is_keyword(token):
            start = position
    return tokens[start:]


def without_errors(text: str, keep_from: int | None = None) -> ParsedPrefix:
    """The text without the lines that stop its parse. Nothing from the offset `keep_from` on is touched."""
    prefix = ParsedPrefix(text)
    for _ in range(_MAX_REPAIRS):
        if prefix.can_go_on:
            break
        best, line_end = prefix, end_of_line(text, prefix.stop)
        for repaired in _repairs(prefix):
            if keep_from is not None and repaired[keep_from:] != text[keep_from:]:
                continue
            if (other := ParsedPrefix(repaired)).stop > best.stop:
                best = other
            if best.stop >= line_end:
                break
        if best is prefix:
            break
        prefix = best
    return prefix


def _repairs(prefix: ParsedPrefix) -> Iterator[str]:
    """Candidate repairs: close an open bracket, or blank the line where the parse stops or the one before."""
    text, read_to = prefix.text, prefix.read_to
    starts_line = "\n" in text[read_to : prefix.stop]
    if starts_line and text[read_to].isspace() and (opened := open_brackets(text[:read_to])):
        yield text[:read_to] + CLOSERS[text[opened[-1]]] + text[read_to + 1 :]
    line_start = text.rfind("\n", 0, prefix.stop) + 1
    before = [token.span.start for token in prefix.tokens if token.span.end <= line_start][-1:]
    for offsets in [before, [prefix.stop], [prefix.stop, *before]] if before else [[prefix.stop]]:
        repaired = text
        for offset in offsets:
            repaired = _without_line(repaired, offset)
        yield repaired
    yield blanked(text, prefix.stop, prefix.stop + 1)


def _without_line(text: str, offset: int) -> str:
    """The text without a line and the block that it opens. A brace that ends an outer block stays."""
    start = text.rfind("\n", 0, offset) + 1
    end = end_of_line(text, offset)
    depth = 0
    for kind, at, _ in scan(text, start):
        if at >= end and depth == 0:
            break
        if kind == "bracket" and text[at] in "{}":
            depth += 1 if text[at] == "{" else -1
            if depth < 0:
                return blanked(text, start, at)
            if depth == 0:
                end = max(end, at + 1)
    return blanked(text, start, end)


def blanked(text: str, start: int, end: int) -> str:
    return text[:start] + re.sub(".", " ", text[start:end]) + text[end:]


def ending_after(tokens: list[Token]) -> str:
    """The text that makes whole statements of the tokens."""
    tokens, added = last_statement(tokens), ""
    for _ in range(_MAX_ADDED_TOKENS):
        wanted = wanted_after(tokens)
        chosen = next((each for each in _CLOSING_ORDER if each in wanted), None)
        if END in wanted or chosen is None:
            break
        tokens.append(dummy_token(chosen))
        added += f" {tokens[-1].text}"
    return f"\n{added}"


def dummy_token(wanted: str) -> Token:
    """A token for a keyword, a sign, or the name of a terminal."""
    text = _DUMMY_TEXTS.get(wanted, wanted)
    return Token(terminals().get(wanted, wanted), text, Source("", text).whole())


def recovered(text: str) -> str:
    """Text that parses, and keeps as much of this one as it can."""
    prefix = without_errors(text)
    if prefix.tree:
        return prefix.text
    return prefix.text[: prefix.stop] + ending_after(prefix.tokens)


class RecoveringFiles(Files):
    """A file reader that recovers broken or missing includes, so that they hide no other names."""

    def read(self, name: str) -> bytes:
        if format_of(name):
            return super().read(name)
        try:
            return recovered(Source.of_file(name, super().read(name).decode()).text).encode()
        except (OSError, ValueError):
            return b""
