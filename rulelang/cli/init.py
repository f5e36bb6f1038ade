"""`rulelang init`."""

import os
import shutil
import tempfile
from contextlib import closing
from typing import Any

import click
from msgspec.structs import replace

from rulelang.cli import options, terminal
from rulelang.formats.databases.address import without_passwords
from rulelang.formats.streams import STANDARD_STREAM, STDIN_NAME, Stream
from rulelang.io.files.inputs import InputFile
from rulelang.io.sources import NamedSource, sources_named
from rulelang.scaffold.starter import scaffold
from rulelang.wording import joined


@click.command("init", epilog=options.example("rulelang init orders.csv > orders.rules"))
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@options.input_flags
def command(inputs: tuple[str, ...], **flags: Any) -> None:
    """Print a starter rules file that fits the data.

    It reads all of each INPUT, which can be a folder. Codes with leading zeros and long IDs stay text.
    """
    notes: list[str] = []
    stated, told = options.read_options(flags), flags["from_format"]
    files = [
        file
        for path in inputs
        for file in sources_named(path, stated, told, lambda _: False, notes, flags["query"])
    ]
    names = [STDIN_NAME if path == STANDARD_STREAM else without_passwords(path) for path in inputs]
    title = joined(names, "and") if len(names) < 4 else f"{names[0]} and {len(names) - 1} more"
    with tempfile.TemporaryDirectory() as folder:
        kept = [_rereadable(file, os.path.join(folder, str(at))) for at, file in enumerate(files)]
        text, more = scaffold(title + (f", to run with --from {told}" if told else ""), kept)
    terminal.show_text(text.removesuffix("\n"))
    for note in (*notes, *more):
        terminal.show_note(note)


def _rereadable(file: NamedSource, copy: str) -> NamedSource:
    if not isinstance(file, InputFile) or (file.path != STANDARD_STREAM and os.path.isfile(file.path)):
        return file
    with closing(Stream.open(file.path, None)) as stream, open(copy, "wb") as kept:
        shutil.copyfileobj(stream.seekable(), kept)
    return replace(file, path=copy, shown_as=stream.name)
