"""A condition as a tree that can be changed and written back in the layout that it had.

A group keeps the text around and between its children: its brackets, its joining words, its line breaks and
its own comments. A child's comments are taken out of that text, and so go wherever the child goes.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from rulelang.ide.forms.cards import Card
from rulelang.ide.forms.conditions import Condition, GroupKind
from rulelang.ide.forms.document import CardTree
from rulelang.ide.forms.text import INDENT, Change, indent_at, reindented
from rulelang.syntax import nodes

_WIDEST = 72  # a group that grows past this is written with a line for each part
_WORDS = {"all": "any", "and": "or", "AND": "OR", "&&": "||"}


def _parted(line: str) -> tuple[str, str]:
    """The code of a line that holds no literal, and its comment with the spaces before it."""
    code = line.partition("#")[0].rstrip() if "#" in line else line
    return code, line[len(code) :]


class Gap:
    """The text between two children of a group. At an edge of the group, one of the two ids is None."""

    def __init__(self, text: str, previous: str | None, next: str | None) -> None:
        self.text, self.previous, self.next = text, previous, next
        self._first, *rest = text.split("\n")
        self.is_inline = not rest
        self._last = rest.pop() if rest else ""
        self._middle: list[str] = []
        self.beside: list[str] = []  # the comment of the previous child
        self.above: list[str] = []  # those of the next
        if previous is not None and "#" in self._first:
            self._first, *self.beside = _parted(self._first)
        # At the head of a group, a comment that a blank line sets apart is the group's.
        blanks = [at for at, line in enumerate(rest) if previous is None and not line.strip()]
        for at, line in enumerate(rest):
            if next is not None and "#" in line and at > max(blanks, default=-1):
                line, comment = _parted(line)
                self.above.append(comment.lstrip())
                self._middle += filter(None, [line])
            else:
                self._middle.append(line)

    @property
    def own_comments(self) -> list[str]:
        return [_parted(line)[1].lstrip() for line in (self._first, *self._middle) if "#" in line]

    def without_blank_lines(self) -> "Gap":
        return Gap(re.sub(r"\n\s*\n", "\n", self.text), self.previous, self.next)

    def reworded(self, kind: GroupKind) -> "Gap":
        words = _WORDS if kind == "any" else {new: old for old, new in _WORDS.items()}
        text = re.sub(r"#.*|\w+|&&|\|\|", lambda found: words.get(found[0], found[0]), self.text)
        return Gap(text, self.previous, self.next)

    def written(self, beside: list[str], above: list[str], indent: str) -> str:
        """With these comments. `indent` is for a line that they make necessary."""
        if (beside, above) == (self.beside, self.above):
            return self.text
        first, last = self._first.rstrip(), self._last
        if self.is_inline:
            first, last = (first, indent) if "," in first else ("", indent + f"{first} ".lstrip())
        comments = (indent_at(last, len(last)) + each.lstrip() for each in (*beside[1:], *above))
        return "\n".join([first + "".join(beside[:1]), *self._middle, *comments, last])


class Written(NamedTuple):
    """A node's text, and the comments that must stand around it."""

    text: str
    above: list[str]
    beside: list[str]
    binding: Literal["tight", "all", "any", "loose"]  # what holds it together, if no brackets do


