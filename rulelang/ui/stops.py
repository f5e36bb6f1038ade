"""What stops a run or fails its records, where a line in the rules settles it; and a preview of that line."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from rulelang.diagnostics import Refused, RulesError
from rulelang.formats.errors import Remedy
from rulelang.ide.forms.cards import Card
from rulelang.ide.forms.document import Document
from rulelang.ide.forms.remedies import fixes, remedies_of
from rulelang.runtime.summary import fix_for
from rulelang.source import Span
from rulelang.ui import data_views
from rulelang.ui.evaluation import INPUT, Evaluation
from rulelang.ui.project import Project
from rulelang.ui.replies import Outcome, Page, Stop
from rulelang.values.convert import as_date, as_moment, as_number
from rulelang.values.errors import EvalError
from rulelang.values.json_text import describe, to_text
from rulelang.values.settings import Settings
from rulelang.wording import counted

_ANY_LOOKUP = 'case a using "" {}'
_MOST_STOPS = 4
_SHOWN = 4
_SEARCHED_RECORDS = 200

# A message, whether no run can end with it, its remedies, and the card whose block they are for.
_Cause = tuple[str, bool, list[Remedy], Card | None]


def stops(project: Project, text: str, params: Mapping[str, str], of_run: Exception | None) -> list[Stop]:
    """`of_run` is what stopped a run of all the data with these rules."""
    document, found = project.document(text), dict[tuple[str, ...], Stop]()
    for message, is_fatal, remedies, owner in _causes(project, document, params, of_run):
        own = list(fixes(document, remedies, owner))
        if own:
            key = tuple(f"{each.edit.node} {each.line}" for each in own)
            found.setdefault(key, {"message": message, "isFatal": is_fatal, "fixes": own})
        if len(found) == _MOST_STOPS:
            break
    return list(found.values())


def _causes(
    project: Project, document: Document, params: Mapping[str, str], of_run: Exception | None
) -> Iterator[_Cause]:
    for each in document.diagnostics[:100]:
        if each.severity != "info":
            owner = _table_card(document, each.span)
            yield each.message, each.severity == "error", remedies_of(each.hint), owner
    if of_run:
        yield from _of_error(of_run)
    try:
        found = project.evaluation(document.text, params)
    except (Refused, RulesError) as error:
        yield from _of_error(error)
        return
    failures = [(each.failed, fix_for(each.failed)) for each in found.results if each.failed]
    counts = Counter((failed.site, failed.fault.problem) for failed, _ in failures)
    first = {(failed.site, failed.fault.problem): (failed, hint) for failed, hint in reversed(failures)}
    for key, count in counts.most_common(_MOST_STOPS):
        failed, hint = first[key]
        how_many = f"{counted(count, 'record')} fail{'s' * (count == 1)}"
        yield f"{how_many}: {describe(failed.fault)}", failed.policy == "stop", remedies_of(hint), None
    for input in found.run.inputs:
        for warning in input.warnings:
            yield warning.message, False, remedies_of(warning.hint), None


def _of_error(error: Exception) -> Iterator[_Cause]:
    if isinstance(error, RulesError):
        yield from ((each.message, True, remedies_of(each.hint), None) for each in error.diagnostics)
    else:
        message = describe(error) if isinstance(error, EvalError) else getattr(error, "message", str(error))
        yield message, True, remedies_of(error), None


def _table_card(document: Document, span: Span) -> Card | None:
    span = (span.source.cell and span.source.cell.named_at) or span
    card = document.card_at(span.start) if span.source is document.source else None
    while card and not card.values.get("table"):
        card = card.parent.owner
    return card


def of_drafted_table(document: Document, table: str, options: Mapping[str, Any]) -> Stop | None:
    """The draft is not in the text yet, so its fixes are found for a look-up that stands alone."""
    try:
        data_views.rule_table(document, table, None, None, 0, False, options)
    except Refused as error:
        tree = document.with_text(_ANY_LOOKUP)
        own = list(fixes(tree, remedies_of(error), tree.cards[0]))
        return {"message": error.message, "isFatal": True, "fixes": own}
    return None


def outcome(
    project: Project, old: Document, new: Document, card: Card | None, params: Mapping[str, str]
) -> Outcome:
    """What the rules would do with one more line. `card` is that line's."""
    owner, found = card and card.parent.owner, None
    answer: Outcome = {"readings": []}
    try:
        if error := next((each for each in new.diagnostics if each.severity == "error"), None):
            raise RulesError([error])
        found = project.tried(new, params)
        answer["extent"] = data_views.extent(found)
        answer["failed"] = sum(bool(each.failed) for each in found.results)
    except (Refused, RulesError) as error:
        answer["why"] = next(_of_error(error))[0]
    if owner and owner.values.get("table"):
        with suppress(Refused, RulesError):
            table = data_views.rule_table(new, owner.values["table"], owner, found, 0, False, {})
            answer["rows"] = _telling(table, table)
    elif found:
        answer["readings"] = list(_readings(found, old.program.settings)) if old.program else []
        if not answer["readings"]:
            last = max(len(found.results) - data_views.PAGE, 0)
            answer["rows"] = _telling(*(data_views.records(found, INPUT, start) for start in (0, last)))
    return answer


def _telling(first: Page, last: Page) -> Page:
    """A few rows: those with letters that an encoding decides, or else the first and the last."""
    rows = list({row["number"]: row for row in (*first["rows"], *last["rows"])}.values())
    accented = [row for row in rows if not "".join(filter(None, row["cells"])).isascii()]
    ends = [*rows[: _SHOWN // 2], *rows[_SHOWN // 2 :][-_SHOWN // 2 :]]
    chosen = {row["number"] for row in (*accented[: _SHOWN // 2], *ends)}
    return {**first, "rows": [row for row in rows if row["number"] in chosen]}


def _read(text: str, settings: Settings) -> str | None:
    readers: tuple[Callable[[str, Settings], object], ...] = (as_number, as_date, as_moment)
    for read in readers:
        with suppress(EvalError):
            return "no value" if (value := read(text, settings)) is None else to_text(value)
    return None


def _readings(found: Evaluation, old: Settings) -> Iterator[tuple[str, str]]:
    """Some cells that the new settings read otherwise, each with how."""
    new, count = found.program.settings, 0
    records = (each.record for each in found.results[: _SEARCHED_RECORDS * (new != old)])
    for text in {cell: None for record in records for cell in record.values() if isinstance(cell, str)}:
        if (value := _read(text, new)) and value != _read(text, old):
            yield text, value
            if (count := count + 1) == _SHOWN:
                return
