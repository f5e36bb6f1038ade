"""Writing the regexes of a `skip:` line, so that they take some rows and leave all others."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from rulelang.formats.grid.kinds import Row
from rulelang.formats.grid.total_row import TOTAL_WORD, Shape
from rulelang.values.patterns import Pattern
from rulelang.values.text import SPACES


def _escaped(text: str) -> str:
    text = re.sub(r"[][\\/.^$*+?{}()|]", r"\\\g<0>", text).replace("`", r"\x60")
    return "".join([c if c.isprintable() else c.encode("unicode_escape").decode() for c in text])


def written(pattern: Pattern) -> str:
    """A pattern as the rules write it."""
    return "/" + re.sub(r"(\\.)|/", lambda found: found[1] or r"\/", pattern.source) + f"/{pattern.flags}"


def whole_row(text: str) -> str:
    """The regex for just this row."""
    return f"^{_escaped(text)}$"


def skip_pattern(text: str, delimiter: str) -> str:
    """A regex literal for the rows that start as this one does, up to the end of its first cell with text."""
    mark = re.escape(delimiter)
    found = re.match(rf'((?:"?\s*?"?{mark})*)("[^"]*"|[^{mark}]*)({mark}?)', text)
    assert found is not None
    blanks, cell, end = found.groups()
    is_label = any(character.isalpha() for character in cell)
    start = _escaped(blanks + (cell + end if is_label or not blanks else ""))
    # A footer's counts and dates are others in the next export.
    start = re.sub("[0-9]+", r"\\d+", start) if is_label else start
    return f"/^{start}{'$' * (is_label and not end)}/"


def total_patterns(row: Row, text: str, shape: Shape, delimiter: str) -> Iterator[str]:
    """Regexes for a total, from the one that best fits later exports to the one for just this row."""
    mark, quote = _escaped(delimiter), '"?' * ('"' in text)
    space = " *" * (delimiter + " " in text and delimiter != " ")
    some = f'(?:"[^"]+"|[^"{mark}]+)' if quote else f"[^{mark}]+"

    def cell(at: int, is_general: bool) -> str:
        if not row[at].strip(SPACES):
            return (" +" if row[at] else "") + ('(?:"")?' if quote else "")
        if at != label:
            return some
        word = TOTAL_WORD.search(row[at])
        if not (is_general and word):
            return quote + _escaped(row[at]) + quote
        rest = ".+" if quote else some
        before, after = row[at][: word.start()], row[at][word.end() :]
        before = rest + _escaped(before[-1]) if any(map(str.isalnum, before)) else _escaped(before)
        after = _escaped(after[0]) + rest if any(map(str.isalnum, after)) else _escaped(after)
        return quote + before + _escaped(word[0]) + after + quote

    label = shape.label
    if label is None and not shape.blanks:
        label = next((at for at, each in enumerate(row) if any(map(str.isalpha, each))), None)
    last = len(row) - 1
    # A record may leave one cell blank too, so a total with no label is told by all its cells.
    ends = (label, last) if label is not None else (last,) * bool(shape.blanks)
    for end, is_general in product(ends, (True, False)):
        cells = (mark + space).join([cell(at, is_general) for at in range(end + 1)])
        yield f"^{cells}{mark}" if end < last else f"^{cells}{f'{mark}*' * text.endswith(delimiter)}$"
    yield whole_row(text)


def fewest(choices: Iterable[tuple[str, Sequence[str]]], kept: Sequence[str]) -> list[str]:
    """For each text that no earlier pick matches, the first of its regexes that matches none of `kept`."""
    picked: list[str] = []
    for text, patterns in choices:
        if not any(re.search(each, text) for each in picked):
            fitting = (p for p in patterns if re.search(p, text) and not any(map(re.compile(p).search, kept)))
            picked.append(next(fitting, patterns[-1]))
    return picked