class Node:
    """A group or a comparison. A group with no `gaps` is written anew."""

    def __init__(self, kind: GroupKind | None, children: Sequence["Node"] = ()) -> None:
        self.id = ""
        self.kind = kind  # None for a comparison
        self.children = list(children)
        self.parent: Node | None = None
        self.gaps: list[Gap] = []
        self.has_braces = self.is_loose = False
        self.text = self.bare_text = ""  # as it was read, with and without its parentheses
        self.indent = ""  # of the line on which it was read
        self.above: list[str] = []  # the comments on the lines before it
        self.beside: list[str] = []  # the one after it
        for child in children:
            child.parent = self

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def drop_layout(self) -> None:
        self.above = [*self.above, *(comment for gap in self.gaps for comment in gap.own_comments)]
        self.gaps = []

    def drop_parentheses(self) -> None:
        """They come back if its new place needs them. Those that span lines stay."""
        if not self.children and self.text.count("\n") == self.bare_text.count("\n"):
            self.text = self.bare_text
        elif self.gaps and all(re.fullmatch(r"[() ]*", self.gaps[at].text) for at in (0, -1)):
            self.gaps = [
                Gap("", None, self.gaps[0].next),
                *self.gaps[1:-1],
                Gap("", self.gaps[-1].previous, None),
            ]

    @property
    def first_line(self) -> "Node":
        """The part that the comments above this one are about."""
        is_stacked = len(self.gaps) > 2 and not self.gaps[0].text and not self.gaps[1].is_inline
        return self.children[0].first_line if is_stacked else self

    @property
    def last_line(self) -> "Node":
        """The part that a comment after this one is about."""
        is_stacked = len(self.gaps) > 2 and self.gaps[-1].is_inline and not self.gaps[-2].is_inline
        return self.children[-1].last_line if is_stacked else self


def node_of(condition: Condition) -> Node:
    assert condition.outer and condition.span
    outer, text = condition.outer, condition.outer.source.text
    node = Node(condition.kind, [node_of(child) for child in condition.children])
    node.id, node.indent = condition.id, indent_at(text, outer.start)
    node.text, node.bare_text = outer.text, condition.span.text
    node.has_braces = isinstance(condition.node, nodes.Logic) and condition.node.braces
    node.is_loose = isinstance(condition.node, nodes.Conditional | nodes.Loop)
    if node.children:
        spans = [child.outer for child in condition.children if child.outer]
        starts, ends = (
            [outer.start, *(each.end for each in spans)],
            [*(each.start for each in spans), outer.end],
        )
        ids = [None, *(child.id for child in node.children), None]
        node.gaps = [Gap(text[starts[at] : ends[at]], ids[at], ids[at + 1]) for at in range(len(starts))]
    for at, child in enumerate(node.children):
        child.first_line.above += node.gaps[at].above
        child.last_line.beside += node.gaps[at + 1].beside
    return node


def written(node: Node, indent: str) -> Written:
    """`indent` is that of the line on which it starts."""
    if not node.children:
        is_loose = node.is_loose and node.text == node.bare_text
        text = reindented(node.text, node.indent, indent)
        return Written(text, node.above, node.beside, "loose" if is_loose else "tight")
    return (_in_layout(node, indent) if node.gaps else None) or _anew(node, indent)


def _operand(part: Written, group: Node) -> str:
    needs_none = group.has_braces or part.binding == "tight" or (group.kind, part.binding) == ("any", "all")
    return part.text if needs_none else f"({part.text})"


def _joined(left: str, right: str) -> str:
    return left + " " * bool(re.fullmatch(r"\w\w", left[-1:] + right[:1])) + right


def _gap_before(node: Node, at: int) -> Gap:
    """The gap that these two children had, or else the one that suits their place best."""
    first, *inner, _ = node.gaps
    previous, child = node.children[at - 1 : at + 1]
    own = next((gap for gap in inner if gap.next == child.id), None)
    if own and own.previous == previous.id:
        return own
    if len(inner) == len(node.children) - 1:
        return inner[at - 1]
    if inner:
        return own or inner[min(at, len(inner)) - 1].without_blank_lines()
    return Gap(", " if first.is_inline else ",\n" + first.text.rpartition("\n")[2], "", "")


def _in_layout(node: Node, indent: str) -> Written | None:
    """None for a group of one line that has become too long for it, or has got comments."""
    gaps = [node.gaps[0], *(_gap_before(node, at) for at in range(1, len(node.children))), node.gaps[-1]]
    text, above, has_comments = "", node.above, False
    beside: list[str] = []
    for gap, child in zip(gaps, node.children, strict=False):
        part = written(child, child.indent or node.indent)
        if gap is gaps[0] and gap.is_inline:
            text, above = gap.text, [*above, *part.above]
        else:
            text = _joined(text, gap.written(beside, part.above, node.indent + INDENT))
        own = indent_at(text, len(text)) if "\n" in text else node.indent
        operand = reindented(_operand(part, node), child.indent or node.indent, own)
        text = _joined(text, f"({operand})" if text.endswith("!") and operand[0] != "(" else operand)
        beside, has_comments = part.beside, has_comments or bool(part.above or part.beside)
    if gaps[-1].is_inline:
        text += gaps[-1].text
    else:
        text, beside = text + gaps[-1].written(beside, [], ""), []
    is_too_long = len(gaps) > len(node.gaps) and len(text) > _WIDEST and "\n" not in text
    if node.kind != "not" and all(gap.is_inline for gap in gaps) and (has_comments or is_too_long):
        return None
    binding = "tight" if gaps[0].text or node.kind not in ("all", "any") else node.kind
    return Written(reindented(text, node.indent, indent), above, [*beside, *node.beside], binding)


