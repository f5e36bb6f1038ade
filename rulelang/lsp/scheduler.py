"""Keeps the editor's diagnostics fresh. A burst of keystrokes is checked once, off the main thread."""

import asyncio
from collections.abc import Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from rulelang.formats import is_data
from rulelang.lsp.capabilities import ClientSupport
from rulelang.lsp.dead_arms import dead_arms
from rulelang.lsp.diagnostics import DocumentCheck, FileDiagnostic
from rulelang.lsp.documents import Documents, path_of

PAUSE_SECONDS = 0.15


class DiagnosticsScheduler:
    """Debounces checks and proofs of the open files, and publishes their diagnostics."""

    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._thread = ThreadPoolExecutor(1)
        self._checks: dict[str, DocumentCheck] = {}
        self._found: dict[str, list[FileDiagnostic]] = {}  # by the file whose check made them
        self._pending: dict[str, asyncio.Task[None]] = {}
        self._proofs: dict[str, asyncio.Task[None]] = {}

    def edited(self, uri: str, pause: float = PAUSE_SECONDS) -> None:
        for each in {uri, *self._readers_of([uri])}:
            self._check_soon(each, pause)

    def changed_on_disk(self, uris: Iterable[str]) -> None:
        """What the editor has open counts as it is there, whatever is on disk."""
        opened = Documents(self._server.workspace).paths.values()
        for each in self._readers_of(uri for uri in uris if path_of(uri) not in opened):
            self._check_soon(each, PAUSE_SECONDS)

    def saved(self, uri: str) -> None:
        """Not every editor tells of changes on disk, so the files that it reads are read anew."""
        for each in {uri, *self._readers_of([uri])}:
            if self._check_soon(each, 0):
                self._start(self._proofs, each, self._prove(each))

    def closed(self, uri: str) -> None:
        self._cancel(uri)
        self._checks.pop(uri, None)
        self._publish(uri, [])
        del self._found[uri]
        self.changed_on_disk([uri])

    async def diagnostics_in(self, uri: str) -> list[FileDiagnostic]:
        """The file's diagnostics, once the pending checks are done."""
        while self._pending:
            await asyncio.wait(self._pending.values())
        return self._distinct(uri)

    def _readers_of(self, uris: Iterable[str]) -> list[str]:
        """The open files that read one of these, or may turn out to."""
        if not (paths := set(map(path_of, uris))):
            return []
        unchecked = [uri for uri in self._pending if uri not in self._checks]
        return unchecked + [
            uri
            for uri, check in self._checks.items()
            if paths & check.files.read_so_far.keys() or check.is_missing_a_file
        ]

    def _check_soon(self, uri: str, pause: float) -> bool:
        """Whatever was under way for the file is out of date. False if it is no open rules file."""
        self._cancel(uri)
        # An editor may also tell us of the rule tables that it has open.
        if is_open_rules := not is_data(path_of(uri)) and uri in Documents(self._server.workspace).paths:
            self._start(self._pending, uri, self._check(uri, pause))
        return is_open_rules

    def _start(self, tasks: dict[str, asyncio.Task[None]], uri: str, work: Coroutine[Any, Any, None]) -> None:
        task = tasks[uri] = asyncio.create_task(work)
        task.add_done_callback(lambda _: tasks.get(uri) is task and tasks.pop(uri))

    def _cancel(self, uri: str) -> None:
        for tasks in (self._pending, self._proofs):
            if task := tasks.pop(uri, None):
                task.cancel()

    async def _check(self, uri: str, pause: float) -> None:
        await asyncio.sleep(pause)
        documents = Documents(self._server.workspace)
        self._checks[uri] = await asyncio.wrap_future(self._thread.submit(DocumentCheck, documents, uri))
        self._publish(uri, self._checks[uri].diagnostics)

    async def _prove(self, uri: str) -> None:
        if uri in self._pending:
            await asyncio.wait([self._pending[uri]])
        if (check := self._checks.get(uri)) and check.is_valid:
            found = await dead_arms(check.source, check.files)
            self._publish(uri, check.diagnostics + await asyncio.to_thread(check.locate, found))

    def _publish(self, uri: str, located: list[FileDiagnostic]) -> None:
        touched = {item.uri for item in (*self._found.get(uri, ()), *located)} - {uri}
        self._found[uri] = located
        opened = {document.uri: document for document in self._server.workspace.text_documents.values()}
        client = ClientSupport(self._server.client_capabilities)
        for each in (*touched, uri):
            document = opened.get(each) if client.diagnostic_versions else None
            diagnostics = [client.adapt(item.diagnostic) for item in self._distinct(each)]
            self._server.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(each, diagnostics, document.version if document else None)
            )

    def _distinct(self, uri: str) -> list[FileDiagnostic]:
        """A file that is open and also included has its faults found twice."""
        located = (item for located in self._found.values() for item in located if item.uri == uri)
        return list({(repr(m.diagnostic.range), m.diagnostic.message): m for m in located}.values())
