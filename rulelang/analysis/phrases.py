"""Text formatting of values, names and small tables, for the reports of test, explain, diff and the REPL."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from typing import Any

from rich.cells import cell_len

from rulelang.diagnostics import Styled, printable
from rulelang.source import Span
from rulelang.syntax.words import written_name
from rulelang.values.convert import from_python
from rulelang.values.errors import EvalError
from rulelang.values.json_text import to_json, to_text
from rulelang.values.paths import Path
from rulelang.wording import cut

# Where a discarded record goes, as in `expect nothing`. No port can have this name.
NOTHING = "nothing"

Line = list[Styled]

_RULE_WIDTH = 90
_LEAD = 20
_LONG_CELL = 30


def value_text(value: Any, width: int = 60) -> str:
    """A value, cut short. Only text stands in quotes."""
    with suppress(EvalError):
        value = from_python(value)
    if isinstance(value, date):
        return to_text(value)
    return cut(to_json(value[:width] if type(value) is str else value), width)


def contrasted(first: Any, second: Any) -> tuple[str, str]:
    """Two values that differ, cut so that the difference shows even where it comes late."""
    if value_text(first) != value_text(second) or (left := to_json(first)) == (right := to_json(second)):
        return value_text(first), value_text(second)
    same = next((i for i, (a, b) in enumerate(zip(left, right, strict=False)) if a != b), len(left))
    start = max(0, min(same, len(right)) - _LEAD)
    return "…" + cut(left[start:], 3 * _LEAD), "…" + cut(right[start:], 3 * _LEAD)


def name_text(path: Path | str) -> str:
    """A field's name as rules write it."""
    names = path if isinstance(path, tuple) else (path,)
    return cut(printable(".".join(written_name(str(name)) for name in names)), _RULE_WIDTH)


def rule_text(span: Span) -> str:
    """A piece of the rules on one line. Spaces within a line stay, as they may be part of a text."""
    lines = (line.strip() for line in span.text[: 8 * _RULE_WIDTH].split("\n"))
    return cut(" ".join(line for line in lines if line and not line.startswith("#")), _RULE_WIDTH)


def table(rows: Sequence[Sequence[Styled]], indent: int = 2, numbers: Iterable[int] = ()) -> list[Line]:
    """Rows in columns. `numbers` are the columns that are right-aligned."""
    right = set(numbers)
    widths = [0] * max(map(len, rows), default=0)
    for row in rows:
        for at, (_, text) in enumerate(row):
            overflows = len(text) > _LONG_CELL and not any(later for _, later in row[at + 1 :])
            if at in right or not overflows:
                widths[at] = max(widths[at], cell_len(text))
    lines = []
    for row in rows:
        line: Line = [("", " " * indent)]
        for at, (role, text) in enumerate(row):
            padding = " " * (widths[at] - cell_len(text))
            line += [("", padding), (role, text)] if at in right else [(role, text), ("", padding)]
            line.append(("", "  "))
        while line and not line[-1][1].strip():
            line.pop()
        lines.append(line)
    return lines


def indented(lines: Iterable[Line], by: int) -> list[Line]:
    return [[("", " " * by), *line] if line else [] for line in lines]


def joined_lines(lines: Iterable[Line]) -> Iterator[Styled]:
    for number, line in enumerate(lines):
        if number:
            yield "", "\n"
        yield from line


def plain(lines: Iterable[Line]) -> str:
    return "".join(text for _, text in joined_lines(lines))
