"""The sources that a user names: files, folders and databases."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from rulelang.formats import format_named
from rulelang.formats.base import Format
from rulelang.formats.databases.address import address_of, is_url
from rulelang.formats.errors import FileError
from rulelang.formats.options import ReadOptions
from rulelang.io.base import Source
from rulelang.io.databases.source import DatabaseSource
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
    for source in sources:
        found += source.for_rules(*programs).by_sheet() if isinstance(source, InputFile) else [source]
    return found


def usual_format(source: Source) -> Format:
    """The format of the outputs if none is named. JSON keeps a database's types, and its empty text."""
    return source.format if isinstance(source, InputFile) else format_named("jsonl")
