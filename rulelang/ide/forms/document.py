"""One text of the rules, with its check and its cards."""

from collections.abc import Collection
from functools import cached_property

from rulelang.checker import check
from rulelang.checker.files import Files
from rulelang.diagnostics import Refused
from rulelang.ide.forms.cards import Card, CardList, cards_of
from rulelang.ide.forms.conditions import Condition
from rulelang.ide.forms.names import Names
from rulelang.ide.forms.text import line_start
from rulelang.ide.symbol_index import Mentions
from rulelang.source import Source, Span
from rulelang.syntax.parser import parse_file
from rulelang.values.types import Type


class CardTree:
    """The cards of a text, which need no check. `root` is None if the text does not parse."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.text = source.text
        self.parsed = parse_file(source)
        self.syntax = self.parsed.tree
        self.root = cards_of(self.syntax) if self.syntax else None
        self.comments = self.syntax.comments if self.syntax else ()
        self._note_comments()

    def _note_comments(self) -> None:
        """A card's comments are those just above it, and the one at the end of its first line."""
        by_line = {each.line: each for each in self.comments}
        for card in self.cards if by_line else ():
            line, own = card.node.span.line, list[Span]()
            if self.text[line_start(self.text, card.node.span.start) : card.node.span.start].strip():
                continue
            own += filter(None, [by_line.get(line)])
            while (above := by_line.get(line := line - 1)) and not self.text[
                line_start(self.text, above.start) : above.start
            ].strip():
                own.insert(0, above)
            card.note = " ".join(each.text.lstrip("#").strip() for each in own)

    @cached_property
    def cards(self) -> list[Card]:
        return list(self.root.walk()) if self.root else []

    @cached_property
    def _parts(self) -> dict[str, tuple[Card | CardList | Condition, Card | None]]:
        found: dict[str, tuple[Card | CardList | Condition, Card | None]] = {}
        if self.root:
            found[self.root.id] = self.root, None
        for card in self.cards:
            parts = (
                card,
                *([card.inner] if card.inner else ()),
                *(card.condition.walk() if card.condition else ()),
            )
            found |= {part.id: (part, card) for part in parts}
        return found

    def find(self, id: str) -> Card | CardList | Condition:
        if id not in self._parts:
            raise Refused("that part of the rules is no longer there")
        return self._parts[id][0]

    def card_of(self, part: Card | Condition) -> Card:
        """The card itself, or the one whose condition it is in."""
        card = self._parts[part.id][1]
        assert card is not None
        return card

    def card_at(self, offset: int) -> Card | None:
        """The innermost card at an offset."""
        found, cards = None, self.root
        while cards and (
            card := next(
                (each for each in cards.cards if each.node.span.start <= offset < each.node.span.end), None
            )
        ):
            found, cards = card, card.inner
        return found

    def with_text(self, text: str) -> "CardTree":
        return CardTree(Source(self.source.name, text))


class Document(CardTree):
    """The cards, with what the checker finds."""

    def __init__(self, source: Source, files: Files) -> None:
        super().__init__(source)
        self.files = files
        self._mentions = Mentions()
        checked = check(source, files=files, observer=self._mentions, parsed=self.parsed)
        self.program = checked.result
        self.diagnostics = checked.diagnostics

    def names(self, columns: dict[str, Type], amounts: Collection[str] = ()) -> Names:
        assert self.syntax is not None
        return Names(self.syntax, self._mentions.all, columns, amounts)
