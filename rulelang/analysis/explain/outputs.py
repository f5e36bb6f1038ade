"""The output records of an explanation, each shown as its differences from the input record."""

from collections.abc import Sequence

from rulelang.analysis.phrases import Line, name_text, table, value_text
from rulelang.diagnostics import Styled
from rulelang.values.json_text import to_json
from rulelang.values.paths import Record
from rulelang.wording import counted, joined

VALUE_WIDTH = 90

_CELL_WIDTH = 30
_MOST_PORTS = 12
_MOST_RECORDS = 12
_MOST_COLUMNS = 8
_MOST_NAMES = 20


def output_lines(original: Record, outputs: Sequence[tuple[str, Record]]) -> list[Line]:
    by_port: dict[str, list[Record]] = {}
    for port, fields in outputs:
        by_port.setdefault(port, []).append(fields)
    lines: list[Line] = []
    for port, records in list(by_port.items())[:_MOST_PORTS]:
        subject = "It" if len(outputs) == 1 else counted(len(records), "record")
        lines += _port_lines(f"{subject} come{'s' * (len(records) == 1)} out in {port}", original, records)
    if len(by_port) > _MOST_PORTS:
        lines.append([("", f"and others in {counted(len(by_port) - _MOST_PORTS, 'more port')}")])
    return lines


def _port_lines(title: str, original: Record, records: list[Record]) -> list[Line]:
    shown, first = records[:_MOST_RECORDS], records[0]
    changed = [name for name in first if any(_differs(original, record, name) for record in shown)]
    gone = [name for name in original if name not in first]
    ending = ", with" if changed else "" if gone else ", unchanged"
    lines: list[Line] = [[("message", title), ("", ending)]]
    if len(records) == 1:
        lines += table(
            [[("", name_text(name)), ("", value_text(first[name], VALUE_WIDTH))] for name in changed]
        )
    elif columns := changed[:_MOST_COLUMNS]:
        heading: list[Styled] = [("frame", name_text(name)) for name in columns]
        lines += table(
            [heading, *([("", value_text(r[name], _CELL_WIDTH)) for name in columns] for r in shown)]
        )
        if len(records) > len(shown):
            lines.append([("", f"  and {counted(len(records) - len(shown), 'more record')}")])
        if others := changed[_MOST_COLUMNS:]:
            lines.append([("", f"  also with {_names(others)}")])
    return [*lines, [("", f"  without {_names(gone)}")]] if gone else lines


def _differs(original: Record, record: Record, name: str) -> bool:
    return name not in original or to_json(record[name]) != to_json(original[name])


def _names(names: list[str]) -> str:
    more = [f"{len(names) - _MOST_NAMES:,} more"] * (len(names) > _MOST_NAMES)
    return joined([*map(name_text, names[:_MOST_NAMES]), *more], "and")
