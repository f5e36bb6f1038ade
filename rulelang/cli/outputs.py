"""The destination that the flags of `run` name."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

import click
from msgspec import Struct

from rulelang.cli.options import Flags
from rulelang.formats.base import Escaping, Format
from rulelang.formats.databases.address import Address, address_of, is_url
from rulelang.formats.errors import FileError
from rulelang.io.base import Destination
from rulelang.io.databases.destination import DatabaseDestination, IfExists
from rulelang.io.files.destination import FileDestination, WriteOptions
from rulelang.io.files.targets import choose_targets
from rulelang.runtime.compiled import CompiledRules

NOTHING_WRITTEN = "no file was written or changed"

_SQLITE_START = b"SQLite format 3\0"
_ESCAPING: dict[bool | None, Escaping] = {None: "live", True: "all", False: "none"}


class Outputs(Struct, frozen=True):
    """A destination, with what the command says of it."""

    destination: Destination
    places: Mapping[str, str]  # the file or the table of each port that has one
    paths: Sequence[str]  # all that is written, with `-` for standard output
    unchanged: str | None  # the note for a run that fails, if that leaves all as it was


def choose_outputs(
    compiled: CompiledRules, flags: Flags, usual_format: Format, on_wait: Callable[[str], None]
) -> Outputs:
    """`on_wait` hears of an output that another run holds. Raises FileError."""
    if flags["append"] and flags["replace"]:
        raise click.UsageError("--append and --replace cannot both be given")
    if flags["errors"] and address_of(flags["errors"]):
        raise click.UsageError("--errors takes a file; a database after -o gets the table `errors`")
    address = address_of(output := flags["output"] or "")
    _refuse_database(flags["summary"], "give the summary another name")
    if address and (not flags["to"] or address.part or is_url(output)):  # --to makes `x.db` a plain file
        return _tables(compiled, flags, address, on_wait)
    _refuse_database(output, "leave out --to to write tables into it, or choose another name")
    program = compiled.program
    targets = choose_targets(program, output, flags["to"], flags["errors"], usual_format, flags["sheets"])
    written = WriteOptions(
        bool(flags["summary"]), _ESCAPING[flags["escape_formulas"]], flags["flatten"], flags["append"]
    )
    return Outputs(
        FileDestination(program, compiled.files.read_so_far, targets, written, on_wait),
        targets.files,
        [each.path for _, each in targets.outputs] + ([targets.errors.path] if targets.errors else []),
        NOTHING_WRITTEN if targets.files and not targets.is_stream else None,
    )


def _refuse_database(path: str | None, hint: str) -> None:
    """A file in the place of a database would take all its tables with it."""
    if path and address_of(path) and os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            if file.read(len(_SQLITE_START)) == _SQLITE_START:
                raise FileError(f"writing {path} as a plain file would overwrite a database", hint)


def _tables(
    compiled: CompiledRules, flags: Flags, address: Address, on_wait: Callable[[str], None]
) -> Outputs:
    if other := next((name for name in ("to", "errors", "sheets", "flatten") if flags[name]), None):
        raise click.UsageError(f"--{other} is for files; a database gets a table for each port, and `errors`")
    if_exists: IfExists = "append" if flags["append"] else "replace" if flags["replace"] else "refuse"
    tables = DatabaseDestination(
        address, compiled.program, compiled.files.database_tables, if_exists, on_wait
    )
    return Outputs(tables, tables.places, [address.database], "no table was written or changed")
