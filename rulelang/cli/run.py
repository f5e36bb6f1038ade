"""`rulelang run`."""

import os
import sys
from collections.abc import Iterator
from typing import Any

import click

from rulelang.cli import options, terminal
from rulelang.cli.progress import ProgressBar
from rulelang.diagnostics import Styled
from rulelang.formats.common.errors import FileError
from rulelang.formats.common.streams import STANDARD_STREAM
from rulelang.runtime.engines import EngineUse
from rulelang.runtime.files import FileRun, Job
from rulelang.runtime.pipeline import Stopped
from rulelang.runtime.record import ErrorRecord
from rulelang.runtime.report import report
from rulelang.runtime.results import BatchResult
from rulelang.runtime.targets import choose_targets
from rulelang.values.json_text import describe, error_text, to_json
from rulelang.wording import counted


@click.command(
    "run",
    epilog=options.example(
        "rulelang run orders.rules orders.csv -o out",
        "tail -f app.log | rulelang run triage.rules --from lines",
    ),
)
@click.argument("rules")
@click.argument("inputs", nargs=-1, metavar="[INPUT]...")
@click.option(
    "-o", "--output", metavar="PATH", help="A folder, for a file for each port; or one file for all."
)
@click.option(
    "--to",
    metavar="FORMAT",
    callback=options.format_name,
    help="The output's format; by default the input's.",
)
@click.option(
    "--errors", metavar="FILE", help="Where error records go. For one stream, by default standard error."
)
@click.option(
    "--max-errors", metavar="N", type=click.IntRange(0), help="More error records than this stop the run."
)
@click.option("--summary", metavar="FILE", help="Write the counts, and the hits of each arm, as JSON.")
@click.option("--escape-formulas", is_flag=True, help="Put ' before CSV text that a spreadsheet would run.")
@options.context_flags
@options.input_flags
@options.engine_flag
@click.option("-q", "--quiet", is_flag=True, help="Show no summary, warnings or progress.")
@click.option("-v", "--verbose", is_flag=True, help="Say which engine ran, and what it handed over.")
def command(rules: str, inputs: tuple[str, ...], quiet: bool, verbose: bool, **flags: Any) -> None:
    """Run the rules over the inputs, in order.

    With no INPUT, or with -, it reads standard input. With no -o, it writes to standard output.
    """
    compiled = options.load_rules(rules, flags)
    if not quiet:
        terminal.show_diagnostics(compiled.warnings)
    if inputs.count(STANDARD_STREAM) > 1:
        raise click.UsageError("standard input can be read only once")
    if len(inputs) > 1 and not flags["output"] and _is_missing(last := inputs[-1]):
        hint = f"if it is meant as the output, write `-o {last}`"
        raise FileError(f"cannot read {last}: no such file or directory", hint)
    files = [options.input_file(path, flags) for path in inputs or [STANDARD_STREAM]]
    targets = choose_targets(
        compiled.program.ports, flags["output"], flags["to"], flags["errors"], files[0].format
    )
    now = options.now_of(flags, compiled.program.settings)
    job = Job(
        files, targets, now, flags["summary"], flags["max_errors"], flags["escape_formulas"], flags["engine"]
    )
    if not inputs and not quiet and sys.stdin.isatty():
        terminal.show_note("reading records from the keyboard; Ctrl-D ends them")
    fills_terminal = targets.outputs[0][1].path == STANDARD_STREAM and sys.stdout.isatty()
    bar = ProgressBar(not quiet and not fills_terminal)

    def show_errors(result: BatchResult) -> None:
        if not targets.errors and (sent := [each for each in result.failed if each.policy == "send"]):
            bar.clear()
            lines = [[("", "\n"), *_shown(each, *result.places.of(each.position), quiet)] for each in sent]
            terminal.tell([piece for line in lines for piece in line][1:])

    run = FileRun(compiled, job, show_errors, bar)
    try:
        try:
            run.run()
        finally:
            bar.clear()
            for use in run.engines if verbose else ():
                terminal.tell([("", _engine_text(use))])
    except Stopped as stop:
        if not quiet:
            terminal.tell(report(run.summary, {}))
        _show_stop(stop, job)
        sys.exit(terminal.FAILED)
    except FileError as error:
        terminal.show_error(error.message, error.hint)
        sys.exit(terminal.FAILED if run.started else terminal.CANNOT_START)
    if not quiet:
        terminal.tell(report(run.summary, targets.files))
    if run.summary.errors and not targets.errors:
        sys.exit(terminal.FAILED)


def _is_missing(path: str) -> bool:
    return path != STANDARD_STREAM and not os.path.lexists(path)


def _engine_text(use: EngineUse) -> str:
    if not use.is_columnar:
        return f"{use.input}: the interpreter ran, as {use.why}"
    count = f"{use.fallbacks.total():,} of {counted(use.read, 'record')}"
    lines = [f"{use.input}: the columnar engine ran, as {use.why}, and handed over {count}"]
    return "\n".join(lines + [f"  {count:,}: {cause}" for cause, count in use.fallbacks.most_common(10)])


def _shown(failed: ErrorRecord, file: str | None, row: int, with_hint: bool) -> Iterator[Styled]:
    """The hint stands once in the summary, if there is one."""
    cause = error_text(failed.fault) if with_hint else describe(failed.fault)
    yield "error", "error"
    yield "", f": {file}, record {row}: {cause}" + (f" ({failed.site.rule})" if failed.site else "")
    yield "frame", f"\n  {to_json(failed.fields)}"


def _show_stop(stop: Stopped, job: Job) -> None:
    failed = stop.failed
    why = "under `on error stop`"
    if failed.policy != "stop":
        why = f"as --max-errors allows {counted(job.max_errors or 0, 'error')}"
    at = f" ({failed.site.rule})" if failed.site else ""
    message = f"stopped at record {stop.row:,} of {stop.file}, {why}: {error_text(failed.fault)}{at}"
    terminal.show_error(message, "no file was written or changed" if job.targets.files else None)
