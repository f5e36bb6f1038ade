"""Header detection among the first rows of a table, and the matching of names to columns."""

from collections import Counter
from collections.abc import Iterable, Sequence

from rulelang.formats.common.base import ReadOptions
from rulelang.formats.common.errors import FileError
from rulelang.values.text import SPACES
from rulelang.wording import counted, loose

SEARCHED_ROWS = 100

Row = Sequence[str]


def width(row: Row) -> int:
    """How many cells a row has, without the blank ones at its end."""
    end = len(row)
    while end and not row[end - 1].strip(SPACES):
        end -= 1
    return end


def count_wanted(row: Row, wanted: Sequence[str]) -> int:
    """How many of the wanted names a row holds."""
    cells = {loose(cell) for cell in row if len(cell) < 1_000}
    return sum(loose(name) in cells for name in wanted)


def find_header(rows: Sequence[Row], options: ReadOptions, wanted: Sequence[str]) -> int | None:
    """The position of the header; with no header, of the first record. None if there is no such row."""
    if options.header_row:
        return options.header_row - 1 if options.header_row <= len(rows) else None
    filled = [position for position, row in enumerate(rows) if width(row)]
    if not filled or not options.has_header:
        return next(iter(filled), None)
    widths = Counter(width(rows[position]) for position in filled)
    usual = max(widths, key=lambda cells: (widths[cells], cells))
    best, most = None, (0, False)
    for position in filled if wanted else ():
        count, is_wide = count_wanted(rows[position], wanted), width(rows[position]) >= usual
        # One name alone may be a title's (`Region: EU`), or a record's (`Total`).
        if count == 1 and position and _continues_column(rows[position - 1], rows[position]):
            continue
        if count and (count, is_wide) > most:
            best, most = position, (count, is_wide)
        if most == (len(wanted), True):
            break
    return _below_titles(rows, filled, usual) if best is None else best


def _continues_column(above: Row, row: Row) -> bool:
    """Whether a row continues a column of numbers or dates, as no header does."""
    pairs = zip(above, row, strict=False)
    return width(above) >= width(row) and any(_is_figure(upper) and _is_figure(cell) for upper, cell in pairs)


def _below_titles(rows: Sequence[Row], filled: list[int], usual: int) -> int:
    """With no name to go by, short rows at the top are titles where they or the next row show it."""
    first_wide = next(position for position in filled if width(rows[position]) >= usual)
    names, below = rows[first_wide], [rows[position] for position in filled if position > first_wide]
    set_apart = first_wide > 0 and not width(rows[first_wide - 1])
    lone_cells = all(width(row) <= 1 for row in rows[:first_wide])
    are_titles = set_apart or lone_cells or _heads_figures(names, below)
    return first_wide if are_titles and below and not _is_figure(names[0]) else filled[0]


def _is_figure(cell: str) -> bool:
    return cell.lstrip(" -(")[:1].isdigit()


def _heads_figures(names: Row, below: Sequence[Row]) -> bool:
    """Whether a word stands over a column of numbers or dates."""
    return any(
        name.strip(SPACES) and not _is_figure(name) and all(map(_is_figure, cells))
        for name, *cells in zip(names, *below, strict=False)
    )


class Header:
    """The columns of a table, and how many of its rows come before the first record."""

    def __init__(self, name: str, rows: Sequence[Row], position: int | None, options: ReadOptions) -> None:
        self.columns: tuple[str, ...] = ()
        self.notes: list[str] = []
        self.rows_above = len(rows)
        if options.header_row and (position is None or not width(rows[position])):
            raise FileError(f"{name}: row {options.header_row} holds no header", "check --header-row")
        if position is None:
            self.notes.append(f"{name} is empty")
            return
        row = rows[position]
        self.rows_above = position + options.has_header
        if not options.has_header:
            self.columns = tuple(f"c{number}" for number in range(1, len(row) + 1))
            return
        self.columns = self._named(name, row[: width(row)])
        refuse_repeats(name, self.columns)
        if not options.header_row and (titles := sum(1 for above in rows[:position] if width(above))):
            self.notes.append(
                f"{name}: passed over {counted(titles, 'row')} above the header in row {position + 1}"
            )

    def _named(self, name: str, cells: Row) -> tuple[str, ...]:
        if sum(not cell.strip(SPACES) for cell in cells) < 2:
            return tuple(cells)
        self.notes.append(f"{name}: columns with no name are called by their number, as in `c1`")
        return tuple(cell if cell.strip(SPACES) else f"c{n}" for n, cell in enumerate(cells, 1))


def refuse_repeats(name: str, columns: Sequence[str]) -> None:
    first: dict[str, int] = {}
    for number, column in enumerate(columns, 1):
        if first.setdefault(column, number) != number:
            message = f"{name}: columns {first[column]} and {number} have the same name, `{column}`"
            raise FileError(message, "rename one of them in the header")


def matching_columns(names: Iterable[str], columns: Sequence[str]) -> dict[str, list[str]]:
    """For each name, the columns that it could stand for. An exact match wins, and takes its column."""
    wanted, present = dict.fromkeys(names), set(columns)
    free: dict[str, list[str]] = {}
    for column in columns:
        if column not in wanted:
            free.setdefault(loose(column), []).append(column)
    return {name: [name] if name in present else free.pop(loose(name), []) for name in wanted}
