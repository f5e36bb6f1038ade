"""The syntax trees of cells, with one parse for each shape."""

from rulelang.syntax import nodes
from rulelang.syntax.parser import Parsed, parse_expression
from rulelang.tables.shapes import Cut, MakeLiteral, Template


class CellParser:
    def __init__(self) -> None:
        self._templates: dict[object, Template | None] = {}

    def parse(self, cut: Cut) -> Parsed[nodes.Expression]:
        if template := self._templates.get(cut.shape):
            return Parsed(template.filled(cut, cut.literals), [], [])
        parsed = parse_expression(cut.source)
        if cut.shape not in self._templates and parsed.tree and not parsed.diagnostics:
            self._templates[cut.shape] = _template(parsed.tree, cut)
        return parsed

    def is_sound(self, cut: Cut) -> bool:
        """Whether the grammar, too, took each of the shape's literals for one."""
        return self._templates.get(cut.shape) is not None


def _template(tree: nodes.Expression, cut: Cut) -> Template | None:
    """None where what looked like a literal is part of something else, such as a regex or a field's name."""
    places = cut.places()
    literals: dict[int, tuple[int, MakeLiteral]] = {}
    pending: list[nodes.Node] = [tree]
    while pending:
        pending += nodes.children(node := pending.pop())
        if isinstance(node, nodes.Literal) and (place := (node.span.start, node.span.end)) in places:
            literals[id(node)] = places[place], type(node)
    return Template(tree, cut, literals) if len(literals) == len(places) else None
