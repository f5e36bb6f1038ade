"""The fault for a total row among the shares of a spawn, where it would take a share of its own.

The readers find a total that the file alone gives away. Here the rules add that a share has a receiver.
"""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from rulelang.checker import messages
from rulelang.checker.context import Context
from rulelang.formats.grid.skip_patterns import written
from rulelang.formats.grid.total_row import TOTAL_WORD
from rulelang.tables.sheet import Sheet, cell_text
from rulelang.values.numbers import EXACT, ZERO


def refuse_total_share(
    context: Context, sheet: Sheet, receivers: Sequence[int], shares: Sequence[Decimal | None]
) -> None:
    """`receivers` are the positions of the copied columns, and `shares` each row's weight or value."""
    if not receivers or sheet.delimiter is None or sheet.options.keeps_rest or None in shares:
        return
    cells = sheet.cells[receivers[0]]
    labels = {cell for cell in set(map(cell_text, cells)) if TOTAL_WORD.fullmatch(cell.rstrip(":"))}
    if not labels and None not in cells:
        return
    for position, reason in _totals([sheet.cells[at] for at in receivers], labels, shares):
        stated = [written(each) for each in sheet.options.skip or ()]
        mark = re.escape(sheet.delimiter).replace("\\\t", r"\t").replace("/", r"\/")
        before = f"(?:[^{mark}]*{mark}){{{receivers[0]}}}" if receivers[0] else ""
        own = f'/^{before}[ "]*{re.escape(cell_text(cells[position]))}[ "]*(?:{mark}|$)/'
        hint = (
            f"to leave such rows out, write `skip: {', '.join([*stated, own])}` in the table's block; "
            f"if it takes a share, write `skip: {', '.join([*stated, 'none'])}`"
        )
        cause = f"this row looks like a total, as {reason}"
        context.report(messages.AMBIGUOUS_TABLE, sheet.row_span(position), cause=cause, hint=hint)
        return


def _totals(
    receivers: Sequence[Sequence[Any]], labels: set[str], shares: Sequence[Any]
) -> Iterator[tuple[int, str]]:
    """The position of each row that looks like one, with why."""
    sums, named = [ZERO], 0  # of the shares above each row; how many rows with a receiver stand just above
    starts: set[Decimal] = set()  # the sums at which a run of two such rows or more began
    for position, (first, *others) in enumerate(zip(*receivers, strict=True)):
        if cell_text(first) in labels and len(shares) > 2:
            yield position, "it is named as one"
        elif first is None and all(cell is None for cell in others):
            if shares[position] and EXACT.subtract(sums[-1], shares[position]) in starts:
                yield position, "it names no receiver, and its share is the sum of those above it"
            starts, named = set(), 0
        elif (named := named + 1) > 1:
            starts.add(sums[-2])
        sums.append(EXACT.add(sums[-1], shares[position]))
