"""Edits to lists of cards. They move whole lines, so a card takes its comments along."""

import re
from itertools import pairwise
from typing import Literal

from rulelang.diagnostics import Refused
from rulelang.ide.forms.cards import Card, CardList
from rulelang.ide.forms.catalog import FORMS
from rulelang.ide.forms.document import CardTree
from rulelang.ide.forms.slots import ENDING, SETUP, STEP
from rulelang.ide.forms.text import INDENT, Change, Changed, applied, indent_at, line_start, reindented
from rulelang.syntax import nodes

Position = Literal["before", "after", "inside"]


def body_start(tree: CardTree, card: Card) -> int:
    """Where the part of a card begins that its form does not show."""
    match node := card.node:
        case nodes.RouteArm():
            return node.action.span.start
        case nodes.Case() | nodes.Split() | nodes.Spawn():
            return node.body.span.start if node.body else node.span.end
        case nodes.Stage():
            return node.block.span.start
    starts = (token.span.start for token in tree.parsed.tokens if token.text == "{" and token.type != "TEXT")
    first = nodes.block_search_start(node)
    return next((start for start in starts if first <= start < node.span.end), node.span.end)


def in_lines(tree: CardTree, id: str) -> CardTree:
    """The text with this list in braces, and each of its cards on lines of its own."""
    cards, text = tree.find(id), tree.text
    assert isinstance(cards, CardList)
    edges = [
        0,
        *(edge for card in cards.cards for edge in (card.node.span.start, card.node.span.end)),
        len(text),
    ]
    outer = inner = ""
    if owner := cards.owner:
        start, end, outer = (
            body_start(tree, owner),
            owner.node.span.end,
            indent_at(text, owner.node.span.start),
        )
        inner = outer + INDENT
        if text[start : start + 1] != "{" or start == end:
            braces = " {}" if start == end else f"{{ {text[start:end]} }}"
            return in_lines(tree.with_text(text[:start] + braces + text[end:]), id)
        edges[0], edges[-1] = start + 1, end - 1
    gaps = list(pairwise(edges))[::2]
    changes = [
        Change(start + len(text[start:end].rstrip()), end, "\n" + (outer if at == len(gaps) - 1 else inner))
        for at, (start, end) in enumerate(gaps)
        if "\n" not in text[start:end] and (owner or (at > 0 and at < len(gaps) - 1))
    ]
    if not owner and text and not text.endswith("\n"):
        changes.append(Change(len(text), len(text), "\n"))
    return tree.with_text(applied(text, changes[0], changes[1:]).text) if changes else tree


def lines_of(tree: CardTree, card: Card) -> tuple[int, int]:
    """The range of the card's lines, with the comments just above it."""
    text, span = tree.text, card.node.span
    start, comments = line_start(text, span.start), {each.end: each.start for each in tree.comments}
    while (
        start
        and (above := comments.get(len(text[: start - 1].rstrip(" \t")), comments.get(start - 1))) is not None
    ):
        if text[line_start(text, above) : above].strip():
            break
        start = line_start(text, above)
    return start, text.index("\n", span.end) + 1


def cut(tree: CardTree, card: Card) -> Change:
    """Removes the card, and a blank line that would be left over."""
    (start, end), text = lines_of(tree, card), tree.text
    if text[end : end + 1] == "\n" and re.search(r"(?:\A|\n\n|\{\n)\Z", text[max(start - 2, 0) : start]):
        end += 1
    elif text[:start].endswith("\n\n") and re.match(r"\s*(?:\}|\Z)", text[end:]):
        start -= 1
    return Change(start, end, "")


def copy_of(tree: CardTree, card: Card) -> str:
    """The card's lines, with no indent."""
    start, end = lines_of(tree, card)
    return reindented(tree.text[start:end].strip(), indent_at(tree.text, card.node.span.start), "")


def _section(card: Card) -> int:
    return SETUP if isinstance(card.node, nodes.Option) else FORMS[card.form].section


