"""Converts the checker's diagnostics to the protocol's, each in the file where it belongs."""

import os
from collections import Counter
from functools import cached_property

from lsprotocol import types
from msgspec import Struct

from rulelang.checker import check
from rulelang.checker.files import Files
from rulelang.diagnostics import Diagnostic, Edit
from rulelang.formats import format_of
from rulelang.formats.databases.address import address_of
from rulelang.ide.links import links_by_file
from rulelang.lsp.documents import Documents, source_of
from rulelang.source import Source, Span
from rulelang.syntax import nodes

_MAX_DIAGNOSTICS = 1_000
_MAX_PER_LINK = 10
_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "info": types.DiagnosticSeverity.Information,
}
_WITHOUT_EFFECT = ("unused", "dead-arm", "unreachable")


class FileDiagnostic(Struct, frozen=True):
    """A protocol diagnostic, with its file and its quick fix."""

    uri: str
    diagnostic: types.Diagnostic
    fix: tuple[str, types.TextEdit] | None = None  # with its title


class DocumentCheck:
    """One check of an open rules file, with its includes and rule tables."""

    def __init__(self, documents: Documents, uri: str) -> None:
        folder, name = os.path.split(documents.paths[uri])
        self.source = source_of(name, documents.texts[uri])
        self.files = Files(documents.known(), folder)
        self._documents = documents
        self._uri = uri
        self._table_lines: dict[str, list[str]] = {}
        checked = check(self.source, files=self.files)
        self.is_valid = checked.result is not None
        self.is_missing_a_file = any(each.code == "unreadable-file" for each in checked.diagnostics)
        self.diagnostics = self.locate(checked.diagnostics)

    def locate(self, diagnostics: list[Diagnostic]) -> list[FileDiagnostic]:
        """The protocol's diagnostics. One in another file, which may be closed, is repeated at its link."""
        located = []
        at_link = Counter[Span]()
        for diagnostic in diagnostics[:_MAX_DIAGNOSTICS]:
            span, fix = diagnostic.span, diagnostic.fix
            path = self.files.absolute(diagnostic.file)
            is_own = diagnostic.file == self.source.name
            uri = self._uri if is_own else self._documents.uri(path)
            place = self._place_of_cell(span, path) if span.source.cell else self._documents.range(span)
            if place:
                converted = _to_protocol(diagnostic, place)
                located.append(
                    FileDiagnostic(uri, converted, self._fix(fix) if fix and not span.source.cell else None)
                )
            if not is_own and (link := self._link_to(span, path)) and at_link[link] < _MAX_PER_LINK:
                at_link[link] += 1
                converted = _to_protocol(diagnostic, self._documents.range(link))
                converted.message, converted.tags = f"{_where(span)}: {converted.message}", None
                if place:
                    there = types.DiagnosticRelatedInformation(types.Location(uri, place), diagnostic.message)
                    converted.related_information = [there]
                located.append(FileDiagnostic(self._uri, converted))
        return located

    def _link_to(self, span: Span, path: str) -> Span | None:
        """Where this file names the other. Several statements may name one table, each for its own sheet."""
        named_at = span.source.cell.named_at if span.source.cell else None
        if named_at and named_at.source.name == self.source.name:
            return named_at
        link = self._entry_links.get(self.files.absolute(named_at.source.name) if named_at else path)
        return link.span if link else None

    @cached_property
    def _entry_links(self) -> dict[str, nodes.Text]:
        return links_by_file(self.source, self.files)

    def _fix(self, fix: Edit) -> tuple[str, types.TextEdit]:
        new = Source("", fix.text).whole().quoted()
        if not fix.text.strip():
            title = f"Remove {fix.span.quoted()}"
        else:
            title = f"Change to {new}" if fix.span.text else f"Add {new}"
        return title, types.TextEdit(self._documents.range(fix.span), fix.text)

    def _place_of_cell(self, span: Span, path: str) -> types.Range | None:
        """The span if the row's line has the cell once, else that line. A workbook has no lines."""
        if address_of(path) or ((format := format_of(path)) and not format.is_text):
            return None
        if path not in self._table_lines:
            text = self.files.read_so_far.get(path, b"").decode(errors="replace")
            self._table_lines[path] = Source.of_file(path, text).text.split("\n")
        lines = self._table_lines[path]
        number = min(span.line, len(lines)) - 1
        line, cell = lines[number], span.source.text
        start, end = 0, len(line)
        for quote in ('"', '""'):
            if cell and line.count(written := cell.replace('"', quote)) == 1:
                start, end = (
                    line.index(written) + len(cell[:offset].replace('"', quote))
                    for offset in (span.start, span.end)
                )
        return types.Range(*(types.Position(number, self._documents.units(line[:at])) for at in (start, end)))


def _where(span: Span) -> str:
    cell = span.source.cell
    if cell is None:
        return span.place
    return f"{span.source.shown}, row {cell.row}" + (f", column `{cell.heading}`" if cell.heading else "")


def _to_protocol(diagnostic: Diagnostic, place: types.Range) -> types.Diagnostic:
    return types.Diagnostic(
        place,
        "\n".join(filter(None, (diagnostic.message, diagnostic.label, diagnostic.hint))),
        _SEVERITIES[diagnostic.severity],
        code=diagnostic.code,
        source="rulelang",
        tags=[types.DiagnosticTag.Unnecessary] if diagnostic.code in _WITHOUT_EFFECT else None,
    )
