"""Reserved words, and the quoting and unquoting of names and text literals."""

import re
from typing import NamedTuple

# The SQL and C# spellings, and the keyword or sign that each stands for.
ALIASES = {word.upper(): word for word in "and or not in is null true false between like".split()}
ALIASES |= {"&&": "and", "||": "or", "<>": "!="}

RESERVED = frozenset(
    "and or not in is if then else when with each discard true false null now".split()
    + [alias for alias in ALIASES if alias.isalpha()]
)

CLOSERS = {"{": "}", "[": "]", "(": ")"}

TEXT_PATTERN = r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.|'')*+'"""
NUMBER_PATTERN = r"(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?[mM]?"
FIELD_PATTERN = r"`(?:[^`]++|``)*+`"
REGEX_PATTERN = r"/(?![/*])(?:[^/\\\n\[]++|\\.|\[(?:[^\]\\\n]++|\\.)*+\]|\[)++/\w*"

_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", '"': '"', "'": "'"}
_ESCAPED = {"\n": "\\n", "\t": "\\t", "\r": "\\r", "\\": "\\\\", '"': '\\"'}


class BadEscape(NamedTuple):
    """The position of an unknown escape in a text literal."""

    start: int
    end: int


def text_value(literal: str) -> str | BadEscape:
    """The text that a quoted literal stands for."""
    inner = literal[1:-1]
    if "\\" not in inner:
        return inner.replace("''", "'") if literal[0] == "'" else inner
    pieces, end = [], 0
    escapes = r"(?:\\u[0-9a-fA-F]{4})+|\\." + ("|''" if literal[0] == "'" else "")
    for found in re.finditer(escapes, inner):
        escape = found[0]
        try:
            if len(escape) > 2:
                character = bytes.fromhex(escape.replace("\\u", "")).decode("utf-16-be")
            else:
                character = _ESCAPES[escape[1]]
        except (KeyError, UnicodeDecodeError):
            return BadEscape(found.start() + 1, found.end() + 1)
        pieces += [inner[end : found.start()], character]
        end = found.end()
    return "".join(pieces) + inner[end:]


def text_literal(text: str) -> str:
    """Text as rules write it."""
    escaped = re.sub(r'[\\"\x00-\x1f\x7f]', lambda c: _ESCAPED.get(c[0], f"\\u{ord(c[0]):04x}"), text)
    return f'"{escaped}"'


def field_name(literal: str) -> str:
    return literal[1:-1].replace("``", "`")


def written_name(name: str) -> str:
    """A field's name as rules write it: in backticks where it must be."""
    return name if name.isidentifier() and name not in RESERVED else "`" + name.replace("`", "``") + "`"
