"""Signature help: finds the call that is being typed."""

from rulelang.ide.cursor import Cursor
from rulelang.library import FUNCTIONS, Function
from rulelang.syntax.words import CLOSERS


def open_call(cursor: Cursor) -> tuple[Function, int] | None:
    """The innermost function whose arguments contain the cursor, and the position of that parameter."""
    tokens = cursor.tokens
    for at in reversed(cursor.brackets):
        name = tokens[at - 1]
        if tokens[at].text == "(" and name.type == "NAME" and (function := FUNCTIONS.get(name.text)):
            depth = commas = 0
            for token in tokens[at + 1 :]:
                depth += (token.text in CLOSERS) - (token.text in CLOSERS.values())
                commas += depth == 0 and token.text == ","
            return function, min(commas, len(function.parameters) - 1)
    return None
