"""The layout rules: for each gap between two tokens, whether and how a line may break there.

Only commas are ever added or left out, so a node with no layout of its own is still printed whole.
"""

from collections.abc import Sequence

from rulelang.formatter.cursor import TokenCursor
from rulelang.formatter.page import SPACE, TIGHT, Break, Gap, Page
from rulelang.syntax import nodes
from rulelang.syntax.lexer import Token

# The keywords and signs before which a node that is too long goes on to the next line.
_BREAKS_BEFORE: dict[type, tuple[str, ...]] = {
    nodes.Logic: ("and", "or"),
    nodes.Fallback: ("??",),
    nodes.Loop: ("where", "yield"),
    nodes.ValueArm: ("then",),
    nodes.Require: ("else",),
    nodes.Case: ("using",),
    nodes.Spawn: ("using",),
    nodes.Split: ("into", "matching"),
    nodes.Update: ("to",),
    nodes.Total: ("by",),
    nodes.Ensure: ("from", "else"),
}
_BRACKETED = (nodes.Group, nodes.ListLiteral, nodes.RecordLiteral)

_CONTINUED = Gap(Break.WITH_GROUP)
_FILLED = Gap(Break.IF_FULL)
_BEFORE_BRACE = Gap(Break.IF_HANGING, depth=0)
_TOP_LEVEL = Gap(Break.HARD, depth=0, blank_first=True, blank_later=True)


