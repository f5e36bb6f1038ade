"""An editor for tests: pygls' own client, speaking to the real `rulelang lsp`."""

import asyncio
import re
import sys
from pathlib import Path

from lsprotocol import types
from lsprotocol.converters import get_converter
from pygls.lsp.client import LanguageClient

_PATIENCE_SECONDS = 60
_EVERYTHING = {
    "workspace": {"didChangeWatchedFiles": {"dynamicRegistration": True}},
    "textDocument": {
        "hover": {"contentFormat": ["markdown", "plaintext"]},
        "completion": {
            "completionItem": {"documentationFormat": ["markdown", "plaintext"]},
            "completionItemKind": {"valueSet": list(range(1, 26))},
        },
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
        "signatureHelp": {"signatureInformation": {"parameterInformation": {"labelOffsetSupport": True}}},
        "publishDiagnostics": {
            "tagSupport": {"valueSet": [1]},
            "relatedInformation": True,
            "versionSupport": True,
        },
        "codeAction": {
            "codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}},
            "isPreferredSupport": True,
        },
        "rename": {"prepareSupport": True},
    },
}


class Editor:
    """Files are named by their paths. A `¦` in a text marks the cursor."""

    def __init__(self, encoding="utf-16", capabilities=_EVERYTHING):
        self.messages = []
        self.published = []
        self.registered = []
        self.texts = {}
        self._codec = {"utf-16": ("utf-16-le", 2), "utf-8": ("utf-8", 1)}[encoding]
        self._versions = {}
        self._no_version = [] if capabilities else [None]
        self._cursors = {}
        self._loop = asyncio.new_event_loop()
        self.client = client = LanguageClient("tests", "1")
        client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: self.published.append(params))
        client.feature(types.CLIENT_REGISTER_CAPABILITY)(lambda params: self.registered.append(params))
        client.feature(types.WINDOW_SHOW_MESSAGE)(lambda params: self.messages.append(params.message))
        self.run(client.start_io, sys.executable, "-m", "rulelang", "lsp")
        declared = {**capabilities, "general": {"positionEncodings": [encoding]}}
        params = types.InitializeParams(get_converter().structure(declared, types.ClientCapabilities))
        self.offered = self.run(client.initialize_async, params).capabilities
        self.run(client.initialized, types.InitializedParams())

    def run(self, call, *arguments):
        async def called():
            result = call(*arguments)
            return None if result is None else await asyncio.wait_for(result, _PATIENCE_SECONDS)

        return self._loop.run_until_complete(called())

    def leave(self):
        self.run(self.client.shutdown_async, None)
        self.run(self.client.exit, None)
        self.run(self.client.stop)
        self._loop.close()

    def type(self, path, text):
        """Open the file with this text, or change it to that."""
        uri, is_open = uri_of(path), path in self._versions
        before = re.split("\r\n|\n", text.partition("¦")[0])
        codec, unit = self._codec
        self._cursors[path] = types.Position(len(before) - 1, len(before[-1].encode(codec)) // unit)
        text = self.texts[path] = text.replace("¦", "")
        version = self._versions[path] = self._versions.get(path, 0) + 1
        if is_open:
            document = types.VersionedTextDocumentIdentifier(version=version, uri=uri)
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.run(
                self.client.text_document_did_change, types.DidChangeTextDocumentParams(document, [change])
            )
        else:
            item = types.TextDocumentItem(uri, "rulelang", version, text)
            self.run(self.client.text_document_did_open, types.DidOpenTextDocumentParams(item))

    def save(self, path):
        path.write_bytes(self.texts[path].encode())
        self.run(self.client.text_document_did_save, types.DidSaveTextDocumentParams(document(path)))

    def close(self, path):
        del self._versions[path], self.texts[path]
        self.run(self.client.text_document_did_close, types.DidCloseTextDocumentParams(document(path)))

    def tell_of_change(self, path):
        event = types.FileEvent(uri_of(path), types.FileChangeType.Changed)
        self.run(self.client.workspace_did_change_watched_files, types.DidChangeWatchedFilesParams([event]))

    def diagnostics(self, path, until=lambda diagnostics: True):
        """The latest for the file's present text, once they are as `until` says."""

        async def wait():
            while True:
                last = next((each for each in reversed(self.published) if each.uri == uri_of(path)), None)
                if (
                    last
                    and last.version in (self._versions.get(path), *self._no_version)
                    and until(list(last.diagnostics))
                ):
                    return list(last.diagnostics)
                await asyncio.sleep(0.001)

        return self.run(wait)

    def ask(self, request, params, path, **more):
        """A question about the place of the cursor."""
        asking = getattr(self.client, f"text_document_{request}_async")
        return self.run(asking, params(text_document=document(path), position=self._cursors[path], **more))

    def text_at(self, text, place):
        start, end = (self._offset(text, position) for position in (place.start, place.end))
        return text[start:end]

    def edited(self, text, edit):
        start, end = (self._offset(text, position) for position in (edit.range.start, edit.range.end))
        return text[:start] + edit.new_text + text[end:]

    def _offset(self, text, position):
        lines, (codec, unit) = text.split("\n"), self._codec
        within = lines[position.line].encode(codec)[: position.character * unit].decode(codec)
        return sum(len(line) + 1 for line in lines[: position.line]) + len(within)


def uri_of(path):
    return path.as_uri() if isinstance(path, Path) else path


def document(path):
    return types.TextDocumentIdentifier(uri_of(path))
