"""Puts the statements of included files in the place of each `include`."""

from rulelang import limits
from rulelang.checker import messages
from rulelang.checker.context import Context
from rulelang.checker.files import beside
from rulelang.formats.errors import reason
from rulelang.source import Source
from rulelang.syntax import nodes
from rulelang.syntax.parser import TOO_DEEP, parse_file


class Includes:
    """Expands the includes of a file, each once."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._seen: set[str] = set()
        self.whole = True  # false once a file is missing or does not parse: its names would be unknown

    def expand(self, source: Source, tree: nodes.File, chain: tuple[str, ...] = ()) -> list[nodes.Statement]:
        statements: list[nodes.Statement] = []
        for statement in tree.statements:
            if isinstance(statement, nodes.Include):
                statements += self._included(statement, (*chain, source.name))
            elif not (chain and isinstance(statement, nodes.Test)):
                statements.append(statement)
        return statements

    def _included(self, node: nodes.Include, chain: tuple[str, ...]) -> list[nodes.Statement]:
        context, files = self._context, self._context.files
        name = beside(chain[-1], node.path.value)
        path = files.absolute(name)
        if path in map(files.absolute, chain):
            context.report(messages.INCLUDE_CYCLE, node.path.span, chain=" → ".join((*chain, name)))
            return []
        if path in self._seen:
            return []
        self._seen.add(path)
        if len(chain) > limits.NESTING:
            context.diagnostics.append(
                TOO_DEEP.at(node.path.span, hint="include fewer files one inside another")
            )
            return []
        try:
            source = Source.of_file(name, files.read(files.allowed(name)).decode())
        except (OSError, ValueError) as error:
            context.report(messages.UNREADABLE_FILE, node.path.span, name=name, cause=reason(error))
            self.whole = False
            return []
        parsed = parse_file(source)
        context.diagnostics += parsed.diagnostics
        self.whole &= parsed.tree is not None
        return self.expand(source, parsed.tree, chain) if parsed.tree else []
