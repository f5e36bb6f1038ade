"""A starter rules file that fits an input. Where the data leaves a doubt, it says so and guesses nothing."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

from rulelang.diagnostics import printable
from rulelang.formatter import format_source
from rulelang.io import base
from rulelang.scaffold.layout import Layout
from rulelang.scaffold.survey import Survey
from rulelang.scaffold.type_inference import ColumnEvidence, settings_for
from rulelang.source import Source
from rulelang.syntax.words import text_literal, written_name
from rulelang.values.paths import Path
from rulelang.values.settings import Settings
from rulelang.wording import counted, loose

PLACE_FOR_RULES = "# Your rules go here: set, case, split, spawn, route.\n"


def _unpadded(columns: dict[Path, ColumnEvidence]) -> dict[Path, ColumnEvidence]:
    """A heading without its padding and line breaks finds the same column, unless another is like it."""
    alike = Counter(loose(path[0]) for path in columns)
    return {
        (" ".join(name.split()) if alike[loose(name)] == 1 else name,): column
        for (name, *_), column in columns.items()
    }


def _declarations(
    columns: Mapping[Path, ColumnEvidence],
    settings: Settings,
    optional: Collection[ColumnEvidence],
    holder: Path = (),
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
        elif type == "record" and (inner := list(_declarations(columns, settings, optional, path))):
            yield from inner
        else:
            yield (
                f"  {name}: {type}"
                + " optional" * (column in optional)
                + (f"  # {comment}" if comment else "")
            )


def _notes(survey: Survey) -> Iterator[str]:
    reader = survey.reader
    yield from reader.log.notes
    if survey.bad:
        yield f"{survey.name}: {counted(survey.bad, 'row')} cannot be read, and will go to errors"


def scaffold(title: str, files: Sequence[base.Source]) -> tuple[str, list[str]]:
    """The text of the rules, and notes on what was skipped. The files are read more than once."""
    layout = Layout(files)
    columns, surveys = layout.columns, layout.surveys
    if any(survey.reader.delimiter == ";" for survey in surveys):
        for column in columns.values():
            column.doubt_its_points()
    settings = settings_for(columns.values())
    headers = [survey.names for survey in surveys if survey.reader.columns]
    optional = {column for path, column in columns.items() if any(path[0] not in names for names in headers)}
    are_cells = all(survey.reader.cells for survey in surveys)
    declarations = list(_declarations(_unpadded(columns) if are_cells else columns, settings, optional))
    written = {"decimal": settings.decimal, "date order": settings.date_order, "currency": settings.currency}
    parts = [
        printable(f"# Rules for {title}"),
        "\n".join(map(printable, layout.block().split("\n"))),
        "\n".join(f"{setting} {text_literal(value)}" for setting, value in written.items() if value),
        "\n".join(["input {", *declarations, "}"]) if declarations else "",
        f"{PLACE_FOR_RULES}to output",
    ]
    notes = [*layout.notes, *(note for survey in surveys for note in _notes(survey))]
    return format_source(Source(title, "\n\n".join(filter(None, parts)))), notes
