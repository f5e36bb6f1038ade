"""The syntax trees of cells, with one parse for each shape."""

from rulelang.syntax import nodes
from rulelang.syntax.parser import Parsed, parse_expression
from rulelang.tables.shapes import CellTokens, MakeLiteral, Template


class CellParser:
    """Parses cells, and reuses the tree of an earlier cell that differs only in its literals."""

    def __init__(self) -> None:
        self._templates: dict[object, Template | None] = {}

    def parse(self, tokens: CellTokens) -> Parsed[nodes.Expression]:
        if template := self._templates.get(tokens.shape):
            return Parsed(template.filled(tokens, tokens.literals), [], [])
        parsed = parse_expression(tokens.source)
        if tokens.shape not in self._templates and parsed.tree and not parsed.diagnostics:
            self._templates[tokens.shape] = _template(parsed.tree, tokens)
        return parsed

    def has_template(self, tokens: CellTokens) -> bool:
        """Whether the grammar, too, took each of the shape's literals for one."""
        return self._templates.get(tokens.shape) is not None


def _template(tree: nodes.Expression, tokens: CellTokens) -> Template | None:
    """None where what looked like a literal is part of something else, such as a regex or a field's name."""
    places = tokens.places()
    literals: dict[int, tuple[int, MakeLiteral]] = {}
    pending: list[nodes.Node] = [tree]
    while pending:
        pending += nodes.children(node := pending.pop())
        if isinstance(node, nodes.Literal) and (place := (node.span.start, node.span.end)) in places:
            literals[id(node)] = places[place], type(node)
    return Template(tree, tokens, literals) if len(literals) == len(places) else None
