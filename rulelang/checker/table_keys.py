"""Faults in the keys of a rule table: cells that would be compared as they stand, and cannot be meant so."""

import re
from collections.abc import Sequence
from typing import Any

from rulelang.checker import messages
from rulelang.checker.context import Context
from rulelang.checker.options import Options
from rulelang.checker.table_columns import TableColumn
from rulelang.ir.expressions import Expr
from rulelang.ir.hierarchies import hierarchy_of
from rulelang.tables.sheet import Sheet, cell_text
from rulelang.values.columns import Texts, types_in
from rulelang.values.text import nfc

_is_test = re.compile(
    r"(?:[<>≤≥]=?|=[<>]) ?[-+.0-9\"$€£].*|[<>]=? ?date ?\(.*|(?:!=|<>|≠|[<>]=|[≤≥]).+|[\[\](].*\.\..*[\[\])]"
    r"|\w*[0-9] ?\.\. ?\w*[0-9]|(?i:not) ?\(.*\)|[-–]|[\"“'].*[\"”'], ?[\"“'].*[\"”']"
).fullmatch
# A column with none of these has no such cell.
_SIGNS = ("*", "?", "<", ">", "≤", "≥", "≠", "..", "!=", "(", "\n-\n", "\n–\n", '\n"', "\n'", "\n“")


def refuse_tests_as_keys(context: Context, sheet: Sheet, column: TableColumn, options: Options) -> None:
    """Report the first key that looks like a pattern or a test, unless the block says that it is plain."""
    wildcards = options.word("wildcards") if "wildcards" in options.given else None
    if column.position is None or wildcards == "false":
        return
    cells = sheet.cells[column.position]
    texts = cells if types_in(cells) == {str} else list(map(cell_text, cells))
    whole = "\n{}\n".format(texts.lines if isinstance(texts, Texts) else "\n".join(texts))
    # One character is found much sooner than two.
    if not any(all(map(whole.__contains__, sign)) and sign in whole for sign in _SIGNS):
        return
    plain = "write `wildcards: false`" if not wildcards else "compare the column in a `where:`"
    for position, text in enumerate(texts):
        if ("*" in text or "?" in text) and wildcards:
            continue
        if "*" in text or "?" in text:
            what, fix = "a pattern", "to match with `*` and `?`, write `wildcards: true`"
        elif _is_test(text[:200]):
            what, fix = "a test", f"name `{column.name}` under `tests:` in place of `keys:`"
        else:
            continue
        span, hint = sheet.cell_span(column.position, position), f"{fix}; if it is plain text, {plain}"
        context.report(messages.LOOKS_LIKE, span, text=span.quoted(), what=what, hint=hint)
        return


def refuse_missing_items(
    context: Context, sheet: Sheet, column: int, cells: Sequence[Any], items: Expr, has_wildcards: bool
) -> None:
    """Report the keys of `COLUMN in LIST` that can be no item: patterns, and what a hierarchy lacks."""
    hierarchy = hierarchy_of(items)
    for position, text in enumerate(map(cell_text, cells) if hierarchy or has_wildcards else ()):
        if has_wildcards and ("*" in text or "?" in text):
            cause, hint = "a pattern cannot be looked up in a list", "give each item a row of its own"
            context.report(messages.BAD_CELL, sheet.cell_span(column, position), cause=cause, hint=hint)
        elif hierarchy and text and nfc(text) not in hierarchy.positions:
            context.report_missing_node(hierarchy, text, sheet.cell_span(column, position))
