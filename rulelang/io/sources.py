"""The sources that a user names: files, folders and databases."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from rulelang.formats import format_named
from rulelang.formats.base import Format
from rulelang.formats.databases.address import address_of, is_url
from rulelang.formats.errors import FileError
from rulelang.formats.options import ReadOptions
from rulelang.formats.streams import STANDARD_STREAM
from rulelang.io.base import Source
from rulelang.io.databases.source import DatabaseSource
from rulelang.io.files.atomic_outputs import identity
from rulelang.io.files.inputs import InputFile, input_files
from rulelang.ir.statements import Program

NamedSource = InputFile | DatabaseSource

_Source = TypeVar("_Source", bound=Source)


def database_named(name: str, told: str | None, query: str | None) -> DatabaseSource | None:
    """None for a file, which `x.db` is too if --from tells its format. Raises FileError."""
    address = address_of(name)
    if address and (not told or address.part or is_url(name)):
        return DatabaseSource(address, query)
    if query is not None:
        raise FileError(f"--query is for a database, and {name} is none", "name a .db file or a URL")
    return None


def sources_named(
    name: str,
    options: ReadOptions,
    told: str | None,
    is_output: Callable[[str], bool],
    notes: list[str],
    query: str | None = None,
) -> list[NamedSource]:
    """A table or a query; or else as `input_files`."""
    database = database_named(name, told, query)
    return [database] if database else [*input_files(name, options, told, is_output, notes)]


def for_rules(sources: Iterable[_Source], *programs: Program) -> list[_Source | InputFile]:
    """The sources as these rules read them: a file as their `file` block says, and each named sheet apart."""
    found: list[_Source | InputFile] = []
    for source in _without_repeats_and_tables(list(sources), programs):
        found += source.for_rules(*programs).by_sheet() if isinstance(source, InputFile) else [source]
    return found


def _without_repeats_and_tables(
    sources: list[_Source], programs: Sequence[Program]
) -> list[_Source | InputFile]:
    """A file counts once, by whichever name it is reached, and a rule table among the inputs is none."""
    tables = {identity(path) for each in programs for path in each.table_files} - {None}
    kept: list[_Source | InputFile] = []
    seen, notes = set[object](), []
    for source in sources:
        if not isinstance(source, InputFile):
            kept.append(source)
            continue
        own = None if source.path == STANDARD_STREAM else identity(source.path)
        if own in tables and source.folder:
            notes.append(f"{source.path} is a rule table, and is not read as an input")
        elif own in tables and len(sources) > 1 and source.format.name != "xlsx":
            hint = "leave it out, or name its folder; to run the rules over the table, name it alone"
            raise FileError(
                f"{source.path} is a rule table of these rules, and stands among the inputs", hint
            )
        elif own and own in seen:
            notes.append(f"{source.path} is given twice, and is read once")
        else:
            seen.add(own)
            kept.append(source)
    if notes and not kept:
        raise FileError(f"there is no input: {notes[0]}", "to read it all the same, name the file itself")
    at = next((at for at, each in enumerate(kept) if isinstance(each, InputFile)), 0)
    if notes and isinstance(first := kept[at], InputFile):
        kept[at] = replace(first, notes=(*first.notes, *notes))
    return kept


def usual_format(source: Source) -> Format:
    """The format of the outputs if none is named. JSON keeps a database's types, and its empty text."""
    return source.format if isinstance(source, InputFile) else format_named("jsonl")
