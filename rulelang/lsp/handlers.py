"""Handlers for the protocol's requests about one open file."""

from functools import cached_property

from lsprotocol import types

from rulelang.diagnostics import RulesError
from rulelang.formatter import format_source
from rulelang.ide.completion import completions
from rulelang.ide.cursor import Cursor
from rulelang.ide.hover_docs import HoverDoc
from rulelang.ide.outline import Heading, outline
from rulelang.ide.signature import open_call
from rulelang.ide.symbol_index import SymbolIndex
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
    **dict.fromkeys(("route", "case", "split", "spawn"), _Symbol.Function),
}


class Handlers:
    """One method for each request, over a snapshot of the open files."""

    def __init__(self, documents: Documents, uri: str) -> None:
        self._documents = documents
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
        uri = self._uri if span.source is self._source else self._documents.uri(span.source.name)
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
                kind=_ITEM_KINDS[each.kind],
                detail=each.detail or None,
                documentation=_markdown(each.hover_doc) if each.hover_doc else None,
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
            parameters.append(types.ParameterInformation((start, start := start + len(name))))
        return types.SignatureHelp([types.SignatureInformation(label, function.doc, parameters)], 0, active)

    def hover(self, params: types.HoverParams) -> types.Hover | None:
        found = self._index.hover(self._offset(params.position))
        return types.Hover(_markdown(found.hover_doc), self._documents.range(found.span)) if found else None

    def definition(self, params: types.DefinitionParams) -> types.Location | None:
        span = self._index.definition(self._offset(params.position))
        return self._location(span) if span else None

    def references(self, params: types.ReferenceParams) -> list[types.Location]:
        offset = self._offset(params.position)
        left_out = None if params.context.include_declaration else self._index.definition(offset)
        return [self._location(span) for span in self._index.references(offset) if span != left_out]

    def symbols(self, params: types.DocumentSymbolParams) -> list[types.DocumentSymbol]:
        return [self._symbol(heading) for heading in outline(self._index.tree)]

    def _symbol(self, heading: Heading) -> types.DocumentSymbol:
        return types.DocumentSymbol(
            heading.name,
            _SYMBOL_KINDS[heading.kind],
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


def _markdown(doc: HoverDoc) -> types.MarkupContent:
    examples = "\n".join(f"{expression}  # {value}" for expression, value in doc.examples)
    parts = [_code(doc.form), doc.text, *([_code(examples)] if examples else [])]
    return types.MarkupContent(types.MarkupKind.Markdown, "\n\n".join(parts))


def _code(text: str) -> str:
    """The fence is longer than any run of backticks in a field's name."""
    fence = "```"
    while fence in text:
        fence += "`"
    return f"{fence}rulelang\n{text}\n{fence}"
