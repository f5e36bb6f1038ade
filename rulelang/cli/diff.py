"""`rulelang diff`."""

import sys
from contextlib import closing
from typing import Any

import click

from rulelang.cli import options, terminal
from rulelang.cli.progress import ProgressBar
from rulelang.diagnostics import styled_warning


@click.command(
    "diff",
    epilog=options.example(
        "rulelang diff orders.rules new-orders.rules orders.csv",
        "rulelang diff old.rules new.rules - --from csv --format json < orders.csv",
    ),
)
@click.argument("old")
@click.argument("new")
@click.argument("input")
@options.format_flag
@options.context_flags
@options.input_flags
@options.engine_flag
def command(old: str, new: str, input: str, **flags: Any) -> None:
    """Show which records a change of rules would move or alter.

    It runs the OLD and the NEW rules over INPUT with the same `now`, and writes no file. INPUT may be - for
    standard input. The exit status is 1 if there is a difference.
    """
    from rulelang.analysis.diff import RulesDiff, Side, settings_for_now
    from rulelang.analysis.diff.report import Report
    from rulelang.analysis.params import shared_out
    from rulelang.analysis.phrases import joined_lines
    from rulelang.runtime.binding import wanted_fields
    from rulelang.runtime.engines import choose_engine

    both = [options.load_rules(path, {**flags, "params": {}}) for path in (old, new)]
    programs = [compiled.program for compiled in both]
    params = shared_out(flags["params"], programs)
    now = options.now_of(flags, settings_for_now(*programs))
    decimal = programs[1].settings.decimal or programs[0].settings.decimal
    wanted = list(dict.fromkeys(name for program in programs for name in wanted_fields(program)))
    file = options.input_file(input, flags)
    stream, source = file.open(wanted, decimal)
    use = choose_engine(flags["engine"], stream.name, file.format.name, stream.size, bool(file.compression))
    bar = ProgressBar(wanted=True)
    with closing(stream):
        before, after = (Side(*each, stream.name, source, now) for each in zip(both, params, strict=True))
        try:
            comparison = RulesDiff(
                before, after, lambda read: bar(read, stream.position, stream.size), use.is_columnar
            )
        finally:
            bar.clear()
    for note in source.notes:
        terminal.show_note(note)
    terminal.show_diagnostics([*both[1].warnings, *comparison.warnings])
    if comparison.engine_fault:
        terminal.tell(styled_warning(comparison.engine_fault))
    report = Report(comparison)
    if flags["report_format"] == "json":
        terminal.show_json(report.found)
    else:
        terminal.show(joined_lines(report.lines()))
    if comparison.differs:
        sys.exit(terminal.FAILED)
