"""Edits to the tree of a condition. Only the groups that an edit touches are written anew."""

from copy import copy

from rulelang.diagnostics import Refused
from rulelang.ide.forms.cards import Card
from rulelang.ide.forms.conditions import Condition, GroupKind, condition_of
from rulelang.ide.forms.document import CardTree
from rulelang.ide.forms.list_edits import Position
from rulelang.ide.forms.text import INDENT, Change, Changed, applied, indent_at, line_start, reindented
from rulelang.source import Source, Span
from rulelang.syntax import nodes
from rulelang.syntax.parser import parse_expression

_WIDEST = 72  # a longer group is written with a line for each part


class ConditionEdit:
    """One edit, to one condition or between two. Each method gives the new text and the id to select."""

    def __init__(self, tree: CardTree) -> None:
        self._tree = tree
        self._holders: dict[str, tuple[Card, Condition]] = {}  # by card: a parent for its condition's root

    def _node(self, id: str) -> Condition:
        """The node in a private copy of its tree, with the comments."""
        part = self._tree.find(id)
        if not isinstance(part, Condition):
            raise Refused("only a condition has a place for that")
        card = self._tree.card_of(part)
        if card.id not in self._holders:
            assert card.condition and card.condition.node and card.condition_span
            root = condition_of(card.condition.node, card.condition.id)
            for comment in self._tree.comments:
                if card.condition_span.start <= comment.start < card.condition_span.end:
                    _attach(root, comment)
            self._holders[card.id] = card, Condition("not", [root])
        return next(node for node in self._holders[card.id][1].walk() if node.id == id)

    def comments_of(self, id: str) -> list[str]:
        """Those that belong to a node: above it, beside it and inside it."""
        node = self._node(id)
        span = node.span
        inside = [each.text for each in self._tree.comments if span and span.start < each.start < span.end]
        return [*node.above, *node.beside, *inside]

    def rewrite(self, id: str, text: str) -> tuple[Changed, str]:
        old, new = self._node(id), _leaf(text)
        new.above, new.beside = old.above, old.beside
        _replace(old, new)
        return self._finished(new, only=old)

    def insert(
        self, target: str, position: Position, text: str, group: GroupKind | None
    ) -> tuple[Changed, str]:
        new = Condition(group, [_leaf(text)]) if group else _leaf(text)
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
        if node.kind == "not" != kind and (inner := node.children[0]).kind in ("all", "any"):
            inner.above, inner.beside = [*node.above, *inner.above], [*inner.beside, *node.beside]
            _replace(node, inner)
            node = inner
        node.kind = kind
        _touch(node)
        return self._finished(node)

    def ungroup(self, id: str) -> tuple[Changed, str]:
        node = self._node(id)
        parent = node.parent
        assert parent is not None
        if not node.children or (parent.kind == "not" and len(node.children) > 1):
            raise Refused("these parts need a group around them")
        first = node.children[0]
        first.above = [*node.above, *node.beside, *node.last, *first.above]
        _replace(node, *node.children)
        return self._finished(first)

    def _finished(self, selected: Condition, only: Condition | None = None) -> tuple[Changed, str]:
        """`only` is a comparison that was replaced, which leaves the rest of its condition as it is."""
        text, path, node = self._tree.text, "", selected
        while node.parent and node.parent.parent:
            path, node = f".{node.parent.children.index(node)}{path}", node.parent
        changes, own = {}, ""
        for id, (card, holder) in self._holders.items():
            span, root = card.condition_span, holder.children[0]
            assert span is not None
            changes[id] = Change(span.start, span.end, _text(root, indent_at(text, span.start)))
            own = id if root is node else own
        if only and only.span and selected.parent and not _is_loose(selected):
            changes[own] = Change(only.span.start, only.span.end, _text(selected, ""))
        main = changes.pop(own)
        return applied(text, main, changes.values()), f"{own}?{path}"


def _leaf(text: str) -> Condition:
    """A formula may itself be a group."""
    parsed = parse_expression(Source("", text))
    if parsed.tree is None:
        raise Refused(parsed.diagnostics[-1].message, parsed.diagnostics[-1].hint)
    return condition_of(parsed.tree, "")


