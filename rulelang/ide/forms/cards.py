"""The syntax tree as cards. A card is one statement, arm, option or declaration, in its form."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rulelang.checker import options
from rulelang.ide.forms import catalog
from rulelang.ide.forms.conditions import Condition, condition_of
from rulelang.ide.forms.filling import Filled, filled
from rulelang.ide.forms.option_forms import forms_for
from rulelang.ide.forms.values import Value
from rulelang.source import Span
from rulelang.syntax import nodes

# The blocks in which some options have a form of their own.
_BLOCKS: dict[type, str] = {
    nodes.Case: "case",
    nodes.Spawn: "spawn",
    nodes.FileOptions: "file",
    nodes.Hierarchy: "hierarchy",
}


@dataclass
class Card:
    """`id` is its position in the tree, so it lasts through any edit that moves nothing."""

    id: str
    node: nodes.Node
    form: str
    values: dict[str, Any]
    parent: "CardList" = field(repr=False)
    condition: Condition | None = None
    inner: "CardList | None" = None
    note: str = ""  # the text of its comments

    @property
    def condition_span(self) -> Span | None:
        return self.condition.outer if self.condition else None

    @property
    def title(self) -> str:
        """The start of its sentence, with the name that follows."""
        lead, *rest = re.split(r"\{(\w+)\}", catalog.FORMS[self.form].sentence)
        first = self.values.get(rest[0]) if rest else None
        name = first.text if isinstance(first, Value) and first.kind == "field" else first
        return f"{lead}{name if isinstance(name, str) else ''}".strip()

    @property
    def is_else(self) -> bool:
        node = self.node
        return (isinstance(node, nodes.RouteArm) and not node.condition) or (
            isinstance(node, nodes.ValueArm) and not node.tests
        )


@dataclass
class CardList:
    """The cards of a file or of a pair of braces. A card can move to any list of its `family`."""

    id: str
    family: str
    offers: Sequence[str]  # the forms that can be added
    owner: Card | None = field(repr=False)
    cards: list[Card] = field(default_factory=list)

    def walk(self) -> Iterator[Card]:
        for card in self.cards:
            yield card
            if card.inner:
                yield from card.inner.walk()


def cards_of(tree: nodes.File) -> CardList:
    return _fill(CardList("file", "statement", catalog.TOP_LEVEL, None), tree.statements, {})


def _fill(cards: CardList, parts: Sequence[nodes.Node], option_forms: Mapping[str, str]) -> CardList:
    owner = cards.owner.node if cards.owner else None
    for at, node in enumerate(parts):
        found = filled(node, owner, option_forms) or Filled("code", {})
        card = Card(f"{cards.id}/{at}", node, found.form, found.values, cards)
        if found.condition:
            card.condition = condition_of(found.condition, f"{card.id}?")
        if found.form != "code":
            card.inner = _inner(card)
        cards.cards.append(card)
    given, forms = {card.form for card in cards.cards}, catalog.FORMS
    cards.offers = [
        name for name in cards.offers if not (forms[name].is_single and (forms[name].card or name) in given)
    ]
    return cards


def _inner(card: Card) -> CardList | None:
    def inner(
        family: str, parts: Sequence[nodes.Node], *offers: str, known: options.Known | None = None
    ) -> CardList:
        own = forms_for(_BLOCKS.get(type(card.node), ""), known or {})
        return _fill(CardList(f"{card.id}/in", family, [*offers, *own.values()], card), parts, own)

    match node := card.node:
        case nodes.Input():
            return inner("declaration", node.declarations, "declaration")
        case nodes.Route():
            return inner("route arm", node.arms, "new route arm", "new route else")
        case nodes.RouteArm(action=nodes.Block(statements=statements)):
            return inner("statement", statements, *catalog.STEPS)
        case nodes.RouteArm():
            return inner("statement", [node.action], *catalog.STEPS)
        case nodes.Stage():
            return inner("statement", node.block.statements, *catalog.STEPS, "on error")
        case nodes.Test():
            return inner("test line", node.lines, "given", "expect", "test now", "test param")
        case nodes.FileOptions() | nodes.PortOptions():
            return inner(card.id, node.options, known=options.FILE if card.form == "file" else options.PORT)
        case nodes.Hierarchy():
            return inner(card.id, node.options, known=options.HIERARCHY)
        case nodes.Total():
            return inner("total field", node.fields, "total field")
        case nodes.Split():
            known = options.SPLIT if node.targets else options.SPLIT_MATCHING
            return inner(card.id, node.body.items if node.body else (), known=known)
        case nodes.Case() if node.table:
            return inner(card.id, node.body.items, "else", "with", known=options.CASE_TABLE)
        case nodes.Case() if node.subject:
            return inner(card.id, node.body.items, "arm on", "else", "with")
        case nodes.Case():
            return inner("arm", node.body.items, "arm", "else", "with")
        case nodes.Spawn():
            items = node.body.items if node.body else ()
            if node.table:
                return inner(card.id, items, "else", "with", known=options.SPAWN_TABLE)
            return inner(card.id, items, "share", "arm", "else", "with", known=options.SPAWN)
    return None
