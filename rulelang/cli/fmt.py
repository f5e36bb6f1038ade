"""`rulelang fmt`."""

import os
import sys

import click

from rulelang.checker.files import Files
from rulelang.cli import options, terminal
from rulelang.diagnostics import RulesError
from rulelang.formats.errors import FileError
from rulelang.formats.streams import STANDARD_STREAM, STDIN_NAME
from rulelang.formatter import format_source
from rulelang.io.files.atomic_outputs import write_whole
from rulelang.io.files.paths import rules_files
from rulelang.runtime.compiled import read_named, read_source
from rulelang.source import Source
from rulelang.wording import counted


@click.command(
    "fmt",
    epilog=options.example(
        "rulelang fmt orders.rules", "rulelang fmt --check rules/", "rulelang fmt < orders.rules"
    ),
)
@click.argument("rules", nargs=-1)
@click.option(
    "--check", is_flag=True, help="Change nothing: list the files that would change, and fail if any."
)
def command(rules: tuple[str, ...], check: bool) -> None:
    """Rewrite rules in the one layout.

    RULES are files, or folders that hold .rules files. With `-` or none, standard input is formatted to
    standard output. A file that does not parse is left alone.
    """
    if not rules and sys.stdin.isatty():
        raise click.UsageError("name the files or folders to format, or pipe rules in")
    paths = rules_files(rules or [STANDARD_STREAM])
    changed = failed = 0
    for path in paths:
        try:
            changed += _format(path, check)
        except RulesError as error:
            terminal.show_diagnostics(error.diagnostics)
            failed += 1
        except FileError as error:
            terminal.show_error(error.message, error.hint)
            failed += 1
    if paths != [STANDARD_STREAM]:
        counts = (
            (changed, "would change" if check else "changed"),
            (len(paths) - changed - failed, "already formatted"),
            (failed, "could not be formatted"),
        )
        terminal.tell([("", ", ".join(f"{counted(n, 'file')} {what}" for n, what in counts if n))])
    if failed or (check and changed):
        sys.exit(terminal.CANNOT_START if failed else terminal.FAILED)


def _format(path: str, check: bool) -> bool:
    """Whether the layout differs. Line ends and a byte-order mark are not part of it."""
    source = _read(path)
    text = format_source(source)
    differs = text != source.text
    if not check and (differs or path == STANDARD_STREAM):
        _write(path, text)
    if differs and check:
        terminal.show([("", source.name)])
    elif differs and path != STANDARD_STREAM:
        terminal.tell([("", f"formatted {path}")])
    return differs


def _read(path: str) -> Source:
    if path == STANDARD_STREAM:
        return read_source(STDIN_NAME, Files({os.path.abspath(STDIN_NAME): sys.stdin.buffer.read()}))
    return read_named(path, Files(), "only rules are formatted")


def _write(path: str, text: str) -> None:
    if path != STANDARD_STREAM and not os.path.isfile(path):
        raise FileError(f"cannot rewrite {path}: it is not a file", "pipe it to `rulelang fmt -`")
    write_whole(path, text.encode())
