"""Tables that fit the screen, however wide or nested the records are."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from rich.cells import cell_len, set_cell_size

from rulelang.analysis.phrases import Line, table
from rulelang.analysis.sample import type_of_values
from rulelang.diagnostics import Styled, printable
from rulelang.formats.flatten import leaves
from rulelang.values.json_text import to_text
from rulelang.values.paths import Path, Record
from rulelang.values.types import Type
from rulelang.wording import counted

ROWS = 5
EMPTY: Styled = ("", "")

_GAP = "  "
_WIDEST_CELL = 32
_NARROWEST_CELL = 8
_LONGEST_TEXT = 400
_is_number = re.compile(r"[-+]?[0-9][0-9.,]*").fullmatch


def cell(value: Any) -> Styled:
    if value is None:
        return "frame", "null"
    text = to_text(value)[:_LONGEST_TEXT].replace("\n", "\\n").replace("\r", "\\r").replace("\t", "\\t")
    return "", printable(text) or '""'


def shown_type(type: Type, value: Any) -> str:
    """Where the rules allow any type, that of the value at hand."""
    own = type_of_values([value]) if type.kind in ("any", "time") else type
    return str(own).removesuffix(" of any").removesuffix(" of null")


def grid(
    headings: Sequence[str], rows: Sequence[Sequence[Styled]], width: int, numbers_right: bool = True
) -> list[Line]:
    """The lines of a table. Its widest columns are cut until it fits."""
    lines = [[("message", printable(heading)) for heading in headings], *rows]
    columns = list(zip(*lines, strict=True))
    widths = [_size(column) for column in columns]
    while sum(widths) + len(_GAP) * len(widths) > width and max(widths) > _NARROWEST_CELL:
        widths[widths.index(max(widths))] -= 1
    numbers = [at for at, column in enumerate(columns) if numbers_right and _holds_numbers(column[1:])]
    return table([list(map(_fitted, line, widths)) for line in lines], len(_GAP), numbers)


def _fitted(cell: Styled, size: int) -> Styled:
    role, text = cell
    return role, text if cell_len(text) <= size else set_cell_size(text, size - 1) + "…"


def _holds_numbers(cells: Sequence[Styled]) -> bool:
    texts = [each[1] for each in cells if each not in (EMPTY, cell(None))]
    return bool(texts) and all(map(_is_number, texts))


def record_table(
    rows: Sequence[tuple[int, Record]],
    named: Sequence[Path],
    width: int,
    ports: Sequence[Styled] = (),
    only_named: bool = False,
) -> Iterator[list[Styled]]:
    """Numbered records. Where not all fields fit, the first (often an id) and the `named` ones stay."""
    flat = [dict(leaves(record)) for _, record in rows]
    paths = list(dict.fromkeys(path for record in flat for path in record))
    # A record that is named only as the way to one of its fields is not wanted whole.
    ends = [name for name in named if not any(len(o) > len(name) and o[: len(name)] == name for o in named)]
    first = list(dict.fromkeys(path for name in ends for path in paths if path[: len(name)] == name))
    ranked = first if only_named and first else list(dict.fromkeys([*paths[:1], *first, *paths]))

    fixed = [[("message", "#"), *(("frame", str(number)) for number, _ in rows)]]
    fixed += [[("message", "goes to"), *ports]] if ports else []
    room = width - sum(_size(column) + len(_GAP) for column in fixed)
    chosen: dict[Path, list[Styled]] = {}
    for path in ranked:
        column = [("message", printable(".".join(path)))]
        column += [cell(record[path]) if path in record else EMPTY for record in flat]
        room -= min(_size(column), _WIDEST_CELL) + len(_GAP)
        if room < 0 and chosen:
            break
        chosen[path] = column
    order = list(chosen) if only_named or len(chosen) < len(paths) else paths
    columns = [fixed[0], *(chosen[path] for path in order), *fixed[1:]]
    heading, *body = zip(*columns, strict=True)
    yield from grid([text for _, text in heading], body, width)
    if left_out := len(ranked) - len(chosen):
        yield [("frame", f"{_GAP}and {counted(left_out, 'more field')}")]


def _size(column: Sequence[Styled]) -> int:
    return max(cell_len(text) for _, text in column)
