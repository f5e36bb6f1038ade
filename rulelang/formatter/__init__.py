"""The formatter: rules text in, the same rules in the canonical layout out.

`spelling` rewrites the SQL and C# forms, `printer` says where lines may break, and `page` breaks them.
The meaning and every comment are kept, and formatting the result changes nothing.
"""

from rulelang.diagnostics import RulesError
from rulelang.formatter.printer import Printer
from rulelang.formatter.spelling import respelled
from rulelang.source import Source
from rulelang.syntax import nodes
from rulelang.syntax.lexer import Token
from rulelang.syntax.parser import parse_file


def format_source(source: Source) -> str:
    """Raises RulesError for text that does not parse. The rules need not check."""
    tree, tokens = _parse(source)
    if (text := respelled(tree, tokens)) != source.text:
        tree, tokens = _parse(Source(source.name, text))
    return Printer(tree, tokens).page().render()


def _parse(source: Source) -> tuple[nodes.File, list[Token]]:
    parsed = parse_file(source)
    if parsed.tree is None or parsed.diagnostics:
        raise RulesError(parsed.diagnostics)
    return parsed.tree, parsed.tokens
