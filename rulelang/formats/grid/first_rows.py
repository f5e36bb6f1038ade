"""The stop for a header that may be none: a title, a record, or a row that has records above it."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from rulelang.formats.errors import Misread, Remedy
from rulelang.formats.grid.header_search import count_wanted
from rulelang.formats.grid.kinds import (
    Kind,
    Row,
    as_name,
    is_figure,
    is_remark,
    is_year,
    kind_of_cell,
    kinds_in,
    width,
)
from rulelang.formats.grid.odd_rows import TextRow, row_named
from rulelang.formats.options import ReadOptions
from rulelang.values.text import SPACES
from rulelang.wording import listed, loose

# The header is judged by so many rows below it.
FIRST_ROWS = 20
_LEAST_RECORDS = 5  # of a table above the header that has nothing else in common with it

_is_usual_heading = re.compile(
    r"(?i)(?:.*[ _])?(?:id|name|date|amount|value|price|cost|count|quantity|qty|year|betrag|datum|montant)"
).fullmatch
_is_no_value = re.compile(
    r"(?i)\W*|#?n/?a|n\.a\.|null|none|nan|nil|tbd|unknown|missing|pending|\\N"
).fullmatch
_is_time_or_truth = re.compile(r"(?i)true|false|[0-9]{1,2}(?::[0-9]{2}){1,2}(?: ?[ap]m)?").fullmatch
_is_comment = re.compile(r"(?:#+|//) *\w+:? \w").match


def check_header(
    name: str,
    head: Sequence[Row],
    records: Iterator[TextRow],
    options: ReadOptions,
    wanted: Sequence[str],
    rows_before: int = 0,
) -> None:
    """Raise Misread unless the last row of `head` is plainly the header. `rows_before` stand above `head`."""
    if options.header is not None or not head:
        return
    header, number = head[-1], len(head) + rows_before
    found, below = count_wanted(header, wanted, options), list(islice(records, 1))
    is_named_once = found > (count_wanted(below[0][1], wanted, options) if below else 0)
    if is_named_once and len(head) == 1:
        return
    below += islice(records, FIRST_ROWS - 1)
    rows = [row for _, row, _ in below]
    stay = Remedy("if it is the header", "header", str(number))
    if len(head) > 1 and (first := _records_above(head, rows)):
        new = [cell.strip(SPACES) for cell in header if as_name(cell) not in map(as_name, head[first - 1])]
        problem = (
            f"row {number:,} is a header with {listed(filter(None, new), 'and') or 'the same names'}, but "
            f"has records above it, from row {first + rows_before:,} on; save each table as a file of its own"
        )
        remedies = [Remedy("to read only the rows below it", "header", str(number))]
        raise Misread("second-header", name, problem, remedies, number)
    if not found and _is_record(header, rows):
        problem = f"{row_named(number, header)} would be the header, but looks like a record"
        is_first = all(len(row) < width(header) for row in head[:-1] if width(row))
        purpose = "to call the fields c1, c2 and so on" + (
            "" if is_first else ", once `skip:` takes the titles"
        )
        raise Misread("no-header", name, problem, [Remedy(purpose, "header", "none"), stay], number)
    if rows and not is_named_once and _is_title(header, rows, bool(found)):
        problem = (
            f"{row_named(number, header)} would be the header, "
            f"but {row_named(below[0][0], rows[0])} looks more like one"
        )
        remedies = [
            Remedy("to start there", "header", str(below[0][0])),
            Remedy("if not", "header", str(number)),
        ]
        raise Misread("title-row", name, problem, remedies, number)


def _is_record(names: Row, below: Sequence[Row]) -> bool:
    """Whether a row has numbers, dates or codes just where the rows below it do."""
    names = [name.strip(SPACES) for name in names[: width(names)]]
    alike = []
    for at, name in enumerate(names):
        kind = kind_of_cell(name)
        kinds = kinds_in(below, at) if below else {kind}
        if below and all(
            _is_time_or_truth("".join(row[at : at + 1]).strip(SPACES)) for row in (names, *below)
        ):
            alike.append(at)
        elif name and len(kinds) == 1 and kinds != {"text"}:
            if kinds != {kind}:
                return False
            if not is_year(name) and not (kind == "code" and (not below or is_year(name[-4:]))):
                alike.append(at)
    return bool(alike) and not _is_scale(names, alike, bool(below))


def _is_scale(names: Row, figures: Sequence[int], has_rows: bool) -> bool:
    """Whether the figures of a row head the columns of a cross table: `size,10,20,30`, or pandas' `0,1,2`."""
    if list(names) == [str(at) for at in range(len(names))]:
        return True
    if figures[0] == 0:
        return False
    if not names[0] or _is_usual_heading(names[0]):
        return True
    cells = [names[at] for at in figures]
    if not has_rows and len(cells) > 1 and kinds_in([[cell] for cell in cells], 0) == {"day"}:
        return True
    steps = [float(cell) for cell in cells if re.fullmatch(r"[0-9]{1,9}(?:\.[0-9]{1,9})?", cell)]
    is_rising = len(steps) == len(cells) and steps == sorted(set(steps))
    return is_rising and (len(steps) > 2 or steps == [1, 2])


