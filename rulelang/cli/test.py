"""`rulelang test`."""

import sys
from collections.abc import Sequence
from typing import Any

import click

from rulelang.cli import options, terminal
from rulelang.diagnostics import RulesError
from rulelang.formats.errors import FileError
from rulelang.io.files.paths import rules_files
from rulelang.runtime.compiled import CompiledRules
from rulelang.wording import counted

_A_TEST = 'write one, as in `test "a large order" { given { amount: 1500 } expect review }`'


@click.command(
    "test",
    epilog=options.example(
        "rulelang test orders.rules", "rulelang test rules/ --coverage --junit report.xml"
    ),
)
@click.argument("rules", nargs=-1, required=True)
@click.option("--coverage", is_flag=True, help="List the arms and table rows that no test took.")
@click.option("--junit", metavar="FILE", help="Also write the results as JUnit XML, for CI.")
@options.context_flags
def command(rules: tuple[str, ...], coverage: bool, junit: str | None, **flags: Any) -> None:
    """Run the `test` blocks of rules.

    RULES are files, or folders that hold .rules files. A test's own `now` and params go before the flags.
    """
    from rulelang.analysis.params import shared_out
    from rulelang.analysis.phrases import joined_lines
    from rulelang.analysis.testing import run_tests
    from rulelang.analysis.testing.coverage import Coverage
    from rulelang.analysis.testing.junit import junit as junit_xml
    from rulelang.analysis.testing.report import file_lines, total_line

    paths = rules_files(rules, may_be_none=True)
    usable, unusable = _load(paths, flags)
    given = flags["params"]
    if unusable:  # a param that no other file has may be theirs
        given = {name: given[name] for name in given if any(name in each.program.params for each in usable)}
    else:
        options.refuse_unused_tables(each.files for each in usable)
    files = [
        run_tests(compiled, options.now_of(flags, compiled.program.settings), params)
        for compiled, params in zip(usable, shared_out(given, [each.program for each in usable]), strict=True)
    ]
    tested = [file for file in files if file.verdicts]
    # Before any other output, so that a reader who leaves early (`| head`) does not cost CI its report.
    if junit:
        _write(
            junit,
            junit_xml(tested, unusable),
            [*paths, *(p for each in usable for p in each.files.read_so_far)],
        )
    if tested:
        lines = [line for file in tested for line in file_lines(file)]
        lines += [*Coverage(files).lines(), []] if coverage else []
        terminal.show(joined_lines([*lines, total_line(tested)]))
    if unusable:
        terminal.show_error(f"the tests of {counted(len(unusable), 'file')} could not be run")
        sys.exit(terminal.CANNOT_START)
    if not tested:
        terminal.show_error(f"there are no tests in {', '.join(rules)}", _A_TEST)
    if not tested or any(verdict.mismatches for file in tested for verdict in file.verdicts):
        sys.exit(terminal.FAILED)


def _load(paths: Sequence[str], flags: options.Flags) -> tuple[list[CompiledRules], dict[str, str]]:
    """The rules that check, and for the others the reason. One bad file does not hold up the rest."""
    usable, unusable = [], {}
    for path in paths:
        try:
            usable.append(options.load_rules(path, {**flags, "params": {}}))
        except RulesError as error:
            terminal.show_diagnostics(error.diagnostics)
            unusable[path] = str(error)
        except FileError as error:
            terminal.show_error(error.message, error.hint)
            unusable[path] = str(error)
    return usable, unusable


def _write(path: str, content: bytes, protected: Sequence[str]) -> None:
    from rulelang.io.files.atomic_outputs import write_whole

    if path.endswith(".rules"):  # `--junit *.rules` would take the first of them for the report
        raise click.BadParameter(f"{path} is the name of a rules file", param_hint="'--junit'")
    write_whole(path, content, protected)
