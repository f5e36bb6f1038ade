"""The requests of the page. Each public method of `Api` is one, and takes a `Request`."""

import os
import re
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from msgspec import Struct

from rulelang.checker.files import beside
from rulelang.diagnostics import Refused, RulesError
from rulelang.formats import formats, split_compression
from rulelang.formats.databases.address import address_of
from rulelang.ide.forms.cards import Card
from rulelang.ide.forms.document import Document
from rulelang.ide.forms.edits import Edit, edited, with_test
from rulelang.ide.forms.names import label_of, path_of
from rulelang.ide.forms.origins import origins, origins_after
from rulelang.io.databases.source import DatabaseSource
from rulelang.io.files.inputs import InputFile
from rulelang.ui import data_views, replies, review, stops, text_views, trees
from rulelang.ui.folder import Folder
from rulelang.ui.full_run import FullRun
from rulelang.ui.new_test import test_for
from rulelang.ui.project import Project

_KEPT_PROJECTS = 8
_PREVIEWED_RECORDS = 1_000


class Request(Struct, frozen=True, rename="camel"):
    """What a request can bring. `rules` and `data` name the files; `text` is the rules as they stand."""

    rules: str = ""
    data: str = ""
    tab: str = ""  # of the browser
    text: str = ""
    before: str | None = None  # an earlier text, in which the parts of this one have their origins
    params: Mapping[str, str] = {}
    version: str = ""  # of the file on disk, as the page last saw it
    edit: Edit | None = None
    offset: int = 0  # in the text, or among records
    number: int = 0  # of a record
    table: str | None = None
    field: str = ""
    card: str = ""
    node: str | None = None  # of a hierarchy
    only_hits: bool = False
    options: Mapping[str, Any] = {}  # of the table of a draft
    output: str = ""
    format: str = ""


