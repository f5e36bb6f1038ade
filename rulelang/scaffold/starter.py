"""A starter rules file that fits an input. Where the data leaves a doubt, it says so and guesses nothing."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from rulelang.diagnostics import printable
from rulelang.formats.common.base import BadRecord, Reader
from rulelang.formatter import format_source
from rulelang.runtime.binding import without_error_fields
from rulelang.scaffold.type_inference import ColumnEvidence, settings_for
from rulelang.source import Source
from rulelang.syntax.words import text_literal, written_name
from rulelang.values.convert import from_python
from rulelang.values.errors import EvalError
from rulelang.values.paths import Path, Record
from rulelang.values.settings import Settings
from rulelang.wording import counted, loose

_DEEPEST = 4
_MOST_FIELDS = 2_000

_is_figure = re.compile(r"[-+]?[0-9][-0-9.,/: ]*").fullmatch
_is_year = re.compile(r"(?:19|20)[0-9]{2}(?:[-/][0-9]{1,2})?").fullmatch


def _gather(columns: dict[Path, ColumnEvidence], record: Record, holder: Path, cells: bool) -> None:
    for name, raw in record.items():
        path = (*holder, name)
        if path not in columns and len(columns) >= _MOST_FIELDS:
            continue
        column = columns.get(path) or columns.setdefault(path, ColumnEvidence(cells))
        try:
            column.add(value := from_python(raw))
        except EvalError:
            column.kinds.add("unreadable")
            continue
        if isinstance(value, dict) and len(path) < _DEEPEST:
            _gather(columns, value, path, cells)


def _unpadded(columns: dict[Path, ColumnEvidence]) -> dict[Path, ColumnEvidence]:
    """A heading without its padding and line breaks finds the same column, unless another is like it."""
    alike = Counter(loose(path[0]) for path in columns)
    return {
        (" ".join(name.split()) if alike[loose(name)] == 1 else name,): column
        for (name, *_), column in columns.items()
    }


def _declarations(
    columns: Mapping[Path, ColumnEvidence], settings: Settings, holder: Path = ()
) -> Iterator[str]:
    for path, column in columns.items():
        if path[:-1] != holder or not path[-1]:
            continue
        name = ".".join(map(written_name, path))
        type, comment = column.declared(settings)
        if printable(name) != name:
            yield f"  # {printable(name)} has a control character in its name"
        elif "unreadable" in column.kinds:
            yield f"  # {name} holds a number that is past the limits"
        elif type == "record" and (inner := list(_declarations(columns, settings, path))):
            yield from inner
        else:
            yield f"  {name}: {type}" + (f"  # {comment}" if comment else "")


def _notes(name: str, reader: Reader, bad: int) -> Iterator[str]:
    yield from reader.log.notes
    figures = [heading for heading in reader.columns or () if _is_figure(heading) and not _is_year(heading)]
    if reader.cells and figures:
        yield f"{name}: the header holds `{figures[0]}`; if that row is a record, pass --no-header"
    if bad:
        yield f"{name}: {counted(bad, 'row')} cannot be read, and will go to errors"


def scaffold(name: str, reader: Reader, flags: str) -> tuple[str, list[str]]:
    """The text of the rules, and notes on what was passed over. `flags` say how the input is saved."""
    columns: dict[Path, ColumnEvidence] = {}
    header = without_error_fields(dict.fromkeys(reader.columns or ()))
    assert not isinstance(header, BadRecord)
    _gather(columns, header, (), reader.cells)
    bad = 0
    for batch in reader.batches(reader.columns or ()):
        for record in batch.records():
            record = record if isinstance(record, BadRecord) else without_error_fields(record)
            if isinstance(record, BadRecord):
                bad += 1
            else:
                _gather(columns, record, (), reader.cells)
    settings = settings_for(columns.values())
    written = {"decimal": settings.decimal, "date order": settings.date_order, "currency": settings.currency}
    declarations = list(_declarations(_unpadded(columns) if reader.cells else columns, settings))
    parts = [
        printable(f"# Rules for {name}" + (f", to run with {flags}" if flags else "")),
        "\n".join(f"{setting} {text_literal(value)}" for setting, value in written.items() if value),
        "\n".join(["input {", *declarations, "}"]) if declarations else "",
        "# Your rules go here: set, case, split, spawn, route.\nto output",
    ]
    return format_source(Source(name, "\n\n".join(filter(None, parts)))), list(_notes(name, reader, bad))
