"""The parser: Lark's LALR tables, driven by our lexer. The first syntax error ends a parse."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from lark import Lark, UnexpectedToken
from msgspec import Struct

from rulelang import limits
from rulelang.diagnostics import Diagnostic, Message
from rulelang.source import Source, Span
from rulelang.syntax import builder, nodes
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


def grammar_text() -> str:
    here = Path(__file__)
    in_wheel, in_checkout = here.with_name("rulelang.lark"), here.parents[2] / "grammar" / "rulelang.lark"
    return (in_wheel if in_wheel.exists() else in_checkout).read_text(encoding="utf-8")


def build_lark(**options: Any) -> Lark:
    start = ["file", "lone_expression"]
    return Lark(grammar_text(), parser="lalr", lexer="basic", start=start, keep_all_tokens=True, **options)


@cache
def _lark() -> Lark:
    from platformdirs import user_cache_path

    # Lark unpickles its cache, so it must not be in the shared temporary folder, as it is by default.
    with suppress(OSError, RuntimeError):
        folder = user_cache_path("rulelang", ensure_exists=True)
        return build_lark(transformer=builder.Builder(), cache=str(folder / "parser"))
    return build_lark(transformer=builder.Builder())


@cache
def terminals() -> Mapping[str, str]:
    """The grammar's keywords and signs, each with the name of its terminal."""
    return {terminal.pattern.value: terminal.name for terminal in _lark().terminals}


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


def _start(start: str) -> Any:
    return _lark().parse_interactive("", start).parser_state


def _parse(lexer: Lexer, start: str) -> Parsed[list[Any]]:
    errors: list[Diagnostic] = []
    builder.errors.set(errors)
    tokens: list[Token] = []
    state = _start(start)
    table, stack, feed = state.parse_conf.states, state.state_stack, state.feed_token
    deepest = 0
    try:
        while (token := lexer.next(table[stack[-1]])).type != END:
            feed(token)
            tokens.append(token)
            if len(stack) > deepest and (deepest := len(stack)) > _DEEPEST_STACK:
                return Parsed(None, [TOO_DEEP.at(token.span)], tokens)
        trees = feed(token, True)
    except UnexpectedToken:
        from rulelang.syntax.error_hints import explain_parse_error

        return Parsed(
            None, [*errors, explain_parse_error(tokens, token, wanted_after(tokens, start))], tokens
        )
    # A long path nests too, but does not show on the parser's stack.
    steps = token.span.source.text.count(".") + token.span.source.text.count("[")
    if max(deepest, steps) > limits.NESTING and (span := _too_deep(trees)):
        return Parsed(None, [TOO_DEEP.at(span)], tokens)
    return Parsed(trees, errors, tokens)


def wanted_after(tokens: list[Token], start: str = "file") -> set[str]:
    """What may follow the tokens: keywords and signs by their spelling, others by their terminal's name."""
    builder.errors.set([])
    state = _start(start)
    for token in tokens:
        state.feed_token(token)
    table = state.parse_conf.states
    spellings = {name: spelling for spelling, name in terminals().items()}
    names = [name for name in table[state.position] if name.isupper()]
    return {
        spellings.get(name, name) for name in names if _is_taken(name, state.state_stack, state.parse_conf)
    }


def _is_taken(terminal: str, states: list[int], conf: Any) -> bool:
    """LALR lists more terminals than a state can take, so follow the reductions to see."""
    stack = list(states)
    while terminal in conf.states[stack[-1]]:
        _, rule = conf.states[stack[-1]][terminal]
        if isinstance(rule, int):
            return True
        del stack[len(stack) - len(rule.expansion) :]
        stack.append(conf.states[stack[-1]][rule.origin.name][1])
        if stack[-1] == conf.end_state:
            return terminal == END
    return False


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
