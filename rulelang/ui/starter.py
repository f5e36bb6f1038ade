"""The rules with which the editor starts on some data, and the columns of text that hold amounts."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from rulelang.analysis.sample import Sample, read_samples
from rulelang.checker import check
from rulelang.diagnostics import printable
from rulelang.formatter import format_source
from rulelang.io.sources import NamedSource
from rulelang.ir.statements import Declared
from rulelang.scaffold.starter import PLACE_FOR_RULES, scaffold
from rulelang.scaffold.type_inference import looks_like_code
from rulelang.source import Source
from rulelang.values.convert import as_date, as_moment, as_number
from rulelang.values.errors import EvalError, NeedsSetting
from rulelang.values.json_text import shown, to_text
from rulelang.values.settings import Settings
from rulelang.values.text import SPACES
from rulelang.wording import loose

_LEAST_SHARE = 0.75  # of a column's cells, to make its type clear
_JUDGED_RECORDS = 200


def starter(data: str, files: Sequence[NamedSource]) -> str:
    """`init` leaves a column text if one cell is no number. Here it is a number, and that cell fails.

    Otherwise "amount is 1500" would compare text, and silently miss 1500.00.
    """
    source = Source("", scaffold(os.path.basename(data), files)[0].replace(PLACE_FOR_RULES, ""))
    program, lines = check(source).sound(), source.text.split("\n")
    samples = read_samples(files, program)
    for field in program.declared or ():
        at = field.site.span.line - 1
        if field.type.kind == "text" and (found := _mostly(_cells(samples, field), program.settings)):
            type, stray = found
            declaration = field.site.span.text.rpartition(": text")
            comment = (
                printable(f"  # {shown(stray)} is no {type}, so its record goes to errors") if stray else ""
            )
            lines[at] = f"{declaration[0]}: {type}{declaration[2]}{comment}"
    return format_source(Source("", "\n".join(lines)))


def amounts_in(samples: Sequence[Sample], settings: Settings) -> set[str]:
    """The columns whose cells are mostly numbers with a decimal mark, which are wrong to compare as text."""
    found = set()
    for sample in samples[:1]:
        records = [each for each in sample.records[:_JUDGED_RECORDS] if isinstance(each, dict)]
        for name in sample.columns or ():
            cells = _texts(record.get(name) for record in records)
            if _has_decimals(cells) and _strays(cells, _number, settings) is not None:
                found.add(name)
    return found


def _has_decimals(cells: Iterable[str]) -> bool:
    """Whole numbers compare well as text, and among house numbers, `12A` is no mistake."""
    return any(re.search("[0-9][.,][0-9]", cell) for cell in cells)


def _texts(values: Iterable[object]) -> Counter[str]:
    return Counter(filter(None, (to_text(each).strip(SPACES) for each in values if each is not None)))


def _cells(samples: Sequence[Sample], field: Declared) -> Counter[str]:
    """Outside a spreadsheet, whoever wrote a number in quotes meant text."""
    return _texts(
        record.get(name)
        for sample in samples
        for name in (sample.columns if sample.cells and len(field.path) == 1 else None) or ()
        if loose(name) == loose(field.path[0])
        for record in sample.records
        if isinstance(record, dict)
    )


def _number(text: str, settings: Settings) -> None:
    """One that needs a setting is still a number: its records fail, and the editor offers the setting."""
    with suppress(NeedsSetting):
        as_number(text, settings)


def _strays(
    cells: Counter[str], read: Callable[[str, Settings], object], settings: Settings
) -> list[str] | None:
    """The cells that cannot be read so. None if they are many, or if the column holds codes."""
    strays, allowed = list[str](), cells.total() * (1 - _LEAST_SHARE)
    for text, count in cells.items():
        try:
            read(text, settings)
        except EvalError:
            strays.append(text)
            if (allowed := allowed - count) < 0:
                return None
        else:
            if looks_like_code(text) and not any(sign in text for sign in "-/.:"):
                return None
    return strays if cells else None


def _mostly(cells: Counter[str], settings: Settings) -> tuple[str, str | None] | None:
    """The type of most of the cells, and one that is not of it."""
    has_times = any(":" in cell for cell in cells)  # any whole number could be an epoch
    readers = (
        ("number", _number, _has_decimals(cells)),
        ("date", as_date, True),
        ("moment", as_moment, has_times),
    )
    for type, read, may_be in readers:
        if may_be and (strays := _strays(cells, read, settings)) is not None:
            return type, strays[0] if strays else None
    return None
