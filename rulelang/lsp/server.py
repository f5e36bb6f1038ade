"""Connects the protocol's messages to the scheduler and the request handlers."""

import asyncio
from collections.abc import Callable
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from rulelang import __version__
from rulelang.diagnostics import Refused
from rulelang.formats import formats, is_data
from rulelang.lsp.capabilities import ClientSupport
from rulelang.lsp.documents import Documents
from rulelang.lsp.handlers import Handlers
from rulelang.lsp.scheduler import DiagnosticsScheduler

_REQUESTS: dict[str, tuple[Callable[[Handlers, Any], Any], object]] = {
    types.TEXT_DOCUMENT_COMPLETION: (Handlers.completion, types.CompletionOptions([".", "`"])),
    types.TEXT_DOCUMENT_SIGNATURE_HELP: (Handlers.signature_help, types.SignatureHelpOptions(["(", ","])),
    types.TEXT_DOCUMENT_HOVER: (Handlers.hover, None),
    types.TEXT_DOCUMENT_DEFINITION: (Handlers.definition, None),
    types.TEXT_DOCUMENT_REFERENCES: (Handlers.references, None),
    types.TEXT_DOCUMENT_DOCUMENT_SYMBOL: (Handlers.symbols, None),
    types.TEXT_DOCUMENT_FORMATTING: (Handlers.formatting, None),
    types.TEXT_DOCUMENT_RENAME: (Handlers.rename, None),
    types.TEXT_DOCUMENT_PREPARE_RENAME: (Handlers.prepare_rename, None),
}


class _Server(LanguageServer):
    """A language server that does not repeat a refusal, which the editor shows already, as a message."""

    def report_server_error(self, error: Exception, source: Any) -> None:
        if getattr(error, "code", None) != types.LSPErrorCodes.RequestFailed:
            super().report_server_error(error, source)


def serve() -> None:
    """Speak with one editor on standard input and output, until it leaves."""
    # Whole texts: pygls applies partial changes to lines that also end at U+2028 or a form feed.
    server = _Server("rulelang", __version__, types.TextDocumentSyncKind.Full)
    scheduler = DiagnosticsScheduler(server)
    _follow_files(server, scheduler)
    _offer_fixes(server, scheduler)
    for method, (handler, options) in _REQUESTS.items():
        _register(server, method, handler, options)
    server.start_io()


def _register(
    server: LanguageServer, method: str, handler: Callable[[Handlers, Any], Any], options: object
) -> None:
    @server.feature(method, options)
    async def asked(params: Any) -> Any:
        documents, uri = Documents(server.workspace), params.text_document.uri
        if uri not in documents.paths or is_data(documents.paths[uri]):
            return None
        handlers = Handlers(documents, uri, ClientSupport(server.client_capabilities))
        try:
            return await asyncio.to_thread(handler, handlers, params)
        except Refused as refusal:
            raise JsonRpcException(refusal.message, types.LSPErrorCodes.RequestFailed) from None


def _follow_files(server: LanguageServer, scheduler: DiagnosticsScheduler) -> None:
    @server.feature(types.INITIALIZED)
    def watch(params: types.InitializedParams) -> None:
        if ClientSupport(server.client_capabilities).file_watchers:
            extensions = ["rules", *(each for format in formats().values() for each in format.extensions)]
            watcher = types.FileSystemWatcher(f"**/*.{{{','.join(extensions)}}}")
            options = types.DidChangeWatchedFilesRegistrationOptions([watcher])
            wish = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            server.client_register_capability(types.RegistrationParams([wish]))

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenTextDocumentParams) -> None:
        scheduler.edited(params.text_document.uri, pause=0)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def edited(params: types.DidChangeTextDocumentParams) -> None:
        scheduler.edited(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def saved(params: types.DidSaveTextDocumentParams) -> None:
        scheduler.saved(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        scheduler.closed(params.text_document.uri)

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def changed_on_disk(params: types.DidChangeWatchedFilesParams) -> None:
        scheduler.changed_on_disk([change.uri for change in params.changes])


def _offer_fixes(server: LanguageServer, scheduler: DiagnosticsScheduler) -> None:
    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
    async def fixes(params: types.CodeActionParams) -> list[types.CodeAction]:
        uri, asked = params.text_document.uri, params.range
        client = ClientSupport(server.client_capabilities)
        if not client.code_actions:
            return []
        return [
            types.CodeAction(
                found.fix[0],
                types.CodeActionKind.QuickFix,
                [client.adapt(found.diagnostic)],
                is_preferred=client.preferred_actions or None,
                edit=types.WorkspaceEdit({uri: [found.fix[1]]}),
            )
            for found in await scheduler.diagnostics_in(uri)
            if found.fix
            and found.diagnostic.range.start.line <= asked.end.line
            and asked.start.line <= found.diagnostic.range.end.line
        ]