def _is_title(header: Row, below: Sequence[Row], is_named_twice: bool) -> bool:
    """Whether the next row is a better header. `is_named_twice` says that both hold the rules' names."""
    names, rows = [cell.strip(SPACES) for cell in below[0][: width(below[0])]], below[1:]
    if not rows or len(names) < width(header) or any(is_figure(name) and not is_year(name) for name in names):
        return False
    if [as_name(name) for name in names] == [as_name(cell) for cell in header[: width(header)]]:
        return False
    if _is_comment(header[0].strip(SPACES)) and not any(map(is_figure, names)):
        return True
    over_figures = [
        name
        for at, name in enumerate(names)
        if kind_of_cell(name) == "text"
        and not _is_no_value(name)
        and kinds_in(rows, at) in ({"number"}, {"day"})
    ]
    if any(map(_is_usual_heading, over_figures)) or (over_figures and is_named_twice):
        return True
    is_prose = len(names) > 1 and (
        is_remark(header)
        or sum(map(bool, map(str.strip, header))) < len(names) - 1
        or any(cell[:1] == " " != other[:1] for cell, other in zip(header, below[0], strict=False))
        or any(re.search(r"[0-9]{4}", cell) for cell in header)
    )
    has_usual = any(_is_usual_heading(cell.strip(SPACES)) for cell in header)
    return is_prose and not has_usual and bool(over_figures or any(map(_is_usual_heading, names)))


def _records_above(head: Sequence[Row], below: Sequence[Row]) -> int | None:
    """The number of the first row of a table that stands above the header, where a preamble should."""
    header, filled = head[-1], [(n, row) for n, row in enumerate(head[:-1], 1) if width(row)]
    names, kinds = list(map(loose, header)), [kinds_in(below, at) for at in range(width(header))]
    is_set_apart = not width(head[-2])
    run: list[tuple[int, list[Kind]]] = []
    for at, (number, row) in enumerate(filled):
        own, later = [kind_of_cell(cell) for cell in row[: width(row)]], filled[at + 1 :]
        words = list(map(loose, row[: len(own)]))
        shared = len(set(names).intersection(words) - {""})
        if shared > 1 and 3 * shared >= 2 * len(own) and "number" not in own and later:
            # A bank names the account, with its one row of values, and then leaves a gap.
            is_summary = is_set_apart and len(later) == 1 and words != names[: len(words)]
            if not is_summary and (shared == len(own) or any(map(is_figure, later[0][1]))):
                return number
        is_pair = len(own) < 3 and own[0] == "text"
        if is_remark(row) or is_pair or {"day", "number"}.isdisjoint(own):
            run = []
            continue
        run = [*run, (number, own)] if run and run[-1][1] == own else [(number, own)]
        is_like_those_below = len(own) == len(kinds) and all(map(set.__contains__, kinds, own))
        is_dated = {"day", "number"} <= set(own) and not is_set_apart
        if len(run) >= (2 - is_dated if is_like_those_below else _LEAST_RECORDS):
            return run[0][0]
    return None
