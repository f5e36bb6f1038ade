"""The other files that rules name: includes and rule tables."""

from collections.abc import Iterator

from rulelang.checker.files import Files, beside
from rulelang.source import Source
from rulelang.syntax import nodes
from rulelang.syntax.parser import parse_file


def statements_of(node: nodes.Node) -> Iterator[nodes.Statement]:
    """Every statement inside a node, in the order of the source."""
    for child in nodes.children(node):
        if isinstance(child, nodes.Statement):
            yield child
        if isinstance(child, nodes.Route | nodes.RouteArm | nodes.Stage | nodes.Block):
            yield from statements_of(child)


def links(tree: nodes.File) -> Iterator[nodes.Text]:
    """Each text that names a file."""
    for statement in statements_of(tree):
        if isinstance(statement, nodes.Include):
            yield statement.path
        elif isinstance(statement, nodes.Case | nodes.Spawn | nodes.Hierarchy) and statement.table:
            yield statement.table


def included_trees(tree: nodes.File, files: Files) -> list[nodes.File]:
    """The tree, and that of each file which it includes, directly or not, as a check has read them."""
    trees, seen = [tree], {files.absolute(tree.span.source.name)}
    for naming in trees:
        for statement in naming.statements:
            if isinstance(statement, nodes.Include):
                name = beside(naming.span.source.name, statement.path.value)
                if (path := files.absolute(name)) in files.read_so_far and path not in seen:
                    seen.add(path)
                    text = files.read_so_far[path].decode(errors="replace")
                    trees += filter(None, [parse_file(Source.of_file(name, text)).tree])
    return trees


def links_by_file(source: Source, files: Files) -> dict[str, nodes.Text]:
    """For each file that a check has read, by its absolute path, the link in `source` that leads to it."""
    found: dict[str, nodes.Text] = {}
    tree = parse_file(source).tree
    for naming in included_trees(tree, files) if tree else ():
        name = naming.span.source.name
        first = found.get(files.absolute(name))
        for link in links(naming):
            if (path := files.absolute(beside(name, link.value))) in files.read_so_far:
                found.setdefault(path, first or link)
    return found
