"""Where one entry ends, and whether it is a command, an expression or statements."""

import re
from collections.abc import Iterable, Iterator

from rulelang.diagnostics import RulesError
from rulelang.ide.brackets import open_brackets
from rulelang.ide.recovery import ParsedPrefix, next_token_at
from rulelang.source import Source
from rulelang.syntax import nodes
from rulelang.syntax.parser import parse_expression, parse_file

TYPED = "<typed>"

command_in = re.compile(r"\s*:(?P<name>[^\s{]*)\s*(?P<argument>.*)", re.DOTALL).match
_starts_command = re.compile(r"\s*:[a-z]").match


def parse_entry(text: str) -> nodes.File | nodes.Expression:
    """Raises RulesError, with the fault of the reading that got further."""
    source = Source(TYPED, text)
    statements, expression = parse_file(source), parse_expression(source)
    if tree := statements.tree or expression.tree:
        return tree
    is_expression = next_token_at(text, expression.tokens) > next_token_at(text, statements.tokens)
    is_misspelled = not statements.tokens and len(expression.tokens) == 1 and statements.diagnostics[0].fix
    raise RulesError((expression if is_expression and not is_misspelled else statements).diagnostics)


def is_whole(text: str) -> bool:
    return bool(ParsedPrefix(text).tree or parse_expression(Source(TYPED, text)).tree)


def is_unfinished(text: str) -> bool:
    """Whether more lines belong to the entry. An empty line ends it, unless a bracket is open."""
    opened = open_brackets(text)
    if command := command_in(text):
        return bool(opened) and command["name"] == "record"
    if is_whole(text):
        return False
    if any(text[offset] == "{" for offset in opened):  # even after a fault, so that it is told only once
        return True
    if not opened and not text.rpartition("\n")[2].strip():
        return False
    tokens = parse_expression(Source(TYPED, text)).tokens
    return ParsedPrefix(text).can_go_on or next_token_at(text, tokens) == len(text)


def entries(lines: Iterable[str]) -> Iterator[str]:
    """Each entry, as soon as its last line is there."""
    pending: list[str] = []
    braces = 0
    for line in lines:
        if pending and _starts_command(line) and not _goes_on("\n".join([*pending, line])):
            yield "\n".join(pending)
            pending = []
        pending.append(line)
        if len(pending) > 1 and braces and "}" not in line:  # a long block is not parsed for each line
            continue
        text = "\n".join(pending)
        if is_unfinished(text):
            braces = sum(text[offset] == "{" for offset in open_brackets(text))
        else:
            yield text
            pending = []
    if pending:
        yield "\n".join(pending)


def _goes_on(text: str) -> bool:
    """A line may also start with the colon of `c ? a : b`."""
    return ParsedPrefix(text).can_go_on or ParsedPrefix(f"require {text}").can_go_on
