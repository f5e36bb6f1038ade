"""What a user sees before saving: what the change moves, which tests fail, and what `prove` finds."""

from collections import deque
from collections.abc import Mapping
from datetime import UTC, datetime

from rulelang.analysis.diff import RulesDiff, Side
from rulelang.analysis.diff.report import Report
from rulelang.analysis.phrases import plain
from rulelang.analysis.prove import prove
from rulelang.analysis.testing import run_tests
from rulelang.diagnostics import Refused, RulesError
from rulelang.runtime.compiled import CompiledRules
from rulelang.ui.project import Project, values_of
from rulelang.ui.replies import Changes, NoComparison, Problem, Verdict
from rulelang.ui.text_views import problem
from rulelang.values.json_text import to_json

_PROOF_SECONDS = 10.0


def changes(project: Project, text: str, params: Mapping[str, str]) -> Changes | NoComparison:
    """The difference from the saved file, on the sample. `why` says why there is none to show."""
    saved = project.on_disk()
    if not saved.version or not project.data:
        return {"why": "The file is new." if project.data else "No data is open."}
    new, now = project.compiled(text), datetime.now(UTC)
    try:
        old = project.compiled(saved.text)
        samples = project.samples(new.program)
        comparison = RulesDiff(
            Side(old, values_of(old.program, params), now), Side(new, values_of(new.program, params), now)
        )
        for each in samples:
            deque(comparison.read(each.as_input(), "interpreter"), 0)
        comparison.finish()
    except (RulesError, Refused):
        return {"why": "The saved rules cannot run on this data, so there is nothing to compare with."}
    report = Report(comparison)
    return {
        "read": report.found["read"],
        "isWhole": all(each.is_whole for each in samples),
        "files": len(samples),
        "changed": report.found["changed"],
        "moves": report.found["moves"],
        "fields": report.found["fields"],
        "differs": comparison.differs,
        "text": plain(report.lines()),
    }


def verdicts(project: Project, text: str, params: Mapping[str, str]) -> list[Verdict]:
    document, compiled = project.document(text), project.compiled(text)
    found: list[Verdict] = []
    for verdict in run_tests(compiled, datetime.now(UTC), _given(compiled, params)).verdicts:
        card = document.card_at(verdict.test.span.start)
        reasons = [
            "; ".join(
                [
                    each.text,
                    *(f"{field.name} is {field.actual}, not {field.expected}" for field in each.fields),
                ]
            )
            for each in verdict.mismatches
        ]
        found.append({"name": verdict.test.name, "card": card.id if card else None, "reasons": reasons})
    return found


def _given(compiled: CompiledRules, params: Mapping[str, str]) -> dict[str, str]:
    """As for `rulelang test`, a default counts, so only the params that have none are passed."""
    own = compiled.program.params
    return {name: text for name, text in params.items() if text and name in own and own[name].required}


def findings(project: Project, text: str) -> list[Problem]:
    """What `prove` finds, as warnings, and the questions that it leaves undecided, as information."""
    document = project.document(text)
    return [
        {
            **problem(each.diagnostic, document),
            "severity": "info" if each.diagnostic.code == "undecided" else "warning",
            "example": None if each.example is None else to_json(each.example),
        }
        for each in (prove(document.program, seconds=_PROOF_SECONDS) if document.program else ())
    ]