class Api:
    """`rules` and `data` are what the command was given. A method may raise Refused or RulesError."""

    def __init__(self, rules: str, data: str, database: DatabaseSource | None = None) -> None:
        self._given = Request(rules, data)
        self._folder = Folder(filter(None, (rules, data)), database)
        self._projects: dict[tuple[str, str, str], Project] = {}
        self._run: FullRun | None = None
        self._writing = threading.Lock()

    def _project(self, request: Request) -> Project:
        key = request.rules, request.data, request.tab
        if (found := self._projects.get(key)) is None:
            found = Project(self._folder, request.rules, request.data)
            self._projects = dict([*self._projects.items(), (key, found)][-_KEPT_PROJECTS:])
        return found

    def start(self, request: Request) -> replies.Start:
        return {
            "rules": self._given.rules,
            "data": self._given.data,
            "folder": self._folder.path,
            "language": text_views.language(),
            "formats": [name for name, format in formats().items() if format.writer],
            "files": self._folder.listing(),
        }

    def files(self, request: Request) -> replies.Listing:
        """The tables and the includes are named as the rules would name them."""
        listing, folder = self._folder.listing(), os.path.dirname(request.rules) or "."

        def named(names: list[str]) -> list[str]:
            others = (name for name in names if name != request.rules)
            return [os.path.relpath(name, folder).replace(os.sep, "/") for name in others]

        return {**listing, "tables": named(listing["data"]), "includes": named(listing["rules"])}

    def sheets(self, request: Request) -> list[str]:
        """Those of a table, or else of the data. What is no workbook has none."""
        project = self._project(request)
        name = self._folder.checked(beside(project.rules, request.table)) if request.table else None
        first = project.inputs(name)[0]
        return first.sheet_titles() if isinstance(first, InputFile) else []

    def open(self, request: Request) -> replies.Opened:
        """With only data, the rules are a new file beside it."""
        rules = request.rules or self._new_name(request.data)
        project = self._project(Request(rules, request.data, request.tab))
        saved = project.on_disk()
        return {
            "rules": rules,
            "version": saved.version,
            "text": saved.text if saved.version else project.starter(),
        }

    def _new_name(self, data: str) -> str:
        folder, name = os.path.split(os.path.normpath(data))
        name = name if os.path.isdir(data) else os.path.splitext(split_compression(name)[0])[0]
        if address := address_of(data):
            folder = "" if address.is_server else os.path.dirname(address.database)
            name = re.sub(r"\W", "_", address.part or "query")
        stem = os.path.join(folder if self._folder.holds(folder or ".") else "", name.strip(".") or "new")
        names = (f"{stem}{f'-{number}' * (number > 1)}.rules" for number in range(1, 1_000))
        return next(name for name in names if not os.path.lexists(name))

    def watch(self, request: Request) -> replies.Watched:
        project = self._project(request)
        saved = project.on_disk()
        text = saved.text if saved.version != request.version else None
        return {"version": saved.version, "text": text, "stamps": project.stamps()}

    def save(self, request: Request) -> replies.Saved:
        project = self._project(request)
        if (document := project.document(request.text)).root is None:
            fault = text_views.problem(document.diagnostics[-1], document)
            raise Refused(
                f"the text cannot be read, so it was not saved: line {fault['line']}: {fault['message']}"
            )
        with self._writing:
            project.on_disk().save(request.text, request.version)
            return {"version": project.on_disk().version}

    def view(self, request: Request) -> replies.View:
        project = self._project(request)
        before = None if request.before is None else project.cards(request.before)
        document = project.document(request.text)
        return text_views.view(document, project, origins(before, document) if before else {})

    def highlight(self, request: Request) -> list[tuple[int, int, str]]:
        return text_views.highlights(request.text)

    def complete(self, request: Request) -> replies.Suggestions:
        project = self._project(request)
        return text_views.suggestions(project, request.text, request.offset, project.data_type)

    def _edited(self, request: Request) -> tuple[Document, str | None]:
        project = self._project(request)
        document = project.document(request.text)
        if document.root is None or request.edit is None:
            raise Refused("the forms wait until the text parses")
        return edited(document, request.edit, project.names(document), project.document)

    def edit(self, request: Request) -> replies.Edited:
        document, selected = self._edited(request)
        project = self._project(request)
        assert request.edit is not None
        found = origins_after(request.edit, project.cards(request.text), document, selected)
        return {
            "text": document.text,
            "selected": selected,
            "view": text_views.view(document, project, found),
        }

    def preview(self, request: Request) -> replies.Preview:
        """What a draft would do to the first records, if they can be run."""
        document, selected = self._edited(request)
        with suppress(Refused, RulesError):
            found = self._project(request).evaluate(document, request.params, most=_PREVIEWED_RECORDS)
            counts = found.counts()
            count = (
                counts.get(f"{selected}?") or counts.get(f"{selected}/in/0?") or counts.get(selected or "")
            )
            split, card = found.splits().get(selected or ""), selected and document.find(selected)
            misses = found.misses(card) if isinstance(card, Card) else None
            return {"read": len(found.results), "count": count, "split": split, "misses": misses}
        return {}

    def evaluate(self, request: Request) -> replies.Evaluated:
        project = self._project(request)
        document = project.document(request.text)
        answer: replies.Evaluated = {"names": None, "columns": []}
        try:
            found = project.evaluation(request.text, request.params)
            answer["overview"] = data_views.overview(found, text_views.types_of(project.names(document)))
        except Refused as refusal:
            answer["why"] = {"message": refusal.message, "hint": refusal.hint}
        except RulesError as error:
            answer["why"] = {"message": error.diagnostics[0].message, "hint": error.diagnostics[0].hint}
        names = project.names(document).offered if document.root else None
        return {**answer, "names": names, "columns": list(map(label_of, project.columns()))}

    def stops(self, request: Request) -> list[replies.Stop]:
        project = self._project(request)
        of_run = self._run.error_for(project, request.text) if self._run else None
        return stops.stops(project, request.text, request.params, of_run)

    def table_stop(self, request: Request) -> replies.Stop | None:
        """What keeps the table of a draft from being read."""
        document = self._project(request).document(request.text)
        return stops.of_drafted_table(document, request.table or "", request.options)

    def try_fix(self, request: Request) -> replies.Outcome:
        project, (new, selected) = self._project(request), self._edited(request)
        part = new.find(selected) if selected else None
        card = part if isinstance(part, Card) else None
        return stops.outcome(project, project.document(request.text), new, card, request.params)

    def records(self, request: Request) -> replies.Page:
        found = self._project(request).evaluation(request.text, request.params)
        return data_views.records(found, request.table or "", request.offset)

    def column(self, request: Request) -> replies.ColumnCounts:
        project = self._project(request)
        found = project.last_evaluation() if request.table is None else None
        found = found or project.evaluation(request.text, request.params)
        path = path_of(project.names(found.document).written(request.field))
        return data_views.column_counts(found, request.table, path)

    def table(self, request: Request) -> replies.Page:
        project, found = self._project(request), None
        document = project.document(request.text)
        card = document.find(request.card) if request.card else None
        with suppress(Refused, RulesError):
            found = project.evaluation(request.text, request.params) if card else None
        own = card if isinstance(card, Card) else None
        return data_views.rule_table(
            document, request.table or "", own, found, request.offset, request.only_hits, request.options
        )

    def branch(self, request: Request) -> replies.Branch | None:
        """Of the hierarchy `table`, below `node`, up to `offset`. None while the rules do not check."""
        project, hits = self._project(request), None
        program = project.document(request.text).program
        with suppress(Refused, RulesError):
            hits = project.evaluation(request.text, request.params).node_hits
        for hierarchy in program.hierarchies if program else ():
            if hierarchy.title == request.table:
                return trees.branch(hierarchy, request.node, hits, request.only_hits, request.offset)
        return None

    def explain(self, request: Request) -> replies.Explanation:
        text, path = self._project(request).evaluation(request.text, request.params).explained(request.number)
        return {"text": text, "path": path}

    def add_test(self, request: Request) -> replies.Edited:
        project = self._project(request)
        found = project.evaluation(request.text, request.params)
        if (test := test_for(found, request.number)) in request.text:
            raise Refused(f"record {request.number:,} has that test already")
        document = project.document(with_test(found.document, test))
        selected = [card.id for card in document.cards if card.form == "test"][-1]
        view = text_views.view(document, project, origins(found.document, document))
        return {"text": document.text, "selected": selected, "view": view}

    def tests(self, request: Request) -> list[replies.Verdict]:
        return review.verdicts(self._project(request), request.text, request.params)

    def writes(self, request: Request) -> replies.Writes:
        return review.writes(self._project(request), request.text, request.params)

    def changes(self, request: Request) -> replies.Changes | replies.NoComparison:
        return review.changes(self._project(request), request.text, request.params)

    def prove(self, request: Request) -> list[replies.Problem]:
        return review.findings(self._project(request), request.text)

    def run(self, request: Request) -> replies.RunStatus:
        with self._writing:
            if self._run and self._run.status["state"] == "running":
                raise Refused("a run is going on", "wait for it, or cancel it")
            run = FullRun(
                self._project(request), request.text, request.params, request.output, request.format
            )
            status = run.start()
            self._run = run  # only now, as one that has not started cannot be cancelled
            return status

    def progress(self, request: Request) -> replies.RunStatus | None:
        return self._run.status if self._run else None

    def cancel(self, request: Request) -> replies.RunStatus | None:
        if self._run:
            self._run.cancel()
        return self.progress(request)
