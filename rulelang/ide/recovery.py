"""Makes half-typed rules parse, so that the checker can still say what their names mean.

Whatever stays keeps its offset: broken lines turn into spaces, and what is missing comes after the end.
"""

import re
from collections.abc import Iterator

from rulelang.checker.files import Files
from rulelang.formats import format_of
from rulelang.ide.brackets import open_brackets, pieces
from rulelang.source import Source
from rulelang.syntax.lexer import END, Token
from rulelang.syntax.parser import parse_file, terminals, wanted_after
from rulelang.syntax.words import CLOSERS

PLACEHOLDER = "_"

_MOST_REPAIRS = 20
_MOST_ADDED_TOKENS = 200
# Of the tokens that may come next, the first in this order leads to the end soonest.
_TOWARDS_THE_END = (
    ") ] } discard then yield where else into by from : NAME WORD { to TEXT "
    "and in contain not with of error order case matching ="
).split()
_STAND_INS = {"NAME": PLACEHOLDER, "WORD": PLACEHOLDER, "TEXT": '""'}
_ONLY_FIRST = {"set", "let", "route", "split", "spawn", "stage", "test", "input", "require"}
_gap = re.compile(r"(?:\s|#.*+)*+").match


class ParsedPrefix:
    """How far a text can be read as the start of a rules file."""

    def __init__(self, text: str) -> None:
        parsed = parse_file(Source("", text))
        self.text = text
        self.tree = parsed.tree
        self.tokens = parsed.tokens
        self.read_to = self.tokens[-1].span.end if self.tokens else 0
        self.stop = len(text) if parsed.tree else next_token_at(text, self.read_to)

    @property
    def can_go_on(self) -> bool:
        """No token is out of place, though more may be needed."""
        return self.stop == len(self.text)


def next_token_at(text: str, offset: int) -> int:
    gap = _gap(text, offset)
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
        if depth == 0 and token.text in _ONLY_FIRST and is_keyword(token):
            start = position
    return tokens[start:]


def without_faults(text: str, keep_from: int | None = None) -> ParsedPrefix:
    """The text without the lines that stop its parse. Nothing from the offset `keep_from` on is touched."""
    reading = ParsedPrefix(text)
    for _ in range(_MOST_REPAIRS):
        if reading.can_go_on:
            break
        best, line_end = reading, end_of_line(text, reading.stop)
        for repaired in _repairs(reading):
            if keep_from is not None and repaired[keep_from:] != text[keep_from:]:
                continue
            if (other := ParsedPrefix(repaired)).stop > best.stop:
                best = other
            if best.stop >= line_end:
                break
        if best is reading:
            break
        reading = best
    return reading


def _repairs(reading: ParsedPrefix) -> Iterator[str]:
    """A line is blamed where the parse stops, or just before, or a bracket was left open."""
    text, read_to = reading.text, reading.read_to
    starts_line = "\n" in text[read_to : reading.stop]
    if starts_line and text[read_to].isspace() and (opened := open_brackets(text[:read_to])):
        yield text[:read_to] + CLOSERS[text[opened[-1]]] + text[read_to + 1 :]
    line_start = text.rfind("\n", 0, reading.stop) + 1
    before = [token.span.start for token in reading.tokens if token.span.end <= line_start][-1:]
    for offsets in [before, [reading.stop], [reading.stop, *before]] if before else [[reading.stop]]:
        repaired = text
        for offset in offsets:
            repaired = _without_line(repaired, offset)
        yield repaired
    yield blanked(text, reading.stop, reading.stop + 1)


def _without_line(text: str, offset: int) -> str:
    """The line goes with the block that it opens, but a brace that ends an outer block stays."""
    start = text.rfind("\n", 0, offset) + 1
    end = end_of_line(text, offset)
    depth = 0
    for kind, at, _ in pieces(text, start):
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
    for _ in range(_MOST_ADDED_TOKENS):
        wanted = wanted_after(tokens)
        chosen = next((each for each in _TOWARDS_THE_END if each in wanted), None)
        if END in wanted or chosen is None:
            break
        tokens.append(stand_in(chosen))
        added += f" {tokens[-1].text}"
    return f"\n{added}"


def stand_in(wanted: str) -> Token:
    """A token for a keyword, a sign, or the name of a terminal."""
    text = _STAND_INS.get(wanted, wanted)
    return Token(terminals().get(wanted, wanted), text, Source("", text).whole())


def recovered(text: str) -> str:
    """Text that parses, and holds as much of this one as it can."""
    reading = without_faults(text)
    if reading.tree:
        return reading.text
    return reading.text[: reading.stop] + ending_after(reading.tokens)


class RecoveringFiles(Files):
    """An included file that is broken or missing must not hide all other names."""

    def read(self, name: str) -> bytes:
        if format_of(name):
            return super().read(name)
        try:
            return recovered(Source.of_file(name, super().read(name).decode()).text).encode()
        except (OSError, ValueError):
            return b""
