"""The names of a table's columns, and the matching of the rules' names to them."""

from collections import Counter
from collections.abc import Iterable, Sequence

from rulelang.formats.errors import FileError
from rulelang.formats.grid.kinds import Row, width
from rulelang.formats.options import ReadOptions
from rulelang.formats.read_log import ReadLog
from rulelang.values.text import SPACES
from rulelang.wording import counted, loose


class Header:
    """The columns of a table, and how many of its rows come before the first record.

    `rows` are the first ones, where those that `skip` matches are blank. A row of a sheet has no end,
    so with `is_open_ended` any cell below the header makes a column. `least` is the width of later rows.
    """

    def __init__(
        self,
        log: ReadLog,
        rows: Sequence[Row],
        position: int | None,
        options: ReadOptions,
        is_open_ended: bool = False,
        least: int = 0,
    ) -> None:
        self.columns: tuple[str, ...] = ()
        self.labels: dict[str, str] = {}
        self.rows_above = len(rows)
        name = log.name
        is_empty = not rows and options.header_row == 1  # as an output with no columns is
        if options.header_row and not is_empty and (position is None or not width(rows[position])):
            raise FileError(
                f"{name}: row {options.header_row} holds no header", "check `header:` or --header-row"
            )
        if position is None:
            log.notes.append(f"{name} is empty")
            return
        row, widest = rows[position], max(map(width, rows[position:]))
        self.rows_above = position + options.has_header
        if options.has_header:
            fitting = [below for below in rows[position:] if is_open_ended or width(below) <= len(row)]
            count = max(least, *map(width, fitting))
            self._name(log, [*row[:count], *[""] * (count - len(row))])
        else:
            self.columns = tuple(
                f"c{n + 1}" for n in range(max(widest, least) if is_open_ended else len(row))
            )
        titles = sum(1 for above in rows[:position] if width(above))
        log.skipped += titles
        if titles and not options.header_row:
            first = "the header" if options.has_header else "the first record"
            log.notes.append(f"{name}: skipped {counted(titles, 'row')} above {first} in row {position + 1}")

    def _name(self, log: ReadLog, cells: Row) -> None:
        names, taken = list(cells), set(cells)
        blank = [at for at, cell in enumerate(cells) if not cell.strip(SPACES)]
        for at in blank:
            names[at] = _free(f"c{at + 1}", taken)
        if blank:
            log.notes.append(
                f"{log.name}: a column with no name is called by its number, as in `{names[blank[0]]}`"
            )
        self.columns, self.labels = without_repeats(names)
        if len(blank) == 1:
            self.labels[names[blank[0]]] = cells[blank[0]]


def _free(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_"
    return name


def without_repeats(headings: Sequence[str]) -> tuple[tuple[str, ...], dict[str, str]]:
    """A name for each column, with repeated ones numbered; and the heading of each of those."""
    counts, numbers, taken = Counter(headings), Counter[str](), set(headings)
    names, labels = [], {}
    for heading in headings:
        numbers[heading] += 1
        names.append(
            heading if counts[heading] == 1 else _free(f"{heading.strip(SPACES)} ({numbers[heading]})", taken)
        )
        taken.add(names[-1])
        if counts[heading] > 1:
            labels[names[-1]] = heading
    return tuple(names), labels


def refuse_repeats(name: str, columns: Sequence[str]) -> None:
    first: dict[str, int] = {}
    for number, column in enumerate(columns, 1):
        if first.setdefault(column, number) != number:
            message = f"{name}: columns {first[column]} and {number} have the same name, `{column}`"
            raise FileError(message, "rename one of them")


def matching_columns(names: Iterable[str], columns: Sequence[str]) -> dict[str, list[str]]:
    """For each name, the columns that it could stand for. An exact match wins, and takes its column."""
    wanted, present = dict.fromkeys(names), set(columns)
    free: dict[str, list[str]] = {}
    for column in columns:
        if column not in wanted:
            free.setdefault(loose(column), []).append(column)
    return {name: [name] if name in present else free.pop(loose(name), []) for name in wanted}
