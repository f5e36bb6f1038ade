"""`rulelang check`."""

import sys
from typing import Any

import click

from rulelang.checker import check
from rulelang.checker.files import Files
from rulelang.checker.params import complete_params, read_params
from rulelang.cli import options, terminal
from rulelang.diagnostics import Diagnostic, RulesError, distinct
from rulelang.io.files.paths import rules_files
from rulelang.runtime.compiled import read_named
from rulelang.wording import counted


@click.command(
    "check",
    epilog=options.example("rulelang check orders.rules", "rulelang check orders.rules --data orders.csv"),
)
@click.argument("rules", nargs=-1, required=True)
@click.option(
    "--data", metavar="FILE", help="Also check the rules against this file's fields and first records."
)
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@options.format_flag
@options.context_flags
@options.input_flags
def command(rules: tuple[str, ...], data: str | None, strict: bool, report_format: str, **flags: Any) -> None:
    """Find the faults in rules before any run.

    RULES are files, or folders that hold .rules files.
    """
    paths = rules_files(rules)
    # Files that include the same file would each report its faults.
    files = {path: Files(tables=flags["table"]) for path in paths}
    found = distinct(each for path in paths for each in _diagnostics(path, files[path], data, flags))
    errors = sum(diagnostic.severity == "error" for diagnostic in found)
    if not errors:
        options.refuse_unused_tables(files.values())
    if report_format == "json":
        terminal.show_json([diagnostic.to_dict() for diagnostic in found])
    else:
        terminal.show_diagnostics(found)
        checked = paths[0] if len(paths) == 1 else counted(len(paths), "file")
        counts = [
            counted(count, noun)
            for count, noun in ((errors, "error"), (len(found) - errors, "warning"))
            if count
        ]
        role = "error" if errors else "warning" if found else "good"
        terminal.tell([("", f"{checked}: "), (role, ", ".join(counts) or "no faults")])
    if errors or (strict and found):
        sys.exit(terminal.FAILED)


def _diagnostics(path: str, files: Files, data: str | None, flags: options.Flags) -> list[Diagnostic]:
    try:
        source = read_named(path, files, "to check rules against it, pass it with --data")
    except RulesError as error:
        return error.diagnostics
    checked = check(source, options.settings_of(flags), files)
    if data is None or checked.result is None:
        return checked.diagnostics
    from rulelang.analysis.dry_run import dry_run

    program = checked.result
    try:
        params = complete_params(program, read_params(program, flags["params"]))
    except RulesError as error:
        return checked.diagnostics + error.diagnostics
    now = options.now_of(flags, program.settings)
    inputs = options.input_files([data], flags, [program], [])
    return checked.diagnostics + [each for file in inputs for each in dry_run(program, file, now, params)]
