"""The data as the page shows it. Every value is text."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace

from rulelang.checker import check
from rulelang.checker.files import beside
from rulelang.checker.options import FILE
from rulelang.diagnostics import Refused
from rulelang.formats.errors import FileError
from rulelang.formats.options import ReadOptions
from rulelang.ide.forms import conditions
from rulelang.ide.forms.cards import Card
from rulelang.ide.forms.document import Document
from rulelang.ide.forms.names import label_of
from rulelang.ide.forms.option_forms import OPTION_FORMS
from rulelang.ide.forms.slots import form_text
from rulelang.ide.forms.values import Kind, Value
from rulelang.ir.statements import ERRORS_PORT
from rulelang.source import Source
from rulelang.syntax import nodes
from rulelang.syntax.words import written_name
from rulelang.tables.sheet import Sheet
from rulelang.ui.evaluation import DISCARDED, INPUT, Evaluation
from rulelang.ui.replies import ColumnCounts, Extent, Overview, Page
from rulelang.values.convert import reader
from rulelang.values.errors import EvalError
from rulelang.values.json_text import error_text, to_text
from rulelang.values.numbers import tidy
from rulelang.values.paths import found_at
from rulelang.values.types import BOOLEAN, NUMBER
from rulelang.wording import cut

PAGE = 50
_MOST_COLUMNS = 200
_MOST_VALUES = 50
_LONGEST_CELL = 300
_THE_REST = "the rest"


def _cell(value: Any) -> str | None:
    return None if value is None else _shortened(to_text(value))


def _shortened(text: str) -> str:
    return (
        text
        if len(text) <= _LONGEST_CELL
        else f"{cut(text, _LONGEST_CELL)} ({len(text):,} characters in all)"
    )


def _page_at(start: int, size: int) -> int:
    """The last page stands in for one that is no longer there."""
    return max(min(start, (size - 1) // PAGE * PAGE), 0)


def extent(found: Evaluation) -> Extent:
    return {"read": len(found.results), "isWhole": found.run.is_whole, "files": len(found.run.inputs)}


def overview(found: Evaluation, types: dict[str, str]) -> Overview:
    sizes, flows = Counter[str](), Counter[tuple[str, str, str]]()
    sources = Counter[tuple[str, str, str]]()
    for (span, port), count in found.flows.items():
        card = found.rule_of(span)
        sizes[port] += count
        label = _flow_label(card, types) if card else span.place if span and span.text else _THE_REST
        is_unread = span is None and port == ERRORS_PORT
        if label == _THE_REST and len(found.flows) == 1:
            label = "every record"
        key = card.id if card else "", "rows that cannot be read" if is_unread else label, port
        flows[key] += count
        sources[key] += found.sources[span, port]
    order = {card.id: at for at, card in enumerate(found.document.cards)}
    ports = (*found.program.ports, ERRORS_PORT, DISCARDED)
    return {
        **extent(found),
        "counts": found.counts(),
        "splits": found.splits(),
        "flows": [
            {"card": id, "label": label, "port": port, "count": count, "sources": sources[id, label, port]}
            for (id, label, port), count in sorted(
                flows.items(), key=lambda each: order.get(each[0][0], len(order))
            )
        ],
        "ports": [(port, sizes[port]) for port in ports],
        "totals": [(name, len(records)) for name, records in found.totals.items()],
        "ensures": {
            card.id: each.lines if each.failed else []
            for each in found.verdicts
            if (card := found.rule_of(each.ensure.span))
        },
        "notes": [
            *failed_ensures(found),
            *dict.fromkeys(str(warning) for each in found.run.inputs for warning in each.warnings),
            *found.run.doubts(),
            *(
                f"{'.'.join(each.reconcile.field)}: {tidy(each.came)} in, {tidy(each.out)} out, "
                f"{tidy(each.discarded)} discarded, a difference of {tidy(each.difference)}"
                for each in found.run.ports.reconciliations
            ),
        ],
    }


def failed_ensures(found: Evaluation) -> list[str]:
    failed = (each.text for each in found.verdicts if each.failed)
    return [f"On {found.run.extent}, a run would fail and write nothing: {text}" for text in failed]


def _flow_label(card: Card, types: dict[str, str]) -> str:
    if card.is_else or card.form == "ending":
        return "otherwise" if card.is_else else _THE_REST
    if isinstance(card.node, nodes.Declaration):
        return f"{label_of(card.node.target.span.text)} cannot be read"
    if card.condition and card.form != "require":
        return cut(conditions.phrase(card.condition, types), 200)
    if card.condition:
        return cut(f"{card.title} {conditions.phrase(card.condition, types)}", 200)
    return cut(card.title, 80) or card.node.span.excerpt(80)


def records(found: Evaluation, table: str, start: int) -> Page:
    every = found.rows(table)
    start = _page_at(start, len(every))
    page = every[start : start + PAGE]
    columns = found.columns(table, page)
    labels = [label_of(written_name(str(name))) for name in columns]
    return {
        "size": len(every),
        "offset": start,
        "columns": labels[:_MOST_COLUMNS],
        "otherColumns": labels[_MOST_COLUMNS:],
        "rows": [
            {
                "number": result.number if result else None,
                "cells": [_cell(record.get(name)) for name in columns[:_MOST_COLUMNS]],
                "error": error_text(result.failed.fault) if result and result.failed else None,
            }
            for result, record in page
        ],
    }


def column_counts(found: Evaluation, table: str | None, path: tuple[str, ...]) -> ColumnCounts:
    """The commonest values of a field in a table; or with none, in the input or else in every port."""
    if table is None:
        is_input = any(path[0] in result.record for result in found.results)
        rows = (
            found.rows(INPUT)
            if is_input
            else [row for port in found.program.ports for row in found.rows(port)]
        )
    else:
        rows = found.rows(table)
    values = (found_at(record, path) for _, record in rows)
    strips = all(each.cells for each in found.run.samples)
    counts = Counter(
        None if value is None else (to_text(value).strip() or None) if strips else to_text(value)
        for value in values
    )
    commonest = counts.most_common(_MOST_VALUES)
    short = [(value, count) for value, count in commonest if len(value or "") <= _LONGEST_CELL]
    return {
        "size": len(rows),
        "distinct": len(counts),
        "values": short,
        "literals": [_literal(value, path, found) for value, _ in short],
        "long": [
            (_shortened(value or ""), count) for value, count in commonest if (value, count) not in short
        ],
    }


def _literal(text: str | None, path: tuple[str, ...], found: Evaluation) -> Value:
    """The value with which a condition finds a cell: rules spell a number or a date in only one way."""
    settings = found.program.settings
    field = next((each for each in found.program.declared or () if each.path == path), None)
    if text is not None and field and field.type.kind in ("number", "boolean", "date", "moment"):
        with suppress(EvalError):
            value = reader(field.type, settings, field.formats, found.now)(text)
            kind: Kind = "number" if field.type == NUMBER else "boolean" if field.type == BOOLEAN else "text"
            return Value("null") if value is None else Value(kind, to_text(value))
    return Value("null") if text is None else Value("text", text)


def table_bytes(document: Document, written: str) -> tuple[str, bytes]:
    """The name and the content of a table that the rules name so."""
    name = beside(document.source.name, written)
    try:
        return name, document.files.read_table(name)
    except (OSError, ValueError) as error:
        raise Refused(f"cannot read {name}: {error}") from None


def _read_options(options: Mapping[str, Any], document: Document) -> ReadOptions:
    """Those of a table's options that a `file` block has too. Raises RulesError."""
    lines = [
        form_text(OPTION_FORMS[name], {"value": to_builtins(value)}, document.names({}), {})
        for name, value in options.items()
        if name in OPTION_FORMS and name.removesuffix(":") in FILE and value
    ]
    found = check(Source("", "\n".join(["file {", *lines, "}"]))).sound().file or ReadOptions()
    return replace(found, keeps_rest=True)


