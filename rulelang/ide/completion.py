"""Code completion for incomplete rules. The grammar gives the kinds of token, and the checker the names."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise, takewhile
from typing import get_args

from msgspec.structs import replace

from rulelang.checker import options
from rulelang.checker.files import Files, beside
from rulelang.checker.ports import REPEATS_PORT
from rulelang.checker.scope import Scope
from rulelang.checker.tests import FAILURE
from rulelang.formats.errors import FileError
from rulelang.formats.options import ReadOptions
from rulelang.ide import suggestions, vocabulary
from rulelang.ide.cursor import Cursor, nodes_at, type_in
from rulelang.ide.hover_docs import hover_doc
from rulelang.ide.links import statements_of
from rulelang.ide.recovery import PLACEHOLDER, ParsedPrefix, is_keyword, last_statement, recovered
from rulelang.ide.suggestions import Suggestion, keywords, plain
from rulelang.ir.ports import AggregateName
from rulelang.ir.statements import DEFAULT_PORT, ERRORS_PORT, Policy
from rulelang.library import OPERATORS
from rulelang.source import Source
from rulelang.syntax import nodes
from rulelang.syntax.lexer import Token
from rulelang.syntax.parser import parse_expression
from rulelang.syntax.words import TEXT_PATTERN, text_value, written_name
from rulelang.tables.sheet import Sheet
from rulelang.values.types import ANY, RECORD, Type

# Words that are never written alone.
_PHRASES = {
    "date": "date order",
    "repeated": "repeated hour",
    "ignoring": "ignoring case",
    "fields": "fields matching",
}
_TOP_LEVEL = {
    *("input", "param", "include", "test", "function", "file", "port", "total", "ensure", "reconcile"),
    *("timezone", "decimal", "currency", "date", "language", "nulls", "repeated"),
    "hierarchy",
}
_FIRST_OF_OPERATOR = {spelling.split()[0] for spelling in vocabulary.WORD_OPERATORS}
_COLUMN_OPTIONS = {
    *("keys", "copy", "type", "value", "formula", "operator", "condition", "tests", "weight", "steps"),
    *("node", "levels"),
}
_FIELD_OPTIONS = ("unique", "files by")


def completions(cursor: Cursor, data: Type = RECORD) -> list[Suggestion]:
    """The suggestions, the likeliest first. `data` is the type of the loaded records, if there are any."""
    found = _Completion(cursor, data).all() if cursor.wanted else ()
    return list({each.text: each for each in reversed(list(found))}.values())[::-1]


class _Completion:
    """Finds the suggestions at one cursor."""

    def __init__(self, cursor: Cursor, data: Type) -> None:
        self._cursor = cursor
        self._wanted = cursor.wanted
        self._tokens = cursor.tokens
        self._data = data
        self._header = [token.text for token in cursor.header if is_keyword(token)]
        self._block = self._header[0] if self._header else None

    def all(self) -> Iterable[Suggestion]:
        cursor, wanted = self._cursor, self._wanted
        if cursor.follows("row", ".") and "using" in self._header:
            return plain("column", map(written_name, self._table_columns()))
        if cursor.follows("."):
            return self._members()
        if "WORD" in wanted and "NUMBER" in wanted:
            return self._option_values()
        if begun := self._operator_begun():
            typed = "".join(f"{token.text} " for token in begun)
            return suggestions.operators(self._left_side(len(begun)), typed)
        if "REGEX" in wanted:
            return self._values()
        if cursor.follows("on", "error") and "WORD" in wanted:
            return plain("keyword", get_args(Policy))
        if "WORD" in wanted and "FIELD" in wanted:  # the key of a record
            return self._fields(self._scope_at_end()) if self._block == "test" else ()
        if "WORD" in wanted:
            return [*plain("type", vocabulary.TYPES), *plain("type", ["list of"])]
        if "NAME" in wanted and "true" in wanted:
            return plain("port", self._ports())
        if "NAME" in wanted and self._block == "test":
            return suggestions.names(self._scope_at_end())
        return [*self._after_value(), *self._targets(), *self._keywords(), *self._options()]

    def _scope(self, wanted: str, offset: int) -> Scope:
        """The names at the offset, once such a token stands at the cursor."""
        return self._cursor.scope(self._cursor.finished(wanted), offset, self._data)

    def _scope_at_end(self) -> Scope:
        """The names after the current statement."""
        completed = self._cursor.finished()
        return self._cursor.scope(completed, len(completed), self._data)

    def _fields(self, scope: Scope) -> Iterator[Suggestion]:
        types = [(name, state.type) for name, state in scope.fields.items() if name != PLACEHOLDER]
        return suggestions.fields(types, scope.names)

    def _values(self) -> list[Suggestion]:
        scope = self._scope("NAME", self._cursor.start)
        words = [*vocabulary.CONSTANTS, *(word for word in ("not", "if", "each") if word in self._wanted)]
        words += ["all of", "any of", *(word for word in ("any", "every") if word in self._wanted)]
        words += ["row"] if "using" in self._header else []
        functions = [*self._aggregates(), *self._own_functions(), *suggestions.functions()]
        return [*suggestions.names(scope), *self._fields(scope), *functions, *keywords(words)]

    @property
    def _in_ensure(self) -> bool:
        words = (token.text for token in reversed(self._tokens) if is_keyword(token))
        return next((word for word in words if word in vocabulary.STATEMENTS), None) == "ensure"

    def _aggregates(self) -> list[Suggestion]:
        names = get_args(AggregateName) if self._block == "total" or self._in_ensure else ()
        return [Suggestion(name, "function", "across the group") for name in names]

    def _own_functions(self) -> Iterator[Suggestion]:
        for keyword, name in pairwise(self._tokens):
            if keyword.text in ("function", "hierarchy") and is_keyword(keyword):
                yield Suggestion(name.text, "function", "function")

    def _targets(self) -> Iterable[Suggestion]:
        if "FIELD" not in self._wanted:
            return ()
        if self._block == "input":
            declared = {token.text for token in self._tokens[self._cursor.brackets[-1] :]}
            return (each for each in suggestions.fields(self._data.fields) if each.text not in declared)
        return self._fields(self._scope("NAME", self._cursor.start))

    def _members(self) -> Iterable[Suggestion]:
        first, depth = len(self._tokens) - 2, 0
        while first > 0:
            text = self._tokens[first].text
            depth += (text == "]") - (text == "[")
            if depth == 0 and text not in ("[", ".") and self._tokens[first - 1].text != ".":
                break
            first -= 1
        scope = self._scope("WORD", self._tokens[first].span.start)
        return suggestions.fields(self._type_of(self._tokens[first:-1], scope).fields)

    def _type_of(self, tokens: list[Token], scope: Scope) -> Type:
        """The type of a path. An untyped loop variable takes the type of the items in the data."""
        tree = parse_expression(Source("", tokens[0].span.to(tokens[-1].span).text)).tree
        named = scope.names.get(tokens[0].text)
        if named and named.kind == "item" and named.value.type == ANY:
            rest = [token for token in self._tokens if token.span.start > named.span.start][1:]
            items = list(takewhile(lambda token: token.text not in ("where", "yield"), rest))
            del scope.names[named.name]  # its list cannot name it
            item = self._type_of(items, scope).item if items else None
            named.value = replace(named.value, type=item or ANY)
            scope.names[named.name] = named
        return type_in(scope, tree) if tree else ANY

    def _operator_begun(self) -> list[Token]:
        """The first words of an operator of several, if the cursor follows such."""
        if "REGEX" in self._wanted or "??" in self._wanted:
            return []
        for length in (3, 2, 1):
            run = self._tokens[-length:]
            typed = "".join(f"{token.text} " for token in run)
            if run and all(map(is_keyword, run)) and any(name.startswith(typed) for name in OPERATORS):
                return run
        return []

    def _left_side(self, operator_length: int = 0) -> Type:
        cursor = self._cursor.back(operator_length)
        completed = cursor.finished("==", "NAME")
        first = last_statement(cursor.tokens)[0].span.start
        tree = ParsedPrefix(completed[first:]).tree
        around = nodes_at(tree, cursor.start - first) if tree else ()
        inner = [node for node in around if isinstance(node, nodes.Comparison)]
        scope = cursor.scope(completed, cursor.start, self._data)
        return type_in(scope, inner[-1].operands[0]) if inner else ANY

    def _after_value(self) -> Iterator[Suggestion]:
        cursor, wanted = self._cursor, self._wanted
        if "and" not in wanted or (cursor.starts_line and {"set", "when"} & wanted):
            return
        if {"then", ","} <= wanted and "on" in self._header:  # `case ... on` takes plain values
            return
        last = self._tokens[-1]
        if last.type == "NAME" and last.text in ("all", "any"):
            yield from keywords(["of"])
        yield from keywords(unit for unit in vocabulary.UNITS if unit in wanted and unit.endswith("s"))
        left = self._left_side() if "==" in wanted else None
        if left:
            yield from suggestions.operators(left)
        if left is None or left.kind in ("boolean", "any"):
            yield from keywords(word for word in ("and", "or") if word in wanted)

    def _keywords(self) -> list[Suggestion]:
        cursor, wanted = self._cursor, self._wanted
        words = {word for word in wanted if word in vocabulary.KEYWORDS or word == "now"}
        if "and" in wanted:
            words -= {"and", "or", *(_FIRST_OF_OPERATOR if "==" in wanted else ())}
        if "set" in wanted:
            if cursor.brackets:
                words -= _TOP_LEVEL | (set() if self._block == "stage" else {"on"})
            if not (cursor.starts_line or cursor.follows("{")):
                words -= set(vocabulary.STATEMENTS)
        if self._block == "split":
            words -= {"when", "else", "with"}
        if cursor.starts_line or self._tokens[-1].type == "NUMBER":
            words -= {"ignoring", "alphabetically"}
        if not cursor.follows("text"):
            words -= {"exact"}
        phrases = _PHRASES | ({"on": "on error"} if "set" in wanted else {})
        phrases |= {} if "NUMBER" in wanted else {"every": "every text"}
        return keywords(phrases.get(word, word) for word in sorted(words))

    def _known_options(self) -> options.Known:
        header = self._header
        if self._block in ("file", "port"):
            return options.FILE if self._block == "file" else options.PORT
        if self._block == "hierarchy":
            return options.HIERARCHY
        if self._block == "split":
            return options.SPLIT_MATCHING if "matching" in header else options.SPLIT
        if self._block == "spawn":
            return options.SPAWN_TABLE if "using" in header else options.SPAWN
        return options.CASE_TABLE if "using" in header else {}

    def _options(self) -> list[Suggestion]:
        cursor = self._cursor
        if "OPTION" not in self._wanted or ("and" in self._wanted and not cursor.starts_line):
            return []
        given = {token.text for token in self._tokens[cursor.brackets[-1] :] if token.type == "OPTION"}
        return [
            Suggestion(f"{name}:", "option", " | ".join(words), hover_doc(f"{name}:"))
            for name, words in self._known_options().items()
            if name not in given
        ]

    def _option_values(self) -> list[Suggestion]:
        name = next(token.text for token in reversed(self._tokens) if token.type == "OPTION")
        if name in _COLUMN_OPTIONS or (name, self._block) == ("parent", "hierarchy"):
            return plain("column", map(written_name, self._table_columns()))
        if name in _FIELD_OPTIONS:
            return list(self._fields(self._scope_at_end()))
        return plain("keyword", self._known_options().get(name, ()))

    def _table_columns(self) -> tuple[str, ...]:
        cursor = self._cursor
        table = cursor.header[-1]
        if table.type == "TEXT" and isinstance(path := text_value(table.text), str):
            name = beside(cursor.source.name, path)
            with suppress(FileError, OSError, ValueError):
                sheets = (sheet,) if (sheet := self._text_option("sheet")) else None
                layout = ReadOptions(sheets=sheets, encoding=self._text_option("encoding"))
                return Sheet(name, Files(cursor.known).read_table(name), layout, ()).columns
        return ()

    def _text_option(self, name: str) -> str | None:
        """The text of an option of the block at the cursor, above or below it."""
        cursor = self._cursor
        block = cursor.source.text[cursor.header[-1].span.end :].partition("}")[0]
        found = re.search(rf"(?m)^[^#\n]*\b{name}\s*:\s*({TEXT_PATTERN})", block)
        value = text_value(found[1]) if found else None
        return value if isinstance(value, str) else None

    def _ports(self) -> list[str]:
        cursor = self._cursor
        text = cursor.source.text
        tree = ParsedPrefix(recovered(text[: cursor.start] + DEFAULT_PORT + text[cursor.end :])).tree
        statements = list(statements_of(tree)) if tree else []
        ports = [
            each.port.text
            for each in statements
            if isinstance(each, nodes.Deliver) and each.port.span.start != cursor.start
        ]
        given = [
            option for each in statements if isinstance(each, nodes.PortOptions) for option in each.options
        ]
        if (self._in_ensure or self._block == "test") and any(each.name.text == "unique" for each in given):
            ports.append(REPEATS_PORT)
        if self._block == "test":
            has_ensure = any(isinstance(each, nodes.Ensure) for each in statements)
            return [*ports, DEFAULT_PORT, ERRORS_PORT, "nothing", *[FAILURE] * has_ensure]
        return [*ports, DEFAULT_PORT, *[ERRORS_PORT] * self._in_ensure]
