"""The parser: Lark's LALR parser, fed by our lexer. The first syntax error ends a parse."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any, Generic, TypeVar

from lark import UnexpectedToken
from msgspec import Struct

from rulelang import limits
from rulelang.diagnostics import Diagnostic, Message
from rulelang.source import Source, Span
from rulelang.syntax import builder, nodes
from rulelang.syntax.grammar import lark_parser
from rulelang.syntax.lexer import END, Lexer, Token

TOO_DEEP = Message(
    "limit",
    f"this is nested past the limit of {limits.NESTING} levels",
    "name the inner parts with `let`, or use a `case` in place of a long `else if`",
)

_NESTING_NODES = (
    nodes.Group, nodes.Not, nodes.Negate, nodes.Conditional, nodes.Loop, nodes.Call, nodes.ListLiteral,
    nodes.RecordLiteral, nodes.Route, nodes.Stage,
)  # fmt: skip
# No level of nesting holds more than this on the parser's stack.
_DEEPEST_STACK = 30 * limits.NESTING

_Tree = TypeVar("_Tree")


class Parsed(Struct, Generic[_Tree], frozen=True):
    """The result of a parse: the tree, the diagnostics and the tokens."""

    tree: _Tree | None  # None after a syntax error
    diagnostics: list[Diagnostic]
    tokens: list[Token]  # those that were read without an error


@cache
def terminals() -> Mapping[str, str]:
    """The grammar's keywords and signs, each with the name of its terminal."""
    return {terminal.pattern.value: str(terminal.name) for terminal in lark_parser().terminals}


def parse_file(source: Source) -> Parsed[nodes.File]:
    lexer = Lexer(source, terminals())
    parsed = _parse(lexer, "file")
    if parsed.tree is None:
        return Parsed(None, parsed.diagnostics, parsed.tokens)
    tree = nodes.File(source.whole(), tuple(parsed.tree), tuple(lexer.comments))
    return Parsed(tree, parsed.diagnostics, parsed.tokens)


def parse_expression(source: Source) -> Parsed[nodes.Expression]:
    parsed = _parse(Lexer(source, terminals()), "lone_expression")
    return Parsed(parsed.tree[0] if parsed.tree else None, parsed.diagnostics, parsed.tokens)


def _parse(lexer: Lexer, start: str) -> Parsed[list[Any]]:
    errors: list[Diagnostic] = []
    builder.errors.set(errors)
    tokens: list[Token] = []
    parser, deepest = _started(start), 0
    try:
        while (token := lexer.next(parser.choices())).type != END:
            parser.feed_token(token)
            tokens.append(token)
            if (deepest := max(deepest, len(parser.parser_state.state_stack))) > _DEEPEST_STACK:
                return Parsed(None, [TOO_DEEP.at(token.span)], tokens)
        trees = parser.feed_token(token)
    except UnexpectedToken:
        from rulelang.syntax.error_hints import explain_parse_error

        error = explain_parse_error(tokens, token, wanted_after(tokens, start))
        return Parsed(None, [*errors, error], tokens)
    # A long path nests too, but does not show on the parser's stack.
    steps = token.span.source.text.count(".") + token.span.source.text.count("[")
    if max(deepest, steps) > limits.NESTING and (span := _too_deep(trees)):
        return Parsed(None, [TOO_DEEP.at(span)], tokens)
    return Parsed(trees, errors, tokens)


def wanted_after(tokens: list[Token], start: str = "file") -> set[str]:
    """What may follow the tokens: keywords and signs by their spelling, others by their terminal's name."""
    builder.errors.set([])
    parser = _started(start)
    for token in tokens:
        with suppress(UnexpectedToken):
            parser.feed_token(token)
    spellings = {name: spelling for spelling, name in terminals().items()}
    return {spellings.get(name, name) for name in parser.accepts()}


def _started(start: str) -> Any:
    """Lark's interactive parser. Of a token it reads only the `type`, so it takes ours."""
    return lark_parser().parse_interactive("", start)


def _too_deep(trees: list[nodes.Node]) -> Span | None:
    pending = [(tree, 0) for tree in trees]
    while pending:
        node, depth = pending.pop()
        depth += isinstance(node, _NESTING_NODES) or (isinstance(node, nodes.Logic) and node.braces)
        depth += len(node.steps) if isinstance(node, nodes.Path) else 0
        depth += len(node.path) - 1 if isinstance(node, nodes.Target) else 0
        depth += isinstance(node, nodes.Arithmetic) and len(node.terms) > 4  # each term holds those before it
        if depth > limits.NESTING:
            return node.span
        pending += [(child, depth) for child in nodes.children(node)]
    return None