def _attach(node: Condition, comment: Span) -> None:
    """Give a comment to the node that it stands beside or above. One inside a comparison is in its text."""
    spans = [(child, child.span) for child in node.children if child.span]
    if inside := [child for child, span in spans if span.start < comment.start < span.end]:
        _attach(inside[0], comment)
    elif node.kind:
        line = line_start(comment.source.text, comment.start)
        beside = [child for child, span in spans if line < span.end <= comment.start]
        below = [child for child, span in spans if span.start > comment.start]
        (beside[-1].beside if beside else below[0].above if below else node.last).append(comment.text)


def _touch(node: Condition | None) -> None:
    while node:
        node.span, node = None, node.parent


def _copied(node: Condition) -> Condition:
    twin = copy(node)
    twin.id, twin.children = "", [_copied(child) for child in node.children]
    for child in twin.children:
        child.parent = twin
    return twin


def _replace(old: Condition, *new: Condition) -> None:
    parent = old.parent
    assert parent is not None
    at = parent.children.index(old)
    parent.children[at : at + 1] = new
    for each in new:
        each.parent = parent
    _touch(parent)


def _wrapped(node: Condition, kind: GroupKind) -> Condition:
    _replace(node, group := Condition(kind))
    group.children, node.parent = [node], group
    return group


def _place(new: Condition, target: Condition, position: Position) -> None:
    if position == "inside" and target.kind == "not":
        _place(new, target.children[0], "inside" if target.children[0].kind in ("all", "any") else "after")
    elif position == "inside" and target.kind:
        target.children.append(new)
        new.parent = target
        _touch(target)
    else:
        if target.parent and target.parent.kind == "not":  # as the holder of the root is
            _wrapped(target, "all")
        _replace(target, *((new, target) if position == "before" else (target, new)))


def _remove(node: Condition) -> Condition:
    """Take a node out, with the groups that this empties, and give what is left around it."""
    while node.parent and len(node.parent.children) == 1:
        node = node.parent
    if (parent := node.parent) is None:
        raise Refused(
            "a condition needs at least one comparison", "delete the whole rule, or add another first"
        )
    _replace(node)
    if len(parent.children) == 1 and not parent.has_braces and not _comments(parent):
        (only,) = parent.children
        only.above, only.beside = parent.above, parent.beside
        _replace(parent, only)
        return only
    return parent


def _comments(group: Condition) -> list[str]:
    return [*group.last, *(comment for child in group.children for comment in (*child.above, *child.beside))]


def _is_loose(node: Condition) -> bool:
    """Whether it binds less tightly than a comparison does."""
    return bool(node.kind) or isinstance(node.node, nodes.Conditional | nodes.Loop)


def _operand(node: Condition, indent: str, under: GroupKind) -> str:
    text = _text(node, indent)
    is_open = node.kind in ("all", "any") and not node.has_braces
    needs_none = (under, node.kind) == ("any", "all") or not (is_open or (not node.kind and _is_loose(node)))
    return text if needs_none else f"({text})"


def _text(node: Condition, indent: str) -> str:
    if span := node.span:
        return reindented(span.text, indent_at(span.source.text, span.start), indent)
    assert node.kind is not None
    if node.kind == "not":
        return f"not {_operand(node.children[0], indent, 'not')}"
    if not (node.is_tall or _comments(node)):
        node.has_braces |= len(node.children) < 2
        if node.has_braces:
            text = f"{node.kind} of {{ {', '.join(_text(child, indent) for child in node.children)} }}"
        else:
            joint = " and " if node.kind == "all" else " or "
            text = joint.join(_operand(child, indent, node.kind) for child in node.children)
        if len(text) <= _WIDEST and "\n" not in text:
            return text
    node.has_braces, inner, lines = True, indent + INDENT, []
    node.is_tall = True
    for child in node.children:
        lines += [*child.above, *child.beside[1:], "  ".join([f"{_text(child, inner)},", *child.beside[:1]])]
    return "".join(
        [f"{node.kind} of {{", *(f"\n{inner}{line}" for line in (*lines, *node.last)), f"\n{indent}}}"]
    )
