"""A comparison as plain data: what `diff --format json` prints, and what its text is written from."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from rulelang.analysis.diff import RulesDiff, Side, respelled
from rulelang.analysis.diff.changes import DiffExample
from rulelang.analysis.phrases import NOTHING
from rulelang.ir.statements import ERRORS_PORT
from rulelang.values.numbers import EXACT, ZERO
from rulelang.values.paths import Path
from rulelang.values.types import ANY


def findings(comparison: RulesDiff) -> dict[str, Any]:
    changes, headings = comparison.changes, comparison.new.bound.headings

    def name(path: Path) -> str:
        return ".".join(map(str, (headings.get(path[0], path[0]), *path[1:])))

    def example(each: DiffExample) -> dict[str, Any]:
        sides = {"old": each.old, "new": each.new} | ({"error": each.cause} if each.cause else {})
        return {"row": each.row, "record": respelled(each.record, headings), **sides}

    ports = dict.fromkeys(
        (*comparison.old.program.ports, *comparison.new.program.ports, ERRORS_PORT, NOTHING)
    )
    made = {*_made_fields(comparison.old), *_made_fields(comparison.new)}
    moves = sorted(changes.moves.items(), key=lambda entry: -entry[1].count)
    fields = sorted(changes.fields.items(), key=lambda entry: -entry[1].count)
    return {
        "read": changes.read,
        "changed": changes.changed,
        "moves": [{"from": old, "to": new, "count": kind.count} for (old, new), kind in moves],
        "ports": [
            {"port": port, "old": changes.old_places[port], "new": changes.new_places[port]} for port in ports
        ],
        "fields": [{"field": name(path), "count": kind.count} for path, kind in fields],
        "totals": [
            {
                "field": name(path),
                "old": _tidy(total.old),
                "new": _tidy(total.new),
                "shift": _tidy(total.shift),
            }
            for path, total in changes.totals.items()
            if total.is_of_numbers and (path in changes.fields or name(path[:1]) in made)
        ],
        "columns": [each._asdict() for each in comparison.columns],
        "reordered": changes.reordered.count,
        "stops": changes.stops.count,
        "failing": changes.failing.count,
        "examples": [
            *(
                {"kind": "move", "from": old, "to": new, **example(each)}
                for (old, new), kind in moves
                for each in kind.examples
            ),
            *(
                {"kind": "field", "field": name(path), **example(each)}
                for path, kind in fields
                for each in kind.examples
            ),
            *({"kind": "reordered", **example(each)} for each in changes.reordered.examples),
            *({"kind": "stop", **example(each)} for each in changes.stops.examples),
            *({"kind": "failing", **example(each)} for each in changes.failing.examples),
        ],
    }


def _made_fields(side: Side) -> Iterator[str]:
    """The fields that the rules write. Nobody wants the total of an id that only passes through."""
    inputs = dict.fromkeys(side.bound.columns or (path[0] for path in side.program.reads), ANY)
    headings = side.bound.headings
    for columns in side.schemas.layout.columns(inputs).values():
        yield from (headings.get(name, name) for name, column in columns.items() if column.source is None)


def _tidy(total: Decimal) -> Decimal:
    """With no trailing zeros, as any computed number, but past their limits if need be."""
    return EXACT.add(EXACT.normalize(total), ZERO)
