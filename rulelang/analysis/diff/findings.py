"""A comparison as plain data: what `diff --format json` prints, and what its text is written from."""

from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import Any

from rulelang.analysis.diff import RulesDiff, Side, respelled
from rulelang.analysis.diff.changes import DiffExample
from rulelang.analysis.diff.groups import GroupedShifts
from rulelang.analysis.diff.table_rows import table_changes
from rulelang.analysis.diff.totals import SumShift
from rulelang.analysis.phrases import NOTHING
from rulelang.ir.statements import ERRORS_PORT
from rulelang.values.numbers import tidy
from rulelang.values.paths import Path
from rulelang.values.types import ANY
from rulelang.wording import loose


def findings(comparison: RulesDiff) -> dict[str, Any]:
    changes, headings = comparison.changes, comparison.new.bound.headings

    def name(path: Path) -> str:
        return ".".join(map(str, (headings.get(path[0], path[0]), *path[1:])))

    def example(each: DiffExample) -> dict[str, Any]:
        sides = {"old": each.old, "new": each.new} | ({"error": each.cause} if each.cause else {})
        file = {"file": each.file or comparison.new.inputs[0].name} if len(comparison.new.inputs) > 1 else {}
        return {**file, "row": each.row, "record": respelled(each.record, headings), **sides}

    ports = dict.fromkeys(
        (*comparison.old.program.ports, *comparison.new.program.ports, ERRORS_PORT, NOTHING)
    )
    made = {*_made_fields(comparison.old), *_made_fields(comparison.new)}
    moves = sorted(changes.moves.items(), key=lambda entry: -entry[1].count)
    fields = sorted(changes.fields.items(), key=lambda entry: -entry[1].count)
    declared = [
        field.path[0] for field in comparison.new.program.declared or () if field.type.kind == "number"
    ]
    summed = {*(path[0] for path in changes.fields), *made, *declared}
    return {
        "read": changes.read,
        "changed": changes.changed,
        "moves": [{"from": old, "to": new, "count": kind.count} for (old, new), kind in moves],
        "ports": [
            {"port": port, "old": changes.old_places[port], "new": changes.new_places[port]} for port in ports
        ],
        "fields": [{"field": name(path), "count": kind.count} for path, kind in fields],
        "totals": [
            {"field": name(path), **_sums(total)}
            for path, total in changes.totals.items()
            if total.is_of_numbers and (path in changes.fields or name(path[:1]) in made)
        ],
        **({"groups": [each._asdict() for each in comparison.groups]} if comparison.groups else {}),
        **({"ensures": [each._asdict() for each in comparison.ensures]} if comparison.ensures else {}),
        **(
            {"tables": tables}
            if (tables := table_changes(comparison.old.tables, comparison.new.tables))
            else {}
        ),
        **({"by": _shifts_by(comparison.shifts, summed, name)} if comparison.shifts else {}),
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


def _sums(total: SumShift) -> dict[str, Any]:
    return {"old": tidy(total.old), "new": tidy(total.new), "shift": tidy(total.shift)}


def _made_fields(side: Side) -> Iterator[str]:
    """The fields that the rules write. Nobody wants the total of an id that only passes through."""
    inputs = dict.fromkeys(side.bound.columns or (path[0] for path in side.program.reads), ANY)
    headings = side.bound.headings
    for columns in side.schemas.layout.columns(inputs).values():
        yield from (headings.get(name, name) for name, column in columns.items() if column.source is None)


def _shifts_by(shifts: GroupedShifts, summed: set[str], name: Callable[[Path], str]) -> list[dict[str, Any]]:
    rows = [
        {"group": group, "field": name((field,)), **_sums(total)}
        for group, sums in shifts.groups.items()
        for field, total in sums.items()
        if total.shift and total.is_of_numbers and field in summed and loose(field) != loose(shifts.by)
    ]
    return sorted(rows, key=itemgetter("field"))
