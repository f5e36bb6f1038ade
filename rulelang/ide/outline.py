"""The outline of a rules file, as a tree of headings."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from rulelang.source import Span
from rulelang.syntax import nodes


class Heading(Struct, frozen=True):
    """One entry of the outline."""

    name: str
    kind: str  # "field", "arm", or the keyword of a statement
    span: Span
    name_span: Span
    detail: str = ""
    children: "tuple[Heading, ...]" = ()


def outline(tree: nodes.File) -> tuple[Heading, ...]:
    return _all(tree.statements)


def _all(parts: Iterable[nodes.Node]) -> tuple[Heading, ...]:
    return tuple(heading for part in parts for heading in _headings(part))


def _headings(node: nodes.Node) -> Iterator[Heading]:
    match node:
        case nodes.Input():
            yield _block("input", node, _all(node.declarations))
        case nodes.Route():
            yield _block("route all" if node.all else "route", node, _all(node.arms))
        case nodes.Declaration():
            yield _named("field", node, node.target, node.type.span.excerpt())
        case nodes.Param():
            yield _named("param", node, node.name, f"param: {node.type.span.excerpt()}")
        case nodes.Function():
            yield _named("function", node, node.name, "function")
        case nodes.Hierarchy():
            yield _named("function", node, node.name, f"hierarchy using {node.table.span.excerpt()}")
        case nodes.FileOptions():
            yield _block("file", node, ())
        case nodes.PortOptions():
            yield _named("port", node, node.port, "port")
        case nodes.Total():
            fields = tuple(_named("field", field, field.name, "") for field in node.fields)
            yield _named("total", node, node.name, "total", fields)
        case nodes.Let():
            yield _named("let", node, node.name, "let")
        case nodes.Set():
            yield _named("field", node, node.target, "set")
        case nodes.Include():
            yield _named("include", node, node.path, "include")
        case nodes.Test():
            yield _named("test", node, node.name, "test")
        case nodes.Stage():
            yield _named("stage", node, node.name, "stage", _all(node.block.statements))
        case nodes.Case() | nodes.Spawn():
            keyword = "case" if isinstance(node, nodes.Case) else "spawn"
            detail = f"{keyword} using {node.table.span.excerpt()}" if node.table else keyword
            yield _named(keyword, node, node.target, detail, _all(node.body.items if node.body else ()))
        case nodes.Split():
            fields = tuple(_named("field", target, target, "") for target in node.targets or ())
            yield _named("split", node, node.source, "split", fields)
        case nodes.RouteArm(action=nodes.Block(statements=statements)):
            yield _arm(node, [node.condition] if node.condition else [], "", _all(statements))
        case nodes.RouteArm():
            yield _arm(node, [node.condition] if node.condition else [], node.action.span.excerpt())
        case nodes.ValueArm():
            yield _arm(node, list(node.tests), node.value.span.excerpt())


def _named(
    kind: str, node: nodes.Node, name: nodes.Node, detail: str, children: tuple[Heading, ...] = ()
) -> Heading:
    text = name.value.strip() if isinstance(name, nodes.Text) else ""
    return Heading(text or name.span.excerpt(), kind, node.span, name.span, detail, children)


def _block(name: str, node: nodes.Node, children: tuple[Heading, ...]) -> Heading:
    keyword = name.split()[0]
    first = Span(node.span.source, node.span.start, node.span.start + len(keyword))
    return Heading(name, keyword, node.span, first, "", children)


def _arm(
    node: nodes.Node, tests: list[nodes.Expression], detail: str, children: tuple[Heading, ...] = ()
) -> Heading:
    span = tests[0].span.to(tests[-1].span) if tests else node.span
    return Heading(f"when {span.excerpt()}" if tests else "else", "arm", node.span, span, detail, children)
