"""`rulelang init`."""

from contextlib import closing
from typing import Any

import click

from rulelang.cli import options, terminal
from rulelang.runner.starter import starter


@click.command("init", epilog=options.example("rulelang init orders.csv > orders.rules"))
@click.argument("input")
@options.input_flags
def command(input: str, **flags: Any) -> None:
    """Print a starter rules file that fits the data.

    It reads all of INPUT. Codes with leading zeros and long IDs stay text.
    """
    stream, opened = options.input_file(input, flags).open()
    with closing(stream):
        text, notes = starter(stream.name, opened)
    terminal.show_text(text.removesuffix("\n"))
    for note in notes:
        terminal.show_note(note)
