"""The syntax tree as cards. A card is one statement, arm, option or declaration, in its form."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from rulelang.checker import options
from rulelang.ide.forms import catalog
from rulelang.ide.forms.conditions import Condition, condition_of
from rulelang.ide.forms.filling import Filled, filled
from rulelang.source import Span
from rulelang.syntax import nodes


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


def _fill(cards: CardList, parts: Sequence[nodes.Node], known: options.Known) -> CardList:
    owner = cards.owner.node if cards.owner else None
    for at, node in enumerate(parts):
        found = filled(node, owner, known) or Filled("code", {})
        card = Card(f"{cards.id}/{at}", node, found.form, found.values, cards)
        if found.condition:
            card.condition = condition_of(found.condition, f"{card.id}?")
        if found.form != "code":
            card.inner = _inner(card)
        cards.cards.append(card)
    given = {card.form for card in cards.cards if card.form.partition(":")[0] in known.keys() - {"where"}}
    if any(card.is_else for card in cards.cards):
        given |= {"else", "new route else"}
    cards.offers = [name for name in cards.offers if name not in given]
    return cards


def _inner(card: Card) -> CardList | None:
    def inner(
        family: str, parts: Sequence[nodes.Node], *offers: str, known: options.Known | None = None
    ) -> CardList:
        own = [catalog.option_form(name, known) for name in known] if known else []
        return _fill(CardList(f"{card.id}/in", family, [*offers, *own], card), parts, known or {})

    match node := card.node:
        case nodes.Input():
            return inner("declaration", node.declarations, "declaration")
        case nodes.Route():
            return inner("route arm", node.arms, "new route arm", "new route else")
        case (
            nodes.RouteArm(action=nodes.Block(statements=statements))
            | nodes.Stage(block=nodes.Block(statements=statements))
        ):
            return inner("statement", statements, *catalog.STEPS)
        case nodes.RouteArm():
            return inner("statement", [node.action], *catalog.STEPS)
        case nodes.FileOptions() | nodes.PortOptions():
            return inner(card.id, node.options, known=options.FILE if card.form == "file" else options.PORT)
        case nodes.Total():
            return inner("total field", node.fields, "total field")
        case nodes.Split():
            known = options.SPLIT if node.targets else options.SPLIT_MATCHING
            return inner(card.id, node.body.items if node.body else (), known=known)
        case nodes.Case() if node.table:
            return inner(card.id, node.body.items, "else", known=options.CASE_TABLE)
        case nodes.Case():
            return inner(
                card.id if node.subject else "arm",
                node.body.items,
                "arm on" if node.subject else "arm",
                "else",
            )
        case nodes.Spawn():
            items = node.body.items if node.body else ()
            if node.table:
                return inner(card.id, items, "with", known=options.SPAWN_TABLE)
            return inner(card.id, items, "share", "arm", "else", "with", known=options.SPAWN)
    return None
