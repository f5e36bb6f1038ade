"""Writing for people: colour only on a terminal, and nothing from a file that could steer one."""

import os
import re
import sys
from collections.abc import Iterable
from typing import Any

import click

from rulelang.diagnostics import Diagnostic, Styled, styled, styled_error, styled_note
from rulelang.formats.databases.address import scrubbed
from rulelang.values.json_text import to_json

FAILED = 1
CANNOT_START = 2

_MOST_DIAGNOSTICS = 200
_STYLES: dict[str, dict[str, Any]] = {
    "error": {"fg": "red", "bold": True},
    "warning": {"fg": "yellow", "bold": True},
    "info": {"fg": "cyan", "bold": True},
    "good": {"fg": "green", "bold": True},
    "message": {"bold": True},
    "frame": {"fg": "blue"},
}


def has_colour(stream: Any) -> bool:
    return bool(stream.isatty()) and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def _write(pieces: Iterable[Styled], stream: Any) -> None:
    colour, parts = has_colour(stream), []
    for role, text in pieces:
        text = re.sub("[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)
        parts.append(click.style(text, **_STYLES[role]) if colour and role and text else text)
    _put("".join(parts), stream)


def _put(text: str, stream: Any) -> None:
    stream.flush()
    stream.buffer.write((text + "\n").encode(errors="backslashreplace"))
    stream.buffer.flush()


def tell(pieces: Iterable[Styled]) -> None:
    """Write a line to standard error, where all but a command's result goes."""
    _write(pieces, sys.stderr)


def show(pieces: Iterable[Styled]) -> None:
    """Write a line of a command's result."""
    _write(pieces, sys.stdout)


def show_text(text: str) -> None:
    """Write a result that is data, exactly as it is."""
    _put(text, sys.stdout)


def show_json(value: Any) -> None:
    """Write JSON with one item of a list to a line, and every digit of its numbers."""
    if isinstance(value, list) and value:
        show_text("[\n" + ",\n".join(f"  {to_json(item)}" for item in value) + "\n]")
    else:
        show_text(to_json(value))


def show_error(message: str, hint: str | None = None) -> None:
    # A URL may have been typed where a file belongs.
    tell(styled_error(scrubbed(message), hint and scrubbed(hint)))


def show_note(note: str) -> None:
    tell(styled_note(note))


def show_diagnostics(diagnostics: Iterable[Diagnostic]) -> None:
    every = list(diagnostics)
    for diagnostic in every[:_MOST_DIAGNOSTICS]:
        tell([*styled(diagnostic), ("", "\n")])
    if len(every) > _MOST_DIAGNOSTICS:
        tell([("", f"and {len(every) - _MOST_DIAGNOSTICS:,} more, which `check --format json` lists\n")])
