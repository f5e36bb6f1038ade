"""`rulelang eval`."""

import sys
from typing import Any

import click

from rulelang.checker import check_expression
from rulelang.cli import options, terminal
from rulelang.interpreter.binder import Binder
from rulelang.interpreter.expressions import ExprCompiler
from rulelang.interpreter.frame import EvalContext
from rulelang.source import Source
from rulelang.values.errors import EvalError
from rulelang.values.json_text import describe, parse_json, to_json
from rulelang.values.nulls import with_nulls
from rulelang.values.paths import Record


def _record(context: click.Context, option: click.Parameter, text: str) -> Record:
    try:
        record = parse_json(text)
    except EvalError as fault:
        raise click.BadParameter(describe(fault)) from None
    if not isinstance(record, dict):
        raise click.BadParameter("""it takes a JSON object, as in '{"amount": 5}'""")
    return record


@click.command(
    "eval",
    context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]},  # for `-7 % 3`
    epilog=options.example("""rulelang eval 'round(amount * 0.19, 2)' --record '{"amount": "12.50"}'"""),
)
@click.argument("expr")
@click.option(
    "--record", metavar="JSON", default="{}", callback=_record, help="The fields, as a JSON object."
)
@options.now_flag
@options.settings_flags
def command(expr: str, record: Record, **flags: Any) -> None:
    """Print the value of one expression, as JSON."""
    if expr == "-h":
        terminal.show_text(click.get_current_context().get_help())
        return
    settings = options.settings_of(flags)
    checked = check_expression(Source.of_file("<expression>", expr), settings)
    expression = checked.sound()
    terminal.show_diagnostics(checked.diagnostics)
    run = EvalContext(options.now_of(flags, settings), {})
    try:
        record = Binder.of_expression(expression).bound(record)
        terminal.show_text(
            to_json(ExprCompiler(settings).value(expression, run, with_nulls(record, settings.nulls or ())))
        )
    except EvalError as fault:
        terminal.show_error(describe(fault), fault.hint)
        sys.exit(terminal.FAILED)
