"""`rulelang explain`."""

import sys
from functools import partial
from math import inf
from typing import Any

import click

from rulelang.cli import options, terminal
from rulelang.formats.errors import FileError
from rulelang.wording import counted

_PIPE_SECONDS = 10.0


@click.command(
    "explain",
    epilog=options.example(
        "rulelang explain orders.rules orders.csv --record 3",
        """rulelang explain orders.rules orders.csv --where 'id == "A-1042"'""",
    ),
)
@click.argument("rules")
@click.argument("input")
@click.option(
    "--record", metavar="N", type=click.IntRange(1), help="The record's number, from 1, as in `_row`."
)
@click.option("--where", metavar="COND", help="Take the first record whose input fields meet this condition.")
@options.format_flag
@options.context_flags
@options.input_flags
def command(rules: str, input: str, record: int | None, where: str | None, **flags: Any) -> None:
    """Show why one record went where it did.

    It lists each statement and each arm tried, with the record's values. INPUT may be - for standard input.
    """
    from rulelang.analysis.explain import Explained
    from rulelang.analysis.explain.finding import NotFound, Where, record_at
    from rulelang.analysis.rest import read_rest
    from rulelang.interpreter.frame import EvalContext
    from rulelang.runtime.binding import BoundInput, wanted_fields
    from rulelang.runtime.field_watch import FieldWatch

    if (record is None) == (where is None):
        raise click.UsageError("name one record, with either --record N or --where COND")
    compiled = options.load_rules(rules, flags)
    program = compiled.program
    condition = None if where is None else Where(where, program)
    now, params = options.now_of(flags, program.settings), compiled.params()
    options.refuse_unused_tables([compiled.files])
    files = options.input_files([input], flags, [program], [])
    if len(files) > 1 and not condition:
        raise FileError(
            f"{input} is {len(files):,} inputs, and each numbers its own records",
            "name one file, and its sheet with --sheet; or find the record with --where",
        )
    watch = FieldWatch(program)
    for file in files:
        try:
            with file.open(wanted_fields(program)) as opened:
                bound = BoundInput(program, opened.name, opened.reader, constants=opened.constants)
                for note in bound.reader.log.notes:
                    terminal.show_note(note)
                run = EvalContext(now, params, bound.reader.cells)
                run.places = partial(_place, bound.name)
                batches = watch.watching(bound, bound.batches())
                row, fields = (
                    condition.first(bound, batches, run)
                    if condition
                    else (record or 0, record_at(bound, batches, record or 0))
                )
                # A run would also stop for what stands below this record.
                if not read_rest(
                    bound.reader, batches, opened.is_quiet, inf if opened.size else _PIPE_SECONDS
                ):
                    terminal.show_note(f"{bound.name} has not ended, and a run may stop for what is to come")
                elif file is files[-1]:
                    watch.refuse()
            break
        except NotFound as missing:
            if file is files[-1]:
                others = f", nor of the {counted(len(files) - 1, 'input')} before it" * (len(files) > 1)
                terminal.show_error(missing.message + others, missing.hint)
                sys.exit(terminal.FAILED)
    terminal.show_diagnostics(watch.diagnostics())
    explained = Explained(program, fields, run, bound.headings, row)
    if flags["report_format"] == "json":
        terminal.show_json({"file": bound.name, "row": row, **explained.to_dict()})
    else:
        terminal.show(explained.styled(f"Record {row:,} of {bound.name}"))


def _place(file: str, row: int) -> tuple[str, int]:
    return file, row
