"""Finding the header among the first rows of a table."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from rulelang.formats.grid.kinds import LONGEST_NAME, Row, is_figure, is_remark, width
from rulelang.formats.grid.skip_patterns import whole_row
from rulelang.formats.options import ReadOptions
from rulelang.values.text import SPACES
from rulelang.wording import loose

SEARCHED_ROWS = 100

_made_name = re.compile(r"c([1-9][0-9]{0,4})|(.*) \([1-9][0-9]*\)").fullmatch


def count_wanted(row: Row, wanted: Sequence[str], options: ReadOptions) -> int:
    """How many of the wanted names a row holds, under any of their names."""
    cells = Counter(loose(cell) for cell in row if len(cell) < LONGEST_NAME)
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
    if not filled:
        return None
    usual = _usual_width([width(rows[position]) for position in filled])
    if not options.has_header:
        # The first record sets the width, so below a shorter row every record would be an error.
        return next(
            at
            for at in filled
            if len(rows[at]) >= usual or options.short_rows == "pad" or is_figure(rows[at][0])
        )
    best, most = None, (0, False, False)
    for position in filled if wanted else ():
        row = rows[position]
        rank = count_wanted(row, wanted, options), width(row) >= usual, not is_remark(row)
        if rank[0] and rank > most and not _follows_records(rows, position, rank[0]):
            best, most = position, rank
        if most == (len(wanted), True, True):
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
    return not is_remark(above) and len(above) >= width(row) and 2 * width(above) > width(row)


def _continues_column(above: Row, row: Row) -> bool:
    """Whether a row continues a column of numbers or dates, as no header does."""
    pairs = zip(above, row, strict=False)
    return width(above) >= width(row) and any(is_figure(upper) and is_figure(cell) for upper, cell in pairs)


def _below_titles(rows: Sequence[Row], filled: list[int], usual: int) -> int:
    """With no name to go by, rows at the top are a preamble where they or the next row show it."""
    first_wide = next(position for position in filled if width(rows[position]) >= usual)
    # Pairs of a label and a value can be as wide as the table, which then starts after a gap.
    for position in filled:
        above = [rows[at] for at in filled if at < position]
        if position > first_wide and not width(rows[position - 1]) and all(width(row) <= 2 for row in above):
            is_header = width(rows[position]) >= usual and not any(map(is_figure, rows[position]))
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
    # Figures below a title are records with no header, which is refused later.
    is_title = lone_cells and usual > 2 and " " in rows[filled[0]][0].strip(SPACES)
    return first_wide if are_titles and below and (is_title or not is_figure(names[0])) else filled[0]


def _heads_figures(names: Row, below: Sequence[Row], least: int = 0) -> bool:
    """Whether a word stands over a column of numbers or dates, which has at least so many."""
    for at, name in enumerate(names):
        cells = [row[at] for row in below if at < len(row) and row[at].strip(SPACES)]
        if name.strip(SPACES) and not is_figure(name) and len(cells) >= max(least, bool(below)):
            # A footer may follow the figures.
            figures = sum(bool(is_figure(cell)) for cell in cells)
            if figures >= len(cells) - (len(cells) > 3):
                return True
    return False


def header_among_skipped(
    rows: Sequence[Row], texts: Mapping[int, str], options: ReadOptions, wanted: Sequence[str]
) -> int | None:
    """The position of the header, if `skip` matches it. Such a pattern is meant for its repeats.

    `texts` has the text of each row that `skip` matches, by position.
    """
    if options.header is not None:
        return stated if (stated := (options.header_row or 0) - 1) in texts else None
    at = find_header(rows, options, wanted)
    if at is None or at not in texts or is_remark(rows[at]) or any(map(is_figure, rows[at][:1])):
        return None
    kept = [
        row for position, row in enumerate(rows) if position > at and position not in texts and width(row)
    ]
    if wanted:
        own = count_wanted(rows[at], wanted, options)
        return at if all(count_wanted(row, wanted, options) < own for row in kept) and own else None
    if not kept or width(kept[0]) > len(rows[at]) or _heads_figures(kept[0], kept[1:], 1):
        return None
    is_spelled_out = any(each.source == whole_row(texts[at]) for each in options.skip or ())
    return at if _heads_figures(rows[at], kept, 1) or (is_spelled_out and width(rows[at]) > 1) else None
