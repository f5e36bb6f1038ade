"""Finding the header among the first rows of a table."""

import re
from collections import Counter
from collections.abc import Sequence

from rulelang.formats.options import ReadOptions
from rulelang.values.text import SPACES
from rulelang.wording import loose

SEARCHED_ROWS = 100

Row = Sequence[str]

_is_year = re.compile(r"(?:19|20)[0-9]{2}(?:[-/][0-9]{1,2})?").fullmatch
_is_day = re.compile(r"[0-9]{1,4}([-/.])\w{1,3}\1[0-9]{2}").match
_is_figure = re.compile(r"[ (+−$€£-]*[0-9]").match
_is_number = re.compile(r"[-+(−$€£ ]*[0-9][0-9.,' ]*[-)$€£]?").fullmatch
_made_name = re.compile(r"c([1-9][0-9]{0,4})|(.*) \([1-9][0-9]*\)").fullmatch


def width(row: Row) -> int:
    """How many cells a row has, without the blank ones at its end."""
    end = len(row)
    while end and not row[end - 1].strip(SPACES):
        end -= 1
    return end


def count_wanted(row: Row, wanted: Sequence[str], options: ReadOptions) -> int:
    """How many of the wanted names a row holds, under any of their names."""
    cells = Counter(loose(cell) for cell in row if len(cell) < 1_000)
    count = unnamed = 0
    for name in wanted:
        if loose(name) in cells or any(loose(other) in cells for other in options.other_names.get(name, ())):
            count += 1
        elif made := _made_name(name):
            count += bool(made[2]) and cells[loose(made[2])] > 1
            unnamed += bool(made[1]) and not "".join(row[int(made[1]) - 1 : int(made[1])]).strip(SPACES)
    return count and count + unnamed


def find_header(rows: Sequence[Row], options: ReadOptions, wanted: Sequence[str]) -> int | None:
    """The position of the header; with no header, of the first record. None if there is no such row."""
    if options.header_row:
        return options.header_row - 1 if options.header_row <= len(rows) else None
    filled = [position for position, row in enumerate(rows) if width(row)]
    if not filled or not options.has_header:
        return next(iter(filled), None)
    usual = _usual_width([width(rows[position]) for position in filled])
    best, most = None, (0, False)
    for position in filled if wanted else ():
        count, is_wide = count_wanted(rows[position], wanted, options), width(rows[position]) >= usual
        if count and (count, is_wide) > most and not _follows_records(rows, position, count):
            best, most = position, (count, is_wide)
        if most == (len(wanted), True):
            break
    return _below_titles(rows, filled, usual) if best is None else best


def _usual_width(widths: Sequence[int]) -> int:
    """The commonest width; or that of a wider table which stands below a long preamble."""
    counts = Counter(widths)
    usual = max(counts, key=lambda cells: (counts[cells], cells))
    start = next((at for at, cells in enumerate(widths) if cells > usual), len(widths))
    wider = [cells for cells in widths[start:] if cells > usual]
    return min(wider) if len(wider) > 1 and 3 * len(wider) > 2 * len(widths[start:]) else usual


def _follows_records(rows: Sequence[Row], position: int, count: int) -> bool:
    """Whether what stands above a row that holds `count` wanted names looks like records, not a preamble."""
    row = rows[position]
    if position == 0:
        return False
    # One name alone may be a title's (`Region: EU`), or a record's (`Total`).
    if count == 1 and _continues_column(rows[position - 1], row):
        return True
    alike = [at for at, above in enumerate(rows[:position]) if _is_like(above, row)]
    if not alike or _heads_figures(row, [below for below in rows[position + 1 :] if width(below)], 1):
        return False
    is_adjacent = alike[-1] == position - 1
    if count > 1:
        return is_adjacent and len(alike) > 2
    is_title = width(row) == 1 and " " in rows[alike[0]][0].strip(SPACES)
    return len(alike) > 1 or (is_adjacent and not is_title)


def _is_like(above: Row, row: Row) -> bool:
    """Whether two rows could be of one table."""
    first = above[0].strip(SPACES) if above else ""
    is_remark = first.endswith(":") or first.startswith("#")
    return not is_remark and len(above) >= width(row) and 2 * width(above) > width(row)


def _continues_column(above: Row, row: Row) -> bool:
    """Whether a row continues a column of numbers or dates, as no header does."""
    pairs = zip(above, row, strict=False)
    return width(above) >= width(row) and any(_is_figure(upper) and _is_figure(cell) for upper, cell in pairs)


def _below_titles(rows: Sequence[Row], filled: list[int], usual: int) -> int:
    """With no name to go by, rows at the top are a preamble where they or the next row show it."""
    first_wide = next(position for position in filled if width(rows[position]) >= usual)
    # Pairs of a label and a value can be as wide as the table, which then starts after a gap.
    for position in filled:
        above = [rows[at] for at in filled if at < position]
        if position > first_wide and not width(rows[position - 1]) and all(width(row) <= 2 for row in above):
            is_header = width(rows[position]) >= usual and not any(map(_is_figure, rows[position]))
            below = [rows[at] for at in filled if at > position]
            is_table_above = _heads_figures(rows[first_wide], above[filled.index(first_wide) + 1 :], 1)
            if (
                is_header
                and _heads_figures(rows[position], below, 1)
                and not (is_table_above and len(above) > 4)
            ):
                return position if above[0][0].rstrip().endswith(":") or not is_table_above else first_wide
    names, below = rows[first_wide], [rows[position] for position in filled if position > first_wide]
    set_apart = first_wide > 0 and not width(rows[first_wide - 1])
    lone_cells = all(width(row) <= 1 for row in rows[:first_wide])
    are_titles = set_apart or lone_cells or _heads_figures(names, below)
    return first_wide if are_titles and below and not _is_figure(names[0]) else filled[0]


def _heads_figures(names: Row, below: Sequence[Row], least: int = 0) -> bool:
    """Whether a word stands over a column of numbers or dates, which has at least so many."""
    for at, name in enumerate(names):
        cells = [row[at] for row in below if at < len(row) and row[at].strip(SPACES)]
        if name.strip(SPACES) and not _is_figure(name) and len(cells) >= max(least, bool(below)):
            # A footer may follow the figures.
            figures = sum(bool(_is_figure(cell)) for cell in cells)
            if figures >= len(cells) - (len(cells) > 3):
                return True
    return False


def looks_like_record(names: Row, below: Sequence[Row]) -> bool:
    """Whether a row that was taken for the header has numbers or dates just where the rows below it do."""

    def kind(cell: str) -> str:
        cell = cell.strip(SPACES)
        return "day" if _is_day(cell) else "number" if _is_number(cell) else "text"

    alike = False
    for at, name in enumerate(names):
        kinds = {kind(row[at]) for row in below if at < len(row) and row[at].strip(SPACES)}
        if name.strip(SPACES) and len(kinds) == 1 and kinds != {"text"}:
            if kinds != {kind(name)}:
                return False
            alike |= not _is_year(name.strip(SPACES))
    numbered = [name.strip(SPACES) for name in names[1:]] == [str(n) for n in range(1, len(names))]
    return alike and not (numbered and len(names) > 2)
