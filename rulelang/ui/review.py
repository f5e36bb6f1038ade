"""What a user sees before saving: what the change moves, which tests fail, and what `prove` finds."""

from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from difflib import unified_diff

from rulelang.analysis.diff import RulesDiff, Side
from rulelang.analysis.diff.report import Report
from rulelang.analysis.phrases import plain
from rulelang.analysis.prove import prove
from rulelang.analysis.sample import Sample, read_samples, reading_of
from rulelang.analysis.sample_run import SampleRun
from rulelang.analysis.testing import run_tests
from rulelang.diagnostics import Refused, RulesError
from rulelang.ir.statements import Program
from rulelang.syntax import nodes
from rulelang.ui import data_views
from rulelang.ui.project import Project, values_of
from rulelang.ui.replies import Changes, NoComparison, Problem, RecordChanges, Verdict, Writes
from rulelang.ui.rereading import Reading, are_alike, compared
from rulelang.ui.text_views import problem
from rulelang.values.json_text import to_json
from rulelang.wording import counted, cut

_PROOF_SECONDS = 10.0
_MOST_LINES = 400
_LONGEST_LINE = 500


def writes(project: Project, text: str, params: Mapping[str, str]) -> Writes:
    saved, program = project.on_disk().text, project.document(text).program
    programs = filter(None, (project.document(saved).program, program))
    found: Writes = {
        "lines": _changed_lines(saved, text),
        "failures": [],
        "params": list({name: None for each in programs for name in _needed(each, params)}),
    }
    if program and any(isinstance(card.node, nodes.Ensure) for card in project.document(text).cards):
        with suppress(Refused, RulesError):  # `changes` says why nothing can be run
            run = project.evaluate(project.document(text), _needed(program, params))
            found["failures"] = data_views.failed_ensures(run)
    return found


def _changed_lines(old: str, new: str) -> list[str]:
    _, _, *lines = [*unified_diff(old.split("\n"), new.split("\n"), n=1, lineterm="")] or ["", ""]
    lines = ["…" if line.startswith("@@") else cut(line, _LONGEST_LINE) for line in lines[1:]]
    more = len(lines) - _MOST_LINES
    return lines if more <= 0 else [*lines[:_MOST_LINES], f"and {counted(more, 'more line')}"]


def changes(project: Project, text: str, params: Mapping[str, str]) -> Changes | NoComparison:
    """The difference from the saved file, on the sample. Each side reads the data as its own rules say."""
    saved = project.on_disk()
    if not project.data:
        return {"why": "No data is open."}
    now, culprit = datetime.now(UTC), "These rules"
    try:
        new = project.compiled(text)
        new_params, samples = (
            values_of(new.program, _needed(new.program, params)),
            project.samples(new.program),
        )
        SampleRun(new.program, samples, now, new_params)  # which binds the fields
        if not saved.version:
            return {"why": "The file is new."}
        culprit = "The saved rules"
        old = project.compiled(saved.text)
        old_params = values_of(old.program, _needed(old.program, params))
        is_read_alike = reading_of(old.program) == reading_of(new.program)
        old_samples = samples if is_read_alike else read_samples(project.inputs(), old.program)
        found = (
            _record_changes(Side(old, old_params, now), Side(new, new_params, now), samples)
            if is_read_alike or are_alike(old_samples, samples)
            else compared(
                Reading(old.program, old_samples, now, old_params),
                Reading(new.program, samples, now, new_params),
            )
        )
    except (RulesError, Refused) as error:
        cause = error.diagnostics[0].message if isinstance(error, RulesError) else error.message
        return {"why": f"{culprit} cannot run on this data, so nothing was compared: {cause}"}
    return {
        "read": sum(len(each.records) for each in samples),
        "isWhole": all(each.is_whole for each in samples),
        "files": len(samples),
        "found": found,
    }


def _record_changes(old: Side, new: Side, samples: Sequence[Sample]) -> RecordChanges:
    comparison = RulesDiff(old, new)
    for each in samples:
        deque(comparison.read(each.as_input(), "interpreter"), 0)
    comparison.finish()
    report = Report(comparison)
    return {
        "changed": report.found["changed"],
        "moves": report.found["moves"],
        "fields": report.found["fields"],
        "differs": comparison.differs,
        "text": plain(report.lines()),
    }


def verdicts(project: Project, text: str, params: Mapping[str, str]) -> list[Verdict]:
    document, compiled = project.document(text), project.compiled(text)
    found: list[Verdict] = []
    for verdict in run_tests(compiled, datetime.now(UTC), _needed(compiled.program, params)).verdicts:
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


def _needed(program: Program, params: Mapping[str, str]) -> dict[str, str]:
    """What is being tried is not saved, so it counts only for a param that has no default."""
    own = program.params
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
