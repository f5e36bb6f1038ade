"""`rulelang diff`."""

import sys
from typing import Any

import click

from rulelang.cli import options, terminal
from rulelang.cli.progress import ProgressBar
from rulelang.diagnostics import RulesError, styled_warning
from rulelang.runtime.compiled import CompiledRules, read_named


@click.command(
    "diff",
    epilog=options.example(
        "rulelang diff orders.rules new-orders.rules orders.csv",
        "rulelang diff --base main orders.rules orders.csv --format markdown",
        "rulelang diff budget.rules budget.rules ledger.csv --new-table rates.csv=2027.csv --by area",
        "rulelang diff old.rules new.rules - --from csv --format json < orders.csv",
    ),
)
@click.argument("old")
@click.argument("new")
@click.argument("inputs", nargs=-1, metavar="INPUT...")
@click.option(
    "--base", metavar="REF", help="Take the old rules, includes and tables from this commit of git."
)
@click.option("--by", metavar="FIELD", help="Split the shifts of the totals by this field of the output.")
@options.table_flag("new-table", "As --table, for the new rules alone.")
@click.option(
    "--format",
    "report_format",
    type=click.Choice(["text", "json", "markdown"]),
    default="text",
    help="json is for programs, and markdown for a pull request.",
)
@options.context_flags
@options.input_flags
@options.engine_flag
def command(old: str, new: str, inputs: tuple[str, ...], **flags: Any) -> None:
    """Show which records a change of rules would move or alter.

    It runs the OLD and the NEW rules over INPUT with the same `now`, and writes no file. INPUT may be - for
    standard input. With --base, leave out OLD. The exit status is 1 if there is a difference.
    """
    from rulelang.analysis.diff import RulesDiff, Side, settings_for_now
    from rulelang.analysis.diff.report import Report
    from rulelang.analysis.params import shared_out
    from rulelang.analysis.phrases import joined_lines
    from rulelang.runtime.binding import wanted_fields

    notes: list[str] = []
    if flags["base"] is not None:
        new, inputs = old, (new, *inputs)
    elif not inputs:
        raise click.UsageError(
            "name the old rules, the new rules and an input; or pass --base in the place of the old"
        )
    if flags["base"] is not None and inputs[0].endswith(".rules"):
        raise click.UsageError("with --base, name only the new rules, and then the inputs")
    present = options.load_rules(new, {**flags, "params": {}, "table": flags["table"] | flags["new_table"]})
    both = [_old_rules(old, flags, notes), present]
    options.refuse_unused_tables(compiled.files for compiled in both)
    programs = [compiled.program for compiled in both]
    now = options.now_of(flags, settings_for_now(*programs))
    before, after = (
        Side(*each, now) for each in zip(both, shared_out(flags["params"], programs), strict=True)
    )
    comparison, bar = RulesDiff(before, after, flags["by"]), ProgressBar(wanted=True)
    wanted = list(dict.fromkeys(name for program in programs for name in wanted_fields(program)))
    for file in options.input_files(inputs, flags, programs, notes):
        with file.open(wanted) as input:
            try:
                for read in comparison.read(input, flags["engine"]):
                    bar(read, input.position, input.size)
            finally:
                bar.clear()
        notes += input.reader.log.notes
    comparison.finish()
    if repr(programs[0].file) != repr(programs[1].file):
        notes.append(
            "the `file` blocks differ; both sides read the input as the "
            f"{'new' if programs[1].file else 'old'} one says"
        )
    for note in notes:
        terminal.show_note(note)
    terminal.show_diagnostics([*both[1].warnings, *comparison.warnings])
    if comparison.engine_fault:
        terminal.tell(styled_warning(comparison.engine_fault))
    report = Report(comparison)
    if flags["report_format"] == "json":
        terminal.show_json(report.found)
    elif flags["report_format"] == "markdown":
        terminal.show_text(report.markdown())
    else:
        terminal.show(joined_lines(report.lines()))
    if comparison.differs:
        sys.exit(terminal.FAILED)


def _old_rules(path: str, flags: options.Flags, notes: list[str]) -> CompiledRules:
    if (ref := flags["base"]) is None:
        return options.load_rules(path, {**flags, "params": {}})
    from rulelang.cli.git_files import GitFiles

    files = GitFiles(ref, path, flags["table"])
    try:
        compiled = CompiledRules(read_named(path, files), files, options.settings_of(flags), {})
    except RulesError:
        terminal.show_note(f"the rules of `{ref}` do not check:")
        raise
    notes += [f"{name} is not in `{ref}`, so the old rules read it as it is now" for name in files.not_stored]
    return compiled
