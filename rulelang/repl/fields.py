"""The fields that the next statement would find, as a table."""

from collections.abc import Iterator

from rulelang.analysis.sample import paths_in
from rulelang.diagnostics import Styled, printable
from rulelang.formats.flatten import leaves
from rulelang.interpreter.binder import headings_of
from rulelang.repl import reports
from rulelang.repl.completion import cursor_in
from rulelang.repl.session import Session
from rulelang.repl.tables import EMPTY, cell, grid, shown_type
from rulelang.syntax.words import written_name
from rulelang.values.paths import Path, found_at
from rulelang.values.types import ANY, Type
from rulelang.wording import counted

_BRIEF = 12


def field_lines(session: Session, briefly: bool = False) -> Iterator[list[Styled]]:
    run = session.sample_run(session.working.onward, session.current)
    result = next(iter(run))
    record = next(iter(reports.onward(result)), result.record)
    headings = {**run.inputs[0].headings, **headings_of(next(run.records()))}
    names = {heading: name for name, heading in headings.items()}
    at_hand = session.current.type if briefly else session.fields_type
    data = Type("record", fields=tuple((names.get(name, name), type) for name, type in at_hand.fields))
    cursor = cursor_in(session, "", 0, as_expression=True)
    scope = cursor.scope(cursor.finished("NAME"), cursor.start, data)
    visible = Type("record", fields=tuple((name, state.type) for name, state in scope.fields.items()))
    types = dict(paths_in(visible))

    # The record's own order first, and then what it lacks.
    held = [
        next((path[:n] for n in range(len(path)) if path[:n] in types), path) for path, _ in leaves(record)
    ]
    paths = list(dict.fromkeys([*held, *types]))
    shown = paths[:_BRIEF] if briefly else paths
    rows = [
        [
            _name(path),
            _type(types.get(path), found_at(record, path), scope.open),
            cell(found_at(record, path)) if session.records else EMPTY,
        ]
        for path in shown
    ]
    if rows:
        yield from grid(
            ["field", "type", session.record_name if session.records else ""],
            rows,
            session.screen.width,
            numbers_right=False,
        )
    if len(shown) < len(paths):
        yield [("frame", f"  and {counted(len(paths) - len(shown), 'more field')}: see `:fields`")]
    if result.failed and session.records:
        failures = reports.Failures()
        failures.add(result.failed)
        yield from failures.lines()


def _name(path: Path) -> Styled:
    return "", printable(".".join(map(written_name, path)))


def _type(type: Type | None, value: object, is_open: bool) -> Styled:
    return ("frame", "not declared") if type is None and not is_open else ("", shown_type(type or ANY, value))
