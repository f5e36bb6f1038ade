"""The text report of test results."""

from collections.abc import Sequence

from rulelang.analysis.explain.text import tree_lines
from rulelang.analysis.phrases import Line, indented, name_text, table
from rulelang.analysis.testing import Tested, Verdict
from rulelang.diagnostics import Styled, printable
from rulelang.wording import counted


def file_lines(tested: Tested) -> list[Line]:
    lines: list[Line] = [[("message", tested.program.span.source.name)]]
    for verdict in tested.verdicts:
        name = printable(verdict.test.name)
        if verdict.mismatches:
            lines.append([("error", "  ✗ "), ("message", name), ("frame", f"  {verdict.test.span.place}")])
            lines += [*indented(failure_lines(verdict), 6), []]
        else:
            lines.append([("good", "  ✓ "), ("", name)])
    return [*lines, []] if lines[-1] else lines


def failure_lines(verdict: Verdict) -> list[Line]:
    lines: list[Line] = []
    for mismatch in verdict.mismatches:
        lines.append([("", mismatch.text)])
        if mismatch.fields:
            heading: list[Styled] = [("frame", "field"), ("frame", "expected"), ("frame", "actual")]
            rows = [
                [("", name_text(each.name)), ("good", each.expected), ("error", each.actual), ("", each.note)]
                for each in mismatch.fields
            ]
            lines += table([heading, *rows])
    if verdict.decisions:
        lines += [
            [("", "how it came to that:")],
            *indented(tree_lines(verdict.decisions, verdict.test.span.source), 2),
        ]
    return lines


def total_line(files: Sequence[Tested]) -> Line:
    verdicts = [verdict for tested in files for verdict in tested.verdicts]
    failed = sum(bool(verdict.mismatches) for verdict in verdicts)
    if not verdicts:
        return [("error", "no tests")]
    if not failed:
        return [("good", f"{counted(len(verdicts), 'test')} passed")]
    return [("error", f"{counted(failed, 'test')} failed"), ("", f", {len(verdicts) - failed:,} passed")]