def _anew(node: Node, indent: str) -> Written:
    assert node.kind is not None
    if node.kind == "not":
        part = written(node.children[0], indent)
        text = f"not {_operand(part, node)}"
        return Written(text, [*node.above, *part.above], [*part.beside, *node.beside], "tight")
    parts = [written(child, indent + INDENT) for child in node.children]
    if node.has_braces or len(parts) < 2:
        line = Written(
            f"{node.kind} of {{ {', '.join(part.text for part in parts)} }}", node.above, node.beside, "tight"
        )
    else:
        text = (" and " if node.kind == "all" else " or ").join(_operand(part, node) for part in parts)
        line = Written(text, node.above, node.beside, node.kind)
    if (
        len(line.text) <= _WIDEST
        and "\n" not in line.text
        and not any(each.above or each.beside for each in parts)
    ):
        return line
    lines = (
        line.lstrip()
        for part in parts
        for line in (*part.above, *part.beside[1:], f"{part.text},{''.join(part.beside[:1])}")
    )
    text = "".join([f"{node.kind} of {{", *(f"\n{indent}{INDENT}{each}" for each in lines), f"\n{indent}}}"])
    return Written(text, node.above, node.beside, "tight")


class ConditionText:
    """The condition of a card, with the comments before and after it that are about its parts.

    `holder` is a parent for its root.
    """

    def __init__(self, tree: CardTree, card: Card) -> None:
        assert card.condition and card.condition_span
        text, span, root = tree.text, card.condition_span, node_of(card.condition)
        self.holder, self._root, self._text, self._end = Node("not", [root]), root, text, span.end
        self._start = max(each.span.end for each in tree.parsed.tokens if each.span.end <= span.start)
        self._lead = Gap(text[self._start : span.start], None, "")
        root.first_line.above += self._lead.above
        self._trail = _room_after(tree, span.end)
        if self._trail and self._trail.text and root.last_line is root:
            self._trail = None  # the comment is the card's
        elif self._trail and self._trail.text:
            root.last_line.beside += [self._trail.text]

    def changes(self) -> list[Change]:
        """The first is that of the condition itself."""
        root, indent = self.holder.children[0], indent_at(self._text, self._start)
        own = written(root, self._root.indent)
        lead = self._lead.written([], own.above, indent + INDENT)
        if self._lead.above and "#" not in lead:
            lead = " "
        text, beside = lead + own.text, own.beside
        if len(beside) > bool(self._trail):
            text, beside = text + f"\n{indent}{INDENT}".join([*beside, ""]), []
        before, after = self._text[self._start - 1], self._text[self._end : self._end + 1]
        text = _joined(_joined(before, text), after)[1 : -1 if after else None]
        trail = [self._trail._replace(text="".join(beside))] if self._trail else []
        return [Change(self._start, self._end, text), *trail]


def _room_after(tree: CardTree, offset: int) -> Change | None:
    """The place for a comment at the end of this line, with the one that is there, if it can have one."""
    end = f"{tree.text}\n".index("\n", offset)
    if any(offset <= card.node.span.start < end for card in tree.cards if card.condition) or any(
        each.span.start <= end < each.span.end for each in tree.parsed.tokens
    ):
        return None
    start = next((each.start for each in tree.comments if offset <= each.start < end), None)
    start = end if start is None else len(tree.text[:start].rstrip())
    return Change(start, end, tree.text[start:end])
