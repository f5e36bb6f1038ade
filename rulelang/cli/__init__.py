"""The `rulelang` command. Each module named in COMMANDS holds one command, and loads only when it is used."""

import os
import signal
import sys
from importlib import import_module
from typing import Any

import click

from rulelang import __version__, limits
from rulelang.cli import startup, terminal
from rulelang.diagnostics import Refused, RulesError
from rulelang.formats.databases.address import scrubbed

COMMANDS = (
    "run",
    "check",
    "eval",
    "test",
    "explain",
    "diff",
    "prove",
    "fmt",
    "init",
    "repl",
    "ui",
    "serve",
    "lsp",
)


class _Commands(click.Group):
    """The group of commands, which loads each on use and turns errors into messages."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            from rulelang.wording import nearest

            meant = f"run {args[0]}" if args[0].endswith(".rules") else nearest(args[0], COMMANDS)
            meant = {"help": " ".join([*args[1:2], "--help"]), "version": "--version"}.get(args[0], meant)
            ctx.fail(
                f"there is no command `{args[0]}`" + (f"; did you mean `rulelang {meant}`?" if meant else "")
            )
        return super().resolve_command(ctx, args)

    @limits.deep_recursion()
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except RulesError as error:
            terminal.show_diagnostics(error.diagnostics)
            sys.exit(terminal.CANNOT_START)
        except Refused as error:
            terminal.show_error(error.message, error.hint)
            sys.exit(terminal.CANNOT_START)
        except click.UsageError as error:
            if scrubbed(message := error.format_message()) != message:  # it repeats a URL
                raise click.UsageError(scrubbed(message), error.ctx) from None
            raise
        except KeyboardInterrupt:
            terminal.tell([("", "\ninterrupted")])
            sys.exit(128 + signal.SIGINT)
        except BrokenPipeError:  # the reader has all that it wants, as after `| head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            sys.exit(0)
        except MemoryError:
            terminal.show_error("there is not enough memory")
            sys.exit(terminal.FAILED)


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="\b\nExample:\n  rulelang run orders.rules orders.csv -o out",
)
@click.version_option(__version__, message="rulelang %(version)s")
@click.pass_context
def group(context: click.Context) -> None:
    """Route, classify, split and spawn records by rules that read like the policy they state.

    With no command, it starts the REPL in a terminal.
    """
    if context.invoked_subcommand is None:
        from rulelang.cli import repl

        if repl.is_interactive():
            repl.command.invoke(repl.command.make_context("repl", [], context))
        else:
            terminal.show_text(context.get_help())


def _with_wildcards(arguments: list[str]) -> list[str]:
    """Windows' shells leave a pattern such as `*.csv` to the program. The value of a flag is no pattern."""
    from glob import glob

    command = group.get_command(click.Context(group), arguments[0]) if arguments else None
    options = [each for each in command.params if isinstance(each, click.Option)] if command else []
    takes_value = {name for each in options if not each.is_flag for name in each.opts}
    expanded = []
    for before, argument in zip(["", *arguments], arguments, strict=False):
        is_path = before not in takes_value and not argument.startswith("-") and arguments[0] != "eval"
        path = os.path.expanduser(argument) if is_path or argument.startswith(("~/", "~\\")) else argument
        expanded += (is_path and not os.path.lexists(path) and sorted(glob(path, recursive=True))) or [path]
    return expanded


def main() -> None:
    startup.tune_process()
    # As an exception, a plain `kill` or a closed terminal lets a run remove its temporary files.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    # On Windows, Click would also expand `~` and `%NAME%` in the value of a flag.
    group(_with_wildcards(sys.argv[1:]) if os.name == "nt" else None, "rulelang", windows_expand_args=False)
