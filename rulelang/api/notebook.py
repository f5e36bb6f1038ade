"""A result as a notebook shows it: the counts, and the first records."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

from rulelang.diagnostics import printable
from rulelang.wording import counted, cut

SHOWN_RECORDS = 5
_MOST_OUTPUTS = 20
_MOST_COLUMNS = 12
_CELL_WIDTH = 40


def counts_text(summary: Mapping[str, Any]) -> str:
    return (
        f"{counted(summary['read'], 'record')} read: {summary['delivered']:,} delivered, "
        f"{summary['discarded']:,} discarded, {counted(summary['errors'], 'error')}"
    )


def as_html(summary: Mapping[str, Any], sizes: Mapping[str, int], first: Sequence[Mapping[Any, Any]]) -> str:
    """`sizes` are those of the outputs."""
    counts = [(name, f"{size:,}") for name, size in sizes.items()]
    if len(counts) > _MOST_OUTPUTS:
        counts[_MOST_OUTPUTS - 1 : -1] = [("…", "")]
    names = list({name: None for record in first for name in record})
    more = ["…"] * (len(names) > _MOST_COLUMNS)
    rows = [[*(record.get(name) for name in names[:_MOST_COLUMNS]), *more] for record in first]
    records = "<p>The first records of <code>frame()</code>:</p>" + _table(
        [*names[:_MOST_COLUMNS], *more], rows
    )
    # Without these classes, a notebook takes the text between two dollar signs for mathematics.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{counts_text(summary)}</p>'
        f"{_table(['port', 'records'], counts)}{records if first else ''}</div>"
    )


def _table(headings: Iterable[Any], rows: Iterable[Iterable[Any]]) -> str:
    def row(tag: str, cells: Iterable[Any]) -> str:
        texts = ("" if cell is None else escape(printable(cut(str(cell), _CELL_WIDTH))) for cell in cells)
        return f"<tr>{''.join(f'<{tag}>{text}</{tag}>' for text in texts)}</tr>"

    body = "".join(row("td", cells) for cells in rows)
    return f"<table><thead>{row('th', headings)}</thead><tbody>{body}</tbody></table>"
