"""`rulelang repl`."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from rulelang import __version__
from rulelang.cli import options, terminal

if TYPE_CHECKING:
    from rulelang.io.sources import NamedSource


@click.command(":data", add_help_option=False)
@options.input_flags
def _data_flags(**flags: Any) -> None:
    """Only its flags are used."""


def _named_file(usual: options.Flags | None, path: str, words: list[str]) -> "NamedSource":
    from rulelang.formats.errors import FileError

    try:
        flags = usual if usual and not words else _data_flags.make_context(":data", words).params
        return options.input_file(path, flags)
    except click.UsageError as error:
        raise FileError(error.format_message()) from None


@click.command(
    "repl",
    epilog=options.example("rulelang repl --data orders.csv", "rulelang repl orders.rules --data orders.csv"),
)
@click.argument("rules", required=False)
@click.option("--data", metavar="FILE", help="The records to try rules on.")
@options.context_flags
@options.input_flags
def command(rules: str | None, data: str | None, **flags: Any) -> None:
    """Try expressions and build rules on your data.

    In a terminal there is completion and history. Entries may also come from a pipe.
    """
    from rulelang.checker.params import read_params
    from rulelang.repl.commands import enter, load_data, load_rules
    from rulelang.repl.entries import entries
    from rulelang.repl.screen import Screen
    from rulelang.repl.session import Session

    screen = Screen(terminal.show, terminal.tell)
    if in_terminal := is_interactive():
        from rulelang.repl.prompt import TerminalScreen, converse

        screen = TerminalScreen(terminal.show, terminal.tell)
        screen.say(f"rulelang {__version__}. Type :help for help, and :quit or Ctrl-D to leave.")
    settings = options.settings_of(flags)
    now = options.now_of(flags, settings) if flags["now"] else None
    # How a file is saved describes --data or, without that, the files to come.
    session = Session(
        screen, settings, flags["params"], now, partial(_named_file, None if data else flags), flags["table"]
    )
    if rules is not None:
        load_rules(session, rules)
        options.refuse_unused_tables([session.working.files])
        read_params(session.working.program, flags["params"])
    if data is not None:
        load_data(session, options.input_file(data, flags))
    if in_terminal:
        converse(session)
        return
    with click.open_file("-", encoding="utf-8-sig", errors="replace") as lines:
        for entry in entries(line.rstrip("\r\n") for line in lines):
            enter(session, entry)
            if session.has_ended:
                break


def is_interactive() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))