class Printer:
    """A walk of the syntax tree that lays its tokens out on a page."""

    def __init__(self, tree: nodes.File, tokens: list[Token]) -> None:
        self._tree = tree
        self._page = Page()
        self._cursor = TokenCursor(tree, tokens, self._page)

    def page(self) -> Page:
        for statement in self._tree.statements:
            self._page.gap = _TOP_LEVEL
            self._node(statement)
        self._page.gap = _TOP_LEVEL
        self._cursor.finish()
        return self._page

    def _node(self, node: nodes.Node, hang: int = 1) -> None:
        """`hang` is how much deeper than its first line the node's further lines are."""
        if isinstance(node, nodes.Name | nodes.Literal | nodes.Regex):
            self._cursor.copy()
            return
        with self._page.group():
            if isinstance(node, nodes.Expression | nodes.Index | nodes.Method):
                self._expression(node, hang)
            else:
                self._statement(node)

    def _statement(self, node: nodes.Node) -> None:
        """A statement, or a part of one."""
        match node:
            case nodes.Input(declarations=lines) | nodes.Route(arms=lines) | nodes.Test(lines=lines):
                self._block(node, lines, may_be_flat=False)
            case nodes.FileOptions(options=options) | nodes.PortOptions(options=options):
                self._block(node, options, may_be_flat=len(options) == 1)
            case nodes.Hierarchy(options=options):
                self._block(node, options, may_be_flat=len(options) == 1)
            case nodes.Total(fields=fields):
                self._block(node, fields, may_be_flat=len(fields) == 1)
            case nodes.Function():
                self._function(node)
            case nodes.ItemsTarget():
                self._cursor.copy()
                while self._cursor.peek(node.span.end):
                    self._page.gap = TIGHT
                    self._cursor.copy()
            case nodes.Stage(block=block):
                self._block(node, block.statements, may_be_flat=False)
            case nodes.RouteArm(action=nodes.Block(statements=statements) as block):
                self._block(node, statements, len(statements) == 1, block)
            case nodes.Case(body=body) | nodes.Split(body=body) | nodes.Spawn(body=body) if body:
                is_small = len(body.items) == 1 and not isinstance(body.items[0], nodes.ValueArm)
                self._block(node, body.items, is_small, body)
            case nodes.RouteArm(condition=condition, action=action) if condition:
                self._run(node, action.span.start)
                self._page.gap = _CONTINUED
                self._node(action)
            case nodes.ValueArm(value=value, extras=extras):
                with self._page.group():
                    self._run(node, value.span.end)
                for extra in extras:
                    self._page.gap = _CONTINUED
                    self._node(extra)
            case nodes.Set(value=value) | nodes.Let(value=value) if isinstance(value, nodes.Conditional):
                self._run(node, value.span.start)
                self._page.gap = _CONTINUED
                self._node(value, hang=0)
            case _:
                self._run(node, node.span.end)

    def _function(self, node: nodes.Function) -> None:
        with self._page.group():
            self._run(node, node.name.span.end)
            self._page.gap = TIGHT
            self._brackets(node.parameters)
        self._cursor.copy()
        self._page.gap = _CONTINUED
        self._node(node.body, hang=0 if isinstance(node.body, nodes.Conditional | nodes.Logic) else 1)

    def _expression(self, node: nodes.Node, hang: int) -> None:
        page, cursor = self._page, self._cursor
        match node:
            case nodes.Logic(operands=operands, braces=True):
                cursor.copy()
                cursor.copy()
                is_tree = any(map(_is_branch, operands))
                self._brackets(operands, " ", breaks=Break.HARD if is_tree else Break.WITH_GROUP)
            case nodes.RecordLiteral(entries=entries):
                self._brackets(entries, " ")
            case nodes.ListLiteral(items=items):
                self._brackets(items, fill=all(map(_is_constant, items)))
            case nodes.Group(items=items):
                self._brackets(items, is_list=len(items) != 1)
            case nodes.Call(arguments=arguments) | nodes.Method(arguments=arguments):
                if isinstance(node, nodes.Method):
                    cursor.copy()
                cursor.copy()
                page.gap = TIGHT
                is_short = len(arguments) == 1 and isinstance(arguments[0], nodes.Name)
                self._brackets(arguments, breaks=Break.NEVER if is_short else Break.WITH_GROUP)
            case nodes.Path(base=base, steps=steps):
                self._node(base)
                for step in steps:
                    page.gap = TIGHT
                    self._node(step)
            case nodes.Index(index=index):
                self._brackets([index], is_list=False, breaks=Break.NEVER)
            case nodes.Negate(operand=operand):
                cursor.copy()
                page.gap = SPACE if isinstance(operand, nodes.Negate) else TIGHT  # `--` is no token
                self._node(operand)
            case nodes.Arithmetic(first=first, terms=terms):
                self._node(first, _first_hang(first, hang))
                for term in terms:
                    page.gap = Gap(Break.WITH_GROUP, hang)
                    self._node(term)
            case nodes.Comparison(operands=(left, *rest)):
                self._node(left, _first_hang(left, hang))
                if rest and not isinstance(rest[0], _BRACKETED):
                    page.gap = Gap(Break.WITH_GROUP, hang)
                self._run(node, node.span.end)
            case nodes.Conditional():
                self._conditional(node, hang)
            case _:
                self._run(node, node.span.end, hang)

    def _run(self, node: nodes.Node, end: int, hang: int = 1) -> None:
        """The node's own tokens and its children, from the cursor up to an offset."""
        children = {child.span.start: child for child in nodes.children(node)}
        breaks = _BREAKS_BEFORE.get(type(node), ())
        while token := self._cursor.peek(end):
            if child := children.get(token.span.start):
                self._node(child, _first_hang(child, hang) if child.span.start == node.span.start else 1)
            elif token.text == ",":
                self._cursor.comma(keep=True)
                self._page.gap = _FILLED
            else:
                if token.text in breaks:
                    self._page.gap = Gap(Break.WITH_GROUP, hang)
                self._cursor.copy()

    def _conditional(self, node: nodes.Conditional, hang: int) -> None:
        """A chain of `else if` is one list of choices, not a staircase."""
        rest: nodes.Expression = node
        while isinstance(rest, nodes.Conditional):
            with self._page.group():
                self._cursor.copy()
                self._node(rest.condition)
                self._page.gap = _CONTINUED
                self._cursor.copy()
                self._node(rest.then)
            self._page.gap = Gap(Break.WITH_GROUP, hang)
            self._cursor.copy()
            rest = rest.otherwise
        self._node(rest)

    def _block(
        self, node: nodes.Node, lines: Sequence[nodes.Node], may_be_flat: bool, body: nodes.Node | None = None
    ) -> None:
        """A heading, and then braces with one item to a line."""
        with self._page.group():
            self._run(node, self._cursor.first_brace(nodes.block_search_start(body or node)))
        self._page.gap = _BEFORE_BRACE
        breaks = Break.WITH_GROUP if may_be_flat else Break.HARD
        self._brackets(lines, " ", is_list=False, breaks=breaks)

    def _brackets(
        self,
        items: Sequence[nodes.Node],
        padding: str = "",
        is_list: bool = True,
        breaks: Break = Break.WITH_GROUP,
        fill: bool = False,
    ) -> None:
        """An opening bracket, the items and the closing one. A list has commas, and a last one if broken."""
        page, cursor = self._page, self._cursor
        cursor.copy()
        gap = Gap(breaks, flat=padding, blank_later=True)
        between = Gap(Break.IF_FULL if fill else breaks, blank_first=True, blank_later=True)
        for item in items:
            page.gap, gap = gap, between
            self._node(item, hang=int(is_list))
            cursor.comma(keep=is_list and item is not items[-1])
        page.gap = Gap(
            breaks if items else Break.NEVER,
            depth=0,
            flat=padding if items else "",
            ending="," if is_list and items else "",
            closes=True,
            blank_first=bool(items),
            blank_later=True,
        )
        cursor.copy()


def _first_hang(first: nodes.Node, hang: int) -> int:
    """An operand that shares its first line with a looser operator goes on deeper than that does."""
    return hang + 1 if isinstance(first, nodes.Logic | nodes.Arithmetic | nodes.Fallback) else max(hang, 1)


def _is_branch(node: nodes.Expression) -> bool:
    """Whether this is an `all of` or `any of`, perhaps under `not` or in parentheses."""
    match node:
        case nodes.Not(operand=inner) | nodes.Group(items=(inner,)):
            return _is_branch(inner)
    return isinstance(node, nodes.Logic) and node.braces


def _is_constant(node: nodes.Expression) -> bool:
    return isinstance(node.operand if isinstance(node, nodes.Negate) else node, nodes.Literal)
