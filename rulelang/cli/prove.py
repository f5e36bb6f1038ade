"""`rulelang prove`."""

import sys
from collections import Counter
from typing import Any

import click

from rulelang.analysis.params import shared_out
from rulelang.analysis.prove import SECONDS, ProofFinding, prove
from rulelang.cli import options, terminal
from rulelang.diagnostics import Styled
from rulelang.io.files.paths import rules_files
from rulelang.wording import counted, listed

_MOST_SHOWN = 200
# By code: what it is called, and the role of its count.
_COUNTS = {
    "dead-arm": ("dead arm", "error"),
    "gap": ("gap", "warning"),
    "overlap": ("overlap", "info"),
    "undecided": ("undecided question", "info"),
}


@click.command(
    "prove",
    epilog=options.example(
        "rulelang prove orders.rules", "rulelang prove orders.rules --param review_above=500"
    ),
)
@click.argument("rules", nargs=-1, required=True)
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(0, min_open=True),
    default=SECONDS,
    help=f"The time for each file, {SECONDS:g} by default. What is left then is reported as undecided.",
)
@options.format_flag
@options.context_flags
def command(rules: tuple[str, ...], timeout: float, report_format: str, **flags: Any) -> None:
    """Find dead arms, gaps and overlaps, with no data.

    A dead arm is one that no record can take, whatever the params and the time are, unless --param or --now
    fixes them. It makes the exit status 1. A gap is a record that no arm takes, and an overlap one that two
    table rows or two arms of a `route all` both fit. Each comes with an example that has been run.

    RULES are files, or folders that hold .rules files.
    """
    compiled = [options.load_rules(path, {**flags, "params": {}}) for path in rules_files(rules)]
    options.refuse_unused_tables(each.files for each in compiled)
    programs = [each.program for each in compiled]
    findings: list[ProofFinding] = []
    for program, params in zip(programs, shared_out(flags["params"], programs), strict=True):
        now = options.now_of(flags, program.settings) if flags["now"] else None
        found = prove(program, params=params, now=now, seconds=timeout)
        findings += found
        if report_format == "text":
            defaults = [
                name for name, param in program.params.items() if not param.required and name not in params
            ]
            _show(program.span.source.name, len(program.arms), found, defaults)
    if report_format == "json":
        terminal.show_json([finding.to_dict() for finding in findings])
    if any(finding.diagnostic.code == "dead-arm" for finding in findings):
        sys.exit(terminal.FAILED)


def _show(path: str, arms: int, findings: list[ProofFinding], defaults: list[str]) -> None:
    for finding in findings[:_MOST_SHOWN]:
        terminal.show([*finding.styled(), ("", "\n")])
    if len(findings) > _MOST_SHOWN:
        terminal.show([("", f"and {len(findings) - _MOST_SHOWN:,} more, which --format json lists\n")])
    codes = Counter(finding.diagnostic.code for finding in findings)
    summary: list[Styled] = [("", f"{path}: {counted(arms, 'arm')}")]
    for code, (noun, role) in _COUNTS.items():
        summary += [("", ", "), (role, counted(codes[code], noun))] if codes[code] else []
    terminal.show(summary if findings else [*summary, ("", ", "), ("good", "no dead arms, gaps or overlaps")])
    if defaults and arms:
        terminal.show_note(f"gaps and overlaps were sought with the default of {listed(defaults, 'and')}")
