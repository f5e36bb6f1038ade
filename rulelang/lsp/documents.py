"""The editor's open files at one instant, and places in them as the protocol counts."""

import os
import re
from itertools import islice

from lsprotocol import types
from pygls.uris import from_fs_path, to_fs_path, urlparse
from pygls.workspace import Workspace

from rulelang.source import Source, Span

# By the encoding that the editor chose: the codec, and the bytes in one of its units.
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def path_of(uri: str) -> str:
    """A file that was never saved counts as one in the current folder."""
    return os.path.abspath(to_fs_path(uri) or urlparse(uri)[2])


def source_of(name: str, text: str) -> Source:
    """A byte-order mark becomes a space, as an editor that sends one also counts it."""
    return Source.of_file(name, " " + text[1:] if text.startswith("\ufeff") else text)


class Documents:
    """An immutable snapshot of the open files, which a thread can read while typing goes on."""

    def __init__(self, workspace: Workspace) -> None:
        documents = list(workspace.text_documents.values())
        self.texts = {document.uri: document.source for document in documents}
        self.paths = {document.uri: path_of(document.uri) for document in documents}
        # An old version of a file, opened for a comparison, has the same path under another scheme.
        self._uris = {path: uri for uri, path in self.paths.items() if uri.startswith("file:")}
        encoding = workspace.position_encoding or "utf-16"
        self._codec, self._unit = _UNITS[getattr(encoding, "value", encoding)]

    def known(self) -> dict[str, bytes]:
        """The files as they would be if all were saved."""
        return {path: self.texts[uri].encode(errors="replace") for path, uri in self._uris.items()}

    def source(self, uri: str) -> Source:
        return source_of(self.paths[uri], self.texts[uri])

    def uri(self, path: str) -> str:
        return self._uris.get(path) or from_fs_path(path) or path

    def units(self, text: str) -> int:
        return len(text.encode(self._codec, "surrogatepass")) // self._unit

    def position(self, source: Source, offset: int) -> types.Position:
        line, column = source.position(offset)
        return types.Position(line - 1, self.units(source.text[offset - column + 1 : offset]))

    def range(self, span: Span) -> types.Range:
        return types.Range(self.position(span.source, span.start), self.position(span.source, span.end))

    def offset(self, source: Source, position: types.Position) -> int:
        """A place past the end of its line is that end, and one inside a character is its start."""
        line = next(islice(re.finditer("(?m)^.*", source.text), position.line, None), None)
        if line is None:
            return len(source.text)
        before = line[0].encode(self._codec, "replace")[: position.character * self._unit]
        return line.start() + len(before.decode(self._codec, "ignore"))
