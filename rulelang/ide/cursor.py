"""The cursor's context in incomplete rules: the tokens before it, the expected tokens and the scope."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from rulelang.checker import check, expressions
from rulelang.checker.context import Context, Mention, Observer
from rulelang.checker.files import Files
from rulelang.checker.scope import FieldState, Scope
from rulelang.ide.brackets import scan
from rulelang.ide.recovery import (
    PLACEHOLDER,
    ParsedPrefix,
    RecoveringFiles,
    dummy_token,
    end_of_line,
    ending_after,
    is_keyword,
    last_statement,
    recovered,
    without_errors,
)
from rulelang.source import Source, Span
from rulelang.syntax import nodes
from rulelang.syntax.lexer import Token, still_open
from rulelang.syntax.parser import wanted_after
from rulelang.syntax.words import written_name
from rulelang.values.settings import Settings
from rulelang.values.types import ANY, LIST, RECORD, Type

_BLOCKS = ("input", "test", "stage", "route", "case", "split", "spawn", "file", "port", "total")
_declaration_below = re.compile(r"^(?:input|param|include)\b", re.MULTILINE).search


class _ScopeAt(Observer):
    """Keeps a flat copy of the scope of the first name at or after an offset."""

    def __init__(self, source: Source, offset: int, data: Type) -> None:
        self.scope = Scope(open=True)
        self._inputs = dict(data.fields)
        self._source = source
        self._offset = offset
        self._nearest = len(source.text)

    def name(self, span: Span, scope: Scope) -> None:
        if span.source is not self._source or not self._offset <= span.start < self._nearest:
            return
        self._nearest = span.start
        self.scope = Scope(open=scope.open)
        self.scope.names = scope.visible_names()
        self.scope.fields = scope.visible_fields()
        for name, type in self._inputs.items():
            state = scope.field(name)
            is_vague = state and state.type in (RECORD, LIST) and state.type.kind == type.kind
            if state and (state.how == "input" or is_vague):
                self.scope.fields[name] = FieldState(type, None, state.how)

    def mention(self, mention: Mention) -> None:
        """Without an `input` block, the fields that the rules read are the best guess at the others."""
        is_whole_name = mention.span.text == written_name(mention.name) != PLACEHOLDER
        if mention.kind == "field" and mention.definition is None and is_whole_name:
            self._inputs.setdefault(mention.name, ANY)


class Cursor:
    """A position in rules text, with its parse context.

    `start` and `end` are those of the word at the offset. `wanted` is empty where no word can go.
    """

    def __init__(self, source: Source, offset: int, known: Mapping[str, bytes]) -> None:
        self.source = source
        self.known = known
        self.tokens: list[Token] = []
        self.wanted: set[str] = set()
        self.is_after_fault = False
        text = source.text
        line_start = text.rfind("\n", 0, offset) + 1
        word = _word_at(text, line_start, offset)
        self.start, self.end = word or (offset, offset)
        self.typed = text[self.start : offset]
        self.starts_line = not text[line_start : self.start].strip()
        if word:
            self._read(text[: self.start], line_start)

    def _read(self, before: str, line_start: int) -> None:
        # Some words are keywords only where another word follows, as in `list of text`.
        prefix = ParsedPrefix(before + PLACEHOLDER)
        if prefix.stop < self.start:
            self.is_after_fault = True
            prefix = ParsedPrefix(without_errors(before, keep_from=line_start).text + PLACEHOLDER)
        if prefix.stop >= self.start:
            self._before = prefix.text[: self.start]
            self.tokens = [token for token in prefix.tokens if token.span.end <= self.start]
            self.wanted = wanted_after(last_statement(self.tokens))

    def back(self, count: int) -> "Cursor":
        """The cursor before the last tokens."""
        return Cursor(self.source, self.tokens[-count].span.start, self.known) if count else self

    def follows(self, *spellings: str) -> bool:
        return [token.text for token in self.tokens[-len(spellings) :]] == list(spellings)

    @cached_property
    def brackets(self) -> list[int]:
        """The positions among `tokens` of the brackets that are open, outermost first."""
        return still_open(self.tokens)

    @cached_property
    def header(self) -> list[Token]:
        """The tokens from the keyword of the innermost block to its brace."""
        for brace in reversed(self.brackets):
            for first in range(brace - 1, -1, -1):
                token = self.tokens[first]
                if token.text == "{":
                    break
                if token.text in _BLOCKS and is_keyword(token) and self.tokens[first - 1].text != "ignoring":
                    return self.tokens[first:brace]
        return []

    def finished(self, *more: str) -> str:
        """Rules that parse: those before the cursor, then such tokens, then whatever they still need."""
        tokens = [dummy_token(wanted) for wanted in more]
        added = "".join(f" {token.text}" for token in tokens)
        return self._before + added + ending_after([*self.tokens, *tokens])

    def scope(self, completed: str, offset: int, data: Type) -> Scope:
        """The names at an offset of `completed`. `data` tells more of fields that the rules give no type."""
        source = Source(self.source.name, f"{completed}\nrequire {PLACEHOLDER}\n{self._declarations_below()}")
        observer = _ScopeAt(source, offset, data)
        check(source, files=RecoveringFiles(self.known), observer=observer)
        return observer.scope

    def _declarations_below(self) -> str:
        """The declarations after the cursor, which apply to the whole file."""
        below = _declaration_below(self.source.text, self.end)
        tree = ParsedPrefix(recovered(self.source.text[below.start() :])).tree if below else None
        kinds = nodes.Input | nodes.Param | nodes.Include
        return "\n".join(
            each.span.text for each in (tree.statements if tree else ()) if isinstance(each, kinds)
        )


def _word_at(text: str, line_start: int, offset: int) -> tuple[int, int] | None:
    """The range of the word at the offset, or None in a comment, a text, a regex or a number."""
    line = text[line_start : end_of_line(text, offset)]
    at = offset - line_start
    for kind, start, end in scan(line):
        if start < at < end + (kind in ("comment", "unclosed")):
            last = end if kind == "quoted" else at
            return (line_start + start, line_start + last) if line[start] == "`" else None
    start = end = at
    while start and _is_in_word(line[start - 1]):
        start -= 1
    while end < len(line) and _is_in_word(line[end]):
        end += 1
    return None if line[start:at][:1].isdigit() else (line_start + start, line_start + end)


def _is_in_word(character: str) -> bool:
    return f"a{character}".isidentifier()


def nodes_at(node: nodes.Node, offset: int) -> Iterator[nodes.Node]:
    """The nodes that contain the offset, outermost first."""
    for child in nodes.children(node):
        if child.span.start <= offset < child.span.end:
            yield child
            yield from nodes_at(child, offset)


def type_in(scope: Scope, node: nodes.Expression) -> Type:
    context = Context(Settings(), Files())
    context.scope = scope
    type = expressions.operand(context, node).type
    return ANY if type.kind in ("invalid", "null") else type
