"""What a cell's text looks like. It is evidence of a file's layout, and never decides a value's type."""

import re
from collections.abc import Sequence
from typing import Literal

from rulelang.values.text import SPACES
from rulelang.wording import loose

Row = Sequence[str]
Kind = Literal["blank", "day", "number", "code", "text"]

LONGEST_NAME = 1_000

is_figure = re.compile(r"[ (+−$€£-]*[0-9]").match
is_year = re.compile(r"(?:19|20)[0-9]{2}(?:[-/][0-9]{1,2})?").fullmatch
_is_day = re.compile(r"[0-9]{1,4}([-/. ])(?:[0-9]{1,2}|[^\W\d]{3})\1[0-9]{2}").match
_is_number = re.compile(r"[-+(−$€£¥ ]*[0-9][0-9.,'’ \xa0\u202f]*[-)$€£¥%]?").fullmatch
_is_code = re.compile(
    r"[^\s@]+@[^\s@]+\.\w+|[A-Z]{1,5}[-_/]?[0-9]{3,}[-0-9A-Z]*|https?://\S+"
    r"|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){4}[0-9a-fA-F]{8}"
).fullmatch


def kind_of_cell(cell: str) -> Kind:
    """A `code` is an e-mail address, a URL, a UUID, or a reference such as `INV-1042`."""
    if not (cell := cell.strip(SPACES)):
        return "blank"
    return "day" if _is_day(cell) else "number" if _is_number(cell) else "code" if _is_code(cell) else "text"


def as_name(cell: str) -> str:
    """A cell's loose form. Only its start counts, as that of a huge cell takes many times its memory."""
    return loose(cell[:LONGEST_NAME])


def kinds_in(rows: Sequence[Row], at: int) -> set[Kind]:
    """Those of the cells in one column that are not blank."""
    return {kind_of_cell(row[at]) for row in rows if at < len(row)} - {"blank"}


def width(row: Row) -> int:
    """How many cells a row has, without the blank ones at its end."""
    end = len(row)
    while end and not row[end - 1].lstrip(SPACES):
        end -= 1
    return end


def is_remark(row: Row) -> bool:
    """Whether a row starts as a comment or a label does."""
    first = row[0].strip(SPACES) if row else ""
    return first.endswith(":") or first.startswith(("#", "//"))
