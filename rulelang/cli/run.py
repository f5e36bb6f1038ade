"""`rulelang run`."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from decimal import Decimal
from functools import partial
from typing import Any

import click
from msgspec.structs import replace

from rulelang.cli import options, terminal
from rulelang.cli.outputs import NOTHING_WRITTEN, choose_outputs
from rulelang.cli.progress import ProgressBar
from rulelang.cli.summary_file import SummaryFile
from rulelang.columnar.backend import ColumnarBackend
from rulelang.diagnostics import Refused, RulesError, Styled
from rulelang.formats.databases.address import address_of
from rulelang.formats.errors import FileError
from rulelang.formats.read_log import DataWarning
from rulelang.formats.streams import STANDARD_STREAM
from rulelang.io.files.atomic_outputs import writing
from rulelang.io.files.destination import FileDestination
from rulelang.io.files.inputs import InputFile
from rulelang.io.files.output_folders import output_test
from rulelang.io.manifest import Entry
from rulelang.io.sources import NamedSource, usual_format
from rulelang.ir.statements import ERRORS_PORT
from rulelang.runtime.compiled import CompiledRules
from rulelang.runtime.engines import EngineUse
from rulelang.runtime.job import EnsureFailed, Failed, Job, MostlyErrors
from rulelang.runtime.pipeline import RunOptions, Stopped
from rulelang.runtime.places import Places
from rulelang.runtime.record import ErrorRecord
from rulelang.runtime.report import causes, judged, reconciled, report
from rulelang.runtime.results import BatchResult
from rulelang.runtime.summary import Summary
from rulelang.values.errors import NearMiss, RegexTimeout
from rulelang.values.json_text import describe, error_text, to_json
from rulelang.wording import counted

_READER_LEFT = "the reader of an output closed it before the run had ended"


def _error_limit(
    context: click.Context, option: click.Parameter, text: str | None
) -> tuple[int | None, Decimal | None]:
    """A count, or a share in percent."""
    if text is None:
        return None, None
    if re.fullmatch(r"(?:100|[0-9]{1,2}(?:\.[0-9]{1,9})?) ?%", text):
        return None, Decimal(text[:-1])
    try:
        if (count := int(text)) >= 0:
            return count, None
    except ValueError:
        pass
    raise click.BadParameter("it takes a whole number from 0, or a share such as 5%")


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
    "-o",
    "--output",
    metavar="PATH",
    help="A folder or a database, with an output for each port; or one file for all.",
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
    "--max-errors",
    metavar="N",
    callback=_error_limit,
    help="More error records than this, or than N%, fail the run.",
)
@click.option("--append", is_flag=True, help="Add to the outputs that are there, all or nothing.")
@click.option("--allow-empty", is_flag=True, help="Take an input of no bytes as one with no records.")
@click.option("--replace", is_flag=True, help="Replace the rows of a database's tables that are there.")
@click.option("--strict", is_flag=True, help="Stop at any warning about the data.")
@click.option("--sheets", is_flag=True, help="Write one workbook, with a sheet for each port and total.")
@click.option("--flatten", is_flag=True, help="Write nested fields to CSV and xlsx as columns named a.b.")
@click.option("--summary", metavar="FILE", help="Write the counts and the record of the run, as JSON.")
@click.option(
    "--trace", is_flag=True, help="Add to each record its origin, and the arms and rows that it took."
)
@click.option(
    "--escape-formulas/--no-escape-formulas",
    default=None,
    help="Put ' before all CSV text that starts like a formula, or none; by default, real ones.",
)
@options.context_flags
@options.input_flags
@options.engine_flag
@click.option("-q", "--quiet", is_flag=True, help="Show no summary, warnings or progress.")
@click.option("-v", "--verbose", is_flag=True, help="Say which engine ran, and what it left to Python.")
def command(rules: str, inputs: tuple[str, ...], quiet: bool, verbose: bool, **flags: Any) -> None:
    """Run the rules over the inputs, in order.

    An INPUT is a file, a folder, FILE.db#TABLE or postgresql://HOST/DATABASE#TABLE. With none, or
    with -, it reads standard input. With no -o, it writes to standard output.
    """
    compiled = options.load_rules(rules, flags)
    options.refuse_unused_tables([compiled.files])
    if not quiet:
        terminal.show_diagnostics(compiled.warnings)
    if inputs.count(STANDARD_STREAM) > 1:
        raise click.UsageError("standard input can be read only once")
    last = inputs[-1] if len(inputs) > 1 else STANDARD_STREAM
    if last != STANDARD_STREAM and not (flags["output"] or os.path.lexists(last) or address_of(last)):
        hint = f"if it is meant as the output, write `-o {last}`"
        raise FileError(f"cannot read {last}: no such file or directory", hint)
    notes: list[str] = []
    sources = _sources(compiled, inputs or [STANDARD_STREAM], flags, notes)

    def on_wait(path: str) -> None:
        if not quiet:
            terminal.show_note(f"waiting for another run that writes {path}")

    outputs = choose_outputs(compiled, flags, usual_format(sources[0]), on_wait)
    destination, unchanged = outputs.destination, outputs.unchanged
    keeps_errors = destination.takes(ERRORS_PORT)
    job = _job(compiled, flags, bool(outputs.places))
    job.summary.notes += notes
    summary = SummaryFile(flags, compiled, job, [each.path for each in sources], outputs.paths)
    if not inputs and not quiet and sys.stdin.isatty():
        terminal.show_note("reading records from the keyboard; Ctrl-D ends them")
    fills_terminal = STANDARD_STREAM in outputs.paths and sys.stdout.isatty()
    bar = ProgressBar(not quiet and not fills_terminal)

    def show_errors(result: BatchResult) -> None:
        if not keeps_errors and (sent := [each for each in result.failed if each.policy == "send"]):
            bar.clear()
            lines = [[("", "\n"), *_shown(each, result.places, quiet)] for each in sent]
            terminal.tell([piece for line in lines for piece in line][1:])

    def stage_summary(entries: Sequence[Entry]) -> None:
        summary.stage(entries, _flaw(job.summary, keeps_errors))

    try:
        try:
            with (
                summary.around_run(partial(_reason, job)),
                writing("a temporary file"),
                closing(job.run(sources, destination, stage_summary)) as results,
            ):
                for result in results:
                    show_errors(result)
                    bar(job.summary.read, job.position, job.size)
        finally:
            bar.clear()
            for use in job.engines if verbose else ():
                terminal.tell([("", _engine_text(use))])
    except (Stopped, Failed) as failure:
        if not quiet:
            terminal.tell(report(job.summary, {}))
        elif isinstance(failure, MostlyErrors) and keeps_errors:
            terminal.tell(
                [(style, text if at else text[1:]) for at, (style, text) in enumerate(causes(job.summary))]
            )
        if isinstance(failure, Stopped):
            terminal.show_error(_reason(job, failure), unchanged)
        elif isinstance(failure, EnsureFailed):
            for verdict in filter(lambda each: each.failed, job.summary.verdicts):
                terminal.tell(judged(verdict))
            terminal.show_note(unchanged or NOTHING_WRITTEN)
        else:
            terminal.show_error(failure.message, failure.hint)
            if unchanged:
                terminal.show_note(unchanged)
        sys.exit(terminal.FAILED)
    except (FileError, RulesError) as error:
        if isinstance(error, RulesError):
            terminal.show_diagnostics(error.diagnostics)
        else:
            terminal.show_error(error.message, error.hint)
        sys.exit(terminal.FAILED if job.summary.read else terminal.CANNOT_START)
    except BrokenPipeError:
        if not outputs.places and flags["summary"] in (None, STANDARD_STREAM):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        terminal.show_error(_READER_LEFT, unchanged)
        sys.exit(terminal.FAILED)
    if not quiet:
        terminal.tell(report(job.summary, outputs.places))
        for path in destination.removed if isinstance(destination, FileDestination) else ():
            terminal.show_note(f"removed {os.path.relpath(path)}, as the rules no longer have its port")
    for each in job.summary.reconciliations if quiet else ():
        if each.records:
            terminal.tell(reconciled(each))
    if _flaw(job.summary, keeps_errors):
        sys.exit(terminal.FAILED)


def _sources(
    compiled: CompiledRules, inputs: Sequence[str], flags: options.Flags, notes: list[str]
) -> list[NamedSource]:
    """Raises FileError. A night with no input does not leave the summary of the one before."""
    is_output = output_test(compiled.program, flags["output"], flags["errors"], flags["summary"])
    try:
        sources = options.input_files(inputs, flags, [compiled.program], notes, is_output)
    except FileError:
        job = _job(compiled, flags, True)
        written = filter(os.path.isfile, (flags["output"] or "", flags["errors"] or ""))
        with SummaryFile(flags, compiled, job, inputs, written).around_run(partial(_reason, job)):
            raise
    digests = bool(flags["summary"])
    return [replace(each, digests=digests) if isinstance(each, InputFile) else each for each in sources]


def _flaw(summary: Summary, keeps_errors: bool) -> str | None:
    """Why a run that has reached its end has failed all the same."""
    if differing := next((each for each in summary.reconciliations if each.records), None):
        return f"`{differing.to_dict()['field']}` does not reconcile"
    if summary.errors and not keeps_errors:
        return f"{counted(summary.errors, 'record')} failed, and there is no errors file"
    return None


def _reason(job: Job, failure: BaseException) -> str:
    """Why a run ended early."""
    match failure:
        case Stopped():
            return _stop_text(failure, job.options.max_errors)
        case Refused():
            return failure.message
        case RulesError():
            return "; ".join(each.message for each in failure.diagnostics)
        case BrokenPipeError():
            return _READER_LEFT
        case KeyboardInterrupt() | SystemExit():
            return "it was interrupted"
    return "there is not enough memory" if isinstance(failure, MemoryError) else type(failure).__name__


def _job(compiled: CompiledRules, flags: options.Flags, replaces: bool) -> Job:
    now, params = options.now_of(flags, compiled.program.settings), compiled.params()
    count, share = flags["max_errors"]
    given = RunOptions(now, params, ColumnarBackend(), flags["engine"], count, share, strict=flags["strict"])
    given = replace(
        given,
        refuses_empty=replaces and not flags["allow_empty"],
        refuses_most_errors=count is None and share is None,
    )
    job = Job(compiled.tracing if flags["trace"] else compiled.interpreter, given)
    job.summary.rule_warnings = [
        DataWarning(each.code, f"{each.message} ({each.span.place})", each.hint) for each in compiled.warnings
    ]
    return job


def _engine_text(use: EngineUse) -> str:
    if not use.is_columnar:
        return f"{use.input}: the interpreter ran, as {use.why}"
    count = f"{use.fallbacks.total():,} of {counted(use.read, 'record')}"
    lines = [f"{use.input}: the columnar engine ran, as {use.why}, and handed over {count}"]
    lines += [f"  {count:,}: {cause}" for cause, count in use.fallbacks.most_common(10)]
    lines += [
        f"  Python answered {counted(count, 'value')} of {what}"
        for what, count in use.by_python.most_common(10)
    ]
    return "\n".join(lines)


def _shown(failed: ErrorRecord, places: Places, with_hint: bool) -> Iterator[Styled]:
    """The hint stands once in the summary, if there is one."""
    cause = error_text(failed.fault) if with_hint else describe(failed.fault)
    file, row = places.of(failed.position)
    at = f" ({failed.site.rule})" if failed.site else ""
    yield "error", "error"
    yield "", f": {file}, record {row}{places.in_sheet(failed.position)}: {cause}{at}"
    if failed.fields:
        yield "frame", f"\n  {to_json(failed.fields)}"


def _stop_text(stop: Stopped, max_errors: int | None) -> str:
    failed = stop.failed
    why = "under `on error stop`"
    if failed.policy != "stop" and isinstance(failed.fault, RegexTimeout):
        why = "as a regex keeps running out of time"
    elif isinstance(failed.fault, NearMiss):
        why = "so that no field is passed over"
    elif failed.policy != "stop":
        why = f"as --max-errors allows {counted(max_errors or 0, 'error')}"
    at = f" ({failed.site.rule})" if failed.site else ""
    return f"stopped at {stop.place}, {why}: {error_text(failed.fault)}{at}"
