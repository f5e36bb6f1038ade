"""The calls that answer questions about rules. This loads only when one of them is first used."""

import warnings
from collections import deque
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from rulelang.analysis import prove as proving
from rulelang.analysis.diff import RulesDiff, Side, settings_for_now
from rulelang.analysis.diff.report import Report
from rulelang.analysis.explain import Explained
from rulelang.analysis.params import shared_out
from rulelang.analysis.phrases import plain
from rulelang.analysis.testing import run_tests
from rulelang.analysis.testing.coverage import Coverage
from rulelang.analysis.testing.report import file_lines, total_line
from rulelang.api.answers import Difference, Explanation, Finding, Output, TestReport
from rulelang.checker.params import read_params
from rulelang.diagnostics import Refused
from rulelang.interpreter.binder import headed
from rulelang.interpreter.frame import EvalContext
from rulelang.io.memory.sources import source_of
from rulelang.runtime.compiled import CompiledRules, read_now
from rulelang.values.convert import to_python
from rulelang.values.json_text import error_text
from rulelang.values.paths import Record


def test(compiled: CompiledRules, now: datetime | str | None, params: Mapping[str, Any] | None) -> TestReport:
    program = compiled.program
    tested = run_tests(compiled, read_now(now, program.settings), read_params(program, params or {}))
    return TestReport(
        plain([*file_lines(tested), total_line([tested])]),
        passed=[verdict.test.name for verdict in tested.verdicts if not verdict.mismatches],
        failed=[verdict.test.name for verdict in tested.verdicts if verdict.mismatches],
        untaken=[span.place for span in Coverage([tested]).untaken],
    )


def explain(
    compiled: CompiledRules, record: Record, now: datetime | str | None, params: Mapping[str, Any] | None
) -> Explanation:
    run = EvalContext(read_now(now, compiled.program.settings), compiled.params(params))
    explained = Explained(compiled.program, record, run)
    error = error_text(explained.failed.fault) if explained.failed else None
    outputs = [Output(port, headed(fields, explained.headings), error) for port, fields in explained.outputs]
    return Explanation(plain(explained.lines()), outputs, error, to_python(explained.to_dict()))


def diff(
    old: CompiledRules,
    new: CompiledRules,
    data: Any,
    now: datetime | str | None,
    params: Mapping[str, Any] | None,
    by: str | None,
) -> Difference:
    moment, source = read_now(now, settings_for_now(old.program, new.program)), source_of(data)
    old_params, new_params = shared_out(params or {}, [old.program, new.program])
    comparison = RulesDiff(Side(old, old_params, moment), Side(new, new_params, moment), by)
    try:
        deque(comparison.read(source, "auto"), 0)
        comparison.finish()
    except Refused as refusal:
        raise ValueError(str(refusal)) from None
    if comparison.engine_fault:
        warnings.warn(comparison.engine_fault, RuntimeWarning, stacklevel=4)
    report = Report(comparison)
    found = to_python(report.found)
    return Difference(
        plain(report.lines()),
        found["read"],
        found["changed"],
        moves={(move["from"], move["to"]): move["count"] for move in found["moves"]},
        fields={field["field"]: field["count"] for field in found["fields"]},
        shifts={total["field"]: total["shift"] for total in found["totals"]},
        _data=found,
        _differs=comparison.differs,
    )


def prove(
    compiled: CompiledRules,
    now: datetime | str | None,
    params: Mapping[str, Any] | None,
    timeout: float | None,
) -> list[Finding]:
    program = compiled.program
    findings = proving.prove(
        program,
        params=compiled.given_params | read_params(program, params or {}),
        now=None if now is None else read_now(now, program.settings),
        seconds=proving.SECONDS if timeout is None else timeout,
    )
    return [
        Finding(
            str(each),
            at.code,
            at.message,
            at.file,
            at.line,
            to_python(each.example),
            to_python(each.to_dict()),
        )
        for each in findings
        for at in [each.diagnostic]
    ]
