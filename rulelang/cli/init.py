"""`rulelang init`."""

import shlex
from contextlib import closing
from typing import Any

import click

from rulelang.cli import options, terminal
from rulelang.scaffold.starter import scaffold


@click.command("init", epilog=options.example("rulelang init orders.csv > orders.rules"))
@click.argument("input")
@options.input_flags
def command(input: str, **flags: Any) -> None:
    """Print a starter rules file that fits the data.

    It reads all of INPUT. Codes with leading zeros and long IDs stay text.
    """
    stream, opened = options.input_file(input, flags).open()
    with closing(stream):
        text, notes = scaffold(stream.name, opened, _as_typed(flags))
    terminal.show_text(text.removesuffix("\n"))
    for note in notes:
        terminal.show_note(note)


def _as_typed(flags: options.Flags) -> str:
    words = []
    for option in command.params:
        if value := flags.get(option.name or ""):
            words += [option.opts[0]] if value is True else [option.opts[0], str(value).replace("\t", "tab")]
    return shlex.join(words)