def index_for(
    cards: CardList, target: Card | CardList, position: Position, section: int, moved: Card | None = None
) -> int:
    """Where a card of this section goes. Nothing goes after `else`, and `else` goes nowhere but last."""
    staying = [(at, card) for at, card in enumerate(cards.cards) if card is not moved]
    if isinstance(target, Card):
        index = next(at for at, card in enumerate(cards.cards) if card is target) + (position == "after")
    else:
        earlier = [at + 1 for at, card in staying if _section(card) <= section]
        later = [at for at, card in staying if _section(card) > section]
        index = max(earlier, default=0)
        if section == SETUP or (section == STEP and cards.family == "statement" and cards.owner):
            index = min([index, *later])
        elif section == STEP and earlier and (last := cards.cards[index - 1]).form == "route" and _ends(last):
            index -= 1
    if cards.family == "statement":
        return index
    if section == ENDING:
        return len(cards.cards)
    return min([index, *(at for at, card in staying if card.is_else)])


def _ends(route: Card) -> bool:
    return bool(route.inner and any(arm.is_else for arm in route.inner.cards))


def inserted(tree: CardTree, cards: CardList, index: int, lines: str) -> Change:
    """At the top level, a blank line stands on each side."""
    text, owner = tree.text, cards.owner
    indent = indent_at(text, owner.node.span.start) + INDENT if owner else ""
    if cards.cards:
        beside = cards.cards[max(index - 1, 0)]
        indent, at = indent_at(text, beside.node.span.start), lines_of(tree, beside)[index > 0]
    else:
        at = line_start(text, owner.node.span.end - 1) if owner else len(text)
    lines = f"{indent}{reindented(lines, '', indent)}\n"
    if not owner:
        lines = (
            "\n" * bool(at and not text[:at].endswith("\n\n"))
            + lines
            + "\n" * (text[at : at + 1] not in "\n")
        )
    return Change(at, at, lines)


def prepared(tree: CardTree, target_id: str) -> tuple[CardTree, Card | CardList, CardList]:
    """The target and its list, once that is in lines."""
    target = tree.find(target_id)
    if not isinstance(target, Card | CardList):
        raise Refused("only a part of a condition can go there")
    list_id = target.parent.id if isinstance(target, Card) else target.id
    tree = in_lines(tree, list_id)
    target, cards = tree.find(target_id), tree.find(list_id)
    assert isinstance(target, Card | CardList) and isinstance(cards, CardList)
    return tree, target, cards


def _prepared_card(tree: CardTree, id: str) -> tuple[CardTree, Card]:
    tree, card, _ = prepared(tree, id)
    assert isinstance(card, Card)
    return tree, card


def delete(tree: CardTree, id: str) -> Changed:
    tree, card = _prepared_card(tree, id)
    return applied(tree.text, cut(tree, card))


def duplicate(tree: CardTree, id: str) -> Changed:
    tree, card = _prepared_card(tree, id)
    if card.is_else:
        raise Refused("there can be only one “otherwise”")
    index = index_for(card.parent, card, "after", STEP)
    return applied(tree.text, inserted(tree, card.parent, index, copy_of(tree, card)))


def move(tree: CardTree, id: str, target_id: str, position: Position) -> Changed:
    if f"{target_id}/".startswith(f"{id}/"):
        raise Refused("a part cannot move into itself")
    tree, target, cards = prepared(_prepared_card(tree, id)[0], target_id)
    card = tree.find(id)
    assert isinstance(card, Card)
    if card.parent.family != cards.family:
        raise Refused("that kind of part cannot go there")
    if card.is_else:
        raise Refused("“otherwise” stays last")
    index = index_for(cards, target, position, _section(card), card)
    if cards is card.parent and any(each is card for each in cards.cards[max(index - 1, 0) : index + 1]):
        return Changed(tree.text, card.node.span.start, card.node.span.end)
    removal, insertion = cut(tree, card), inserted(tree, cards, index, copy_of(tree, card))
    if removal.start < insertion.start < removal.end:  # in the blank line that goes with the card
        insertion = Change(removal.end, removal.end, insertion.text)
    return applied(tree.text, insertion, [removal])
