"""Normalization of the SQL and C# spellings, as edits to the text, so that comments stay where they are."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from rulelang.diagnostics import Edit
from rulelang.source import Span
from rulelang.syntax import nodes
from rulelang.syntax.lexer import Token
from rulelang.syntax.words import ALIASES

_REQUOTED = {"''": "'", "\\'": "'", '"': '\\"'}


def respelled(tree: nodes.File, tokens: list[Token]) -> str:
    """The file's text in the language's own spelling, on the same lines but not yet tidy."""
    edits = {edit.span.start: edit for edit in _token_edits(tokens)}
    insertions: list[Edit] = []
    for edit in _tree_edits(tree, tokens):
        if edit.span.text:
            edits[edit.span.start] = edit
        else:
            insertions.append(edit)
    text, pieces, end = tree.span.source.text, [], 0
    for edit in sorted([*insertions, *edits.values()], key=lambda edit: edit.span.start):
        pieces += [text[end : edit.span.start], edit.text]
        end = edit.span.end
    return "".join(pieces) + text[end:]


def _token_edits(tokens: list[Token]) -> Iterator[Edit]:
    for token in tokens:
        if token.type == "TEXT":
            if token.text[0] == "'":
                yield Edit(token.span, _requoted(token.text))
        elif ALIASES.get(token.span.text) == token.text:
            yield Edit(token.span, f" {token.text} ")


def _requoted(literal: str) -> str:
    """Single quotes stay only where they save an escape. Other escapes stay as they were written."""
    inner = literal[1:-1]
    if '"' in inner and "'" not in inner:
        return literal
    return '"' + re.sub(r"""\\.|''|\"""", lambda found: _REQUOTED.get(found[0], found[0]), inner) + '"'


def _tree_edits(tree: nodes.File, tokens: list[Token]) -> Iterator[Edit]:
    """Outer nodes come first, which is the order of their insertions at one place."""

    def token_from(offset: int) -> Span:
        return tokens[bisect_left(tokens, offset, key=lambda token: token.span.start)].span

    # Each node, and whether it stands where `not` would need parentheses.
    pending: list[tuple[nodes.Node, bool]] = [(tree, False)]
    while pending:
        node, tight = pending.pop()
        span = node.span
        match node:
            case nodes.Not() if span.source.text[span.start] == "!":
                yield Edit(token_from(span.start), " (not " if tight else " not ")
                if tight:
                    yield Edit(Span(span.source, span.end, span.end), ")")
            case nodes.Conditional(condition=condition, then=then) if condition.span.start == span.start:
                yield Edit(Span(span.source, span.start, span.start), " if ")
                yield Edit(token_from(condition.span.end), " then ")
                yield Edit(token_from(then.span.end), " else ")
            case nodes.Comparison():
                yield from _comparison_edits(node)
            case nodes.Deliver(port=port) | nodes.Expect(port=port) | nodes.PortOptions(port=port):
                yield Edit(port.span, port.text)  # `to TRUE` and `to true` are two ports
            case nodes.Total():
                yield from (Edit(port.span, port.text) for port in (node.name, *node.ports))
            case nodes.Ensure():
                yield from (Edit(port.span, port.text) for port in node.ports)
        pending += _children(node, tight)


def _comparison_edits(node: nodes.Comparison) -> Iterator[Edit]:
    operator, last = node.operator, node.operands[-1]
    source, end = node.span.source, operator.span.end
    if operator.span.text == "=":
        yield Edit(operator.span, " == ")
    elif len(node.operands) == 1:  # after `is`, NULL is a plain word and not a keyword
        word = operator.text.rpartition(" ")[2]
        yield Edit(Span(source, end - len(word), end), word)
    elif operator.text in ("in", "not in") and isinstance(last, nodes.Group) and _is_list(last):
        yield Edit(Span(source, last.span.start, last.span.start + 1), "[")
        yield Edit(Span(source, last.span.end - 1, last.span.end), "]")


def _is_list(group: nodes.Group) -> bool:
    """In `x in (y)`, the parentheses make a list only if `y` is not one, which takes its type to tell."""
    return len(group.items) != 1 or isinstance(group.items[0], nodes.Literal | nodes.Negate)


def _children(node: nodes.Node, tight: bool) -> list[tuple[nodes.Node, bool]]:
    children = nodes.children(node)
    match node:
        case nodes.Comparison(operator=nodes.Word(text="in" | "not in"), operands=(left, nodes.Not())):
            return [(left, True)]  # `x in !y` is an error, which parentheses would hide by making a list
        case nodes.Loop(items=items) | nodes.ItemGrouping(items=items):
            return [(child, child is items) for child in children]
        case nodes.OptionValue(in_list=is_tight):
            return [(child, is_tight) for child in children]
        case nodes.Case(subject=subject, body=body):  # the values of `case ... on` are tight
            return [(child, child is body and subject is not None) for child in children]
        case nodes.Body():
            return [(child, tight) for child in children]
        case nodes.ValueArm(value=value):
            return [(child, tight and child is not value) for child in children]
    binds_tighter = isinstance(
        node,
        nodes.Comparison | nodes.Fallback | nodes.Arithmetic | nodes.Term | nodes.Negate | nodes.Assignment,
    )
    return [(child, binds_tighter) for child in children]
