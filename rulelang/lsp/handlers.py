"""Handlers for the protocol's requests about one open file."""

from collections.abc import Iterator
from functools import cached_property

from lsprotocol import types

from rulelang.diagnostics import RulesError
from rulelang.formatter import format_source
from rulelang.ide.completion import completions
from rulelang.ide.cursor import Cursor
from rulelang.ide.hover_docs import HoverDoc
from rulelang.ide.outline import Heading, outline
from rulelang.ide.rename import Renamer
from rulelang.ide.signature import open_call
from rulelang.ide.symbol_index import SymbolIndex
from rulelang.lsp.capabilities import ClientSupport
from rulelang.lsp.documents import Documents
from rulelang.source import Span

_Item, _Symbol = types.CompletionItemKind, types.SymbolKind
_ITEM_KINDS = {
    "field": _Item.Field,
    "column": _Item.Field,
    "name": _Item.Variable,
    "function": _Item.Function,
    "operator": _Item.Operator,
    "keyword": _Item.Keyword,
    "option": _Item.Property,
    "type": _Item.Class,
    "port": _Item.Module,
}
_SYMBOL_KINDS = {
    "input": _Symbol.Class,
    "field": _Symbol.Field,
    "param": _Symbol.Constant,
    "let": _Symbol.Variable,
    "include": _Symbol.File,
    "stage": _Symbol.Namespace,
    "test": _Symbol.Method,
    "arm": _Symbol.Boolean,
    "file": _Symbol.File,
    "port": _Symbol.Module,
    "total": _Symbol.Module,
    **dict.fromkeys(("route", "case", "split", "spawn", "function"), _Symbol.Function),
}


class Handlers:
    """One method for each request, over a snapshot of the open files."""

    def __init__(self, documents: Documents, uri: str, client: ClientSupport) -> None:
        self._documents = documents
        self._client = client
        self._uri = uri
        self._source = documents.source(uri)

    @cached_property
    def _index(self) -> SymbolIndex:
        return SymbolIndex(self._source, self._documents.known())

    def _offset(self, position: types.Position) -> int:
        return self._documents.offset(self._source, position)

    def _cursor(self, position: types.Position) -> Cursor:
        return Cursor(self._source, self._offset(position), self._documents.known())

    def _location(self, span: Span) -> types.Location:
        uri = self._uri if span.source.name == self._source.name else self._documents.uri(span.source.name)
        return types.Location(uri, self._documents.range(span))

    def completion(self, params: types.CompletionParams) -> list[types.CompletionItem]:
        cursor = self._cursor(params.position)
        # An editor that has closed a backtick by itself must not be left with two.
        in_backticks = cursor.typed.startswith("`")
        end = cursor.end if in_backticks else cursor.start + len(cursor.typed)
        place = self._documents.range(Span(self._source, cursor.start, end))
        return [
            types.CompletionItem(
                each.text,
                kind=kind if (kind := _ITEM_KINDS[each.kind]) in self._client.item_kinds else _Item.Keyword,
                detail=each.detail or None,
                documentation=_markup(each.hover_doc, self._client.completion_format)
                if each.hover_doc
                else None,
                sort_text=f"{rank:05}",
                filter_text="`" * in_backticks + each.text.strip("`"),
                text_edit=types.TextEdit(place, each.text),
            )
            for rank, each in enumerate(completions(cursor))
            if not in_backticks or each.kind in ("field", "column")
        ]

    def signature_help(self, params: types.SignatureHelpParams) -> types.SignatureHelp | None:
        if (call := open_call(self._cursor(params.position))) is None:
            return None
        function, active = call
        label, start = function.signature, len(function.name)
        parameters = []
        for name in function.parameters:
            start = label.index(name, start)
            offsets = (start, start := start + len(name))
            parameters.append(types.ParameterInformation(offsets if self._client.label_offsets else name))
        return types.SignatureHelp([types.SignatureInformation(label, function.doc, parameters)], 0, active)

    def hover(self, params: types.HoverParams) -> types.Hover | None:
        if (found := self._index.hover(self._offset(params.position))) is None:
            return None
        content = _markup(found.hover_doc, self._client.hover_format)
        return types.Hover(content, self._documents.range(found.span))

    def definition(self, params: types.DefinitionParams) -> types.Location | None:
        span = self._index.definition(self._offset(params.position))
        return self._location(span) if span else None

    def references(self, params: types.ReferenceParams) -> list[types.Location]:
        offset = self._offset(params.position)
        left_out = None if params.context.include_declaration else self._index.definition(offset)
        return [self._location(span) for span in self._index.references(offset) if span != left_out]

    def prepare_rename(self, params: types.PrepareRenameParams) -> types.Range:
        renamer = Renamer(self._source, self._documents.known())
        return self._documents.range(renamer.symbol_at(self._offset(params.position)).at)

    def rename(self, params: types.RenameParams) -> types.WorkspaceEdit:
        renamer = Renamer(self._source, self._documents.known())
        changes: dict[str, list[types.TextEdit]] = {}
        for edit in renamer.edits(self._offset(params.position), params.new_name):
            place = self._location(edit.span)
            changes.setdefault(place.uri, []).append(types.TextEdit(place.range, edit.text))
        return types.WorkspaceEdit(changes)

    def symbols(
        self, params: types.DocumentSymbolParams
    ) -> list[types.DocumentSymbol] | list[types.SymbolInformation]:
        symbols = [self._symbol(heading) for heading in outline(self._index.tree)]
        if self._client.nested_symbols:
            return symbols
        return [flat for symbol in symbols for flat in self._flattened(symbol, None)]

    def _flattened(
        self, symbol: types.DocumentSymbol, parent: str | None
    ) -> Iterator[types.SymbolInformation]:
        place = types.Location(self._uri, symbol.range)
        yield types.SymbolInformation(
            location=place, name=symbol.name, kind=symbol.kind, container_name=parent
        )
        for child in symbol.children or ():
            yield from self._flattened(child, symbol.name)

    def _symbol(self, heading: Heading) -> types.DocumentSymbol:
        return types.DocumentSymbol(
            heading.name,
            kind if (kind := _SYMBOL_KINDS[heading.kind]) in self._client.symbol_kinds else _Symbol.Variable,
            self._documents.range(self._index.placed(heading.span)),
            self._documents.range(self._index.placed(heading.name_span)),
            heading.detail or None,
            children=[self._symbol(child) for child in heading.children],
        )

    def formatting(self, params: types.DocumentFormattingParams) -> list[types.TextEdit] | None:
        try:
            text = format_source(self._source)
        except RulesError:
            return None
        if text == self._source.text:
            return []
        line_end = "\r\n" if "\r\n" in self._documents.texts[self._uri] else "\n"
        return [types.TextEdit(self._documents.range(self._source.whole()), text.replace("\n", line_end))]


def _markup(doc: HoverDoc, kind: types.MarkupKind) -> types.MarkupContent:
    code = _code if kind == types.MarkupKind.Markdown else str
    examples = "\n".join(f"{expression}  # {value}" for expression, value in doc.examples)
    parts = [code(doc.form), doc.text, *([code(examples)] if examples else [])]
    return types.MarkupContent(kind, "\n\n".join(parts))


def _code(text: str) -> str:
    """The fence is longer than any run of backticks in a field's name."""
    fence = "```"
    while fence in text:
        fence += "`"
    return f"{fence}rulelang\n{text}\n{fence}"
