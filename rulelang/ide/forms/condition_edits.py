"""Edits to the tree of a condition."""

from copy import copy

from rulelang.diagnostics import Refused
from rulelang.ide.forms.condition_text import ConditionText, Node, node_of
from rulelang.ide.forms.conditions import Condition, GroupKind, condition_of
from rulelang.ide.forms.document import CardTree
from rulelang.ide.forms.list_edits import Position
from rulelang.ide.forms.text import Change, Changed, applied
from rulelang.source import Source
from rulelang.syntax.parser import parse_expression


class ConditionEdit:
    """One edit, to one condition or between two. Each method gives the new text and the id to select."""

    def __init__(self, tree: CardTree) -> None:
        self._tree = tree
        self._conditions: dict[str, ConditionText] = {}  # by card

    def _part(self, id: str) -> Condition:
        if not isinstance(part := self._tree.find(id), Condition):
            raise Refused("only a condition has a place for that")
        return part

    def _node(self, id: str) -> Node:
        card = self._tree.card_of(self._part(id))
        if card.id not in self._conditions:
            self._conditions[card.id] = ConditionText(self._tree, card)
        return next(node for node in self._conditions[card.id].holder.walk() if node.id == id)

    def comments_of(self, id: str) -> list[str]:
        """Those that belong to a node: above it, beside it and inside it."""
        node, span = self._node(id), self._part(id).outer
        inside = [each.text for each in self._tree.comments if span and span.start < each.start < span.end]
        around = (comment.lstrip() for each in node.walk() for comment in (*each.above, *each.beside))
        return [*around, *inside]

    def rewrite(self, id: str, text: str) -> tuple[Changed, str]:
        old, new, span = self._node(id), _leaf(text), self._part(id).span
        if span and not (old.kind or new.kind or new.is_loose):
            return applied(self._tree.text, Change(span.start, span.end, text)), id
        new.above, new.beside = old.above, old.beside
        _replace(old, new)
        return self._finished(new)

    def insert(
        self, target: str, position: Position, text: str, group: GroupKind | None
    ) -> tuple[Changed, str]:
        new = Node(group, [_leaf(text)]) if group else _leaf(text)
        _place(new, self._node(target), position)
        return self._finished(new)

    def delete(self, id: str) -> tuple[Changed, str]:
        return self._finished(_remove(self._node(id)))

    def duplicate(self, id: str) -> tuple[Changed, str]:
        node = self._node(id)
        _place(twin := _copied(node), node, "after")
        return self._finished(twin)

    def move(self, id: str, target_id: str, position: Position) -> tuple[Changed, str]:
        node, target = self._node(id), self._node(target_id)
        _place(moved := _copied(node), target, position)
        if any(each is target or each is moved for each in node.walk()):
            raise Refused("a part cannot move into itself")
        _remove(node)
        return self._finished(moved)

    def regroup(self, id: str, kind: GroupKind) -> tuple[Changed, str]:
        """Change a group's kind, or put a comparison in a group."""
        node = self._node(id)
        if node.kind is None or (kind == "not" and len(node.children) != 1):
            return self._finished(_wrapped(node, kind))
        if node.kind == "not" != kind and node.children[0].kind in ("all", "any"):
            node = _dissolved(node)
        if node.kind != kind and "not" in (node.kind, kind):
            node.drop_layout()
            node.has_braces = False
        node.kind, node.gaps = kind, [gap.reworded(kind) for gap in node.gaps]
        node.text = node.text if node.children else f"{kind} of {{}}"
        return self._finished(node)

    def ungroup(self, id: str) -> tuple[Changed, str]:
        node = self._node(id)
        parent = node.parent
        assert parent is not None
        if not node.children or (parent.kind == "not" and len(node.children) > 1):
            raise Refused("these parts need a group around them")
        return self._finished(_dissolved(node))

    def _finished(self, selected: Node) -> tuple[Changed, str]:
        path, node = "", selected
        while node.parent and node.parent.parent:
            path, node = f".{node.parent.children.index(node)}{path}", node.parent
        own = next(id for id, each in self._conditions.items() if each.holder is node.parent)
        main, *others = self._conditions[own].changes()
        others += [change for id, each in self._conditions.items() if id != own for change in each.changes()]
        return applied(self._tree.text, main, others), f"{own}?{path}"


def _leaf(text: str) -> Node:
    """A formula may itself be a group."""
    parsed = parse_expression(Source("", text))
    if parsed.tree is None:
        raise Refused(parsed.diagnostics[-1].message, parsed.diagnostics[-1].hint)
    return node_of(condition_of(parsed.tree, ""))


def _copied(node: Node) -> Node:
    twin = copy(node)
    twin.id, twin.children = "", [_copied(child) for child in node.children]
    for child in twin.children:
        child.parent = twin
    return twin


def _replace(old: Node, *new: Node) -> None:
    parent = old.parent
    assert parent is not None
    at = parent.children.index(old)
    parent.children[at : at + 1] = new
    for each in new:
        each.parent = parent


def _wrapped(node: Node, kind: GroupKind) -> Node:
    _replace(node, group := Node(kind))
    group.children, node.parent = [node], group
    return group


def _place(new: Node, target: Node, position: Position) -> None:
    if position == "inside" and target.kind == "not":
        _place(new, target.children[0], "inside" if target.children[0].kind in ("all", "any") else "after")
    elif position == "inside" and target.kind:
        target.children.append(new)
        new.parent = target
    else:
        if target.parent and target.parent.kind == "not":  # as the holder of the root is
            _wrapped(target, "all")
        _replace(target, *((new, target) if position == "before" else (target, new)))


def _remove(node: Node) -> Node:
    """Take a node out, with the groups that this empties, and give what is left around it."""
    while node.parent and len(node.parent.children) == 1:
        node = node.parent
    if (parent := node.parent) is None:
        raise Refused(
            "a condition needs at least one comparison", "delete the whole rule, or add another first"
        )
    _replace(node)
    return _dissolved(parent) if len(parent.children) == 1 and not parent.has_braces else parent


def _dissolved(group: Node) -> Node:
    """Put a group's children in its place, and give the first. Its comments go to those at its ends."""
    group.drop_layout()
    first, last = group.children[0], group.children[-1]
    first.above, last.beside = [*group.above, *first.above], [*last.beside, *group.beside]
    if first is last:
        first.drop_parentheses()
    _replace(group, *group.children)
    return first
