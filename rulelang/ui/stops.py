"""What stops a run or fails its records, where a line in the rules settles it; and a preview of that line."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from rulelang.diagnostics import Diagnostic, Refused, RulesError
from rulelang.formats.errors import Remedy
from rulelang.formats.text.chunks import EncodingError
from rulelang.ide.forms.cards import Card
from rulelang.ide.forms.document import Document
from rulelang.ide.forms.names import label_of
from rulelang.ide.forms.remedies import declaration_fixes, fixes, remedies_of
from rulelang.io.files.inputs import InputFile
from rulelang.runtime.column_names import MISSING_FIELD
from rulelang.runtime.summary import fix_for
from rulelang.scaffold.encoding import proposed_encoding
from rulelang.source import Span
from rulelang.syntax.words import text_literal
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
_MOST_DIAGNOSTICS = 100
_SHOWN = 4
_SEARCHED_RECORDS = 200


def stops(project: Project, text: str, params: Mapping[str, str], of_run: Exception | None) -> list[Stop]:
    """`of_run` is what stopped a run of all the data with these rules."""
    found = dict[tuple[str, ...], Stop]()
    for stop in _Causes(project, project.document(text)).all(params, of_run):
        if stop["fixes"]:
            found.setdefault(tuple(f"{each.edit.node} {each.line}" for each in stop["fixes"]), stop)
        if len(found) == _MOST_STOPS:
            break
    return list(found.values())


class _Causes:
    """Finds what is wrong with some rules on their data, each with the fixes that its message names."""

    def __init__(self, project: Project, document: Document) -> None:
        self._project, self._document = project, document

    def all(self, params: Mapping[str, str], of_run: Exception | None) -> Iterator[Stop]:
        yield from map(self._of_diagnostic, self._document.diagnostics[:_MOST_DIAGNOSTICS])
        if of_run:
            yield from self._of_error(of_run)
        try:
            found = self._project.evaluation(self._document.text, params)
        except (Refused, RulesError) as error:
            yield from self._of_error(error)
        else:
            yield from map(self._of_diagnostic, found.run.missing_fields())
            yield from self._of_records(found)

    def _stop(self, message: str, is_fatal: bool, remedies: list[Remedy], owner: Card | None = None) -> Stop:
        return {
            "message": message,
            "isFatal": is_fatal,
            "fixes": list(fixes(self._document, remedies, owner)),
        }

    def _of_diagnostic(self, found: Diagnostic) -> Stop:
        document = self._document
        stop = self._stop(
            found.message,
            found.severity == "error",
            remedies_of(found.hint),
            _table_card(document, found.span),
        )
        card = document.card_at(found.span.start) if found.span.source is document.source else None
        if card and card.form == "declaration" and found.code == MISSING_FIELD.code:
            stop["fixes"] += declaration_fixes(card, map(label_of, self._project.columns()))
        return stop

    def _of_error(self, error: Exception) -> Iterator[Stop]:
        if isinstance(error, RulesError):
            yield from map(self._of_diagnostic, error.diagnostics)
            return
        first = self._project.inputs()[0] if isinstance(error, EncodingError) else None
        guess = proposed_encoding(first) if isinstance(first, InputFile) else None
        guessed = (
            [Remedy("a guess, so look at the accents", "encoding", text_literal(guess[0]))] if guess else []
        )
        yield self._stop(_message(error), True, guessed or remedies_of(error))

    def _of_records(self, found: Evaluation) -> Iterator[Stop]:
        failures = [each.failed for each in found.results if each.failed]
        counts = Counter((each.site, each.fault.problem) for each in failures)
        first = {(each.site, each.fault.problem): each for each in reversed(failures)}
        for key, count in counts.most_common(_MOST_STOPS):
            failed = first[key]
            message = f"{counted(count, 'record')} fail{'s' * (count == 1)}: {describe(failed.fault)}"
            yield self._stop(message, failed.policy == "stop", remedies_of(fix_for(failed)))


def _message(error: Exception) -> str:
    if isinstance(error, RulesError):
        return error.diagnostics[0].message
    return describe(error) if isinstance(error, EvalError) else getattr(error, "message", str(error))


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
        answer["why"] = _message(error)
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
