"""A scanner for the brackets, quotes and comments of text that need not parse."""

import re
from collections.abc import Iterator

from rulelang.syntax import words
from rulelang.syntax.words import CLOSERS

# Without a parser, a slash starts a regex where no value has just ended.
_BEFORE_REGEX = r"(?:[(,\[=]|\b(?:matches|match|matching|by))\s*+"
_LEXEME = re.compile(
    rf"(?P<comment>#.*)|{words.TEXT_PATTERN}|`(?:[^`\n]++|``)*+`"
    rf"|(?P<before>{_BEFORE_REGEX})(?={words.REGEX_PATTERN})|(?P<unclosed>[\"'`].*)|(?P<bracket>[()\[\]{{}}])"
)
_REGEX = re.compile(words.REGEX_PATTERN)


def scan(text: str, start: int = 0) -> Iterator[tuple[str, int, int]]:
    """The kind, start and end of each "bracket", "comment", "quoted" literal and "unclosed" one."""
    while found := _LEXEME.search(text, start):
        start = found.end()
        if found.lastgroup != "before":
            yield found.lastgroup or "quoted", *found.span()
            continue
        if found[0][0] in CLOSERS:
            yield "bracket", found.start(), found.start() + 1
        regex = _REGEX.match(text, start)
        assert regex is not None
        start = regex.end()
        yield "quoted", *regex.span()


def open_brackets(text: str) -> list[int]:
    """The offsets of the brackets that are still open at the end, outermost first."""
    offsets: list[int] = []
    for kind, start, _ in scan(text):
        if kind == "bracket" and text[start] in CLOSERS:
            offsets.append(start)
        elif kind == "bracket":
            # A brace also ends whatever was left open inside its pair.
            while text[start] == "}" and offsets and text[offsets[-1]] != "{":
                offsets.pop()
            if offsets and CLOSERS[text[offsets[-1]]] == text[start]:
                offsets.pop()
    return offsets