def rule_table(
    document: Document,
    written: str,
    card: Card | None,
    found: Evaluation | None,
    start: int,
    only_hits: bool,
    drafted: Mapping[str, Any],
) -> Page:
    """A page of the rows of a table, with their hits. A draft has no `card` yet, and brings its options."""
    own = [each for each in card.inner.cards if each.form in OPTION_FORMS] if card and card.inner else []
    options = {
        **{f"{name}:": each for name, each in drafted.items()},
        **{c.form: c.values.get("value") for c in own},
    }
    wanted = [options[name] for name in ("value:", "formula:", "weight:") if name in options]
    table = Sheet(*table_bytes(document, written), _read_options(options, document), wanted)
    columns = table.columns[:_MOST_COLUMNS]
    with suppress(FileError):  # the check of the rules reports it, and the columns can be chosen meanwhile
        table.read(range(len(columns)))
    hits = found.table_hits(card) if found and card else {}
    shown = [at for at, line in enumerate(table.lines) if hits.get(line) or not only_hits]
    start = _page_at(start, len(shown))
    return {
        "size": len(shown),
        "offset": start,
        "columns": columns,
        "otherColumns": table.columns[_MOST_COLUMNS:],
        "rows": [
            {
                "number": table.lines[at],
                "cells": [_cell(table.cells[column][at]) for column in range(len(columns))],
                "hits": hits.get(table.lines[at]),
            }
            for at in shown[start : start + PAGE]
        ],
        "misses": found.misses(card) if found and card else None,
    }
