"""The warning for a last row that is the sum of those above it."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from decimal import Decimal

from rulelang.formats.grid.header_search import Row
from rulelang.formats.read_log import DataWarning, ReadLog
from rulelang.values.errors import EvalError
from rulelang.values.numbers import EXACT, ZERO, read_number
from rulelang.values.settings import Settings
from rulelang.values.text import SPACES

# How many of the last rows decide whether the whole input is added up.
TAIL_ROWS = 8
_ROWS_BETWEEN_CHECKS = 500

_says_total = re.compile(
    r"(?i)\b(?:grand ?)?(?:tota+l\w?|totaux|summ?[ae]?|somme|gesamt\w*|razem|итого)\b|[合总]计|合計"
).search
_without_currency = re.compile(r"[$€£¥]").sub
_is_plain = re.compile(r"-?[0-9]{1,18}(?:\.[0-9]{1,2})?").fullmatch


def _amount(cell: str, decimal: str | None) -> Decimal | None:
    if decimal != "," and _is_plain(cell):
        return Decimal(cell)
    for mark in decimal or ".,":
        with suppress(EvalError):
            return read_number(_without_currency("", cell), Settings(decimal=mark))
    return None


def _stands_out(last: Row, above: Sequence[Row]) -> bool:
    """Whether a row is labelled as a total, or lacks what all the rows above it have."""
    for at, cell in enumerate(last):
        cells = [row[at].strip(SPACES) for row in above]
        if _says_total(cell) or (all(cells) and not cell.strip(SPACES)):
            return True
        if all(each[:1].isdigit() for each in cells) and not re.search("[0-9]", cell):
            return True
    return False


def _outweighs(at: int, total: Decimal, above: Sequence[Row], decimal: str | None) -> bool:
    size = ZERO
    for row in above:
        if (size := EXACT.add(size, (_amount(row[at], decimal) or ZERO).copy_abs())) > total.copy_abs():
            return False
    return len(above) > 2


def _summed_column(
    totals: dict[int, Decimal], rows: Iterable[Row], is_labelled: bool, decimal: str | None
) -> int | None:
    """The first column that adds up to its total. The last row is among `rows`, so that is twice it."""
    wanted = {at: EXACT.add(total, total) for at, total in totals.items()}
    sums, terms, mixed = dict.fromkeys(totals, ZERO), dict.fromkeys(totals, 0), set[int]()
    for number, row in enumerate(rows, 1):
        for at, total in wanted.items():
            if amount := _amount(row[at], decimal):
                sums[at], terms[at] = EXACT.add(sums[at], amount), terms[at] + 1
                if amount.is_signed() != total.is_signed():
                    mixed.add(at)
        if number % _ROWS_BETWEEN_CHECKS == 0 and not is_labelled:
            # A column of one sign that has passed its total is taken not to come back to it.
            wanted = {at: n for at, n in wanted.items() if at in mixed or sums[at].copy_abs() <= n.copy_abs()}
            if not wanted:
                break
    return next((at for at, total in wanted.items() if terms[at] > 2 and sums[at] == total), None)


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


def _escaped(text: str) -> str:
    return re.sub(r"[][\\/.^$*+?{}()|]", r"\\\g<0>", text).replace("\t", r"\t").replace("\n", r"\n")


def check_total_row(
    log: ReadLog,
    columns: Sequence[str],
    tail: Sequence[Row],
    every_row: Callable[[], Iterable[Row]],
    decimal: str | None,
    last_text: str,
    delimiter: str,
) -> None:
    """Warn of a total. `tail` holds the last records. `every_row` reads all again, if the last is suspect."""
    if len(tail) < 3:
        return
    *above, last = tail
    totals = {at: total for at, cell in enumerate(last) if (total := _amount(cell, decimal))}
    if totals and not _stands_out(last, above):
        totals = {at: total for at, total in totals.items() if _outweighs(at, total, above, decimal)}
    column = _summed_column(totals, every_row(), any(map(_says_total, last)), decimal) if totals else None
    if column is not None:
        skip = skip_pattern(last_text, delimiter)
        problem = (
            f"the last row is counted as a record, but its `{columns[column]}` is the sum of those above"
        )
        hint = f"to leave it out, write `file {{ skip: {skip} }}` or pass --skip; "
        hint += "if it is a record, write `skip: none`"
        log.warn(DataWarning("total-row", f"{log.name}: {problem}", hint, ("skip", skip)))
